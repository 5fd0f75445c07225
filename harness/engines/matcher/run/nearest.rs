//! Picks the line of the input to show beside a pattern that was not found. Reads a bounded amount of it.

use bstr::ByteSlice;

use crate::ground::diagnostic::Span;

/// How far past the start of the search a line may be, and how much of a pattern is compared with it.
const WINDOW: usize = 1 << 20;
pub const COMPARED_BYTES: usize = 4096;

const BUCKETS: usize = 1 << 13;

pub fn rest_of_line(input: &[u8], start: usize) -> Span {
    let line = input[start..].lines().next().unwrap_or_default();
    let end = start + line.len();
    end - line.trim_ascii_start().len()..end
}

pub fn next_line(input: &[u8], start: usize) -> Option<Span> {
    let next = start + memchr::memchr(b'\n', &input[start..])? + 1;
    (next < input.len()).then(|| rest_of_line(input, next))
}

fn triples(text: &[u8]) -> impl Iterator<Item = usize> {
    let hash = |triple: &[u8]| u32::from_le_bytes([triple[0], triple[1], triple[2], 0]).wrapping_mul(0x9e37_79b1);
    text.windows(3)
        .map(move |triple| (hash(triple) >> 16) as usize % BUCKETS)
}

/// The first line from `start` on that has the most three-byte runs of `expected`, if it has a fair share of them.
pub fn line_like(expected: &[u8], input: &[u8], start: usize) -> Option<Span> {
    // Zero for a run that is not expected. Otherwise the stamp of the last line that had it, so that it counts once.
    let mut seen = vec![0_u32; BUCKETS];
    let mut wanted = 0;
    for triple in triples(expected) {
        if seen[triple] == 0 {
            seen[triple] = 1;
            wanted += 1;
        }
    }
    let window = &input[start..input.len().min(start + WINDOW)];
    let mut best = None;
    let mut most = wanted / 4;
    let mut offset = start;
    for (line, stamp) in window.lines_with_terminator().zip(2..) {
        let mut shared = 0;
        for triple in triples(line) {
            if seen[triple] != 0 && seen[triple] != stamp {
                seen[triple] = stamp;
                shared += 1;
            }
        }
        if shared > most {
            best = Some(offset);
            most = shared;
        }
        offset += line.len();
    }
    best.map(|offset| rest_of_line(input, offset))
}
