//! Which nodes are live, for dead code elimination.
//!
//! Marking begins at the nodes that must run even if nothing uses their value, and follows arguments and frame states.
//! So a value that only deoptimisation reads is live, and a cycle of phis that nothing else reads is dead.

use crate::opt::bits::BitSet;
use crate::opt::ir::{Graph, Value};

pub struct Liveness(BitSet);

struct Marker {
    live: BitSet,
    work: Vec<Value>,
}

impl Marker {
    fn mark(&mut self, value: Value) {
        if value != Value::NONE && self.live.insert(value.index()) {
            self.work.push(value);
        }
    }
}

impl Liveness {
    pub fn of(graph: &Graph) -> Liveness {
        let mut marker = Marker { live: BitSet::new(graph.nodes.len()), work: Vec::new() };
        for &node in graph.blocks.iter().flat_map(|block| &block.nodes) {
            if !graph[node].op.is_optional() {
                marker.mark(node);
            }
        }
        let mut seen_states = BitSet::new(graph.states.len());
        while let Some(node) = marker.work.pop() {
            for &arg in &graph[node].args {
                marker.mark(arg);
            }
            let mut next = graph[node].state;
            while let Some(state) = next
                && seen_states.insert(state.index())
            {
                let frame = &graph[state];
                for &slot in &frame.slots {
                    marker.mark(slot);
                }
                for &(_, _, field) in frame.virtual_objects.iter().flat_map(|object| &object.fields) {
                    marker.mark(field);
                }
                next = frame.caller;
            }
        }
        Liveness(marker.live)
    }

    pub fn has(&self, node: Value) -> bool {
        self.0.has(node.index())
    }

    pub fn among<'a>(&'a self, nodes: &'a [Value]) -> impl DoubleEndedIterator<Item = Value> + Clone {
        nodes.iter().copied().filter(|&node| self.has(node))
    }
}
