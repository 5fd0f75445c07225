//! The groups into which a warp's lanes have parted, and which of them runs next.

use std::cmp::Reverse;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::engines::emulator::check::progress::LoopWatch;
use crate::engines::emulator::lanes::LaneSet;
use crate::engines::emulator::program::{Program, Site};

/// Lanes that are at one instruction, reached through the same calls.
#[derive(Clone)]
pub struct Path {
    pub lanes: LaneSet,
    pub site: Site,
    pub frame: Rc<Frame>,
    pub state: PathState,
    pub watch: LoopWatch,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum PathState {
    Ready,
    /// It runs again in the warp's next turn.
    Yielded,
    /// It waits for the other lanes of its mask.
    Meeting,
    /// It waits for the rest of its warp at a matrix instruction.
    Converging,
    /// It waits for the rest of its warp at a barrier.
    Arriving,
    /// Its warp waits for others at a barrier.
    Arrived,
}

pub struct Frame {
    pub function: usize,
    /// Its first register. Lanes in different calls may overlap here, since each has its own part of a register.
    pub base: usize,
    pub depth: usize,
    /// The caller's frame, and the site of the call.
    pub caller: Option<(Rc<Self>, Site)>,
}

#[derive(Default)]
pub struct Paths(Vec<Path>);

impl Frame {
    fn is_same_call<'f>(mut self: &'f Self, mut other: &'f Self) -> bool {
        while !std::ptr::eq(self, other) {
            match (&self.caller, &other.caller) {
                (Some((own, own_site)), Some((theirs, site)))
                    if own_site == site && self.function == other.function =>
                {
                    (self, other) = (own, theirs);
                }
                _ => return false,
            }
        }
        true
    }
}

impl Path {
    /// Takes these lanes out into a path of their own.
    pub fn split_off(&mut self, lanes: LaneSet) -> Self {
        self.lanes &= !lanes;
        Self { lanes, ..self.clone() }
    }

    pub fn resumed(self) -> Self {
        Self {
            site: self.site + 1,
            state: PathState::Ready,
            ..self
        }
    }
}

impl Paths {
    pub fn start(&mut self, lanes: LaneSet, function: usize, site: Site) {
        let frame = Frame {
            function,
            base: 0,
            depth: 0,
            caller: None,
        };
        self.0.clear();
        self.0.push(Path {
            lanes,
            site,
            frame: Rc::new(frame),
            state: PathState::Ready,
            watch: LoopWatch::default(),
        });
    }

    /// It joins a path that is at the same place.
    pub fn add(&mut self, path: Path) {
        if path.lanes == 0 {
            return;
        }
        let is_alike = |other: &&mut Path| {
            (other.site, other.state) == (path.site, path.state) && other.frame.is_same_call(&path.frame)
        };
        match self.0.iter_mut().find(is_alike) {
            Some(other) => other.lanes |= path.lanes,
            None => self.0.push(path),
        }
    }

    /// Makes those that yielded ready. Returns whether any path can run.
    pub fn wake(&mut self) -> bool {
        while let Some(path) = self.take(|path| path.state == PathState::Yielded) {
            self.add(Path {
                state: PathState::Ready,
                ..path
            });
        }
        self.lanes_in(PathState::Ready) != 0
    }

    /// The path that is furthest behind, and the rank at which another would be.
    pub fn take_next(&mut self, program: &Program) -> Option<(Path, u32)> {
        let position = |path: &Path| (Reverse(path.frame.depth), program.at(path.site).rank);
        let ready = self
            .0
            .iter()
            .enumerate()
            .filter(|(_, path)| path.state == PathState::Ready);
        let (index, _) = ready.min_by_key(|(_, path)| position(path))?;
        let next = self.0.remove(index);
        let rivals = self
            .in_state(PathState::Ready)
            .filter(|path| path.frame.depth == next.frame.depth);
        let limit = rivals.map(|path| position(path).1).min();
        Some((next, limit.unwrap_or(u32::MAX)))
    }

    pub fn take(&mut self, is_wanted: impl FnMut(&Path) -> bool) -> Option<Path> {
        let index = self.0.iter().position(is_wanted)?;
        Some(self.0.remove(index))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Path> {
        self.0.iter()
    }

    pub fn in_state(&self, state: PathState) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(move |path| path.state == state)
    }

    pub fn lanes_in(&self, state: PathState) -> LaneSet {
        self.in_state(state).fold(0, |all, path| all | path.lanes)
    }
}

impl Hash for Paths {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for path in &self.0 {
            (path.lanes, path.site, path.state).hash(hasher);
            let callers = std::iter::successors(path.frame.caller.as_ref(), |(frame, _)| frame.caller.as_ref());
            callers.for_each(|(_, site)| site.hash(hasher));
        }
    }
}
