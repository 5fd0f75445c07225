//! Reads CRLF as LF and a run of blanks as one space, and maps offsets back.

use std::borrow::Cow;

use super::Options;
use crate::ground::diagnostic::Span;

/// Bytes handled at once, and the most that mapping an offset back has to read.
const BLOCK: usize = 64;

pub fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\t')
}

pub fn trim_start(text: &[u8]) -> &[u8] {
    let blanks = text.iter().take_while(|&&byte| is_blank(byte)).count();
    &text[blanks..]
}

pub fn trim_end(text: &[u8]) -> &[u8] {
    let blanks = text.iter().rev().take_while(|&&byte| is_blank(byte)).count();
    &text[..text.len() - blanks]
}

/// A text as patterns see it.
pub struct Canonical<'a> {
    pub bytes: Cow<'a, [u8]>,
    original: &'a [u8],
    merge_blanks: bool,
    /// How many bytes each block of the original keeps, and the sum before every 64th block.
    kept: Vec<u8>,
    sums: Vec<usize>,
}

impl<'a> Canonical<'a> {
    pub fn new(original: &'a [u8], merge_blanks: bool) -> Self {
        let mut this = Self {
            bytes: Cow::Borrowed(original),
            original,
            merge_blanks,
            kept: vec![],
            sums: vec![],
        };
        let changes = if merge_blanks {
            memchr::memchr2(b'\t', b'\r', original).is_some() || has_two_spaces(original)
        } else {
            memchr::memchr(b'\r', original).is_some()
        };
        if changes {
            this.rewrite();
        }
        this
    }

    fn rewrite(&mut self) {
        let mut bytes = Vec::with_capacity(self.original.len());
        for block in 0..self.original.len().div_ceil(BLOCK) {
            if block % 64 == 0 {
                self.sums.push(bytes.len());
            }
            let (packed, length) = pack(self.original, block, self.merge_blanks);
            bytes.extend_from_slice(&packed[..length]);
            self.kept.push(length as u8);
        }
        self.bytes = Cow::Owned(bytes);
    }

    /// Where the byte at `offset` came from.
    pub fn original_offset(&self, offset: usize) -> usize {
        if offset >= self.bytes.len() {
            return self.original.len();
        }
        let Some(sum) = self.sums.partition_point(|&sum| sum <= offset).checked_sub(1) else {
            return offset;
        };
        let mut block = sum * 64;
        let mut left = offset - self.sums[sum];
        while left >= usize::from(self.kept[block]) {
            left -= usize::from(self.kept[block]);
            block += 1;
        }
        let keep = keep(self.original, block, self.merge_blanks);
        let mut kept_offsets = (0..BLOCK).filter(|&at| keep[at] == 1);
        block * BLOCK + kept_offsets.nth(left).unwrap_or(0)
    }

    pub fn original_span(&self, span: &Span) -> Span {
        let start = self.original_offset(span.start);
        if span.is_empty() {
            return start..start;
        }
        let last = self.original_offset(span.end - 1);
        start..self.original.len().min(last + 1)
    }
}

/// Rewrites an input as patterns see it, so that a run needs no copy of it. Verdicts and line numbers stay the same.
pub fn compact(input: &mut Vec<u8>, options: &Options) {
    // Compacting turns CR CR LF into CR LF, from which the run would then drop the second CR too.
    if memchr::memmem::find(input, b"\r\r").is_some() {
        return;
    }
    let mut end = 0;
    for block in 0..input.len().div_ceil(BLOCK) {
        // The next block looks back at one byte, which is overwritten only by itself or by a space for its tab.
        let (packed, length) = pack(input, block, !options.strict_whitespace);
        input[end..end + length].copy_from_slice(&packed[..length]);
        end += length;
    }
    input.truncate(end);
}

/// What is left of a block, and its length.
#[inline]
fn pack(text: &[u8], block: usize, merge_blanks: bool) -> ([u8; BLOCK], usize) {
    let keep = keep(text, block, merge_blanks);
    let mut spaced = [0; BLOCK];
    for (to, &byte) in spaced.iter_mut().zip(&text[block * BLOCK..]) {
        *to = if merge_blanks & (byte == b'\t') { b' ' } else { byte };
    }
    if keep == [1; BLOCK] {
        return (spaced, BLOCK);
    }
    let mut packed = [0; BLOCK];
    let mut length = 0;
    for (&byte, &keep) in spaced.iter().zip(&keep) {
        packed[length % BLOCK] = byte;
        length += usize::from(keep);
    }
    (packed, length)
}

/// A 1 for each byte of the block that stays. Free of branches, so that it compiles to vector instructions.
#[inline]
fn keep(text: &[u8], block: usize, merge_blanks: bool) -> [u8; BLOCK] {
    let start = block * BLOCK;
    let source = &text[start.saturating_sub(1)..text.len().min(start + BLOCK + 1)];
    let mut padded = [0; BLOCK + 2];
    let window = source.try_into().unwrap_or_else(|_| {
        padded[usize::from(start == 0)..][..source.len()].copy_from_slice(source);
        &padded
    });
    let mut keep = std::array::from_fn(|at| {
        let before = window[at];
        let byte = window[at + 1];
        let after = window[at + 2];
        let repeated = merge_blanks & is_blank(before) & is_blank(byte);
        let starts_crlf = (byte == b'\r') & (after == b'\n');
        u8::from(!(repeated | starts_crlf))
    });
    keep[BLOCK.min(text.len() - start)..].fill(0);
    keep
}

fn has_two_spaces(text: &[u8]) -> bool {
    if text.is_empty() || text.len() >= 256 {
        return memchr::memmem::find(text, b"  ").is_some();
    }
    // Patterns are short and many, and setting up a searcher would cost more than the search.
    // The loop has no early exit, so that it compiles to vector instructions.
    let mut found = false;
    for (&byte, &next) in text.iter().zip(&text[1..]) {
        found |= (byte == b' ') & (next == b' ');
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_byte_by_byte_reading() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (0..200).chain([4095, 4096, 4097, 9000]) {
            let text: Vec<u8> = (0..length)
                .map(|_| b"  \t\nab\r"[random.usize(..6 + length % 2)])
                .collect();
            for merge in [false, true] {
                let repeated = |at: usize| merge && at > 0 && is_blank(text[at]) && is_blank(text[at - 1]);
                let kept: Vec<_> = (0..length)
                    .filter(|&at| !repeated(at) && !text[at..].starts_with(b"\r\n"))
                    .collect();
                let bytes: Vec<_> = kept
                    .iter()
                    .map(|&at| if merge && is_blank(text[at]) { b' ' } else { text[at] })
                    .collect();
                let canonical = Canonical::new(&text, merge);
                assert_eq!(*canonical.bytes, bytes);
                let mut compacted = text.clone();
                compact(
                    &mut compacted,
                    &Options {
                        strict_whitespace: !merge,
                        ..Options::default()
                    },
                );
                assert_eq!(*Canonical::new(&compacted, merge).bytes, bytes);
                assert_eq!(
                    (0..kept.len())
                        .map(|at| canonical.original_offset(at))
                        .collect::<Vec<_>>(),
                    kept
                );
            }
        }
    }
}
