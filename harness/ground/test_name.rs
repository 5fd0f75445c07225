//! The name of a test: `FILE`, `FILE::CELL` or `FILE::CELL::STEP`.

use std::fmt;

pub const SEPARATOR: &str = "::";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestName {
    text: String,
    /// The parts are kept by their ends, because a file's own name may hold the separator.
    file_end: usize,
    cell_end: usize,
}

impl TestName {
    /// `cell` and `step` may be empty.
    pub fn new(file: &str, cell: &str, step: &str) -> Self {
        let mut text = file.to_owned();
        let file_end = text.len();
        push_part(&mut text, cell);
        let cell_end = text.len();
        push_part(&mut text, step);
        Self {
            text,
            file_end,
            cell_end,
        }
    }

    pub fn of_file(file: &str) -> Self {
        Self::new(file, "", "")
    }

    /// Reads a name that a user gave, or that was stored as text, taking its file's name to hold no separator.
    pub fn parse(text: &str) -> Self {
        Self::with_file_end(text, text.find(SEPARATOR).unwrap_or(text.len()))
    }

    /// Each way to read `text` as a name, with the longest file first.
    pub fn readings(text: &str) -> impl Iterator<Item = Self> {
        let separators = text.rmatch_indices(SEPARATOR).map(|(at, _)| at);
        let file_ends = std::iter::once(text.len()).chain(separators);
        file_ends.map(|file_end| Self::with_file_end(text, file_end))
    }

    fn with_file_end(text: &str, file_end: usize) -> Self {
        let cell_start = text.len().min(file_end + SEPARATOR.len());
        let cell_end = match text[cell_start..].find(SEPARATOR) {
            Some(length) => cell_start + length,
            None => text.len(),
        };
        Self {
            text: text.to_owned(),
            file_end,
            cell_end,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn file(&self) -> &str {
        &self.text[..self.file_end]
    }

    /// What follows the file's name, such as `::llvm19-O2::emulate`.
    pub fn ending(&self) -> &str {
        &self.text[self.file_end..]
    }

    /// Empty for the only cell of a RUN test.
    pub fn cell(&self) -> &str {
        without_separator(&self.text[self.file_end..self.cell_end])
    }

    /// Empty for a cell's own test.
    pub fn step(&self) -> &str {
        without_separator(&self.text[self.cell_end..])
    }

    /// `FILE::CELL`, which the steps of one cell share.
    pub fn without_step(&self) -> &str {
        &self.text[..self.cell_end]
    }
}

fn push_part(text: &mut String, part: &str) {
    if !part.is_empty() {
        text.push_str(SEPARATOR);
        text.push_str(part);
    }
}

fn without_separator(part: &str) -> &str {
    part.strip_prefix(SEPARATOR).unwrap_or(part)
}

impl fmt::Display for TestName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_name_reads_back_with_its_parts() {
        for (file, cell, step) in [("a.ll", "", ""), ("d/a.cu", "llvm19-O2", ""), ("a.cu", "O2", "device")] {
            let name = TestName::parse(TestName::new(file, cell, step).as_str());
            assert_eq!((name.file(), name.cell(), name.step()), (file, cell, step));
        }
    }

    #[test]
    fn a_file_may_hold_the_separator() {
        let name = TestName::new("std::sort.cu", "O2", "validate");
        assert_eq!((name.file(), name.without_step()), ("std::sort.cu", "std::sort.cu::O2"));
    }
}
