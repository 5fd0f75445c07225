//! The place of a cell in the matrix.

use std::collections::{BTreeSet, HashMap};

/// Each axis with its value.
pub type Values = Vec<(String, String)>;

pub fn value_of<'a>(values: &'a [(String, String)], axis: &str) -> Option<&'a str> {
    let (_, value) = values.iter().find(|(name, _)| name == axis)?;
    Some(value)
}

/// On how many of its axes `point` differs from `other`.
pub fn axes_apart(point: &Values, other: &Values) -> usize {
    point.iter().filter(|coordinate| !other.contains(coordinate)).count()
}

/// Every way to pick one value of each axis.
pub fn product<'a>(axes: impl IntoIterator<Item = (&'a str, Vec<&'a String>)>) -> Vec<Values> {
    let mut points = vec![Values::new()];
    for (axis, values) in axes {
        let mut longer = Vec::new();
        for point in &points {
            for &value in &values {
                let mut point = point.clone();
                point.push((axis.to_owned(), value.clone()));
                longer.push(point);
            }
        }
        points = longer;
    }
    points
}

/// The first axis, or else pair of axes, whose values tell which group a point is in. Empty if there is none.
pub fn parting_axes(groups: &[Vec<Values>]) -> Vec<&str> {
    let mut axes = Vec::new();
    for (axis, _) in groups.iter().flatten().flatten() {
        if !axes.contains(&axis.as_str()) {
            axes.push(axis.as_str());
        }
    }
    let parts = |chosen: &Vec<&str>| {
        let mut group_of = HashMap::new();
        groups.iter().enumerate().all(|(group, points)| {
            let mut projected = points.iter().map(|point| project(point, chosen));
            projected.all(|values| *group_of.entry(values).or_insert(group) == group)
        })
    };
    let singles = axes.iter().map(|&axis| vec![axis]);
    let pairs = (0..axes.len()).flat_map(|first| (first + 1..axes.len()).map(move |second| (first, second)));
    let pairs = pairs.map(|(first, second)| vec![axes[first], axes[second]]);
    singles.chain(pairs).find(parts).unwrap_or_default()
}

/// The values that `points` have on `axes`: `opt=O1,O2` for one axis, `llvm=19 opt=O2 or llvm=22 opt=O3` for more.
pub fn describe(points: &[Values], axes: &[&str]) -> String {
    let projected: BTreeSet<_> = points.iter().map(|point| project(point, axes)).collect();
    if let [axis] = axes {
        return format!(
            "{axis}={}",
            projected.into_iter().flatten().collect::<Vec<_>>().join(",")
        );
    }
    let spell = |values: Vec<&str>| {
        let pairs = axes.iter().zip(values).map(|(axis, value)| format!("{axis}={value}"));
        pairs.collect::<Vec<_>>().join(" ")
    };
    projected.into_iter().map(spell).collect::<Vec<_>>().join(" or ")
}

fn project<'a>(point: &'a Values, axes: &[&str]) -> Vec<&'a str> {
    axes.iter()
        .map(|axis| value_of(point, axis).unwrap_or("none"))
        .collect()
}
