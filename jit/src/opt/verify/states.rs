//! Whether the interpreter could go on from each frame state.
//!
//! A frame must have every slot that is live at its instruction, with a reference exactly where the method's reference
//! map has one. Its values must dominate the node, and each virtual object must have one snapshot that fits its class.

use bromo_runtime::memory::Address;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kinds::is_in_slot;
use super::{Verdict, require};
use crate::opt::behavior::Moment;
use crate::opt::build::slots::Liveness;
use crate::opt::ir::{Graph, Node, Snapshot, State, StateId, Value};
use crate::opt::op::{Kind, Op};

#[derive(Default)]
pub struct States {
    liveness: FxHashMap<Address, Liveness>,
    checked: FxHashSet<(StateId, Moment)>,
}

impl States {
    /// `dominance` checks that a value has been made before the node.
    pub fn check(&mut self, graph: &Graph, node: &Node, dominance: impl Fn(Value) -> Verdict) -> Verdict {
        let (Some(state), Some(moment)) = (node.state, node.op.state_moment()) else {
            require!(
                node.state.is_none() && node.op.state_moment().is_none(),
                "a state is missing, or needless"
            );
            return Ok(());
        };
        self.frame(graph, state, moment)?;
        let snapshots = &graph[state].virtual_objects;
        let mut values = Vec::new();
        graph.visit_state(state, |value| values.push(value));
        for value in values {
            dominance(value)?;
            require!(is_in_slot(graph[value].kind), "its state holds a {:?}", graph[value].kind);
            let descriptions = snapshots.iter().filter(|snapshot| snapshot.object == value).count();
            let expected = if graph[value].op == Op::Virtual { 1 } else { 0 };
            require!(
                descriptions == expected,
                "its state describes a {:?} {descriptions} times",
                graph[value].op
            );
        }
        snapshots.iter().try_for_each(|snapshot| fields(graph, snapshot))
    }

    fn frame(&mut self, graph: &Graph, id: StateId, moment: Moment) -> Verdict {
        if !self.checked.insert((id, moment)) {
            return Ok(());
        }
        let &State { code, index, ref slots, caller, .. } = &graph[id];
        let liveness = self.liveness.entry(Address::of(code)).or_insert_with(|| Liveness::of(code));
        let (count, live) = match moment {
            Moment::Before => (code.origin(index).slots, liveness.before(index).clone()),
            Moment::Across => (code.origin(index).keeps, liveness.across(code, index)),
        };
        let name = || format!("{} @ {}", code.method(), code.origin(index).bci);
        require!(slots.len() == count as usize, "the state of {} has {} slots", name(), slots.len());
        let references: Vec<u32> =
            code.references_at(index).map(|slot| slot.number(code.arguments())).collect();
        for (number, value) in slots.iter().enumerate() {
            let Some(value) = value.some() else {
                let before = slots[..number].last().and_then(|before| before.some());
                let is_half = before.is_some_and(|before| graph[before].kind == Kind::Wide);
                require!(is_half || !live.has(number), "the state of {} lacks slot {number}", name());
                continue;
            };
            require!(
                references.contains(&(number as u32)) == (graph[value].kind == Kind::Ref),
                "the reference map of {} is at odds with the {:?} in slot {number}",
                name(),
                graph[value].kind
            );
        }
        let Some(caller) = caller else { return Ok(()) };
        let call = graph[caller].code.insn(graph[caller].index);
        require!(call.op().is_call(), "the caller of {} is not at a call", name());
        self.frame(graph, caller, Moment::Across)
    }
}

fn fields(graph: &Graph, &Snapshot { shape, length, ref fields, .. }: &Snapshot) -> Verdict {
    let size = length.map_or(shape.instance_size as usize, |length| shape.array_size(length as usize));
    for &(offset, width, value) in fields {
        let holds_reference = match length {
            Some(_) => shape.layout == bromo_runtime::object::Layout::References,
            None => shape.references.contains(&(offset as u32)),
        };
        require!(
            offset as usize + (1 << width.shift()) <= size
                && graph[value].kind == Kind::of(width)
                && holds_reference == (Kind::of(width) == Kind::Ref),
            "a virtual {shape:?} has no {width:?} at {offset}"
        );
    }
    Ok(())
}
