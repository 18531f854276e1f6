//! Which nodes count.

use crate::opt::bits::Bits;
use crate::opt::ir::{Graph, Value};
use crate::opt::op::Op;

pub struct Liveness(Bits);

impl Liveness {
    pub fn of(graph: &Graph) -> Liveness {
        let (mut live, mut states) = (Bits::new(graph.nodes.len()), Bits::new(graph.states.len()));
        let nodes = graph.blocks.iter().flat_map(|block| &block.nodes).copied();
        let mut work: Vec<Value> = nodes.filter(|&node| !graph[node].op.is_optional()).collect();
        work.iter().for_each(|node| _ = live.insert(node.index()));
        while let Some(node) = work.pop() {
            let mut reach =
                |value: &Value| work.extend(value.some().filter(|value| live.insert(value.index())));
            graph[node].args.iter().for_each(&mut reach);
            let mut next = graph[node].state;
            while let Some(state) =
                next.filter(|state| states.insert(state.index())).map(|state| &graph[state])
            {
                state.slots.iter().for_each(&mut reach);
                state.removed.iter().flat_map(|object| &object.fields).for_each(|field| reach(&field.2));
                next = state.caller;
            }
        }
        Liveness(live)
    }

    pub fn has(&self, node: Value) -> bool {
        self.0.has(node.index())
    }

    pub fn among<'a>(&'a self, nodes: &'a [Value]) -> impl DoubleEndedIterator<Item = Value> + Clone {
        nodes.iter().copied().filter(|&node| self.has(node))
    }
}

/// The phis that only ever pass one value round.
pub fn idle_phis(graph: &Graph) -> Bits {
    let mut same: Vec<Value> = (0..graph.nodes.len() as u32).map(Value).collect();
    let find = |same: &[Value], mut value: Value| {
        while same[value.index()] != value {
            value = same[value.index()];
        }
        value
    };
    let (mut idle, mut changed) = (Bits::new(graph.nodes.len()), true);
    while std::mem::take(&mut changed) {
        for &phi in graph.blocks.iter().flat_map(|block| &block.phis) {
            debug_assert_eq!(graph[phi].op, Op::Phi);
            let mut inputs =
                graph[phi].args.iter().map(|&input| find(&same, input)).filter(|&input| input != phi);
            if let Some(first) =
                inputs.next().filter(|&first| !idle.has(phi.index()) && inputs.all(|other| other == first))
            {
                (same[phi.index()], changed) = (first, idle.insert(phi.index()));
            }
        }
    }
    idle
}
