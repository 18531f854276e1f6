//! Copying a graph through a reducer, block by block, with the hooks of some passes.
//!
//! Blocks are visited in their order, so each node's arguments are copied before it, but for the inputs on back edges.
//! Every copy drops dead nodes, unreachable blocks and redundant phis, and turns some branches into [selects](select).
//!
//! A node is copied in its own place, where its needs hold as they did before, or else by [`Copier::move_here`], which
//! proves them anew. So no pass can move a node above the check that makes it safe.

mod control;
mod select;

use std::cell::RefCell;

use bromo_runtime::decisions::Refusal;
use rustc_hash::FxHashMap;

use super::analysis::{Liveness, Loops, redundant_phis};
use super::pass::{Input, Pass};
use crate::opt::bits::BitSet;
use crate::opt::ir::{Args, BlockId, Graph, Snapshot, State, StateId, Value};
use crate::opt::needs;
use crate::opt::op::Op;
use crate::opt::reduce::{Condition, Reducer, Speculation};
use crate::opt::stamp::Stamp;
use control::Edge;
pub use control::OpenLoop;

pub struct Copier<'g, 'c, 't> {
    /// It holds the new graph.
    pub r: Reducer<'c, 't>,
    pub old: &'g Graph,
    pub live: &'g Liveness,
    pub loops: &'g Loops,
    /// A pass is borrowed while one of its hooks runs.
    passes: &'g [RefCell<Box<dyn Pass>>],
    redundant_phis: BitSet,
    /// The newest copy of each node.
    values: Vec<Value>,
    /// The newest copy of each frame state.
    states: Vec<Option<StateId>>,
    /// See [`Copier::mark_moved`].
    moved: BitSet,
    /// For each block that is yet to be copied.
    edges: Vec<Vec<Edge>>,
    /// By their headers in the old graph.
    open_loops: FxHashMap<BlockId, OpenLoop>,
    refusal: Option<Refusal>,
}

impl<'g, 'c, 't> Copier<'g, 'c, 't> {
    pub fn new(r: Reducer<'c, 't>, input: &'g Input, passes: &'g [RefCell<Box<dyn Pass>>]) -> Self {
        let old = &input.graph;
        Copier {
            r,
            old,
            live: input.live(),
            loops: input.loops(),
            passes,
            redundant_phis: redundant_phis(old),
            values: vec![Value::NONE; old.nodes.len()],
            states: vec![None; old.states.len()],
            moved: BitSet::new(old.nodes.len()),
            edges: old.blocks.iter().map(|_| Vec::new()).collect(),
            open_loops: FxHashMap::default(),
            refusal: None,
        }
    }

    pub fn run(mut self) -> Result<Graph, Refusal> {
        self.jump_to(BlockId(0), Args::new());
        for block in self.old.block_ids() {
            self.r.t.safepoint();
            match self.loops.headed_by(block) {
                Some(lp) => self.enter_loop(lp),
                None => self.enter(block),
            }
            self.copy_nodes(block, |_| true);
            self.leave(block);
        }
        match self.refusal {
            Some(refusal) => Err(refusal),
            None => Ok(self.r.graph),
        }
    }

