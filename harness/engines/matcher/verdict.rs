//! The outcome of a run. Every span is into the check file or the input as it was given.

use super::surroundings;
use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// The most failures that [`Verdict::diagnostics`] spells out.
const SHOWN_FAILURES: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The run gave up at the deadline. The last failure names the pattern that it was looking for.
    pub timed_out: bool,
    pub failures: Vec<CheckFailure>,
    /// On request, what each directive matched. A -COUNT has an entry for each match.
    pub matches: Vec<Match>,
    /// On request, the matches of a -DAG that overlapped an earlier one.
    pub discarded: Vec<Match>,
    /// On request, the text in which a -NOT or -NEVER found nothing.
    pub cleared: Vec<Match>,
    /// In any-names mode, each place in the check file where a name matched.
    pub bindings: Vec<NameBinding>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Match {
    /// An index into `Checks::directives`.
    pub directive: usize,
    pub input: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NameBinding {
    /// Both have their `%`, except where they label a block.
    pub written: String,
    pub actual: String,
    /// Of `written`, in the check file.
    pub span: Span,
    /// Of `actual`.
    pub input: Span,
    /// The name matched nowhere else in its function, so it constrains nothing.
    pub once: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CheckFailureKind {
    NotFound,
    TooFew {
        found: u32,
        wanted: u32,
    },
    /// Every match of a -DAG belongs to an earlier one.
    Overlaps,
    /// A -NOT or -NEVER matched.
    Forbidden,
    /// A -NEXT or -EMPTY matched on the line of the previous match.
    OnSameLine,
    NotOnNextLine,
    NotOnSameLine,
    Undefined {
        name: String,
        similar: Option<String>,
    },
    Unrepresentable {
        expression: String,
        reason: String,
    },
    TimedOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckFailure {
    pub kind: CheckFailureKind,
    /// An index into `Checks::directives`. `None` for an implicit CHECK-NOT, whose text is in `implicit`.
    pub directive: Option<usize>,
    /// As in `CHECK-NEXT`.
    pub name: String,
    /// In the check file. For -EMPTY it is the directive itself.
    pub pattern: Span,
    pub implicit: Option<Vec<u8>>,
    /// The offending or nearest text. Empty, at the start of `searched`, when nothing comes near.
    pub input: Span,
    pub searched: Span,
    /// The line that a -NEXT or -EMPTY should have matched, when it matched a later one.
    pub next_line: Option<Span>,
    /// Each variable, expression and bound name that the pattern uses, with its value.
    pub variables: Vec<(String, String)>,
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// The names that appear only once.
    pub fn lone_names(&self) -> impl Iterator<Item = &NameBinding> {
        self.bindings.iter().filter(|binding| binding.once)
    }

    /// Messages for the first failures. The last one says how many more there are.
    pub fn diagnostics(&self, check_file: Text, input: Text) -> Vec<Diagnostic> {
        let mut shown: Vec<_> = self
            .shown_failures()
            .iter()
            .map(|failure| failure.diagnostic(check_file, input))
            .collect();
        let more = self.failures.len() - shown.len();
        if more > 0
            && let Some(last) = shown.last_mut()
        {
            last.notes.push(format!("and {more} more after this one"));
        }
        shown
    }

    pub fn shown_failures(&self) -> &[CheckFailure] {
        &self.failures[..self.failures.len().min(SHOWN_FAILURES)]
    }

    pub(super) fn mark(&self) -> [usize; 3] {
        [self.matches.len(), self.discarded.len(), self.cleared.len()]
    }

    pub(super) fn undo(&mut self, [matches, discarded, cleared]: [usize; 3]) {
        self.matches.truncate(matches);
        self.discarded.truncate(discarded);
        self.cleared.truncate(cleared);
    }

    /// Rewrites every span that is into the input.
    pub(super) fn relocate(&mut self, locate: impl Fn(&Span) -> Span) {
        for list in [&mut self.matches, &mut self.discarded, &mut self.cleared] {
            for found in list {
                found.input = locate(&found.input);
            }
        }
        for failure in &mut self.failures {
            failure.input = locate(&failure.input);
            failure.searched = locate(&failure.searched);
            failure.next_line = failure.next_line.as_ref().map(&locate);
        }
        for binding in &mut self.bindings {
            binding.input = locate(&binding.input);
        }
    }
}

impl CheckFailureKind {
    /// What went wrong, to follow the name of the directive.
    pub fn summary(&self) -> String {
        match self {
            Self::NotFound => "found no match".into(),
            Self::TooFew { found, wanted } => format!("found {found} of {wanted} matches"),
            Self::Overlaps => "found no match that an earlier -DAG had not taken".into(),
            Self::Forbidden => "found forbidden text".into(),
            Self::OnSameLine => "matched on the same line as the previous match".into(),
            Self::NotOnNextLine => "did not match on the next line".into(),
            Self::NotOnSameLine => "did not match on the same line".into(),
            Self::Undefined { name, .. } => format!("uses the undefined variable `{name}`"),
            Self::Unrepresentable { expression, reason } => format!("cannot use `{expression}`: {reason}"),
            Self::TimedOut => "was still being matched when time ran out".into(),
        }
    }
}

impl CheckFailure {
    /// Takes time in proportion to the offsets, so use [`Verdict::diagnostics`] for all the failures of a run.
    pub fn diagnostic(&self, check_file: Text, input: Text) -> Diagnostic {
        let message = Diagnostic::new(format!("{} {}", self.name, self.kind.summary()));
        let mut message = match &self.implicit {
            Some(bytes) => {
                let argument = Text {
                    name: "--implicit-check-not",
                    bytes,
                };
                message.at(argument, 0..bytes.len(), "")
            }
            None => message.at(check_file, self.pattern.clone(), ""),
        };
        if let Some(line) = &self.next_line {
            message = message.at(input, line.clone(), "the next line");
        }
        message = match &self.kind {
            CheckFailureKind::NotFound | CheckFailureKind::TooFew { .. } => self.show_search(message, input),
            CheckFailureKind::Overlaps => message.at(input, self.input.clone(), "already taken"),
            CheckFailureKind::Undefined { name, similar } => message.suggest(name, similar),
            CheckFailureKind::Unrepresentable { .. } | CheckFailureKind::TimedOut => message,
            _ => message.at(input, self.input.clone(), "matched here"),
        };
        for (name, value) in &self.variables {
            message = message.note(format!("`{name}` is `{value}`"));
        }
        message
    }

    /// Adds where a search that found too little looked, and the text that came nearest.
    fn show_search(&self, message: Diagnostic, input: Text) -> Diagnostic {
        if input.bytes.is_empty() {
            return message.note(format!("{} is empty", input.name));
        }
        let start = self.searched.start;
        if self.input == (start..start) {
            let message = message.at(input, start..start, "searched from here");
            return match surroundings::around(input, &self.searched) {
                Some(lines) => message.note(format!("nothing comes near; around there, {} has:{lines}", input.name)),
                None => message,
            };
        }
        let last_byte = self.searched.end.saturating_sub(1).max(start);
        let first_line = input.line_number(start);
        let last_line = input.line_number(last_byte);
        message
            .at(input, self.input.clone(), "the nearest text")
            .note(format!("searched from line {first_line} to line {last_line}"))
    }
}
