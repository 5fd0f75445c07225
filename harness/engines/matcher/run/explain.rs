//! Gathers what a reader needs to know about a failure, while the variables still have their values.

use super::{MatchRun, nearest};
use crate::engines::matcher::numeric::NoValue;
use crate::engines::matcher::pattern::Piece;
use crate::engines::matcher::{CheckFailure, CheckFailureKind, Kind, lossy};
use crate::ground::diagnostic::Span;
use crate::ground::spelling;

/// The most bytes shown of a value, and the most values shown.
const SHOWN_BYTES: usize = 200;
const SHOWN_VALUES: usize = 20;

/// A failure that a later attempt may yet overcome, so the search for its nearest text is put off.
pub struct Miss {
    pub index: usize,
    pub failure: CheckFailure,
    kind: Kind,
    /// The fixed texts of the pattern.
    expected: Vec<u8>,
}

impl Miss {
    pub fn at(mut self, offending: Span) -> Self {
        self.failure.input = offending;
        self
    }

    pub fn locate(self, input: &[u8]) -> CheckFailure {
        let Self {
            mut failure,
            kind,
            expected,
            ..
        } = self;
        let searched = failure.searched.clone();
        let input = &input[..searched.end];
        let nearest = match (&failure.kind, kind) {
            (CheckFailureKind::NotFound, Kind::Same) => Some(nearest::rest_of_line(input, searched.start)),
            (CheckFailureKind::NotFound, Kind::Next | Kind::Empty) => nearest::next_line(input, searched.start),
            (CheckFailureKind::NotFound | CheckFailureKind::TooFew { .. }, _) => {
                nearest::line_like(&expected, input, searched.start)
            }
            _ => None,
        };
        failure.input = nearest.unwrap_or(failure.input);
        if failure.kind == CheckFailureKind::NotOnNextLine {
            failure.next_line = nearest::next_line(input, searched.start);
        }
        failure
    }
}

impl MatchRun<'_> {
    pub fn miss(&self, index: usize, kind: CheckFailureKind, searched: Span) -> Miss {
        let variables = if kind == CheckFailureKind::TimedOut {
            Vec::new()
        } else {
            self.variables(index, searched.start)
        };
        let mut failure = CheckFailure {
            kind,
            directive: None,
            name: String::new(),
            pattern: 0..0,
            implicit: None,
            input: searched.start..searched.start,
            searched,
            next_line: None,
            variables,
        };
        if let Some(directive) = self.checks.directives.get(index) {
            failure.directive = Some(index);
            failure.name = directive.name();
            failure.pattern = if directive.pattern.is_empty() {
                directive.span.clone()
            } else {
                directive.pattern.clone()
            };
        } else {
            failure.name = "implicit CHECK-NOT".into();
            failure.implicit = self.checks.implicit.get(index - self.checks.directives.len()).cloned();
        }
        let compared = self.texts.joined.len().min(nearest::COMPARED_BYTES);
        Miss {
            index,
            failure,
            kind: self.checks.kind(index),
            expected: self.texts.joined[..compared].to_vec(),
        }
    }

    pub fn unusable(&self, piece: &Piece, why: NoValue) -> CheckFailureKind {
        let symbols = &self.checks.symbols;
        let NoValue::Undefined(variable) = why else {
            let expression = if let Piece::Number(number) = piece {
                lossy(&number.source)
            } else {
                String::new()
            };
            return CheckFailureKind::Unrepresentable {
                expression,
                reason: why.describe(symbols),
            };
        };
        let name = symbols.all[variable].name.clone();
        let recent = self.values.recent().take(100).map(|other| &symbols.all[other].name);
        let similar = spelling::nearest(&name, recent.filter(|other| is_misspelling(&name, other)));
        CheckFailureKind::Undefined {
            similar: similar.cloned(),
            name,
        }
    }

    /// The variables, expressions and bound names that a pattern uses, with their values.
    fn variables(&self, index: usize, offset: usize) -> Vec<(String, String)> {
        let pattern = &self.checks.patterns[index];
        let mut variables = Vec::new();
        let mut add = |name: String, value: String| {
            let variable = (name, value);
            if variables.len() < SHOWN_VALUES && !variables.contains(&variable) {
                variables.push(variable);
            }
        };
        for (piece, text) in pattern.pieces.iter().zip(self.texts.each()) {
            match piece {
                &Piece::Use { variable, .. } => add(self.checks.symbols.all[variable].name.clone(), shortened(text)),
                Piece::Number(number) => add(lossy(number.source.trim_ascii()), shortened(text)),
                _ => {}
            }
        }
        for (name, actual, _) in self.names.bound_in(pattern, offset) {
            add(lossy(&name.text), format!("%{}", shortened(actual)));
        }
        variables
    }
}

fn is_misspelling(name: &str, other: &str) -> bool {
    let differs_in_case = other != name && other.eq_ignore_ascii_case(name);
    differs_in_case || (1..=2).contains(&spelling::distance(name, other))
}

fn shortened(value: &[u8]) -> String {
    if value.len() > SHOWN_BYTES {
        lossy(&value[..SHOWN_BYTES]) + "..."
    } else {
        lossy(value)
    }
}
