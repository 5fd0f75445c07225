//! What the PTX parser reports. May depend on `ground` only.

use std::borrow::Cow;

use crate::ground::diagnostic::Span;

pub enum PtxEvent<'a> {
    /// `.version`, `.target` or `.address_size`, and one of its values.
    Setting {
        directive: &'a [u8],
        value: &'a [u8],
    },
    /// A declaration, or the header of a definition.
    Function {
        declared: PtxDeclaration<'a>,
        parameters: Vec<PtxDeclaration<'a>>,
        has_body: bool,
    },
    /// The end of a function's body.
    FunctionEnd,
    /// A variable of the module.
    Variable(PtxDeclaration<'a>),
    /// A label, register or variable of a function, or a name in a debug section.
    LocalName(Span),
    /// `.alias` defines `alias` as another name for `function`.
    Alias {
        alias: Span,
        function: Span,
    },
    Instruction {
        span: Span,
        opcode: Span,
        /// The opcode and its modifiers, without any blanks or comments between them.
        spelling: Cow<'a, [u8]>,
    },
    /// A name among operands or in an initialiser. Registers with a `%` are left out.
    Reference(Span),
    /// The target of a direct call.
    Callee(Span),
    IndirectCall,
}

pub struct PtxDeclaration<'a> {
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

impl<'a> PtxDeclaration<'a> {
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
