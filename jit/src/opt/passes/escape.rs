//! Escape analysis. An object that is only read, written and locked becomes variables, and the states that
//! hold it describe how to make it.

use bromo_runtime::Width;
use bromo_runtime::object::Layout;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use rustc_hash::FxHashMap;

use super::copier::Copier;
use super::liveness::Liveness;
use super::loops::Loop;
use crate::code::sites::ShapeRef;
use crate::opt::Refusal;
use crate::opt::ir::{Graph, Node, Snapshot, StateId, Value};
use crate::opt::op::{Kind, Op, Test};
use crate::opt::reduce::Variable;
use crate::opt::stamp::Stamp;

const LONGEST_ARRAY: i64 = 16;
/// The variable at this offset has the entries into the object's monitor, as [`Snapshot::locks`].
const LOCKS: i32 = 0;
const UNBALANCED: Refusal = Refusal::Lasting("its locks are not balanced");

pub struct Plan {
    shape: ShapeRef,
    length: Option<u32>,
    fields: Vec<(i32, Width)>,
}

/// The allocations to remove.
pub type Removable = FxHashMap<Value, Plan>;

/// The variables of the objects that were removed before a loop, and that it changes.
#[derive(Default)]
pub struct OpenVariables {
    fields: Vec<Variable>,
    /// With their counts at the start of a turn.
    locks: Vec<(Variable, Value)>,
}

fn plan(graph: &Graph, node: &Node) -> Option<Plan> {
    let (shape, length) = match (node.op, &*node.args) {
        (Op::New(shape), _) if shape.layout == Layout::Instance && !shape.has_finalizer => (shape, None),
        (Op::NewArray(shape), &[length]) => (
            shape,
            Some(graph.constant(length).filter(|length| (0..=LONGEST_ARRAY).contains(length))? as u32),
        ),
        _ => return None,
    };
    Some(Plan { shape, length, fields: Vec::new() })
}

pub fn is_candidate(graph: &Graph, node: &Node) -> bool {
    plan(graph, node).is_some()
}

impl Plan {
    /// Notes an access, and says whether it is to one whole field or element.
    fn admits(&mut self, offset: i32, width: Width) -> bool {
        let size = self.length.map_or(self.shape.instance_size as usize, |length| {
            ELEMENTS_OFFSET + ((length as usize) << self.shape.element_shift)
        });
        let known = self.fields.iter().find(|field| field.0 == offset).map(|field| field.1);
        self.fields.extend(known.is_none().then_some((offset, width)));
        known.is_none_or(|known| known.shift() == width.shift() && Kind::of(known) == Kind::of(width))
            && (LOCKS + 1..size as i32).contains(&offset)
    }
}

pub fn removable(graph: &Graph, live: &Liveness) -> Removable {
    let nodes = || (0..graph.nodes.len() as u32).map(Value).filter(|&node| live.has(node));
    let mut plans: Removable = nodes().filter_map(|node| Some((node, plan(graph, &graph[node])?))).collect();
    for user in nodes().map(|node| &graph[node]) {
        for (place, arg) in user.args.iter().enumerate().filter(|(_, arg)| graph[**arg].kind == Kind::Ref) {
            let Some(plan) = plans.get_mut(arg) else { continue };
            let is_harmless = match user.op {
                Op::Load(access) | Op::Store(access) => {
                    place == 0 && plan.admits(access.offset, access.width)
                }
                Op::Lock | Op::Unlock | Op::ShapeOf | Op::Test(Test::Equal | Test::Is { .. }) => true,
                _ => false,
            };
            if !is_harmless {
                plans.remove(arg);
            }
        }
    }
    plans
}

