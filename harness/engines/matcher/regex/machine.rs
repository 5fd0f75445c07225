//! Runs a program: follows every path from a start, in order of preference, and keeps the one that ends furthest.

use std::ops::Range;

use super::program::{RegexProgram, RegexStep};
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
pub struct RegexSubject<'a, H> {
    pub program: &'a RegexProgram,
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
        let start = *self.0.get(2 * number)?;
        let end = *self.0.get(2 * number + 1)?;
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
    pub fn begin<H>(&mut self, subject: &RegexSubject<H>) {
        self.visited.reset(subject.program.steps.len(), subject.start);
        self.slots.0.clear();
        self.slots.0.resize(subject.program.slots, UNSET);
    }

    /// The longest match at the first of `starts` that has any. Later calls must bring later starts.
    pub fn find<H: Holes>(
        &mut self,
        subject: &RegexSubject<H>,
        mut starts: Range<usize>,
        clock: &mut Clock,
    ) -> Result<Option<Range<usize>>, TimedOut> {
        let steps = subject.program.steps.len();
        while let Some(start) = subject.first_start(starts.clone()) {
            if start >= self.visited.frontier {
                self.visited.reset(steps, start);
            }
            let mut longest = None;
            let mut captures = std::mem::take(&mut self.captures);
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
        subject: &RegexSubject<H>,
        whole: Range<usize>,
        clock: &mut Clock,
    ) -> Result<(), TimedOut> {
        let steps = &subject.program.steps;
        let mut step = 0;
        let mut at = whole.start;
        let mut ends = Vec::new();
        for &next in &subject.program.part_ends {
            if let RegexStep::Save { slot, .. } = steps[step] {
                self.captures.0[slot] = at;
            }
            ends.clear();
            self.visited.reset(steps.len(), at);
            self.explore(subject, step..next, at, clock, |end, _| {
                if end <= whole.end {
                    ends.push(end);
                }
                false
            })?;
            ends.sort_unstable();
            while let Some(end) = ends.pop() {
                at = end;
                // The whole is known to match, so the last candidate needs no trial.
                if ends.is_empty() {
                    break;
                }
                let rest_matches = self.explore(subject, next..steps.len(), at, clock, |end, _| end == whole.end)?;
                if rest_matches {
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
        subject: &RegexSubject<H>,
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

    fn next_path<H: Holes>(&mut self, subject: &RegexSubject<H>, last: usize) -> Option<(usize, usize)> {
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
        subject: &RegexSubject<H>,
        mut step: usize,
        last: usize,
        mut at: usize,
        clock: &mut Clock,
    ) -> Result<Option<usize>, TimedOut> {
        let RegexSubject {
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
                RegexStep::One(set) if text.get(at).is_some_and(|&byte| set.contains(byte)) => at += 1,
                RegexStep::Many(set) => {
                    let end = self.visited.mark_run(step, state, at, text, set);
                    self.pending.push(Pending::Resume(next, at..end));
                    clock.spend(end - at)?;
                    return Ok(None);
                }
                RegexStep::Look(look) if subject.holds(*look, at) => {}
                &RegexStep::Fork(first, second) if self.visited.mark(step, state, at) => {
                    self.pending.push(Pending::Resume(second, at..at + 1));
                    next = first;
                }
                RegexStep::Jump(to) => next = *to,
                &RegexStep::Save { slot, read } => {
                    self.set(slot, at);
                    if read {
                        self.states += 1;
                        self.set(STATE, self.states);
                    }
                }
                RegexStep::Again(group) => match self.slots.group(*group) {
                    Some(span) if cased[at..].starts_with(&cased[span.clone()]) => at += span.len(),
                    _ => return Ok(None),
                },
                &RegexStep::LeaveIfStuck { slot, exit } => {
                    if self.slots.0[slot] == at {
                        next = exit;
                    }
                }
                RegexStep::Hole(id) => match subject.holes.end(*id, at, &self.slots) {
                    Some(end) if end <= text.len() => at = end,
                    _ => return Ok(None),
                },
                RegexStep::One(_) | RegexStep::Look(_) | RegexStep::Fork(..) => return Ok(None),
            }
            step = next;
        }
        Ok(Some(at))
    }

    fn set(&mut self, slot: usize, value: usize) {
        let old = std::mem::replace(&mut self.slots.0[slot], value);
        self.pending.push(Pending::Restore { slot, value: old });
    }
}

impl<H: Holes> RegexSubject<'_, H> {
    pub(super) fn holds(&self, look: Look, at: usize) -> bool {
        let before = self.text[self.start..at].last();
        let after = self.text.get(at);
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
        let takes_no_input = |step: &RegexStep| matches!(step, RegexStep::Save { .. } | RegexStep::Look(_));
        match self.program.steps[steps].iter().find(|step| !takes_no_input(step))? {
            RegexStep::Hole(id) => self.holes.first_byte(*id),
            _ => None,
        }
    }

    fn bytes_at(&self, positions: &Range<usize>) -> Option<&[u8]> {
        self.text.get(positions.start..positions.end.min(self.text.len()))
    }

    /// The first of `starts` that the byte there does not rule out.
    fn first_start(&self, starts: Range<usize>) -> Option<usize> {
        let skipped = if let Some(first) = &self.program.first {
            self.bytes_at(&starts)?.iter().position(|&byte| first.contains(byte))?
        } else if let Some(byte) = self.required_byte(0..self.program.steps.len()) {
            memchr::memchr(byte, self.bytes_at(&starts)?)?
        } else if starts.is_empty() {
            return None;
        } else {
            0
        };
        Some(starts.start + skipped)
    }

    /// The last of `positions` that the byte there does not rule out for `steps`.
    #[inline]
    fn last_viable(&self, steps: Range<usize>, positions: Range<usize>) -> Option<usize> {
        if positions.len() > 1
            && let Some(byte) = self.required_byte(steps)
        {
            let offset = memchr::memrchr(byte, self.bytes_at(&positions)?)?;
            return Some(positions.start + offset);
        }
        positions.last()
    }
}
