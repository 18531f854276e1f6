//! The order of blocks in memory. The most frequent edges become fall-throughs (Pettis and Hansen, 1990).

use crate::arch::x64::asm::listing::{Item, Label, Listing, Pooled};
use crate::opt::ir::{BlockId, Graph};

/// A run of blocks that is less frequent than this goes to the end.
const COLD: f32 = 0.01;
/// The least frequency of a loop that is aligned.
const HOT: f32 = 8.0;

/// Where control comes to from each block, past those that only jump.
fn destinations(blocks: &[Vec<Item>]) -> Vec<usize> {
    let jump_of = |block: usize| {
        if let [Item::Jump(None, to)] = blocks[block][..] {
            (block > 0).then_some(to.0 as usize)
        } else {
            None
        }
    };
    // No loop is empty, since it has a poll or a test.
    (0..blocks.len())
        .filter_map(|block| std::iter::successors(Some(block), |&at| jump_of(at)).last())
        .collect()
}

fn order(graph: &Graph, destinations: &[usize]) -> Vec<usize> {
    let kept = || graph.block_ids().filter(|block| destinations[block.index()] == block.index());
    let mut edges = Vec::new();
    for from in kept() {
        // A jump that is not conditional costs an instruction as well.
        let bonus = if graph[from].successors.len() == 1 { 1.1 } else { 1.0 };
        let frequency = |to: BlockId| graph[from].frequency.min(graph[to].frequency) * bonus;
        edges.extend(
            graph[from].successors.iter().map(|&to| (frequency(to), from.index(), destinations[to.index()])),
        );
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = destinations.len();
    // The first and the last block of a run know each other.
    let (mut next, mut is_first, mut other_end) =
        (vec![None; count], vec![true; count], (0..count).collect::<Vec<_>>());
    for (_, from, to) in edges {
        if next[from].is_none() && is_first[to] && other_end[from] != to {
            let (first, last) = (other_end[from], other_end[to]);
            (next[from], is_first[to], other_end[first], other_end[last]) = (Some(to), false, last, first);
        }
    }
    let run = |first: usize| std::iter::successors(Some(first), |&block| next[block]);
    let mut firsts: Vec<usize> = kept().map(BlockId::index).filter(|&block| is_first[block]).collect();
    firsts.sort_by_cached_key(|&first| {
        (first != 0 && run(first).all(|block| graph.blocks[block].frequency < COLD), run(first).min())
    });
    firsts.into_iter().flat_map(run).collect()
}

/// Adds the blocks to the listing.
pub fn lay_out(graph: &Graph, mut blocks: Vec<Vec<Item>>, out: &mut Listing) {
    let destinations = destinations(&blocks);
    let redirect = |label: &mut Label| {
        *label = destinations.get(label.0 as usize).map_or(*label, |&to| Label(to as u32))
    };
    for entry in &mut out.pool {
        if let Pooled::Case(label) = entry {
            redirect(label);
        }
    }
    let order = order(graph, &destinations);
    let (mut is_placed, mut is_aligned) = (vec![false; blocks.len()], vec![false; blocks.len()]);
    for &block in &order {
        is_placed[block] = true;
        for &to in &graph.blocks[block].successors {
            let frequency = graph[to].frequency.min(graph.blocks[block].frequency);
            let to = destinations[to.index()];
            is_aligned[to] |= is_placed[to] && frequency >= HOT.max(0.5 * graph.blocks[to].frequency);
        }
    }
    for block in order {
        out.items.extend(is_aligned[block].then_some(Item::Align));
        out.bind(Label(block as u32));
        for item in &mut blocks[block] {
            if let Item::Jump(_, label) = item {
                redirect(label);
            }
        }
        out.items.append(&mut blocks[block]);
    }
}
