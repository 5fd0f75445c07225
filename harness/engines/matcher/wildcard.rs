//! Wildcard names: `%glob` for a value or a register, and `@glob` or `@demangled(name)` for a global. Each matches one whole name.

use bstr::ByteSlice;

use super::cursor::Cursor;
use super::listing::{self, Language, Listing};
use super::variables;
use crate::ground::demangle::{Detail, demangle_as};

#[derive(Debug)]
pub struct Wildcard {
    global: bool,
    /// The texts between the stars.
    parts: Vec<Vec<u8>>,
    has_parentheses: bool,
    ignore_case: bool,
}

impl Wildcard {
    /// Whether the inside of a `[[block]]` is written as a wildcard. A misspelt `@LINE` is not.
    pub fn is_meant(source: &[u8]) -> bool {
        if !source.starts_with(b"@") {
            return source.starts_with(b"%");
        }
        if let Some(rest) = source.strip_prefix(b"@LINE")
            && !rest.first().copied().is_some_and(variables::is_name_byte)
        {
            return false;
        }
        source.contains(&b'*') || source.contains(&b'(') || source.contains_str("::")
    }

    pub fn parse(source: &[u8], ignore_case: bool) -> Option<Self> {
        let global = source.starts_with(b"@");
        let written = source.get(1..)?;
        let glob = listing::unquoted(written);
        if !Self::is_meant(source) || glob.is_empty() {
            return None;
        }
        let is_quoted = glob.len() < written.len();
        let is_plain = glob.iter().all(|&byte| byte == b'*' || listing::is_name_byte(byte));
        if !(global || is_plain || is_quoted) {
            return None;
        }
        let mut parts = vec![Vec::new()];
        let mut depth = 0_usize;
        let mut previous = b' ';
        for byte in comparable(glob, ignore_case) {
            match byte {
                b'(' | b'<' if global => depth += 1,
                b')' | b'>' => depth = depth.saturating_sub(1),
                _ => {}
            }
            // In a list of types, a star after a type is a pointer.
            if byte == b'*' && (depth == 0 || b"(<,".contains(&previous)) {
                parts.push(Vec::new());
            } else {
                parts.last_mut()?.push(byte);
            }
            previous = byte;
        }
        Some(Self {
            global,
            parts,
            has_parentheses: glob.contains(&b'('),
            ignore_case,
        })
    }

    pub fn first_byte(&self, output: &Listing) -> Option<u8> {
        (!self.global && !output.is_sass()).then_some(b'%')
    }

    /// The end of the name that starts at `at`, if it fits.
    pub fn end(&self, output: &Listing, at: usize) -> Option<usize> {
        let (before, rest) = output.text.split_at(at);
        if !self.global && output.is_sass() {
            let register = listing::sass_register(before, rest)?;
            return self.fits(register).then_some(at + register.len());
        }
        if !self.global {
            let name = listing::name_at(rest.strip_prefix(b"%")?)?;
            return self.fits(listing::unquoted(name)).then_some(at + 1 + name.len());
        }
        let is_inside_name = |&byte: &u8| listing::is_symbol_byte(byte) || byte == b'%' || byte == b'@';
        if before.last().is_some_and(is_inside_name) {
            return None;
        }
        if let Some(rest) = rest.strip_prefix(b"@") {
            let name = listing::name_at(rest)?;
            return self.fits_symbol(listing::unquoted(name)).then_some(at + 1 + name.len());
        }
        let name = bare_symbol(output, before, rest)?;
        self.fits_symbol(name).then_some(at + name.len())
    }

    fn fits_symbol(&self, name: &[u8]) -> bool {
        self.fits(name) || self.demangled(name).iter().any(|name| self.fits(name.as_bytes()))
    }

    fn fits(&self, name: &[u8]) -> bool {
        let name = comparable(name, self.ignore_case);
        let [first, middle @ .., last] = &self.parts[..] else {
            return self.parts[0] == name;
        };
        let Some(rest) = name.strip_prefix(&first[..]) else {
            return false;
        };
        let Some(mut rest) = rest.strip_suffix(&last[..]) else {
            return false;
        };
        for part in middle {
            let Some(at) = rest.find(part) else { return false };
            rest = &rest[at + part.len()..];
        }
        true
    }

    /// The ways to spell a C++ or Rust symbol in source. Parameters are included only if the wildcard may have some.
    fn demangled(&self, name: &[u8]) -> Vec<String> {
        let Ok(name) = name.to_str() else { return Vec::new() };
        let details: &[Detail] = if self.has_parentheses {
            &[Detail::Path, Detail::Parameters, Detail::Whole]
        } else {
            &[Detail::Path]
        };
        let spellings = details.iter().filter_map(|&detail| demangle_as(name, detail));
        spellings.map(|(_, spelling)| spelling).collect()
    }
}

/// Whether any `[[block]]` of a file, in a directive or not, reads like `[[%x*]]`, `[[@f*]]` or `[[NAME=%*]]`.
pub fn may_have_wildcard(file: &[u8]) -> bool {
    file.split_str("[[").skip(1).any(|block| {
        let mut cursor = Cursor::new(block, 0);
        let is_definition = variables::name(&mut cursor).is_ok() && cursor.eat("=");
        let glob = if is_definition { cursor.rest() } else { block };
        Wildcard::is_meant(glob.lines().next().unwrap_or_default())
    })
}

/// Demanglers and people space a name in different ways.
fn comparable(name: &[u8], ignore_case: bool) -> Vec<u8> {
    let mut kept: Vec<u8> = name.iter().copied().filter(|&byte| byte != b' ').collect();
    if ignore_case {
        kept.make_ascii_lowercase();
    }
    kept
}

/// Assembly and SPIR-V write a global without `@`. Elsewhere a bare word counts only if it is plainly a mangled name.
fn bare_symbol<'a>(output: &Listing, before: &[u8], rest: &'a [u8]) -> Option<&'a [u8]> {
    let length = rest.iter().take_while(|&&byte| listing::is_symbol_byte(byte)).count();
    let name = &rest[..length];
    let is_quoted = before.ends_with(b"\"");
    let counts = match output.language() {
        Language::Assembly => !name.first()?.is_ascii_digit(),
        Language::Spirv | Language::Mlir => is_quoted && !name.is_empty(),
        Language::Unknown => !is_quoted && (name.starts_with(b"_Z") || name.starts_with(b"_R")),
        Language::Ir => false,
    };
    counts.then_some(name)
}
