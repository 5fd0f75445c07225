//! Tells what one function calls. A call takes its target from registers, so addresses are followed through them.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use rustc_hash::FxHashMap;

/// The calling convention's registers.
const RETURN_ADDRESS: u32 = 30;
const STACK_POINTER: &[u8] = b"s32";

/// No more places than this are followed at once, which keeps the time linear.
const PLACE_LIMIT: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CodeAddress<'a> {
    /// A function or a label.
    Named(&'a [u8]),
    /// The entry of the global offset table that holds this symbol's address.
    InOffsetTable(&'a [u8]),
    /// In a disassembly, an address at which no function starts.
    Numbered(u64),
    Caller,
}

#[derive(Clone, Copy)]
pub struct MachineInstruction<'a> {
    pub mnemonic: &'a [u8],
    pub operands: &'a [u8],
    /// Only a disassembly has this.
    pub address: Option<u64>,
    /// Where it branches to, or the address that it makes from the program counter.
    pub target: Option<CodeAddress<'a>>,
}

#[derive(Default)]
pub struct FunctionBody<'a> {
    pub instructions: Vec<MachineInstruction<'a>>,
    /// The index of the instruction after each label.
    pub labels: FxHashMap<&'a [u8], usize>,
    /// Whether the last instruction before any padding ends its path.
    pub has_ended: bool,
}

#[derive(Default)]
pub struct CallTargets<'a> {
    pub callees: BTreeSet<&'a [u8]>,
    pub has_unknown: bool,
}

/// Where the lower half of an address is kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AddressHolder<'a> {
    Scalar(u32),
    /// A vector register and its lane, to which scalars are spilled.
    Lane(&'a [u8], &'a [u8]),
}

type KnownAddresses<'a> = BTreeMap<AddressHolder<'a>, CodeAddress<'a>>;

impl<'a> MachineInstruction<'a> {
    pub fn is_relative_jump(&self) -> bool {
        self.mnemonic == b"s_branch" || self.mnemonic.starts_with(b"s_cbranch_") || self.is_relative_call()
    }

    pub fn is_scalar_addition(&self) -> bool {
        matches!(self.mnemonic, b"s_add_u32" | b"s_add_co_u32" | b"s_add_nc_u64")
    }

    /// Whether the next instruction is reached only by a jump.
    pub fn ends_path(&self) -> bool {
        self.mnemonic == b"s_branch" || self.mnemonic.starts_with(b"s_endpgm") || self.is_register_jump()
    }

    fn is_relative_call(&self) -> bool {
        matches!(self.mnemonic, b"s_call_b64" | b"s_call_i64")
    }

    fn is_register_call(&self) -> bool {
        matches!(self.mnemonic, b"s_swappc_b64" | b"s_swap_pc_i64")
    }

    fn is_register_jump(&self) -> bool {
        matches!(self.mnemonic, b"s_setpc_b64" | b"s_set_pc_i64")
    }

    fn operand(&self, index: usize) -> &'a [u8] {
        let operand = self.operands.split_str(",").nth(index);
        operand.unwrap_or_default().trim_ascii()
    }

    fn only_reads(&self) -> bool {
        let readers: [&[u8]; 3] = [b"s_cmp", b"s_bitcmp", b"s_store"];
        readers.iter().any(|start| self.mnemonic.starts_with(start)) || self.is_register_jump()
    }

    /// Whether it moves the stack pointer in a way that no prologue or epilogue does.
    pub fn may_allocate(&self) -> bool {
        if !self.operands.trim_ascii_start().starts_with(STACK_POINTER) {
            return false;
        }
        if self.operand(0) != STACK_POINTER || self.only_reads() {
            return false;
        }
        let is_constant = |operand: &[u8]| matches!(operand, [b'0'..=b'9' | b'-', ..]);
        match (self.operand(1), self.operand(2)) {
            // The frame pointer and the base pointer.
            (b"s33" | b"s34", b"") => false,
            (value, b"") | (STACK_POINTER, value) => !is_constant(value),
            _ => true,
        }
    }

    /// Updates `known` with what the instruction writes.
    fn execute(&self, known: &mut KnownAddresses<'a>) {
        let held = |index| held_in(known, self.operand(index));
        let value = match self.mnemonic {
            b"v_writelane_b32" => {
                let value = held(1);
                return set(known, AddressHolder::Lane(self.operand(0), self.operand(2)), value);
            }
            b"v_readlane_b32" => known
                .get(&AddressHolder::Lane(self.operand(1), self.operand(2)))
                .copied(),
            b"s_mov_b32" | b"s_mov_b64" => held(1),
            b"s_load_dwordx2" | b"s_load_b64" => match held(1) {
                Some(CodeAddress::InOffsetTable(name)) => Some(CodeAddress::Named(name)),
                _ => None,
            },
            _ if self.is_scalar_addition() => self.target,
            _ if self.only_reads() => return,
            _ => None,
        };
        let Some((first, last)) = scalar_registers(self.operand(0)) else {
            return;
        };
        known.retain(|place, _| !matches!(place, AddressHolder::Scalar(number) if (first..=last).contains(number)));
        set(known, AddressHolder::Scalar(first), value);
    }
}

fn set<'a>(known: &mut KnownAddresses<'a>, place: AddressHolder<'a>, value: Option<CodeAddress<'a>>) {
    known.remove(&place);
    if let Some(value) = value
        && known.len() < PLACE_LIMIT
    {
        known.insert(place, value);
    }
}

fn held_in<'a>(known: &KnownAddresses<'a>, operand: &[u8]) -> Option<CodeAddress<'a>> {
    let (first, _) = scalar_registers(operand)?;
    known.get(&AddressHolder::Scalar(first)).copied()
}

