//! Reads what `llvm-objdump --disassemble --reloc --syms` prints for a code object.

use std::ops::Range;

use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::CodeReader;
use super::flow::{CodeAddress, MachineInstruction};
use super::lines::statements;
use super::written::WrittenPlaces;
use crate::engines::inspect::module::{Expansion, Module, SymbolBinding, SymbolKind};
use crate::engines::inspect::names::lossy;

/// The most bytes that LLVM puts between reading the program counter and adding to it.
const LONGEST_GAP: u64 = 12;

enum ListingLine<'a> {
    /// `0000000000000100 g     F .text 0000000000000008 .hidden f`
    TableEntry {
        section: &'a [u8],
        /// Empty if the symbol has no size.
        extent: Range<u64>,
        name: &'a [u8],
    },
    Section(&'a [u8]),
    /// `<name>:`
    Symbol(&'a [u8]),
    /// `; /folder/<stdin>:12`. There is no number for a line of another file.
    SourceLine(Option<usize>),
    Code(ListedCode<'a>),
    /// `R_AMDGPU_REL32_LO f+0x4`, which belongs to the code before it.
    Relocation {
        kind: &'a [u8],
        symbol: &'a [u8],
        addend: u64,
    },
}

/// `s_add_u32 s4, s4, 0x10 // 000000000164: 8004FF04 00000010`
struct ListedCode<'a> {
    text: &'a [u8],
    address: u64,
    /// The last word of the encoding, which holds any offset or literal.
    last_word: u32,
}

impl ListedCode<'_> {
    /// Words that are no known instruction are listed as a directive, such as `.long`.
    fn is_decoded(&self) -> bool {
        self.text.first().is_some_and(u8::is_ascii_alphabetic)
    }
}

/// The names of the function at each address of each section.
type FunctionStarts<'a> = FxHashMap<(&'a [u8], u64), Vec<&'a [u8]>>;

/// The addresses that each symbol covers.
type Extents<'a> = FxHashMap<&'a [u8], Range<u64>>;

fn hex(digits: &[u8]) -> Option<u64> {
    u64::from_str_radix(digits.trim_ascii().to_str().ok()?, 16).ok()
}

impl<'a> ListingLine<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        if let Some(name) = line.strip_prefix(b"Disassembly of section ") {
            return Some(Self::Section(name.strip_suffix(b":")?));
        }
        if let [b'<', name @ .., b'>', b':'] = line {
            return Some(Self::Symbol(name));
        }
        if line.starts_with(b";") {
            let number = line.rsplit_once_str("<stdin>:").map(|(_, number)| lossy(number));
            return Some(Self::SourceLine(number.and_then(|number| number.parse().ok())));
        }
        // An older llvm-objdump gives a relocation an address too, but indents it.
        if !line.starts_with(b"\t")
            && let Some(address) = line.get(..16).and_then(hex)
        {
            let (place, rest) = line.split_once_str("\t")?;
            let section = place.fields().last()?;
            let name = rest.fields().last()?;
            let extent = address..address.saturating_add(hex(rest.fields().next()?)?);
            return Some(Self::TableEntry { section, extent, name });
        }
        if let Some((text, comment)) = line.split_once_str("//") {
            let (address, encoding) = comment.split_once_str(":")?;
            return Some(Self::Code(ListedCode {
                text: text.trim_ascii(),
                address: hex(address)?,
                last_word: encoding.fields().map_while(hex).last()? as u32,
            }));
        }
        let (_, relocation) = line.split_once_str("R_AMDGPU_")?;
        let (kind, value) = relocation.split_once_str("\t")?;
        let (symbol, addend) = value.rsplit_once_str("+0x").unwrap_or((value, b"0"));
        Some(Self::Relocation {
            kind,
            symbol,
            addend: hex(addend)?,
        })
    }
}