    /// The copy goes on to its end, and then the compilation fails.
    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusal = Some(refusal);
    }

    /// Calls a hook of each pass that is not in a hook already, until one answers.
    fn ask<R>(&mut self, mut hook: impl FnMut(&mut dyn Pass, &mut Self) -> Option<R>) -> Option<R> {
        for pass in self.passes {
            if let Ok(mut pass) = pass.try_borrow_mut()
                && let Some(answer) = hook(&mut **pass, self)
            {
                return Some(answer);
            }
        }
        None
    }

    /// Calls a hook of each pass that is not in a hook already.
    fn tell(&mut self, mut hook: impl FnMut(&mut dyn Pass, &mut Self)) {
        for pass in self.passes {
            if let Ok(mut pass) = pass.try_borrow_mut() {
                hook(&mut **pass, self);
            }
        }
    }

    /// The copy of a value, if it has one by now. Constants are copied when they are first asked for.
    pub fn try_value(&mut self, old: Value) -> Option<Value> {
        let node = &self.old[old];
        if self.values[old.index()] == Value::NONE {
            self.values[old.index()] = match node.op {
                Op::Const(bits) => self.r.constant(node.kind, bits),
                Op::Object(id) => self.r.object(Some(self.r.constants.object(id))),
                Op::Virtual => self.r.virtual_object(node.stamp),
                _ => return None,
            };
        }
        Some(self.values[old.index()])
    }

    pub fn value(&mut self, old: Value) -> Value {
        if old == Value::NONE {
            return old;
        }
        self.try_value(old).expect("a value is made before it is used")
    }

    /// The nodes that are copied from now on use `new` in place of `old`.
    pub fn set_value(&mut self, old: Value, new: Value) {
        self.values[old.index()] = new;
    }

    fn args(&mut self, old: Value) -> Args {
        self.old[old].args.iter().map(|&arg| self.value(arg)).collect()
    }

    /// Copies a test. It is made anew for each user, since what is known there may decide it.
    pub fn condition(&mut self, test: Value) -> Condition {
        let Op::Test(op) = self.old[test].op else { unreachable!("it is not a test") };
        let args = self.args(test);
        self.r.test(op, &args)
    }

    fn state(&mut self, old: StateId) -> StateId {
        self.ask(|pass, c| pass.replace_state(c, old)).unwrap_or_else(|| self.shared_state(old))
    }

    fn shared_state(&mut self, old: StateId) -> StateId {
        if let Some(copy) = self.states[old.index()] {
            return copy;
        }
        let copy = self.unshared_state(old);
        self.states[old.index()] = Some(copy);
        copy
    }

    /// A copy of a state whose newest frame no other node has, so that it may be changed.
    pub fn unshared_state(&mut self, old: StateId) -> StateId {
        let frame = &self.old[old];
        let caller = frame.caller.map(|caller| self.shared_state(caller));
        let virtual_objects = frame.virtual_objects.iter().map(|object| self.snapshot(object)).collect();
        let slots = frame.slots.iter().map(|&slot| self.value(slot)).collect();
        self.r.graph.add_state(State { slots, caller, virtual_objects, ..*frame })
    }

    fn snapshot(&mut self, old: &Snapshot) -> Snapshot {
        let fields =
            old.fields.iter().map(|&(offset, width, value)| (offset, width, self.value(value))).collect();
        Snapshot { object: self.value(old.object), fields, ..*old }
    }

    /// Call this before blocks are copied a second time: their states then hold other values.
    pub fn forget_states(&mut self) {
        self.states.fill(None);
    }

    /// Copies the wanted nodes of a block, but for its last. Control must be here only when it was there.
    pub fn copy_nodes(&mut self, block: BlockId, is_wanted: impl Fn(Op) -> bool) {
        let (_, nodes) = self.old[block].nodes.split_last().expect("every block is ended");
        for node in self.live.among(nodes) {
            if is_wanted(self.old[node].op) {
                self.copy_node(node);
            }
        }
    }

    /// Samples count the nodes that are added from now on for the same instruction as `old`.
    pub fn stand_for(&mut self, old: Value) {
        self.r.graph.point = self.old[old].point;
    }

    /// Control must be here only when it was at the node.
    pub fn copy_node(&mut self, old: Value) {
        if self.r.is_dead() {
            return;
        }
        self.stand_for(old);
        if let Some(replacement) = self.ask(|pass, c| pass.replace_node(c, old)) {
            self.set_value(old, replacement);
            return;
        }
        let node = &self.old[old];
        match node.op {
            Op::Guard(expected, trap) => match self.condition(node.args[0]).is(expected) {
                Condition::Known(true) => {}
                Condition::Open(test, sense) if self.is_moved(old) => self.r.assume(test, sense),
                condition => {
                    let state = self.state(node.state.expect("a guard has a state"));
                    self.r.guard(condition, trap, |_| state);
                }
            },
            _ if self.is_moved(old) => {}
            Op::LoopEntry if self.r.is_last => {}
            Op::Select => self.copy_select(old),
            _ => {
                let args = self.args(old);
                let state = node.state.map(|state| self.state(state));
                let copy = self.r.inheriting(|r| r.emit(node.op, node.kind, &args, state, node.stamp));
                self.set_value(old, copy);
            }
        }
    }

    fn copy_select(&mut self, old: Value) {
        let args = &self.old[old].args;
        let condition = self.condition(args[0]);
        let then = self.value(args[1]);
        let otherwise = self.value(args[2]);
        let copy = self.r.select(condition, then, otherwise);
        self.set_value(old, copy);
    }

    /// Copies a node that has no effect to another place than its own, and says whether its needs allowed that.
    /// Its arguments must have been copied.
    #[must_use]
    pub fn move_here(&mut self, old: Value, speculation: Option<Speculation>) -> bool {
        let node = &self.old[old];
        assert!(node.op.is_optional() && node.state.is_none(), "{:?} cannot be moved", node.op);
        self.stand_for(old);
        if node.op == Op::Select {
            self.copy_select(old);
            return true;
        }
        let args = self.args(old);
        if !self.r.is_dead() && !self.r.prove(&needs::of(&self.r.graph, node.op, &args), speculation) {
            return false;
        }
        let copy = self.r.emit(node.op, node.kind, &args, None, Stamp::any(node.kind));
        self.set_value(old, copy);
        true
    }

    /// As [`Copier::move_here`], for a node that has no needs.
    pub fn compute_here(&mut self, old: Value) {
        assert!(self.move_here(old, None), "{:?} has needs", self.old[old].op);
    }

    /// The node's work has been done at a place that dominates its own, where it is now left out.
    /// The condition of a guard is still assumed from its own place on.
    pub fn mark_moved(&mut self, old: Value) {
        self.moved.insert(old.index());
    }

    pub fn is_moved(&self, old: Value) -> bool {
        self.moved.has(old.index())
    }
}
