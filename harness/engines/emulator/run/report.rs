//! Decides whether a fault ends the launch, and words those that concern several threads.

use rustc_hash::FxHashSet;

use super::block::{Block, Warp};
use super::paths::{Path, PathState};
use super::registers::Value;
use super::{LaunchState, Turn, coordinates};
use crate::engines::emulator::Stop;
use crate::engines::emulator::check::definedness::UndefinedOrigin;
use crate::engines::emulator::check::order::WarpId;
use crate::engines::emulator::check::race::{AccessKind, Stamp};
use crate::engines::emulator::fault::{Fault, FaultRule};
use crate::engines::emulator::lanes::{self, LaneSet, WARP_SIZE};
use crate::engines::emulator::memory::{MemoryRegion, Space};
use crate::engines::emulator::program::{Site, Source};
use crate::ground::demangle::{Detail, demangle_as};

/// A plain load against an atomic write. That is no fault if the load only guesses for a compare-and-swap, as it does
/// in LLVM's own expansion of `atomicrmw`. Only the end of the launch tells.
pub struct SuspectedRace {
    load: Site,
    subject: String,
    fault: Fault,
}

/// `tile` for the symbol of `reverse(int*)::tile`.
fn short_name(symbol: &str) -> String {
    let path = demangle_as(symbol, Detail::Path).map_or(symbol.to_owned(), |(_, path)| path);
    let last = path.rsplit("::").next().unwrap_or_default();
    if last.contains([' ', '>']) {
        symbol.to_owned()
    } else {
        last.to_owned()
    }
}

