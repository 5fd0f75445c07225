//! A whole PTX module as a tree, for code that runs it. Built from the parser's events.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::event::{Extent, PtxDeclaration, PtxEvent};
use super::operand::{OperandReader, PtxOperand, integer};
use super::parser::parse;
use crate::engines::inspect::read::Damage;
use crate::ground::diagnostic::Span;

#[derive(Default)]
pub struct PtxTree<'a> {
    pub address_bits: Option<u64>,
    pub variables: Vec<PtxVariable<'a>>,
    /// The functions that have a body.
    pub definitions: Vec<PtxDefinition<'a>>,
    /// The functions that are declared without one, whether or not a definition follows.
    pub prototypes: Vec<&'a str>,
    /// Each alias, and the function that it names.
    pub aliases: Vec<(&'a str, &'a str)>,
    /// The source files that `.loc` refers to.
    pub files: FxHashMap<u64, String>,
}

pub struct PtxVariable<'a> {
    pub name: &'a str,
    /// Without their dots.
    pub directives: Vec<&'a str>,
    pub extent: Extent,
    /// The 5 of `%r<5>`.
    pub count: Option<u64>,
    pub initialiser: Option<PtxOperand<'a>>,
}

pub struct PtxDefinition<'a> {
    pub name: &'a str,
    pub span: Span,
    pub is_kernel: bool,
    pub results: Vec<PtxVariable<'a>>,
    pub parameters: Vec<PtxVariable<'a>>,
    /// Such as `.maxntid`, with its numbers.
    pub tuning: Vec<(&'a str, Vec<u64>)>,
    pub body: Vec<PtxStatement<'a>>,
}

pub enum PtxStatement<'a> {
    ScopeStart,
    ScopeEnd,
    Variable(PtxVariable<'a>),
    Label(&'a str),
    /// The labels that `brx.idx` chooses from. The label before the list names it.
    BranchTargets(Vec<PtxOperand<'a>>),
    SourceLine {
        file: u64,
        line: u64,
    },
    Operation(PtxOperation<'a>),
}

pub struct PtxOperation<'a> {
    pub span: Span,
    pub guard: Option<PtxOperand<'a>>,
    /// The opcode with its modifiers.
    pub spelling: Cow<'a, str>,
    /// `None` if they are in a syntax that is not known.
    pub operands: Option<Vec<PtxOperand<'a>>>,
}

struct TreeBuilder<'a> {
    text: &'a str,
    tree: PtxTree<'a>,
    open: Option<PtxDefinition<'a>>,
}

impl<'a> PtxTree<'a> {
    pub fn read(text: &'a str) -> Result<Self, Damage> {
        let mut builder = TreeBuilder {
            text,
            tree: Self::default(),
            open: None,
        };
        let mut outcome = Ok(());
        parse(text.as_bytes(), |event| {
            if outcome.is_ok() {
                outcome = builder.take(event);
            }
        })?;
        outcome.map(|()| builder.tree)
    }
}

impl PtxVariable<'_> {
    pub fn has(&self, directive: &str) -> bool {
        self.directives.contains(&directive)
    }
}

impl<'a> TreeBuilder<'a> {
    fn take(&mut self, event: PtxEvent<'a>) -> Result<(), Damage> {
        let text = self.text;
        match event {
            PtxEvent::Setting {
                directive: b".address_size",
                value,
            } => self.tree.address_bits = integer(value),
            PtxEvent::Function {
                declared,
                has_body: false,
                ..
            } => self.tree.prototypes.push(&text[declared.name]),
            PtxEvent::Function {
                declared,
                results,
                parameters,
                tuning,
                ..
            } => {
                self.open = Some(PtxDefinition {
                    name: &text[declared.name.clone()],
                    is_kernel: declared.has(b"entry"),
                    span: declared.name,
                    results: self.variables(&results)?,
                    parameters: self.variables(&parameters)?,
                    tuning: self.tuning(tuning)?,
                    body: Vec::new(),
                });
            }
            PtxEvent::FunctionEnd => self.tree.definitions.extend(self.open.take()),
            PtxEvent::Variable(declared) => self.tree.variables.push(self.variable(&declared)?),
            PtxEvent::Alias { alias, function } => self.tree.aliases.push((&text[alias], &text[function])),
            PtxEvent::LocalVariable(declared) => self.push(PtxStatement::Variable(self.variable(&declared)?)),
            PtxEvent::Label(name) => self.push(PtxStatement::Label(&text[name])),
            PtxEvent::ScopeStart => self.push(PtxStatement::ScopeStart),
            PtxEvent::ScopeEnd => self.push(PtxStatement::ScopeEnd),
            PtxEvent::Annotation(span) => self.annotation(span.start)?,
            PtxEvent::Instruction { span, opcode, spelling } => {
                let operation = self.operation(span, opcode, &spelling)?;
                self.push(PtxStatement::Operation(operation));
            }
            PtxEvent::Setting { .. }
            | PtxEvent::DebugName(_)
            | PtxEvent::Reference(_)
            | PtxEvent::Callee(_)
            | PtxEvent::IndirectCall => {}
        }
        Ok(())
    }

