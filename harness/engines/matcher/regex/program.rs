//! Joins regexes, holes and captures into the one program that stands for a pattern.

use super::late_start;
use super::set::ByteSet;
use super::syntax::{Look, Node, Regex};

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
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
pub struct Program {
    pub(super) steps: Vec<Step>,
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

impl Program {
    pub fn size(&self) -> usize {
        self.steps.len()
    }
}

pub struct Builder {
    program: Program,
    /// Bit n is set when group n is used again within the pattern.
    reused: u16,
    /// Whether some part so far prefers a short match of its own to a longer one.
    unordered: bool,
    captures_after_unordered: bool,
    reads_captures: bool,
}

impl Builder {
    pub fn new(groups: usize, reused: u16) -> Self {
        let (steps, part_ends) = (Vec::with_capacity(24), Vec::with_capacity(24));
        let program = Program {
            steps,
            part_ends,
            slots: 2 * (groups + 1),
            ..Program::default()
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
        self.part(Step::Look(look));
    }

    pub fn hole(&mut self, id: usize) {
        self.part(Step::Hole(id));
    }

    /// Adds a hole that looks at the groups before it, and is itself captured as `group`.
    pub fn dependent_hole(&mut self, id: usize, group: usize) {
        self.push(Step::Save {
            slot: 2 * group,
            read: false,
        });
        self.push(Step::Hole(id));
        self.reads_captures = true;
        self.part(Step::Save {
            slot: 2 * group + 1,
            read: true,
        });
    }

    pub fn again(&mut self, group: usize) {
        self.node(&Node::Again(group), 0, true);
    }

    pub fn open(&mut self, group: usize) {
        self.part(Step::Save {
            slot: 2 * group,
            read: self.is_reused(group),
        });
    }

    pub fn close(&mut self, group: usize) {
        self.captures_after_unordered |= self.unordered;
        self.part(Step::Save {
            slot: 2 * group + 1,
            read: self.is_reused(group),
        });
    }

    pub fn finish(mut self) -> Program {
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

    fn push(&mut self, step: Step) -> usize {
        self.program.steps.push(step);
        self.here() - 1
    }

    fn part(&mut self, step: Step) {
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
            Node::Byte(byte) => _ = self.push(Step::One(ByteSet::of([*byte]))),
            Node::Set(set) => _ = self.push(Step::One(*set)),
            Node::Look(look) => _ = self.push(Step::Look(*look)),
            Node::Again(group) => {
                self.reads_captures = true;
                self.push(Step::Again(*group));
            }
            Node::Group(index, nodes) if self.is_reused(first_group + index) => {
                self.push(Step::Save {
                    slot: 2 * (first_group + index),
                    read: true,
                });
                self.sequence(nodes, first_group, outermost);
                self.push(Step::Save {
                    slot: 2 * (first_group + index) + 1,
                    read: true,
                });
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
                exits.push(this.push(Step::Jump(0)));
            });
        }
        self.sequence(last, first_group, false);
        let atom = match last.last() {
            Some(Node::Repeat {
                node,
                min: 1..,
                max: Some(_),
            }) => Some(&**node),
            other => other,
        };
        if matches!(atom, Some(Node::Byte(_) | Node::Set(_))) {
            self.program.forgetful.push(self.here() - 1);
        }
        for exit in exits {
            self.program.steps[exit] = Step::Jump(self.here());
        }
    }

    fn optional(&mut self, outermost: bool, body: impl FnOnce(&mut Self)) {
        let fork = self.push(Step::Jump(0));
        body(self);
        self.program.steps[fork] = Step::Fork(fork + 1, self.here());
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
                self.push(Step::One(set));
            }
            self.push(Step::Many(set));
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
        let (start, slot) = (self.here(), self.program.slots);
        // Without back-references, the machine's memory of where it has been ends a loop that takes nothing.
        let guarded = self.reused != 0;
        if guarded {
            self.program.slots += 1;
            self.push(Step::Save { slot, read: false });
        }
        self.node(node, first_group, false);
        if guarded {
            self.push(Step::LeaveIfStuck {
                slot,
                exit: self.here() + 2,
            });
        }
        self.push(Step::Fork(start, self.here() + 1));
        self.end_part(outermost);
    }
}

fn first_bytes(steps: &[Step]) -> Option<ByteSet> {
    if matches!(steps.first(), Some(Step::Hole(_))) {
        return None;
    }
    let (mut first, mut seen, mut pending) = (ByteSet::default(), vec![false; steps.len()], vec![0]);
    while let Some(at) = pending.pop() {
        if std::mem::replace(seen.get_mut(at)?, true) {
            continue;
        }
        match steps[at] {
            Step::One(set) => first = first.union(set),
            Step::Many(set) => {
                first = first.union(set);
                pending.push(at + 1);
            }
            Step::Fork(one, other) => pending.extend([one, other]),
            Step::Jump(to) => pending.push(to),
            Step::Look(_) | Step::Save { .. } | Step::LeaveIfStuck { .. } => pending.push(at + 1),
            Step::Again(_) | Step::Hole(_) => return None,
        }
    }
    Some(first)
}
