//! The values of one function of an output: where each is defined, and what it computes whatever its name is.
//!
//! May depend on `instruction`, on `functions`, and on the matcher's `Listing`, which gives the function's scope.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use bstr::ByteSlice;

use super::instruction::LineInstruction;
use crate::engines::functions::FunctionSyntax;
use crate::engines::functions::mlir::opens_region;
use crate::engines::functions::mlir_values::RegionNames;
use crate::engines::functions::names::name_at;
use crate::engines::matcher::{Language, Listing};
use crate::ground::diagnostic::Span;
use crate::ground::lines::line_spans;

/// Instructions that pass their operand on. Which of them appear depends on the version of LLVM.
const COPIES: [&str; 5] = ["bitcast", "addrspacecast", "freeze", "cvta", "mov"];
const COMMUTATIVE: [&str; 7] = ["add", "mul", "and", "or", "xor", "fadd", "fmul"];
/// What a compiler has proved or assumes of a value. It changes with each version, and the value does not.
const HINTS: &str = "nsw nuw nusw exact inbounds disjoint nneg samesign fast contract nnan ninf nsz arcp afn reassoc \
    noundef nonnull nocapture noalias readonly writeonly readnone signext zeroext nofree immarg spir_func";
/// These hints take the next word with them.
const HINTS_WITH_A_VALUE: [&str; 4] = ["align", "dereferenceable", "dereferenceable_or_null", "captures"];

/// Equal for two values that are computed in the same way from the same parameters and constants.
pub type Fingerprint = u64;

#[derive(Default)]
pub struct FunctionValues<'a> {
    /// By bare name, the lines that define it. A register may be written more than once.
    definitions: HashMap<&'a [u8], Vec<Span>>,
    /// The offsets of the names that are being defined.
    defining: HashSet<usize>,
    mentioned: HashSet<&'a [u8]>,
    fingerprints: HashMap<&'a [u8], Fingerprint>,
    /// How many values have each fingerprint, copies aside.
    counts: HashMap<Fingerprint, usize>,
}

