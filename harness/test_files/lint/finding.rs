//! A dead check, and its message.

use bstr::ByteSlice;

use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// The longest corrected line that is shown whole.
const SHOWN_COLUMNS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum DeadReason {
    #[error("`{0}` has no colon, so this line does nothing")]
    NoColon(String),
    #[error("`{0}` has a blank before its colon, so this line does nothing")]
    BlankBeforeColon(String),
    #[error("`{0}` mixes up `_` and `-`, so this line checks nothing")]
    Underscore(String),
    #[error("`{0}` is not a suffix, so this line checks nothing")]
    Suffix(String),
    #[error("`{0}` is not a modifier, so this line checks nothing")]
    Modifier(String),
    #[error("`{0}` is misspelt, so this line does nothing")]
    Misspelt(String),
    #[error("no RUN line enables the prefix `{0}`")]
    NotEnabled(String),
    #[error("`{0}` is not a prefix of a MATRIX test, which starts with `CHECK`")]
    NotAMatrixPrefix(String),
    #[error("no RUN line calls FileCheck, so `{0}` checks nothing")]
    NeverMatched(String),
    #[error("no cell of this test enables the prefix `{0}`")]
    NoCell(String),
    #[error("no cell that can run is within the limits of `{0}`, so this line does nothing")]
    NoCellWithin(String),
    #[error("`{0}` is no backend, axis value or version, so this line does nothing")]
    NotALimit(String),
    #[error("nothing uses the axis `{0}`, so its cells are all alike")]
    UnusedAxis(String),
    #[error("`{0}` is plain text here, and not the value of the axis")]
    AxisAsText(String),
    #[error("`{0}` does nothing in a test with RUN lines")]
    MatrixOnly(String),
    #[error("`{0}` takes only limits before its colon, so this line does nothing")]
    Qualified(String),
    #[error("`{0}` checks nothing, as it goes to a FileCheck other than the built-in one")]
    ForeignMatcher(String),
    #[error("`{0}` does not start its comment, so it checks nothing")]
    Misplaced(String),
    #[error("{0} is a part of the pattern, so this line forbids nothing")]
    InPattern(&'static str),
    #[error("this line reads the {read}, and forbids what only the {meant} can have")]
    WrongOutput { read: String, meant: String },
    #[error("lit stops at this `END.`, so the `{0}` line after it does nothing")]
    EarlyEnd(&'static str),
    #[error("no cell that can run enables the prefix `{0}`")]
    NoRunningCell(String),
    #[error("the condition `{0}` leaves this test no cell on any machine")]
    RulesOutAll(String),
    #[error("nothing defines the feature `{0}`")]
    UnknownFeature(String),
    #[error("nothing defines the variable `{0}`, so this line can never match")]
    Undefined(String),
    #[error("`{0}` is not the first word of a comment that warpcheck reads, so it does nothing")]
    Stray(String),
    #[error("`{0}` is joined to a `-`, so this line checks nothing")]
    Dashed(String),
    #[error("`{0}` ends at the `{1}`, so the rest of this line does nothing")]
    InRemark(&'static str, &'static str),
    #[error("`{0}` ends with the line above, so this line does nothing")]
    SecondLine(String),
    #[error("there is no LLVM {0}, so this prefix is never on")]
    NoSuchVersion(u32),
    #[error("`{0}` is not in the form that `-verify-diagnostics` reads, so this line checks nothing")]
    MalformedExpectation(String),
}

#[derive(Clone, Debug)]
pub struct DeadCheck {
    pub fault: DeadReason,
    pub span: Span,
    pub remedy: Remedy,
    /// Another way out.
    pub advice: Option<String>,
    /// A pattern that must match an output before the line counts as a check.
    pub needs_match: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum Remedy {
    /// What to write in place of the span.
    Write(String),
    /// What to do, where no edit of this one line will serve.
    Do(String),
}

impl DeadCheck {
    pub fn new(fault: DeadReason, span: Span, correction: String) -> Self {
        Self::with_remedy(fault, span, Remedy::Write(correction))
    }

    pub fn with_remedy(fault: DeadReason, span: Span, remedy: Remedy) -> Self {
        Self {
            fault,
            span,
            remedy,
            advice: None,
            needs_match: None,
        }
    }

    pub fn or(self, advice: impl Into<String>) -> Self {
        Self {
            advice: Some(advice.into()),
            ..self
        }
    }

    pub fn diagnostic(&self, source: Text) -> Diagnostic {
        let mut message = Diagnostic::new(self.fault.to_string()).at(source, self.span.clone(), "");
        if self.needs_match.is_some() {
            message = message.note(match self.fault {
                DeadReason::InPattern(_) => "the text before it matches the output",
                _ => "its text matches the output, so it was meant as a check",
            });
        }
        message = message.help(match &self.remedy {
            Remedy::Write(correction) => format!("write `{}`", self.corrected_line(source, correction)),
            Remedy::Do(step) => step.clone(),
        });
        match &self.advice {
            Some(advice) => message.help(format!("or {advice}")),
            None => message,
        }
    }

    fn corrected_line(&self, source: Text, correction: &str) -> String {
        let line = source.line_at(self.span.start);
        let before = &source.bytes[line.start..self.span.start];
        let after = &source.bytes[self.span.end.min(line.end)..line.end];
        let corrected = [before, correction.as_bytes(), after].concat();
        let corrected = corrected.trim_ascii().to_str_lossy().replace('\u{feff}', "");
        match corrected.char_indices().nth(SHOWN_COLUMNS) {
            Some((end, _)) => format!("{}...", &corrected[..end]),
            None => corrected,
        }
    }
}
