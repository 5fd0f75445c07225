//! A script once it is parsed: plain data, with spans into the text of each directive.

use std::ops::Range;

use super::compare::Tolerance;
use super::cursor::Mistake;
use super::element::{Element, Number};
use super::expression::Expression;
use crate::ground::diagnostic::Span;

#[derive(Debug, Default)]
pub struct Program {
    pub buffers: Vec<Buffer>,
    /// One for each directive.
    pub actions: Vec<Action>,
}

#[derive(Debug)]
pub enum Action {
    Allocate(usize),
    Launch(Launch),
    Expect(Expect),
}

/// A single expression that gives every element, or a list with one expression for each element.
pub type Values = Vec<Expression>;

#[derive(Debug)]
pub struct Buffer {
    pub name: String,
    pub span: Span,
    pub element: Element,
    pub length: usize,
    pub mapped: bool,
    pub initial: Option<Values>,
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
}

#[derive(Debug)]
pub struct Launch {
    pub kernel: String,
    pub span: Span,
    /// In blocks, which OpenCL calls work-groups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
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
    pub values: Values,
    pub tolerance: Tolerance,
}
