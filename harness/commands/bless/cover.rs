//! Finds the fewest prefixes that reach some of a test's samples, each once, and no others.

use std::collections::{BTreeMap, BTreeSet};

use super::sample::Sample;
use crate::ground::coordinates::Values;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

/// Each prefix, with the samples that it reaches.
pub type Cover = Vec<(String, Vec<usize>)>;

/// The cells that have, on each of these axes, one of these values.
pub type Region = Vec<(String, BTreeSet<String>)>;

pub fn contains(region: &Region, point: &Values) -> bool {
    region
        .iter()
        .all(|(axis, values)| value(point, axis).is_some_and(|value| values.contains(value)))
}

pub fn value<'a>(point: &'a Values, axis: &str) -> Option<&'a String> {
    point.iter().find(|(name, _)| name == axis).map(|(_, value)| value)
}

/// A RUN test has only the prefixes of its RUN lines, so some of `wanted`, which is sorted, may be left out.
pub fn cover(samples: &[Sample], wanted: &[usize]) -> Cover {
    let Some(output) = wanted.first().and_then(|&first| samples[first].output()) else {
        return of_run_lines(samples, wanted);
    };
    let peers: Vec<_> = (0..samples.len())
        .filter(|&index| samples[index].output() == Some(output))
        .collect();
    let points: Vec<_> = peers.iter().map(|&index| &samples[index].point).collect();
    let is_wanted: Vec<_> = peers.iter().map(|index| wanted.binary_search(index).is_ok()).collect();
    let spell = |region: Region| {
        let reached = peers
            .iter()
            .copied()
            .filter(|&index| contains(&region, &samples[index].point))
            .collect();
        (prefix(output, &region, &versions(&points)), reached)
    };
    regions(&points, &is_wanted).into_iter().map(spell).collect()
}

fn of_run_lines(samples: &[Sample], wanted: &[usize]) -> Cover {
    let mut reach = BTreeMap::<&str, Vec<usize>>::new();
    for (index, sample) in samples.iter().enumerate() {
        sample
            .options
            .check_prefixes()
            .into_iter()
            .for_each(|prefix| reach.entry(prefix).or_default().push(index));
    }
    let mut usable: Vec<_> = reach
        .into_iter()
        .filter(|(_, it)| it.iter().all(|it| wanted.contains(it)))
        .collect();
    usable.sort_by_key(|(_, reached)| std::cmp::Reverse(reached.len()));
    let starting_with = |first: usize| {
        let mut cover = Cover::new();
        for (prefix, reached) in [&usable[first]].into_iter().chain(&usable) {
            if !cover
                .iter()
                .any(|(_, taken)| reached.iter().any(|index| taken.contains(index)))
            {
                cover.push((prefix.to_string(), reached.clone()));
            }
        }
        cover
    };
    let missed = |cover: &Cover| wanted.len() - cover.iter().map(|(_, reached)| reached.len()).sum::<usize>();
    (0..usable.len())
        .map(starting_with)
        .min_by_key(|cover| (missed(cover), cover.len()))
        .unwrap_or_default()
}

fn versions(points: &[&Values]) -> Vec<u32> {
    let all: BTreeSet<_> = points
        .iter()
        .filter_map(|point| value(point, "llvm")?.parse().ok())
        .collect();
    all.into_iter().collect()
}

