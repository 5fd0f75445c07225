//! Reads a TOML file into a type, with errors that point into the file.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::ground::diagnostic::{Diagnostic, Text};

const FILE_LIMIT: u64 = 16 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let error = |cause: String| Diagnostic::new(format!("cannot read {}: {cause}", path.display()));
    if path.metadata().is_ok_and(|file| file.len() > FILE_LIMIT) {
        return Err(error(format!(
            "a config file may have at most {} MiB",
            FILE_LIMIT >> 20
        )));
    }
    std::fs::read(path).map_err(|cause| error(cause.to_string()))
}

pub fn parse<T: DeserializeOwned>(file: Text) -> Result<T, Diagnostic> {
    let text = str::from_utf8(file.bytes).map_err(|error| {
        Diagnostic::new("a config file must be UTF-8").at(file, error.valid_up_to()..error.valid_up_to() + 1, "")
    })?;
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        // serde words these as "unknown field `x`, expected one of `a`, `b`".
        match error
            .message()
            .split_once(", expected ")
            .filter(|(start, _)| start.starts_with("unknown "))
        {
            Some((unknown, valid)) => Diagnostic::new(unknown.replace("field", "key").replace("variant", "value"))
                .at(file, span, "")
                .suggest(
                    unknown.split('`').nth(1).unwrap_or_default(),
                    valid.split('`').skip(1).step_by(2),
                ),
            None => Diagnostic::new(error.message().trim()).at(file, span, ""),
        }
    })
}
