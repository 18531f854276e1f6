//! Copying a graph, block by block.
//!
//! A pass gets a node copied in its own place, or else by [`Copier::move_here`], which proves its needs.

use rustc_hash::FxHashMap;

use super::Pass;
use super::escape::{OpenVariables, Removable};
use super::induction::Induction;
use super::liveness::{Liveness, idle_phis};
use super::loops::{Loop, Loops};
use crate::opt::Refusal;
use crate::opt::bits::Bits;
use crate::opt::ir::{Args, BlockId, Graph, Snapshot, State, StateId, Value};
use crate::opt::needs;
use crate::opt::op::Op;
use crate::opt::reduce::{Condition, Path, Reducer, Speculation};
use crate::opt::stamp::Stamp;

/// A way to a block that has not been copied yet, with an input for each of its phis.
pub struct Arrival {
    pub path: Path,
    pub inputs: Args,
}

/// The copy of a loop's header, and what its phis stand for.
struct Header {
    block: BlockId,
    /// Places among the old header's phis.
    phis: Vec<usize>,
    variables: OpenVariables,
}

pub struct Copier<'g, 'c, 't> {
    pub r: Reducer<'c, 't>,
    pub old: &'g Graph,
    pub live: &'g Liveness,
    pub loops: &'g Loops,
    pass: Pass,
    idle: Bits,
    /// The newest copy of each node.
    pub values: Vec<Value>,
    /// The nodes that have been dealt with before their loop.
    pub done: Bits,
    pub states: Vec<Option<StateId>>,
    pub arrivals: Vec<Vec<Arrival>>,
    headers: FxHashMap<BlockId, Header>,
    /// The state before the loop that comes next.
    pub loop_entry: Option<StateId>,
    pub removable: Removable,
    pub refusal: Option<Refusal>,
}

impl<'g, 'c, 't> Copier<'g, 'c, 't> {
    pub fn new(
        mut r: Reducer<'c, 't>,
        old: &'g Graph,
        live: &'g Liveness,
        loops: &'g Loops,
        pass: Pass,
        removable: Removable,
    ) -> Self {
        r.is_last = pass == Pass::Widen;
        Copier {
            r,
            old,
            live,
            loops,
            pass,
            idle: idle_phis(old),
            values: vec![Value::NONE; old.nodes.len()],
            done: Bits::new(old.nodes.len()),
            states: vec![None; old.states.len()],
            arrivals: old.blocks.iter().map(|_| Vec::new()).collect(),
            headers: FxHashMap::default(),
            loop_entry: None,
            removable,
            refusal: None,
        }
    }

    pub fn run(mut self) -> Result<Graph, Refusal> {
        self.arrivals[0].extend(self.r.suspend().map(|path| Arrival { path, inputs: Args::new() }));
        for block in self.old.block_ids() {
            self.r.t.safepoint();
            match self.loops.headed_by(block) {
                Some(its) => self.enter_loop(its),
                None => self.enter(block),
            }
            self.nodes(block, |_| true);
            self.leave(block);
        }
        self.refusal.map_or(Ok(self.r.graph), Err)
    }

    /// The copy of a value, if it has one by now.
    pub fn existing(&mut self, old: Value) -> Option<Value> {
        let node = &self.old[old];
        if self.values[old.index()] == Value::NONE {
            self.values[old.index()] = match node.op {
                Op::Const(bits) => self.r.constant(node.kind, bits),
                Op::Object(id) => self.r.object(Some(self.r.constants.object(id))),
                Op::Virtual => self.r.removed(node.stamp),
                _ => return None,
            };
        }
        Some(self.values[old.index()])
    }

    pub fn value(&mut self, old: Value) -> Value {
        old.some().map_or(old, |old| self.existing(old).expect("a value is made before it is used"))
    }

    pub fn args(&mut self, old: Value) -> Args {
        self.old[old].args.iter().map(|&arg| self.value(arg)).collect()
    }

    pub fn condition(&mut self, test: Value) -> Condition {
        let (Op::Test(op), args) = (self.old[test].op, self.args(test)) else {
            unreachable!("it is not a test")
        };
        self.r.test(op, &args)
    }

