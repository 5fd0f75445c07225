//! Names the variables of new checks after those of other checks, so that a name keeps following the same value.
//!
//! A value is known by the line that defines it, and never by the lines that use it. Otherwise operands that changed
//! places would trade names, and their line would look unchanged. May depend on `definitions` and `rename`'s namer.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};

use super::definitions::{DefiningLine, Likeness, definitions};
use crate::engines::rename::variables::{Namer, names_in};

/// How many definitions on each side of its place are tried for a definition that has changed.
const NEARBY: usize = 32;

/// The new name of each variable.
type AdoptedNames<'a> = HashMap<&'a str, String>;

/// Renames the variables of `patterns` so that they read like `models`, of which the first counts most.
pub fn adopt(patterns: &[&str], models: &[Vec<&str>], reserved: &[String]) -> Vec<String> {
    let own = definitions(patterns);
    let mut names = AdoptedNames::new();
    let mut namer = Namer::new(reserved);
    for model in models.iter().filter(|model| !model.is_empty()) {
        Pairing::new(&own, &definitions(model), &mut names, &mut namer).run();
    }
    let mut all = Vec::new();
    for pattern in patterns {
        all.extend(names_in(pattern).map(|span| &pattern[span]));
    }
    // A variable with no partner keeps its name if that is free, and otherwise gets a new one.
    for &name in &all {
        if !names.contains_key(name) && namer.take(name) {
            names.insert(name, name.to_owned());
        }
    }
    for name in all {
        names.entry(name).or_insert_with(|| namer.fresh(name));
    }
    patterns.iter().map(|pattern| renamed(pattern, &names)).collect()
}

/// Pairs the definitions of the new checks with those of one model.
struct Pairing<'p, 'a, 'r> {
    own: &'p [DefiningLine<'a>],
    model: &'p [DefiningLine<'a>],
    names: &'p mut AdoptedNames<'a>,
    namer: &'p mut Namer<'r>,
    model_by_key: HashMap<(Likeness, Vec<String>), VecDeque<usize>>,
    /// For each new variable, the new definitions that use it.
    users: HashMap<&'a str, Vec<usize>>,
    /// For each new definition, its partner in the model.
    partners: Vec<Option<usize>>,
}

impl<'p, 'a, 'r> Pairing<'p, 'a, 'r> {
    fn new(
        own: &'p [DefiningLine<'a>],
        model: &'p [DefiningLine<'a>],
        names: &'p mut AdoptedNames<'a>,
        namer: &'p mut Namer<'r>,
    ) -> Self {
        let mut model_by_key = HashMap::<_, VecDeque<_>>::new();
        for (index, definition) in model.iter().enumerate() {
            for likeness in [Likeness::Exact, Likeness::Loose] {
                let key = owned(definition.key(likeness, |name| name));
                model_by_key.entry((likeness, key)).or_default().push_back(index);
            }
        }
        let mut users = HashMap::<_, Vec<_>>::new();
        for (index, definition) in own.iter().enumerate() {
            for operand in definition.operands() {
                users.entry(operand).or_default().push(index);
            }
        }
        Self {
            own,
            model,
            names,
            namer,
            model_by_key,
            users,
            partners: vec![None; own.len()],
        }
    }

    fn run(mut self) {
        for likeness in [Likeness::Exact, Likeness::Loose] {
            self.pair_equal((0..self.own.len()).collect(), likeness);
        }
        // The other definitions have changed, and show in the diff under any name. Give each the name of a similar one
        // nearby, so that the lines which use it stay as they are.
        let mut place = 0;
        for index in 0..self.own.len() {
            if !self.is_named(index)
                && let Some(partner) = self.most_alike(index, place)
            {
                let users = self.pair(index, partner);
                self.pair_equal(users.into(), Likeness::Loose);
            }
            if let Some(partner) = self.partners[index] {
                place = partner + 1;
            }
        }
    }

    /// Pairs these definitions with equal ones, and then the definitions that use them.
    fn pair_equal(&mut self, mut waiting: VecDeque<usize>, loosest: Likeness) {
        while let Some(index) = waiting.pop_front() {
            let definition = &self.own[index];
            if self.is_named(index) || !definition.operands().all(|operand| self.names.contains_key(operand)) {
                continue;
            }
            let partner = self
                .equal(index, Likeness::Exact)
                .or_else(|| self.equal(index, loosest));
            if let Some(partner) = partner {
                waiting.extend(self.pair(index, partner));
            }
        }
    }

    fn equal(&mut self, index: usize, likeness: Likeness) -> Option<usize> {
        let own = &self.own[index];
        let key = owned(own.key(likeness, |name| &self.names[name]));
        let candidates = self.model_by_key.get_mut(&(likeness, key))?;
        let is_free = |candidate: &usize| !self.namer.is_taken(self.model[*candidate].defined[0]);
        while candidates.front().is_some_and(|first| !is_free(first)) {
            candidates.pop_front();
        }
        // Equal definitions, such as two allocas, are told apart by a name from the source, or else by their order.
        let is_from_source = !own.defined[0].ends_with(|c: char| c.is_ascii_digit());
        let has_same_name = |candidate: &&usize| is_from_source && self.model[**candidate].defined == own.defined;
        match candidates.iter().take(NEARBY).find(has_same_name) {
            Some(namesake) if is_free(namesake) => Some(*namesake),
            _ => candidates.front().copied(),
        }
    }

    /// A definition near `place` with the same opcode or the same name, and the most words in common.
    fn most_alike(&self, index: usize, place: usize) -> Option<usize> {
        let own = &self.own[index];
        let words = own.key(Likeness::Exact, |name| self.names.get(name).map_or("", String::as_str));
        let nearby = place.saturating_sub(NEARBY)..self.model.len().min(place + NEARBY);
        let candidates = nearby.filter(|&candidate| {
            let other = &self.model[candidate];
            let is_related = other.opcode() == own.opcode() || other.defined == own.defined;
            is_related && other.defined.len() == own.defined.len() && !self.namer.is_taken(other.defined[0])
        });
        candidates.max_by_key(|&candidate| {
            let other = &self.model[candidate];
            let other_words = other.key(Likeness::Exact, |name| name);
            let in_common = words.iter().filter(|word| other_words.contains(word)).count();
            let has_same_opcode = other.opcode() == own.opcode();
            let distance = candidate.abs_diff(place);
            (has_same_opcode, in_common, Reverse(distance))
        })
    }

    /// Returns the definitions that may now be paired too.
    fn pair(&mut self, index: usize, partner: usize) -> Vec<usize> {
        self.partners[index] = Some(partner);
        let mut users = Vec::new();
        for (&name, &adopted) in self.own[index].defined.iter().zip(&self.model[partner].defined) {
            if !self.names.contains_key(name) && self.namer.take(adopted) {
                self.names.insert(name, adopted.to_owned());
                if let Some(more) = self.users.get(name) {
                    users.extend(more);
                }
            }
        }
        users
    }

    fn is_named(&self, index: usize) -> bool {
        self.own[index].defined.iter().all(|name| self.names.contains_key(name))
    }
}

fn owned(key: Vec<&str>) -> Vec<String> {
    key.into_iter().map(str::to_owned).collect()
}

fn renamed(pattern: &str, names: &AdoptedNames) -> String {
    let mut result = String::new();
    let mut copied = 0;
    for span in names_in(pattern) {
        if span.start >= copied {
            result.push_str(&pattern[copied..span.start]);
            result.push_str(&names[&pattern[span.clone()]]);
            copied = span.end;
        }
    }
    result + &pattern[copied..]
}
