//! What LLVM IR says in its metadata: which functions are kernels, and which compiler wrote it.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{IrLexer, IrToken};
use crate::engines::inspect::names::lossy;

pub struct IrMetadata<'a> {
    pub text: &'a [u8],
    /// Where the content of each tuple starts.
    pub starts: FxHashMap<&'a [u8], usize>,
}

impl<'a> IrMetadata<'a> {
    /// The tokens of a metadata tuple.
    fn node(&self, name: &[u8]) -> Vec<IrToken<'a>> {
        let mut tokens = Vec::new();
        let Some(&start) = self.starts.get(name) else {
            return tokens;
        };
        let Ok(mut lexer) = IrLexer::new(self.text, start) else {
            return tokens;
        };
        let mut depth = 1;
        while let Ok(token) = lexer.advance() {
            depth += token.nesting();
            if depth == 0 {
                break;
            }
            tokens.push(token);
        }
        tokens
    }

    /// Before LLVM 20, a CUDA kernel is an ordinary function that `nvvm.annotations` marks.
    pub fn annotated_kernels(&self) -> FxHashSet<Cow<'a, [u8]>> {
        // The four tokens are `!"kernel", i32 1`.
        let marks = |tokens: &[IrToken]| tokens[0].text == b"!\"kernel\"" && tokens[3].text == b"1";
        let names: FxHashSet<_> = self.node(b"!nvvm.annotations").iter().map(|token| token.text).collect();
        let mut kernels = FxHashSet::default();
        for name in names {
            let tokens = self.node(name);
            if tokens.windows(4).any(marks)
                && let Some(function) = tokens.iter().find(|token| token.text.starts_with(b"@"))
            {
                kernels.insert(function.value());
            }
        }
        kernels
    }

    pub fn producer(&self) -> Option<String> {
        let first = self.node(b"!llvm.ident").first()?.text;
        Some(lossy(&self.node(first).first()?.value()))
    }
}
