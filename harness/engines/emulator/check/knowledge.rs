//! A vector clock: for each thread, the time before which its accesses are known to have happened.
//!
//! A million threads may each release and acquire, so a clock must be cheap to copy and to join. It is a persistent
//! Patricia tree with a leaf for each warp, and a join stops at the subtrees that both sides share.

use std::rc::Rc;

use crate::engines::emulator::lanes::WARP_SIZE;

pub type Times = [u32; WARP_SIZE];

#[derive(Clone, Default)]
pub struct Knowledge {
    root: Option<Rc<ClockNode>>,
    /// All is known of the keys below this.
    floor: u64,
}

struct ClockNode {
    /// A leaf's key, or any key below a branch.
    key: u64,
    /// How many low bits of the keys below may differ. Zero for a leaf.
    span: u32,
    content: NodeContent,
}

enum NodeContent {
    Leaf(Box<Times>),
    /// By the highest of the bits that may differ.
    Branch([Rc<ClockNode>; 2]),
}

impl Knowledge {
    pub fn of(key: u64, times: Times) -> Self {
        Self {
            root: Some(leaf(key, times)),
            floor: 0,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.root.is_none() && self.floor == 0
    }

    /// Quick, and may say no for two that are equal.
    pub fn is_same(&self, other: &Self) -> bool {
        self.floor == other.floor && self.root.as_ref().map(Rc::as_ptr) == other.root.as_ref().map(Rc::as_ptr)
    }

    pub fn assumes(&self, key: u64) -> bool {
        key < self.floor
    }

    /// Drops the keys below `limit`. If there were any, all is then known of every such key.
    pub fn assume_below(&mut self, limit: u64) {
        let Some(root) = &self.root else { return };
        let kept = without_keys_below(root, limit);
        if !kept.as_ref().is_some_and(|kept| Rc::ptr_eq(kept, root)) {
            self.root = kept;
            self.floor = self.floor.max(limit);
        }
    }

    pub fn times(&self, key: u64) -> Option<&Times> {
        let mut node = self.root.as_ref()?;
        loop {
            match &node.content {
                NodeContent::Leaf(times) => return (node.key == key).then_some(times),
                NodeContent::Branch(children) => node = &children[side(key, node.span)],
            }
        }
    }

    pub fn join(&mut self, other: &Self) {
        self.floor = self.floor.max(other.floor);
        match (&self.root, &other.root) {
            (_, None) => {}
            (None, Some(_)) => self.root.clone_from(&other.root),
            (Some(own), Some(other)) => self.root = Some(joined(own, other)),
        }
    }
}

fn side(key: u64, span: u32) -> usize {
    (key >> (span - 1) & 1) as usize
}

fn leaf(key: u64, times: Times) -> Rc<ClockNode> {
    Rc::new(ClockNode {
        key,
        span: 0,
        content: NodeContent::Leaf(Box::new(times)),
    })
}

fn branch(key: u64, span: u32, children: [Rc<ClockNode>; 2]) -> Rc<ClockNode> {
    Rc::new(ClockNode {
        key,
        span,
        content: NodeContent::Branch(children),
    })
}

fn without_keys_below(node: &Rc<ClockNode>, limit: u64) -> Option<Rc<ClockNode>> {
    if node.key >> node.span << node.span >= limit {
        return Some(Rc::clone(node));
    }
    let NodeContent::Branch([low, high]) = &node.content else {
        return None;
    };
    match without_keys_below(low, limit) {
        None => without_keys_below(high, limit),
        Some(kept) if Rc::ptr_eq(&kept, low) => Some(Rc::clone(node)),
        Some(kept) => Some(branch(node.key, node.span, [kept, Rc::clone(high)])),
    }
}

/// Returns one of the two if it already holds the other, which keeps subtrees shared.
fn joined(a: &Rc<ClockNode>, b: &Rc<ClockNode>) -> Rc<ClockNode> {
    if Rc::ptr_eq(a, b) {
        return Rc::clone(a);
    }
    if a.span < b.span {
        return joined(b, a);
    }
    let differing = u64::BITS - (a.key ^ b.key).leading_zeros();
    if differing > a.span {
        let mut children = [Rc::clone(a), Rc::clone(b)];
        children.rotate_left(side(a.key, differing));
        return branch(a.key, differing, children);
    }
    let children = match (&a.content, &b.content) {
        (NodeContent::Branch(ours), NodeContent::Branch(theirs)) if a.span == b.span => {
            [0, 1].map(|side| joined(&ours[side], &theirs[side]))
        }
        (NodeContent::Branch(ours), _) => {
            let mut children = ours.clone();
            let holder = side(b.key, a.span);
            children[holder] = joined(&ours[holder], b);
            children
        }
        (NodeContent::Leaf(ours), NodeContent::Leaf(theirs)) => {
            let latest: Times = std::array::from_fn(|lane| ours[lane].max(theirs[lane]));
            return match latest {
                _ if latest == **theirs => Rc::clone(b),
                _ if latest == **ours => Rc::clone(a),
                _ => leaf(a.key, latest),
            };
        }
        (NodeContent::Leaf(_), NodeContent::Branch(_)) => unreachable!("a leaf has the least span"),
    };
    let has_them = |node: &&Rc<ClockNode>| match &node.content {
        NodeContent::Branch(own) => own.iter().zip(&children).all(|(own, new)| Rc::ptr_eq(own, new)),
        NodeContent::Leaf(_) => false,
    };
    match [b, a].into_iter().find(has_them) {
        Some(same) => Rc::clone(same),
        None => branch(a.key, a.span, children),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn dropped_keys_are_assumed_and_the_rest_are_kept() {
        let mut clock = Knowledge::default();
        (10..40).for_each(|key| clock.join(&Knowledge::of(key, [7; WARP_SIZE])));
        clock.assume_below(10);
        assert!(!clock.assumes(9));
        clock.assume_below(21);
        for key in 0..40 {
            assert_eq!((clock.assumes(key), clock.times(key).is_some()), (key < 21, key >= 21));
        }
    }

    #[test]
    fn joins_agree_with_a_plain_map() {
        let mut random = fastrand::Rng::with_seed(14);
        let mut clocks = vec![(Knowledge::default(), BTreeMap::<u64, u32>::new()); 8];
        for _ in 0..2000 {
            let (other, other_map) = if random.bool() {
                clocks[random.usize(..8)].clone()
            } else {
                let (key, time) = (random.u64(..64) << random.u32(..3), random.u32(1..1000));
                (Knowledge::of(key, [time; WARP_SIZE]), BTreeMap::from([(key, time)]))
            };
            let (clock, map) = &mut clocks[random.usize(..8)];
            clock.join(&other);
            for (key, time) in other_map {
                let known = map.entry(key).or_default();
                *known = time.max(*known);
            }
            for key in 0..256 {
                assert_eq!(clock.times(key).map(|times| times[5]), map.get(&key).copied());
            }
        }
    }
}