    fn push(&mut self, statement: PtxStatement<'a>) {
        if let Some(function) = &mut self.open {
            function.body.push(statement);
        }
    }

    fn variables(&self, declarations: &[PtxDeclaration<'a>]) -> Result<Vec<PtxVariable<'a>>, Damage> {
        declarations.iter().map(|declared| self.variable(declared)).collect()
    }

    fn variable(&self, declared: &PtxDeclaration<'a>) -> Result<PtxVariable<'a>, Damage> {
        let directives = declared.directives().filter_map(|word| str::from_utf8(word).ok());
        let mut variable = PtxVariable {
            name: &self.text[declared.name.clone()],
            directives: directives.collect(),
            extent: declared.extent,
            count: None,
            initialiser: None,
        };
        let mut reader = OperandReader::at(self.text, declared.name.end)?;
        if reader.lexer.eat(b"<")? {
            variable.count = integer(reader.word()?.as_bytes());
        }
        while reader.lexer.eat(b"[")? {
            reader.list(b"]")?;
        }
        if reader.lexer.eat(b"=")? {
            variable.initialiser = Some(reader.operand()?);
        }
        Ok(variable)
    }

    fn tuning(&self, span: Span) -> Result<Vec<(&'a str, Vec<u64>)>, Damage> {
        let mut reader = OperandReader::at(&self.text[..span.end], span.start)?;
        let mut tuning = Vec::new();
        while !reader.lexer.is_done() {
            let word = reader.word()?;
            if word.starts_with('.') {
                tuning.push((word, Vec::new()));
            } else if let Some((_, numbers)) = tuning.last_mut() {
                numbers.extend(integer(word.as_bytes()));
            }
        }
        Ok(tuning)
    }

    fn annotation(&mut self, start: usize) -> Result<(), Damage> {
        let mut reader = OperandReader::at(self.text, start)?;
        let number = |word: &str| integer(word.as_bytes()).unwrap_or_default();
        match reader.word()? {
            ".loc" => {
                let file = number(reader.word()?);
                let line = number(reader.word()?);
                self.push(PtxStatement::SourceLine { file, line });
            }
            ".file" => {
                let file = number(reader.word()?);
                let mut path = reader.word()?.trim_matches('"').to_owned();
                // LLVM may write the folder first, as a string of its own.
                if reader.lexer.next.text.starts_with(b"\"") {
                    path = format!("{path}/{}", reader.word()?.trim_matches('"'));
                }
                self.tree.files.insert(file, path);
            }
            ".branchtargets" => self.push(PtxStatement::BranchTargets(reader.list(b";")?)),
            _ => {}
        }
        Ok(())
    }

    fn operation(&self, span: Span, opcode: Span, spelling: &[u8]) -> Result<PtxOperation<'a>, Damage> {
        let mut guard = None;
        if self.text[span.clone()].starts_with('@') {
            guard = Some(OperandReader::at(&self.text[..opcode.start], span.start + 1)?.operand()?);
        }
        let operands = OperandReader::at(&self.text[..span.end], opcode.end)?.list(b";");
        let written = &self.text[opcode];
        let spelling = if written.as_bytes() == spelling {
            Cow::Borrowed(written)
        } else {
            Cow::Owned(String::from_utf8_lossy(spelling).into_owned())
        };
        Ok(PtxOperation {
            span,
            guard,
            spelling,
            operands: operands.ok(),
        })
    }
}
