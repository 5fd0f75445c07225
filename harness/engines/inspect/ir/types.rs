//! Works out the kind and size of a kernel's parameters from their LLVM types.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::lexer::IrLexer;
use crate::engines::inspect::names::lossy;
use crate::ground::kernel::{Parameter, ParameterKind};

/// A type that nests deeper than this has no known size.
const NESTING_LIMIT: usize = 128;

/// The address space of shared memory on NVPTX, AMDGPU and SPIR alike.
const SHARED_SPACE: u64 = 3;

#[derive(Clone, Copy)]
struct IrType {
    kind: ParameterKind,
    layout: Option<Layout>,
}

#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
}

impl Layout {
    /// The layout of a struct once `field` is appended. `None` on overflow, as in the two methods below.
    fn with_field(self, field: Self, is_packed: bool) -> Option<Self> {
        let alignment = if is_packed { 1 } else { field.alignment };
        let offset = self.size.checked_next_multiple_of(alignment)?;
        Some(Self {
            size: offset.checked_add(field.size)?,
            alignment: self.alignment.max(alignment),
        })
    }

    fn padded(self) -> Option<Self> {
        let size = self.size.checked_next_multiple_of(self.alignment)?;
        Some(Self { size, ..self })
    }

    fn repeated(self, count: u64) -> Option<Self> {
        let size = self.size.checked_mul(count)?;
        Some(Self { size, ..self })
    }
}

#[derive(Default)]
pub struct Types<'a> {
    pub text: &'a [u8],
    pub triple: String,
    pub data_layout: String,
    /// Where each named type's definition starts.
    pub definitions: FxHashMap<Cow<'a, [u8]>, usize>,
    layouts: FxHashMap<usize, Option<Layout>>,
}

const OPAQUE: IrType = IrType {
    kind: ParameterKind::Aggregate,
    layout: None,
};

fn scalar(kind: ParameterKind, bytes: u64) -> IrType {
    IrType {
        kind,
        layout: bytes
            .checked_next_power_of_two()
            .map(|size| Layout { size, alignment: size }),
    }
}

