//! The annotated input of `--dump-input`, `-v` and `-vv`.

use bstr::ByteSlice;

use crate::engines::matcher::{CheckFailureKind, Checks, Match, Verdict};
use crate::ground::diagnostic::{Span, Text};

const DEFAULT_CONTEXT: usize = 5;
/// The bytes shown of each line.
const WIDTH: usize = 240;

/// The values of `--dump-input`. When it is given several times, the last in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Never,
    Fail,
    Always,
    Help,
}

impl When {
    pub const NAMES: [(&str, Self); 4] = [
        ("never", Self::Never),
        ("fail", Self::Fail),
        ("always", Self::Always),
        ("help", Self::Help),
    ];
}

/// The values of `--dump-input-filter`. When it is given several times, the last in this order wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DumpFilter {
    Errors,
    Starts,
    Covered,
    All,
}

impl DumpFilter {
    pub const NAMES: [(&str, Self); 4] = [
        ("error", Self::Errors),
        ("annotation", Self::Starts),
        ("annotation-full", Self::Covered),
        ("all", Self::All),
    ];
}

#[derive(Clone, Debug, Default)]
pub struct Dump {
    pub when: Option<When>,
    pub filter: Option<DumpFilter>,
    pub context: Option<usize>,
    /// `-v`
    pub matches: bool,
    /// `-vv`
    pub asides: bool,
}

struct Note {
    span: Span,
    mark: &'static str,
    text: String,
    is_error: bool,
    /// The line where `span` starts, counted from 1.
    line: usize,
}

impl Note {
    fn new(span: &Span, mark: &'static str, text: String) -> Self {
        Self {
            span: span.clone(),
            mark,
            text,
            is_error: false,
            line: 0,
        }
    }

    fn error(span: &Span, mark: &'static str, text: String) -> Self {
        Self {
            is_error: true,
            ..Self::new(span, mark, text)
        }
    }
}

impl Dump {
    pub fn render(&self, checks: &Checks, verdict: &Verdict, check_file: Text, input: Text) -> String {
        let verbose = self.matches || self.asides;
        let when = self.when.unwrap_or(if verbose { When::Always } else { When::Fail });
        let failed = !verdict.passed() && !verdict.timed_out;
        let mut out = String::new();
        if when == When::Always || (when == When::Fail && failed) {
            let default_filter = if when == When::Always {
                DumpFilter::All
            } else {
                DumpFilter::Errors
            };
            let filter = self.filter.unwrap_or(default_filter);
            out += &format!(
                "\n{}, annotated with the directives of {}:\n",
                input.name, check_file.name
            );
            self.annotate(&mut out, &self.notes(checks, verdict, input), filter, input);
        } else if when == When::Never && verbose {
            for note in self.notes(checks, verdict, input) {
                if !note.is_error {
                    out += &format!("{}:{}: {}\n", input.name, note.line, note.text);
                }
            }
        }
        if verbose {
            list_lone_names(&mut out, checks, verdict, check_file);
        }
        out
    }

    /// In the order of the input.
    fn notes(&self, checks: &Checks, verdict: &Verdict, input: Text) -> Vec<Note> {
        let title = |index: usize| {
            let directive = &checks.directives()[index];
            format!("{} at line {}", directive.name(), directive.line)
        };
        let mut lists = vec![(&verdict.matches, "^", "matched")];
        if self.asides {
            lists.push((&verdict.discarded, "~", "overlapped an earlier match"));
            lists.push((&verdict.cleared, "~", "found nothing, as it should"));
        }
        let mut notes = Vec::new();
        for (list, mark, what) in lists {
            for Match { directive, input } in list {
                notes.push(Note::new(input, mark, format!("{} {what}", title(*directive))));
            }
        }
        for failure in verdict.shown_failures() {
            let title = failure.directive.map_or_else(|| failure.name.clone(), title);
            let start = failure.searched.start;
            let is_missing = matches!(
                failure.kind,
                CheckFailureKind::NotFound | CheckFailureKind::TooFew { .. }
            );
            if is_missing && failure.input.start != start {
                notes.push(Note::error(&(start..start), ">", format!("{title} searched from here")));
            }
            let text = format!("{title} {}", failure.kind.summary());
            notes.push(Note::error(&failure.input, "!", text));
        }
        notes.sort_by_key(|note| note.span.start);
        number_lines(&mut notes, input.bytes);
        notes
    }

