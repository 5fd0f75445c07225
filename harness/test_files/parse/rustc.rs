//! Refuses the `//@` directives of rustc's compiletest in a MATRIX test, where nothing would read them.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::table::DirectiveTable;
use crate::ground::diagnostic::{Diagnostic, Text};

/// `//@ NAME` or `//@[REVISION] NAME`, and what follows the name. No command of Doxygen's has a `-`, and the rest of
/// rustc's are listed.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mx-u)
        ^ (?:\xef\xbb\xbf)? [\ \t]* (?<marker>//@) [\ \t]* (?:\[[\w,.\ -]+\] [\ \t]*)?
        (?<name> [a-z][a-z0-9_]* (?:-[\w.]+)+ | (?:revisions|edition|incremental) \b )";
    Regex::new(pattern).expect("a valid pattern")
});

pub fn refuse_directives(file: Text, table: &DirectiveTable) -> Result<(), Diagnostic> {
    let mut unread = Vec::new();
    for found in DIRECTIVE.captures_iter(file.bytes) {
        if let (Some(marker), Some(name)) = (found.name("marker"), found.name("name"))
            && table.named_in(name.range()).is_none()
        {
            unread.push((marker.start()..name.end(), String::from_utf8_lossy(name.as_bytes())));
        }
    }
    let Some((span, name)) = unread.first() else {
        return Ok(());
    };
    let title = format!("`{name}` is a `//@` directive of rustc's tests, which warpcheck does not read");
    let mut error = Diagnostic::new(title).at(file, span.clone(), "");
    if unread.len() > 1 {
        error = error.note(format!("the file has {} such lines", unread.len()));
    }
    Err(error.help(counterpart(name)))
}

fn counterpart(name: &str) -> &'static str {
    match name.split('-').next().unwrap_or(name) {
        "compile" | "edition" => "give the compiler's flags on a `FLAGS:` line",
        "only" | "needs" | "min" => "use `REQUIRES:`",
        "ignore" | "max" => "use `UNSUPPORTED:`",
        "revisions" => "use `AXIS:`, or the axes of the MATRIX line",
        _ => "remove the line",
    }
}
