//! A sound graph, and the same with one mistake of each kind.

use bromo_classfile::{ClassBuilder, Kind as SlotKind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_runtime::code::InsnIndex;
use bromo_runtime::stack::Slot;
use bromo_runtime::testing;

use super::verify;
use crate::code::sites::Trap;
use crate::opt::constants::Constants;
use crate::opt::ir::{BlockId, Graph, State, StateId, Value};
use crate::opt::needs::Proof;
use crate::opt::op::{Int, Kind, Op};
use crate::opt::reduce::Reducer;
use crate::opt::stamp::Stamp;

#[derive(Clone, Copy)]
struct Parts {
    array: Value,
    number: Value,
    length: Value,
    doubled: Value,
    phi: Value,
    state: StateId,
}

/// The verdict on `number < array.length ? number + number : number`, after `spoil` has had its way.
fn verdict(checks_for_null: bool, spoil: impl FnOnce(&mut Graph, Parts)) -> Result<(), String> {
    let t = &*testing::attach(testing::runtime(&Interpreter));
    let mut class = ClassBuilder::new(49, "T");
    class.method(MethodFlags::STATIC, "m", "([II)I", |code| {
        code.load(SlotKind::Reference, 0).op(Opcode::ARRAYLENGTH);
        code.load(SlotKind::Int, 1).op(Opcode::IADD).op(Opcode::IRETURN);
    });
    let class = testing::define(t, &[class.build().unwrap()])[0];
    let code = testing::method(t, class, "m").decode().unwrap();

    let mut constants = Constants::default();
    let mut r = Reducer::new(t, &mut constants, true);
    r.given = Some(Proof::Verified);
    let [array, number] = [(0, Kind::Ref), (1, Kind::Word)]
        .map(|(slot, kind)| r.append(Op::Param(Slot::numbered(slot, 2)), kind, &[], None, Stamp::any(kind)));
    let index = InsnIndex::ENTER;
    let slots = [array, number].into();
    let state = r.graph.add_state(State { code, index, slots, caller: None, virtual_objects: Vec::new() });
    if checks_for_null {
        let is_null = r.is_zero(array);
        r.guard(!is_null, Trap::Rare, |_| state);
    }
    let length = r.length(array);
    let is_less = r.less(number, length);
    let [less, other] = r.branch(is_less, 0.5);
    r.resume(less);
    let doubled = r.int(Int::Add, number, number);
    let paths = r.suspend().into_iter().chain(other).collect();
    r.join(paths);
    let phi = r.phi(&[doubled, number]);
    r.act(Op::Return, &[phi], None);

    spoil(&mut r.graph, Parts { array, number, length, doubled, phi, state });
    verify(&r.graph)
}

#[track_caller]
fn check(complaint: &str, spoil: impl FnOnce(&mut Graph, Parts)) {
    let why = verdict(true, spoil).expect_err("the graph is spoilt");
    assert!(why.contains(complaint), "{why}");
}

#[test]
fn an_access_needs_a_proof() {
    assert_eq!(verdict(true, |_, _| {}), Ok(()));
    assert!(verdict(false, |_, _| {}).unwrap_err().contains("Length: nothing proves [NonZero"));
}

#[test]
fn kinds_must_fit() {
    check("it takes [Ref, Word]", |graph, at| graph[at.doubled].args[0] = at.array);
    check("it takes [Word, Ref]", |graph, at| graph[at.phi].args[1] = at.array);
    check("it has Stamp", |graph, at| graph[at.length].stamp = Stamp::any(Kind::Wide));
}

#[test]
fn a_value_is_made_before_it_is_used() {
    check("does not dominate", |graph, at| graph[at.phi].args.swap(0, 1));
    check("does not dominate", |graph, at| graph[at.doubled].args[0] = at.doubled);
    check("does not dominate", |graph, at| graph[at.state].slots[1] = at.length);
}

#[test]
fn blocks_must_fit_together() {
    check("not ended", |graph, _| _ = graph[BlockId(1)].nodes.pop());
    check("its dominator is b0", |graph, _| graph[BlockId(3)].dominator = BlockId(1));
    check("an input for each edge", |graph, at| _ = graph[at.phi].args.pop());
}

#[test]
fn a_state_has_what_the_interpreter_needs() {
    check("lacks slot 1", |graph, at| graph[at.state].slots[1] = Value::NONE);
    check("has 1 slots", |graph, at| graph[at.state].slots = [at.array].into());
    check("at odds with the Word in slot 0", |graph, at| graph[at.state].slots[0] = at.number);
    check("describes a Virtual 0 times", |graph, at| {
        let object = crate::opt::ir::Node::new(Op::Virtual, Kind::Ref, &[], Stamp::any(Kind::Ref));
        graph[at.state].slots[0] = graph.add_node(object);
    });
}
