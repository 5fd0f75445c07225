//! The `bless` stage.
