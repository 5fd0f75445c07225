//! Describes a set of cells by their axis values, in as few regions as a greedy search finds. May depend on `ground`
//! only.

use std::collections::BTreeSet;

use crate::ground::coordinates::{Values, value_of};

/// The cells that have, on each of these axes, one of these values.
pub type Region = Vec<(String, BTreeSet<String>)>;

pub fn contains(region: &Region, point: &Values) -> bool {
    let mut limits = region.iter();
    limits.all(|(axis, values)| value_of(point, axis).is_some_and(|value| values.contains(value)))
}

/// The versions of LLVM among `points`, in order.
pub fn versions(points: &[&Values]) -> Vec<u32> {
    let written = points.iter().filter_map(|point| value_of(point, "llvm"));
    let all: BTreeSet<_> = written.filter_map(|version| version.parse().ok()).collect();
    all.into_iter().collect()
}

/// Regions that do not overlap, and hold only wanted points. The search starts from each axis in turn, and the
/// shortest result wins.
pub fn regions(points: &[&Values], is_wanted: &[bool]) -> Vec<Region> {
    let search = RegionSearch::new(points);
    let results = (0..search.axes.len()).map(|first_axis| search.run(first_axis, is_wanted));
    let length = |regions: &Vec<Region>| (regions.len(), regions.iter().flatten().count());
    results.min_by_key(length).unwrap_or_default()
}

struct RegionSearch<'a> {
    points: &'a [&'a Values],
    /// Every axis with all its values.
    axes: Region,
    versions: Vec<u32>,
}

impl<'a> RegionSearch<'a> {
    fn new(points: &'a [&'a Values]) -> Self {
        let mut axes = Region::new();
        for (axis, value) in points.iter().copied().flatten() {
            if let Some((_, values)) = axes.iter_mut().find(|(known, _)| known == axis) {
                values.insert(value.clone());
            } else {
                axes.push((axis.clone(), [value.clone()].into()));
            }
        }
        Self {
            points,
            axes,
            versions: versions(points),
        }
    }

    /// Grows a region from each wanted point that no earlier region holds.
    fn run(&self, first_axis: usize, is_wanted: &[bool]) -> Vec<Region> {
        let mut is_open = is_wanted.to_vec();
        let mut found = Vec::new();
        for (index, seed) in self.points.iter().enumerate() {
            let mut region = Region::new();
            for (axis, value) in seed.iter() {
                region.push((axis.clone(), [value.clone()].into()));
            }
            // Two toolchains of one version are at one point, and no prefix tells them apart.
            if !is_open[index] || !self.holds_only(&region, &is_open) {
                continue;
            }
            for (axis, values) in self.axes[first_axis..].iter().chain(&self.axes[..first_axis]) {
                let Some(at) = region.iter().position(|(name, _)| name == axis) else {
                    continue;
                };
                if axis == "llvm" {
                    self.add_later_versions(&mut region, at, seed, &is_open);
                } else {
                    for value in values {
                        self.try_adding(&mut region, at, value, &is_open);
                    }
                }
            }
            self.simplify(&mut region);
            for (point, is_open) in self.points.iter().zip(&mut is_open) {
                if contains(&region, point) {
                    *is_open = false;
                }
            }
            found.push(region);
        }
        found
    }

    fn holds_only(&self, region: &Region, is_open: &[bool]) -> bool {
        let mut points = self.points.iter().zip(is_open);
        points.all(|(point, &is_open)| is_open || !contains(region, point))
    }

    /// Adds `value` to the axis `region[at]`. Returns false, and takes it out again, if that lets in a closed point.
    fn try_adding(&self, region: &mut Region, at: usize, value: &str, is_open: &[bool]) -> bool {
        let is_new = region[at].1.insert(value.to_owned());
        if is_new && !self.holds_only(region, is_open) {
            region[at].1.remove(value);
            return false;
        }
        true
    }

    /// Versions are written as a range, so this stops at the first that does not fit. A version that did not run then
    /// gets the checks of the one before it.
    fn add_later_versions(&self, region: &mut Region, at: usize, seed: &Values, is_open: &[bool]) {
        let own = value_of(seed, "llvm").and_then(|it| it.parse().ok()).unwrap_or(0);
        for &version in &self.versions {
            if version > own && !self.try_adding(region, at, &version.to_string(), is_open) {
                break;
            }
        }
    }

    /// Drops the values that no point in `region` has, and the axes that keep no point out.
    fn simplify(&self, region: &mut Region) {
        let inside = self.inside(region);
        for (axis, values) in region.iter_mut() {
            if axis != "llvm" {
                *values = inside
                    .iter()
                    .filter_map(|point| value_of(point, axis))
                    .map(str::to_owned)
                    .collect();
            }
        }
        for at in (0..region.len()).rev() {
            let mut wider = region.clone();
            wider.remove(at);
            if self.inside(&wider).len() == inside.len() {
                *region = wider;
            }
        }
    }

    fn inside(&self, region: &Region) -> Vec<&'a Values> {
        self.points
            .iter()
            .copied()
            .filter(|point| contains(region, point))
            .collect()
    }
}
