//! Loads and stores.

use super::Turn;
use super::access::{Manner, MemoryPlace, WantedAccess};
use super::registers::Value;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::progress::LoopWatch;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::lanes::{self, LaneSet, WARP_SIZE};
use crate::engines::emulator::memory::Space;
use crate::engines::emulator::memory::addresses::from_generic;
use crate::engines::emulator::program::{Address, ResultRegister, Scope, Semantics, Source, Transfer};
use crate::engines::emulator::types::Type;

/// About what one address takes, once something is released through it.
const RELEASE_BYTES: usize = 512;

impl Turn<'_, '_> {
    pub fn load(&mut self, load: &Transfer<ResultRegister>, lanes: LaneSet, watch: &mut LoopWatch) -> Result<(), Stop> {
        let addresses = self.addresses(&load.address, lanes)?;
        let size = load.ty.bytes();
        let ty = Type::new(load.ty.kind, load.ty.width());
        let scope = load.semantics.scope;
        let wanted = WantedAccess::aligned(load.address.space, size * load.elements.len(), AccessKind::Read);
        let first = lanes::first(lanes);
        let is_local = || Space::of(from_generic(addresses[first])) == Space::Local;
        if scope != Scope::Weak && self.launch.program.at(self.site).is_deciding && !is_local() {
            watch.poll(addresses[first]);
        }
        // Every kernel starts with such loads, and all lanes get the same from them.
        let is_uniform =
            load.address.base == Source::ZERO && matches!(wanted.space, Space::Parameter | Space::Constant);
        for lane in lanes::each(if is_uniform { 1 << first } else { lanes }) {
            let place = self.locate(lane, addresses[lane], wanted)?;
            for (index, &target) in load.elements.iter().enumerate() {
                let mut value = Value::default();
                if let Some(place) = place.map(|place| place.plus(index * size)) {
                    self.observe(lane, place, load.semantics);
                    value = self.read(lane, place, size, scope)?;
                    value.bits = ty.extend(value.bits);
                    value.undefined = ty.extend(value.undefined);
                }
                if is_uniform {
                    self.warp.registers.set_all(target, lanes, &[value.bits; WARP_SIZE]);
                } else {
                    self.warp.registers.set(target, lane, value);
                }
            }
        }
        Ok(())
    }

    pub fn require_unwritten(&mut self, address: &Address, size: usize, lanes: LaneSet) -> Result<(), Stop> {
        let addresses = self.addresses(address, lanes)?;
        for lane in lanes::each(lanes) {
            let place = self.locate(
                lane,
                addresses[lane],
                WantedAccess::aligned(address.space, size, AccessKind::Read),
            )?;
            let Some(place) = place else { continue };
            let Some(write) = self.storage(lane, place.home).shadow.any_write(place.offset, size) else {
                continue;
            };
            let (subject, what) = self.describe(lane, place.address);
            let writer = self.launch.name_threads(write.warp, 1 << lanes::first(write.lanes));
            let fault = self.fault_here(
                format!("{what} is read through the read-only cache after a write"),
                lane,
            );
            self.launch.report(
                FaultRule::Race,
                &subject,
                fault.at(write.site(), format!("{writer} writes it")),
            )?;
        }
        Ok(())
    }

    pub fn store(&mut self, store: &Transfer<Source>, lanes: LaneSet) -> Result<(), Stop> {
        let addresses = self.addresses(&store.address, lanes)?;
        let size = store.ty.bytes();
        let wanted = WantedAccess::aligned(store.address.space, size * store.elements.len(), AccessKind::Write);
        let manner = Manner::new(AccessKind::Write, store.semantics.scope);
        for lane in lanes::each(lanes) {
            let Some(first) = self.locate(lane, addresses[lane], wanted)? else {
                continue;
            };
            for (index, &source) in store.elements.iter().enumerate() {
                let place = first.plus(index * size);
                self.write(lane, place, size, self.warp.registers.get(source, lane), manner)?;
                self.publish(lane, place, store.semantics)?;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn observe(&mut self, lane: usize, place: MemoryPlace, semantics: Semantics) {
        if let Some(semantics) = within_reach(place, semantics) {
            self.warp
                .order
                .observe(&self.block.order, &self.launch.releases, lane, place.address, semantics);
        }
    }

    #[inline]
    pub fn publish(&mut self, lane: usize, place: MemoryPlace, semantics: Semantics) -> Result<(), Stop> {
        let Some(semantics) = within_reach(place, semantics) else {
            return Ok(());
        };
        let releases = &mut self.launch.releases;
        let before = releases.len();
        self.warp
            .order
            .publish(&mut self.block.order, releases, lane, place.address, semantics);
        self.launch
            .memory
            .allowance
            .take((releases.len() - before) * RELEASE_BYTES)
    }
}

/// `None` where an access synchronises with nothing. Each block has its own shared memory at the same addresses.
#[inline]
fn within_reach(place: MemoryPlace, semantics: Semantics) -> Option<Semantics> {
    match Space::of(place.address) {
        _ if semantics.scope == Scope::Weak => None,
        Space::Global => Some(semantics),
        Space::Shared => Some(Semantics {
            scope: Scope::Block,
            ..semantics
        }),
        _ => None,
    }
}
