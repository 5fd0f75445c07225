//! The matrix instructions, which all 32 lanes of a warp run together.

use super::Turn;
use super::access::{Manner, MemoryPlace, WantedAccess};
use super::paths::{Path, PathState};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::fragment::{Fragment, FragmentElement, MatrixProduct, Role};
use crate::engines::emulator::lanes::{self, ALL_LANES, Lanes, WARP_SIZE};
use crate::engines::emulator::program::{Matrix, MatrixTransfer, Op, ResultRegister, Scope, Source};
use crate::engines::emulator::types::{Type, TypeKind, low_bits};

/// One of these is about as much work as this many other instructions.
const WEIGHT: u64 = 32;
const ROW_BYTES: usize = 16;

impl Turn<'_, '_> {
    pub fn run_converged(&mut self) -> Result<(), Stop> {
        let alive = self.warp.alive;
        let is_whole = |path: &Path| path.state == PathState::Converging && path.lanes == alive;
        let Some(path) = self.warp.paths.take(is_whole) else {
            return Ok(());
        };
        self.focus_on(&path);
        if alive != ALL_LANES {
            let message = format!(
                "a matrix instruction needs all 32 lanes, and this warp has {}",
                alive.count_ones()
            );
            return Err(self.fatal(FaultRule::Mask, self.fault_here(message, lanes::first(alive))));
        }
        let Op::Matrix(matrix) = &self.launch.program.at(path.site).op else {
            unreachable!("a path converges only at a matrix instruction");
        };
        match &**matrix {
            Matrix::Multiply {
                product,
                sources,
                targets,
            } => self.multiply(product, sources, targets),
            Matrix::Load(load) => self.load_matrix(load)?,
            Matrix::Store(store) => self.store_matrix(store)?,
            &Matrix::Transpose(source, target) => self.transpose(source, target),
        }
        self.warp.paths.add(path.resumed());
        self.launch.count(WEIGHT)
    }

    fn element(&self, fragment: &Fragment, element: &FragmentElement, sources: &[Source]) -> Value {
        part_of(
            self.warp.registers.get(sources[element.register], element.lane),
            element.shift,
            fragment.ty,
        )
    }

    /// The matrix, row by row. Where a fragment has an element twice, the first counts.
    fn gather(&self, fragment: &Fragment, sources: &[Source]) -> Vec<Value> {
        let mut values = vec![Value::default(); fragment.rows * fragment.columns];
        for element in fragment.elements.iter().rev() {
            values[element.row * fragment.columns + element.column] = self.element(fragment, element, sources);
        }
        values
    }

    fn scatter(&mut self, fragment: &Fragment, targets: &[ResultRegister], values: impl IntoIterator<Item = Value>) {
        let mut registers = vec![[Value::default(); WARP_SIZE]; fragment.registers];
        for (element, value) in fragment.elements.iter().zip(values) {
            let value = part_of(value, 0, fragment.ty);
            let register = &mut registers[element.register][element.lane];
            register.bits |= value.bits << element.shift;
            register.undefined |= value.undefined << element.shift;
            if value.undefined != 0 {
                register.origin = value.origin;
            }
        }
        for (&target, register) in targets.iter().zip(registers) {
            for (lane, value) in register.into_iter().enumerate() {
                self.warp.registers.set(target, lane, value);
            }
        }
    }

    fn multiply(&mut self, product: &MatrixProduct, sources: &[Vec<Source>; 3], targets: &[ResultRegister]) {
        let inputs = [0, 1, 2].map(|index| self.gather(&product.inputs[index], &sources[index]));
        let undefined = Value::made_from(0, inputs.iter().flatten().copied());
        let defined_bits = |value: Value| (value.undefined == 0).then_some(value.bits);
        let results = product.evaluate(&inputs.map(|values| values.into_iter().map(defined_bits).collect()));
        let fragment = &product.result;
        let at = |element: &FragmentElement| results[element.row * fragment.columns + element.column];
        let values = fragment
            .elements
            .iter()
            .map(|element| at(element).map_or(undefined, Value::defined));
        self.warp.order.meet(&mut self.block.order, ALL_LANES, true);
        self.scatter(fragment, targets, values);
    }

