//! Lines up sequences, and merges several into one from which each can be read back.

use std::collections::HashMap;
use std::hash::Hash;

use similar::{Algorithm, DiffOp};

/// A diff is quadratic in what differs, so long sequences are lined up this many items at a time.
const WINDOW: usize = 600;

/// The indices of the items that the two sequences share, in order.
pub fn common<T: Hash + Ord>(left: &[T], right: &[T]) -> Vec<(usize, usize)> {
    let (mut pairs, mut from) = (Vec::new(), (0, 0));
    while from.0 < left.len() && from.1 < right.len() {
        let to = (left.len().min(from.0 + WINDOW), right.len().min(from.1 + WINDOW));
        let operations = similar::capture_diff_slices(Algorithm::Myers, &left[from.0..to.0], &right[from.1..to.1]);
        let found = operations.into_iter().flat_map(|operation| match operation {
            DiffOp::Equal {
                old_index,
                new_index,
                len,
            } => (old_index..old_index + len).zip(new_index..),
            _ => (0..0).zip(0..),
        });
        let mut found: Vec<_> = found.map(|(old, new)| (from.0 + old, from.1 + new)).collect();
        if to == (left.len(), right.len()) {
            pairs.extend(found);
            break;
        }
        // Near a window's end, a better partner may lie just outside it.
        let middle = (from.0 + WINDOW / 2, from.1 + WINDOW / 2);
        found.truncate(1 + found.partition_point(|pair| pair.0 < middle.0 && pair.1 < middle.1));
        from = match found.last() {
            Some(last) => (last.0 + 1, last.1 + 1),
            None if left.len() - from.0 > right.len() - from.1 => (middle.0, from.1),
            None => (from.0, middle.1),
        };
        pairs.extend(found);
    }
    pairs
}

pub struct Shared<T> {
    pub item: T,
    /// Each sequence that has the item, with the item's place in it.
    pub owners: Vec<(usize, usize)>,
}

/// Adds `sequence`, on behalf of each of `owners`.
pub fn merge<T: Hash + Ord>(merged: Vec<Shared<T>>, sequence: Vec<T>, owners: &[usize]) -> Vec<Shared<T>> {
    let old: Vec<_> = merged.iter().map(|shared| &shared.item).collect();
    let pairs = common(&old, &sequence.iter().collect::<Vec<_>>());
    let ends = (merged.len(), sequence.len());
    let owned = |place| owners.iter().map(move |&owner| (owner, place));
    let (mut old, mut new) = (merged.into_iter(), sequence.into_iter().enumerate());
    let (mut result, mut from) = (Vec::new(), (0, 0));
    for to in pairs.into_iter().chain([ends]) {
        result.extend(old.by_ref().take(to.0 - from.0));
        let added = new.by_ref().take(to.1 - from.1);
        result.extend(added.map(|(place, item)| Shared {
            item,
            owners: owned(place).collect(),
        }));
        if let Some((mut shared, (place, _))) = old.next().zip(new.next()) {
            shared.owners.extend(owned(place));
            result.push(shared);
        }
        from = (to.0 + 1, to.1 + 1);
    }
    result
}

/// Equal items with their owners, in the order of their first owners.
pub fn grouped<T: Hash + Eq>(items: impl Iterator<Item = (usize, T)>) -> Vec<(T, Vec<usize>)> {
    let mut groups = HashMap::<T, Vec<usize>>::new();
    items.for_each(|(owner, item)| groups.entry(item).or_default().push(owner));
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, owners)| owners[0]);
    groups
}

/// Merges the sequences of all owners.
pub fn merged<T: Hash + Ord>(sequences: impl Iterator<Item = (usize, Vec<T>)>) -> Vec<Shared<T>> {
    grouped(sequences)
        .into_iter()
        .fold(Vec::new(), |all, (sequence, owners)| merge(all, sequence, &owners))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sequence_reads_back_from_the_merge() {
        let mut random = fastrand::Rng::with_seed(6);
        for longest in [0, 1, 10, 100, 3 * WINDOW] {
            let mut sequence = |letters| (0..random.usize(..=longest)).map(|_| random.u32(..letters)).collect();
            let sequences: [Vec<_>; 4] = [3, 3, 50, u32::MAX].map(&mut sequence);
            let merged = merged(sequences.iter().cloned().enumerate());
            for (owner, sequence) in sequences.iter().enumerate() {
                let owned = merged
                    .iter()
                    .filter(|shared| shared.owners.iter().any(|it| it.0 == owner));
                assert_eq!(owned.map(|shared| shared.item).collect::<Vec<_>>(), *sequence);
            }
        }
    }

    #[test]
    fn a_long_sequence_keeps_in_step_across_windows() {
        let left: Vec<_> = (0..5000).collect();
        let right: Vec<_> = (0..5000).filter(|item| item % 1000 > 99).collect();
        assert_eq!(common(&left, &right).len(), right.len());
    }
}