impl LaunchState<'_> {
    fn was_waived(&self, rule: FaultRule, subject: &str) -> bool {
        self.waived
            .iter()
            .any(|(known, name)| *known == rule && name == subject)
    }

    fn is_waived(&mut self, rule: FaultRule, subject: &str) -> bool {
        if self.was_waived(rule, subject) {
            return true;
        }
        let names = [subject, &short_name(subject), self.request.kernel];
        let is_waived = names.iter().any(|name| (self.terms.is_waived)(rule.name(), name));
        if is_waived {
            self.waived.push((rule, subject.to_owned()));
        }
        is_waived
    }

    pub fn failure(&self, fault: Fault) -> Stop {
        Stop::Failed(Box::new(fault.diagnostic(self.program, self.terms.module_name)))
    }

    /// Returns `Ok` if the fault is waived.
    pub fn report(&mut self, rule: FaultRule, subject: &str, fault: Fault) -> Result<(), Stop> {
        if self.is_waived(rule, subject) {
            return Ok(());
        }
        let mut diagnostic = fault.diagnostic(self.program, self.terms.module_name);
        diagnostic.title += &format!(" [{}]", rule.name());
        let waiver = format!(
            "if it is meant, write `WAIVE: {} {} because ...`",
            rule.name(),
            short_name(subject)
        );
        Err(Stop::Failed(Box::new(diagnostic.help(waiver))))
    }

    pub fn never_ends(&self) -> Stop {
        Stop::Unsupported("the launch cannot go on after a fault that is waived".into())
    }

    pub fn name_threads(&self, warp: WarpId, lanes: LaneSet) -> String {
        let spell = |index: u64, sizes: [u32; 3]| match coordinates(index, sizes) {
            [x, ..] if sizes[1..] == [1, 1] => x.to_string(),
            [x, y, z] => format!("({x}, {y}, {z})"),
        };
        let thread = spell(
            (warp.in_block() * WARP_SIZE + lanes::first(lanes)) as u64,
            self.request.block,
        );
        let block = spell(warp.block().into(), self.request.grid);
        match lanes.count_ones() - 1 {
            0 => format!("thread {thread} of block {block}"),
            more => format!("thread {thread} and {more} more of its warp in block {block}"),
        }
    }

    #[cold]
    pub fn report_race(&mut self, earlier: Stamp, later: Stamp, address: u64) -> Result<(), Stop> {
        let is_suspect = |load: Stamp, write: Stamp| load.is_read() && !load.is_atomic() && write.is_atomic();
        let mut pairs = [(earlier, later), (later, earlier)].into_iter();
        let load = pairs
            .find(|&(load, write)| is_suspect(load, write))
            .map(|(load, _)| load.site());
        let Some(region) = self.memory.region_before(address) else {
            return Ok(());
        };
        let is_known = |suspected: &SuspectedRace| Some(suspected.load) == load && suspected.subject == region.name;
        if self.was_waived(FaultRule::Race, &region.name) || self.suspected.iter().any(is_known) {
            return Ok(());
        }
        let subject = region.name.clone();
        let fault = self.race(earlier, later, region, address);
        match load {
            Some(load) => self.suspected.push(SuspectedRace { load, subject, fault }),
            None => self.report(FaultRule::Race, &subject, fault)?,
        }
        Ok(())
    }

    fn race(&self, earlier: Stamp, later: Stamp, region: &MemoryRegion, address: u64) -> Fault {
        let label = |stamp: Stamp| {
            let verb = match stamp.kind() {
                AccessKind::Outdated => "uses its earlier value",
                AccessKind::Read if stamp.is_copy() => "starts to copy from it",
                _ if stamp.is_copy() => "starts to copy to it",
                AccessKind::Read if stamp.is_atomic() => "reads it atomically",
                AccessKind::Read => "reads it",
                _ if stamp.is_atomic() => "writes it atomically",
                _ => "writes it",
            };
            format!(
                "{} {verb}",
                self.name_threads(stamp.warp, 1 << lanes::first(stamp.lanes))
            )
        };
        let help = if earlier.is_copy() {
            "wait for the copy first, with `cp.async.wait_group` or an mbarrier"
        } else if earlier.is_atomic() && later.is_atomic() {
            "an atomic of a block's scope is not atomic for another block"
        } else if earlier.warp == later.warp {
            "the threads of a warp need not run in step; put `__syncwarp()` between the two"
        } else if earlier.warp.block() == later.warp.block() {
            "put `__syncthreads()` between the two"
        } else {
            "blocks are ordered only by an atomic flag, with a release or a fence before it and an acquire or a fence after it"
        };
        let what = region.describe((address - region.start).cast_signed());
        Fault::new(format!("a data race on {what}, in {} memory", region.space.name()))
            .at(earlier.site(), label(earlier))
            .at(later.site(), label(later))
            .help(help)
    }

    pub fn report_suspected_race(&mut self) -> Result<(), Stop> {
        for SuspectedRace { load, subject, fault } in std::mem::take(&mut self.suspected) {
            if !self.guesses.contains(&load) {
                self.report(FaultRule::Race, &subject, fault)?;
            }
        }
        Ok(())
    }

    /// Also gives the name of the memory that was unwritten, if that is the cause.
    fn with_origin(&self, fault: Fault, origin: UndefinedOrigin) -> (Fault, Option<String>) {
        match origin {
            UndefinedOrigin::Register => (fault.note("it comes from a register that was never written"), None),
            UndefinedOrigin::Shuffle { site } => (
                fault.at(site, "it comes from a lane that has no part in this shuffle"),
                None,
            ),
            UndefinedOrigin::Memory { site, address } => match self.memory.region_before(address) {
                Some(region) if Space::of(address) != Space::Local => {
                    let what = region.describe((address - region.start).cast_signed());
                    let label = format!("it comes from {what}, which was never written");
                    (fault.at(site, label), Some(region.name.clone()))
                }
                _ => (
                    fault.at(site, "it comes from local memory that was never written"),
                    None,
                ),
            },
        }
    }

    pub fn report_undefined_results(&mut self) -> Result<(), Stop> {
        let buffers: Vec<_> = self.memory.buffers().cloned().collect();
        for buffer in buffers {
            for (offset, store) in self.memory.storages[buffer.slot].remaining_undefined_stores() {
                let thread = self.name_threads(store.thread.warp, 1 << store.thread.lane);
                let fault = Fault::new(format!(
                    "an undefined value is left in {}",
                    buffer.describe(offset as i64)
                ));
                let (fault, source) =
                    self.with_origin(fault.at(store.site, format!("{thread} stores it")), store.origin);
                if !source.is_some_and(|source| self.is_waived(FaultRule::Uninitialized, &source)) {
                    let fault = fault.note("a struct's padding and the fourth lane of a vector of three count too");
                    self.report(FaultRule::Uninitialized, &buffer.name, fault)?;
                    break;
                }
            }
        }
        Ok(())
    }

    fn with_path(&self, mut fault: Fault, warp: &Warp, path: &Path) -> Fault {
        let masks = &warp.meeting.masks;
        let mut rest = path.lanes;
        while rest != 0 {
            let mask = masks[lanes::first(rest)];
            let (group, doing) = match path.state {
                PathState::Ready | PathState::Yielded => (rest, "in this loop".to_owned()),
                PathState::Meeting => {
                    let alike = rest & lanes::those(|lane| masks[lane] == mask);
                    (alike, format!("waiting here for the lanes {mask:#010x}"))
                }
                _ => (rest, "waiting here".to_owned()),
            };
            fault = fault.at(
                path.site,
                format!("{doing}: {}", self.name_threads(warp.order.id, group)),
            );
            rest &= !group;
        }
        fault
    }

    pub fn with_waiting_threads(&self, fault: Fault, warp: &Warp) -> Fault {
        warp.paths
            .iter()
            .fold(fault, |fault, path| self.with_path(fault, warp, path))
    }

    /// Shows the threads of one warp for each place.
    fn with_places(&self, mut fault: Fault, blocks: &[Block]) -> Fault {
        let mut seen = FxHashSet::default();
        for warp in blocks.iter().flat_map(|block| &block.warps) {
            for path in warp.paths.iter().filter(|path| seen.insert(path.site)) {
                fault = self.with_path(fault, warp, path);
            }
        }
        fault
    }

    /// For a block in which no thread can run.
    pub fn report_deadlock(&mut self, block: &Block) -> Result<(), Stop> {
        let fault = Fault::new("a deadlock: every thread of a block that has not ended waits for another");
        let mut fault = self.with_places(fault, std::slice::from_ref(block));
        for (name, gathering) in block.state.barriers.iter().enumerate() {
            if gathering.arrivals > 0 {
                let expected = gathering.expected.unwrap_or(block.warps.len());
                fault = fault.note(format!(
                    "barrier {name} has {} of its {expected} warps",
                    gathering.arrivals
                ));
            }
        }
        self.report(FaultRule::Deadlock, self.request.kernel, fault)
    }

    pub fn report_endless_wait(&mut self, blocks: &[Block]) -> Result<(), Stop> {
        let fault = Fault::new("a deadlock: threads keep looping, and no thread changes memory");
        self.report(
            FaultRule::Deadlock,
            self.request.kernel,
            self.with_places(fault, blocks),
        )
    }
}

