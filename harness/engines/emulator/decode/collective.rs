//! Decodes barriers, and the instructions in which a warp's threads exchange values.

use super::function::FunctionDecoder;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::program::{Barrier, BarrierReduction, Collective, CollectiveKind, Op, Source, Special};
use crate::engines::emulator::types::Type;
use crate::engines::inspect::ptx::PtxOperand;

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn collective(&mut self, opcode: &str, modifiers: &mut Modifiers, operands: &[PtxOperand<'a>]) -> Decoded {
        let ty = modifiers.take_type().unwrap_or(Type::U32);
        let op = match (opcode, operands) {
            ("activemask", [mask]) => Op::Special(Special::ActiveLanes, self.target(mask, ty)?),
            ("bar", [members]) if modifiers.take("warp") && modifiers.take("sync") => Op::Collective(Collective {
                kind: CollectiveKind::Barrier,
                members: Some(self.source(members, Type::U32)?),
                sources: [Source::ZERO; 3],
                target: None,
                predicate: None,
            }),
            ("bar" | "barrier", _) => Op::Barrier(self.barrier(opcode, modifiers, operands)?),
            _ => Op::Collective(self.exchange(opcode, ty, modifiers, operands)?),
        };
        self.ops.push(op);
        Ok(())
    }

    fn barrier(
        &mut self,
        opcode: &str,
        modifiers: &mut Modifiers,
        mut operands: &[PtxOperand<'a>],
    ) -> Decoded<Barrier> {
        modifiers.take("cta");
        let action = known(modifiers.take_any(&["sync", "arrive", "red"]))?;
        let mut reduction = None;
        if action == "red" {
            let [result, rest @ .., vote] = operands else {
                return Err(DecodeRefusal::NotImplemented);
            };
            operands = rest;
            reduction = Some(BarrierReduction {
                result: match known(modifiers.take_any(&["popc", "and", "or"]))? {
                    "popc" => |ayes, _| ayes.into(),
                    "and" => |ayes, all| (ayes == all).into(),
                    _ => |ayes, _| (ayes > 0).into(),
                },
                vote: self.source(vote, Type::PREDICATE)?,
                target: self.target(result, Type::U32)?,
            });
        }
        Ok(Barrier {
            name: self.source(known(operands.first())?, Type::U32)?,
            threads: operands.get(1).map(|count| self.source(count, Type::U32)).transpose()?,
            is_aligned: modifiers.take("aligned") || opcode == "bar",
            waits: action != "arrive",
            reduction,
        })
    }

    fn exchange(
        &mut self,
        opcode: &str,
        ty: Type,
        modifiers: &mut Modifiers,
        operands: &[PtxOperand<'a>],
    ) -> Decoded<Collective> {
        let kind = known(modifiers.take_with(|mode| kind_of(opcode, mode, ty)))?;
        let (result, mut values) = known(operands.split_first())?;
        let mut members = None;
        if modifiers.take("sync") {
            let (mask, rest) = known(values.split_last())?;
            members = Some(self.source(mask, Type::U32)?);
            values = rest;
        }
        let count = if opcode == "shfl" { 3 } else { 1 };
        if values.len() != count || ty.format().is_some() {
            return Err(DecodeRefusal::NotImplemented);
        }
        let source_type = if opcode == "vote" { Type::PREDICATE } else { ty };
        let mut sources = [Source::ZERO; 3];
        for (source, value) in sources.iter_mut().zip(values) {
            *source = self.source(value, source_type)?;
        }
        let (target, predicate) = self.target_pair(result, Type::U32)?;
        Ok(Collective {
            kind,
            members,
            sources,
            target: Some(target),
            predicate,
        })
    }
}

fn kind_of(opcode: &str, mode: &str, ty: Type) -> Option<CollectiveKind> {
    Some(match (opcode, mode) {
        ("shfl", "up") => CollectiveKind::ShuffleUp,
        ("shfl", "down") => CollectiveKind::ShuffleDown,
        ("shfl", "bfly") => CollectiveKind::ShuffleButterfly,
        ("shfl", "idx") => CollectiveKind::ShuffleIndex,
        ("vote", "all") => CollectiveKind::All,
        ("vote", "any") => CollectiveKind::Any,
        ("vote", "uni") => CollectiveKind::Uniform,
        ("vote", "ballot") => CollectiveKind::Ballot,
        ("match", "any") => CollectiveKind::MatchAny,
        ("match", "all") => CollectiveKind::MatchAll,
        ("redux", "add") => CollectiveKind::Sum,
        ("redux", "min") => CollectiveKind::Least(ty),
        ("redux", "max") => CollectiveKind::Greatest(ty),
        ("redux", "and") => CollectiveKind::And,
        ("redux", "or") => CollectiveKind::Or,
        ("redux", "xor") => CollectiveKind::Xor,
        _ => return None,
    })
}
