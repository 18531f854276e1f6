//! Redundant phis: those whose inputs, apart from the phi itself, are all one value.
//!
//! Such a phi always equals that value. Replacing it can make other phis redundant, so the search is repeated until it
//! finds no more. The builder makes many of them, since it opens a loop before it has seen the body.

use crate::opt::bits::BitSet;
use crate::opt::ir::{Graph, Value};

pub fn redundant_phis(graph: &Graph) -> BitSet {
    // Each redundant phi leads to the value that it equals, and every other node to itself.
    let mut equals: Vec<Value> = (0..graph.nodes.len() as u32).map(Value).collect();
    let mut redundant = BitSet::new(graph.nodes.len());
    loop {
        let mut has_changed = false;
        for &phi in graph.blocks.iter().flat_map(|block| &block.phis) {
            if redundant.has(phi.index()) {
                continue;
            }
            let mut inputs =
                graph[phi].args.iter().map(|&input| resolve(&equals, input)).filter(|&input| input != phi);
            if let Some(first) = inputs.next()
                && inputs.all(|other| other == first)
            {
                equals[phi.index()] = first;
                redundant.insert(phi.index());
                has_changed = true;
            }
        }
        if !has_changed {
            return redundant;
        }
    }
}

fn resolve(equals: &[Value], mut value: Value) -> Value {
    while equals[value.index()] != value {
        value = equals[value.index()];
    }
    value
}
