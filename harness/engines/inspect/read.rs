//! Tells a file's format from its content, and hands it to that format's reader.

use std::borrow::Cow;
use std::path::PathBuf;

use super::embedded::Container;
use super::module::{Format, Module};
use super::tools::Tools;
use super::{amdgpu, disassemblers, elf, ir, ptx, spirv};
use crate::ground::diagnostic::{Diagnostic, Text};
use crate::ground::process;

/// The largest module that is read, in bytes.
pub const SIZE_LIMIT: usize = 2 << 30;

const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("the file is larger than the limit of {} GiB", SIZE_LIMIT >> 30)]
    TooLarge,
    #[error("unknown format: this is not LLVM IR, bitcode, PTX, AMDGPU assembly, SPIR-V or ELF")]
    Unknown,
    #[error("this is {0}")]
    Container(&'static str),
    #[error("truncated or damaged {format}: {}", damage.cause)]
    Damaged { format: Format, damage: Damage },
    #[error("disassembling {format} needs {tool}, which is not on PATH")]
    NoDisassembler { format: Format, tool: &'static str },
    #[error("truncated or damaged {format}, or too new for {}: {message}", tool.display())]
    Undecodable {
        format: Format,
        tool: PathBuf,
        message: String,
    },
    #[error("reading this AMDGPU assembly needs llvm-mc, which is not on PATH: {0}")]
    NoAssembler(Damage),
    #[error("this AMDGPU assembly cannot be assembled: {0}")]
    Unassembled(Damage),
    #[error("bans and counts cannot be checked: {0}")]
    UnknownNames(Box<ReadError>),
    #[error("{0}")]
    BrokenAssembler(String),
    #[error(transparent)]
    Process(#[from] process::Error),
}

/// Why a reader gave up.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Damage {
    pub cause: String,
    /// Where, in a text format.
    pub offset: Option<usize>,
}

impl Damage {
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            offset: None,
        }
    }

    pub(super) fn at(offset: usize, cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            offset: Some(offset),
        }
    }

    pub(super) fn of(self, format: Format) -> ReadError {
        ReadError::Damaged { format, damage: self }
    }
}

impl ReadError {
    pub fn diagnostic(&self, module: Text) -> Diagnostic {
        let diagnostic = Diagnostic::new(format!("{}: {self}", module.name));
        match self.offset() {
            Some(offset) => diagnostic.at(module, offset..offset + 1, ""),
            None => diagnostic,
        }
    }

    fn offset(&self) -> Option<usize> {
        match self {
            Self::Damaged { format, damage } if format.is_text() => damage.offset,
            Self::NoAssembler(damage) | Self::Unassembled(damage) => damage.offset,
            Self::UnknownNames(cause) => cause.offset(),
            _ => None,
        }
    }
}

/// The offset of a text's first character, which is past any byte-order mark.
pub fn text_start(text: &[u8]) -> usize {
    if text.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 }
}

pub fn detect(bytes: &[u8]) -> Result<Format, ReadError> {
    if let Some(container) = Container::detect(bytes) {
        return Err(ReadError::Container(container.with_advice()));
    }
    match bytes {
        [] => Err(ReadError::Empty),
        _ if bytes.len() > SIZE_LIMIT => Err(ReadError::TooLarge),
        _ if BITCODE_MAGICS.iter().any(|magic| bytes.starts_with(magic)) => Ok(Format::Bitcode),
        [0x7f, b'E', b'L', b'F', ..] => Ok(elf::format(bytes)),
        _ if spirv::is_binary(bytes) => Ok(Format::Spirv),
        _ if ptx::is_ptx(bytes) => Ok(Format::Ptx),
        _ if spirv::is_assembly(bytes) => Ok(Format::SpirvAssembly),
        _ if ir::is_ir(bytes) => Ok(Format::LlvmIr),
        _ if amdgpu::is_assembly(bytes) => Ok(Format::AmdgpuAssembly),
        _ => Err(ReadError::Unknown),
    }
}

impl<'a> Module<'a> {
    /// Only bitcode, and AMDGPU assembly that is not a compiler's, need a tool.
    pub fn read(bytes: &'a [u8], tools: &Tools) -> Result<Self, ReadError> {
        let format = detect(bytes)?;
        if format == Format::AmdgpuAssembly {
            return Ok(Module {
                text: Some(Cow::Borrowed(bytes)),
                ..amdgpu::read_assembly(bytes, tools)?
            });
        }
        if format != Format::Bitcode {
            return Self::parse(format, bytes);
        }
        let text = disassemblers::bitcode(bytes, tools)?;
        let module = ir::read(&text).map_err(|damage| damage.of(format))?;
        Ok(Module {
            format,
            text: Some(Cow::Owned(text)),
            ..module
        })
    }

    pub(super) fn parse(format: Format, bytes: &'a [u8]) -> Result<Self, ReadError> {
        let module = match format {
            Format::LlvmIr | Format::Bitcode => ir::read(bytes),
            Format::Ptx => ptx::read(bytes),
            Format::AmdgpuAssembly => amdgpu::read_plain(bytes),
            Format::Spirv => spirv::read_binary(bytes),
            Format::SpirvAssembly => spirv::read_assembly(bytes),
            Format::Cubin | Format::AmdgpuCodeObject | Format::HostElf => elf::read(bytes),
        };
        let mut module: Self = module.map_err(|damage| damage.of(format))?;
        // All that can be searched in a host file is the names and strings among its bytes.
        if format.is_text() || format == Format::HostElf {
            module.text = Some(Cow::Borrowed(bytes));
        }
        Ok(module)
    }

    /// Gives binary SPIR-V or an AMDGPU code object, read from `bytes`, the text that some rules search.
    pub fn disassemble(&mut self, bytes: &[u8], tools: &Tools) -> Result<(), ReadError> {
        let format = self.format;
        let text = match format {
            Format::Spirv => disassemblers::spirv(bytes, tools)?,
            Format::AmdgpuCodeObject => {
                let text = disassemblers::amdgpu(format, bytes, &[], tools)?;
                amdgpu::read_disassembly(&text, b"", self);
                amdgpu::without_symbol_table(text)
            }
            _ if amdgpu::has_unassembled_code(self) => return amdgpu::assemble_for_names(bytes, self, tools),
            _ => return Ok(()),
        };
        self.text = Some(Cow::Owned(text));
        Ok(())
    }
}
