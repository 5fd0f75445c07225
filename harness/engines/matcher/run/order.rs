//! What each kind of directive asks of the order of matches within a block.

use std::ops::Range;

use super::taken::Taken;
use super::{BlockStop, MatchRun, Prefilter};
use crate::engines::matcher::clock::TimedOut;
use crate::engines::matcher::{CheckFailureKind, Kind};
use crate::ground::diagnostic::Span;

impl MatchRun<'_> {
    /// Matches the directives of one block. Only the last block has text after its last match.
    pub(super) fn attempt(&mut self, directives: &Range<usize>, region: &Span, is_last: bool) -> Result<(), BlockStop> {
        let checks = self.checks;
        let implicit = checks.directives.len()..checks.patterns.len();
        let mut at = region.start;
        let mut nots = Vec::from_iter(implicit.clone());
        let mut indexes = directives
            .clone()
            .filter(|&index| checks.kind(index) != Kind::Never)
            .peekable();
        while let Some(index) = indexes.next() {
            let covered = match checks.kind(index) {
                Kind::Not => {
                    nots.push(index);
                    continue;
                }
                Kind::Dag => {
                    let mut group = vec![index];
                    while let Some(next) = indexes.next_if(|&next| checks.kind(next) == Kind::Dag) {
                        group.push(next);
                    }
                    self.prefiltered(&group, at..region.end, |this| this.unordered(&group, at..region.end))?
                }
                _ => self.ordered(index, at..region.end)?,
            };
            self.forbid(&nots, at..covered.start)?;
            nots.clear();
            if checks.kind(index) != Kind::Dag {
                nots.extend(implicit.clone());
            }
            at = covered.end;
        }
        if is_last {
            self.forbid(&nots, at..region.end)
        } else {
            Ok(())
        }
    }

    /// Matches a directive that is neither -DAG nor negative, and returns the text from its first match to its last.
    fn ordered(&mut self, index: usize, range: Span) -> Result<Span, BlockStop> {
        let kind = self.checks.kind(index);
        let mut covered = self.require(index, range.clone())?;
        if let Some(kind) = wrong_line(kind, &self.input[range.start..covered.start]) {
            return Err(BlockStop::Failed(vec![self.miss(index, kind, range).at(covered)]));
        }
        self.accept(index, &covered, true);
        let wanted = if let Kind::Count(count) = kind { count } else { 1 };
        for found in 1..wanted {
            let Some(span) = self.find(index, covered.end..range.end, false)? else {
                let miss = self.miss(
                    index,
                    CheckFailureKind::TooFew { found, wanted },
                    covered.end..range.end,
                );
                return Err(BlockStop::Failed(vec![miss]));
            };
            // Unless its variables change, a pattern that has matched no text will do so for ever.
            if span.end == covered.end && !self.checks.patterns[index].substitutes() {
                break;
            }
            self.accept(index, &span, false);
            covered.end = span.end;
        }
        Ok(covered)
    }

    /// Matches a group of -DAG, and returns the text from its first match to its last.
    fn unordered(&mut self, group: &[usize], range: Span) -> Result<Span, BlockStop> {
        let mut taken = Taken::default();
        for &index in group {
            let span = self.first_free(index, &range, &mut taken)?;
            taken.insert(&span);
            self.accept(index, &span, true);
        }
        Ok(taken.covered().unwrap_or(range.start..range.start))
    }

    /// The first match that overlaps none that is taken.
    fn first_free(&mut self, index: usize, range: &Span, taken: &mut Taken) -> Result<Span, BlockStop> {
        if let Some(line) = self.line_after_taken(index, range, taken)? {
            let recorded = self.verdict.mark();
            match self.first_free_from_line(index, range, taken, line) {
                // The message tells of the matches on the lines that were passed over, so search those too.
                Err(BlockStop::Failed(_)) => self.verdict.undo(recorded),
                outcome => return outcome,
            }
        }
        self.first_free_from_line(index, range, taken, 0)
    }

    /// Where the search can begin, if stepping through the taken matches before there would come to the same.
    fn line_after_taken(&mut self, index: usize, range: &Span, taken: &Taken) -> Result<Option<usize>, TimedOut> {
        let Some(prefilter) = &mut self.prefilter else {
            return Ok(None);
        };
        if self.checks.options.allow_dag_overlap || self.checks.patterns[index].reads_what_it_defines() {
            return Ok(None);
        }
        let line = prefilter.first_free_line(index, taken, &mut self.clock)?;
        // A step over a match that runs on into the line would end inside it.
        let starts_free = taken.overlapping(&(line..line)).is_none();
        let is_usable = line > range.start && starts_free && self.has_steady_rules(index, &(range.start..line));
        Ok(is_usable.then_some(line))
    }

    fn first_free_from_line(
        &mut self,
        index: usize,
        range: &Span,
        taken: &mut Taken,
        line: usize,
    ) -> Result<Span, BlockStop> {
        let mut from = range.start;
        let mut overlapping = None;
        while let Some(span) = self.find_from_line(index, from..range.end, true, line)? {
            if self.checks.options.allow_dag_overlap {
                return Ok(span);
            }
            let Some(other) = taken.overlapping(&span) else {
                return Ok(span);
            };
            from = other.end;
            if self.checks.patterns[index].is_text() {
                let resume = taken.exhausted.entry(self.texts.joined.clone()).or_default();
                from = from.max(*resume);
                *resume = from;
            }
            self.record(index, &span, |verdict| &mut verdict.discarded);
            overlapping = Some(span);
        }
        let miss = match overlapping {
            Some(span) => self.miss(index, CheckFailureKind::Overlaps, range.clone()).at(span),
            None => self.miss(index, CheckFailureKind::NotFound, range.clone()),
        };
        Err(BlockStop::Failed(vec![miss]))
    }

    /// Calls `work`, which may search for these patterns only within `range`.
    fn prefiltered<T>(&mut self, indexes: &[usize], range: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        self.prefilter = Prefilter::new(&self.checks.patterns, indexes, self.input, range);
        let outcome = work(self);
        self.prefilter = None;
        outcome
    }

    /// Fails with every one of these patterns that occurs in `range`.
    pub(super) fn forbid(&mut self, indexes: &[usize], range: Span) -> Result<(), BlockStop> {
        self.prefiltered(indexes, range.clone(), |this| this.forbid_each(indexes, range))
    }

    fn forbid_each(&mut self, indexes: &[usize], range: Span) -> Result<(), BlockStop> {
        let mut misses = Vec::new();
        for &index in indexes {
            match self.find(index, range.clone(), false) {
                Ok(None) => self.record(index, &range, |verdict| &mut verdict.cleared),
                Ok(Some(span)) => misses.push(self.miss(index, CheckFailureKind::Forbidden, range.clone()).at(span)),
                Err(BlockStop::Failed(unusable)) => misses.extend(unusable),
                Err(BlockStop::TimedOut) => return Err(BlockStop::TimedOut),
            }
        }
        if misses.is_empty() {
            Ok(())
        } else {
            Err(BlockStop::Failed(misses))
        }
    }
}

/// What is wrong with a match that comes after `skipped`.
fn wrong_line(kind: Kind, skipped: &[u8]) -> Option<CheckFailureKind> {
    if !kind.follows() {
        return None;
    }
    let Some(rest) = after_line_break(skipped) else {
        return (kind != Kind::Same).then_some(CheckFailureKind::OnSameLine);
    };
    if kind == Kind::Same {
        Some(CheckFailureKind::NotOnSameLine)
    } else if after_line_break(rest).is_some() {
        Some(CheckFailureKind::NotOnNextLine)
    } else {
        None
    }
}

/// The text after the first line break. As in FileCheck, that is an LF, a CR, or one of each in either order.
fn after_line_break(text: &[u8]) -> Option<&[u8]> {
    let at = memchr::memchr2(b'\n', b'\r', text)?;
    match &text[at..] {
        [b'\n', b'\r', rest @ ..] | [b'\r', b'\n', rest @ ..] => Some(rest),
        _ => Some(&text[at + 1..]),
    }
}
