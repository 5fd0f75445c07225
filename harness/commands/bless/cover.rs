//! Finds the fewest prefixes that reach some of a test's samples, each once, and no others.
//!
//! May depend on `align`, `sample` and `regions`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::align::grouped;
use super::regions::{PointSpace, Region};
use super::sample::Sample;
use crate::test_files::config::Backend;
use crate::test_files::parse::limits;
use crate::test_files::parse::prefix::DEFAULT_OUTPUT;

/// A prefix, with the samples that it reaches.
pub type PrefixReach = (String, Vec<usize>);

pub type Cover = Vec<PrefixReach>;

pub struct CoverFinder<'a> {
    samples: &'a [Sample],
    /// For each output of a MATRIX test, its samples and their points.
    cells: HashMap<&'a str, (Vec<usize>, PointSpace<'a>)>,
    found: HashMap<Vec<usize>, Cover>,
}

impl<'a> CoverFinder<'a> {
    pub fn new(samples: &'a [Sample]) -> Self {
        let mut cells = HashMap::new();
        for (output, peers) in grouped(samples.iter().map(Sample::output).enumerate()) {
            if let Some(output) = output {
                let space = PointSpace::new(peers.iter().map(|&peer| &samples[peer].point).collect());
                cells.insert(output, (peers, space));
            }
        }
        Self {
            samples,
            cells,
            found: HashMap::new(),
        }
    }

    /// A RUN test has only the prefixes of its RUN lines, so some of `wanted`, which is sorted, may be left out.
    pub fn cover(&mut self, wanted: Vec<usize>) -> Cover {
        if let Some(known) = self.found.get(&wanted) {
            return known.clone();
        }
        let cover = match wanted.first().and_then(|&first| self.samples[first].output()) {
            Some(output) => self.of_cells(&wanted, output),
            None => of_run_lines(self.samples, &wanted),
        };
        self.found.insert(wanted, cover.clone());
        cover
    }

    fn of_cells(&self, wanted: &[usize], output: &str) -> Cover {
        let (peers, space) = &self.cells[output];
        let points: Vec<_> = wanted.iter().filter_map(|it| peers.binary_search(it).ok()).collect();
        let mut cover = Cover::new();
        for (region, inside) in space.regions(&points) {
            let reached: Vec<_> = inside.into_iter().map(|point| peers[point]).collect();
            let product = reached.first().and_then(|&index| self.samples[index].product.as_ref());
            if let Some((backend, _)) = product {
                cover.push((prefix(backend, output, &region, &space.versions), reached));
            }
        }
        cover
    }
}

fn of_run_lines(samples: &[Sample], wanted: &[usize]) -> Cover {
    let mut reach = BTreeMap::<String, Vec<usize>>::new();
    for (index, sample) in samples.iter().enumerate() {
        for prefix in sample.options.check_prefixes() {
            reach.entry(prefix.to_owned()).or_default().push(index);
        }
    }
    reach.retain(|_, reached| reached.iter().all(|index| wanted.binary_search(index).is_ok()));
    let mut usable: Vec<_> = reach.into_iter().collect();
    usable.sort_by_key(|(_, reached)| Reverse(reached.len()));
    // Prefer the cover that misses the fewest samples, and then the one with the fewest prefixes.
    let cost = |cover: &Cover| {
        let reached: usize = cover.iter().map(|(_, reached)| reached.len()).sum();
        (wanted.len() - reached, cover.len())
    };
    let covers = usable.iter().map(|first| greedy_cover(first, &usable));
    covers.min_by_key(cost).unwrap_or_default()
}

/// `first`, and then each of `usable` that reaches no sample twice.
fn greedy_cover(first: &PrefixReach, usable: &[PrefixReach]) -> Cover {
    let mut cover = vec![first.clone()];
    for (prefix, reached) in usable {
        let overlaps = |(_, taken): &PrefixReach| reached.iter().any(|index| taken.contains(index));
        if !cover.iter().any(overlaps) {
            cover.push((prefix.clone(), reached.clone()));
        }
    }
    cover
}

fn prefix(backend: &Backend, output: &str, region: &Region, versions: &[u32]) -> String {
    let has_backend = region.iter().any(|(axis, _)| axis == "backend");
    let mut words = vec!["CHECK".to_owned()];
    if output != DEFAULT_OUTPUT || has_backend {
        words.push(output.to_owned());
    }
    for (axis, values) in region {
        if axis == "llvm" {
            words.extend(version_limits(values, versions));
        } else {
            words.extend(values.iter().map(|value| limits::word_for(backend, axis, value)));
        }
    }
    words.join("-")
}

/// The words that limit a prefix to `chosen`, which is a run of the sorted versions `all`.
fn version_limits(chosen: &BTreeSet<String>, all: &[u32]) -> Vec<String> {
    let is_chosen = |version: &u32| chosen.contains(&version.to_string());
    let mut words = Vec::new();
    let Some(first) = all.iter().position(is_chosen) else {
        return words;
    };
    if first > 0 {
        words.push(format!("FROM_LLVM{}", all[first]));
    }
    if let Some(end) = all[first..].iter().find(|version| !is_chosen(version)) {
        words.push(format!("BEFORE_LLVM{end}"));
    }
    words
}

#[cfg(test)]
mod tests {
    use super::super::regions::contains;
    use super::*;
    use crate::ground::coordinates::Values;

    #[test]
    fn regions_hold_each_wanted_point_once_and_no_other() {
        let point = |n: usize| -> Values {
            let values = [("llvm", [9, 19, 22][n / 6]), ("arch", n / 2 % 3), ("opt", n % 2)];
            values.map(|(axis, value)| (axis.to_owned(), value.to_string())).into()
        };
        let points: Vec<_> = (0..18).map(point).collect();
        let points: Vec<_> = points.iter().collect();
        let regions = |is_wanted: &[bool]| -> Vec<Region> {
            let wanted: Vec<_> = (0..points.len()).filter(|&point| is_wanted[point]).collect();
            let found = PointSpace::new(points.clone()).regions(&wanted);
            found.into_iter().map(|(region, _)| region).collect()
        };
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..100 {
            let wanted: Vec<_> = points.iter().map(|_| random.bool()).collect();
            let found = regions(&wanted);
            for (point, wanted) in points.iter().zip(wanted) {
                assert_eq!(
                    found.iter().filter(|region| contains(region, point)).count(),
                    usize::from(wanted)
                );
            }
        }
        let wanted: Vec<_> = (0..18).map(|n| n >= 6 && n % 2 == 1).collect();
        let spelt: Vec<_> = regions(&wanted)
            .iter()
            .map(|it| prefix(&Backend::default(), "PTX", it, &[9, 19, 22]))
            .collect();
        assert_eq!(spelt, ["CHECK-PTX-FROM_LLVM19-1"]);
    }
}
