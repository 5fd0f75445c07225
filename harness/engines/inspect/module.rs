//! What a module holds, whatever its format. The readers fill it in and the rules look at it.

use std::borrow::Cow;
use std::fmt;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::amdgpu::StatedStack;
use super::budget::Usage;
use super::elf::Linkage;
use super::opcodes::Opcode;
use super::spirv::SpirvNeeds;
use super::tally::CodeTally;
use crate::ground::diagnostic::Span;
use crate::ground::kernel::Kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    LlvmIr,
    Bitcode,
    Ptx,
    AmdgpuAssembly,
    Spirv,
    SpirvAssembly,
    Cubin,
    AmdgpuCodeObject,
    HostElf,
}

#[derive(Debug)]
pub struct Module<'a> {
    pub format: Format,
    /// A triple, a processor or a memory model, as the format spells it.
    pub target: Option<String>,
    /// The processor alone, such as `sm_70` or `gfx90a`.
    pub architecture: Option<String>,
    /// Of the format; for LLVM IR, which has none, of the compiler that wrote it.
    pub version: Option<String>,
    pub kernels: Vec<Kernel>,
    pub symbols: Vec<Symbol>,
    /// What the kernels use, where the module itself says so.
    pub usage: Vec<Usage>,
    /// Only a host file that is linked has this.
    pub linkage: Option<Linkage>,
    /// Empty for the other formats.
    pub spirv_needs: SpirvNeeds,
    pub(super) opcodes: Vec<Opcode>,
    /// The names that `opcodes` refers to by index.
    pub(super) functions: Vec<String>,
    /// Empty where the reader cannot count instructions.
    pub(super) tally: CodeTally,
    pub(super) invalid_identifiers: Vec<Span>,
    /// The symbols with external linkage whose visibility keeps them from a loader.
    pub(super) hidden: FxHashSet<String>,
    /// What AMDGPU's metadata says. It becomes the figure `stack` once a kernel's calls are known to be bounded.
    pub(super) stated_stacks: Vec<StatedStack>,
    pub(super) expansion: Option<Expansion>,
    /// What spans point into: the file itself, or the disassembly of a binary one.
    pub(super) text: Option<Cow<'a, [u8]>>,
}

/// The instructions that llvm-mc made of a text, for bans to search too.
#[derive(Debug, Default)]
pub struct Expansion {
    pub text: Vec<u8>,
    /// For each line, its end in `text`, and what made it in the module's own text.
    origins: Vec<(usize, Option<Span>)>,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub binding: SymbolBinding,
    pub span: Option<Span>,
    /// The first function that refers to it, where it is undefined and the format tells.
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SymbolKind {
    Function,
    Variable,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolBinding {
    Exported,
    Internal,
    Undefined,
    /// Not defined here, and supplied by the driver.
    Supplied,
    /// Not defined here, and not needed: a weak reference, or a declaration that nothing uses.
    Optional,
}

impl Format {
    /// Whether a driver takes it as it is, with no link step that could still define a symbol.
    pub fn is_final_device_code(self) -> bool {
        !matches!(self, Self::LlvmIr | Self::Bitcode | Self::HostElf)
    }

    pub fn is_text(self) -> bool {
        matches!(
            self,
            Self::LlvmIr | Self::Ptx | Self::AmdgpuAssembly | Self::SpirvAssembly
        )
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::LlvmIr => "LLVM IR",
            Self::Bitcode => "LLVM bitcode",
            Self::Ptx => "PTX",
            Self::AmdgpuAssembly => "AMDGPU assembly",
            Self::Spirv => "SPIR-V",
            Self::SpirvAssembly => "SPIR-V assembly",
            Self::Cubin => "cubin",
            Self::AmdgpuCodeObject => "AMDGPU code object",
            Self::HostElf => "host ELF",
        })
    }
}

impl Module<'_> {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            target: None,
            architecture: None,
            version: None,
            kernels: Vec::new(),
            symbols: Vec::new(),
            usage: Vec::new(),
            linkage: None,
            spirv_needs: SpirvNeeds::default(),
            opcodes: Vec::new(),
            functions: Vec::new(),
            tally: CodeTally::default(),
            invalid_identifiers: Vec::new(),
            hidden: FxHashSet::default(),
            stated_stacks: Vec::new(),
            expansion: None,
            text: None,
        }
    }

    /// Whether it defines any function.
    pub fn has_code(&self) -> bool {
        let is_defined = |symbol: &&Symbol| matches!(symbol.binding, SymbolBinding::Exported | SymbolBinding::Internal);
        let mut defined = self.symbols.iter().filter(is_defined);
        !self.kernels.is_empty() || defined.any(|symbol| symbol.kind == SymbolKind::Function)
    }

    /// A binary module has this only after [`Module::disassemble`].
    pub fn text(&self) -> Option<&[u8]> {
        self.text.as_deref()
    }

    pub fn symbols_bound(&self, binding: SymbolBinding) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(move |symbol| symbol.binding == binding)
    }
}

impl Expansion {
    pub fn push_line(&mut self, line: &[u8], origin: Option<Span>) {
        self.text.extend(line);
        self.text.push(b'\n');
        self.origins.push((self.text.len(), origin));
    }

    pub fn origin_at(&self, offset: usize) -> Option<Span> {
        let line = self.origins.partition_point(|(end, _)| *end <= offset);
        let (_, origin) = self.origins.get(line)?;
        origin.clone()
    }
}

impl Symbol {
    pub(super) fn new(name: impl Into<String>, kind: SymbolKind, binding: SymbolBinding, span: Option<Span>) -> Self {
        Self {
            name: name.into(),
            kind,
            binding,
            span,
            user: None,
        }
    }
}

impl fmt::Display for SymbolKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Function => "function",
            Self::Variable => "variable",
            Self::Unknown => "symbol",
        })
    }
}