/// Regions that do not overlap, and hold only wanted points. Greedy, from each axis in turn.
pub fn regions(points: &[&Values], is_wanted: &[bool]) -> Vec<Region> {
    let mut axes: Vec<(&String, BTreeSet<&String>)> = Vec::new();
    for (axis, value) in points.iter().copied().flatten() {
        match axes.iter_mut().find(|(known, _)| *known == axis) {
            Some((_, values)) => drop(values.insert(value)),
            None => axes.push((axis, [value].into())),
        }
    }
    let versions = versions(points);
    let from_axis = |first: usize| {
        let (mut left, mut found) = (is_wanted.to_vec(), Vec::new());
        for seed in 0..points.len() {
            let fits = |region: &Region| {
                points
                    .iter()
                    .zip(&left)
                    .all(|(point, left)| *left || !contains(region, point))
            };
            let mut region: Region = points[seed]
                .iter()
                .map(|(axis, it)| (axis.clone(), [it.clone()].into()))
                .collect();
            // Two toolchains of one version are at one point, and no prefix tells them apart.
            if !left[seed] || !fits(&region) {
                continue;
            }
            for (axis, values) in axes.iter().cycle().skip(first).take(axes.len()) {
                let Some(at) = region.iter().position(|(name, _)| name == *axis) else {
                    continue;
                };
                let is_version = *axis == "llvm";
                let seed_version = value(points[seed], axis).and_then(|it| it.parse().ok()).unwrap_or(0);
                let later = versions
                    .iter()
                    .filter(|&&version| version > seed_version)
                    .map(u32::to_string);
                let others: Vec<_> = if is_version {
                    later.collect()
                } else {
                    values.iter().map(|it| it.to_string()).collect()
                };
                for other in others {
                    if region[at].1.insert(other.clone()) && !fits(&region) {
                        region[at].1.remove(&other);
                        // Versions are written as a range, so that one between them is checked like its elder.
                        if is_version {
                            break;
                        }
                    }
                }
            }
            let inside: Vec<_> = points.iter().filter(|point| contains(&region, point)).collect();
            for (axis, values) in region.iter_mut().filter(|(axis, _)| axis != "llvm") {
                *values = inside.iter().filter_map(|point| value(point, axis)).cloned().collect();
            }
            for at in (0..region.len()).rev() {
                let size = |region: &Region| points.iter().filter(|point| contains(region, point)).count();
                let wider = [&region[..at], &region[at + 1..]].concat();
                if size(&wider) == size(&region) {
                    region = wider;
                }
            }
            points
                .iter()
                .zip(&mut left)
                .for_each(|(point, left)| *left &= !contains(&region, point));
            found.push(region);
        }
        found
    };
    let length = |regions: &Vec<Region>| (regions.len(), regions.iter().flatten().count());
    (0..axes.len()).map(from_axis).min_by_key(length).unwrap_or_default()
}

fn prefix(output: &str, region: &Region, versions: &[u32]) -> String {
    let has_backend = region.iter().any(|(axis, _)| axis == "backend");
    let mut words = vec!["CHECK".to_owned()];
    words.extend((output != DEFAULT_OUTPUT || has_backend).then(|| output.to_owned()));
    for (axis, values) in region {
        if axis != "llvm" {
            words.extend(values.iter().map(|value| value.to_uppercase()));
            continue;
        }
        let is_inside = |version: &&u32| values.contains(&version.to_string());
        let first = versions.iter().find(is_inside);
        let end = versions
            .iter()
            .skip_while(|it| !is_inside(it))
            .find(|it| !is_inside(it));
        words.extend(
            first
                .filter(|_| first != versions.first())
                .map(|first| format!("FROM_LLVM{first}")),
        );
        words.extend(end.map(|end| format!("BEFORE_LLVM{end}")));
    }
    words.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regions_hold_each_wanted_point_once_and_no_other() {
        let point = |n: usize| -> Values {
            let values = [("llvm", [9, 19, 22][n / 6]), ("arch", n / 2 % 3), ("opt", n % 2)];
            values.map(|(axis, value)| (axis.to_owned(), value.to_string())).into()
        };
        let points: Vec<_> = (0..18).map(point).collect();
        let points: Vec<_> = points.iter().collect();
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..100 {
            let wanted: Vec<_> = points.iter().map(|_| random.bool()).collect();
            let found = regions(&points, &wanted);
            for (point, wanted) in points.iter().zip(wanted) {
                assert_eq!(
                    found.iter().filter(|region| contains(region, point)).count(),
                    usize::from(wanted)
                );
            }
        }
        let wanted: Vec<_> = (0..18).map(|n| n >= 6 && n % 2 == 1).collect();
        let spelt: Vec<_> = regions(&points, &wanted)
            .iter()
            .map(|it| prefix("PTX", it, &[9, 19, 22]))
            .collect();
        assert_eq!(spelt, ["CHECK-PTX-FROM_LLVM19-1"]);
    }
}
