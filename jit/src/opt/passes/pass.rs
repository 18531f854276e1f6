//! What a pass is given, and where it can step in.

use std::cell::OnceCell;

use super::analysis::{Liveness, Loop, Loops};
use super::copier::Copier;
use crate::opt::ir::{Args, BlockId, Graph, StateId, Value};

/// The graph that is about to be copied. Each analysis of it is made at most once.
pub struct Input {
    pub graph: Graph,
    live: OnceCell<Liveness>,
    loops: OnceCell<Loops>,
}

impl Input {
    pub fn new(graph: Graph) -> Input {
        Input { graph, live: OnceCell::new(), loops: OnceCell::new() }
    }

    pub fn live(&self) -> &Liveness {
        self.live.get_or_init(|| Liveness::of(&self.graph))
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::of(&self.graph))
    }

    pub fn has_loops(&self) -> bool {
        !self.loops().all.is_empty()
    }
}

/// The hooks that the copier calls as it goes through the old graph. By default each leaves the copy as it is.
///
/// Nodes, states, blocks and loops that a hook is given are the old graph's. Those that it gives back, and the inputs
/// of phis, are the new one's. Once a pass has given `Some`, the later passes of its phase are not asked.
/// What a hook copies through the copier is shown to the other passes of the phase, but not to its own.
pub trait Pass {
    /// Gives the value that stands for a node, which is then not copied: [`Value::NONE`] if the node has no result.
    fn replace_node(&mut self, _: &mut Copier, _node: Value) -> Option<Value> {
        None
    }

    /// Gives the frame state for a node that is being copied.
    fn replace_state(&mut self, _: &mut Copier, _state: StateId) -> Option<StateId> {
        None
    }

    /// Control is just before a loop, whose phis are about to get these inputs. A pass that runs some of the
    /// iterations itself changes the inputs, and gives the trip count that it expects to be left.
    fn before_loop(&mut self, _: &mut Copier, _: &Loop, _inputs: &mut Args) -> Option<f32> {
        None
    }

    /// Control is in the copy of a loop's header, to which phis may be added.
    fn loop_opened(&mut self, _: &mut Copier, _: &Loop) {}

    /// Control is at the back edge. Appends an input for each phi that [`Pass::loop_opened`] has added.
    fn loop_closing(&mut self, _: &mut Copier, _header: BlockId, _inputs: &mut Args) {}
}
