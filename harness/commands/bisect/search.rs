//! Finds the step at which a failure starts. Knows nothing of passes: a step is a number, and the last one fails.

use std::collections::BTreeMap;

/// How many steps are tried where halving has found none that is free of the failure.
const SAMPLES: usize = 24;

/// What one trial says of the failure that is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    Present,
    Absent,
    /// Another failure came first, and so the trial says nothing of this one.
    Hidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Onset {
    /// It is absent at the step before this one, and present here.
    At(usize),
    /// It is present at step 0, and absent at no step that was tried.
    FromTheStart,
    /// It is present at this step, and hidden at the one before.
    Uncovered(usize),
}

struct OnsetSearch<F> {
    look: F,
    seen: BTreeMap<usize, Sighting>,
}

pub fn find_onset<E>(last: usize, look: impl FnMut(usize) -> Result<Sighting, E>) -> Result<Onset, E> {
    let mut search = OnsetSearch {
        look,
        seen: BTreeMap::from([(last, Sighting::Present)]),
    };
    let mut onset = Onset::FromTheStart;
    if search.at(0)? != Sighting::Present {
        onset = search.after(0)?;
    }
    if matches!(onset, Onset::At(_)) {
        return Ok(onset);
    }
    // A check that needs optimisation fails at the start too, and may hold for a while before a pass breaks it.
    for sample in (1..SAMPLES).rev() {
        if search.at(last * sample / SAMPLES)? == Sighting::Absent {
            break;
        }
    }
    let mut seen = search.seen.iter();
    match seen.rfind(|(_, sighting)| **sighting == Sighting::Absent) {
        Some((&absent, _)) => search.after_absence(absent),
        None => Ok(onset),
    }
}

impl<E, F: FnMut(usize) -> Result<Sighting, E>> OnsetSearch<F> {
    fn at(&mut self, step: usize) -> Result<Sighting, E> {
        if let Some(&sighting) = self.seen.get(&step) {
            return Ok(sighting);
        }
        let sighting = (self.look)(step)?;
        self.seen.insert(step, sighting);
        Ok(sighting)
    }

    /// Halves the steps from `low` to the next one where the failure was seen. Returns the first that `is_past`.
    fn halve(&mut self, mut low: usize, is_past: fn(Sighting) -> bool) -> Result<usize, E> {
        let mut later = self.seen.range(low..);
        let present = later.find(|(_, sighting)| **sighting == Sighting::Present);
        let mut high = present.map_or(low, |(&step, _)| step);
        while high - low > 1 {
            let middle = low.midpoint(high);
            if is_past(self.at(middle)?) {
                high = middle;
            } else {
                low = middle;
            }
        }
        Ok(high)
    }

    /// The failure is not present at `low`.
    fn after(&mut self, low: usize) -> Result<Onset, E> {
        let step = self.halve(low, |sighting| sighting == Sighting::Present)?;
        match self.at(step - 1)? {
            Sighting::Absent => Ok(Onset::At(step)),
            _ => Ok(Onset::Uncovered(step)),
        }
    }

    /// The failure may start on either side of the steps that hide it.
    fn after_absence(&mut self, absent: usize) -> Result<Onset, E> {
        let step = self.halve(absent, |sighting| sighting != Sighting::Absent)?;
        match self.at(step)? {
            Sighting::Present => Ok(Onset::At(step)),
            _ => self.after(step),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter for each step: present, absent or hidden.
    fn onset_of(steps: &str) -> Onset {
        let look = |step: usize| match steps.as_bytes()[step] {
            b'P' => Ok::<_, ()>(Sighting::Present),
            b'a' => Ok(Sighting::Absent),
            _ => Ok(Sighting::Hidden),
        };
        find_onset(steps.len() - 1, look).unwrap()
    }

    #[test]
    fn only_a_step_from_absent_to_present_is_blamed() {
        assert_eq!(onset_of("aP"), Onset::At(1));
        assert_eq!(onset_of("aaaaaPPP"), Onset::At(5));
        assert_eq!(onset_of("hhhaaPPP"), Onset::At(5));
        assert_eq!(onset_of("PPPPaPPP"), Onset::At(5));
        assert_eq!(onset_of("aaPhhhhhhhhP"), Onset::At(2));
        assert_eq!(onset_of("P"), Onset::FromTheStart);
        assert_eq!(onset_of("PPPhhPPP"), Onset::FromTheStart);
        assert_eq!(onset_of("hhhhhPPP"), Onset::Uncovered(5));
        assert_eq!(onset_of("aahhhPPP"), Onset::Uncovered(5));
    }
}
