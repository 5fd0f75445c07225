//! Matches CHECK patterns against bytes. Knows nothing of files, processes or GPUs.
