//! Words the faults of one access: out of bounds, misaligned, or in the wrong state space.

use super::Turn;
use super::access::WantedAccess;
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::race::AccessKind;
use crate::engines::emulator::fault::FaultRule;
use crate::engines::emulator::memory::addresses::{self, from_generic};
use crate::engines::emulator::memory::{RESERVED_SHARED, Space};
use crate::engines::emulator::program::Op;

/// The buffer or variable that is nearest to an address.
struct Landmark {
    name: String,
    /// The address in terms of it, such as `x[3]`.
    what: String,
    /// A note on how large it is.
    size: String,
}

impl WantedAccess {
    fn noun(self) -> String {
        let verb = match self.kind {
            AccessKind::Read => "a read",
            AccessKind::Update => "an atomic access",
            _ => "a write",
        };
        let unit = if self.size == 1 { "byte" } else { "bytes" };
        format!("{verb} of {} {unit}", self.size)
    }
}

impl Turn<'_, '_> {
    /// The name of the nearest buffer or variable, and the address in terms of it.
    pub fn describe(&self, lane: usize, address: u64) -> (String, String) {
        match self.nearest(lane, address) {
            Some(Landmark { name, what, .. }) => (name, what),
            None => (self.kernel_name().to_owned(), format!("{address:#x}")),
        }
    }

    fn nearest(&self, lane: usize, address: u64) -> Option<Landmark> {
        if addresses::LOCALS.contains(&address) {
            let (variable, offset) = self.warp.stacks[lane].find(address)?;
            let Op::Allocate { name, .. } = &self.launch.program.at(variable.site).op else {
                return None;
            };
            let size = format!("`{name}` has {} bytes of local memory", variable.size);
            return Some(Landmark {
                name: name.clone(),
                what: format!("byte {offset} of `{name}`"),
                size,
            });
        }
        let region = self.launch.memory.nearest_region(address)?;
        let size = if region.element_bytes > 1 {
            format!("{} has {} elements", region.title(), region.size / region.element_bytes)
        } else {
            format!(
                "{} has {} bytes of {} memory",
                region.title(),
                region.size,
                region.space.name()
            )
        };
        let offset = address.wrapping_sub(region.start).cast_signed();
        Some(Landmark {
            name: region.name.clone(),
            what: region.describe(offset),
            size,
        })
    }

    #[cold]
    pub fn report_stray(&mut self, lane: usize, spelt: u64, wanted: WantedAccess) -> Result<(), Stop> {
        const NEAR_NULL: u64 = 1 << 20;
        const NEAR_BLOCK: u64 = 1 << 16;
        let noun = wanted.noun();
        if let Some(original) = addresses::before_wrong_conversion(spelt) {
            let (subject, what) = self.describe(lane, from_generic(original));
            let fault = self.fault_here(format!("{noun} at {what} is in the wrong state space"), lane);
            return self.launch.report(
                FaultRule::StateSpace,
                &subject,
                fault.note("a `cvta` of another state space made the address"),
            );
        }
        let address = from_generic(spelt);
        let is_in_its_space = [Space::Generic, Space::of(address)].contains(&wanted.space);
        let block = self.launch.memory.nearest_region(address);
        if block.is_some_and(|block| block.name == RESERVED_SHARED) {
            let reason = "the emulator does not implement the shared memory that a driver reserves";
            return Err(Stop::Unsupported(reason.to_owned()));
        }
        let is_freed = addresses::HEAP.contains(&address)
            && block.is_none_or(|block| block.start.abs_diff(address) > block.size as u64 + NEAR_BLOCK);
        let function = self.kernel_name().to_owned();
        let (subject, fault) = match self.nearest(lane, address) {
            _ if address < NEAR_NULL => (
                function,
                self.fault_here(format!("{noun} is at {address:#x}, through a null pointer"), lane),
            ),
            _ if is_freed => (
                "malloc".to_owned(),
                self.fault_here(format!("{noun} is in memory that was freed"), lane),
            ),
            Some(Landmark { name, what, size }) if is_in_its_space => (
                name,
                self.fault_here(format!("{noun} at {what} is out of bounds"), lane)
                    .note(size),
            ),
            _ => (
                function,
                self.fault_here(format!("{noun} is at {spelt:#x}, in no live buffer or variable"), lane),
            ),
        };
        self.launch.report(FaultRule::OutOfBounds, &subject, fault)
    }

    #[cold]
    pub fn report_wrong_space(
        &mut self,
        lane: usize,
        spelt: u64,
        wanted: WantedAccess,
        is_spelt_right: bool,
    ) -> Result<(), Stop> {
        let address = from_generic(spelt);
        let (subject, what) = self.describe(lane, address);
        let actual = Space::of(address).name();
        let cause = if is_spelt_right {
            format!("{actual} memory does not allow that")
        } else {
            let kind = if spelt == address {
                actual.to_owned()
            } else {
                format!("generic, into {actual} memory")
            };
            format!(
                "the instruction takes a {} address, and this one is {kind}",
                wanted.space.name()
            )
        };
        let fault = self.fault_here(format!("{} at {what} is in the wrong state space", wanted.noun()), lane);
        self.launch.report(FaultRule::StateSpace, &subject, fault.note(cause))
    }

    #[cold]
    pub fn report_misaligned(&mut self, lane: usize, address: u64, wanted: WantedAccess) -> Result<(), Stop> {
        let (subject, what) = self.describe(lane, address);
        let message = format!(
            "{} at {what} is not aligned to {} bytes",
            wanted.noun(),
            wanted.alignment
        );
        self.launch
            .report(FaultRule::Misaligned, &subject, self.fault_here(message, lane))
    }
}
