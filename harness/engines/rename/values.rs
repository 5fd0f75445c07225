//! The values of one function of an output: where each is defined, and what it computes whatever its name is.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::ByteSlice;

use crate::engines::matcher::name_at;
use crate::ground::diagnostic::Span;

/// Instructions that pass their operand on. Which of them appear depends on the version of LLVM.
const COPIES: [&str; 5] = ["bitcast", "addrspacecast", "freeze", "cvta", "mov"];
const COMMUTATIVE: [&str; 7] = ["add", "mul", "and", "or", "xor", "fadd", "fmul"];
/// In these PTX instructions, a type says only how wide the operands are.
const PTX_COPYING: [&str; 4] = ["ld", "st", "mov", "selp"];
/// In these, signed and unsigned integers give the same bits.
const PTX_SIGNLESS: [&str; 7] = ["add", "sub", "and", "or", "xor", "not", "shl"];
/// The first operand of these PTX instructions is read, not written.
const WITHOUT_RESULT: [&str; 6] = ["bra", "brx", "call", "bar", "barrier", "nanosleep"];
/// What a compiler has proved or assumes of a value. It changes with each version, and the value does not.
const HINTS: &str = "nsw nuw nusw exact inbounds disjoint nneg samesign fast contract nnan ninf nsz arcp afn reassoc \
    noundef nonnull nocapture noalias readonly writeonly readnone signext zeroext nofree immarg spir_func";
/// These hints take the next word with them.
const HINTS_WITH_A_VALUE: [&str; 4] = ["align", "dereferenceable", "dereferenceable_or_null", "captures"];

/// Equal for two values that are computed in the same way from the same parameters and constants.
pub type Fingerprint = u64;

#[derive(Default)]
pub struct Values<'a> {
    /// By bare name, the lines that define it. A register may be written more than once.
    definitions: HashMap<&'a [u8], Vec<Span>>,
    /// The offsets of the names that are being defined.
    defining: HashSet<usize>,
    mentioned: HashSet<&'a [u8]>,
    fingerprints: HashMap<&'a [u8], Fingerprint>,
    /// How many values have each fingerprint, copies aside.
    counts: HashMap<Fingerprint, usize>,
}

impl<'a> Values<'a> {
    pub fn read(output: &'a [u8], function: Span) -> Self {
        let mut values = Self::default();
        let mut block: Option<(&[u8], Fingerprint)> = None;
        let mut start = function.start;
        for line in output[function].lines_with_terminator() {
            let span = start..start + line.len();
            start = span.end;
            values.mentioned.extend(names(line).map(|(_, name)| name));
            if let Some(label) = name_at(line).filter(|name| line[name.len()..].starts_with(b":")) {
                values.close_block(block.replace((label, 0)));
                values.mentioned.insert(label);
                values.define(label, 0, &span);
                continue;
            }
            let fingerprint = values.read_line(line, &span);
            if let Some((_, contents)) = &mut block {
                *contents = hash((*contents, fingerprint));
            }
        }
        values.close_block(block);
        values
    }

