//! `file("PATH")`: the one value of a directive that comes from outside its text.

use std::io;
use std::path::{Path, PathBuf};

use super::cursor::{Mistake, ScriptCursor};
use crate::ground::diagnostic::Span;

/// Buffers of the largest size, saved with eight bytes for each two.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// Takes `file("PATH")`, if that is next.
pub fn take_path<'a>(cursor: &mut ScriptCursor<'a>) -> Result<Option<(&'a str, Span)>, Mistake> {
    let mut ahead = cursor.clone();
    if !(ahead.eat("file") && ahead.eat("(")) {
        return Ok(None);
    }
    ahead.expect("\"")?;
    let path = ahead.take_until("\"");
    let path = path.ok_or_else(|| ahead.expected("a path and a closing `\"`"))?;
    ahead.expect("\"")?;
    ahead.expect(")")?;
    *cursor = ahead;
    Ok(Some(path))
}

/// The path and the bytes of the file that a directive names after its `=`, if it does.
pub fn load(directive: &str, folder: &Path) -> Result<Option<(PathBuf, Vec<u8>)>, Mistake> {
    let mut cursor = ScriptCursor::new(directive);
    while !matches!(cursor.take().0, "=" | "") {}
    let Some((path, span)) = take_path(&mut cursor)? else {
        return Ok(None);
    };
    let unreadable = |cause| {
        Mistake::new(span, format!("cannot read `{path}`: {cause}")).help("the path starts from the test's folder")
    };
    let whole = folder.join(path);
    let bytes = read(&whole).map_err(unreadable)?;
    Ok(Some((whole, bytes)))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        let cause = format!("it is not a file of at most {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::other(cause));
    }
    std::fs::read(path)
}
