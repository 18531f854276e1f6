//! Which values have only one use.

use crate::opt::ir::{Graph, Value};
use crate::opt::op::Kind;
use crate::opt::passes::Liveness;

pub struct UseCounts(Vec<u8>);

/// The arguments of a node, with those of a test in place of the test.
pub fn flat_args(graph: &Graph, node: Value) -> impl Iterator<Item = Value> {
    let parts = graph[node].args.iter().flat_map(|arg| match graph[*arg].kind {
        Kind::Test => &graph[*arg].args[..],
        _ => std::slice::from_ref(arg),
    });
    parts.copied()
}

impl UseCounts {
    pub fn of(graph: &Graph, live: &Liveness) -> UseCounts {
        let mut counts = vec![0u8; graph.nodes.len()];
        let mut count = |value: Value| counts[value.index()] = counts[value.index()].saturating_add(1);
        let mut is_counted = vec![false; graph.states.len()];
        for block in &graph.blocks {
            for node in live.among(&block.phis).chain(live.among(&block.nodes)) {
                for arg in flat_args(graph, node) {
                    count(arg);
                }
                let mut next = graph[node].state;
                while let Some(state) = next
                    && !is_counted[state.index()]
                {
                    is_counted[state.index()] = true;
                    let fields = graph[state]
                        .virtual_objects
                        .iter()
                        .flat_map(|object| &object.fields)
                        .map(|field| field.2);
                    for value in graph[state].slots.iter().filter_map(|slot| slot.some()).chain(fields) {
                        count(value);
                    }
                    next = graph[state].caller;
                }
            }
        }
        UseCounts(counts)
    }

    /// Whether it is named just once, by a node, a phi or a state.
    pub fn is_single(&self, value: Value) -> bool {
        self.0[value.index()] == 1
    }
}