impl<'a> Types<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// The parameters in the list whose opening parenthesis ends at `start`.
    pub fn parameters(&mut self, start: usize) -> Option<Vec<Parameter>> {
        let mut lexer = IrLexer::new(self.text, start).ok()?;
        let mut parameters = Vec::new();
        while !matches!(lexer.next.text, b")" | b"...") {
            let mut parameter = self.parameter(&mut lexer)?;
            while !matches!(lexer.next.text, b"," | b")") {
                if matches!(lexer.next.text, b"byval" | b"byref") {
                    let mut inside = lexer.clone();
                    inside.advance().ok()?;
                    expect(&mut inside, b"(")?;
                    parameter = Parameter {
                        kind: ParameterKind::Aggregate,
                        ..self.parameter(&mut inside)?
                    };
                }
                skip_group(&mut lexer)?;
            }
            lexer.eat(b",").ok()?;
            parameters.push(parameter);
        }
        Some(parameters)
    }

    fn parameter(&mut self, lexer: &mut IrLexer<'a>) -> Option<Parameter> {
        let start = lexer.next.start;
        let IrType { kind, layout } = self.parse(lexer, 0)?;
        Some(Parameter {
            kind,
            size: layout.map(|layout| layout.size),
            spelling: lossy(&self.text[start..lexer.consumed]),
        })
    }

    fn parse(&mut self, lexer: &mut IrLexer<'a>, depth: usize) -> Option<IrType> {
        // With typed pointers, an image or a sampler is a pointer to a type of this name.
        let is_handle = lexer.next.text.starts_with(b"%opencl.") || lexer.next.text.starts_with(b"%spirv.");
        let mut found = if depth < NESTING_LIMIT {
            self.base(lexer, depth + 1)?
        } else {
            skip_group(lexer)?;
            OPAQUE
        };
        loop {
            match lexer.next.text {
                b"(" => {
                    skip_group(lexer)?;
                    found = OPAQUE;
                }
                b"*" | b"addrspace" => {
                    found = self.pointer(lexer)?;
                    expect(lexer, b"*")?;
                    if is_handle {
                        found.kind = ParameterKind::Aggregate;
                    }
                }
                _ => return Some(found),
            }
        }
    }

    fn base(&mut self, lexer: &mut IrLexer<'a>, depth: usize) -> Option<IrType> {
        let token = lexer.advance().ok()?;
        let layout = match token.text {
            b"ptr" => return self.pointer(lexer),
            b"half" => return Some(scalar(ParameterKind::Float, 2)),
            b"bfloat" => return Some(scalar(ParameterKind::BFloat, 2)),
            b"float" => return Some(scalar(ParameterKind::Float, 4)),
            b"double" => return Some(scalar(ParameterKind::Float, 8)),
            b"fp128" => return Some(scalar(ParameterKind::Float, 16)),
            [b'i', bits @ ..] => {
                let bits = str::from_utf8(bits).ok()?.parse().ok()?;
                return Some(self.integer(bits));
            }
            b"{" => self.fields(lexer, depth, false)?,
            b"<" if lexer.eat(b"{").ok()? => {
                let layout = self.fields(lexer, depth, true)?;
                expect(lexer, b">")?;
                layout
            }
            b"<" => {
                let packed = self.sequence(lexer, depth, b">")?;
                packed.and_then(|packed| scalar(ParameterKind::Aggregate, packed.size).layout)
            }
            b"[" => self.sequence(lexer, depth, b"]")?,
            // What a pointer points to does not matter, and may be the type that is being laid out.
            [b'%', ..] if matches!(lexer.next.text, b"*" | b"addrspace") => None,
            [b'%', ..] => self.named(&token.value(), depth),
            [b'a'..=b'z', ..] => None,
            _ => return None,
        };
        Some(IrType {
            kind: ParameterKind::Aggregate,
            layout,
        })
    }

    fn integer(&self, bits: u64) -> IrType {
        let mut integer = scalar(ParameterKind::Integer, bits.div_ceil(8));
        let aligns_wide = self.data_layout.contains("i128:128") || self.triple.starts_with("nvptx");
        if let Some(layout) = &mut integer.layout {
            layout.alignment = layout.alignment.min(if aligns_wide { 16 } else { 8 });
        }
        integer
    }

    /// Reads the address space, if one follows.
    fn pointer(&self, lexer: &mut IrLexer) -> Option<IrType> {
        let mut space = 0;
        if lexer.eat(b"addrspace").ok()? {
            expect(lexer, b"(")?;
            space = lexer.advance().ok()?.number().unwrap_or(0);
            expect(lexer, b")")?;
        }
        let kind = if space == SHARED_SPACE {
            ParameterKind::SharedPointer
        } else {
            ParameterKind::Pointer
        };
        Some(scalar(kind, self.pointer_bits(space) / 8))
    }

    fn pointer_bits(&self, space: u64) -> u64 {
        let stated = |prefix: &str| {
            let sizes = self
                .data_layout
                .split('-')
                .find_map(|entry| entry.strip_prefix(prefix))?;
            sizes.split(':').next()?.parse::<u64>().ok()
        };
        let by_default = match self.triple.split('-').next() {
            Some("nvptx" | "spir" | "spirv32" | "r600") => 32,
            Some("amdgcn") if matches!(space, 2 | 3 | 5 | 6) => 32,
            _ => 64,
        };
        stated(&format!("p{space}:"))
            .or_else(|| stated("p:"))
            .unwrap_or(by_default)
    }

    /// Reads an array or a vector. `None` if it is malformed, and `Some(None)` if its size is not known.
    fn sequence(&mut self, lexer: &mut IrLexer<'a>, depth: usize, closing: &[u8]) -> Option<Option<Layout>> {
        let is_scalable = lexer.eat(b"vscale").ok()? && lexer.eat(b"x").ok()?;
        let length = lexer.advance().ok()?.number()?;
        expect(lexer, b"x")?;
        // The elements of a vector of `i1` are bits, whose packing differs by target.
        let is_mask = closing == b">" && lexer.next.text == b"i1";
        let element = self.parse(lexer, depth)?.layout;
        expect(lexer, closing)?;
        if is_scalable || is_mask {
            return Some(None);
        }
        Some(element.and_then(|element| element.repeated(length)))
    }

    /// Reads a struct. `None` if it is malformed, and `Some(None)` if its size is not known.
    fn fields(&mut self, lexer: &mut IrLexer<'a>, depth: usize, is_packed: bool) -> Option<Option<Layout>> {
        let mut whole = Some(Layout { size: 0, alignment: 1 });
        while !lexer.eat(b"}").ok()? {
            let field = self.parse(lexer, depth)?.layout;
            whole = whole.and_then(|whole| whole.with_field(field?, is_packed));
            lexer.eat(b",").ok()?;
        }
        Some(whole.and_then(Layout::padded))
    }

    fn named(&mut self, name: &[u8], depth: usize) -> Option<Layout> {
        let start = *self.definitions.get(name)?;
        if let Some(&known) = self.layouts.get(&start) {
            return known;
        }
        // Ends the walk of a type that holds itself.
        self.layouts.insert(start, None);
        let layout = self.parse(&mut IrLexer::new(self.text, start).ok()?, depth)?.layout;
        self.layouts.insert(start, layout);
        layout
    }
}

fn expect(lexer: &mut IrLexer, text: &[u8]) -> Option<()> {
    lexer.eat(text).ok()?.then_some(())
}

/// Skips one token, and if it opens a bracket, all up to the closing one.
fn skip_group(lexer: &mut IrLexer) -> Option<()> {
    let mut depth = 0;
    loop {
        let token = lexer.advance().ok()?;
        if token.text.is_empty() {
            return None;
        }
        depth += token.nesting();
        if depth <= 0 {
            return Some(());
        }
    }
}
