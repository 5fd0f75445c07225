//! Orders a function's instructions so that parted lanes meet again as early as they do on a GPU.
//!
//! The order of the text will not do: compilers put cold blocks after the point where they rejoin. So it is a reverse
//! postorder in which a loop's body comes before its exits.

use crate::engines::emulator::program::{Instruction, Op};

/// `first` is the site of the first instruction.
pub fn assign(instructions: &mut [Instruction], first: usize) {
    let mut successors: Vec<Vec<usize>> = Vec::new();
    for (index, instruction) in instructions.iter().enumerate() {
        let (mut next, falls_through) = match &instruction.op {
            Op::Branch(target) => (vec![*target as usize - first], false),
            Op::IndexedBranch(_, targets) => (targets.iter().map(|&target| target as usize - first).collect(), false),
            Op::Return | Op::Exit => (Vec::new(), false),
            _ => (Vec::new(), true),
        };
        if falls_through || instruction.guard.is_some() {
            next.push(index + 1);
        }
        successors.push(next);
    }
    let depths = loop_depths(&successors, &postorder(&successors));
    // What is visited first is ranked last.
    for next in &mut successors {
        next.sort_by_key(|&index| depths[index]);
    }
    for (rank, index) in (0..).zip(postorder(&successors).into_iter().rev()) {
        instructions[index].rank = rank;
    }
}

fn postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; successors.len()];
    let mut stack = vec![(0, successors[0].iter())];
    is_seen[0] = true;
    while let Some((node, rest)) = stack.last_mut() {
        if let Some(&next) = rest.find(|&&next| !is_seen[next]) {
            is_seen[next] = true;
            stack.push((next, successors[next].iter()));
        } else {
            order.push(*node);
            stack.pop();
        }
    }
    order
}

/// A loop is what reaches a backward edge without passing that edge's target.
fn loop_depths(successors: &[Vec<usize>], postorder: &[usize]) -> Vec<u32> {
    let mut finish = vec![0; successors.len()];
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (position, &node) in postorder.iter().enumerate() {
        finish[node] = position;
        for &next in &successors[node] {
            predecessors[next].push(node);
        }
    }
    let mut depths = vec![0; successors.len()];
    let mut last_header = vec![None; successors.len()];
    for &header in postorder {
        let mut pending = predecessors[header].clone();
        while let Some(node) = pending.pop() {
            if finish[node] > finish[header] || last_header[node] == Some(header) {
                continue;
            }
            last_header[node] = Some(header);
            depths[node] += 1;
            pending.extend(&predecessors[node]);
        }
    }
    depths
}
