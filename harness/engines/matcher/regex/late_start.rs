//! Starts a match as late as LLVM does, which in one odd case is not leftmost.
//!
//! LLVM looks for the start from the last place at which its set of live states was the initial one. The last atom of
//! an alternation that may be empty, as in `{{b?|a}}`, leads straight back to that set, and so what it took is lost.

use super::machine::{Holes, RegexSubject};
use super::program::{RegexProgram, RegexStep};
use crate::engines::matcher::clock::{Clock, TimedOut};

/// A step, and how many bytes of it are matched if it is a hole.
type State = (usize, usize);

/// Those of `last_atoms` whose next step can be reached from the start with no input.
pub(super) fn forgetful(steps: &[RegexStep], mut last_atoms: Vec<usize>) -> Vec<usize> {
    if !last_atoms.is_empty() {
        let initial = closure(steps, vec![(0, 0)], |step, _| matches!(step, RegexStep::Many(_)));
        last_atoms.retain(|atom| initial.contains(&(atom + 1, 0)));
    }
    last_atoms
}

/// Every state that `pending` leads to with no input. `passes` decides for steps that depend on the text.
fn closure(steps: &[RegexStep], mut pending: Vec<State>, passes: impl Fn(&RegexStep, usize) -> bool) -> Vec<State> {
    let mut reached = rustc_hash::FxHashSet::default();
    while let Some((step, taken)) = pending.pop() {
        if !reached.insert((step, taken)) {
            continue;
        }
        match steps.get(step) {
            Some(&RegexStep::Fork(one, other)) => pending.extend([(one, 0), (other, 0)]),
            Some(&RegexStep::Jump(to)) => pending.push((to, 0)),
            Some(RegexStep::Save { .. } | RegexStep::LeaveIfStuck { .. }) => pending.push((step + 1, 0)),
            Some(other) if passes(other, taken) => pending.push((step + 1, 0)),
            _ => {}
        }
    }
    reached.into_iter().collect()
}

impl<H: Holes> RegexSubject<'_, H> {
    /// Where LLVM starts to look for the first match from `from` on. `None` if that makes no difference.
    pub fn late_start(&self, from: usize, clock: &mut Clock) -> Result<Option<usize>, TimedOut> {
        let RegexProgram { steps, forgetful, .. } = self.program;
        let is_plain = |step: &RegexStep| match step {
            RegexStep::Hole(id) => self.holes.fixed_text(*id).is_some(),
            other => !matches!(other, RegexStep::Again(_)),
        };
        if forgetful.is_empty() || !steps.iter().all(is_plain) {
            return Ok(None);
        }
        let mut live = Vec::new();
        let mut start = from;
        for at in from..self.text.len() {
            live.push((0, 0));
            let states = closure(steps, live, |step, taken| match *step {
                RegexStep::Many(_) => true,
                RegexStep::Look(look) => self.holds(look, at),
                RegexStep::Hole(id) => self.holes.fixed_text(id).is_some_and(|text| text.len() == taken),
                _ => false,
            });
            clock.spend(states.len())?;
            if states.contains(&(steps.len(), 0)) {
                break;
            }
            let mut is_initial = true;
            live = states;
            live.retain_mut(|state| {
                let Some(next) = self.advance(*state, self.text[at]) else {
                    return false;
                };
                is_initial &= forgetful.contains(&state.0);
                *state = next;
                true
            });
            if is_initial {
                start = at + 1;
            }
        }
        Ok(Some(start))
    }

    /// The state that taking `byte` leads to, if it can be taken.
    fn advance(&self, (step, taken): State, byte: u8) -> Option<State> {
        match self.program.steps[step] {
            RegexStep::One(set) if set.contains(byte) => Some((step + 1, 0)),
            RegexStep::Many(set) if set.contains(byte) => Some((step, 0)),
            RegexStep::Hole(id) if self.holes.fixed_text(id)?.get(taken) == Some(&byte) => Some((step, taken + 1)),
            _ => None,
        }
    }
}
