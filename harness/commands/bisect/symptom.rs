//! Tells the failure that is sought from the others that a test has when it is compiled with fewer passes.

use bstr::ByteSlice;

use super::pattern::FailingPattern;
use super::search::Sighting;
use crate::execute::{Failure, FailureKind, Outcome};
use crate::ground::diagnostic::{Excerpt, Text};
use crate::plan::Stage;

/// What comes before the cause, in a tool's messages.
const CRASH_MARKS: [&str; 3] = ["LLVM ERROR: ", "Assertion ", "error in backend: "];
const ERROR_MARKS: [&str; 3] = ["error", "fatal", "warning"];

pub struct Symptom {
    pub failure: Failure,
    stage: Stage,
    test_name: String,
    test_text: Vec<u8>,
    pattern: Option<FailingPattern>,
    /// How many lines of commands ran, up to the failure.
    commands: usize,
}

/// A failure without the counts, addresses and value names that change from pass to pass.
#[derive(PartialEq)]
struct FailureIdentity<'a> {
    kind: FailureKind,
    directive: Option<&'a Excerpt>,
    words: Vec<String>,
}

impl Symptom {
    /// The first failure that a compiler can be blamed for.
    pub fn first_in(outcome: &Outcome, stage: Stage, test: Text) -> Option<Self> {
        let is_the_compilers = |failure: &&Failure| match failure.kind {
            FailureKind::Command | FailureKind::Crash | FailureKind::Mismatch | FailureKind::Finding => true,
            // A compiler that is stopped gives no account of its passes.
            FailureKind::Timeout => stage != Stage::Main,
            FailureKind::Malformed
            | FailureKind::Dead
            | FailureKind::Unreadable
            | FailureKind::Broken
            | FailureKind::Usage => false,
        };
        let failure = outcome.failures.iter().find(is_the_compilers)?;
        let mut pattern = None;
        if failure.kind == FailureKind::Mismatch {
            pattern = FailingPattern::first_in(outcome);
        }
        Some(Self {
            failure: failure.clone(),
            stage,
            test_name: test.name.to_owned(),
            test_text: test.bytes.to_vec(),
            pattern,
            commands: outcome.commands.len(),
        })
    }

    pub fn sighting(&self, outcome: &Outcome) -> Sighting {
        if let Some(pattern) = &self.pattern {
            // In a pipeline, a command that fails leaves its patterns with a part of an output.
            let first = outcome.failures.first();
            if first.is_some_and(|failure| self.ends_the_step(failure)) {
                return Sighting::Hidden;
            }
            return pattern.sighting(outcome);
        }
        let own = self.identity(&self.failure);
        if outcome.failures.iter().any(|failure| self.identity(failure) == own) {
            return Sighting::Present;
        }
        let has_ended_early = outcome.failures.iter().any(|failure| self.ends_the_step(failure));
        if has_ended_early || outcome.skip_reason.is_some() || outcome.commands.len() < self.commands {
            return Sighting::Hidden;
        }
        Sighting::Absent
    }

    /// Whether a module with no code might fail in the same words.
    pub fn needs_no_code(&self) -> bool {
        match self.failure.kind {
            FailureKind::Mismatch => !self.pattern.as_ref().is_some_and(FailingPattern::forbids),
            FailureKind::Command => stable_message_of(&self.failure).is_none(),
            _ => false,
        }
    }

    /// Whether a launch ran to its end, whatever its results were.
    pub fn ran_through(&self, outcome: &Outcome) -> bool {
        let is_fault = |failure: &Failure| !self.is_wrong_result(failure);
        outcome.skip_reason.is_none() && !outcome.failures.iter().any(is_fault)
    }

    /// Whether the step's other checks went unevaluated after this failure.
    fn ends_the_step(&self, failure: &Failure) -> bool {
        match failure.kind {
            FailureKind::Mismatch | FailureKind::Dead | FailureKind::Unreadable => false,
            FailureKind::Finding if self.stage == Stage::Main => false,
            FailureKind::Finding => !self.is_at(failure, "BUDGET") && !self.is_wrong_result(failure),
            _ => true,
        }
    }

    fn directive_of<'a>(&self, failure: &'a Failure) -> Option<&'a Excerpt> {
        let first = failure.diagnostic.excerpts.first()?;
        (first.file == self.test_name).then_some(first)
    }

    fn is_wrong_result(&self, failure: &Failure) -> bool {
        self.is_at(failure, "EXPECT") || self.is_at(failure, "AGREE")
    }

    fn is_at(&self, failure: &Failure, keyword: &str) -> bool {
        let Some(directive) = self.directive_of(failure) else {
            return false;
        };
        let line = self.test_text.lines().nth(directive.line - 1).unwrap_or_default();
        line.split_once_str(":")
            .is_some_and(|(lead, _)| lead.contains_str(keyword))
    }

    fn identity<'a>(&self, failure: &'a Failure) -> FailureIdentity<'a> {
        let mut words = Vec::new();
        // How many elements are wrong, and so the grammar of the message, is no part of a wrong result.
        if !self.is_wrong_result(failure) {
            let steady = failure
                .diagnostic
                .title
                .split_whitespace()
                .filter(|word| is_steady(word));
            words.extend(steady.map(str::to_owned));
        }
        words.extend(stable_message_of(failure));
        FailureIdentity {
            kind: failure.kind,
            directive: self.directive_of(failure),
            words,
        }
    }
}

fn is_steady(word: &str) -> bool {
    !word.starts_with(|c: char| c.is_ascii_digit() || c == '(') && !word.contains('%')
}

fn stable_message_of(failure: &Failure) -> Option<String> {
    stable_message(failure.messages()?.as_bytes(), failure.kind == FailureKind::Crash)
}

/// The part of a tool's messages that tells one error from another, free of names and line numbers.
pub fn stable_message(messages: &[u8], is_crash: bool) -> Option<String> {
    let messages = messages.to_str_lossy();
    let message = if is_crash {
        // A crash by a signal may print nothing, and then its status alone identifies it.
        after_first_mark(&messages, &CRASH_MARKS).unwrap_or_default()
    } else {
        let rest = after_first_mark(&messages, &ERROR_MARKS)?;
        rest.rsplit(": ").next().unwrap_or(rest)
    };
    let starts_name_or_number = |c: char| c.is_ascii_digit() || "%@".contains(c);
    let end = message.find(starts_name_or_number).unwrap_or(message.len());
    Some(message[..end].trim().to_owned())
}

/// The rest of the first line that holds one of `marks`.
fn after_first_mark<'a>(messages: &'a str, marks: &[&str]) -> Option<&'a str> {
    for line in messages.lines() {
        for mark in marks {
            if let Some((_, rest)) = line.split_once(mark) {
                return Some(rest);
            }
        }
    }
    None
}