    pub fn mentions(&self, name: &[u8]) -> bool {
        self.mentioned.contains(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.definitions.keys().copied()
    }

    /// Whether the name that starts at `offset` is being defined there.
    pub fn is_definition(&self, offset: usize) -> bool {
        self.defining.contains(&offset)
    }

    pub fn defining_lines(&self, name: &[u8]) -> &[Span] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn fingerprint(&self, name: &[u8]) -> Option<Fingerprint> {
        self.fingerprints.get(name).copied()
    }

    pub fn count_with(&self, fingerprint: Fingerprint) -> usize {
        self.counts.get(&fingerprint).copied().unwrap_or(0)
    }

    fn define(&mut self, name: &'a [u8], column: usize, line: &Span) {
        self.definitions.entry(name).or_default().push(line.clone());
        self.defining.insert(line.start + column);
    }

    fn set_fingerprint(&mut self, name: &'a [u8], fingerprint: Fingerprint) {
        self.fingerprints.entry(name).or_insert(fingerprint);
        *self.counts.entry(fingerprint).or_default() += 1;
    }

    /// A block is known by its instructions.
    fn close_block(&mut self, block: Option<(&'a [u8], Fingerprint)>) {
        if let Some((label, contents)) = block {
            self.set_fingerprint(label, contents);
        }
    }

    /// Returns 0 for a line that is no instruction.
    fn read_line(&mut self, line: &'a [u8], span: &Span) -> Fingerprint {
        if line.starts_with(b"define ") {
            for (position, (column, name)) in parameters(line).enumerate() {
                self.define(name, column, span);
                self.set_fingerprint(name, hash(("parameter", position)));
            }
            return 0;
        }
        let Some(instruction) = Instruction::read(line) else {
            return 0;
        };
        let mut operands = self.operands(&instruction);
        if COMMUTATIVE.contains(&instruction.opcode) {
            operands.sort_unstable();
        }
        let copied = COPIES
            .contains(&instruction.opcode)
            .then(|| self.copied(&instruction))
            .flatten();
        let fingerprint = hash((instruction.opcode, &instruction.modifiers, &operands));
        for (position, (column, name)) in names(&line[..instruction.results.end]).enumerate() {
            if column < instruction.results.start {
                continue;
            }
            self.define(name, column, span);
            match copied {
                Some(original) => _ = self.fingerprints.entry(name).or_insert(original),
                None => self.set_fingerprint(name, hash((fingerprint, position))),
            }
        }
        if copied.is_some() { 0 } else { fingerprint }
    }

    fn copied(&self, instruction: &Instruction) -> Option<Fingerprint> {
        names(instruction.operands.as_bytes()).find_map(|(_, name)| self.fingerprint(name))
    }

    /// Every word counts, but for those that differ between versions of LLVM while the value stays the same.
    fn operands(&self, instruction: &Instruction) -> Vec<Fingerprint> {
        let mut words = instruction
            .operands
            .split(is_separator)
            .filter(|word| !word.is_empty())
            .peekable();
        let mut operands = Vec::new();
        while let Some(word) = words.next() {
            let is_operand = word.starts_with(|c: char| c.is_ascii_digit() || "%@-".contains(c));
            // A pointer's type, for one, is spelt in several ways.
            let is_type = !is_operand
                && words
                    .peek()
                    .is_some_and(|next| next.starts_with(['%', '@']) || *next == "addrspace");
            if HINTS_WITH_A_VALUE.contains(&word) {
                words.next();
            } else if let Some(name) = word.strip_prefix('%') {
                // A name that is not defined above is a type, a block, a value of a loop, or a special register.
                let special = (instruction.opcode == "mov").then(|| hash(word));
                operands.extend(self.fingerprint(name.as_bytes()).or(special));
            } else if let Some(global) = word.strip_prefix('@') {
                // An intrinsic's name ends in its pointer types.
                operands.push(hash(global.split(".p0").next()));
            } else if !word.starts_with(['!', '#']) && !HINTS.split(' ').any(|hint| hint == word) && !is_type {
                operands.push(hash(word));
            }
        }
        operands
    }
}

struct Instruction<'a> {
    /// The columns of the names that it defines.
    results: Span,
    /// Without PTX's modifiers.
    opcode: &'a str,
    modifiers: Vec<&'a str>,
    operands: &'a str,
}

impl<'a> Instruction<'a> {
    fn read(line: &'a [u8]) -> Option<Self> {
        let line = line.to_str().ok()?.split("//").next()?.trim_end();
        if line.trim_start().starts_with([';', '.', '!']) {
            return None;
        }
        let assignment = line.find(" = ");
        let mut rest = line[assignment.map_or(0, |at| at + 3)..].trim_start();
        // A tail call, or PTX's guard.
        if rest.starts_with("tail ") || rest.starts_with('@') {
            rest = rest.split_once(char::is_whitespace)?.1.trim_start();
        }
        let (whole_opcode, operands) = rest.split_at(rest.find(char::is_whitespace).unwrap_or(rest.len()));
        let opcode = whole_opcode
            .split('.')
            .next()
            .filter(|opcode| opcode.starts_with(char::is_alphabetic))?;
        let modifiers = whole_opcode
            .split('.')
            .skip(1)
            .map(|modifier| telling_part(opcode, modifier))
            .collect();
        let is_ptx = assignment.is_none() && line.ends_with(';');
        let first = operands.trim_start();
        if !is_ptx || WITHOUT_RESULT.contains(&opcode) || !first.starts_with(['%', '{']) {
            return Some(Self {
                results: 0..assignment.unwrap_or(0),
                opcode,
                modifiers,
                operands,
            });
        }
        let length = first
            .find(if first.starts_with('{') { '}' } else { ',' })
            .unwrap_or(first.len());
        let start = line.len() - first.len();
        Some(Self {
            results: start..start + length,
            opcode,
            modifiers,
            operands: &first[length..],
        })
    }
}

/// `32` for the type `u32` in an instruction where `b32` would do the same.
fn telling_part<'a>(opcode: &str, modifier: &'a str) -> &'a str {
    let classes: &[char] = if PTX_COPYING.contains(&opcode) {
        &['b', 'u', 's', 'f']
    } else if PTX_SIGNLESS.contains(&opcode) {
        &['b', 'u', 's']
    } else {
        &[]
    };
    // A narrow load extends by its sign.
    modifier
        .strip_prefix(classes)
        .filter(|width| ["32", "64"].contains(width))
        .unwrap_or(modifier)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",()[]{}<>+;*".contains(c)
}

/// Each name without its `%`, and the column of that `%`.
fn names(line: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    line.find_iter("%")
        .filter_map(|at| Some((at, name_at(&line[at + 1..])?)))
}

/// A parameter's name comes last in its item of the list, and a type's never does.
fn parameters(header: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    names(header).filter(|&(at, name)| {
        header[..at].ends_with(b" ") && matches!(header.get(at + 1 + name.len()), Some(b',' | b')'))
    })
}

fn hash(value: impl Hash) -> Fingerprint {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
