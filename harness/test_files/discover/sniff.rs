//! Tells from a file's text whether it is meant as a test, where its suffix does not say. May depend on `ground`.

use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;

use crate::ground::files;

/// Directives come early in a test, and a big tree must not be read whole.
const HEAD: u64 = 64 << 10;
/// As much as a test may have.
const WHOLE: u64 = 256 << 20;

/// `// RUN:` or `; MATRIX:`, behind any comment marker or none.
static OPENING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\xef\xbb\xbf)?[ \t]*(?:[/*;#!%@(<{'-]+[ \t]*)?(RUN|MATRIX):[ \t]*(.*)"));

/// A directive, or a slip for RUN or MATRIX.
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    let keywords = r"RUN:|\b(?:MATRIX|REQUIRES|DEFINE|CHECK[\w-]*|[A-Z][\w-]*-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY)):";
    let slips = r"^[ \t]*(?:[/;#]+[ \t]*(?:(?:RUN|MATRIX|CHECK)\b|(?i:run|matrix):|[A-Z][A-Z0-9_-]+:)|RUN[ ;]|(?:RNU|URN|RUNN|RUM|RN|RU):)";
    pattern(&format!(r"{keywords}|{slips}|\bFileCheck .*%s"))
});

/// A comment that is a RUN line or a slip for one: `// RUN mlir-opt`, `// run:`, `// RNU:`, or any that has a command.
static RUN_OR_SLIP: LazyLock<Regex> = LazyLock::new(|| {
    let slips = r"RUN\b|(?i:run|rnu|urn|runn|rum|rn|ru|un) ?:|[A-Z]{2,5}: *[\w%/.-]+ .*%s(?:\s|$)";
    pattern(&format!(
        r"RUN:|\bFileCheck .*%s|^(?:\xef\xbb\xbf)?[ \t]*[/;#]+[ \t]*(?:{slips})"
    ))
});

static CHECK_OR_EXPECTATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bCHECK[\w-]*:|-(?:NEXT|SAME|NOT|DAG|LABEL):|\bexpected-(?:error|warning|remark)\b"));

/// A line that only warpcheck, lit or cargo prints, or the start of a report.
static LOG: LazyLock<Regex> = LazyLock::new(|| {
    let lines = [
        r"\S+: (?:LLVM \d|no LLVM)",
        r"(?:\x1b\[[\d;]*m)*(?:PASS|FAIL|UNRESOLVED|TIMEOUT|XPASS)(?:\x1b\[[\d;]*m)*: \S",
        r"\d+ passed, \d+ failed",
        r" +--> \S.*:\d+:\d+$",
        r"-- Testing: ",
        r"running \d+ tests?$",
        r"<testsuites\b",
        r"---- [A-Z]+: .* ----$",
    ];
    let starts = r#"(?i:<!doctype html)|\{\s*"(?:elapsed|__version__)":|error: |warning: "#;
    pattern(&format!(r"^(?:{})|\A(?:{starts})", lines.join("|")))
});

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?m-u){text}")).expect("a valid pattern")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opening {
    Run,
    Matrix,
}

/// What a `.txt` file holds.
pub enum TextKind {
    /// It has a directive. With no RUN line it fails, which is how its author learns of that.
    Test,
    /// What a run printed, or the empty file that this one is about to print to.
    Log,
    Prose,
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    files::open_plain(path)?.take(limit).read_to_end(&mut text)?;
    Ok(text)
}

/// The kind of the first line near the top that starts a test.
pub fn opening(path: &Path) -> Option<Opening> {
    let text = read(path, HEAD).ok()?;
    if text.contains(&0) || !text.contains_str("RUN:") && !text.contains_str("MATRIX:") {
        return None;
    }
    let is_python = path.extension().is_some_and(|suffix| suffix == "py");
    for line in OPENING.captures_iter(&text) {
        // lit's logs have `RUN: at line 3`, and a script's strings hold the tests that it writes.
        if line[2].starts_with(b"at line ") || is_python && !line[0].trim_ascii_start().starts_with(b"#") {
            continue;
        }
        if LOG.is_match(&text[..line.get(0)?.start()]) {
            return None;
        }
        return Some(if &line[1] == b"RUN" {
            Opening::Run
        } else {
            Opening::Matrix
        });
    }
    None
}

/// A file that cannot be read counts as a test, which then fails with the cause.
pub fn text_kind(path: &Path) -> TextKind {
    for limit in [HEAD, WHOLE] {
        let Ok(text) = read(path, limit) else {
            return TextKind::Test;
        };
        if is_utf16(&text) || text.starts_with(b"# RUN:") {
            return TextKind::Test;
        }
        // A log quotes the directives of its tests, and a test may hold a log, so the first of the two decides.
        let directive = DIRECTIVE.find(&text);
        let before = &text[..directive.map_or(text.len(), |found| found.start())];
        if text.is_empty() || LOG.is_match(before) && !has_own_run_comment(&text) {
            return TextKind::Log;
        }
        if directive.is_some() {
            return TextKind::Test;
        }
        if (text.len() as u64) < limit {
            break;
        }
    }
    TextKind::Prose
}

/// A log indents the lines that it quotes.
fn has_own_run_comment(text: &[u8]) -> bool {
    text.lines().any(|line| {
        let comment = line.trim_start_with(|c| "/;# ".contains(c));
        !line.starts_with(b" ") && comment.starts_with(b"RUN:") && !comment.starts_with(b"RUN: at line ")
    })
}

/// What a file with one of `script_suffixes` holds.
pub enum ScriptKind {
    Test,
    /// Checks and no RUN line: another test's check file, or a test that lost its line.
    OnlyChecks,
    Input,
}

/// A file that cannot be read counts as a test, which then fails with the cause.
pub fn script_kind(path: &Path) -> ScriptKind {
    let text = match read(path, WHOLE) {
        Ok(text) => text,
        Err(_) if path.exists() => return ScriptKind::Test,
        Err(_) => return ScriptKind::Input,
    };
    let suffix = path.extension().unwrap_or_default();
    // Nothing in these languages quotes a test, as a script's strings do, so that a slip is enough.
    let takes_slips = suffix == "mlir" || suffix == "spvasm";
    let is_run_comment = |line: &[u8]| line.starts_with(b"# RUN:") || line.starts_with(b"// RUN:");
    let is_test = if takes_slips {
        RUN_OR_SLIP.is_match(&text) || OPENING.is_match(&text) || is_utf16(&text)
    } else {
        suffix == "ptx" && OPENING.is_match(&text) || text.lines().any(is_run_comment)
    };
    if is_test {
        ScriptKind::Test
    } else if takes_slips && CHECK_OR_EXPECTATION.is_match(&text) {
        ScriptKind::OnlyChecks
    } else {
        ScriptKind::Input
    }
}

fn is_utf16(text: &[u8]) -> bool {
    text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff")
}
