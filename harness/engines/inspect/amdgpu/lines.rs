//! Splits AMDGPU assembly into labels, directives and instructions, and drops comments.

use bstr::ByteSlice;

use crate::engines::functions::names::unquoted;
use crate::engines::functions::ptx_tokens::string_length;
use crate::engines::inspect::read::text_start;
use crate::ground::diagnostic::Span;

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    /// The label, directive or mnemonic; `=` for an assignment, whose operands are then the whole line.
    pub word: &'a [u8],
    pub start: usize,
    pub is_label: bool,
    pub operands: &'a [u8],
    operands_start: usize,
}

pub struct Statements<'a> {
    text: &'a [u8],
    at: usize,
}

pub fn statements(text: &[u8]) -> Statements<'_> {
    Statements {
        text,
        at: text_start(text),
    }
}

/// The directive that closes a block that holds no instructions.
pub fn block_end(directive: &[u8]) -> Option<&'static [u8]> {
    match directive {
        b".amdgpu_metadata" => Some(b".end_amdgpu_metadata"),
        b".amdhsa_kernel" => Some(b".end_amdhsa_kernel"),
        b".amd_kernel_code_t" => Some(b".end_amd_kernel_code_t"),
        b".amdgpu_pal_metadata" => Some(b".end_amdgpu_pal_metadata"),
        b".amd_amdgpu_hsa_metadata" => Some(b".end_amd_amdgpu_hsa_metadata"),
        _ => None,
    }
}

fn is_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

/// The length of the name or string that `text` opens with, or else 1.
fn token_length(text: &[u8]) -> usize {
    match text {
        [b'"', ..] => string_length(text).unwrap_or_else(|| text.find_byte(b'\n').unwrap_or(text.len())),
        _ => text.iter().take_while(|byte| is_name(byte)).count().max(1),
    }
}

impl<'a> Statement<'a> {
    pub fn span(&self) -> Span {
        self.start..self.start + self.word.len()
    }

    pub fn is_instruction(&self) -> bool {
        !self.is_label && self.word.first().is_some_and(u8::is_ascii_alphabetic)
    }

    /// The names and strings among the operands.
    pub fn names(self) -> impl Iterator<Item = (&'a [u8], Span)> {
        let mut at = 0;
        let tokens = std::iter::from_fn(move || {
            let rest = self.operands.get(at..).filter(|rest| !rest.is_empty())?;
            let token = &rest[..token_length(rest)];
            let start = self.operands_start + at;
            at += token.len();
            Some((token, start..start + token.len()))
        });
        let names = tokens.filter(|(token, _)| token[0] == b'"' || (is_name(&token[0]) && !token[0].is_ascii_digit()));
        names.map(|(token, span)| (unquoted(token), span))
    }

    pub fn is_assignment(&self) -> bool {
        !self.is_label && matches!(self.word, b"=" | b".set" | b".equ")
    }

    /// The two names of `.set second, first`.
    pub fn alias(self) -> Option<(&'a [u8], &'a [u8])> {
        if !self.is_assignment() {
            return None;
        }
        let mut names = self.names();
        let (alias, _) = names.next()?;
        let (original, _) = names.next()?;
        let (_, value) = self.operands.split_at(self.operands.find_byteset(b",=")? + 1);
        (unquoted(value.trim()) == original).then_some((alias, original))
    }

    /// The symbols that data holds, or that an instruction names with a relocation, as in `f@rel32@lo`.
    pub fn references(self) -> impl Iterator<Item = (&'a [u8], Span)> {
        // Most instructions have no relocation, and their operands need not be split at all.
        let may_refer = !self.is_instruction() || self.operands.contains(&b'@');
        let operands = if may_refer { self.operands } else { &[] };
        let names = Self { operands, ..self }.names();
        names.filter(move |(name, span)| self.is_reference(name, span))
    }

    fn is_reference(&self, name: &[u8], span: &Span) -> bool {
        let before = &self.operands[..span.start - self.operands_start];
        let after = &self.operands[span.end - self.operands_start..];
        let is_relocation = before.ends_with(b"@");
        let is_local_label = name.starts_with(b".L");
        if is_relocation || is_local_label {
            return false;
        }
        if self.is_instruction() {
            return after.starts_with(b"@");
        }
        // Data may also hold expressions, such as `max(f.num_vgpr, 1)`.
        !after.starts_with(b"(") && name != b"."
    }
}

impl<'a> Statements<'a> {
    /// Where the latest statement ended.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// The raw text up to the directive `end`, which is skipped too.
    pub fn block(&mut self, end: &[u8]) -> Option<&'a [u8]> {
        let rest = &self.text[self.at..];
        let length = rest.find(end)?;
        self.at += length + end.len();
        Some(&rest[..length])
    }

    /// Moves to the end of the line, a comment, or the `::` between the two halves of a dual instruction.
    fn skip_operands(&mut self) {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [] | [b'\n' | b';', ..] | [b'/', b'/' | b'*', ..] | [b':', b':', ..] => return,
                [b'"', ..] => token_length(rest),
                _ => 1,
            };
        }
    }

    fn skip_comments(&mut self) {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest {
                [b' ' | b'\t'..=b'\r', ..] => 1,
                [b';' | b'#', ..] | [b'/', b'/', ..] => rest.find_byte(b'\n').unwrap_or(rest.len()),
                [b'/', b'*', inside @ ..] => inside.find(b"*/").map_or(rest.len(), |length| length + 4),
                _ => return,
            };
        }
    }
}

impl<'a> Iterator for Statements<'a> {
    type Item = Statement<'a>;

    fn next(&mut self) -> Option<Statement<'a>> {
        self.skip_comments();
        let start = self.at;
        let rest = &self.text[start..];
        if rest.is_empty() {
            return None;
        }
        let length = token_length(rest);
        let word = unquoted(&rest[..length]);
        let is_label = rest[length..].starts_with(b":");
        let operands_start = start + length + usize::from(is_label);
        self.at = operands_start;
        if !is_label {
            self.skip_operands();
        }
        let operands = &self.text[operands_start..self.at];
        if operands.trim_ascii_start().starts_with(b"=") {
            return Some(Statement {
                word: b"=",
                start,
                is_label,
                operands: &self.text[start..self.at],
                operands_start: start,
            });
        }
        // Each half of a dual instruction is a statement of its own.
        if self.text[self.at..].starts_with(b"::") {
            self.at += 2;
        }
        Some(Statement {
            word,
            start,
            is_label,
            operands,
            operands_start,
        })
    }
}
