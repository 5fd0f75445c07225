//! Remembers the positions at which each step has run. Never running one twice is what keeps matching linear.

use std::ops::Range;

use super::set::ByteSet;

#[derive(Default)]
pub struct Visited {
    rows: Vec<Row>,
    used: Vec<usize>,
    /// The position of bit 0.
    base: usize,
    /// No position from here on is marked.
    pub frontier: usize,
}

#[derive(Default)]
struct Row {
    words: Vec<u64>,
    dirty: Option<Range<usize>>,
    /// The state of the captures under which these marks hold.
    state: usize,
}

impl Visited {
    /// Forgets everything. No position before `base` may be marked afterwards.
    pub fn reset(&mut self, steps: usize, base: usize) {
        for step in self.used.drain(..) {
            let row = &mut self.rows[step];
            row.words[row.dirty.take().unwrap_or_default()].fill(0);
        }
        if self.rows.len() < steps {
            self.rows.resize_with(steps, Row::default);
        }
        self.base = base;
        self.frontier = base;
    }

    /// The word and the bit that stand for a position. Marks made under another state are cleared first.
    #[inline]
    fn word(&mut self, step: usize, state: usize, position: usize) -> (&mut u64, usize) {
        let row = &mut self.rows[step];
        let index = (position - self.base) / 64;
        if row.words.len() <= index {
            row.words.resize(index + 1, 0);
        }
        match &mut row.dirty {
            Some(dirty) if row.state == state => *dirty = dirty.start.min(index)..dirty.end.max(index + 1),
            Some(dirty) => {
                row.words[dirty.clone()].fill(0);
                *dirty = index..index + 1;
            }
            None => {
                row.dirty = Some(index..index + 1);
                self.used.push(step);
            }
        }
        row.state = state;
        (&mut row.words[index], (position - self.base) % 64)
    }

    /// Marks a position, and says whether it was new.
    #[inline]
    pub fn mark(&mut self, step: usize, state: usize, position: usize) -> bool {
        self.frontier = self.frontier.max(position + 1);
        let (word, bit) = self.word(step, state, position);
        let new = *word >> bit & 1 == 0;
        *word |= 1 << bit;
        new
    }

    /// Marks `start` and each position that bytes of `set` lead to from it, up to the first that is marked already.
    /// Returns the end of the newly marked positions.
    #[inline]
    pub fn mark_run(&mut self, step: usize, state: usize, start: usize, text: &[u8], set: &ByteSet) -> usize {
        let mut position = start;
        loop {
            let (word, bit) = self.word(step, state, position);
            // The unmarked positions that are left in this word.
            let room = ((*word >> bit).trailing_zeros() as usize).min(64 - bit);
            if room == 0 {
                break;
            }
            let taken = text[position..]
                .iter()
                .take(room)
                .take_while(|&&byte| set.contains(byte))
                .count();
            let marked = room.min(taken + 1);
            *word |= u64::MAX >> (64 - marked) << bit;
            position += marked;
            if taken < room {
                break;
            }
        }
        self.frontier = self.frontier.max(position);
        position
    }
}