    fn annotate(&self, out: &mut String, notes: &[Note], filter: DumpFilter, input: Text) {
        let context = self.context.unwrap_or(DEFAULT_CONTEXT);
        let is_wanted = |note: &&Note| note.is_error || filter != DumpFilter::Errors;
        let mut wanted = notes.iter().filter(is_wanted).peekable();
        let lines = input
            .bytes
            .lines_with_terminator()
            .chain(extra_line(notes, input.bytes));
        let mut later_notes = notes;
        let mut start = 0;
        let mut was_shown = true;
        // The offset up to which the wanted notes cover the input, and the number of the last line to show.
        let mut covered_to = 0;
        let mut shown_to = if filter == DumpFilter::All { usize::MAX } else { 0 };
        for (line, number) in lines.zip(1_usize..) {
            while let Some(note) = wanted.next_if(|note| note.line.saturating_sub(context) <= number) {
                shown_to = shown_to.max(note.line.saturating_add(context));
                if filter == DumpFilter::Covered {
                    covered_to = covered_to.max(note.span.end);
                }
            }
            if start < covered_to {
                shown_to = shown_to.max(number.saturating_add(context));
            }
            let count = later_notes.iter().take_while(|note| note.line <= number).count();
            let is_shown = number <= shown_to;
            if is_shown {
                show_line(out, number, line, start, &later_notes[..count]);
            } else {
                if was_shown {
                    *out += "   ... |\n";
                }
                if wanted.peek().is_none() {
                    break;
                }
            }
            later_notes = &later_notes[count..];
            start += line.len();
            was_shown = is_shown;
        }
    }
}

fn list_lone_names(out: &mut String, checks: &Checks, verdict: &Verdict, check_file: Text) {
    let directives = checks.directives();
    for name in verdict.lone_names() {
        let index = directives.partition_point(|directive| directive.pattern.end < name.span.end);
        *out += &format!(
            "{}:{}: `{}` appears only once, so it constrains nothing\n",
            check_file.name, directives[index].line, name.written
        );
    }
}

/// A note at the very end of the input needs an empty line to stand under.
fn extra_line<'a>(notes: &[Note], input: &[u8]) -> Option<&'a [u8]> {
    let is_at_end = notes.last()?.span.start == input.len();
    let is_at_line_start = input.is_empty() || input.ends_with(b"\n");
    (is_at_end && is_at_line_start).then_some(b"")
}

/// The notes must be sorted, so that the input is read only once.
fn number_lines(notes: &mut [Note], input: &[u8]) {
    let mut line = 1;
    let mut counted = 0;
    for note in notes {
        line += memchr::memchr_iter(b'\n', &input[counted..note.span.start]).count();
        counted = note.span.start;
        note.line = line;
    }
}

/// One column for each character, and none that a terminal would act on.
fn printable(text: &[u8]) -> String {
    let shown = |character: char| {
        if character == '\t' {
            ' '
        } else if character.is_control() {
            '\u{fffd}'
        } else {
            character
        }
    };
    text.chars().map(shown).collect()
}

fn show_line(out: &mut String, number: usize, line: &[u8], start: usize, notes: &[Note]) {
    let line = line.trim_end_with(|end| end == '\n' || end == '\r');
    let shown = &line[..line.len().min(WIDTH)];
    let ellipsis = if shown.len() < line.len() { "..." } else { "" };
    let numbered = format!("{number:>6} | {}{ellipsis}", printable(shown));
    *out += numbered.trim_end();
    out.push('\n');
    let width = |offset: usize| shown[..offset.min(shown.len())].chars().count();
    for note in notes {
        let column = note.span.start - start;
        let indent = width(column);
        let length = width(note.span.end - start).saturating_sub(indent);
        let marks = note.mark.repeat(length.max(1));
        *out += &format!("{:6} | {:indent$}{marks} {}", "", "", note.text);
        if column > WIDTH {
            *out += &format!(" (column {})", column + 1);
        }
        out.push('\n');
    }
}
