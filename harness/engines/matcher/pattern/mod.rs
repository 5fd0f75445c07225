//! A parsed pattern: a list of pieces that must match one after another.

mod parse;
mod programs;

use std::sync::Arc;

pub use parse::PatternParser;
pub use programs::ProgramCache;

use super::names::WrittenName;
use super::numeric::{NumberFormat, NumericExpression};
use super::regex::{Look, Regex};
use super::variables::Variable;
use super::wildcard::Wildcard;
use crate::ground::diagnostic::Span;

#[derive(Debug)]
pub enum Piece {
    /// In lower case when case is ignored.
    Text(Box<[u8]>),
    /// The value of a string variable. With `whole`, it must match a whole name and not the start of a longer one.
    Use {
        variable: Variable,
        whole: bool,
    },
    Number(Box<NumberUse>),
    Regex {
        regex: Arc<Regex>,
        first_group: usize,
    },
    Look(Look),
    Open(usize),
    /// Ends a group, whose text becomes the value of a variable.
    Close {
        group: usize,
        variable: Variable,
        numeric: bool,
    },
    /// A group of this same pattern once more.
    Again(usize),
    /// Takes no input, and fails in the middle of a name.
    NameEnd,
    /// The `.reuse` after a register of SASS, if there is one.
    ReuseFlag,
    Wildcard(Box<Wildcard>),
    Name(Box<WrittenName>),
}

#[derive(Debug)]
pub struct NumberUse {
    pub expression: NumericExpression,
    pub format: NumberFormat,
    pub source: Box<[u8]>,
}

#[derive(Debug)]
pub struct CheckPattern {
    pub pieces: Box<[Piece]>,
}

impl CheckPattern {
    /// Whether, given the values of its variables, it is one fixed text.
    pub fn is_text(&self) -> bool {
        self.pieces.iter().all(|piece| {
            matches!(
                piece,
                Piece::Text(_) | Piece::Use { whole: false, .. } | Piece::Number(_)
            )
        })
    }

    /// Whether it needs the value of any variable or expression.
    pub fn substitutes(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Use { .. } | Piece::Number(_)))
    }

    pub fn defines_string(&self) -> bool {
        self.pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Close { numeric: false, .. }))
    }

    pub fn names(&self) -> impl Iterator<Item = &WrittenName> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Name(name) => Some(&**name),
            _ => None,
        })
    }

    /// Whether one match of it may change what the next one looks for.
    pub fn reads_what_it_defines(&self) -> bool {
        let reads = |defined: Variable, numeric: bool| {
            self.pieces.iter().any(|piece| match piece {
                Piece::Use { variable, .. } => *variable == defined,
                Piece::Number(_) => numeric,
                _ => false,
            })
        };
        self.pieces
            .iter()
            .any(|piece| matches!(*piece, Piece::Close { variable, numeric, .. } if reads(variable, numeric)))
    }

    /// The texts that every match holds, whatever the values of its variables.
    pub fn literal_texts(&self) -> impl Iterator<Item = &[u8]> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Text(text) => Some(&**text),
            Piece::Regex { regex, .. } => Some(&*regex.required),
            _ => None,
        })
    }

    /// Moves the spans of its names from the pattern to the check file.
    pub fn locate_names(&mut self, locate: impl Fn(&Span) -> Span) {
        for piece in &mut self.pieces {
            if let Piece::Name(name) = piece {
                name.span = locate(&name.span);
            }
        }
    }
}
