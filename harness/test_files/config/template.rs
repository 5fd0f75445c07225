//! The placeholders in configured text: `{name}` in a matrix file, and `${name}` in a setting.
//!
//! Depends on nothing of ours.

/// Splits a template into text, each piece with the `{placeholder}` that follows it. `{{` is a brace.
pub fn pieces(mut template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    std::iter::from_fn(move || {
        if template.is_empty() {
            return None;
        }
        let whole = std::mem::take(&mut template);
        let Some((text, rest)) = whole.split_once('{') else {
            return Some((whole, None));
        };
        if let Some(rest) = rest.strip_prefix('{') {
            template = rest;
            return Some((&whole[..=text.len()], None));
        }
        let Some((name, rest)) = rest.split_once('}') else {
            return Some((whole, None));
        };
        template = rest;
        Some((text, Some(name)))
    })
}

/// Replaces each `${name}` in a configured text. `$${` is a plain `${`.
pub fn with_variables(text: &str, value: impl Fn(&str) -> Result<String, String>) -> Result<String, String> {
    let mut parts = text.split("${");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}') {
            _ if expanded.ends_with('$') => expanded.extend(["{", part]),
            Some((name, rest)) => expanded.extend([&value(name)?, rest]),
            None => expanded.extend(["${", part]),
        }
    }
    Ok(expanded)
}
