//! Reads a file into memory, up to the limit on a module's size.

use std::io::{self, Read};
use std::path::Path;

use super::read::{ReadError, SIZE_LIMIT};
use crate::ground::bounded;

pub fn file(path: &Path) -> io::Result<Vec<u8>> {
    bounded::read_file(path, SIZE_LIMIT as u64)?.ok_or_else(too_large)
}

pub fn stream(stream: impl Read) -> io::Result<Vec<u8>> {
    bounded::read_stream(stream, SIZE_LIMIT as u64)?.ok_or_else(too_large)
}

fn too_large() -> io::Error {
    io::Error::other(ReadError::TooLarge)
}
