//! Starts a match as late as LLVM does, which in one odd case is not leftmost.
//!
//! LLVM looks for the start from the last place at which its set of live states was the initial one. The last atom of
//! an alternation that may be empty, as in `{{b?|a}}`, leads straight back to that set, and so what it took is lost.

use super::machine::{Holes, Subject};
use super::program::Step;
use crate::engines::matcher::clock::{Clock, TimedOut};

/// A step, and how many bytes of it are matched if it is a hole.
type State = (usize, usize);

/// Those of `last_atoms` whose next step can be reached from the start with no input.
pub(super) fn forgetful(steps: &[Step], mut last_atoms: Vec<usize>) -> Vec<usize> {
    if !last_atoms.is_empty() {
        let initial = closure(steps, vec![(0, 0)], |step, _| matches!(step, Step::Many(_)));
        last_atoms.retain(|atom| initial.contains(&(atom + 1, 0)));
    }
    last_atoms
}

/// Every state that `pending` leads to with no input. `passes` decides for steps that depend on the text.
fn closure(steps: &[Step], mut pending: Vec<State>, passes: impl Fn(&Step, usize) -> bool) -> Vec<State> {
    let mut reached = rustc_hash::FxHashSet::default();
    while let Some((step, taken)) = pending.pop() {
        if !reached.insert((step, taken)) {
            continue;
        }
        match steps.get(step) {
            Some(&Step::Fork(one, other)) => pending.extend([(one, 0), (other, 0)]),
            Some(&Step::Jump(to)) => pending.push((to, 0)),
            Some(Step::Save { .. } | Step::LeaveIfStuck { .. }) => pending.push((step + 1, 0)),
            Some(other) if passes(other, taken) => pending.push((step + 1, 0)),
            _ => {}
        }
    }
    reached.into_iter().collect()
}

impl<H: Holes> Subject<'_, H> {
    /// Where LLVM starts to look for the first match from `from` on. `None` if that makes no difference.
    pub fn late_start(&self, from: usize, clock: &mut Clock) -> Result<Option<usize>, TimedOut> {
        let (steps, forgetful) = (&self.program.steps, &self.program.forgetful);
        let is_plain = |step: &Step| match step {
            Step::Hole(id) => self.holes.fixed_text(*id).is_some(),
            other => !matches!(other, Step::Again(_)),
        };
        if forgetful.is_empty() || !steps.iter().all(is_plain) {
            return Ok(None);
        }
        let (mut live, mut start) = (Vec::new(), from);
        for at in from..self.text.len() {
            live.push((0, 0));
            let states = closure(steps, live, |step, taken| match *step {
                Step::Many(_) => true,
                Step::Look(look) => self.holds(look, at),
                Step::Hole(id) => self.holes.fixed_text(id).is_some_and(|text| text.len() == taken),
                _ => false,
            });
            clock.spend(states.len())?;
            if states.contains(&(steps.len(), 0)) {
                break;
            }
            let (byte, mut is_initial) = (self.text[at], true);
            let advanced = |(step, taken): State| {
                let next = match steps[step] {
                    Step::One(set) if set.contains(byte) => (step + 1, 0),
                    Step::Many(set) if set.contains(byte) => (step, 0),
                    Step::Hole(id) if self.holes.fixed_text(id)?.get(taken) == Some(&byte) => (step, taken + 1),
                    _ => return None,
                };
                is_initial &= forgetful.contains(&step);
                Some(next)
            };
            live = states.into_iter().filter_map(advanced).collect();
            start = if is_initial { at + 1 } else { start };
        }
        Ok(Some(start))
    }
}
