//! Finds a test that overrides an axis, so that a cell would be compiled as another than its name says.

use super::Cell;
use crate::ground::diagnostic::{Diagnostic, Span, Text};
use crate::test_files::Subject;
use crate::test_files::config::{Axis, Backend, Flags};
use crate::test_files::parse::matrix::MatrixTest;

/// The word after one of these is for the compiler under test.
const FORWARDING: [&str; 3] = ["-Xclang", "-mllvm", "-Xarch_device"];
/// The word after one of these is for another tool, or is no flag.
const DIVERTING: [&str; 8] = [
    "-Xptxas",
    "-Xarch_host",
    "-Xcuda-ptxas",
    "-Xlinker",
    "-Xassembler",
    "-Xcompiler",
    "-D",
    "-I",
];

const RESPONSE_FILE_DEPTH: usize = 8;

/// A place where the test chooses a value of an axis.
struct Choice {
    text: String,
    value: String,
    span: Span,
}

pub fn find(subject: &Subject, matrix: &MatrixTest, backend: &Backend, cell: &Cell) -> Option<Diagnostic> {
    let folder = subject.file.folder().to_string_lossy();
    let mut flags = Vec::new();
    for (flag, span) in &cell.directives.flags {
        for flag in with_response_files(flag.replace("%S", &folder), RESPONSE_FILE_DEPTH) {
            let forwarded = FORWARDING
                .iter()
                .find_map(|start| flag.strip_prefix(start)?.strip_prefix('='));
            flags.push((forwarded.unwrap_or(&flag).to_owned(), span.clone()));
        }
    }
    for axis in backend.axes.iter().filter(|axis| !axis.is_of_test) {
        let Some(own) = cell.value(&axis.name) else { continue };
        let mut choices = by_flags(axis, &flags);
        choices.extend(by_flags_of_other_values(backend, axis, own, &flags));
        choices.extend(in_source(axis, &matrix.source));
        if let Some(Choice { text, value, span }) = choices.into_iter().find(|choice| choice.value != own) {
            let name = &axis.name;
            let source = Text {
                name: &subject.file.name,
                bytes: &matrix.source,
            };
            let help = if axis.values.contains(&value) {
                format!("remove it, and write `{name}={value}` on the MATRIX line")
            } else {
                format!("remove it, and add `{value}` to the axis `{name}` in warpcheck.toml")
            };
            let title = format!("`{text}` contradicts the cell, which has {name}={own}");
            return Some(Diagnostic::new(title).at(source, span, "").help(help));
        }
    }
    None
}

/// A file that cannot be read is for the compiler to report.
fn with_response_files(flag: String, depth: usize) -> Vec<String> {
    if depth == 0 {
        return vec![flag];
    }
    let text = flag
        .strip_prefix('@')
        .and_then(|path| std::fs::read_to_string(path).ok());
    let Some(words) = text.and_then(|text| shlex::split(&text)) else {
        return vec![flag];
    };
    words
        .into_iter()
        .flat_map(|word| with_response_files(word, depth - 1))
        .collect()
}

fn by_flags(axis: &Axis, flags: &[(String, Span)]) -> Vec<Choice> {
    let mut own_flags = Vec::new();
    let mut rest = flags.iter();
    while let Some(entry) = rest.next() {
        if DIVERTING.contains(&entry.0.as_str()) {
            rest.next();
        } else if !FORWARDING.contains(&entry.0.as_str()) {
            own_flags.push(entry);
        }
    }
    let mut choices = Vec::new();
    for (index, (flag, span)) in own_flags.iter().enumerate() {
        // A flag's value may be the next word.
        if let Some((next, _)) = own_flags.get(index + 1)
            && !next.starts_with('-')
        {
            choices.extend(by_text(axis, &format!("{flag} {next}"), span));
        }
        choices.extend(by_text(axis, flag, span));
    }
    choices
}

/// The choices of the axis's patterns that match all of `text`.
fn by_text(axis: &Axis, text: &str, span: &Span) -> Vec<Choice> {
    let mut choices = Vec::new();
    for (pattern, template) in &axis.set_by {
        for (found, value) in pattern.find_all(text, template) {
            if found.len() == text.len() {
                choices.push(Choice {
                    text: text.to_owned(),
                    value,
                    span: span.clone(),
                });
            }
        }
    }
    choices
}

/// The matrix file's own flags for one value of the axis choose that value too, unless the cell also gets them.
fn by_flags_of_other_values(backend: &Backend, axis: &Axis, own: &str, flags: &[(String, Span)]) -> Vec<Choice> {
    let mut choices = Vec::new();
    if flags.is_empty() {
        return choices;
    }
    let own_lists = lists_for(backend, own);
    for value in &axis.values {
        for list in lists_for(backend, value) {
            if list.is_empty() || own_lists.contains(&list) {
                continue;
            }
            let is_the_list = |words: &&[(String, Span)]| words.iter().map(|(flag, _)| flag).eq(list);
            if let Some([(_, span), ..]) = flags.windows(list.len()).find(is_the_list) {
                choices.push(Choice {
                    text: list.join(" "),
                    value: value.clone(),
                    span: span.clone(),
                });
            }
        }
    }
    choices
}

/// The lists of flags whose only condition is this value.
fn lists_for<'a>(backend: &'a Backend, value: &str) -> Vec<&'a Vec<String>> {
    let is_for_value = |list: &&Flags| list.when.names() == [value] && list.when.holds(&[value]);
    let lists = backend.flags.iter().filter(is_for_value);
    lists.map(|list| &list.add).collect()
}

fn in_source(axis: &Axis, source: &[u8]) -> Vec<Choice> {
    let mut choices = Vec::new();
    for (pattern, template) in &axis.set_in_source {
        for (span, value) in pattern.find_all(&String::from_utf8_lossy(source), template) {
            choices.push(Choice {
                text: value.clone(),
                value,
                span,
            });
        }
    }
    choices
}
