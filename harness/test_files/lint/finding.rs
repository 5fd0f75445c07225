//! A dead check, and its message.

use bstr::ByteSlice;

use crate::ground::diagnostic::{Diagnostic, Span, Text};

/// The longest corrected line that is shown whole.
const SHOWN_COLUMNS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Fault {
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
    #[error("`{0}` does nothing in a test with RUN lines")]
    MatrixOnly(String),
    #[error("`{0}` takes nothing before its colon, so this line does nothing")]
    Qualified(String),
    #[error("`{0}` checks nothing, as it goes to a FileCheck other than the built-in one")]
    ForeignMatcher(String),
    #[error("`{0}` does not start its comment, so it checks nothing")]
    Misplaced(String),
    #[error("{0} is a part of the pattern, so this line forbids nothing")]
    InPattern(&'static str),
    #[error("this line reads the IR, and forbids what only the {0} can have")]
    WrongOutput(String),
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
}

impl Fault {
    /// Whether it is about a prefix, so that one edit may cure all of its lines.
    pub fn is_shared(&self) -> bool {
        matches!(
            self,
            Self::NotEnabled(_) | Self::NeverMatched(_) | Self::NotAMatrixPrefix(_)
        )
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: Fault,
    pub span: Span,
    /// What to write in place of `span`.
    pub correction: String,
    /// Another way out.
    pub advice: Option<String>,
    /// A pattern that must match an output before the line counts as a check.
    pub needs_match: Option<Span>,
}

impl Finding {
    pub fn new(fault: Fault, span: Span, correction: String) -> Self {
        Self {
            fault,
            span,
            correction,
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

    /// `repeats` is the number of other lines that have the same fault.
    pub fn diagnostic(&self, source: Text, repeats: usize) -> Diagnostic {
        let mut message = Diagnostic::new(self.fault.to_string()).at(source, self.span.clone(), "");
        if self.needs_match.is_some() {
            message = message.note(match self.fault {
                Fault::InPattern(_) => "the text before it matches the output",
                _ => "its text matches the output, so it was meant as a check",
            });
        }
        match repeats {
            0 => {}
            1 => message = message.note("one more line has the same fault"),
            more => message = message.note(format!("{more} more lines have the same fault")),
        }
        let line = source.line_at(self.span.start);
        let (before, after) = (
            &source.bytes[line.start..self.span.start],
            &source.bytes[self.span.end..line.end],
        );
        let corrected = [before, self.correction.as_bytes(), after].concat();
        let corrected = corrected.trim_ascii().to_str_lossy().replace('\u{feff}', "");
        let shown: String = corrected.chars().take(SHOWN_COLUMNS).collect();
        message = message.help(match self.fault {
            Fault::RulesOutAll(_) => "remove the condition".into(),
            _ => format!(
                "write `{shown}{}`",
                if shown.len() < corrected.len() { "..." } else { "" }
            ),
        });
        message
            .helps
            .extend(self.advice.iter().map(|advice| format!("or {advice}")));
        message
    }
}
