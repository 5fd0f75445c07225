//! Matches a test's dead lines with its accepted ones. They are known by their text, so that they may move.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use crate::ground::diagnostic::{Diagnostic, Text};
use crate::test_files::accepted::{AcceptedFile, AcceptedLine, ShownBy};
use crate::test_files::discover::TestFile;

/// A line with one or more dead checks.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeadLine {
    number: usize,
    text: String,
}

/// A test's text, by lines.
pub struct TestLines<'a> {
    source: Text<'a>,
    /// The offset of each line feed.
    ends: Vec<usize>,
}

impl<'a> TestLines<'a> {
    pub fn new(source: Text<'a>) -> Self {
        let ends = memchr::memchr_iter(b'\n', source.bytes).collect();
        Self { source, ends }
    }

    pub fn at(&self, offset: usize) -> DeadLine {
        DeadLine {
            number: self.ends.partition_point(|&end| end < offset) + 1,
            text: plain(&self.source.bytes[self.source.line_at(offset)]),
        }
    }

    /// The line that `message` points at first, in whatever file. Where there is none, its words stand in.
    pub fn of(&self, message: &Diagnostic) -> DeadLine {
        let Some(excerpt) = message.excerpts.first() else {
            let text = plain(message.title.as_bytes());
            return DeadLine { number: 0, text };
        };
        // An output such as `<input>` varies with the compiler, so the message must tell what is dead.
        if excerpt.file.starts_with('<') && excerpt.file != self.source.name {
            let text = plain(format!("{} {}", message.title, message.notes.join(" ")).as_bytes());
            return DeadLine { number: 0, text };
        }
        if excerpt.file != self.source.name {
            let text = plain(excerpt.shown_text().as_bytes());
            let number = excerpt.line;
            return DeadLine { number, text };
        }
        let end = self.ends.get(excerpt.line.saturating_sub(1));
        self.at(end.copied().unwrap_or(self.source.bytes.len()))
    }

    fn tally(&self) -> Tally {
        Tally::of(self.source.bytes.lines().map(plain))
    }

    /// Those of `accepted` that match no line any more. `linted` are the lines that are dead without a run.
    pub fn stale<'l>(&self, accepted: &'l [AcceptedLine], linted: &HashSet<DeadLine>) -> Vec<&'l AcceptedLine> {
        self.split_stale(accepted, linted).0
    }

    fn split_stale<'l>(
        &self,
        accepted: &'l [AcceptedLine],
        linted: &HashSet<DeadLine>,
    ) -> (Vec<&'l AcceptedLine>, Vec<&'l AcceptedLine>) {
        let mut dead = Tally::of(linted.iter().map(|line| line.text.clone()));
        let mut present = self.tally();
        accepted.iter().partition(|entry| match entry.shown_by {
            ShownBy::Lint => !dead.take(&entry.text),
            ShownBy::Run => !present.take(&entry.text),
            ShownBy::RunElsewhere => false,
        })
    }

    /// The entries for `linted` and for what a run `found`. Those of `earlier` runs stay while their lines do.
    pub fn entries(
        &self,
        linted: &HashSet<DeadLine>,
        found: &HashSet<DeadLine>,
        earlier: &[AcceptedLine],
    ) -> Vec<AcceptedLine> {
        let entry = |line: &DeadLine, shown_by| AcceptedLine {
            text: line.text.clone(),
            shown_by,
        };
        let mut entries: Vec<_> = linted.iter().map(|line| entry(line, ShownBy::Lint)).collect();
        let mut present = self.tally();
        for line in found.difference(linted) {
            let shown_by = if present.take(&line.text) {
                ShownBy::Run
            } else {
                ShownBy::RunElsewhere
            };
            entries.push(entry(line, shown_by));
        }
        let mut recorded = Tally::of(entries.iter().map(|entry| entry.text.clone()));
        let (_, current) = self.split_stale(earlier, linted);
        for entry in current {
            if !recorded.take(&entry.text) && entry.shown_by != ShownBy::Lint {
                entries.push(entry.clone());
            }
        }
        entries
    }
}

/// The accepted lines of one test, each of which covers one dead line.
pub struct Allowance {
    left: Tally,
    covered: HashSet<DeadLine>,
}

impl Allowance {
    /// `None` if nothing is accepted. Discovery has reported a file that cannot be read.
    pub fn of(test: &TestFile) -> Option<Self> {
        let file = AcceptedFile::above(test.real_path()).ok()??;
        let lines = file.lines_of(test.real_path());
        if lines.is_empty() {
            return None;
        }
        Some(Self {
            left: Tally::of(lines.iter().map(|line| line.text.clone())),
            covered: HashSet::new(),
        })
    }

    pub fn covers(&mut self, line: DeadLine) -> bool {
        if self.covered.contains(&line) {
            return true;
        }
        self.left.take(&line.text) && self.covered.insert(line)
    }

    /// How many lines it has covered.
    pub fn used(&self) -> usize {
        self.covered.len()
    }
}

/// How often each text is left.
struct Tally(HashMap<String, usize>);

impl Tally {
    fn of(texts: impl Iterator<Item = String>) -> Self {
        let mut counts = HashMap::new();
        for text in texts {
            *counts.entry(text).or_default() += 1;
        }
        Self(counts)
    }

    fn take(&mut self, text: &str) -> bool {
        match self.0.get_mut(text) {
            Some(count @ 1..) => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

fn plain(line: &[u8]) -> String {
    let line = line.to_str_lossy().replace('\u{feff}', "");
    let words: Vec<_> = line.split_ascii_whitespace().collect();
    words.join(" ")
}
