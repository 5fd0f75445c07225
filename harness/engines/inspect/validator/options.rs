//! What a validator must be told of how a module is built. Only ptxas is told anything.

use crate::engines::inspect::module::{Format, Module, SymbolBinding};
use crate::engines::inspect::names;
use crate::engines::inspect::rules::{UNDEFINED, Waiver};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AssemblyOptions {
    /// A linker will supply what the module leaves undefined.
    pub is_relocatable: bool,
    /// What the compile would pass to ptxas, such as `--maxrregcount=32`.
    pub flags: Vec<String>,
}

impl AssemblyOptions {
    /// For PTX whose compile command is not known. It is relocatable if it has undefined symbols, and the user has
    /// named each in `allowed` or in a waiver. A waiver of the whole rule names none.
    pub fn for_given<'w>(module: &Module, waivers: impl IntoIterator<Item = &'w Waiver>, allowed: &[String]) -> Self {
        let of_undefined = waivers.into_iter().filter(|waiver| waiver.rule == UNDEFINED);
        let waived = of_undefined.filter_map(|waiver| waiver.subject.as_ref());
        let patterns: Vec<_> = waived.collect();
        let is_named = |symbol: &str| {
            let mut all = patterns.iter().copied().chain(allowed);
            all.any(|pattern| names::fits(symbol, pattern))
        };
        let mut undefined = module.symbols_bound(SymbolBinding::Undefined).peekable();
        let awaits_symbols = undefined.peek().is_some() && undefined.all(|symbol| is_named(&symbol.name));
        Self {
            is_relocatable: module.format == Format::Ptx && awaits_symbols,
            flags: Vec::new(),
        }
    }

    pub(super) fn has_compile_only_flag(&self) -> bool {
        self.flags.iter().any(|flag| flag == "-c" || flag == "--compile-only")
    }
}
