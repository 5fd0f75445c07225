//! Joins regexes, holes and captures into the one program that stands for a pattern.

use super::late_start;
use super::set::ByteSet;
use super::syntax::{Look, Node, Regex};

#[derive(Clone, Copy, Debug)]
pub(super) enum RegexStep {
    One(ByteSet),
    /// Any number of these bytes, the most first.
    Many(ByteSet),
    Look(Look),
    /// Goes on at both steps, the first one first.
    Fork(usize, usize),
    Jump(usize),
    /// Writes the position into a slot. `read` when a later step depends on it.
    Save {
        slot: usize,
        read: bool,
    },
    /// The text of a group once more.
    Again(usize),
    /// Leaves a loop whose last round, begun at the position in this slot, took nothing.
    LeaveIfStuck {
        slot: usize,
        exit: usize,
    },
    Hole(usize),
}

#[derive(Debug, Default)]
pub struct RegexProgram {
    pub(super) steps: Vec<RegexStep>,
    /// Group n is in slots 2n and 2n + 1. The machine keeps slot 0 for itself.
    pub(super) slots: usize,
    /// From this step on, what matches does not depend on what was captured.
    pub(super) stateless_from: usize,
    /// Where each outermost part ends. Empty unless the first path to the end may hold the wrong captures.
    pub(super) part_ends: Vec<usize>,
    /// The bytes that a match can start with, when the program alone decides that.
    pub(super) first: Option<ByteSet>,
    /// The steps after which LLVM forgets that a match has begun. Until `finish`, each alternation's last atom.
    pub(super) forgetful: Vec<usize>,
}

impl RegexStep {
    fn group_start(group: usize, read: bool) -> Self {
        Self::Save { slot: 2 * group, read }
    }

    fn group_end(group: usize, read: bool) -> Self {
        Self::Save {
            slot: 2 * group + 1,
            read,
        }
    }
}

impl RegexProgram {
    pub fn size(&self) -> usize {
        self.steps.len()
    }
}

pub struct Builder {
    program: RegexProgram,
    /// Bit n is set when group n is used again within the pattern.
    reused: u16,
    /// Whether some part so far prefers a short match of its own to a longer one.
    unordered: bool,
    captures_after_unordered: bool,
    reads_captures: bool,
}

impl Builder {
    pub fn new(groups: usize, reused: u16) -> Self {
        let program = RegexProgram {
            steps: Vec::with_capacity(24),
            part_ends: Vec::with_capacity(24),
            slots: 2 * (groups + 1),
            ..RegexProgram::default()
        };
        Self {
            program,
            reused,
            unordered: false,
            captures_after_unordered: false,
            reads_captures: false,
        }
    }

    /// Adds a regex whose first group has the number `first_group` in the pattern.
    pub fn regex(&mut self, regex: &Regex, first_group: usize) {
        self.sequence(&regex.nodes(), first_group, true);
    }

    pub fn look(&mut self, look: Look) {
        self.part(RegexStep::Look(look));
    }

    pub fn hole(&mut self, id: usize) {
        self.part(RegexStep::Hole(id));
    }

    /// Adds a hole that looks at the groups before it, and is itself captured as `group`.
    pub fn dependent_hole(&mut self, id: usize, group: usize) {
        self.push(RegexStep::group_start(group, false));
        self.push(RegexStep::Hole(id));
        self.reads_captures = true;
        self.part(RegexStep::group_end(group, true));
    }

    pub fn again(&mut self, group: usize) {
        self.node(&Node::Again(group), 0, true);
    }

    pub fn open(&mut self, group: usize) {
        self.part(RegexStep::group_start(group, self.is_reused(group)));
    }

    pub fn close(&mut self, group: usize) {
        self.captures_after_unordered |= self.unordered;
        self.part(RegexStep::group_end(group, self.is_reused(group)));
    }

    pub fn finish(mut self) -> RegexProgram {
        // With back-references, LLVM too takes the first path that reaches the furthest end.
        if !self.captures_after_unordered || self.program.stateless_from > 0 {
            self.program.part_ends = Vec::new();
        }
        self.program.forgetful = late_start::forgetful(&self.program.steps, self.program.forgetful);
        self.program.first = first_bytes(&self.program.steps);
        self.program
    }

    fn is_reused(&self, group: usize) -> bool {
        group < 10 && self.reused >> group & 1 == 1
    }

    fn here(&self) -> usize {
        self.program.steps.len()
    }

    fn push(&mut self, step: RegexStep) -> usize {
        self.program.steps.push(step);
        self.here() - 1
    }

    fn part(&mut self, step: RegexStep) {
        self.push(step);
        self.end_part(true);
    }

    fn end_part(&mut self, outermost: bool) {
        if outermost {
            self.program.part_ends.push(self.here());
            if std::mem::take(&mut self.reads_captures) {
                self.program.stateless_from = self.here();
            }
        }
    }

    fn sequence(&mut self, nodes: &[Node], first_group: usize, outermost: bool) {
        for node in nodes {
            self.node(node, first_group, outermost);
        }
    }