impl<'a> Turn<'_, 'a> {
    /// A fault that concerns no buffer or variable is waived by the name of the kernel.
    pub fn kernel_name(&self) -> &'a str {
        self.launch.request.kernel
    }

    /// For a fault after which the threads cannot go on, even if it is waived.
    pub fn fatal(&mut self, rule: FaultRule, fault: Fault) -> Stop {
        let reported = self.launch.report(rule, self.kernel_name(), fault);
        reported.err().unwrap_or_else(|| self.launch.never_ends())
    }

    #[inline]
    pub fn require_defined(&mut self, source: Source, lanes: LaneSet, decides: &str) -> Result<(), Stop> {
        let doubtful = self.warp.registers.undefined_lanes(source) & lanes;
        if doubtful == 0 {
            return Ok(());
        }
        let lane = lanes::first(doubtful);
        self.report_undefined(self.warp.registers.get(source, lane), lane, decides)
    }

    #[cold]
    fn report_undefined(&mut self, value: Value, lane: usize, decides: &str) -> Result<(), Stop> {
        let fault = self.fault_here(format!("an undefined value decides {decides}"), lane);
        let (fault, source) = self.launch.with_origin(fault, value.origin);
        self.launch.report(
            FaultRule::Uninitialized,
            source.as_deref().unwrap_or(self.kernel_name()),
            fault,
        )
    }
}
