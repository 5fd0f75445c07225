//! Reads a TOML file into a type, with errors that point into the file. Depends only on `ground`.

use std::path::Path;

use bstr::ByteSlice;
use serde::de::DeserializeOwned;

use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::files;

const FILE_LIMIT: u64 = 16 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let error = |cause: String| Diagnostic::new(format!("cannot read {}: {cause}", path.display()));
    if path.metadata().is_ok_and(|file| file.len() > FILE_LIMIT) {
        return Err(error(format!(
            "a config file may have at most {} MiB",
            FILE_LIMIT >> 20
        )));
    }
    files::read_plain(path).map_err(|cause| error(cause.to_string()))
}

pub fn parse<T: DeserializeOwned>(file: Text) -> Result<T, Diagnostic> {
    let text = str::from_utf8(file.bytes).map_err(|error| {
        let at = error.valid_up_to();
        Diagnostic::new("a config file must be UTF-8").at(file, at..at + 1, "")
    })?;
    toml::from_str(text).map_err(|error| reworded(error.message()).at(file, error.span().unwrap_or_default(), ""))
}

/// serde gives an unknown name only as text: "unknown field `x`, expected one of `a`, `b`".
fn reworded(message: &str) -> Diagnostic {
    let Some((unknown, valid)) = message.split_once(", expected ") else {
        return Diagnostic::new(message.trim());
    };
    if !unknown.starts_with("unknown ") {
        return Diagnostic::new(message.trim());
    }
    let title = unknown.replace("field", "key").replace("variant", "value");
    let word = unknown.split('`').nth(1).unwrap_or_default();
    Diagnostic::new(title).suggest(word, valid.split('`').skip(1).step_by(2))
}

/// Where `word` first stands in a table. TOML gives only the place of the table's heading.
pub fn word_in(file: Text, table: Span, word: &str) -> Span {
    let is_letter = |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
    for offset in file.bytes[table.start..].find_iter(word) {
        let start = table.start + offset;
        let end = start + word.len();
        let is_whole = !is_letter(file.bytes[..start].last()) && !is_letter(file.bytes.get(end));
        let is_comment = file.bytes[file.line_at(start)].trim_ascii_start().starts_with(b"#");
        if is_whole && !is_comment {
            return start..end;
        }
    }
    table
}