    fn frame(&mut self, old: StateId) -> State {
        let frame = &self.old[old];
        let caller = frame.caller.map(|caller| self.shared_state(caller));
        let snapshot = |object: &Snapshot| {
            let fields = object
                .fields
                .iter()
                .map(|&(offset, width, value)| (offset, width, self.value(value)))
                .collect();
            Snapshot { object: self.value(object.object), fields, ..*object }
        };
        let removed = frame.removed.iter().map(snapshot).collect();
        State { slots: frame.slots.iter().map(|&slot| self.value(slot)).collect(), caller, removed, ..*frame }
    }

    fn shared_state(&mut self, old: StateId) -> StateId {
        let copy = self.states[old.index()].unwrap_or_else(|| {
            let frame = self.frame(old);
            self.r.graph.add_state(frame)
        });
        *self.states[old.index()].insert(copy)
    }

    fn state(&mut self, old: StateId) -> StateId {
        if self.removable.is_empty() {
            return self.shared_state(old);
        }
        let frame = self.frame(old);
        let state = self.r.graph.add_state(frame);
        self.add_snapshots(state);
        state
    }

    pub fn enter(&mut self, block: BlockId) {
        let arrivals = std::mem::take(&mut self.arrivals[block.index()]);
        let (paths, inputs): (Vec<Path>, Vec<Args>) =
            arrivals.into_iter().map(|way| (way.path, way.inputs)).unzip();
        self.r.join(paths);
        for (place, &phi) in self.old[block].phis.iter().enumerate().filter(|(_, phi)| self.live.has(**phi)) {
            self.values[phi.index()] =
                self.r.phi(&inputs.iter().map(|inputs| inputs[place]).collect::<Args>());
        }
    }

    fn enter_loop(&mut self, its: &'g Loop) {
        let Some(Arrival { path, mut inputs }) = self.arrivals[its.header.index()].pop() else { return };
        self.r.resume(Some(path));
        let before = &self.old[self.old[its.header].predecessors[0]];
        let entry = before.nodes.iter().rev().find(|&&node| self.old[node].op == Op::LoopEntry);
        self.loop_entry = entry
            .and_then(|&node| self.values[node.index()].some())
            .and_then(|node| self.r.graph[node].state);
        let turns = match self.pass {
            Pass::Hoist => {
                self.hoist(its, &inputs);
                None
            }
            Pass::Widen => self.widen(its, &mut inputs),
            _ => None,
        };
        let Some((block, phis)) = self.open_loop(its, &inputs, turns.unwrap_or(its.turns(self.old))) else {
            return;
        };
        let variables = self.open_variables(its);
        self.headers.insert(its.header, Header { block, phis, variables });
    }

    /// Gives the new header, and the places of the old phis that have a new one.
    pub fn open_loop(&mut self, its: &Loop, inputs: &[Value], turns: f32) -> Option<(BlockId, Vec<usize>)> {
        let counted = Induction::of(self.old, self.loops, its);
        let header = self.r.open_loop(turns)?;
        its.effects.iter().for_each(|&effect| self.r.forget(effect));
        let mut places = Vec::new();
        for (place, &phi) in
            self.old[its.header].phis.iter().enumerate().filter(|(_, phi)| self.live.has(**phi))
        {
            let range = counted
                .filter(|counted| counted.phi == phi)
                .and_then(|counted| counted.range(self.old, self.r.stamp(inputs[place])));
            self.values[phi.index()] = if self.idle.has(phi.index()) || self.old[phi].args[1] == phi {
                inputs[place]
            } else {
                places.push(place);
                self.r.loop_phi(inputs[place], range.unwrap_or(self.old[phi].stamp))
            };
        }
        Some((header, places))
    }

    /// Copies the wanted nodes of a block but for its last. Control must be here only when it was there.
    pub fn nodes(&mut self, block: BlockId, is_wanted: impl Fn(Op) -> bool) {
        let (old, live) = (self.old, self.live);
        let (_, nodes) = old[block].nodes.split_last().expect("every block is ended");
        live.among(nodes).filter(|&node| is_wanted(old[node].op)).for_each(|node| self.node(node));
    }

