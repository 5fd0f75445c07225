//! The place of a cell in the matrix.

/// Each axis with its value.
pub type Values = Vec<(String, String)>;

pub fn value_of<'a>(values: &'a [(String, String)], axis: &str) -> Option<&'a str> {
    let (_, value) = values.iter().find(|(name, _)| name == axis)?;
    Some(value)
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
