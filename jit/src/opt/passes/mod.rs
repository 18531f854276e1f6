//! The passes, and the order in which they run.
//!
//! No pass changes a graph in place. The [copier] rebuilds it through a new reducer, and a [`Pass`] steps in
//! at a few hooks. So whatever a pass uncovers is folded, and whatever it leaves unused is dropped by the next copy.
//!
//! A new pass is a file with a type that implements [`Pass`], and its entry in [`PHASES`].

mod analysis;
pub mod assertions;
mod copier;
mod escape;
mod invariant_motion;
mod main_loop;
mod pass;
mod predicates;
mod predication;
mod unroll;
mod vectorize;

use std::cell::RefCell;

use bromo_runtime::Thread;
use bromo_runtime::decisions::Refusal;

pub use analysis::{Liveness, Loops};

use super::constants::Constants;
use super::ir::Graph;
use super::reduce::Reducer;
use copier::Copier;
use pass::{Input, Pass};

/// Makes a pass's state for one copy of a graph, or `None` if the pass has nothing to do there.
type Start = fn(&Input) -> Option<Box<dyn Pass>>;

/// Passes that share one copy of the graph, which costs more than most of them do.
struct Phase {
    /// For `-XX:PrintIR` and the verifier's reports.
    name: &'static str,
    /// Their hooks are called in this order. The phase is skipped if it has passes and none of them starts.
    passes: &'static [Start],
    /// It is repeated at most this often, for as long as a pass starts.
    rounds: usize,
}

const PHASES: &[Phase] = &[
    // A plain copy folds what has become known now that the loops are closed.
    Phase { name: "Simplify", passes: &[], rounds: 1 },
    Phase { name: "EscapeAnalysis", passes: &[escape::start], rounds: escape::ROUNDS },
    Phase { name: "LoopPredication", passes: &[invariant_motion::start, predication::start], rounds: 1 },
    Phase { name: "VectorizeAndUnroll", passes: &[vectorize::start, unroll::start], rounds: 1 },
];

/// Runs all phases. `observe` gets the name and the result of each copy.
pub fn run<'t>(
    t: &'t Thread,
    constants: &mut Constants<'t>,
    graph: Graph,
    verifies: bool,
    mut observe: impl FnMut(&str, &Graph, &Constants),
) -> Result<Graph, Refusal> {
    let mut input = Input::new(graph);
    for (number, phase) in PHASES.iter().enumerate() {
        for round in 0..phase.rounds {
            let passes: Vec<_> =
                phase.passes.iter().filter_map(|start| start(&input)).map(RefCell::new).collect();
            // The last copy also expands what the back end does not take, so it is always made.
            let is_last = number + 1 == PHASES.len();
            let is_due = round == 0 && (is_last || phase.passes.is_empty());
            if passes.is_empty() && !is_due {
                break;
            }
            let mut r = Reducer::new(t, constants, verifies);
            r.is_last = is_last;
            let copy = Copier::new(r, &input, &passes).run()?;
            observe(phase.name, &copy, constants);
            input = Input::new(copy);
        }
    }
    Ok(input.graph)
}
