//! Reads a file or a stream into memory, unless it is too large.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// `None` if it has more than `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > limit {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    fill(bytes, file, limit)
}

/// `None` if it has more than `limit` bytes.
pub fn read_stream(source: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    fill(Vec::new(), source, limit)
}

fn fill(mut bytes: Vec<u8>, source: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    source.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Ok(None);
    }
    Ok(Some(bytes))
}
