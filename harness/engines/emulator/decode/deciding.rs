//! Finds the loads and atomics whose result may decide what a thread does next.
//!
//! Only such an access can be a wait for another thread, or tell a thread that the others are done.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engines::emulator::memory::Space;
use crate::engines::emulator::program::{Instruction, Op, Source};

/// `results` are the registers that the function returns.
pub fn mark(instructions: &mut [Instruction], results: &[u32]) {
    let mut made_from: FxHashMap<u32, Vec<Source>> = FxHashMap::default();
    let mut pending: Vec<_> = results.iter().copied().map(Source::Register).collect();
    for instruction in instructions.iter() {
        pending.extend(instruction.guard.map(|guard| guard.predicate));
        match &instruction.op {
            Op::Compute(compute) => made_from
                .entry(compute.target.register)
                .or_default()
                .extend(compute.sources),
            // Values are not followed through memory, calls or other lanes, so any of these may decide something.
            Op::Store(store) if store.address.space != Space::Global => pending.extend(&store.elements),
            Op::Call(call) => pending.extend(call.arguments.iter().chain([&call.callee])),
            Op::Collective(collective) => pending.extend(collective.sources),
            Op::Barrier(barrier) => pending.extend(barrier.reduction.map(|reduction| reduction.vote)),
            Op::IndexedBranch(index, _) => pending.push(*index),
            _ => {}
        }
    }
    let mut deciding = FxHashSet::default();
    while let Some(source) = pending.pop() {
        if let Source::Register(register) = source
            && deciding.insert(register)
        {
            pending.extend(made_from.remove(&register).unwrap_or_default());
        }
    }
    for instruction in instructions {
        instruction.is_deciding = match &instruction.op {
            Op::Load(load) => load.elements.iter().any(|target| deciding.contains(&target.register)),
            Op::Atomic(atomic) => atomic.target.is_some_and(|target| deciding.contains(&target.register)),
            _ => false,
        };
    }
}