fn listing_lines(listing: &[u8]) -> impl Iterator<Item = ListingLine<'_>> {
    listing.lines().filter_map(ListingLine::parse)
}

/// Fills in the module's code. `source` is the text that was assembled, or empty.
pub fn read(listing: &[u8], source: &[u8], module: &mut Module) {
    let mut functions: FxHashSet<_> = module.kernels.iter().map(|kernel| kernel.name.clone()).collect();
    let mut untyped_globals = FxHashSet::default();
    let mut variables = FxHashSet::default();
    for symbol in &module.symbols {
        if symbol.kind == SymbolKind::Function {
            functions.insert(symbol.name.clone());
        } else if symbol.binding == SymbolBinding::Exported {
            untyped_globals.insert(symbol.name.clone());
        }
        if symbol.kind == SymbolKind::Variable {
            variables.insert(symbol.name.clone());
        }
    }
    let mut extents = Extents::default();
    let mut addresses = AddressReader {
        starts: function_starts(listing, &functions),
        section: b"",
        program_counter: 0,
    };
    let mut code = CodeReader::default();
    let mut users = FxHashMap::default();
    let mut written = WrittenPlaces::new(source);
    let mut lines = listing_lines(listing).peekable();
    while let Some(line) = lines.next() {
        if let ListingLine::Code(listed) = &line
            && let Some(names) = addresses.starts.get(&(addresses.section, listed.address))
        {
            note_running_on(&mut code, names[0], &extents);
            names.iter().for_each(|name| code.begin_function(name));
        }
        match line {
            ListingLine::TableEntry { extent, name, .. } => {
                extents.insert(name, extent);
            }
            ListingLine::Section(name) => {
                code.end_function();
                addresses.section = name;
            }
            ListingLine::Symbol(name) => {
                if functions.contains(&lossy(name)) {
                    note_running_on(&mut code, name, &extents);
                    code.end_function();
                } else if variables.contains(&lossy(name)) && !code.is_between_functions() {
                    // llvm-objdump lists what follows as data.
                    code.undecoded();
                } else if untyped_globals.contains(&lossy(name)) && code.is_between_functions() {
                    code.begin_function(name);
                } else {
                    code.label(name);
                }
            }
            ListingLine::SourceLine(number) => written.enter_line(number),
            ListingLine::Code(listed) if !listed.is_decoded() => code.undecoded(),
            ListingLine::Code(listed) => {
                let span = written.next_instruction().unwrap_or_default();
                if !span.is_empty() && !written.expands(span.clone()) {
                    // It may have been written under another name.
                    code.spelling(&source[span.clone()].to_ascii_lowercase(), span.clone());
                }
                for statement in statements(listed.text) {
                    let mut instruction = MachineInstruction {
                        mnemonic: statement.word,
                        operands: statement.operands,
                        address: Some(listed.address),
                        target: None,
                    };
                    instruction.target = addresses.target(&instruction, &listed, lines.peek());
                    code.instruction(instruction, span.clone());
                }
            }
            ListingLine::Relocation { symbol, .. } => {
                users.entry(symbol).or_insert(code.function());
            }
        }
    }
    code.finish(module);
    for symbol in &mut module.symbols {
        if let Some(&Some(user)) = users.get(symbol.name.as_bytes()) {
            symbol.user = Some(module.functions[user].clone());
        }
    }
}

/// A compiler's function that ends in `unreachable` has no last jump either, but its size ends before `next`.
fn note_running_on<'a>(code: &mut CodeReader<'a>, next: &'a [u8], extents: &Extents) {
    if let Some(open) = code.open_function().and_then(|name| extents.get(name))
        && let Some(following) = extents.get(next)
        && (open.is_empty() || open.contains(&following.start))
    {
        code.run_on_into(next);
    }
}

pub fn without_symbol_table(mut listing: Vec<u8>) -> Vec<u8> {
    if let Some(start) = listing.find("SYMBOL TABLE:") {
        let end = listing[start..]
            .find("\nDisassembly of section ")
            .map_or(listing.len(), |length| start + length);
        listing.drain(start..end);
    }
    listing
}

