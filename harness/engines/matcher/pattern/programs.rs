//! Compiles a pattern when a search first needs its program. Patterns that differ only in their texts and variables
//! share one, so a file of many thousands compiles a handful.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{CheckPattern, Piece};
use crate::engines::matcher::regex::{Builder, RegexProgram};

/// Past this many steps, older programs are dropped. Their directives have nearly always run by then.
const MAX_STEPS: usize = 10_000;

#[derive(Default)]
pub struct ProgramCache {
    by_shape: FxHashMap<Vec<[usize; 2]>, Rc<RegexProgram>>,
    steps: usize,
    shape: Vec<[usize; 2]>,
}

impl ProgramCache {
    /// The holes of the program are numbered as the pieces of the pattern are.
    pub fn get(&mut self, pattern: &CheckPattern) -> Rc<RegexProgram> {
        self.shape.clear();
        self.shape.extend(pattern.pieces.iter().map(shape));
        if let Some(program) = self.by_shape.get(&self.shape) {
            return Rc::clone(program);
        }
        if self.steps > MAX_STEPS {
            self.by_shape.clear();
            self.steps = 0;
        }
        let program = Rc::new(compile(pattern));
        self.steps += program.size();
        self.by_shape.insert(self.shape.clone(), Rc::clone(&program));
        program
    }
}

/// A key made of all that `compile` reads of a piece: a tag and a number.
///
/// Equal regexes share one allocation, so its address serves as their tag. No address is as low as the other tags.
fn shape(piece: &Piece) -> [usize; 2] {
    match piece {
        Piece::Regex { regex, first_group } => [Arc::as_ptr(regex).addr(), *first_group],
        Piece::Look(look) => [1, *look as usize],
        Piece::Open(group) => [2, *group],
        Piece::Close { group, .. } => [3, *group],
        Piece::Again(group) => [4, *group],
        Piece::Name(name) => [5, name.group],
        Piece::Text(_)
        | Piece::Use { .. }
        | Piece::Number(_)
        | Piece::NameEnd
        | Piece::ReuseFlag
        | Piece::Wildcard(_) => [0, 0],
    }
}

fn compile(pattern: &CheckPattern) -> RegexProgram {
    let mut groups = 0;
    let mut reused = 0;
    for piece in &pattern.pieces {
        match piece {
            Piece::Regex { regex, first_group } => {
                groups = groups.max(first_group + regex.groups);
                reused |= regex.back_references;
            }
            Piece::Open(group) => groups = groups.max(*group),
            Piece::Name(name) => groups = groups.max(name.group),
            Piece::Again(group) => reused |= 1 << group,
            _ => {}
        }
    }
    let mut builder = Builder::new(groups, reused);
    for (id, piece) in pattern.pieces.iter().enumerate() {
        match piece {
            Piece::Regex { regex, first_group } => builder.regex(regex, *first_group),
            Piece::Look(look) => builder.look(*look),
            Piece::Open(group) => builder.open(*group),
            Piece::Close { group, .. } => builder.close(*group),
            Piece::Again(group) => builder.again(*group),
            Piece::Name(name) => builder.dependent_hole(id, name.group),
            Piece::Text(_)
            | Piece::Use { .. }
            | Piece::Number(_)
            | Piece::NameEnd
            | Piece::ReuseFlag
            | Piece::Wildcard(_) => builder.hole(id),
        }
    }
    builder.finish()
}
