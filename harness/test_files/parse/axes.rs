//! A test's own axes. `AXIS: T=float,double` gives `{T}` to its directives and `[[T]]` to its patterns.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use crate::engines::matcher;
use crate::ground::coordinates::value_of;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::config::{Axis, fits_in_prefix};

pub struct TestAxis {
    pub axis: Axis,
    /// The text of its AXIS line.
    pub span: Span,
    /// A pattern computes with it, as in `[[#mul(N, 4)]]`.
    pub is_numeric: bool,
}

/// The axes of one AXIS line.
pub(super) fn parse(file: Text, span: &Span) -> Result<Vec<TestAxis>, Diagnostic> {
    static SPACED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s*([=,])\s*").expect("a valid pattern"));
    let text = file.bytes[span.clone()].to_str_lossy();
    let mut axes = Vec::new();
    for word in SPACED.replace_all(&text, "$1").split_whitespace() {
        let axis = axis(word).map_err(|error| error.at(file, span.clone(), ""))?;
        axes.push(TestAxis {
            is_numeric: is_in_arithmetic(file.bytes, &axis.name),
            axis,
            span: span.clone(),
        });
    }
    Ok(axes)
}

fn axis(word: &str) -> Result<Axis, Diagnostic> {
    let one_word = "a value is one word; give a type such as `unsigned int` a name in the source";
    let Some((name, list)) = word.split_once('=') else {
        return Err(Diagnostic::new(format!("expected NAME=VALUE,VALUE, found `{word}`")).help(one_word));
    };
    if !fits_in_prefix(name) || name.starts_with(|c: char| c.is_ascii_digit()) {
        let title = format!("`{name}` cannot name an axis");
        return Err(Diagnostic::new(title).note("a name has letters, digits and `_`, and starts with no digit"));
    }
    let mut values: Vec<String> = Vec::new();
    let mut words = std::collections::HashSet::new();
    for value in list.split(',') {
        if value.is_empty() {
            return Err(Diagnostic::new(format!("a value is missing in `{word}`")));
        }
        if !fits_in_prefix(value) {
            let title = format!("`{value}` may have only letters, digits and `_`, to fit in a cell's name");
            return Err(Diagnostic::new(title).help(one_word));
        }
        if !words.insert(value.to_uppercase()) {
            return Err(Diagnostic::new(format!(
                "the axis `{name}` has the value `{value}` twice"
            )));
        }
        values.push(value.to_owned());
    }
    Ok(Axis {
        name: name.to_owned(),
        default: values.clone(),
        values,
        is_of_test: true,
        ..Axis::default()
    })
}

fn is_in_arithmetic(source: &[u8], name: &str) -> bool {
    source.split_str("[[#").skip(1).any(|rest| {
        let block = rest.split_str("]]").next().unwrap_or_default();
        let mut words = block.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        words.any(|word| word == name.as_bytes())
    })
}

impl TestAxis {
    /// As a directive spells it.
    pub fn placeholder(&self) -> String {
        format!("{{{}}}", self.axis.name)
    }

    /// As a pattern spells it.
    pub fn variable(&self) -> String {
        format!("[[{}]]", self.axis.name)
    }
}

/// `text` with each `{NAME}` of one of these axes replaced.
pub(super) fn filled(text: &str, axes: &[TestAxis], values: &[(String, String)]) -> String {
    let mut text = text.to_owned();
    for axis in axes {
        if let Some(value) = value_of(values, &axis.axis.name) {
            text = text.replace(&axis.placeholder(), value);
        }
    }
    text
}

/// Gives the patterns of a cell the values of these axes.
pub(super) fn define(options: &mut matcher::Options, axes: &[TestAxis], values: &[(String, String)]) {
    for axis in axes {
        let name = &axis.axis.name;
        let Some(value) = value_of(values, name) else { continue };
        options.constants.push((name.clone(), value.to_owned()));
        if axis.is_numeric && value.parse::<u64>().is_ok() {
            options.defines.push(format!("#{name}={value}").into_bytes());
        }
    }
}
