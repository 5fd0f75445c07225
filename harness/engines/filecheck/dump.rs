//! The annotated input of `--dump-input`, `-v` and `-vv`.

use bstr::ByteSlice;

use crate::engines::matcher::{Checks, FailureKind, Match, Verdict};
use crate::ground::diagnostic::{Span, Text};

const DEFAULT_CONTEXT: usize = 5;
/// The bytes shown of each line.
const WIDTH: usize = 240;

/// Like `Filter`, in order of how much is shown, since the greatest of several values wins.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    Errors,
    Starts,
    Covered,
    All,
}

impl Filter {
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
    pub filter: Option<Filter>,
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

impl Dump {
    pub fn render(&self, checks: &Checks, verdict: &Verdict, check_file: Text, input: Text) -> String {
        let verbose = self.matches || self.asides;
        let when = self.when.unwrap_or(if verbose { When::Always } else { When::Fail });
        let mut out = String::new();
        if when == When::Always || when == When::Fail && !verdict.passed() && !verdict.timed_out {
            let filter = self.filter.unwrap_or(if when == When::Always {
                Filter::All
            } else {
                Filter::Errors
            });
            out += &format!(
                "\n{}, annotated with the directives of {}:\n",
                input.name, check_file.name
            );
            self.annotate(&mut out, &self.notes(checks, verdict, input), filter, input);
        } else if when == When::Never && verbose {
            let notes = self
                .notes(checks, verdict, input)
                .into_iter()
                .filter(|note| !note.is_error);
            out.extend(notes.map(|note| format!("{}:{}: {}\n", input.name, note.line, note.text)));
        }
        for name in verdict.lone_names().filter(|_| verbose) {
            let directives = checks.directives();
            let line = directives[directives.partition_point(|it| it.pattern.end < name.span.end)].line;
            out += &format!(
                "{}:{line}: `{}` appears only once, so it constrains nothing\n",
                check_file.name, name.written
            );
        }
        out
    }

    /// In the order of the input.
    fn notes(&self, checks: &Checks, verdict: &Verdict, input: Text) -> Vec<Note> {
        let title = |index: usize| {
            format!(
                "{} at line {}",
                checks.directives()[index].name(),
                checks.directives()[index].line
            )
        };
        let mut notes = Vec::new();
        let mut add = |span: &Span, mark, text| {
            notes.push(Note {
                span: span.clone(),
                mark,
                text,
                is_error: "!>".contains(mark),
                line: 0,
            })
        };
        let asides = [
            (&verdict.discarded, "~", "overlapped an earlier match"),
            (&verdict.cleared, "~", "found nothing, as it should"),
        ];
        for (list, mark, what) in [(&verdict.matches, "^", "matched")]
            .into_iter()
            .chain(asides.into_iter().filter(|_| self.asides))
        {
            for Match { directive, input } in list {
                add(input, mark, format!("{} {what}", title(*directive)));
            }
        }
        for failure in verdict.shown_failures() {
            let title = failure.directive.map_or_else(|| failure.name.clone(), title);
            if matches!(failure.kind, FailureKind::NotFound | FailureKind::TooFew { .. })
                && failure.input.start != failure.searched.start
            {
                add(
                    &(failure.searched.start..failure.searched.start),
                    ">",
                    format!("{title} searched from here"),
                );
            }
            add(&failure.input, "!", format!("{title} {}", failure.kind.summary()));
        }
        notes.sort_by_key(|note| note.span.start);
        let (mut line, mut counted) = (1, 0);
        for note in &mut notes {
            line += count_lines(&input.bytes[counted..note.span.start]);
            (note.line, counted) = (line, note.span.start);
        }
        notes
    }

    fn annotate(&self, out: &mut String, notes: &[Note], filter: Filter, input: Text) {
        let context = if filter == Filter::All {
            usize::MAX
        } else {
            self.context.unwrap_or(DEFAULT_CONTEXT)
        };
        let mut wanted = notes
            .iter()
            .filter(|note| note.is_error || filter != Filter::Errors)
            .peekable();
        let mut notes = notes.iter().peekable();
        // A note at the very end of the input needs a line to stand under.
        let last = notes
            .clone()
            .last()
            .is_some_and(|note| note.span.start == input.bytes.len())
            && input.bytes.last().is_none_or(|&byte| byte == b'\n');
        let lines = input.bytes.lines_with_terminator().chain(last.then_some(&b""[..]));
        let (mut start, mut skipping, mut covered_to) = (0, false, 0);
        let mut shown_to = if filter == Filter::All { usize::MAX } else { 0 };
        for (line, number) in lines.zip(1_usize..) {
            while let Some(note) = wanted.next_if(|note| note.line.saturating_sub(context) <= number) {
                shown_to = shown_to.max(note.line.saturating_add(context));
                covered_to = covered_to.max(if filter == Filter::Covered { note.span.end } else { 0 });
            }
            if start < covered_to {
                shown_to = shown_to.max(number.saturating_add(context));
            }
            let here = std::iter::from_fn(|| notes.next_if(|note| note.line <= number));
            if number <= shown_to {
                show_line(out, number, line, start, here);
            } else {
                here.for_each(drop);
                *out += if skipping { "" } else { "   ... |\n" };
                if wanted.peek().is_none() {
                    break;
                }
            }
            (start, skipping) = (start + line.len(), number > shown_to);
        }
    }
}

fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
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

fn show_line<'a>(out: &mut String, number: usize, line: &[u8], start: usize, notes: impl Iterator<Item = &'a Note>) {
    let line = line.trim_end_with(|end| end == '\n' || end == '\r');
    let shown = &line[..line.len().min(WIDTH)];
    *out += format!(
        "{number:>6} | {}{}",
        printable(shown),
        if shown.len() < line.len() { "..." } else { "" }
    )
    .trim_end();
    out.push('\n');
    for note in notes {
        let column = note.span.start - start;
        let width = |offset: usize| shown[..offset.min(shown.len())].chars().count();
        let marks = note
            .mark
            .repeat(width(note.span.end - start).saturating_sub(width(column)).max(1));
        let beyond = if column > WIDTH {
            format!(" (column {})", column + 1)
        } else {
            String::new()
        };
        *out += &format!(
            "{:6} | {:indent$}{marks} {}{beyond}\n",
            "",
            "",
            note.text,
            indent = width(column)
        );
    }
}
