//! What the PTX parser reports.

use crate::ground::diagnostic::Span;

pub enum Event<'a> {
    /// `.version`, `.target` or `.address_size`, and one of its values.
    Setting {
        directive: &'a [u8],
        value: &'a [u8],
    },
    /// A declaration, or the header of a definition.
    Function {
        declared: Declared<'a>,
        parameters: Vec<Declared<'a>>,
        header: Span,
        has_body: bool,
    },
    /// The end of a function, with its body from brace to brace.
    Body(Span),
    /// A variable of the module.
    Variable(Declared<'a>),
    /// A label, register or variable of a function.
    LocalName(Span),
    /// `.alias` defines this function.
    Alias(Span),
    Instruction {
        span: Span,
        opcode: Span,
    },
    /// A name among operands or in an initialiser. Registers with a `%` are left out.
    Reference(Span),
    /// The target of a direct call.
    Callee(Span),
}

pub struct Declared<'a> {
    /// The directives before the name, and the numbers that they take.
    pub qualifiers: Vec<&'a [u8]>,
    pub name: Span,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Scalar,
    Array(u64),
    Unsized,
}

impl<'a> Declared<'a> {
    /// Directives need no space between them, as in `.ptr.global`.
    pub fn directives(&self) -> impl Iterator<Item = &'a [u8]> {
        self.qualifiers
            .iter()
            .flat_map(|word| word.split(|&byte| byte == b'.').skip(1))
    }

    pub fn has(&self, directive: &[u8]) -> bool {
        self.directives().any(|own| own == directive)
    }
}