/// The instructions alone. Each comes again without the suffix of its encoding, as people write it.
pub fn expansion(listing: &[u8], source: &[u8]) -> Expansion {
    let mut expansion = Expansion::default();
    let mut written = WrittenPlaces::new(source);
    for line in listing_lines(listing) {
        match line {
            ListingLine::SourceLine(number) => written.enter_line(number),
            ListingLine::Code(listed) if !listed.is_decoded() => expansion.push_line(listed.text, None),
            ListingLine::Code(listed) => {
                let place = written.next_instruction();
                expansion.push_line(listed.text, place.clone());
                for suffix in ["_e32 ", "_e64 "] {
                    if listed.text.contains_str(suffix) {
                        expansion.push_line(&listed.text.replace(suffix, " "), place.clone());
                    }
                }
            }
            _ => {}
        }
    }
    expansion
}

/// The disassembly shows only one name for each address, and a stripped file has no table.
fn function_starts<'a>(listing: &'a [u8], functions: &FxHashSet<String>) -> FunctionStarts<'a> {
    let mut starts = FunctionStarts::default();
    let mut section = &b""[..];
    let mut function = None;
    for line in listing_lines(listing) {
        match line {
            ListingLine::TableEntry { section, extent, name } if functions.contains(&lossy(name)) => {
                starts.entry((section, extent.start)).or_default().push(name);
            }
            ListingLine::Section(name) => section = name,
            ListingLine::Symbol(name) if functions.contains(&lossy(name)) => function = Some(name),
            ListingLine::Code(listed) => {
                if let Some(name) = function.take() {
                    starts.entry((section, listed.address)).or_insert_with(|| vec![name]);
                }
            }
            _ => {}
        }
    }
    starts
}

/// Works out the addresses that instructions state relative to their own.
struct AddressReader<'a> {
    starts: FunctionStarts<'a>,
    section: &'a [u8],
    /// What the latest `s_getpc_b64` gave.
    program_counter: u64,
}

impl<'a> AddressReader<'a> {
    fn target(
        &mut self,
        instruction: &MachineInstruction,
        listed: &ListedCode,
        next: Option<&ListingLine<'a>>,
    ) -> Option<CodeAddress<'a>> {
        let after_first_word = listed.address.wrapping_add(4);
        if matches!(instruction.mnemonic, b"s_getpc_b64" | b"s_get_pc_i64") {
            self.program_counter = after_first_word;
        }
        if !instruction.is_relative_jump() && !instruction.is_scalar_addition() {
            return None;
        }
        if let Some(&ListingLine::Relocation { kind, symbol, addend }) = next {
            if kind.starts_with(b"GOTPCREL") {
                return Some(CodeAddress::InOffsetTable(symbol));
            }
            // A local function is given as an offset into its section.
            let offset = addend.wrapping_add(self.program_counter).wrapping_sub(after_first_word);
            let local = self.starts.get(&(symbol, offset)).map(|names| names[0]);
            return Some(CodeAddress::Named(local.unwrap_or(symbol)));
        }
        let address = if instruction.is_relative_jump() {
            after_first_word.wrapping_add_signed(4 * i64::from(listed.last_word as i16))
        } else if listed.address.wrapping_sub(self.program_counter) <= LONGEST_GAP {
            self.program_counter
                .wrapping_add_signed(i64::from(listed.last_word as i32))
        } else {
            return None;
        };
        match self.starts.get(&(self.section, address)) {
            // A loop may start at a function's first instruction, and no call is made on a condition.
            Some(names) if !instruction.mnemonic.starts_with(b"s_cbranch") => Some(CodeAddress::Named(names[0])),
            _ => Some(CodeAddress::Numbered(address)),
        }
    }
}
