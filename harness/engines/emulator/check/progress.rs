//! Tells threads that wait for each other from threads that work, and finds those that will wait for ever.

/// A polling loop lets others run this often, and any loop after this many iterations.
const POLLS_PER_TURN: u32 = 64;
const ITERATIONS_PER_TURN: u32 = 4096;
/// Where lanes of the same warp wait at the loop's exit, giving way to them ends their convergence, so it comes later.
const ITERATIONS_WHILE_PARTED: u32 = 65_536;

/// After this many rounds of polling, more blocks are started in case the threads wait for one of them.
const IDLE_ROUNDS: u64 = 16;
const BUSY_ROUNDS: u64 = 16_384;

/// Hashing the state of all threads is slow, so only some idle rounds do it.
const ROUNDS_PER_SAMPLE: u64 = 4;

/// In instructions. Under a low limit, a wait with a time-out must not be taken for an endless one.
const SHORTEST_ENDLESS_WAIT: u64 = 4_000_000;

/// Watches the loops of one group of lanes.
#[derive(Clone, Copy, Default)]
pub struct LoopWatch {
    /// A digest of the addresses polled in this iteration, and in the last one that polled.
    polled: Option<u64>,
    polled_before: Option<u64>,
    changes_before: u64,
    polls: u32,
    iterations: u32,
}

/// Watches the whole launch, one round at a time. In a round each resident warp has a turn.
#[derive(Default)]
pub struct LaunchProgress {
    /// How often a store changed memory that other threads can see.
    pub changes: u64,
    changes_before: u64,
    has_polled: bool,
    has_spun: bool,
    idle_rounds: u64,
    polling_rounds: u64,
    remembered_state: Option<u64>,
    /// The count of instructions at which threads began to wait, if memory has not changed since.
    waiting_since: Option<u64>,
}

#[derive(PartialEq, Eq)]
pub enum RoundVerdict {
    Working,
    Waiting,
    /// The threads are in a state that they were in before, and memory has not changed.
    Repeating,
}

impl LoopWatch {
    /// For an atomic or volatile read.
    pub fn poll(&mut self, address: u64) {
        self.polled = Some(self.polled.unwrap_or_default().rotate_left(17) ^ address);
    }

    /// For a backward branch. Returns whether other threads should run now.
    #[inline]
    pub fn must_yield(&mut self, progress: &mut LaunchProgress, is_parted: bool) -> bool {
        let mut is_spinning = false;
        if self.polled.is_some() {
            is_spinning = self.polled == self.polled_before && self.changes_before == progress.changes;
            self.polled_before = self.polled.take();
            self.changes_before = progress.changes;
            self.polls += 1;
            progress.has_polled = true;
            progress.has_spun |= is_spinning;
        }
        self.iterations += 1;
        let most = if is_parted {
            ITERATIONS_WHILE_PARTED
        } else {
            ITERATIONS_PER_TURN
        };
        let must_yield = is_spinning || self.polls >= POLLS_PER_TURN || self.iterations >= most;
        if must_yield {
            self.polls = 0;
            self.iterations = 0;
        }
        must_yield
    }
}

impl LaunchProgress {
    pub fn end_round(&mut self, has_block_ended: bool, instructions: u64, state: impl FnOnce() -> u64) -> RoundVerdict {
        let is_idle = !has_block_ended && self.changes == self.changes_before;
        self.changes_before = self.changes;
        let has_polled = std::mem::take(&mut self.has_polled);
        let has_spun = std::mem::take(&mut self.has_spun);
        self.idle_rounds = if is_idle { self.idle_rounds + 1 } else { 0 };
        self.polling_rounds = if has_block_ended {
            0
        } else {
            self.polling_rounds + u64::from(has_polled)
        };
        if !is_idle {
            self.remembered_state = None;
            self.waiting_since = None;
        } else if self.idle_rounds.is_multiple_of(ROUNDS_PER_SAMPLE) && self.is_repeat(state()) {
            self.waiting_since = Some(0);
            return RoundVerdict::Repeating;
        } else if has_spun {
            self.waiting_since.get_or_insert(instructions);
        }
        let waits_idly = has_spun && self.idle_rounds >= IDLE_ROUNDS;
        if waits_idly || self.polling_rounds >= BUSY_ROUNDS {
            return RoundVerdict::Waiting;
        }
        RoundVerdict::Working
    }

    /// Brent's way to find a cycle of any length.
    fn is_repeat(&mut self, state: u64) -> bool {
        if self.remembered_state == Some(state) {
            return true;
        }
        if self.idle_rounds.is_power_of_two() {
            self.remembered_state = Some(state);
        }
        false
    }

    /// A loop that counts its polls never repeats a state. It is taken for stuck if it used up half of a launch's limit.
    pub fn is_stuck(&self, instructions: u64) -> bool {
        let waited = self.waiting_since.map_or(0, |since| instructions - since);
        waited > (instructions / 2).max(SHORTEST_ENDLESS_WAIT)
    }

    pub fn note_new_blocks(&mut self) {
        self.idle_rounds = 0;
        self.polling_rounds = 0;
        self.remembered_state = None;
    }
}
