//! Turns the tree of a PTX module into a [`Program`].
//!
//! An instruction that cannot be decoded becomes an op that says so, since it matters only if a thread reaches it.

mod collective;
mod compute;
mod control;
mod deciding;
mod function;
mod globals;
mod matrix;
mod memory;
mod operands;
mod ranks;
mod scopes;

use rustc_hash::FxHashMap;

use self::function::FunctionDecoder;
use self::globals::Globals;
use super::Stop;
use super::lanes::WARP_SIZE;
use super::program::{Program, Source};
use crate::engines::inspect::ptx::PtxTree;

/// Why an instruction cannot run.
enum DecodeRefusal {
    NotImplemented,
    /// It needs this, which the emulator lacks.
    Needs(String),
    /// If the modifiers are all known, the instruction is malformed. If not, it may be a newer form.
    WrongOperands,
    /// No assembler would take it.
    Malformed(String),
}

type Decoded<T = ()> = Result<T, DecodeRefusal>;

/// What all the functions of a module add to.
struct ModuleDecoder<'a> {
    program: Program,
    globals: Globals<'a>,
    constants: FxHashMap<u64, u32>,
}

pub fn decode(text: &str) -> Result<Program, Stop> {
    let tree = PtxTree::read(text).map_err(|damage| Stop::failure(format!("the PTX cannot be read: {damage}")))?;
    if tree.address_bits != Some(64) {
        return Err(Stop::Unsupported("the emulator runs only 64-bit PTX".into()));
    }
    let mut program = Program {
        text: text.to_owned(),
        files: tree.files.clone(),
        ..Program::default()
    };
    let globals = Globals::declare(&tree, &mut program).map_err(|refusal| match refusal {
        DecodeRefusal::Malformed(cause) => Stop::failure(cause),
        refusal => Stop::Unsupported(refusal.reason("a variable's initialiser")),
    })?;
    let mut module = ModuleDecoder {
        program,
        globals,
        constants: FxHashMap::default(),
    };
    module.constant(0);
    for (index, definition) in tree.definitions.iter().enumerate() {
        module.program.functions[index] = FunctionDecoder::decode(&mut module, definition);
    }
    Ok(module.program)
}

impl ModuleDecoder<'_> {
    fn constant(&mut self, value: u64) -> Source {
        let constants = &mut self.program.constants;
        Source::Constant(*self.constants.entry(value).or_insert_with(|| {
            constants.push([value; WARP_SIZE]);
            constants.len() as u32 - 1
        }))
    }
}

impl DecodeRefusal {
    fn reason(self, what: &str) -> String {
        match self {
            Self::NotImplemented | Self::WrongOperands => format!("the emulator does not implement {what}"),
            Self::Needs(need) => format!("the emulator does not have {need}"),
            Self::Malformed(cause) => cause,
        }
    }
}

/// For a modifier or an operand that is missing, or of a form that is not known.
fn known<T>(found: Option<T>) -> Decoded<T> {
    found.ok_or(DecodeRefusal::NotImplemented)
}
