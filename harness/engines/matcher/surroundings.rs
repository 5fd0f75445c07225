//! The lines to show where a search began and nothing came near its pattern.

use std::fmt::Write;

use bstr::ByteSlice;

use crate::ground::diagnostic::{Span, Text};

const LINES_BEFORE: usize = 2;
/// With the one on which the search began.
const LINES_FROM_START: usize = 12;
const SHOWN_COLUMNS: usize = 120;

/// Numbered lines, each after a line feed, without the blank ones. `None` if the first line of the search is all.
pub fn around(input: Text, searched: &Span) -> Option<String> {
    let start = input.line_at(searched.start).start;
    let end = input.line_at(searched.end).end;
    let first_number = input.line_number(start);
    let has_text = |(line, _): &(&[u8], usize)| !line.trim_ascii().is_empty();

    let before = input.bytes[..start].lines().rev().zip((1..first_number).rev());
    let mut shown: Vec<_> = before.filter(has_text).take(LINES_BEFORE).collect();
    shown.reverse();
    let after = input.bytes[start..end.max(start)].lines().zip(first_number..);
    shown.extend(after.filter(has_text).take(LINES_FROM_START));
    if shown.iter().all(|(_, number)| *number == first_number) {
        return None;
    }

    let width = shown.last()?.1.to_string().len();
    let mut text = String::new();
    for (line, number) in shown {
        let cut: String = line.chars().take(SHOWN_COLUMNS).collect();
        let ellipsis = if line.chars().nth(SHOWN_COLUMNS).is_some() {
            "..."
        } else {
            ""
        };
        let _ = write!(text, "\n{number:>width$} | {}{ellipsis}", cut.trim_end());
    }
    Some(text)
}
