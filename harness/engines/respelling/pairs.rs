//! Which later name each earlier one has become. Depends on nothing else in the harness.

use std::collections::HashMap;
use std::hash::Hash;

/// No name has two partners, so a swapped operand is a change.
pub struct NamePairs<Name> {
    later: HashMap<Name, Name>,
    earlier: HashMap<Name, Name>,
}

impl<Name> Default for NamePairs<Name> {
    fn default() -> Self {
        Self {
            later: HashMap::new(),
            earlier: HashMap::new(),
        }
    }
}

impl<Name: Clone + Eq + Hash> NamePairs<Name> {
    pub fn retain(&mut self, is_kept: impl Fn(&Name) -> bool) {
        self.later.retain(|name, _| is_kept(name));
        self.earlier.retain(|name, _| is_kept(name));
    }

    /// Pairs the names that are still free. Returns whether all of them are now partners.
    pub fn accept(&mut self, before: &[Name], after: &[Name]) -> bool {
        let mut agree = true;
        for (old, new) in before.iter().zip(after) {
            if !self.later.contains_key(old) && !self.earlier.contains_key(new) {
                self.later.insert(old.clone(), new.clone());
                self.earlier.insert(new.clone(), old.clone());
            }
            agree &= self.later.get(old) == Some(new);
        }
        agree
    }
}
