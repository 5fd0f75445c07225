//! A vector clock: for each thread, the time before which its accesses are known to have happened.
//!
//! A million threads may each release and acquire, so a clock must be cheap to copy and to join. It is a persistent
//! Patricia tree with a leaf for each warp, and a join stops at the subtrees that both sides share.

use std::rc::Rc;

use crate::engines::emulator::lanes::WARP_SIZE;

pub type Times = [u32; WARP_SIZE];

#[derive(Clone, Default)]
pub struct Knowledge(Option<Rc<ClockNode>>);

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
        Self(Some(leaf(key, times)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn times(&self, key: u64) -> Option<&Times> {
        let mut node = self.0.as_ref()?;
        loop {
            match &node.content {
                NodeContent::Leaf(times) => return (node.key == key).then_some(times),
                NodeContent::Branch(children) => node = &children[side(key, node.span)],
            }
        }
    }

    pub fn join(&mut self, other: &Self) {
        match (&self.0, &other.0) {
            (_, None) => {}
            (None, Some(_)) => self.clone_from(other),
            (Some(own), Some(other)) => self.0 = Some(joined(own, other)),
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
