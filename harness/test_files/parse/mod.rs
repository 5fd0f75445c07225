//! Turns a test file into a test. `table` finds its directives, and the other files read their text.
//!
//! May depend on `config`, and on the engines for the grammar of a directive.

pub mod axes;
pub mod cell_directives;
pub mod keywords;
pub mod limits;
pub mod lit;
pub mod matrix;
pub mod prefix;
mod rustc;
pub mod table;
pub mod target;

use std::io::Read;
use std::sync::Arc;

use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::ground::files;
use crate::ground::spelling::distance;
use crate::test_files::discover::TestFile;
use keywords::Keyword;
use lit::LitDirectives;
use matrix::MatrixTest;
use table::DirectiveTable;

const FILE_LIMIT: u64 = 256 << 20;

#[derive(Default)]
pub struct Test {
    pub lit: LitDirectives,
    /// The file says `NAMES: any`.
    pub any_names: bool,
    /// `None` for a RUN test.
    pub matrix: Option<Arc<MatrixTest>>,
    pub size: usize,
}

pub fn read(file: &TestFile) -> Result<Vec<u8>, Diagnostic> {
    let error = |cause: String| Diagnostic::new(format!("cannot read {}: {cause}", file.name));
    let opened = files::open_plain(&file.path).map_err(|cause| error(cause.to_string()))?;
    let size = opened.metadata().map_err(|cause| error(cause.to_string()))?.len();
    if size > FILE_LIMIT {
        return Err(error(format!("a test file may have at most {} MiB", FILE_LIMIT >> 20)));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    opened
        .take(FILE_LIMIT)
        .read_to_end(&mut bytes)
        .map_err(|cause| error(cause.to_string()))?;
    Ok(bytes)
}

impl Test {
    pub fn parse(file: Text, place: &TestFile) -> Result<Self, Diagnostic> {
        let settings = &place.settings;
        let path = place.real_path();
        let folder = path.parent().unwrap_or(path);
        let table = DirectiveTable::scan(file);
        let mut lit = LitDirectives::parse(file, &table)?;
        let preamble = settings.lit.as_ref().map_or(&[][..], |folder| &folder.preamble);
        let matrix = match (table.first(Keyword::Run), table.first(Keyword::Matrix)) {
            (None, None) if !preamble.is_empty() => None,
            (Some(_), None) => None,
            (None, Some(_)) => {
                rustc::refuse_directives(file, &table)?;
                Some(Arc::new(MatrixTest::parse(file, folder, &table, settings)?))
            }
            (Some(run), Some(matrix)) => {
                return Err(Diagnostic::new("a test has either RUN lines or MATRIX lines, not both")
                    .at(file, run.text.clone(), "")
                    .at(file, matrix.text.clone(), ""));
            }
            (None, None) => return Err(not_a_test(file)),
        };
        if matrix.is_none() {
            lit.add_preamble(preamble);
        }
        for line in matrix.iter().flat_map(|matrix| &matrix.lines) {
            lit.add_limited(file, line)?;
        }
        let is_for_all_cells = |entry: &table::TableEntry| entry.is(Keyword::Names) && !entry.has_limits();
        let any_names = table.entries().iter().any(is_for_all_cells);
        Ok(Self {
            lit,
            any_names,
            matrix,
            size: file.bytes.len(),
        })
    }

    /// Whether `-NEVER` is our suffix here, and not the end of a prefix that a RUN line declares.
    pub fn has_never_suffix(&self) -> bool {
        !self.lit.words().any(|word| word.ends_with("-NEVER"))
    }
}

fn not_a_test(file: Text) -> Diagnostic {
    let error = Diagnostic::new(format!("{} has no RUN line and no MATRIX line", file.name));
    if file.bytes.starts_with(b"\xff\xfe") || file.bytes.starts_with(b"\xfe\xff") {
        return error.help("the file is UTF-16; save it as UTF-8");
    }
    if memchr::memmem::find(file.bytes, b"RUN:").is_some() {
        return error.help("a line above its RUN lines ends in `END.`, which ends the script");
    }
    for (word, span) in words(file.bytes, 0..file.bytes.len().min(1 << 16)) {
        let name = word.trim_start_matches(['/', ';', '#']).trim_end_matches(':');
        let is_shouted = word.ends_with(':') || !name.contains(char::is_lowercase);
        let Some(keyword) = ["RUN", "MATRIX"]
            .into_iter()
            .find(|keyword| distance(name, keyword) <= 1)
        else {
            continue;
        };
        if is_shouted && word != format!("{keyword}:") && starts_comment(file.bytes, span.start) {
            return error.at(file, span, "").help(format!("did you mean `{keyword}:`?"));
        }
    }
    error.help("if it is not a test, move it to a folder named Inputs, or add it to `excludes` in warpcheck.toml")
}

/// `span` without the blanks at its ends.
pub(super) fn trimmed(bytes: &[u8], span: Span) -> Span {
    let start = span.end - bytes[span.clone()].trim_ascii_start().len();
    start..start + bytes[start..span.end].trim_ascii_end().len()
}

/// The blank-separated words of `span`.
fn words(bytes: &[u8], span: Span) -> impl Iterator<Item = (std::borrow::Cow<'_, str>, Span)> {
    let mut start = span.start;
    bytes[span].split(u8::is_ascii_whitespace).filter_map(move |word| {
        let span = start..start + word.len();
        start = span.end + 1;
        (!word.is_empty()).then(|| (String::from_utf8_lossy(word), span))
    })
}
