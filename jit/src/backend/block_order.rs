//! The order of blocks in memory (Pettis and Hansen, 1990).
//!
//! The edges are taken by falling frequency, and each joins the chain that ends at its source to the chain that begins
//! at its target, so that it becomes a fall-through. Cold chains go to the end. Any order is correct.

use super::allocation::Allocation;
use super::lir::{BlockId, Function, Op};

/// A chain whose blocks are all less frequent than this is cold.
const COLD: f32 = 0.01;
/// The least frequency of a loop that is aligned.
const HOT: f32 = 8.0;

pub struct BlockOrder {
    /// The entry comes first. Blocks that only jump are left out.
    pub blocks: Vec<BlockId>,
    destinations: Vec<BlockId>,
    is_aligned: Vec<bool>,
}

impl BlockOrder {
    pub fn of(function: &Function, allocation: &Allocation) -> BlockOrder {
        let destinations = destinations(function, allocation);
        let blocks = chain(function, &destinations);
        let mut is_placed = vec![false; function.blocks.len()];
        let mut is_aligned = is_placed.clone();
        for &block in &blocks {
            is_placed[block.index()] = true;
            for &successor in &function[block].successors {
                let frequency = function[successor].frequency.min(function[block].frequency);
                let to = destinations[successor.index()];
                if is_placed[to.index()] && frequency >= HOT.max(0.5 * function[to].frequency) {
                    is_aligned[to.index()] = true;
                }
            }
        }
        BlockOrder { blocks, destinations, is_aligned }
    }

    /// Where a jump to `block` goes instead, past the blocks that only jump.
    pub fn destination(&self, block: BlockId) -> BlockId {
        self.destinations[block.index()]
    }

    /// Whether a hot jump goes back to it.
    pub fn is_aligned(&self, block: BlockId) -> bool {
        self.is_aligned[block.index()]
    }
}

fn destinations(function: &Function, allocation: &Allocation) -> Vec<BlockId> {
    let only_jumps = |block: BlockId| {
        allocation.blocks[block.index()].len() == 1 && function.instructions_of(block)[0].op == Op::Goto
    };
    let destination = |mut block: BlockId| {
        // No loop is empty, since it has a poll or a test.
        while block != BlockId(0) && only_jumps(block) {
            block = function[block].successors[0];
        }
        block
    };
    function.block_ids().map(destination).collect()
}

fn chain(function: &Function, destinations: &[BlockId]) -> Vec<BlockId> {
    let kept = || function.block_ids().filter(|&block| destinations[block.index()] == block);
    let mut edges = Vec::new();
    for from in kept() {
        // A jump that is not conditional costs an instruction as well.
        let bonus = if function[from].successors.len() == 1 { 1.1 } else { 1.0 };
        for &to in &function[from].successors {
            let frequency = function[from].frequency.min(function[to].frequency) * bonus;
            edges.push((frequency, from, destinations[to.index()]));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut next = vec![None; destinations.len()];
    let mut is_first = vec![true; destinations.len()];
    // The first and the last block of a chain know each other.
    let mut other_end: Vec<BlockId> = function.block_ids().collect();
    for (_, from, to) in edges {
        if next[from.index()].is_none() && is_first[to.index()] && other_end[from.index()] != to {
            let (first, last) = (other_end[from.index()], other_end[to.index()]);
            next[from.index()] = Some(to);
            is_first[to.index()] = false;
            other_end[first.index()] = last;
            other_end[last.index()] = first;
        }
    }
    let members = |first: BlockId| std::iter::successors(Some(first), |block| next[block.index()]);
    let mut firsts: Vec<BlockId> = kept().filter(|block| is_first[block.index()]).collect();
    firsts.sort_by_cached_key(|&first| {
        let is_cold = first != BlockId(0) && members(first).all(|block| function[block].frequency < COLD);
        (is_cold, members(first).min())
    });
    firsts.into_iter().flat_map(members).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::allocate::allocate;
    use crate::backend::testing::{Builder, REGISTERS};

    fn order_of(function: &Function) -> BlockOrder {
        BlockOrder::of(function, &allocate(function, &REGISTERS).unwrap())
    }

    fn numbers(order: &BlockOrder) -> Vec<u32> {
        order.blocks.iter().map(|block| block.0).collect()
    }

    /// Blocks 1 and 2 are the arms, and the first does nothing if it is not `busy`.
    fn diamond(first_frequency: f32, is_busy: bool) -> Function {
        let mut b = Builder::new();
        let x = b.word_parameter();
        let fork = b.branch(x);
        b.begin(&[fork], first_frequency);
        if is_busy {
            b.consume(x);
        }
        let first = b.goto();
        b.begin(&[fork], 1.0 - first_frequency);
        b.consume(x);
        let second = b.goto();
        b.begin(&[first, second], 1.0);
        b.finish(&[])
    }

    #[test]
    fn the_frequent_arm_falls_through() {
        assert_eq!(numbers(&order_of(&diamond(0.9, true))), [0, 1, 3, 2]);
        assert_eq!(numbers(&order_of(&diamond(0.1, true))), [0, 2, 3, 1]);
    }

    #[test]
    fn a_block_that_only_jumps_is_left_out() {
        let order = order_of(&diamond(0.1, false));
        assert_eq!(numbers(&order), [0, 2, 3]);
        assert_eq!(order.destination(BlockId(1)), BlockId(3));
    }

    #[test]
    fn only_a_hot_loop_is_aligned() {
        for (turns, expected) in [(100.0, 1), (3.0, 0)] {
            let mut b = Builder::new();
            let x = b.word_parameter();
            b.repeat(turns, &[x], |b, values| vec![b.add(values[0], x)]);
            let order = order_of(&b.finish(&[]));
            assert_eq!(order.blocks.iter().filter(|&&block| order.is_aligned(block)).count(), expected);
        }
    }
}
