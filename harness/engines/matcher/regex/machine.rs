//! Runs a program: follows every path from a start, in order of preference, and keeps the one that ends furthest.

use std::ops::Range;

use super::program::{Program, Step};
use super::syntax::Look;
use super::visited::Visited;
use crate::engines::matcher::clock::{Clock, TimedOut};

const UNSET: usize = usize::MAX;
/// The slot that numbers the current state of the captures that later steps read.
const STATE: usize = 0;

/// The parts of a pattern that only the caller can match.
pub trait Holes {
    /// Where the hole ends, if it matches at `at`.
    fn end(&self, id: usize, at: usize, slots: &Slots) -> Option<usize>;
    /// The byte that the hole must start with, if there is just one.
    fn first_byte(&self, id: usize) -> Option<u8>;
    /// The hole's text, if it is nothing more than that.
    fn fixed_text(&self, id: usize) -> Option<&[u8]>;
}

/// One program on one stretch of text. The ends of the stretch count as ends of lines.
pub struct Subject<'a, H> {
    pub program: &'a Program,
    pub holes: &'a H,
    /// The text up to the end of the stretch, in lower case when case is ignored.
    pub text: &'a [u8],
    /// The same text in its own case, which back-references always respect.
    pub cased: &'a [u8],
    pub start: usize,
}

#[derive(Default)]
pub struct Slots(Vec<usize>);

impl Slots {
    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        let (start, end) = (*self.0.get(2 * number)?, *self.0.get(2 * number + 1)?);
        (start <= end && end != UNSET).then_some(start..end)
    }
}

enum Pending {
    /// Run a step at each of these positions, the last one first.
    Resume(usize, Range<usize>),
    Restore {
        slot: usize,
        value: usize,
    },
}

/// Scratch space, kept between searches so that they do not allocate.
#[derive(Default)]
pub struct Machine {
    /// The captures of the last match.
    pub captures: Slots,
    slots: Slots,
    pending: Vec<Pending>,
    visited: Visited,
    states: usize,
}

impl Machine {
    /// Must precede the calls of `find` for a subject.
    pub fn begin<H>(&mut self, subject: &Subject<H>) {
        self.visited.reset(subject.program.steps.len(), subject.start);
        self.slots.0.clear();
        self.slots.0.resize(subject.program.slots, UNSET);
    }

    /// The longest match at the first of `starts` that has any. Later calls must bring later starts.
    pub fn find<H: Holes>(
        &mut self,
        subject: &Subject<H>,
        mut starts: Range<usize>,
        clock: &mut Clock,
    ) -> Result<Option<Range<usize>>, TimedOut> {
        let steps = subject.program.steps.len();
        while let Some(start) = subject.first_start(starts.clone()) {
            if start >= self.visited.frontier {
                self.visited.reset(steps, start);
            }
            let (mut longest, mut captures) = (None, std::mem::take(&mut self.captures));
            self.explore(subject, 0..steps, start, clock, |end, slots| {
                if longest < Some(end) {
                    longest = Some(end);
                    captures.0.clone_from(&slots.0);
                }
                end == subject.text.len()
            })?;
            self.captures = captures;
            if let Some(end) = longest {
                self.divide(subject, start..end, clock)?;
                return Ok(Some(start..end));
            }
            starts.start = start + 1;
        }
        Ok(None)
    }

    /// Settles the captures by LLVM's rule: each outermost part in turn takes the most that lets the rest match.
    fn divide<H: Holes>(
        &mut self,
        subject: &Subject<H>,
        whole: Range<usize>,
        clock: &mut Clock,
    ) -> Result<(), TimedOut> {
        let steps = &subject.program.steps;
        let (mut step, mut at, mut ends) = (0, whole.start, Vec::new());
        for &next in &subject.program.part_ends {
            if let Step::Save { slot, .. } = steps[step] {
                self.captures.0[slot] = at;
            }
            ends.clear();
            self.visited.reset(steps.len(), at);
            self.explore(subject, step..next, at, clock, |end, _| {
                ends.extend((end <= whole.end).then_some(end));
                false
            })?;
            ends.sort_unstable();
            while let Some(end) = ends.pop() {
                at = end;
                if ends.is_empty() || self.explore(subject, next..steps.len(), at, clock, |end, _| end == whole.end)? {
                    break;
                }
            }
            step = next;
        }
        Ok(())
    }

    /// Calls `arrive` at the end of each path through `steps`, until it returns true. Says whether it did.
    fn explore<H: Holes>(
        &mut self,
        subject: &Subject<H>,
        steps: Range<usize>,
        start: usize,
        clock: &mut Clock,
        mut arrive: impl FnMut(usize, &Slots) -> bool,
    ) -> Result<bool, TimedOut> {
        self.pending.clear();
        let mut path = Some((steps.start, start));
        while let Some((step, at)) = path {
            if let Some(end) = self.follow(subject, step, steps.end, at, clock)?
                && arrive(end, &self.slots)
            {
                return Ok(true);
            }
            path = self.next_path(subject, steps.end);
        }
        Ok(false)
    }

