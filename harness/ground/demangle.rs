//! Turns a C++ or Rust symbol into its name in source. Depends on nothing of ours.

use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

/// Substitutions let a short mangled name expand exponentially, so longer results are given up.
const LONGEST_DEMANGLED: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceLanguage {
    Cpp,
    Rust,
}

/// How much of a C++ function's type goes with its name.
#[derive(Clone, Copy)]
pub enum Detail {
    Path,
    Parameters,
    Whole,
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0.push_str(piece);
        if self.0.len() > LONGEST_DEMANGLED {
            Err(fmt::Error)
        } else {
            Ok(())
        }
    }
}

pub fn demangle_as(symbol: &str, detail: Detail) -> Option<(SourceLanguage, String)> {
    let mut text = Bounded(String::new());
    // Rust's older scheme is valid C++ mangling too, and differs by the hash at its end.
    let has_hash = symbol
        .rfind("17h")
        .is_some_and(|at| symbol.as_bytes().get(at + 19) == Some(&b'E'));
    if (symbol.starts_with("_R") || has_hash)
        && let Ok(name) = rustc_demangle::try_demangle(symbol)
    {
        write!(text, "{name:#}").ok()?;
        return Some((SourceLanguage::Rust, text.0));
    }
    if !symbol.starts_with("_Z") {
        return None;
    }
    let options = match detail {
        Detail::Path => DemangleOptions::new().no_params().no_return_type(),
        Detail::Parameters => DemangleOptions::new().no_return_type(),
        Detail::Whole => DemangleOptions::new(),
    };
    let parsed = Symbol::new(symbol).ok()?;
    parsed.structured_demangle(&mut text, &options).ok()?;
    Some((SourceLanguage::Cpp, text.0))
}

pub fn demangle(symbol: &str) -> Option<String> {
    demangle_as(symbol, Detail::Whole).map(|(_, name)| name)
}

/// The name in source with its parameters, which tell overloads apart, or else the symbol itself.
pub fn readable_name(symbol: &str) -> String {
    match demangle_as(symbol, Detail::Parameters) {
        Some((_, name)) => name,
        None => symbol.to_owned(),
    }
}