/// The first and last register of `s4` or `s[4:5]`.
fn scalar_registers(operand: &[u8]) -> Option<(u32, u32)> {
    let numbers = operand.strip_prefix(b"s")?.to_str().ok()?.trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    Some((first.parse().ok()?, last.parse().ok()?))
}

/// Where an instruction passes control, apart from the next instruction.
enum ControlTransfer<'a> {
    Nowhere,
    /// To the instruction of this index.
    Within(usize),
    Function(&'a [u8]),
    Unknown,
}

impl<'a> FunctionBody<'a> {
    pub fn can_run_off_its_end(&self) -> bool {
        let Some(last_stop) = self.instructions.iter().rposition(MachineInstruction::ends_path) else {
            return !self.instructions.is_empty();
        };
        let mut targets = self.instructions.iter().filter_map(|it| self.index_of(it.target?));
        !self.has_ended || targets.any(|index| index > last_stop)
    }

    pub fn calls(&self) -> CallTargets<'a> {
        let mut calls = CallTargets::default();
        // In most functions no register's value matters.
        let needs_registers = |instruction: &MachineInstruction| {
            let is_return = instruction.operand(0) == b"s[30:31]";
            instruction.is_register_call() || (instruction.is_register_jump() && !is_return)
        };
        // The prefix is a quick first test: `s_swappc` and `s_setpc` share it.
        let mut jumps = self.instructions.iter().filter(|it| it.mnemonic.starts_with(b"s_s"));
        let follows_registers = jumps.any(needs_registers);
        let mut at_blocks = if follows_registers {
            self.known_at_blocks()
        } else {
            BTreeMap::new()
        };
        let mut known = KnownAddresses::new();
        for (index, instruction) in self.instructions.iter().enumerate() {
            if let Some(on_entry) = at_blocks.remove(&index) {
                known = on_entry;
            }
            match self.transfer(instruction, &known) {
                ControlTransfer::Nowhere | ControlTransfer::Within(_) => {}
                ControlTransfer::Function(name) => {
                    calls.callees.insert(name);
                }
                ControlTransfer::Unknown => calls.has_unknown = true,
            }
            if follows_registers {
                instruction.execute(&mut known);
            }
            if instruction.ends_path() {
                known.clear();
            }
        }
        calls
    }

    /// The addresses that are known on every path to the start of each block that can be reached.
    fn known_at_blocks(&self) -> BTreeMap<usize, KnownAddresses<'a>> {
        let targets = self.instructions.iter().filter_map(|instruction| instruction.target);
        let block_starts: BTreeSet<_> = targets.filter_map(|target| self.index_of(target)).collect();
        let on_entry = KnownAddresses::from([(AddressHolder::Scalar(RETURN_ADDRESS), CodeAddress::Caller)]);
        let mut at_blocks = BTreeMap::from([(0, on_entry)]);
        let mut pending = BTreeSet::from([0]);
        while let Some(start) = pending.pop_first() {
            let mut known = at_blocks[&start].clone();
            for (index, instruction) in self.instructions.iter().enumerate().skip(start) {
                if let ControlTransfer::Within(target) = self.transfer(instruction, &known)
                    && narrow(&mut at_blocks, target, &known)
                {
                    pending.insert(target);
                }
                instruction.execute(&mut known);
                if instruction.ends_path() {
                    break;
                }
                if block_starts.contains(&(index + 1)) {
                    if narrow(&mut at_blocks, index + 1, &known) {
                        pending.insert(index + 1);
                    }
                    break;
                }
            }
        }
        at_blocks
    }

    fn transfer(&self, instruction: &MachineInstruction<'a>, known: &KnownAddresses<'a>) -> ControlTransfer<'a> {
        let target = if instruction.is_relative_jump() {
            instruction.target
        } else if instruction.is_register_call() {
            held_in(known, instruction.operand(1))
        } else if instruction.is_register_jump() {
            // The return address may have been saved in memory, where it is not followed.
            let by_convention = (instruction.operand(0) == b"s[30:31]").then_some(CodeAddress::Caller);
            held_in(known, instruction.operand(0)).or(by_convention)
        } else if instruction.mnemonic == b"s_add_pc_i64" {
            None
        } else {
            return ControlTransfer::Nowhere;
        };
        let is_call = instruction.is_register_call() || instruction.is_relative_call();
        let index = target.and_then(|target| self.index_of(target));
        match (target, index) {
            (_, Some(index)) if !is_call => ControlTransfer::Within(index),
            (Some(CodeAddress::Caller), _) if !is_call => ControlTransfer::Nowhere,
            (Some(CodeAddress::Named(name)), _) => ControlTransfer::Function(name),
            _ => ControlTransfer::Unknown,
        }
    }

    fn index_of(&self, target: CodeAddress) -> Option<usize> {
        match target {
            CodeAddress::Named(label) => self.labels.get(label).copied(),
            CodeAddress::Numbered(address) => {
                let found = self.instructions.binary_search_by_key(&Some(address), |it| it.address);
                found.ok()
            }
            CodeAddress::InOffsetTable(_) | CodeAddress::Caller => None,
        }
    }
}

/// Keeps at `block` only what `known` agrees with. Returns whether the block must be gone through again.
fn narrow<'a>(at_blocks: &mut BTreeMap<usize, KnownAddresses<'a>>, block: usize, known: &KnownAddresses<'a>) -> bool {
    let Some(so_far) = at_blocks.get_mut(&block) else {
        at_blocks.insert(block, known.clone());
        return true;
    };
    let before = so_far.len();
    so_far.retain(|place, value| known.get(place) == Some(value));
    so_far.len() < before
}
