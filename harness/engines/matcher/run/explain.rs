//! Gathers what a reader needs to know about a failure, while the variables still have their values.

use super::{Run, nearest};
use crate::engines::matcher::numeric::NoValue;
use crate::engines::matcher::pattern::Piece;
use crate::engines::matcher::{Failure, FailureKind, Kind, lossy};
use crate::ground::diagnostic::Span;

/// The most bytes shown of a value, and the most values shown.
const SHOWN_BYTES: usize = 200;
const SHOWN_VALUES: usize = 20;

/// A failure that a later attempt may yet overcome, so the search for its nearest text is put off.
pub struct Miss {
    pub index: usize,
    pub failure: Failure,
    kind: Kind,
    /// The fixed texts of the pattern.
    expected: Vec<u8>,
}

impl Miss {
    pub fn at(mut self, offending: Span) -> Self {
        self.failure.input = offending;
        self
    }

    pub fn locate(self, input: &[u8]) -> Failure {
        let Self {
            mut failure,
            kind,
            expected,
            ..
        } = self;
        let (searched, input) = (failure.searched.clone(), &input[..failure.searched.end]);
        let nearest = match (&failure.kind, kind) {
            (FailureKind::NotFound, Kind::Same) => Some(nearest::rest_of_line(input, searched.start)),
            (FailureKind::NotFound, Kind::Next | Kind::Empty) => nearest::next_line(input, searched.start),
            (FailureKind::NotFound | FailureKind::TooFew { .. }, _) => {
                nearest::line_like(&expected, input, searched.start)
            }
            _ => None,
        };
        failure.input = nearest.unwrap_or(failure.input);
        if failure.kind == FailureKind::NotOnNextLine {
            failure.next_line = nearest::next_line(input, searched.start);
        }
        failure
    }
}

impl Run<'_> {
    pub fn miss(&self, index: usize, kind: FailureKind, searched: Span) -> Miss {
        let directive = self.checks.directives.get(index);
        let implicit = index
            .checked_sub(self.checks.directives.len())
            .and_then(|index| self.checks.implicit.get(index));
        let failure = Failure {
            variables: if kind == FailureKind::TimedOut {
                Vec::new()
            } else {
                self.variables(index, searched.start)
            },
            kind,
            directive: directive.map(|_| index),
            name: directive.map_or_else(|| "implicit CHECK-NOT".into(), |directive| directive.name()),
            pattern: directive.map_or(0..0, |it| {
                if it.pattern.is_empty() {
                    it.span.clone()
                } else {
                    it.pattern.clone()
                }
            }),
            implicit: implicit.cloned(),
            input: searched.start..searched.start,
            searched,
            next_line: None,
        };
        let expected = self
            .texts
            .joined
            .iter()
            .take(nearest::COMPARED_BYTES)
            .copied()
            .collect();
        Miss {
            index,
            failure,
            kind: self.checks.kind(index),
            expected,
        }
    }

    pub fn unusable(&self, piece: &Piece, why: NoValue) -> FailureKind {
        let symbols = &self.checks.symbols;
        let NoValue::Undefined(variable) = why else {
            let expression = if let Piece::Number(number) = piece {
                lossy(&number.source)
            } else {
                String::new()
            };
            return FailureKind::Unrepresentable {
                expression,
                reason: why.describe(symbols),
            };
        };
        let name = symbols.all[variable].name.clone();
        let similar = self.values.recent().take(100).map(|other| &symbols.all[other].name);
        let similar = crate::ground::spelling::nearest(
            &name,
            similar.filter(|other| {
                (1..=2).contains(&crate::ground::spelling::distance(&name, other))
                    || other.eq_ignore_ascii_case(&name) && **other != name
            }),
        );
        FailureKind::Undefined {
            similar: similar.cloned(),
            name,
        }
    }

    /// The variables, expressions and bound names that a pattern uses, with their values.
    fn variables(&self, index: usize, offset: usize) -> Vec<(String, String)> {
        let (pattern, symbols) = (&self.checks.patterns[index], &self.checks.symbols.all);
        let shown = |text: &[u8]| {
            lossy(&text[..text.len().min(SHOWN_BYTES)]) + if text.len() > SHOWN_BYTES { "..." } else { "" }
        };
        let substituted = pattern
            .pieces
            .iter()
            .zip(self.texts.each())
            .filter_map(|(piece, text)| match piece {
                &Piece::Use { variable, .. } => Some((symbols[variable].name.clone(), shown(text))),
                Piece::Number(number) => Some((lossy(number.source.trim_ascii()), shown(text))),
                _ => None,
            });
        let bound = self
            .names
            .bound_in(pattern, offset)
            .map(|(name, actual, _)| (lossy(&name.text), format!("%{}", shown(actual))));
        let mut variables = Vec::new();
        for variable in substituted.chain(bound) {
            if variables.len() < SHOWN_VALUES && !variables.contains(&variable) {
                variables.push(variable);
            }
        }
        variables
    }
}
