//! What the PTX parser reports. May depend on `ground` only.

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