    /// Copies a node that has no effect to another place than its own, and says whether its needs allowed that.
    /// Its arguments must have been made.
    #[must_use]
    pub fn move_here(&mut self, old: Value, speculation: Option<Speculation>) -> bool {
        let node = &self.old[old];
        assert!(node.op.is_optional() && node.state.is_none(), "{:?} cannot be moved", node.op);
        if node.op == Op::Select {
            self.select(old);
            return true;
        }
        let args = self.args(old);
        if !self.r.is_dead() && !self.r.prove(&needs::of(&self.r.graph, node.op, &args), speculation) {
            return false;
        }
        self.values[old.index()] = self.r.emit(node.op, node.kind, &args, None, Stamp::any(node.kind));
        true
    }

    /// As [`Copier::move_here`], for a node that has no needs.
    pub fn compute_here(&mut self, old: Value) {
        assert!(self.move_here(old, None), "{:?} has needs", self.old[old].op);
    }

    fn select(&mut self, old: Value) {
        let args = &self.old[old].args;
        let (condition, then, otherwise) =
            (self.condition(args[0]), self.value(args[1]), self.value(args[2]));
        self.values[old.index()] = self.r.select(condition, then, otherwise);
    }

    fn node(&mut self, old: Value) {
        let node = &self.old[old];
        if self.r.is_dead() || self.remove(old) {
            return;
        }
        self.values[old.index()] = match node.op {
            Op::Guard(expected, trap) => {
                let condition = self.condition(node.args[0]).is(expected);
                match condition {
                    Condition::Known(true) => {}
                    Condition::Open(test, sense) if self.done.has(old.index()) => self.r.assume(test, sense),
                    _ => {
                        let state = self.state(node.state.expect("a guard has a state"));
                        self.r.guard(condition, trap, |_| state);
                    }
                }
                return;
            }
            _ if self.done.has(old.index()) => return,
            Op::LoopEntry if self.pass == Pass::Widen => return,
            Op::Select => return self.select(old),
            _ => {
                let (args, state) = (self.args(old), node.state.map(|state| self.state(state)));
                self.r.inheriting(|r| r.emit(node.op, node.kind, &args, state, node.stamp))
            }
        };
    }

    /// The inputs for the phis behind a block that ends in a `Goto`.
    pub fn inputs_from(&mut self, block: BlockId) -> Args {
        let inputs = self.old.phi_inputs(block);
        inputs.map(|(phi, input)| if self.live.has(phi) { self.value(input) } else { Value::NONE }).collect()
    }

    pub fn arrive(&mut self, at: BlockId, path: Option<Path>, inputs: Args) {
        self.arrivals[at.index()].extend(path.map(|path| Arrival { path, inputs }));
    }

    /// Copies the last node of a block.
    pub fn leave(&mut self, block: BlockId) {
        if self.r.is_dead() {
            return;
        }
        let (last, successors) = (self.old.last(block), &self.old[block].successors);
        let total: f32 = successors.iter().map(|&to| self.old[to].frequency).sum();
        let share = |to: &BlockId| {
            if total > 0.0 { self.old[*to].frequency / total } else { 1.0 / successors.len() as f32 }
        };
        let paths = match last.op {
            Op::Goto => {
                let inputs = self.inputs_from(block);
                return match self.headers.remove(&successors[0]) {
                    Some(header) => self.close_loop(header, &inputs),
                    None => {
                        let path = self.r.suspend();
                        self.arrive(successors[0], path, inputs)
                    }
                };
            }
            Op::If => {
                let (condition, probability) = (self.condition(last.args[0]), share(&successors[0]));
                if self.choose_without_branch(block, condition, probability) {
                    return;
                }
                self.r.branch(condition, probability).into()
            }
            Op::Switch(cases) => {
                let key = self.value(last.args[0]);
                self.r.switch(key, self.old[cases].clone(), &successors.iter().map(share).collect::<Vec<_>>())
            }
            _ => return self.node(*self.old[block].nodes.last().expect("every block is ended")),
        };
        successors.iter().zip(paths).for_each(|(&to, path)| self.arrive(to, path, Args::new()));
    }

    fn close_loop(&mut self, header: Header, inputs: &[Value]) {
        let mut all: Vec<Value> = header.phis.iter().map(|&place| inputs[place]).collect();
        all.extend(self.close_variables(&header.variables));
        self.r.close_loop(header.block, &all);
    }
}
