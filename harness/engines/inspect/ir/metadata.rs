//! What LLVM IR says in its metadata: which functions are kernels, and which compiler wrote it.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Lexer, Token};
use crate::engines::inspect::names::lossy;

pub struct Metadata<'a> {
    pub text: &'a [u8],
    /// Where the content of each tuple starts.
    pub starts: FxHashMap<&'a [u8], usize>,
}

impl<'a> Metadata<'a> {
    /// The tokens of a metadata tuple.
    fn node(&self, name: &[u8]) -> Vec<Token<'a>> {
        let mut lexer = self
            .starts
            .get(name)
            .and_then(|&start| Lexer::new(self.text, start).ok());
        let mut depth = 1;
        let inside = |token: &Token| {
            depth += token.nesting();
            depth > 0
        };
        std::iter::from_fn(|| lexer.as_mut()?.advance().ok())
            .take_while(inside)
            .collect()
    }

    /// Before LLVM 20, a CUDA kernel is an ordinary function that `nvvm.annotations` marks.
    pub fn annotated_kernels(&self) -> FxHashSet<Cow<'a, [u8]>> {
        let marks = |tokens: &[Token]| tokens[0].text == b"!\"kernel\"" && tokens[3].text == b"1";
        let names: FxHashSet<_> = self.node(b"!nvvm.annotations").iter().map(|token| token.text).collect();
        let nodes = names
            .into_iter()
            .map(|name| self.node(name))
            .filter(|tokens| tokens.windows(4).any(marks));
        nodes
            .filter_map(|tokens| Some(tokens.iter().find(|token| token.text.starts_with(b"@"))?.value()))
            .collect()
    }

    pub fn producer(&self) -> Option<String> {
        let first = self.node(b"!llvm.ident").first()?.text;
        Some(lossy(&self.node(first).first()?.value()))
    }
}
