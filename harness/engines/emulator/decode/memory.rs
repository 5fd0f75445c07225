//! Decodes loads, stores, atomics, fences, asynchronous copies and mbarriers.

use std::ops::Range;

use super::function::FunctionDecoder;
use super::scopes::ScopeSymbol;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::arithmetic::{Operation, Spread, atomic_update};
use crate::engines::emulator::memory::Space;
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::program::{
    Address, AsyncCopy, Atomic, AtomicKind, Mbarrier, MbarrierAction, Op, ResultRegister, Scope, Semantics, Source,
    Transfer,
};
use crate::engines::emulator::types::{Type, low_bits};
use crate::engines::inspect::ptx::PtxOperand;

/// A place in an argument or a result, which are held in registers.
struct PassedPlace {
    first: u32,
    size: usize,
    offset: usize,
}

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn memory(&mut self, opcode: &str, modifiers: &mut Modifiers, mut operands: &[PtxOperand<'a>]) -> Decoded {
        if matches!(opcode, "prefetch" | "prefetchu" | "applypriority" | "createpolicy") {
            return self.hint(opcode, modifiers, operands);
        }
        let is_incoherent = modifiers.take("nc");
        if modifiers.drop_cache_hints() {
            operands = known(operands.split_last())?.1;
        }
        let space = modifiers.take_with(Space::parse).unwrap_or(Space::Generic);
        let op = match (opcode, operands) {
            ("ld" | "ldu", [values, address]) => {
                if is_incoherent {
                    let (ty, count, _) = transfer_form(&mut modifiers.clone())?;
                    let address = self.address(address, space)?;
                    self.ops.push(Op::RequireUnwritten(address, ty.bytes() * count));
                }
                return self.load(modifiers, space, address, values);
            }
            ("st", [address, values]) => return self.store(modifiers, space, address, values),
            ("atom", [result, address, rest @ ..]) => self.atomic(modifiers, space, Some(result), address, rest)?,
            ("red", [address, rest @ ..]) => self.atomic(modifiers, space, None, address, rest)?,
            ("fence" | "membar", []) => fence(modifiers),
            ("cp", _) if modifiers.take("async") => self.async_copy(modifiers, space, operands)?,
            ("mbarrier", [count, state]) if modifiers.take("pending_count") => {
                modifiers.take_type();
                let state = self.source(state, Type::U64)?;
                let target = self.target(count, Type::U32)?;
                self.copy(state, target);
                return Ok(());
            }
            ("mbarrier", _) => self.mbarrier(modifiers, space, operands)?,
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        self.ops.push(op);
        Ok(())
    }

    /// These only steer caches.
    fn hint(&mut self, opcode: &str, modifiers: &mut Modifiers, operands: &[PtxOperand<'a>]) -> Decoded {
        modifiers.take_all();
        if opcode == "createpolicy" {
            let policy = self.target(known(operands.first())?, Type::U64)?;
            self.copy(Source::ZERO, policy);
        }
        Ok(())
    }

    fn passed_place(&mut self, address: &PtxOperand<'a>) -> Decoded<Option<PassedPlace>> {
        if let PtxOperand::Address(inside) = address
            && let PtxOperand::Name(name, offset) = **inside
            && let ScopeSymbol::Passed { first, size } = self.symbol(name)?
        {
            let offset = known(offset.try_into().ok())?;
            return Ok(Some(PassedPlace { first, size, offset }));
        }
        Ok(None)
    }

    fn load(
        &mut self,
        modifiers: &mut Modifiers,
        space: Space,
        address: &PtxOperand<'a>,
        to: &PtxOperand<'a>,
    ) -> Decoded {
        let (ty, count, semantics) = transfer_form(modifiers)?;
        let elements = self.targets(to, ty, count)?;
        let Some(place) = self.passed_place(address)? else {
            let address = self.address(address, space)?;
            self.ops.push(Op::Load(Transfer {
                address,
                ty,
                semantics,
                elements,
            }));
            return Ok(());
        };
        let whole = Type::new(ty.kind, ty.width());
        for (index, target) in elements.into_iter().enumerate() {
            let (register, shift) = place.element(index, ty)?;
            let extract = Operation::new(Spread::Bitwise(1), move |[word, ..]| whole.extend(word >> shift));
            self.compute(extract, &[Source::Register(register)], target);
        }
        Ok(())
    }

    fn store(
        &mut self,
        modifiers: &mut Modifiers,
        space: Space,
        address: &PtxOperand<'a>,
        from: &PtxOperand<'a>,
    ) -> Decoded {
        let (ty, count, semantics) = transfer_form(modifiers)?;
        let elements = self.sources(from, ty, count)?;
        let Some(place) = self.passed_place(address)? else {
            let address = self.address(address, space)?;
            self.ops.push(Op::Store(Transfer {
                address,
                ty,
                semantics,
                elements,
            }));
            return Ok(());
        };
        for (index, source) in elements.into_iter().enumerate() {
            let (register, shift) = place.element(index, ty)?;
            let mask = low_bits(ty.width()) << shift;
            let old = if ty.bytes() == place.size {
                Source::ZERO
            } else {
                Source::Register(register)
            };
            let insert = Operation::new(Spread::Bitwise(2), move |[new, old, ..]| {
                old & !mask | new << shift & mask
            });
            self.compute(insert, &[source, old], ResultRegister::whole(register));
        }
        Ok(())
    }

    /// Copies an argument to the local memory whose address is in the register `base`.
    pub fn spill(&mut self, base: u32, words: Range<u32>) {
        for (index, word) in (0..).zip(words) {
            self.ops.push(Op::Store(Transfer {
                address: Address {
                    space: Space::Local,
                    base: Source::Register(base),
                    offset: index * 8,
                    mask: !0,
                },
                ty: Type::U64,
                semantics: Semantics::WEAK,
                elements: vec![Source::Register(word)],
            }));
        }
    }

    fn atomic(
        &mut self,
        modifiers: &mut Modifiers,
        space: Space,
        result: Option<&PtxOperand<'a>>,
        address: &PtxOperand<'a>,
        values: &[PtxOperand<'a>],
    ) -> Decoded<Op> {
        const NAMES: [&str; 10] = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"];
        let name = known(modifiers.take_any(&NAMES))?;
        let ty = known(modifiers.take_type())?;
        modifiers.take("noftz");
        let (kind, second) = match (name, values) {
            ("cas", [_, new]) => (AtomicKind::CompareAndSwap, self.source(new, ty)?),
            ("cas", _) => return Err(DecodeRefusal::NotImplemented),
            ("exch", [_]) => (AtomicKind::Exchange, Source::ZERO),
            (_, [_]) => (AtomicKind::Arithmetic, Source::ZERO),
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        Ok(Op::Atomic(Box::new(Atomic {
            address: self.address(address, space)?,
            ty,
            semantics: semantics(modifiers, Semantics::relaxed(Scope::Device)),
            kind,
            update: known(atomic_update(name, ty))?,
            operands: [self.source(&values[0], ty)?, second],
            target: result.map(|result| self.target(result, ty)).transpose()?,
        })))
    }

    fn async_copy(&mut self, modifiers: &mut Modifiers, space: Space, operands: &[PtxOperand<'a>]) -> Decoded<Op> {
        let action = modifiers.take_any(&["commit_group", "wait_group", "wait_all", "mbarrier", "global"]);
        Ok(match (known(action)?, operands) {
            ("commit_group", []) => Op::CommitCopies,
            ("wait_group", [pending]) => Op::AwaitCopies(known(pending.constant())? as u32),
            ("wait_all", []) => {
                self.ops.push(Op::CommitCopies);
                Op::AwaitCopies(0)
            }
            ("mbarrier", [address]) if modifiers.take("arrive") && modifiers.take("b64") => Op::Mbarrier(Mbarrier {
                action: MbarrierAction::ArriveAfterCopies {
                    counts: modifiers.take("noinc"),
                },
                address: self.address(address, space)?,
                semantics: Semantics::relaxed(Scope::Block),
                operand: Source::ZERO,
                target: None,
            }),
            ("global", [to, from, size, rest @ ..]) if space == Space::Shared && rest.len() <= 1 => {
                let size = known(size.constant().filter(|size| [4, 8, 16].contains(size)))? as u64;
                Op::Copy(AsyncCopy {
                    to: self.address(to, space)?,
                    from: self.address(from, Space::Global)?,
                    size: size as usize,
                    read_size: self.read_size(size, rest.first())?,
                })
            }
            _ => return Err(DecodeRefusal::NotImplemented),
        })
    }

    /// The operand is a size, or a predicate that says to read nothing.
    fn read_size(&mut self, size: u64, operand: Option<&PtxOperand<'a>>) -> Decoded<Source> {
        let Some(operand) = operand else {
            return Ok(self.module.constant(size));
        };
        let is_predicate = match *operand {
            PtxOperand::Name(name, _) => matches!(self.symbol(name)?, ScopeSymbol::Register { width: 1, .. }),
            PtxOperand::Not(_) => true,
            _ => false,
        };
        if !is_predicate {
            return self.source(operand, Type::U32);
        }
        let ignores = self.source(operand, Type::PREDICATE)?;
        let choose = Operation::new(
            Spread::Everywhere,
            move |[ignores, ..]| if ignores == 0 { size } else { 0 },
        );
        Ok(self.derived(choose, &[ignores], Type::U32))
    }

    fn mbarrier(&mut self, modifiers: &mut Modifiers, space: Space, operands: &[PtxOperand<'a>]) -> Decoded<Op> {
        const ACTIONS: [&str; 6] = ["init", "inval", "arrive", "arrive_drop", "test_wait", "try_wait"];
        let action = match known(modifiers.take_any(&ACTIONS))? {
            "init" => MbarrierAction::Init,
            "inval" => MbarrierAction::Invalidate,
            name @ ("arrive" | "arrive_drop") => {
                modifiers.take("noComplete");
                MbarrierAction::Arrive {
                    drops: name == "arrive_drop",
                }
            }
            _ => MbarrierAction::Test {
                by_parity: modifiers.take("parity"),
            },
        };
        modifiers.take("b64");
        let (result, address, rest) = match operands {
            [address @ PtxOperand::Address(_), rest @ ..] => (None, address, rest),
            [result, address, rest @ ..] => (Some(result), address, rest),
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        let ordered = Semantics {
            scope: Scope::Block,
            acquires: true,
            releases: true,
        };
        Ok(Op::Mbarrier(Mbarrier {
            action,
            address: self.address(address, space)?,
            semantics: semantics(modifiers, ordered),
            operand: self.source(rest.first().unwrap_or(&PtxOperand::Integer(1)), Type::U64)?,
            target: result.map(|result| self.target(result, Type::U64)).transpose()?,
        }))
    }
}

impl PassedPlace {
    /// The register and the bit at which an element of a vector starts.
    fn element(&self, index: usize, ty: Type) -> Decoded<(u32, u32)> {
        let start = self.offset + index * ty.bytes();
        if start % 8 + ty.bytes() > 8 || start >= self.size.next_multiple_of(8) {
            return Err(DecodeRefusal::Malformed(
                "this access is misaligned, or outside its parameter".into(),
            ));
        }
        Ok((self.first + start as u32 / 8, start as u32 % 8 * 8))
    }
}

fn transfer_form(modifiers: &mut Modifiers) -> Decoded<(Type, usize, Semantics)> {
    let ty = known(modifiers.take_type())?;
    let count = match modifiers.take_any(&["v2", "v4", "v8"]) {
        None => 1,
        Some("v2") => 2,
        Some("v4") => 4,
        Some(_) => 8,
    };
    modifiers.take("mmio");
    Ok((ty, count, semantics(modifiers, Semantics::WEAK)))
}

/// A launch has no clusters, so a cluster is one block. `volatile` is `relaxed` in PTX's memory model.
fn semantics(modifiers: &mut Modifiers, default: Semantics) -> Semantics {
    let mut semantics = default;
    let ordering = modifiers.take_any(&["volatile", "relaxed", "acquire", "release", "acq_rel", "sc"]);
    if let Some(ordering) = ordering {
        semantics.acquires = matches!(ordering, "acquire" | "acq_rel" | "sc");
        semantics.releases = matches!(ordering, "release" | "acq_rel" | "sc");
        if default.scope == Scope::Weak {
            semantics.scope = Scope::Device;
        }
    }
    modifiers.take("weak");
    match modifiers.take_any(&["cta", "cluster", "gpu", "gl", "sys"]) {
        Some("cta" | "cluster") => semantics.scope = Scope::Block,
        Some(_) => semantics.scope = Scope::Device,
        None => {}
    }
    semantics
}

fn fence(modifiers: &mut Modifiers) -> Op {
    // All memory is reached in one way here, so there are no proxies to order.
    if modifiers.take("proxy") {
        modifiers.take_any(&["alias", "async"]);
        return Op::Nothing;
    }
    let full = Semantics {
        scope: Scope::Device,
        acquires: true,
        releases: true,
    };
    Op::Fence(semantics(modifiers, full))
}
