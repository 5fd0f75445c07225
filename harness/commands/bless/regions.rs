//! Describes a set of cells by their axis values, in as few regions as a greedy search finds. May depend on `ground`
//! only.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;

use crate::ground::coordinates::{Values, value_of};

/// The cells that have, on each of these axes, one of these values.
pub type Region = Vec<(String, BTreeSet<String>)>;

pub fn contains(region: &Region, point: &Values) -> bool {
    let mut limits = region.iter();
    limits.all(|(axis, values)| value_of(point, axis).is_some_and(|value| values.contains(value)))
}

/// The versions of LLVM among `points`, in order.
fn versions(points: &[&Values]) -> Vec<u32> {
    let written = points.iter().filter_map(|point| value_of(point, "llvm"));
    let all: BTreeSet<_> = written.filter_map(|version| version.parse().ok()).collect();
    all.into_iter().collect()
}

/// A region while it grows, with each axis by its index.
type AxisLimits<'a> = Vec<(usize, BTreeSet<&'a str>)>;

/// The points of a test, indexed once, so that a search does not read them all.
pub struct PointSpace<'a> {
    points: Vec<&'a Values>,
    /// Every axis, with the points that have each of its values.
    axes: Vec<(&'a str, BTreeMap<&'a str, FixedBitSet>)>,
    pub versions: Vec<u32>,
}

impl<'a> PointSpace<'a> {
    pub fn new(points: Vec<&'a Values>) -> Self {
        let mut axes = Vec::<(&str, BTreeMap<_, _>)>::new();
        for (index, point) in points.iter().enumerate() {
            for (axis, value) in point.iter() {
                let at = axes.iter().position(|(known, _)| known == axis).unwrap_or(axes.len());
                if at == axes.len() {
                    axes.push((axis, BTreeMap::new()));
                }
                let holders = axes[at].1.entry(value.as_str());
                holders
                    .or_insert_with(|| FixedBitSet::with_capacity(points.len()))
                    .insert(index);
            }
        }
        let versions = versions(&points);
        Self { points, axes, versions }
    }

    /// Regions that do not overlap and hold only `wanted` points, each with its points. The search starts from each
    /// axis in turn, and the shortest result wins.
    pub fn regions(&self, wanted: &[usize]) -> Vec<(Region, Vec<usize>)> {
        let first_axes = if wanted.len() == 1 { 1 } else { self.axes.len() };
        let results = (0..first_axes).map(|first_axis| self.search(first_axis, wanted));
        let length = |found: &Vec<AxisLimits>| (found.len(), found.iter().flatten().count());
        let mut regions = Vec::new();
        for limits in results.min_by_key(length).unwrap_or_default() {
            let mut region = Region::new();
            for (axis, values) in &limits {
                let values = values.iter().map(|&value| value.to_owned()).collect();
                region.push((self.axes[*axis].0.to_owned(), values));
            }
            regions.push((region, self.inside(&limits).ones().collect()));
        }
        regions
    }

    /// Grows a region from each wanted point that no earlier region holds.
    fn search(&self, first_axis: usize, wanted: &[usize]) -> Vec<AxisLimits<'a>> {
        let mut open = FixedBitSet::with_capacity(self.points.len());
        open.extend(wanted.iter().copied());
        let candidates: Vec<_> = (0..self.axes.len()).map(|axis| self.values_on(axis, &open)).collect();
        let mut found = Vec::new();
        for &seed in wanted {
            if !open.contains(seed) {
                continue;
            }
            let mut limits = self.limits_of(seed);
            // Two toolchains of one version are at one point, and no prefix tells them apart.
            if !self.inside(&limits).is_subset(&open) {
                continue;
            }
            for axis in (first_axis..self.axes.len()).chain(0..first_axis) {
                if let Some(at) = limits.iter().position(|(own, _)| *own == axis) {
                    self.widen(&mut limits, at, &candidates[axis], &open);
                }
            }
            open.difference_with(&self.simplify(&mut limits));
            found.push(limits);
        }
        found
    }

    fn limits_of(&self, point: usize) -> AxisLimits<'a> {
        let mut limits = AxisLimits::new();
        for (name, value) in self.points[point] {
            let axis = self.axes.iter().position(|(known, _)| known == name);
            limits.extend(axis.map(|axis| (axis, BTreeSet::from([value.as_str()]))));
        }
        limits
    }

    /// Adds each of `candidates` to the axis `limits[at]` that lets in no closed point.
    fn widen(&self, limits: &mut AxisLimits<'a>, at: usize, candidates: &BTreeSet<&'a str>, open: &FixedBitSet) {
        let (axis, mut values) = limits.remove(at);
        let (name, holders) = &self.axes[axis];
        let mut closed = self.inside(limits);
        closed.difference_with(open);
        let fits = |value: &str| holders[value].is_disjoint(&closed);
        if *name == "llvm" {
            // Versions are written as a range, so this stops at the first that does not fit. A version that did not
            // run then gets the checks of the one before it.
            let number = |version: &str| version.parse::<u32>().unwrap_or(0);
            let own = values.first().map_or(0, |version| number(version));
            let mut later: Vec<_> = holders.keys().copied().filter(|it| number(it) > own).collect();
            later.sort_by_key(|version| number(version));
            values.extend(later.into_iter().take_while(|version| fits(version)));
        } else {
            values.extend(candidates.iter().filter(|value| fits(value)));
        }
        limits.insert(at, (axis, values));
    }

    /// Drops the values that no point inside has, and the axes that keep no point out. Returns the points inside.
    fn simplify(&self, limits: &mut AxisLimits<'a>) -> FixedBitSet {
        let inside = self.inside(limits);
        for (axis, values) in limits.iter_mut() {
            if self.axes[*axis].0 != "llvm" {
                *values = self.values_on(*axis, &inside);
            }
        }
        for at in (0..limits.len()).rev() {
            let limit = limits.remove(at);
            if self.inside(limits) != inside {
                limits.insert(at, limit);
            }
        }
        inside
    }

    fn values_on(&self, axis: usize, points: &FixedBitSet) -> BTreeSet<&'a str> {
        let name = self.axes[axis].0;
        points
            .ones()
            .filter_map(|point| value_of(self.points[point], name))
            .collect()
    }

    fn inside(&self, limits: &AxisLimits) -> FixedBitSet {
        let mut inside = FixedBitSet::with_capacity(self.points.len());
        inside.insert_range(..);
        for (axis, values) in limits {
            let mut allowed = FixedBitSet::with_capacity(self.points.len());
            for &value in values {
                allowed.union_with(&self.axes[*axis].1[value]);
            }
            inside.intersect_with(&allowed);
        }
        inside
    }
}
