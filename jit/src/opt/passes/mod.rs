//! The passes. Each copies the graph through a reducer, and changes something on the way.

pub mod assertions;
mod choices;
mod copier;
mod escape;
mod hoist;
mod induction;
mod liveness;
mod loops;
mod ranges;
mod unroll;
mod vectors;

use bromo_runtime::Thread;

pub use liveness::Liveness;
pub use loops::{Loop, Loops};

use super::Refusal;
use super::constants::Constants;
use super::ir::Graph;
use super::reduce::Reducer;
use copier::Copier;

/// An object that only a removed one refers to is removed by the next round.
const ESCAPE_ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Pass {
    /// Drops what is dead, and folds what is known now that the loops are closed.
    Simplify,
    /// Removes the objects, and their locks, that no other code can see.
    Escape,
    /// Moves computations and checks out of loops.
    Hoist,
    /// Puts a vectorised or unrolled loop before each simple one, and expands what is left to expand.
    Widen,
}

/// `observe` sees the result of each pass that has had something to do.
pub fn run<'t>(
    t: &'t Thread,
    constants: &mut Constants<'t>,
    mut graph: Graph,
    verifies: bool,
    mut observe: impl FnMut(Pass, &Graph, &Constants),
) -> Result<Graph, Refusal> {
    let rounds = [Pass::Escape; ESCAPE_ROUNDS];
    let mut may_remove = true;
    for pass in [Pass::Simplify].into_iter().chain(rounds).chain([Pass::Hoist, Pass::Widen]) {
        let is_idle = match pass {
            Pass::Escape => !may_remove || !graph.nodes.iter().any(|node| escape::is_candidate(&graph, node)),
            Pass::Hoist => !graph.block_ids().any(|block| graph.is_header(block)),
            _ => false,
        };
        if is_idle {
            continue;
        }
        let (live, loops) = (Liveness::of(&graph), Loops::of(&graph));
        let removable =
            if pass == Pass::Escape { escape::removable(&graph, &live) } else { Default::default() };
        if pass == Pass::Escape && removable.is_empty() {
            may_remove = false;
            continue;
        }
        let r = Reducer::new(t, constants, verifies);
        graph = Copier::new(r, &graph, &live, &loops, pass, removable).run()?;
        observe(pass, &graph, constants);
    }
    Ok(graph)
}
