//! The table of a file's directives. Parsing is built from it, and lint asks it whether a line was read.
//!
//! The table holds offsets and no text. A plan does not keep it, so lint scans the file again with the same function.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use bstr::ByteSlice;

use super::keywords::Keyword;
use super::{lit, trimmed};
use crate::engines::matcher::{self, Options};
use crate::ground::comment::starts_comment;
use crate::ground::diagnostic::{Span, Text};

static LIT_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst);
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA));
    builder
        .build(lit::KEYWORDS)
        .expect("a few short keywords fit any automaton")
});

/// Of a keyword with its limits.
const LONGEST_NAME: usize = 1024;

#[derive(Clone, Default)]
pub struct DirectiveTable {
    /// In the order of the file.
    entries: Vec<TableEntry>,
    /// The `END.` at which lit stops reading.
    pub end: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct TableEntry {
    pub kind: DirectiveKind,
    /// The keyword with its limits, or the prefix with its suffix.
    pub name: Span,
    /// What follows the colon and is used, without blanks at its ends.
    pub text: Span,
    /// What follows `text` and is not used, from its `//` or `#`.
    pub remark: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DirectiveKind {
    Keyword(Keyword),
    Check(matcher::Directive),
    /// One that the matcher refuses with a message of its own, such as `CHECK-COUNT-0:`.
    MalformedCheck,
}

impl DirectiveTable {
    /// Which lines of a RUN test are checks depends on its commands; [`Self::with_checks`] adds those.
    pub fn scan(file: Text) -> Self {
        let mut table = Self::default();
        table.add_lit_keywords(file);
        let mut ours = our_keywords(file);
        if ours.is_empty() {
            return table;
        }
        let prefixes = table.keywords_in_script(file);
        ours.retain(|entry| !prefixes.iter().any(|&keyword| entry.is(keyword)));
        if ours.iter().any(|entry| entry.is(Keyword::Matrix)) {
            let options = Options {
                never: true,
                ..Options::default()
            };
            table.add_checks(file, options.scan_families(file.bytes));
        } else {
            ours.retain(|entry| entry.is(Keyword::Names) && !entry.has_limits());
            ours.retain(|entry| &file.bytes[entry.text.clone()] == b"any");
        }
        table.entries.extend(ours);
        table.entries.sort_by_key(|entry| entry.name.start);
        table
    }

    /// This table, and the checks that the matcher finds with `options`.
    pub fn with_checks(&self, file: Text, options: &Options) -> Self {
        let mut table = self.clone();
        if !options.prefixes.is_empty() {
            let found = matcher::scan(file.bytes, options);
            table.add_checks(file, found.map(|found| found.map_err(|error| error.span)));
            table.entries.sort_by_key(|entry| entry.name.start);
        }
        table
    }

    /// Drops each keyword whose limits the parser could not read, so that lint sees a line that nothing reads.
    pub fn without_unread(mut self, is_read: impl Fn(&Span) -> bool) -> Self {
        self.entries.retain(|entry| !entry.has_limits() || is_read(&entry.name));
        self
    }

    pub fn entries(&self) -> &[TableEntry] {
        &self.entries
    }

    pub fn keywords(&self) -> impl Iterator<Item = (Keyword, &TableEntry)> {
        self.entries.iter().filter_map(|entry| Some((entry.keyword()?, entry)))
    }

    pub fn checks(&self) -> impl Iterator<Item = &matcher::Directive> {
        self.entries.iter().filter_map(TableEntry::check)
    }

    pub fn first(&self, keyword: Keyword) -> Option<&TableEntry> {
        self.entries.iter().find(|entry| entry.is(keyword))
    }

    /// The first directive whose name starts in `span`.
    pub fn named_in(&self, span: Span) -> Option<&TableEntry> {
        let index = self.entries.partition_point(|entry| entry.name.start < span.start);
        self.entries.get(index).filter(|entry| entry.name.start < span.end)
    }

    /// As in lit, the first keyword on a line takes the rest of it.
    fn add_lit_keywords(&mut self, file: Text) {
        let mut at = 0;
        while let Some(found) = LIT_FINDER.find(&file.bytes[at..]) {
            let (start, end) = (at + found.start(), at + found.end());
            at = file.line_at(end).end;
            let text = trimmed(file.bytes, end..at);
            let name = lit::KEYWORDS[found.pattern()].trim_end_matches(':');
            if let Some(keyword) = Keyword::named(name) {
                self.entries.push(TableEntry {
                    kind: DirectiveKind::Keyword(keyword),
                    name: start..start + name.len(),
                    text,
                    remark: None,
                });
            } else if text.is_empty() {
                self.end = Some(start..end);
                return;
            }
        }
    }

    /// A RUN line may declare one of our keywords as a check prefix, as in `--check-prefix=FLAGS`.
    fn keywords_in_script(&self, file: Text) -> Vec<Keyword> {
        let mut found = Vec::new();
        for (keyword, entry) in self.keywords() {
            if keyword.is_script() {
                let text = file.bytes[entry.text.clone()].to_str_lossy();
                found.extend(lit::possible_prefixes(&text).filter_map(Keyword::named));
            }
        }
        found
    }

    fn add_checks(&mut self, file: Text, found: impl Iterator<Item = Result<matcher::Directive, Option<Span>>>) {
        for check in found {
            let (span, text, kind) = match check {
                Ok(check) => (check.span.clone(), check.pattern.clone(), DirectiveKind::Check(check)),
                Err(Some(span)) => (span.clone(), span.end..span.end, DirectiveKind::MalformedCheck),
                Err(None) => continue,
            };
            let written = &file.bytes[span.clone()];
            let length = written.find_byteset(b":{").unwrap_or(written.len());
            self.entries.push(TableEntry {
                kind,
                name: span.start..span.start + length,
                text,
                remark: None,
            });
        }
    }
}

impl TableEntry {
    pub fn is(&self, keyword: Keyword) -> bool {
        self.keyword() == Some(keyword)
    }

    pub fn has_limits(&self) -> bool {
        self.keyword()
            .is_some_and(|keyword| keyword.name().len() < self.name.len())
    }

    pub fn keyword(&self) -> Option<Keyword> {
        match self.kind {
            DirectiveKind::Keyword(keyword) => Some(keyword),
            _ => None,
        }
    }

    pub fn check(&self) -> Option<&matcher::Directive> {
        match &self.kind {
            DirectiveKind::Check(check) => Some(check),
            _ => None,
        }
    }
}

fn our_keywords(file: Text) -> Vec<TableEntry> {
    let mut entries = Vec::new();
    for colon in memchr::memchr_iter(b':', file.bytes) {
        let is_in_name = |byte: &&u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || b"_-".contains(byte);
        let before = file.bytes[..colon].iter().rev().take(LONGEST_NAME);
        let name = colon - before.take_while(is_in_name).count()..colon;
        let written = &file.bytes[name.clone()];
        let first_word = written.split_str("-").next().unwrap_or_default();
        let Some(keyword) = Keyword::all().find(|keyword| keyword.name().as_bytes() == first_word) else {
            continue;
        };
        let has_limits = first_word.len() < written.len();
        let is_ours = if has_limits {
            keyword.takes_limits()
        } else {
            keyword.is_ours()
        };
        if is_ours && starts_comment(file.bytes, name.start) {
            entries.push(our_entry(file, keyword, name));
        }
    }
    entries
}

fn our_entry(file: Text, keyword: Keyword, name: Span) -> TableEntry {
    let mut text = trimmed(file.bytes, name.end + 1..file.line_at(name.end).end);
    if file.bytes[text.clone()].ends_with(b"*/") {
        text = trimmed(file.bytes, text.start..text.end - 2);
    }
    let mut remark = None;
    if let Some(at) = remark_start(keyword, &file.bytes[text.clone()]) {
        remark = Some(text.start + at..text.end);
        text = trimmed(file.bytes, text.start..text.start + at);
    }
    TableEntry {
        kind: DirectiveKind::Keyword(keyword),
        name,
        text,
        remark,
    }
}

/// The other keywords take no remark: they use all of their text, or refuse it.
fn remark_start(keyword: Keyword, text: &[u8]) -> Option<usize> {
    match keyword {
        Keyword::Axis | Keyword::Exports | Keyword::Buffer | Keyword::Launch | Keyword::Expect | Keyword::Agree => {
            text.find("//")
        }
        // FLAGS is split as a shell would split it, so a `#` in quotes or inside a word is a part of a flag.
        Keyword::Flags => {
            let words = shlex::bytes::split(text)?;
            let opens_word = |&at: &usize| at == 0 || text[at - 1].is_ascii_whitespace();
            let ends_flags = |&at: &usize| shlex::bytes::split(&text[..at]).as_ref() == Some(&words);
            text.find_iter("#").filter(opens_word).take(16).find(ends_flags)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_and_texts(source: &str) -> Vec<(&str, &str)> {
        let table = DirectiveTable::scan(Text {
            name: "",
            bytes: source.as_bytes(),
        });
        let spans = table.entries.into_iter().map(|entry| (entry.name, entry.text));
        spans.map(|(name, text)| (&source[name], &source[text])).collect()
    }

    #[test]
    fn lists_each_kind_of_directive_in_order() {
        let source = "\u{feff}// MATRIX:\tnvptx\r\n// the FLAGS: no\n// X-NAMES: no\n; CHECK-O2-NOT: ; FLAGS: no\n\
            // so XFAIL: *\n// COM: CHECK: no\n// FLAGS: '-DA #' # why\nf(); /* EXPORTS: f // why */";
        let expected = [
            ("MATRIX", "nvptx"),
            ("CHECK-O2-NOT", "; FLAGS: no"),
            ("XFAIL", "*"),
            ("FLAGS", "'-DA #'"),
            ("EXPORTS", "f"),
        ];
        assert_eq!(names_and_texts(source), expected);
    }

    #[test]
    fn leaves_out_what_a_run_test_does_not_read() {
        let source = "; RUN: a --check-prefix=MATRIX\n; MATRIX: b\n; EXPORTS: k\n; NAMES: any\n; END.\n; RUN: c";
        assert_eq!(
            names_and_texts(source),
            [("RUN", "a --check-prefix=MATRIX"), ("NAMES", "any")]
        );
    }
}
