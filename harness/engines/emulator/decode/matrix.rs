//! Decodes `mma`, `wmma`, and the instructions that move their matrices.

use super::function::FunctionDecoder;
use super::{DecodeRefusal, Decoded, known};
use crate::engines::emulator::arithmetic::{Rounding, parse_rounding};
use crate::engines::emulator::fragment::{Fragment, MatrixProduct, Role};
use crate::engines::emulator::memory::Space;
use crate::engines::emulator::modifiers::Modifiers;
use crate::engines::emulator::program::{Matrix, MatrixTransfer, Op, Source};
use crate::engines::emulator::types::{FloatFormat, Type, TypeKind};
use crate::engines::inspect::ptx::PtxOperand;

const HALF: Type = Type::new(TypeKind::Float(FloatFormat::Half), 16);
const WMMA_HALF_REGISTERS: usize = 8;
const LONGEST_SIDE: usize = 256;

/// A matrix in memory, before it is known whether it is loaded or stored.
struct StoredMatrix {
    fragment: Fragment,
    stride: Option<Source>,
    is_transposed: bool,
}

impl<'a> FunctionDecoder<'_, 'a> {
    pub fn matrix(&mut self, opcode: &str, modifiers: &mut Modifiers, operands: &[PtxOperand<'a>]) -> Decoded {
        modifiers.take("sync");
        modifiers.take("aligned");
        let shape = known(modifiers.take_with(shape))?;
        let action = match opcode {
            "wmma" => known(modifiers.take_any(&["load", "store", "mma"]))?,
            _ => opcode,
        };
        let matrix = match (action, operands) {
            ("mma", [d, a, b, c]) => self.multiply(known(product(opcode, shape, modifiers))?, [a, b, c], d)?,
            ("movmatrix", [to, from]) if modifiers.take("trans") && modifiers.take("b16") => {
                Matrix::Transpose(self.source(from, Type::U32)?, self.target(to, Type::U32)?)
            }
            ("load" | "ldmatrix", [registers, address, rest @ ..]) => {
                let stored = self.stored_matrix(opcode, shape, modifiers, rest)?;
                let targets = self.targets(registers, Type::U64, stored.fragment.registers)?;
                Matrix::Load(self.transfer(stored, modifiers, address, targets)?)
            }
            ("store" | "stmatrix", [address, registers, rest @ ..]) => {
                let stored = self.stored_matrix(opcode, shape, modifiers, rest)?;
                let sources = self.fragment_sources(registers, &stored.fragment)?;
                Matrix::Store(self.transfer(stored, modifiers, address, sources)?)
            }
            _ => return Err(DecodeRefusal::NotImplemented),
        };
        self.ops.push(Op::Matrix(Box::new(matrix)));
        Ok(())
    }

    fn fragment_sources(&mut self, operand: &PtxOperand<'a>, fragment: &Fragment) -> Decoded<Vec<Source>> {
        let ty = if fragment.ty.bits < 32 { Type::U32 } else { fragment.ty };
        self.sources(operand, ty, fragment.registers)
    }

    fn multiply(
        &mut self,
        product: MatrixProduct,
        inputs: [&PtxOperand<'a>; 3],
        result: &PtxOperand<'a>,
    ) -> Decoded<Matrix> {
        let mut sources: [Vec<Source>; 3] = Default::default();
        for (index, input) in inputs.into_iter().enumerate() {
            sources[index] = self.fragment_sources(input, &product.inputs[index])?;
        }
        Ok(Matrix::Multiply {
            sources,
            targets: self.targets(result, Type::U64, product.result.registers)?,
            product: Box::new(product),
        })
    }

    fn stored_matrix(
        &mut self,
        opcode: &str,
        shape: [usize; 3],
        modifiers: &mut Modifiers,
        stride: &[PtxOperand<'a>],
    ) -> Decoded<StoredMatrix> {
        let ty = known(modifiers.take_type())?;
        if opcode != "wmma" {
            let tiles = known(modifiers.take_with(|word| ["x1", "x2", "x4"].iter().position(|own| *own == word)))?;
            if ty.bits != 16 || ty.count != 1 || shape != [8, 8, 0] {
                return Err(DecodeRefusal::NotImplemented);
            }
            return Ok(StoredMatrix {
                fragment: known(Fragment::tiled(Role::Accumulator, ty, [8 << tiles, 8, 0]))?,
                stride: None,
                is_transposed: modifiers.take("trans"),
            });
        }
        let role = match known(modifiers.take_any(&["a", "b", "c", "d"]))? {
            "a" => Role::Left,
            "b" => Role::Right,
            _ => Role::Accumulator,
        };
        let fragment = known(wmma_fragment(role, ty, shape))?;
        let is_transposed = known(modifiers.take_any(&["row", "col"]))? == "col";
        let packed = PtxOperand::Integer(if is_transposed { fragment.rows } else { fragment.columns } as i64);
        Ok(StoredMatrix {
            stride: Some(self.source(stride.first().unwrap_or(&packed), Type::U32)?),
            fragment,
            is_transposed,
        })
    }

    fn transfer<T>(
        &mut self,
        stored: StoredMatrix,
        modifiers: &mut Modifiers,
        address: &PtxOperand<'a>,
        registers: Vec<T>,
    ) -> Decoded<MatrixTransfer<T>> {
        let space = modifiers.take_with(Space::parse).unwrap_or(Space::Generic);
        Ok(MatrixTransfer {
            fragment: stored.fragment,
            address: self.address(address, space)?,
            stride: stored.stride,
            is_transposed: stored.is_transposed,
            registers,
        })
    }
}

/// `m16n8k16`. The depth is zero where there is none.
fn shape(word: &str) -> Option<[usize; 3]> {
    let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
    let side = |digits: &str| digits.parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    match rest.split_once('k') {
        Some((n, k)) => Some([side(m)?, side(n)?, side(k)?]),
        None => Some([side(m)?, side(rest)?, 0]),
    }
}

fn wmma_fragment(role: Role, ty: Type, shape: [usize; 3]) -> Option<Fragment> {
    let fragment = Fragment::tiled(role, ty, shape).filter(|fragment| fragment.registers > 0)?;
    if ty == HALF && role != Role::Accumulator {
        if !WMMA_HALF_REGISTERS.is_multiple_of(fragment.registers) {
            return None;
        }
        return Some(fragment.repeated_to(WMMA_HALF_REGISTERS));
    }
    Some(fragment)
}

fn product(opcode: &str, shape: [usize; 3], modifiers: &mut Modifiers) -> Option<MatrixProduct> {
    let types: Vec<_> = std::iter::from_fn(|| modifiers.take_type()).collect();
    let [d, a, b, c] = match types[..] {
        [d, c] => [d, HALF, HALF, c],
        [d, a, b, c] if shape[2] > 0 => [d, a, b, c],
        _ => return None,
    };
    let is_a_by_rows = modifiers.take_any(&["row", "col"]) == Some("row");
    let is_b_by_rows = modifiers.take_any(&["row", "col"]) == Some("row");
    let fragment = |role, ty, is_row_major| match opcode {
        "wmma" => wmma_fragment(role, ty, shape),
        _ if a == HALF && shape == [8, 8, 4] => Some(Fragment::of_quad_pairs(role, ty, is_row_major)),
        _ => Fragment::tiled(role, ty, shape),
    };
    let counts_bits = modifiers.take("popc");
    Some(MatrixProduct {
        inputs: [
            fragment(Role::Left, a, is_a_by_rows)?,
            fragment(Role::Right, b, is_b_by_rows)?,
            fragment(Role::Accumulator, c, true)?,
        ],
        result: fragment(Role::Accumulator, d, true)?,
        rounding: modifiers
            .take_with(|word| parse_rounding(word, ""))
            .unwrap_or(Rounding::NearestTiesToEven),
        saturates: d.format().is_none() && modifiers.take("satfinite"),
        is_xor: counts_bits && modifiers.take_any(&["xor", "and"])? == "xor",
    })
}