    fn transpose(&mut self, source: Source, target: ResultRegister) {
        let tile =
            Fragment::tiled(Role::Accumulator, Type::new(TypeKind::Bits, 16), [8, 8, 0]).expect("8 x 8 is a tile");
        let values = self.gather(&tile, &[source]);
        let mirrored = tile
            .elements
            .iter()
            .map(|element| values[element.column * tile.columns + element.row]);
        self.scatter(&tile, &[target], mirrored);
    }

    /// The warp does these as one, so they are ordered with all that its lanes do before and after.
    fn synchronise_warp(&mut self) {
        self.warp.order.pass_barrier(&mut self.block.order, ALL_LANES, true);
    }

    fn load_matrix(&mut self, load: &MatrixTransfer<ResultRegister>) -> Result<(), Stop> {
        let ty = load.fragment.ty;
        self.synchronise_warp();
        let mut values = Vec::new();
        for (element, (place, shift)) in load.fragment.elements.iter().zip(self.places(load, AccessKind::Read)?) {
            let value = place
                .map(|place| self.read(element.lane, place, ty.bytes(), Scope::Weak))
                .transpose()?;
            values.push(part_of(value.unwrap_or_default(), shift, ty));
        }
        self.scatter(&load.fragment, &load.registers, values);
        self.synchronise_warp();
        Ok(())
    }

    fn store_matrix(&mut self, store: &MatrixTransfer<Source>) -> Result<(), Stop> {
        let fragment = &store.fragment;
        self.synchronise_warp();
        for (element, (place, _)) in fragment.elements.iter().zip(self.places(store, AccessKind::Write)?) {
            let Some(place) = place else { continue };
            let value = self.element(fragment, element, &store.registers);
            self.write(
                element.lane,
                place,
                fragment.ty.bytes(),
                value,
                Manner::new(AccessKind::Write, Scope::Weak),
            )?;
        }
        self.synchronise_warp();
        Ok(())
    }

    /// For each element, its place and the bit at which it starts there.
    fn places<T>(
        &mut self,
        transfer: &MatrixTransfer<T>,
        kind: AccessKind,
    ) -> Result<Vec<(Option<MemoryPlace>, u32)>, Stop> {
        let Some(stride) = transfer.stride else {
            return self.places_in_rows(transfer, kind);
        };
        let fragment = &transfer.fragment;
        let addresses = self.addresses(&transfer.address, ALL_LANES)?;
        self.require_defined(stride, ALL_LANES, "an address")?;
        let strides: Lanes = *self.warp.registers.values(stride);
        let wanted = WantedAccess::aligned(transfer.address.space, fragment.ty.bytes(), kind);
        let mut places = Vec::new();
        for &FragmentElement { lane, row, column, .. } in &fragment.elements {
            let (line, along) = if transfer.is_transposed {
                (column, row)
            } else {
                (row, column)
            };
            let bit = (line as u64 * u64::from(strides[lane] as u32) + along as u64) * u64::from(fragment.ty.bits);
            places.push((
                self.locate(lane, addresses[lane].wrapping_add(bit / 8), wanted)?,
                (bit % 8) as u32,
            ));
        }
        Ok(places)
    }

    /// For `ldmatrix` and `stmatrix`, in which lane `n` has the address of row `n`.
    fn places_in_rows<T>(
        &mut self,
        transfer: &MatrixTransfer<T>,
        kind: AccessKind,
    ) -> Result<Vec<(Option<MemoryPlace>, u32)>, Stop> {
        let fragment = &transfer.fragment;
        let addresses = self.addresses(&transfer.address, low_bits(fragment.rows as u32) as u32)?;
        let wanted = WantedAccess::aligned(transfer.address.space, ROW_BYTES, kind);
        let mut rows = Vec::new();
        for (lane, &address) in addresses[..fragment.rows].iter().enumerate() {
            rows.push(self.locate(lane, address, wanted)?);
        }
        let place = |&FragmentElement { row, column, .. }: &FragmentElement| {
            let (line, along) = if transfer.is_transposed {
                (row / 8 * 8 + column, row % 8)
            } else {
                (row, column)
            };
            (rows[line].map(|start| start.plus(along * fragment.ty.bytes())), 0)
        };
        Ok(fragment.elements.iter().map(place).collect())
    }
}

fn part_of(value: Value, shift: u32, ty: Type) -> Value {
    Value {
        bits: value.bits >> shift & low_bits(ty.bits),
        undefined: value.undefined >> shift & low_bits(ty.bits),
        ..value
    }
}
