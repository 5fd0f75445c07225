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
        results: Vec<PtxDeclaration<'a>>,
        parameters: Vec<PtxDeclaration<'a>>,
        /// The text between the parameters and the body, such as `.maxntid 256`.
        tuning: Span,
        has_body: bool,
    },
    /// The end of a function's body.
    FunctionEnd,
    /// A variable of the module.
    Variable(PtxDeclaration<'a>),
    /// A register or variable of a function.
    LocalVariable(PtxDeclaration<'a>),
    Label(Span),
    /// A name in a debug section.
    DebugName(Span),
    /// A `{` inside a function.
    ScopeStart,
    ScopeEnd,
    /// All of a `.loc`, `.file`, `.pragma`, prototype or list of targets.
    Annotation(Span),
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
