//! Escape analysis and scalar replacement: an object that no other code can see becomes a *virtual object*.
//!
//! The [analysis] ignores control flow. An allocation does not escape if each of its users is
//!
//! - a load or a store of one of its fields, or of an element at a constant index,
//! - an entry into its monitor or an exit from it,
//! - a test of its identity or of its class, both of which then fold, or
//! - a frame state.
//!
//! Any other use keeps it: a phi, a call, a variable index, or being stored. The copy then has a variable for each field
//! in place of the object. No other thread can reach the object, so its locks and the order of its volatile fields have
//! no effect. Each frame state that holds it gets a snapshot of the fields and of the open locks, from which
//! deoptimisation makes the object. The locks must therefore be the same on all paths, or the method is refused.

mod analysis;

use bromo_runtime::Width;
use bromo_runtime::decisions::Refusal;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::analysis::Loop;
use super::copier::Copier;
use super::pass::{Input, Pass};
use crate::opt::ir::{Args, BlockId, Graph, Snapshot, StateId, Value};
use crate::opt::op::{Kind, Op};
use crate::opt::reduce::Variable;
use crate::opt::stamp::Stamp;
use analysis::Allocation;

/// An object that is stored only in a virtual one becomes virtual in the next round. So this is how deep objects can
/// nest, and each level costs a copy of the graph.
pub const ROUNDS: usize = 4;

/// The variable at this offset, where no field can be, has the entries into the monitor as [`Snapshot::locks`] has.
const LOCKS: i32 = 0;

struct ScalarReplacement {
    /// By their nodes in the old graph.
    allocations: FxHashMap<Value, Allocation>,
    /// For each virtual object that this copy has made, its allocation in the old graph.
    origins: FxHashMap<Value, Value>,
    /// By their headers in the old graph.
    open_loops: FxHashMap<BlockId, LoopVariables>,
}

/// The variables that a loop changes, of the objects that were allocated before it.
#[derive(Default)]
struct LoopVariables {
    /// In the order of their phis.
    fields: IndexSet<Variable, FxBuildHasher>,
    /// With their values at the start of an iteration.
    locks: Vec<(Variable, Value)>,
}

pub fn start(input: &Input) -> Option<Box<dyn Pass>> {
    let allocations = analysis::local_allocations(input);
    if allocations.is_empty() {
        return None;
    }
    Some(Box::new(ScalarReplacement {
        allocations,
        origins: FxHashMap::default(),
        open_loops: FxHashMap::default(),
    }))
}

impl Pass for ScalarReplacement {
    fn replace_node(&mut self, c: &mut Copier, old: Value) -> Option<Value> {
        let node = &c.old[old];
        let object = || Some(node.args[0]).filter(|object| self.allocations.contains_key(object));
        match node.op {
            Op::New(_) | Op::NewArray(_) => return self.virtualize(c, old),
            Op::Load(access) => {
                let stored = read(c, (object()?, access.offset));
                return Some(c.r.as_loaded(access.width, stored));
            }
            Op::Store(access) => {
                let field = (object()?, access.offset);
                let value = c.value(node.args[1]);
                c.r.set_variable(field, value);
            }
            Op::Lock | Op::Unlock => elide_lock(c, old, object()?),
            _ => return None,
        }
        Some(Value::NONE)
    }

    /// Nodes that shared a state may see different fields, so each gets its own.
    fn replace_state(&mut self, c: &mut Copier, old: StateId) -> Option<StateId> {
        let state = c.unshared_state(old);
        let mut objects = IndexSet::<Value, FxBuildHasher>::default();
        c.r.graph.visit_state(state, |value| {
            if c.r.graph[value].op == Op::Virtual && self.origins.contains_key(&value) {
                objects.insert(value);
            }
        });
        for object in objects {
            let snapshot = self.snapshot(c, object);
            c.r.graph[state].virtual_objects.push(snapshot);
        }
        Some(state)
    }

