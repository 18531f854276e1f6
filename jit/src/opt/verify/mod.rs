//! The verifier of graphs, which runs after each phase under `-XX:+VerifyCompilation`.
//!
//! A first walk checks the blocks and their edges, and works out the dominators again as plain sets. A second checks each
//! node: its arguments dominate it, its [kinds] fit, its [frame state](states) is complete, and its needs have a proof.

mod kinds;
mod states;
#[cfg(test)]
mod tests;

use super::bits::BitSet;
use super::ir::{BlockId, Graph, Value};
use super::needs;
use super::op::{Kind, Op};
use states::States;

/// What is wrong, in words.
type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($complaint:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($complaint)*));
        }
    };
}
use require;

/// Before the node with this index in a block. Phis come before all nodes.
#[derive(Clone, Copy)]
struct Place {
    block: BlockId,
    index: usize,
}

struct Verifier<'g> {
    graph: &'g Graph,
    /// The dominators of each block, worked out apart from the graph's own tree.
    dominators: Vec<BitSet>,
    /// The first place at which each node of a block has been made.
    made: Vec<Option<Place>>,
}

pub fn verify(graph: &Graph) -> Verdict {
    let mut verifier = Verifier { graph, dominators: Vec::new(), made: vec![None; graph.nodes.len()] };
    for block in graph.block_ids() {
        verifier.block(block).map_err(|why| format!("b{}: {why}", block.0))?;
    }
    let mut states = States::default();
    for block in graph.block_ids() {
        let phis = graph[block].phis.iter().map(|&phi| (0, phi));
        for (index, value) in phis.chain(graph[block].nodes.iter().copied().enumerate()) {
            verifier
                .node(value, Place { block, index }, &mut states)
                .map_err(|why| format!("b{}, {:?}: {why}", block.0, graph[value].op))?;
        }
    }
    Ok(())
}

impl Verifier<'_> {
    fn block(&mut self, id: BlockId) -> Verdict {
        let graph = self.graph;
        let block = &self.graph[id];
        let (last, body) = block.nodes.split_last().ok_or("it is not ended")?;
        require!(body.iter().all(|&node| self.successors_of(node).is_none()), "it is ended twice");
        let (least, most) = self.successors_of(*last).ok_or("it is not ended")?;
        require!((least..=most).contains(&block.successors.len()), "its end does not fit its successors");
        for &to in &block.successors {
            require!(graph[to].predecessors.contains(&id), "b{} does not list it", to.0);
            let is_critical = graph[*last].op != Op::Goto && graph[to].predecessors.len() > 1;
            require!(!is_critical, "the edge to b{} is critical", to.0);
        }
        require!(block.predecessors.is_empty() == (id.0 == 0), "only the first block has no predecessor");

        let mut dominators: Option<BitSet> = None;
        for (edge, &from) in block.predecessors.iter().enumerate() {
            require!(graph[from].successors.contains(&id), "b{} does not list it", from.0);
            if from < id {
                let theirs = &self.dominators[from.index()];
                dominators.get_or_insert_with(|| theirs.clone()).keep_only(theirs);
            } else {
                require!(edge == 1 && block.predecessors.len() == 2, "it comes before b{}", from.0);
            }
        }
        let mut dominators = dominators.unwrap_or_else(|| BitSet::new(graph.blocks.len()));
        let nearest = dominators.iter().last().unwrap_or(0);
        require!(block.dominator.index() == nearest, "its dominator is b{nearest}");
        dominators.insert(id.index());
        if let Some(header) = block.successors.iter().find(|&&to| to <= id) {
            require!(dominators.has(header.index()), "its loop has a second entry");
        }
        self.dominators.push(dominators);

        let phis = block.phis.iter().map(|&phi| (0, phi));
        for (index, value) in phis.chain((1..).zip(block.nodes.iter().copied())) {
            require!((graph[value].op == Op::Phi) == (index == 0), "its phis and nodes are mixed");
            require!(graph[value].block == Some(id), "{:?} names another block", graph[value].op);
            let earlier = self.made[value.index()].replace(Place { block: id, index });
            require!(earlier.is_none(), "{:?} is listed twice", graph[value].op);
        }
        Ok(())
    }

    /// The least and the most, for a node that ends a block.
    fn successors_of(&self, node: Value) -> Option<(usize, usize)> {
        match self.graph[node].op {
            Op::Return | Op::Throw | Op::Exit(_) => Some((0, 0)),
            Op::Goto => Some((1, 1)),
            Op::If => Some((2, 2)),
            Op::Switch(cases) => {
                let named = self.graph[cases].0.iter().map(|case| case.1 as usize + 1).max();
                Some((named.unwrap_or(0) + 1, usize::MAX))
            }
            _ => None,
        }
    }

    fn node(&self, value: Value, place: Place, states: &mut States) -> Verdict {
        let graph = self.graph;
        let node = &self.graph[value];
        if node.op == Op::Phi {
            let predecessors = &graph[place.block].predecessors;
            require!(node.args.len() == predecessors.len(), "it does not have an input for each edge");
            for (&input, &block) in node.args.iter().zip(predecessors) {
                self.argument(input, Place { block, index: usize::MAX })?;
            }
        } else {
            node.args.iter().try_for_each(|&arg| self.argument(arg, place))?;
        }
        kinds::check(graph, node)?;
        states.check(graph, node, |value| self.dominance(value, place))?;
        let needs = needs::of(graph, node.op, &node.args);
        require!(needs.is_empty() || node.proof.is_some(), "nothing proves {needs:?}");
        Ok(())
    }

    fn argument(&self, value: Value, place: Place) -> Verdict {
        let node = &self.graph[value.some().ok_or("an argument is missing")?];
        require!(node.op != Op::Virtual, "it uses a virtual object");
        if node.kind != Kind::Test {
            return self.dominance(value, place);
        }
        node.args.iter().try_for_each(|&arg| self.argument(arg, place))?;
        kinds::check(self.graph, node)
    }

    fn dominance(&self, value: Value, place: Place) -> Verdict {
        let op = self.graph[value].op;
        let dominates = match self.made[value.index()] {
            None => matches!(op, Op::Const(_) | Op::Object(_) | Op::Virtual),
            Some(made) if made.block == place.block => made.index <= place.index,
            Some(made) => self.dominators[place.block.index()].has(made.block.index()),
        };
        require!(dominates, "the {op:?} that it uses does not dominate it");
        Ok(())
    }
}
