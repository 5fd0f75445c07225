//! Wildcard names: `%glob` for a value, and `@glob` or `@demangled(name)` for a global. Each matches one whole name.

use bstr::ByteSlice;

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
        let after_line = source.strip_prefix(b"@LINE");
        let is_line = after_line.is_some_and(|rest| !rest.first().copied().is_some_and(variables::is_name_byte));
        let is_marked = || source.contains(&b'*') || source.contains(&b'(') || source.contains_str("::");
        source.starts_with(b"%") || source.starts_with(b"@") && !is_line && is_marked()
    }

    pub fn parse(source: &[u8], ignore_case: bool) -> Option<Self> {
        let (global, written) = (source.starts_with(b"@"), source.get(1..)?);
        let glob = listing::unquoted(written);
        let is_plain = glob.iter().all(|&byte| byte == b'*' || listing::is_name_byte(byte));
        if !Self::is_meant(source) || glob.is_empty() || !(global || is_plain || glob.len() < written.len()) {
            return None;
        }
        let (mut parts, mut depth, mut previous) = (vec![Vec::new()], 0_usize, b' ');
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

    pub fn first_byte(&self) -> Option<u8> {
        (!self.global).then_some(b'%')
    }

    /// The end of the name that starts at `at`, if it fits.
    pub fn end(&self, output: &Listing, at: usize) -> Option<usize> {
        let (before, rest) = output.text.split_at(at);
        if !self.global {
            let name = listing::name_at(rest.strip_prefix(b"%")?)?;
            return self.fits(listing::unquoted(name)).then_some(at + 1 + name.len());
        }
        if before
            .last()
            .is_some_and(|&byte| listing::is_symbol_byte(byte) || byte == b'%' || byte == b'@')
        {
            return None;
        }
        let (name, end) = match rest.strip_prefix(b"@") {
            Some(rest) => listing::name_at(rest).map(|name| (listing::unquoted(name), at + 1 + name.len()))?,
            None => bare_symbol(output, before, rest).map(|name| (name, at + name.len()))?,
        };
        (self.fits(name) || self.demangled(name).iter().any(|name| self.fits(name.as_bytes()))).then_some(end)
    }

    fn fits(&self, name: &[u8]) -> bool {
        let name = comparable(name, self.ignore_case);
        let [first, middle @ .., last] = &self.parts[..] else {
            return self.parts[0] == name;
        };
        let rest = name
            .strip_prefix(&first[..])
            .and_then(|rest| rest.strip_suffix(&last[..]));
        rest.and_then(|rest| {
            middle
                .iter()
                .try_fold(rest, |rest, part| Some(&rest[rest.find(part)? + part.len()..]))
        })
        .is_some()
    }

    /// The ways to spell a C++ or Rust symbol in source. Parameters are included only if the wildcard may have some.
    fn demangled(&self, name: &[u8]) -> Vec<String> {
        let details = &[Detail::Path, Detail::Parameters, Detail::Whole][..if self.has_parentheses { 3 } else { 1 }];
        details
            .iter()
            .filter_map(|&detail| Some(demangle_as(name.to_str().ok()?, detail)?.1))
            .collect()
    }
}

/// Demanglers and people space a name in different ways.
fn comparable(name: &[u8], ignore_case: bool) -> Vec<u8> {
    let kept = name.iter().filter(|&&byte| byte != b' ');
    kept.map(|&byte| if ignore_case { byte.to_ascii_lowercase() } else { byte })
        .collect()
}

/// Assembly and SPIR-V write a global without `@`. Elsewhere a bare word counts only if it is plainly a mangled name.
fn bare_symbol<'a>(output: &Listing, before: &[u8], rest: &'a [u8]) -> Option<&'a [u8]> {
    let name = &rest[..rest.iter().take_while(|&&byte| listing::is_symbol_byte(byte)).count()];
    let is_quoted = before.ends_with(b"\"");
    let counts = match output.language() {
        Language::Assembly => !name.first()?.is_ascii_digit(),
        Language::Spirv => is_quoted && !name.is_empty(),
        Language::Unknown => !is_quoted && (name.starts_with(b"_Z") || name.starts_with(b"_R")),
        Language::Ir => false,
    };
    counts.then_some(name)
}