impl Copier<'_, '_, '_> {
    fn variable(&mut self, variable: Variable) -> Value {
        self.r.path().and_then(|path| path.variable(variable)).expect("an allocation dominates its uses")
    }

    fn set_variable(&mut self, variable: Variable, value: Value) {
        self.r.path().expect("the node is reached").set_variable(variable, value);
    }

    /// Says whether a node is the allocation or a use of a removed object, and so has been dealt with.
    pub fn remove(&mut self, old: Value) -> bool {
        if self.removable.is_empty() {
            return false;
        }
        let node = &self.old[old];
        if let Some(plan) = self.removable.get(&old) {
            self.values[old.index()] = self.r.removed(Stamp::exactly(plan.shape));
            for (offset, width) in [(LOCKS, Width::Word)].into_iter().chain(plan.fields.clone()) {
                let zero = self.r.constant(Kind::of(width), 0);
                self.set_variable((old, offset), zero);
            }
            return true;
        }
        let Some(&object) = node.args.first().filter(|object| self.removable.contains_key(object)) else {
            return false;
        };
        match node.op {
            Op::Load(access) => {
                let stored = self.variable((object, access.offset));
                self.values[old.index()] = self.r.as_loaded(access.width, stored);
            }
            Op::Store(access) => {
                let value = self.value(node.args[1]);
                self.set_variable((object, access.offset), value);
            }
            Op::Lock | Op::Unlock => {
                let before = self.locks(object);
                let above = u32::BITS - before.leading_zeros();
                let changed = match node.op {
                    // Where locks are not structured their order is not known, and any will do.
                    Op::Lock => {
                        Some(self.open_monitors(old).filter(|&open| open < u32::BITS).unwrap_or(0).max(above))
                    }
                    _ => above.checked_sub(1),
                };
                let bit = changed.and_then(|depth| 1u32.checked_shl(depth));
                if bit.is_none() {
                    self.refusal = Some(UNBALANCED);
                }
                let after = self.r.word((before ^ bit.unwrap_or(0)).cast_signed());
                self.set_variable((object, LOCKS), after);
            }
            _ => return false,
        }
        true
    }

    /// How many entries into monitors a node's frames have open before it.
    fn open_monitors(&self, old: Value) -> Option<u32> {
        let frames = self.old.frames(self.old[old].state?);
        frames.map(|frame| Some(frame.code.monitors_before(frame.index)? as u32)).sum()
    }

    fn locks(&mut self, object: Value) -> u32 {
        let count = self.variable((object, LOCKS));
        let count = self.r.graph.constant(count);
        if count.is_none() {
            self.refusal = Some(UNBALANCED);
        }
        count.unwrap_or(0) as u32
    }

    /// Describes the objects that this pass removes and a new state refers to.
    pub fn add_snapshots(&mut self, state: StateId) {
        let mut wanted = Vec::new();
        self.r.graph.visit_state(state, |value| {
            if self.r.graph[value].op == Op::Virtual && !wanted.contains(&value) {
                wanted.push(value);
            }
        });
        for object in wanted {
            let Some((&old, plan)) =
                self.removable.iter().find(|(old, _)| self.values[old.index()] == object)
            else {
                continue;
            };
            let (shape, length, places) = (plan.shape, plan.length, plan.fields.clone());
            let mut fields: Vec<_> = places
                .into_iter()
                .map(|(offset, width)| (offset, width, self.variable((old, offset))))
                .collect();
            fields.retain(|field| self.r.graph.constant(field.2) != Some(0));
            let snapshot = Snapshot { object, shape, length, fields, locks: self.locks(old) };
            self.r.graph[state].removed.push(snapshot);
        }
    }

    /// Gives a phi to each variable that a loop which has just been opened may change.
    pub fn open_variables(&mut self, its: &Loop) -> OpenVariables {
        let mut opened = OpenVariables::default();
        if self.removable.is_empty() {
            return opened;
        }
        for node in its.nodes(self.old).map(|node| &self.old[node]) {
            let variable = match node.op {
                Op::Store(access) => (node.args[0], access.offset),
                Op::Lock | Op::Unlock => (node.args[0], LOCKS),
                _ => continue,
            };
            let Some(first) = self.r.path().and_then(|path| path.variable(variable)) else { continue };
            if variable.1 == LOCKS {
                opened.locks.push((variable, first));
            } else if !opened.fields.contains(&variable) {
                let phi = self.r.loop_phi(first, Stamp::any(self.r.kind(first)));
                self.set_variable(variable, phi);
                opened.fields.push(variable);
            }
        }
        opened
    }

    /// Gives the inputs of the fields' phis. A turn must leave each monitor as it has found it.
    pub fn close_variables(&mut self, opened: &OpenVariables) -> Vec<Value> {
        if opened.locks.iter().any(|&(variable, first)| self.variable(variable) != first) {
            self.refusal = Some(UNBALANCED);
        }
        opened.fields.iter().map(|&variable| self.variable(variable)).collect()
    }
}
