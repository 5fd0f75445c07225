//! Lines up sequences, and merges several into one from which each can be read back. Depends on nothing else
//! in the harness.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use similar::{Algorithm, DiffOp};

/// A diff is quadratic in what differs, so long sequences are lined up this many items at a time.
const WINDOW: usize = 600;

/// More sequences than this are merged by halves, as one at a time would read the growing result again for each.
const MERGED_IN_TURN: usize = 24;

/// The indices of the items that the two sequences share, in order.
fn common<T: Hash + Ord>(left: &[T], right: &[T]) -> Vec<(usize, usize)> {
    // An item that only one side has pairs with nothing, and would only slow the diff.
    let (left_indices, left_items) = also_in(left, right);
    let (right_indices, right_items) = also_in(right, left);
    let pairs = common_by_windows(&left_items, &right_items).into_iter();
    pairs
        .map(|(old, new)| (left_indices[old], right_indices[new]))
        .collect()
}

fn also_in<'a, T: Hash + Eq>(items: &'a [T], others: &[T]) -> (Vec<usize>, Vec<&'a T>) {
    let others: HashSet<_> = others.iter().collect();
    items
        .iter()
        .enumerate()
        .filter(|(_, item)| others.contains(item))
        .unzip()
}

fn common_by_windows<T: Hash + Ord>(left: &[T], right: &[T]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    let mut left_start = 0;
    let mut right_start = 0;
    while left_start < left.len() && right_start < right.len() {
        let left_rest = &left[left_start..];
        let right_rest = &right[right_start..];
        let mut found = common_in_window(left_rest, right_rest);
        let is_last_window = left_rest.len() <= WINDOW && right_rest.len() <= WINDOW;
        if !is_last_window {
            // Near a window's end, a better partner may lie just outside it. Keep one pair past the middle at most.
            let in_first_half = found.partition_point(|&(old, new)| old < WINDOW / 2 && new < WINDOW / 2);
            found.truncate(in_first_half + 1);
        }
        for &(old, new) in &found {
            pairs.push((left_start + old, right_start + new));
        }
        match found.last() {
            _ if is_last_window => break,
            Some((old, new)) => {
                left_start += old + 1;
                right_start += new + 1;
            }
            None if left_rest.len() > right_rest.len() => left_start += WINDOW / 2,
            None => right_start += WINDOW / 2,
        }
    }
    pairs
}

fn common_in_window<T: Hash + Ord>(left: &[T], right: &[T]) -> Vec<(usize, usize)> {
    let left = &left[..left.len().min(WINDOW)];
    let right = &right[..right.len().min(WINDOW)];
    let mut pairs = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, left, right) {
        if let DiffOp::Equal { .. } = operation {
            pairs.extend(operation.old_range().zip(operation.new_range()));
        }
    }
    pairs
}

pub struct MergedItem<T> {
    pub item: T,
    /// Each sequence that has the item, with the item's place in it.
    pub owners: Vec<(usize, usize)>,
}

/// One sequence, on behalf of each of `owners`.
pub fn owned_by<T>(sequence: Vec<T>, owners: &[usize]) -> Vec<MergedItem<T>> {
    let mut items = Vec::new();
    for (place, item) in sequence.into_iter().enumerate() {
        let owners = owners.iter().map(|&owner| (owner, place)).collect();
        items.push(MergedItem { item, owners });
    }
    items
}

pub fn merge<T: Hash + Ord>(old: Vec<MergedItem<T>>, new: Vec<MergedItem<T>>) -> Vec<MergedItem<T>> {
    let old_items: Vec<_> = old.iter().map(|shared| &shared.item).collect();
    let new_items: Vec<_> = new.iter().map(|shared| &shared.item).collect();
    let pairs = common(&old_items, &new_items);
    let ends = (old.len(), new.len());
    let mut old = old.into_iter();
    let mut new = new.into_iter();
    let mut old_done = 0;
    let mut new_done = 0;
    let mut result = Vec::new();
    // Before each shared item come the items that only one side has. The last pair takes those at the ends.
    for (old_index, new_index) in pairs.into_iter().chain([ends]) {
        result.extend(old.by_ref().take(old_index - old_done));
        result.extend(new.by_ref().take(new_index - new_done));
        if let Some(mut shared) = old.next()
            && let Some(partner) = new.next()
        {
            shared.owners.extend(partner.owners);
            result.push(shared);
        }
        old_done = old_index + 1;
        new_done = new_index + 1;
    }
    result
}

/// Equal items with their owners, in the order of their first owners.
pub fn grouped<T: Hash + Eq>(items: impl Iterator<Item = (usize, T)>) -> Vec<(T, Vec<usize>)> {
    let mut groups = HashMap::<T, Vec<usize>>::new();
    for (owner, item) in items {
        groups.entry(item).or_default().push(owner);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, owners)| owners[0]);
    groups
}

/// Merges the sequences of all owners.
pub fn merged<T: Hash + Ord>(sequences: impl Iterator<Item = (usize, Vec<T>)>) -> Vec<MergedItem<T>> {
    let groups = grouped(sequences).into_iter();
    merge_all(groups.map(|(sequence, owners)| owned_by(sequence, &owners)).collect())
}

fn merge_all<T: Hash + Ord>(mut sequences: Vec<Vec<MergedItem<T>>>) -> Vec<MergedItem<T>> {
    if sequences.len() <= MERGED_IN_TURN {
        return sequences.into_iter().fold(Vec::new(), merge);
    }
    let second_half = sequences.split_off(sequences.len() / 2);
    merge(merge_all(sequences), merge_all(second_half))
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
    fn many_sequences_share_what_they_have_in_common() {
        let merged = merged((0..200).map(|own| vec![1000, own, 2000]).enumerate());
        let items: Vec<_> = merged.iter().map(|shared| shared.item).collect();
        assert_eq!(items, [vec![1000], (0..200).collect(), vec![2000]].concat());
    }

    #[test]
    fn a_long_sequence_keeps_in_step_across_windows() {
        let left: Vec<_> = (0..5000).collect();
        let right: Vec<_> = (0..5000).filter(|item| item % 1000 > 99).collect();
        assert_eq!(common_by_windows(&left, &right).len(), right.len());
    }
}