    /// Gives a phi to each field that the loop stores to.
    fn loop_opened(&mut self, c: &mut Copier, lp: &Loop) {
        let old = c.old;
        let mut changed = LoopVariables::default();
        for node in lp.nodes(old).map(|node| &old[node]) {
            let (object, offset) = match node.op {
                Op::Store(access) => (node.args[0], access.offset),
                Op::Lock | Op::Unlock => (node.args[0], LOCKS),
                _ => continue,
            };
            let variable = (object, offset);
            let Some(first) = c.r.variable(variable) else { continue };
            if offset == LOCKS {
                changed.locks.push((variable, first));
            } else if changed.fields.insert(variable) {
                let phi = c.r.loop_phi(first, Stamp::any(c.r.kind(first)));
                c.r.set_variable(variable, phi);
            }
        }
        self.open_loops.insert(lp.header, changed);
    }

    /// An iteration must leave each monitor as it has found it.
    fn loop_closing(&mut self, c: &mut Copier, header: BlockId, inputs: &mut Args) {
        let changed = self.open_loops.remove(&header).expect("the loop has been opened");
        if changed.locks.iter().any(|&(variable, first)| read(c, variable) != first) {
            c.refuse(Refusal::UnbalancedLocks);
        }
        inputs.extend(changed.fields.iter().map(|&variable| read(c, variable)));
    }
}

impl ScalarReplacement {
    /// Gives the virtual object for an allocation, if that does not escape.
    fn virtualize(&mut self, c: &mut Copier, old: Value) -> Option<Value> {
        let allocation = self.allocations.get(&old)?;
        let object = c.r.virtual_object(Stamp::exactly(allocation.shape));
        self.origins.insert(object, old);
        for (&offset, &width) in [(&LOCKS, &Width::Word)].into_iter().chain(&allocation.fields) {
            let zero = c.r.constant(Kind::of(width), 0);
            c.r.set_variable((old, offset), zero);
        }
        Some(object)
    }

    /// Fields that are zero are left out.
    fn snapshot(&self, c: &mut Copier, object: Value) -> Snapshot {
        let old = self.origins[&object];
        let allocation = &self.allocations[&old];
        let mut fields = Vec::new();
        for (&offset, &width) in &allocation.fields {
            let value = read(c, (old, offset));
            if c.r.graph.constant(value) != Some(0) {
                fields.push((offset, width, value));
            }
        }
        Snapshot {
            object,
            shape: allocation.shape,
            length: allocation.length,
            fields,
            locks: locks_of(c, old),
        }
    }
}

fn read(c: &Copier, variable: Variable) -> Value {
    c.r.variable(variable).expect("an allocation dominates its uses")
}

fn locks_of(c: &mut Copier, object: Value) -> u32 {
    match c.r.graph.constant(read(c, (object, LOCKS))) {
        Some(locks) => locks as u32,
        None => {
            c.refuse(Refusal::UnbalancedLocks);
            0
        }
    }
}

/// Sets a bit above all others for a `Lock`, and clears the highest for an `Unlock`.
fn elide_lock(c: &mut Copier, node: Value, object: Value) {
    let mut locks = locks_of(c, object);
    let first_free = u32::BITS - locks.leading_zeros();
    let bit = if c.old[node].op == Op::Lock {
        // Where locks are not structured their order is not known, and any will do.
        let depth = open_monitors(c.old, node).filter(|&open| open < u32::BITS).unwrap_or(0);
        Some(depth.max(first_free))
    } else {
        first_free.checked_sub(1)
    };
    match bit {
        Some(bit @ ..u32::BITS) => locks ^= 1 << bit,
        _ => c.refuse(Refusal::UnbalancedLocks),
    }
    let locks = c.r.word(locks.cast_signed());
    c.r.set_variable((object, LOCKS), locks);
}

/// How many entries into monitors a node's frames have open before it.
fn open_monitors(graph: &Graph, node: Value) -> Option<u32> {
    let frames = graph.frames(graph[node].state?);
    frames.map(|frame| Some(frame.code.monitors_before(frame.index)? as u32)).sum()
}
