//! What a rule found, and how a user sets it aside.

use serde::Serialize;

use crate::engines::inspect::names;
use crate::ground::diagnostic::{Diagnostic, Span, Text};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: &'static str,
    /// The instruction, symbol, pattern or library.
    pub subject: String,
    pub message: String,
    /// The function that holds or uses the subject.
    pub function: Option<String>,
    /// Only a module that is text has one.
    #[serde(skip)]
    pub span: Option<Span>,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

/// Sets aside a rule's findings, or those about one subject.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Waiver {
    pub rule: String,
    pub subject: Option<String>,
}

impl Finding {
    pub(in crate::engines::inspect) fn new(
        rule: &'static str,
        subject: impl Into<String>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            subject: subject.into(),
            message: message.into(),
            function: None,
            span: None,
            notes: Vec::new(),
            help: None,
        }
    }

    pub(super) fn within(mut self, function: Option<&str>) -> Self {
        if let Some(function) = function {
            self.message += &format!(" in {}", names::describe(function));
        }
        Self {
            function: function.map(str::to_owned),
            ..self
        }
    }

    pub(in crate::engines::inspect) fn at(self, span: Option<Span>) -> Self {
        Self { span, ..self }
    }

    pub(in crate::engines::inspect) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(in crate::engines::inspect) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    /// Takes time in proportion to the module's size, so show only the first few of many findings.
    pub fn diagnostic(&self, module: Text) -> Diagnostic {
        let title = format!("{} [{}]", self.message, self.rule);
        let diagnostic = match &self.span {
            Some(span) => Diagnostic::new(title).at(module, span.clone(), ""),
            None => Diagnostic::new(format!("{}: {title}", module.name)),
        };
        Diagnostic {
            notes: self.notes.clone(),
            helps: self.help.iter().cloned().collect(),
            ..diagnostic
        }
    }
}

/// Many waivers, to be held against many findings.
pub struct Waivers<'a> {
    all: Vec<&'a Waiver>,
    subjects: names::NameIndex,
}

impl<'a> Waivers<'a> {
    pub fn new(waivers: impl Iterator<Item = &'a Waiver>) -> Self {
        let all: Vec<_> = waivers.collect();
        let subjects = names::NameIndex::new(all.iter().map(|waiver| waiver.subject.as_deref()));
        Self { all, subjects }
    }

    pub fn covering(&self, finding: &Finding) -> Vec<&'a Waiver> {
        let candidates = self.subjects.candidates(&finding.subject).into_iter();
        let waivers = candidates.map(|place| self.all[place]);
        waivers.filter(|waiver| waiver.covers(finding)).collect()
    }
}

impl Waiver {
    /// A subject may be given by its demangled name, or by a glob.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.covers_subject(finding.rule, &finding.subject)
    }

    pub fn covers_subject(&self, rule: &str, subject: &str) -> bool {
        if self.rule != rule {
            return false;
        }
        match &self.subject {
            Some(named) => names::fits(subject, named),
            None => true,
        }
    }
}
