//! Reads a file into memory, up to the limit on a module's size.

use std::io::{self, Read};
use std::path::Path;

use super::read::{ReadError, SIZE_LIMIT};

pub fn file(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    if size > SIZE_LIMIT as u64 {
        return Err(io::Error::other(ReadError::TooLarge));
    }
    fill(Vec::with_capacity(size as usize + 1), file)
}

pub fn stream(stream: impl Read) -> io::Result<Vec<u8>> {
    fill(Vec::new(), stream)
}

fn fill(mut bytes: Vec<u8>, source: impl Read) -> io::Result<Vec<u8>> {
    source.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > SIZE_LIMIT {
        return Err(io::Error::other(ReadError::TooLarge));
    }
    Ok(bytes)
}
