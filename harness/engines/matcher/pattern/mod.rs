//! A parsed pattern: a list of pieces that must match one after another.

mod parse;
mod programs;

use std::sync::Arc;

pub use parse::PatternParser;
pub use programs::Programs;

use super::names::WrittenName;
use super::numeric::{Expression, Format};
use super::regex::{Look, Regex};
use super::variables::Variable;
use super::wildcard::Wildcard;
use crate::ground::diagnostic::Span;

#[derive(Debug)]
pub enum Piece {
    /// In lower case when case is ignored.
    Text(Box<[u8]>),
    /// The value of a string variable. `whole` when it is a name that the input may not go on with.
    Use {
        variable: Variable,
        whole: bool,
    },
    Number(Box<Number>),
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
    /// Matches nothing, where the input does not go on with a name.
    NameEnd,
    Wildcard(Box<Wildcard>),
    Name(Box<WrittenName>),
}

#[derive(Debug)]
pub struct Number {
    pub expression: Expression,
    pub format: Format,
    pub source: Box<[u8]>,
}

#[derive(Debug)]
pub struct Pattern {
    pub pieces: Box<[Piece]>,
}

impl Pattern {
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
        self.pieces.iter().filter_map(|piece| {
            if let Piece::Name(name) = piece {
                Some(&**name)
            } else {
                None
            }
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
