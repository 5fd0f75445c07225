//! How a matrix is spread over the registers of a warp, and the product of such matrices.

use super::arithmetic::Rounding;
use super::lanes::WARP_SIZE;
use super::types::{FloatFormat, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Left,
    Right,
    Accumulator,
}

pub struct Fragment {
    pub ty: Type,
    pub rows: usize,
    pub columns: usize,
    pub registers: usize,
    pub elements: Vec<FragmentElement>,
}

#[derive(Clone, Copy)]
pub struct FragmentElement {
    pub lane: usize,
    pub register: usize,
    pub shift: u32,
    pub row: usize,
    pub column: usize,
}

pub struct MatrixProduct {
    /// A, B and C.
    pub inputs: [Fragment; 3],
    pub result: Fragment,
    pub rounding: Rounding,
    pub saturates: bool,
    /// Single bits are combined by `xor`, and not by `and`.
    pub is_xor: bool,
}

impl Fragment {
    /// `place` gives the row and the column of a lane's nth element.
    fn new(ty: Type, size: [usize; 2], place: impl Fn(usize, usize) -> [usize; 2]) -> Self {
        let [rows, columns] = size;
        let per_lane = rows * columns / WARP_SIZE;
        let per_register = per_register(ty);
        let mut elements = Vec::new();
        for lane in 0..WARP_SIZE {
            for index in 0..per_lane {
                let [row, column] = place(lane, index);
                elements.push(FragmentElement {
                    lane,
                    register: index / per_register,
                    shift: (index % per_register) as u32 * ty.bits,
                    row,
                    column,
                });
            }
        }
        Self {
            ty,
            rows,
            columns,
            registers: per_lane.div_ceil(per_register),
            elements,
        }
    }

    /// The layout of `mma`, which sm_80 also has for `wmma`: a register holds a tile of eight lines, four lanes to each.
    pub fn tiled(role: Role, ty: Type, shape: [usize; 3]) -> Option<Self> {
        let [m, n, k] = shape;
        let run = if role == Role::Accumulator { 2 } else { per_register(ty) };
        let (size, tile) = match role {
            Role::Left => ([m, k], [8, 4 * run]),
            Role::Right => ([k, n], [4 * run, 8]),
            Role::Accumulator => ([m, n], [8, 8]),
        };
        if size[0] % tile[0] != 0 || size[1] % tile[1] != 0 {
            return None;
        }
        let tiles_down = size[0] / tile[0];
        Some(Self::new(ty, size, |lane, index| {
            let number = index / run;
            let line = lane / 4;
            let along = lane % 4 * run + index % run;
            let [row, column] = if role == Role::Right {
                [along, line]
            } else {
                [line, along]
            };
            [
                number % tiles_down * tile[0] + row,
                number / tiles_down * tile[1] + column,
            ]
        }))
    }

    /// `mma.m8n8k4` on `f16` makes four products at once. Their As and Cs are stacked, and their Bs stand side by side.
    pub fn of_quad_pairs(role: Role, ty: Type, is_row_major: bool) -> Self {
        let size = match role {
            Role::Left => [32, 4],
            Role::Right => [4, 32],
            Role::Accumulator => [32, 8],
        };
        Self::new(ty, size, |lane, index| {
            let start = lane / 4 % 4 * 8 + lane / 16 * 4;
            let own = lane % 4;
            match (role, is_row_major) {
                (Role::Left, true) => [start + own, index],
                (Role::Left, false) => [start + index, own],
                (Role::Right, true) => [own, start + index],
                (Role::Right, false) => [index, start + own],
                _ if ty.bits == 16 => [start + own, index],
                _ => [start + (lane & 1) + (index & 2), (index & 5) + (lane & 2)],
            }
        })
    }

    /// `wmma` gives `f16` inputs eight registers whatever their size, and fills them by repeating.
    pub fn repeated_to(mut self, registers: usize) -> Self {
        let own = self.elements.clone();
        for first in (self.registers..registers).step_by(self.registers) {
            self.elements.extend(own.iter().map(|element| FragmentElement {
                register: element.register + first,
                ..*element
            }));
        }
        self.registers = registers;
        self
    }
}

fn per_register(ty: Type) -> usize {
    (32 / ty.bits as usize).max(1)
}

impl MatrixProduct {
    /// Takes the bits of A, B and C row by row, and gives those of D. `None` is an undefined element.
    pub fn evaluate(&self, [a, b, c]: &[Vec<Option<u64>>; 3]) -> Vec<Option<u64>> {
        let [left, right, addend] = &self.inputs;
        let depth = left.columns;
        let width = self.result.columns;
        let rows_per_product = self.result.rows / (right.columns / width);
        let as_reals = |fragment: &Fragment, values: &[Option<u64>]| -> Vec<Option<f64>> {
            values.iter().map(|&bits| Some(real(fragment.ty, bits?))).collect()
        };
        let (a, b, c) = (as_reals(left, a), as_reals(right, b), as_reals(addend, c));
        let element = |index: usize| {
            let row = index / width;
            let column = row / rows_per_product * width + index % width;
            let mut sum = c[index]?;
            for step in 0..depth {
                sum = self.add_term(sum, a[row * depth + step]?, b[step * right.columns + column]?);
            }
            Some(self.encode(sum))
        };
        (0..c.len()).map(element).collect()
    }

    /// Every product of narrower types is exact in an `f64`, and so is every sum of integers.
    #[inline]
    fn add_term(&self, sum: f64, a: f64, b: f64) -> f64 {
        if self.result.ty.bits == 64 {
            let bits = FloatFormat::Double.fused(a.to_bits(), b.to_bits(), sum.to_bits(), self.rounding);
            return f64::from_bits(bits);
        }
        sum + if self.is_xor { (a - b).abs() } else { a * b }
    }

    fn encode(&self, sum: f64) -> u64 {
        let ty = self.result.ty;
        match ty.format() {
            Some(format) => format.round(sum, self.rounding),
            None if self.saturates => ty.saturate(sum as i128),
            None => sum as i128 as u64,
        }
    }
}

fn real(ty: Type, bits: u64) -> f64 {
    match ty.format() {
        Some(format) => format.value(bits),
        None => ty.extend(bits).cast_signed() as f64,
    }
}
