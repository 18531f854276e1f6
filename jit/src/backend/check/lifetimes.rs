//! Where references are still needed, worked out from the graph alone and not from the allocator's distances.

use rustc_hash::FxHashMap;

use crate::opt::ir::{BlockId, Graph, Value};
use crate::opt::op::{Kind, Op};
use crate::opt::passes::Liveness;

/// Beyond the end of a block.
const LIVE_OUT: u32 = u32::MAX;

pub struct Lifetimes {
    /// The place of each node in its block, counted from one.
    places: Vec<u32>,
    /// The last place in a block at which a reference or pointer is needed.
    ends: FxHashMap<(BlockId, Value), u32>,
}

impl Lifetimes {
    pub fn of(graph: &Graph) -> Lifetimes {
        let live = Liveness::of(graph);
        let mut this = Lifetimes { places: vec![0; graph.nodes.len()], ends: FxHashMap::default() };
        for block in graph.block_ids() {
            for phi in live.among(&graph[block].phis) {
                for (&from, &input) in graph[block].predecessors.iter().zip(&graph[phi].args) {
                    this.extend(graph, input, from, LIVE_OUT);
                }
            }
            for (place, node) in (1..).zip(live.among(&graph[block].nodes)) {
                this.places[node.index()] = place;
                // The callee decides how long its arguments live.
                let end = if matches!(graph[node].op, Op::Call(_)) { place - 1 } else { place };
                for &arg in &graph[node].args {
                    this.extend(graph, arg, block, end);
                    if graph[arg].kind == Kind::Test {
                        graph[arg].args.iter().for_each(|&part| this.extend(graph, part, block, end));
                    }
                }
                if let Some(state) = graph[node].state {
                    graph.visit_state(state, |value| this.extend(graph, value, block, place));
                }
            }
        }
        this
    }

    /// `value` is needed at `place`, and so on every path that leads there from its definition.
    fn extend(&mut self, graph: &Graph, value: Value, block: BlockId, place: u32) {
        if let Some(keeper) = value.some().and_then(|value| graph.keeper_of(value)) {
            self.extend(graph, keeper, block, place);
        }
        let is_followed = |value: &Value| matches!(graph[*value].kind, Kind::Ref | Kind::Pointer);
        let Some(home) = value.some().filter(is_followed).and_then(|value| graph[value].block) else {
            return;
        };
        let mut work = vec![(block, place)];
        while let Some((block, place)) = work.pop() {
            let earlier = self.ends.get(&(block, value)).copied();
            self.ends.insert((block, value), place.max(earlier.unwrap_or(0)));
            if earlier.is_none() && block != home {
                work.extend(graph[block].predecessors.iter().map(|&from| (from, LIVE_OUT)));
            }
        }
    }

    pub fn is_needed(&self, graph: &Graph, value: Value, at: Value) -> bool {
        let block = graph[at].block.expect("a site is in a block");
        self.ends.get(&(block, value)).is_some_and(|&end| end >= self.places[at.index()])
    }
}
