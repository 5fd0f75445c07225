//! Finds one pattern in a stretch of the input.
//!
//! Looks for its longest fixed text first, and runs its program only there.

use memchr::memmem;

use super::clock::{Clock, TimedOut};
use super::listing::{self, Language};
use super::names::{NameRules, Names};
use super::numeric::NoValue;
use super::pattern::{CheckPattern, Piece, ProgramCache};
use super::regex::{Holes, Machine, RegexSubject, Slots};
use super::variables::VariableValues;
use crate::ground::diagnostic::Span;

/// The fixed texts of a pattern, with the values of its variables put in.
#[derive(Default)]
pub struct Texts {
    pub joined: Vec<u8>,
    /// The part of `joined` for each piece.
    spans: Vec<Span>,
}

impl Texts {
    /// On failure, gives the index of the piece that has no value.
    pub fn fill(
        &mut self,
        pattern: &CheckPattern,
        values: &VariableValues,
        names: &Names,
        ignore_case: bool,
    ) -> Result<(), (usize, NoValue)> {
        self.joined.clear();
        self.spans.clear();
        for (id, piece) in pattern.pieces.iter().enumerate() {
            let start = self.joined.len();
            match piece {
                Piece::Text(text) => self.joined.extend_from_slice(text),
                &Piece::Use { variable, .. } => {
                    let text = values.text(variable).ok_or((id, NoValue::Undefined(variable)))?;
                    self.joined.extend_from_slice(text);
                }
                Piece::Number(number) => {
                    let value = number.expression.evaluate(|variable| values.number(variable));
                    let value = value.map_err(|why| (id, why))?;
                    let text = number.format.write(&value).map_err(|why| (id, why))?;
                    self.joined.extend_from_slice(text.as_bytes());
                }
                Piece::Name(name) if !names.is_variable(name) => self.joined.extend_from_slice(&name.text),
                _ => {}
            }
            self.spans.push(start..self.joined.len());
        }
        if ignore_case {
            self.joined.make_ascii_lowercase();
        }
        Ok(())
    }

    /// The text of each piece, as far as they have values.
    pub fn each(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.spans.len()).map(|piece| self.of(piece))
    }

    fn of(&self, piece: usize) -> &[u8] {
        &self.joined[self.spans[piece].clone()]
    }

    /// Whether a match may hold a line feed.
    pub fn crosses_lines(&self, pattern: &CheckPattern) -> bool {
        let crosses = |piece: &Piece| matches!(piece, Piece::Regex { regex, .. } if regex.crosses_lines);
        self.joined.contains(&b'\n') || pattern.pieces.iter().any(crosses)
    }

    /// The longest text that every match holds, and whether every match starts with it.
    pub fn anchor<'t>(&'t self, pattern: &'t CheckPattern) -> (&'t [u8], bool) {
        let mut best: &[u8] = &[];
        let mut best_leads = false;
        // Fixed pieces that follow one another count as one text, which starts here.
        let mut run_start = 0;
        let mut leading = true;
        for (piece, span) in pattern.pieces.iter().zip(&self.spans) {
            let candidate = match piece {
                Piece::Text(_) | Piece::Use { .. } | Piece::Number(_) => &self.joined[run_start..span.end],
                Piece::Look(_) | Piece::Open(_) | Piece::Close { .. } | Piece::NameEnd => continue,
                other => {
                    run_start = span.end;
                    leading = false;
                    match other {
                        Piece::Regex { regex, .. } => &regex.required[..],
                        _ => &self.joined[span.clone()],
                    }
                }
            };
            if candidate.len() > best.len() {
                best = candidate;
                best_leads = leading;
            }
        }
        (best, best_leads)
    }
}

/// One pattern, ready to be looked for.
pub struct Search<'s, 'a> {
    pub pattern: &'a CheckPattern,
    pub texts: &'s Texts,
    pub names: &'s Names<'a>,
    pub rules: NameRules,
    /// The whole input, in lower case when case is ignored.
    pub input: &'a [u8],
}