    fn node(&mut self, node: &Node, first_group: usize, outermost: bool) {
        match node {
            Node::Byte(byte) => {
                self.push(RegexStep::One(ByteSet::of([*byte])));
            }
            Node::Set(set) => {
                self.push(RegexStep::One(*set));
            }
            Node::Look(look) => {
                self.push(RegexStep::Look(*look));
            }
            Node::Again(group) => {
                self.reads_captures = true;
                self.push(RegexStep::Again(*group));
            }
            Node::Group(index, nodes) if self.is_reused(first_group + index) => {
                self.push(RegexStep::group_start(first_group + index, true));
                self.sequence(nodes, first_group, outermost);
                self.push(RegexStep::group_end(first_group + index, true));
            }
            Node::Group(_, nodes) => return self.sequence(nodes, first_group, outermost),
            Node::Either(branches) => self.either(branches, first_group),
            Node::Repeat { node, min, max } => return self.repeat(node, *min, *max, first_group, outermost),
        }
        self.end_part(outermost);
    }

    fn either(&mut self, branches: &[Vec<Node>], first_group: usize) {
        self.unordered = true;
        let Some((last, others)) = branches.split_last() else {
            return;
        };
        let mut exits = Vec::new();
        for branch in others {
            self.optional(false, |this| {
                this.sequence(branch, first_group, false);
                exits.push(this.push(RegexStep::Jump(0)));
            });
        }
        self.sequence(last, first_group, false);
        if ends_in_one_byte(last) {
            self.program.forgetful.push(self.here() - 1);
        }
        for exit in exits {
            self.program.steps[exit] = RegexStep::Jump(self.here());
        }
    }

    fn optional(&mut self, outermost: bool, body: impl FnOnce(&mut Self)) {
        let fork = self.push(RegexStep::Jump(0));
        body(self);
        self.program.steps[fork] = RegexStep::Fork(fork + 1, self.here());
        self.end_part(outermost);
    }

    /// Writes a repeat out in the same parts as LLVM does, since each part in turn takes as much as it can.
    fn repeat(&mut self, node: &Node, min: usize, max: Option<usize>, first_group: usize, outermost: bool) {
        let set = match node {
            Node::Byte(byte) => Some(ByteSet::of([*byte])),
            Node::Set(set) => Some(*set),
            _ => None,
        };
        if let (Some(set), None) = (set, max) {
            for _ in 0..min {
                self.push(RegexStep::One(set));
            }
            self.push(RegexStep::Many(set));
            return self.end_part(outermost);
        }
        self.unordered |= set.is_none();
        if min == 0 {
            return self.optional(outermost, |this| this.repeat(node, 1, max, first_group, false));
        }
        for _ in 1..min {
            self.node(node, first_group, outermost);
        }
        let Some(max) = max else {
            return self.one_or_more(node, first_group, outermost);
        };
        for _ in min..max {
            self.optional(outermost, |this| this.node(node, first_group, false));
        }
        self.node(node, first_group, outermost);
    }

    fn one_or_more(&mut self, node: &Node, first_group: usize, outermost: bool) {
        let start = self.here();
        let slot = self.program.slots;
        // Without back-references, the machine's memory of where it has been ends a loop that takes nothing.
        let guarded = self.reused != 0;
        if guarded {
            self.program.slots += 1;
            self.push(RegexStep::Save { slot, read: false });
        }
        self.node(node, first_group, false);
        if guarded {
            self.push(RegexStep::LeaveIfStuck {
                slot,
                exit: self.here() + 2,
            });
        }
        self.push(RegexStep::Fork(start, self.here() + 1));
        self.end_part(outermost);
    }
}

/// Whether the last step of this branch, once its repeats are written out, takes exactly one byte.
fn ends_in_one_byte(branch: &[Node]) -> bool {
    let atom = match branch.last() {
        Some(Node::Repeat {
            node,
            min: 1..,
            max: Some(_),
        }) => Some(&**node),
        other => other,
    };
    matches!(atom, Some(Node::Byte(_) | Node::Set(_)))
}

/// `None` if a match may be empty, or may start with a hole or a back-reference.
fn first_bytes(steps: &[RegexStep]) -> Option<ByteSet> {
    if matches!(steps.first(), Some(RegexStep::Hole(_))) {
        return None;
    }
    let mut first = ByteSet::default();
    let mut seen = vec![false; steps.len()];
    let mut pending = vec![0];
    while let Some(at) = pending.pop() {
        if at >= steps.len() {
            return None;
        }
        if seen[at] {
            continue;
        }
        seen[at] = true;
        match steps[at] {
            RegexStep::One(set) => first = first.union(set),
            RegexStep::Many(set) => {
                first = first.union(set);
                pending.push(at + 1);
            }
            RegexStep::Fork(one, other) => pending.extend([one, other]),
            RegexStep::Jump(to) => pending.push(to),
            RegexStep::Look(_) | RegexStep::Save { .. } | RegexStep::LeaveIfStuck { .. } => pending.push(at + 1),
            RegexStep::Again(_) | RegexStep::Hole(_) => return None,
        }
    }
    Some(first)
}
