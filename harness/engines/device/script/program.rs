//! A script once it is parsed: plain data, with spans into the text of each directive.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde_bytes::ByteBuf;

use super::compare::Tolerance;
use super::cursor::Mistake;
use super::element::{Element, Number};
use super::expression::{Expression, Moment, Term};
use crate::ground::diagnostic::{Diagnostic, Span};

#[derive(Debug, Default)]
pub struct ParsedScript {
    pub buffers: Vec<Buffer>,
    /// One for each directive.
    pub actions: Vec<Action>,
}

#[derive(Debug)]
pub enum Action {
    Allocate(usize),
    Launch(Launch),
    Expect(Expect),
    Agree(Agree),
}

#[derive(Debug)]
pub enum BufferValues {
    /// A single one that gives every element, or one for each element.
    Expressions(Vec<Expression>),
    /// A `.npy` file, and the span of its path.
    File(Arc<ByteBuf>, Span),
}

impl BufferValues {
    /// Every expression, at any depth.
    pub(super) fn parts(&self) -> Vec<&Expression> {
        let mut parts = Vec::new();
        if let Self::Expressions(expressions) = self {
            for whole in expressions {
                whole.visit(&mut |part| parts.push(part));
            }
        }
        parts
    }

    /// Each buffer that is read, with the moment and the span of that read.
    pub(super) fn reads(&self) -> impl Iterator<Item = (usize, Moment, Span)> {
        self.parts().into_iter().filter_map(|part| match part.term {
            Term::Element(buffer, moment, _) => Some((buffer, moment, part.span.clone())),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Device,
    Mapped,
    /// It is the module's own variable of that name.
    Variable,
}

#[derive(Debug)]
pub struct Buffer {
    pub name: String,
    pub span: Span,
    pub element: Element,
    pub length: usize,
    pub placement: Placement,
    pub initial: Option<BufferValues>,
}

impl Buffer {
    pub fn find(buffers: &[Self], name: &str, span: Span) -> Result<usize, Mistake> {
        if let Some(index) = buffers.iter().position(|buffer| buffer.name == name) {
            return Ok(index);
        }
        let names = buffers.iter().map(|buffer| &buffer.name);
        Err(Mistake::new(span, format!("no BUFFER above is called `{name}`")).suggest(name, names))
    }

    pub fn size(&self) -> usize {
        self.length * self.element.size()
    }

    /// `size` is that of the module's variable of this name, if it has one.
    pub fn check_variable(&self, size: Option<usize>) -> Result<(), Diagnostic> {
        let name = &self.name;
        match size {
            Some(size) if size == self.size() => Ok(()),
            Some(size) => Err(Diagnostic::new(format!(
                "the module's `{name}` has {size} bytes, and this buffer has {}",
                self.size()
            ))),
            None => Err(Diagnostic::new(format!(
                "the module has no global or constant variable `{name}`"
            ))),
        }
    }

    pub fn bytes_of(&self, indices: &Range<usize>) -> Range<usize> {
        indices.start * self.element.size()..indices.end * self.element.size()
    }
}

#[derive(Debug)]
pub struct Launch {
    pub kernel: String,
    pub span: Span,
    /// In blocks, which OpenCL calls work-groups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// How many sizes the grid or the block is written with, whichever has more.
    pub dimensions: u32,
    /// Bytes of dynamic shared memory.
    pub shared: u32,
    pub arguments: Vec<Argument>,
    pub arguments_span: Span,
}

#[derive(Debug)]
pub struct Argument {
    pub span: Span,
    pub given: Given,
}

#[derive(Debug)]
pub enum Given {
    Buffer(usize),
    Null,
    /// This many bytes of shared memory.
    Shared(u32),
    /// With its type, if it is written as a cast.
    Number(Number, Option<Element>),
    Struct(Vec<Argument>),
}

#[derive(Debug)]
pub struct Expect {
    pub buffer: usize,
    pub span: Span,
    pub indices: Range<usize>,
    pub values: BufferValues,
    pub tolerance: Tolerance,
}

impl Expect {
    /// The other buffers whose elements it reads without `old` or `new`, each with the span of that.
    pub fn bare_elements(&self) -> Vec<(usize, Span)> {
        let reads = self.values.reads();
        let bare = reads.filter(|(buffer, moment, _)| *moment == Moment::Unsaid && *buffer != self.buffer);
        bare.map(|(buffer, _, span)| (buffer, span)).collect()
    }

    /// The buffers that it reads with `new`. If there are any, its values are not known in advance.
    pub fn new_buffers(&self) -> BTreeSet<usize> {
        let new = self.values.reads().filter(|(_, moment, _)| *moment == Moment::New);
        new.map(|(buffer, ..)| buffer).collect()
    }
}

#[derive(Debug)]
pub struct Agree {
    pub buffer: usize,
    pub span: Span,
    pub indices: Range<usize>,
    pub tolerance: Tolerance,
}
