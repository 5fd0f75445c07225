//! Follows a disassembly through the assembly that it came from, and says where each instruction was written.

use rustc_hash::FxHashSet;

use super::lines::statements;
use crate::ground::diagnostic::Span;
use crate::ground::lines::line_spans;

pub struct WrittenPlaces<'a> {
    source: &'a [u8],
    lines: Vec<Span>,
    macros: FxHashSet<&'a [u8]>,
    /// The first word of the line that the next instruction comes from.
    next: Option<Span>,
}

impl<'a> WrittenPlaces<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self {
            source,
            lines: line_spans(source).collect(),
            macros: macro_names(source),
            next: None,
        }
    }

    /// The instructions that follow come from this line, counted from 1.
    pub fn enter_line(&mut self, number: Option<usize>) {
        let line = number.and_then(|number| self.lines.get(number.checked_sub(1)?));
        self.next = line.and_then(|line| first_word(self.source, line.clone()));
    }

    /// The mnemonic, macro or directive that made the next instruction. `None` for a raw word.
    pub fn next_instruction(&mut self) -> Option<Span> {
        let word = self.next.clone()?;
        // Raw words have no line of their own, and must not take that of the instruction before them.
        if !self.expands(word.clone()) {
            self.next = None;
        }
        Some(word)
    }

    /// Whether `word` is a macro or a directive, which may make several instructions.
    pub fn expands(&self, word: Span) -> bool {
        let word = &self.source[word];
        word.starts_with(b".") || self.macros.contains(word)
    }
}

fn macro_names(source: &[u8]) -> FxHashSet<&[u8]> {
    let definitions = statements(source).filter(|statement| statement.word.eq_ignore_ascii_case(b".macro"));
    definitions
        .filter_map(|definition| Some(definition.names().next()?.0))
        .collect()
}

/// The instruction, directive or macro that a line of the source starts with.
fn first_word(source: &[u8], line: Span) -> Option<Span> {
    let statement = statements(&source[line.clone()]).find(|statement| !statement.is_label)?;
    let word = statement.span();
    Some(line.start + word.start..line.start + word.end)
}