impl<'a> FunctionValues<'a> {
    /// `function` is a number that `output` gave.
    pub fn read(output: &Listing<'a>, function: usize) -> Self {
        let scope = output.scope_span(function);
        if output.language() == Language::Mlir {
            return Self::read_mlir(output.text, scope);
        }
        let bounds = output.bounds(function);
        let has_parameters = bounds.is_some_and(|it| it.syntax == FunctionSyntax::Ir && it.body.is_some());
        let mut values = Self::default();
        let mut block: Option<(&[u8], Fingerprint)> = None;
        for (line, span) in lines_in(output.text, scope.clone()) {
            values.mentioned.extend(names(line).map(|(_, name)| name));
            if has_parameters && span.start == scope.start {
                values.read_parameters(line, &span);
                continue;
            }
            if let Some(label) = name_at(line)
                && line[label.len()..].starts_with(b":")
            {
                values.close_block(block);
                block = Some((label, 0));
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

    /// With no dialect known, all the text of an operation counts, and the order of its operands.
    fn read_mlir(text: &'a [u8], scope: Span) -> Self {
        let mut values = Self::default();
        let mut visible = RegionNames::<Fingerprint>::new();
        for (line, span) in lines_in(text, scope) {
            if line.trim_ascii().is_empty() {
                continue;
            }
            visible.enter(line);
            let has_arguments = opens_region(line) || line.trim_ascii_start().starts_with(b"^");
            let mut hasher = DefaultHasher::new();
            let mut defined = Vec::new();
            let mut hashed = line.len() - line.trim_ascii_start().len();
            for (column, name) in names(line) {
                values.mentioned.insert(name);
                line.get(hashed..column).hash(&mut hasher);
                hashed = column + 1 + name.len();
                match visible.get(name) {
                    Some(operand) if !visible.is_result(column) => operand.hash(&mut hasher),
                    _ if has_arguments || visible.is_result(column) => defined.push((column, name)),
                    _ => {}
                }
            }
            line[hashed..].trim_ascii_end().hash(&mut hasher);
            for (position, (column, name)) in defined.into_iter().enumerate() {
                let fingerprint = hash((hasher.finish(), position));
                visible.insert(name, column, fingerprint);
                values.define(name, column, &span);
                values.set_fingerprint(name, fingerprint);
            }
        }
        // A name that sibling regions share stands for no one value.
        values
            .fingerprints
            .retain(|name, _| values.definitions[name].len() == 1);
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

    fn read_parameters(&mut self, header: &'a [u8], span: &Span) {
        for (position, (column, name)) in parameters(header).enumerate() {
            self.define(name, column, span);
            self.set_fingerprint(name, hash(("parameter", position)));
        }
    }

    /// Returns 0 for a copy, and for a line that is no instruction.
    fn read_line(&mut self, line: &'a [u8], span: &Span) -> Fingerprint {
        let Some(instruction) = LineInstruction::read(line) else {
            return 0;
        };
        let mut operands = self.operands(&instruction);
        if COMMUTATIVE.contains(&instruction.opcode) {
            operands.sort_unstable();
        }
        let copied = self.copied(&instruction);
        let fingerprint = hash((instruction.opcode, &instruction.modifiers, &operands));
        for (position, (column, name)) in names(&line[..instruction.results.end]).enumerate() {
            if column < instruction.results.start {
                continue;
            }
            self.define(name, column, span);
            if let Some(original) = copied {
                self.fingerprints.entry(name).or_insert(original);
            } else {
                self.set_fingerprint(name, hash((fingerprint, position)));
            }
        }
        if copied.is_some() { 0 } else { fingerprint }
    }

    /// The value that `instruction` passes on, if it is a copy.
    fn copied(&self, instruction: &LineInstruction) -> Option<Fingerprint> {
        if !COPIES.contains(&instruction.opcode) {
            return None;
        }
        names(instruction.operands.as_bytes()).find_map(|(_, name)| self.fingerprint(name))
    }

    /// Every word counts, but for those that differ between versions of LLVM while the value stays the same.
    fn operands(&self, instruction: &LineInstruction) -> Vec<Fingerprint> {
        let words = instruction.operands.split(is_separator);
        let mut words = words.filter(|word| !word.is_empty()).peekable();
        let mut operands = Vec::new();
        while let Some(word) = words.next() {
            let is_operand = word.starts_with(|c: char| c.is_ascii_digit() || "%@-".contains(c));
            // The type before a name is left out, because versions of LLVM spell a pointer's type differently.
            let next = words.peek().copied().unwrap_or_default();
            let is_type = !is_operand && (next.starts_with(['%', '@']) || next == "addrspace");
            let is_hint = word.starts_with(['!', '#']) || HINTS.split(' ').any(|hint| hint == word);
            if HINTS_WITH_A_VALUE.contains(&word) {
                words.next();
            } else if let Some(name) = word.strip_prefix('%') {
                if let Some(fingerprint) = self.fingerprint(name.as_bytes()) {
                    operands.push(fingerprint);
                } else if instruction.opcode == "mov" {
                    // A special register. Any other name not defined above is a type, a block or a loop's value.
                    operands.push(hash(word));
                }
            } else if let Some(global) = word.strip_prefix('@') {
                // An intrinsic's name ends in its pointer types.
                operands.push(hash(global.split(".p0").next()));
            } else if !is_hint && !is_type {
                operands.push(hash(word));
            }
        }
        operands
    }
}

/// Each line of `scope`, with its place in `text`.
fn lines_in(text: &[u8], scope: Span) -> impl Iterator<Item = (&[u8], Span)> {
    line_spans(&text[scope.clone()]).map(move |line| {
        let span = scope.start + line.start..scope.start + line.end;
        (&text[span.clone()], span)
    })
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