    fn next_path<H: Holes>(&mut self, subject: &Subject<H>, last: usize) -> Option<(usize, usize)> {
        loop {
            match self.pending.pop()? {
                Pending::Restore { slot, value } => self.slots.0[slot] = value,
                Pending::Resume(step, positions) => {
                    let Some(at) = subject.last_viable(step..last, positions.clone()) else {
                        continue;
                    };
                    if at > positions.start {
                        self.pending.push(Pending::Resume(step, positions.start..at));
                    }
                    return Some((step, at));
                }
            }
        }
    }

    /// Follows one path to the step `last`, and leaves the choices that it passes in `pending`.
    #[inline]
    fn follow<H: Holes>(
        &mut self,
        subject: &Subject<H>,
        mut step: usize,
        last: usize,
        mut at: usize,
        clock: &mut Clock,
    ) -> Result<Option<usize>, TimedOut> {
        let Subject {
            program, text, cased, ..
        } = subject;
        while step != last {
            clock.spend(1)?;
            let state = if step < program.stateless_from {
                self.slots.0[STATE]
            } else {
                UNSET
            };
            let mut next = step + 1;
            match &program.steps[step] {
                Step::One(set) if text.get(at).is_some_and(|&byte| set.contains(byte)) => at += 1,
                Step::Many(set) => {
                    let end = self.visited.mark_run(step, state, at, text, set);
                    self.pending.push(Pending::Resume(next, at..end));
                    clock.spend(end - at)?;
                    return Ok(None);
                }
                Step::Look(look) if subject.holds(*look, at) => {}
                &Step::Fork(first, second) if self.visited.mark(step, state, at) => {
                    self.pending.push(Pending::Resume(second, at..at + 1));
                    next = first;
                }
                Step::Jump(to) => next = *to,
                &Step::Save { slot, read } => {
                    self.set(slot, at);
                    if read {
                        self.states += 1;
                        self.set(STATE, self.states);
                    }
                }
                Step::Again(group) => match self.slots.group(*group) {
                    Some(span) if cased[at..].starts_with(&cased[span.clone()]) => at += span.len(),
                    _ => return Ok(None),
                },
                &Step::LeaveIfStuck { slot, exit } => next = if self.slots.0[slot] == at { exit } else { next },
                Step::Hole(id) => match subject.holes.end(*id, at, &self.slots) {
                    Some(end) if end <= text.len() => at = end,
                    _ => return Ok(None),
                },
                Step::One(_) | Step::Look(_) | Step::Fork(..) => return Ok(None),
            }
            step = next;
        }
        Ok(Some(at))
    }

    fn set(&mut self, slot: usize, value: usize) {
        self.pending.push(Pending::Restore {
            slot,
            value: std::mem::replace(&mut self.slots.0[slot], value),
        });
    }
}

impl<H: Holes> Subject<'_, H> {
    pub(super) fn holds(&self, look: Look, at: usize) -> bool {
        let (before, after) = (self.text[self.start..at].last(), self.text.get(at));
        let in_word = |byte: Option<&u8>| byte.is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match look {
            Look::LineStart => before.is_none_or(|&byte| byte == b'\n'),
            Look::LineEnd => after.is_none_or(|&byte| byte == b'\n'),
            Look::WordStart => !in_word(before) && in_word(after),
            Look::WordEnd => in_word(before) && !in_word(after),
            Look::NoDigitNext => !after.is_some_and(u8::is_ascii_digit),
        }
    }

    /// The byte that must come next at the first of `steps`, if a hole decides that.
    fn required_byte(&self, steps: Range<usize>) -> Option<u8> {
        match self.program.steps[steps]
            .iter()
            .find(|step| !matches!(step, Step::Save { .. } | Step::Look(_)))?
        {
            Step::Hole(id) => self.holes.first_byte(*id),
            _ => None,
        }
    }

    fn bytes_at(&self, positions: &Range<usize>) -> Option<&[u8]> {
        self.text.get(positions.start..positions.end.min(self.text.len()))
    }

    fn first_start(&self, starts: Range<usize>) -> Option<usize> {
        let skipped = match (&self.program.first, self.required_byte(0..self.program.steps.len())) {
            (Some(first), _) => self.bytes_at(&starts)?.iter().position(|&byte| first.contains(byte)),
            (None, Some(byte)) => memchr::memchr(byte, self.bytes_at(&starts)?),
            (None, None) => (!starts.is_empty()).then_some(0),
        };
        Some(starts.start + skipped?)
    }

    #[inline]
    fn last_viable(&self, steps: Range<usize>, positions: Range<usize>) -> Option<usize> {
        match (positions.len() > 1).then(|| self.required_byte(steps)).flatten() {
            Some(byte) => Some(positions.start + memchr::memrchr(byte, self.bytes_at(&positions)?)?),
            None => positions.last(),
        }
    }
}