impl Search<'_, '_> {
    /// The first match within `range` that starts in `starts`. Its captures are left in `machine`.
    pub fn find(
        &self,
        range: &Span,
        starts: Span,
        programs: &mut ProgramCache,
        machine: &mut Machine,
        clock: &mut Clock,
    ) -> Result<Option<Span>, TimedOut> {
        let text = &self.input[..range.end];
        let (anchor, leads) = self.texts.anchor(self.pattern);
        let finder = memmem::Finder::new(anchor);
        let next_anchor = |from: usize, clock: &mut Clock| -> Result<Option<usize>, TimedOut> {
            if from > text.len() || from >= starts.end {
                return Ok(None);
            }
            let rest = &text[from..];
            let offset = finder.find(rest);
            let scanned = offset.unwrap_or(rest.len());
            clock.spend(1 + anchor.len() + scanned / 16)?;
            Ok(offset.map(|offset| from + offset))
        };
        let mut from = starts.start.max(range.start);
        let Some(mut found) = next_anchor(from, clock)? else {
            return Ok(None);
        };
        if self.pattern.is_text() {
            return Ok((found < starts.end).then_some(found..found + anchor.len()));
        }
        let program = &programs.get(self.pattern);
        let cased = &self.names.output.text[..range.end];
        let subject = RegexSubject {
            program,
            holes: self,
            text,
            cased,
            start: range.start,
        };
        machine.begin(&subject);
        if let Some(start) = subject.late_start(from, clock)? {
            return machine.find(&subject, start..starts.end.min(range.end + 1), clock);
        }
        if anchor.is_empty() {
            return machine.find(&subject, from..starts.end.min(range.end + 1), clock);
        }
        let crosses_lines = self.texts.crosses_lines(self.pattern);
        loop {
            if leads {
                from = found;
            } else if !crosses_lines && let Some(newline) = memchr::memrchr(b'\n', &text[from..found]) {
                from += newline + 1;
            }
            if let Some(span) = machine.find(&subject, from..starts.end.min(found + 1), clock)? {
                return Ok(Some(span));
            }
            from = found + 1;
            let Some(next) = next_anchor(from, clock)? else {
                return Ok(None);
            };
            found = next;
        }
    }

    /// Whether a name that ended at `at` would be only the start of a longer one.
    fn splits_name(&self, at: usize) -> bool {
        let (before, after) = self.input.split_at(at);
        // What follows the dot of `R2.64` is no part of the register's name.
        if after.starts_with(b".") && self.names.output.is_sass() {
            return false;
        }
        let goes_on = |&byte: &u8| {
            listing::is_symbol_byte(byte) || (byte == b'-' && self.names.output.language() != Language::Assembly)
        };
        !before.ends_with(b"\"") && after.first().is_some_and(goes_on)
    }
}

impl Holes for Search<'_, '_> {
    fn end(&self, id: usize, at: usize, slots: &Slots) -> Option<usize> {
        let text = self.texts.of(id);
        if !self.input[at..].starts_with(text) {
            return None;
        }
        let end = at + text.len();
        match &self.pattern.pieces[id] {
            Piece::Use { whole: true, .. } | Piece::NameEnd => (!self.splits_name(end)).then_some(end),
            Piece::ReuseFlag if self.input[at..].starts_with(listing::REUSE_FLAG.as_bytes()) => {
                Some(at + listing::REUSE_FLAG.len())
            }
            Piece::Wildcard(wildcard) => wildcard.end(&self.names.output, at),
            Piece::Name(_) if text.is_empty() => self.names.end(self.pattern, id, at, slots, self.rules),
            _ => Some(end),
        }
    }

    fn fixed_text(&self, id: usize) -> Option<&[u8]> {
        let is_fixed = matches!(
            self.pattern.pieces[id],
            Piece::Text(_) | Piece::Number(_) | Piece::Use { whole: false, .. }
        );
        is_fixed.then(|| self.texts.of(id))
    }

    fn first_byte(&self, id: usize) -> Option<u8> {
        if let Some(&byte) = self.texts.of(id).first() {
            return Some(byte);
        }
        match &self.pattern.pieces[id] {
            Piece::Wildcard(wildcard) => wildcard.first_byte(&self.names.output),
            Piece::Name(name) if name.text.starts_with(b"%") => Some(b'%'),
            _ => None,
        }
    }
}
