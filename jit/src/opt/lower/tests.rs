//! Small graphs, lowered for the made-up machine.

use bromo_runtime::heap::{Barrier, StoreFacts};
use bromo_runtime::{Trust, Width};

use super::*;
use crate::backend::lir::{Address, Constraint, Instruction, Operand, Order, Relation};
use crate::backend::testing::{TARGET, sample};
use crate::code::sites::Trap;
use crate::opt::ir::{Cases, Node, State};
use crate::opt::op::{Access, Alias, Callee, Float, Int, Test};
use crate::opt::stamp::Stamp;

struct Sample {
    graph: Graph,
    block: BlockId,
    allows_implicit_null_checks: bool,
}

fn access(width: Width, trust: Trust) -> Access {
    Access { alias: Alias::Element(width), width, offset: 8, trust, declared: None, dimensions: 0 }
}

impl Sample {
    fn new() -> Sample {
        let mut graph = Graph::default();
        let block = graph.add_block(&[], 1.0);
        Sample { graph, block, allows_implicit_null_checks: true }
    }

    fn floating(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.graph.add_node(Node::new(op, kind, args, Stamp::any(kind)))
    }

    fn constant(&mut self, kind: Kind, bits: i64) -> Value {
        self.floating(Op::Const(bits), kind, &[])
    }

    fn add(&mut self, op: Op, kind: Kind, args: &[Value]) -> Value {
        self.graph.append(self.block, Node::new(op, kind, args, Stamp::any(kind)))
    }

    fn parameter(&mut self, kind: Kind) -> Value {
        self.add(Op::Param(Slot::numbered(self.graph.nodes.len() as u32, 100)), kind, &[])
    }

    fn add_with_state(&mut self, op: Op, kind: Kind, args: &[Value], slots: &[Value]) -> Value {
        let state = State {
            code: sample().0,
            index: InsnIndex::ENTER,
            slots: slots.into(),
            caller: None,
            virtual_objects: Vec::new(),
        };
        let node = self.add(op, kind, args);
        self.graph[node].state = Some(self.graph.add_state(state));
        node
    }

    fn store_reference(&mut self, object: Value, value: Value) {
        self.add(Op::Store(access(Width::Reference, Trust::Plain)), Kind::Void, &[object, value]);
    }

    fn finish(mut self, result: &[Value]) -> Function {
        self.add(Op::Return, Kind::Void, result);
        self.lowered()
    }

    fn lowered(&self) -> Function {
        let context = Context {
            target: &TARGET,
            locations: &ObjectLocations::default(),
            positions: &Positions::default(),
            entry_floor: Slot::LINK,
            allows_implicit_null_check: &|_, _| self.allows_implicit_null_checks,
            stress_counter: None,
            verify: true,
        };
        lower(&self.graph, &context)
    }
}

fn ops(function: &Function) -> Vec<lir::Op> {
    function.instructions.iter().map(|instruction| instruction.op).collect()
}

fn has_folded_load(function: &Function) -> bool {
    function.instructions.iter().flat_map(|it| &it.inputs).any(|input| matches!(input, Operand::Load(..)))
}

fn store_facts(function: &Function) -> Vec<StoreFacts> {
    let facts = |op| if let lir::Op::StoreReference(facts, _) = op { Some(facts) } else { None };
    ops(function).into_iter().filter_map(facts).collect()
}

#[test]
fn a_constant_is_an_immediate_if_it_fits_and_there_is_such_a_form() {
    let cases = [
        (Int::Add, 127, lir::Op::IntImmediate(Int::Add, 127)),
        (Int::Add, 128, lir::Op::Int(Int::Add)),
        (Int::Mul, 3, lir::Op::Int(Int::Mul)),
        (Int::Shl, 33, lir::Op::IntImmediate(Int::Shl, 1)),
    ];
    for (op, number, expected) in cases {
        let mut s = Sample::new();
        let args = [s.parameter(Kind::Word), s.constant(Kind::Word, number)];
        let result = s.add(Op::Int(op), Kind::Word, &args);
        assert_eq!(ops(&s.finish(&[result]))[0], expected);
    }
}

#[test]
fn a_test_is_part_of_each_user_and_has_its_immediate_second() {
    let mut s = Sample::new();
    let args = [s.constant(Kind::Word, 5), s.parameter(Kind::Word)];
    let test = s.floating(Op::Test(Test::Less), Kind::Test, &args);
    s.add_with_state(Op::Guard(true, Trap::Rare), Kind::Void, &[test], &[]);
    let args = [test, s.constant(Kind::Word, 0), s.constant(Kind::Word, 1)];
    let answer = s.add(Op::Select, Kind::Word, &args);
    let function = s.finish(&[answer]);
    let greater = lir::Test::Compare(Relation::Greater);
    assert_eq!(
        ops(&function),
        [lir::Op::Guard(greater, true), lir::Op::Indicate(greater, false), lir::Op::Return]
    );
    assert!(matches!(function.instructions[0].inputs[1], Operand::Value(_, Constraint::Immediate)));
}

/// `x - object.field`, with `between` after the load and `after` at the end.
fn difference(load: Op, between: fn(&mut Sample, Value), after: fn(&mut Sample, Value)) -> Function {
    let mut s = Sample::new();
    let args = [s.parameter(Kind::Ref), s.parameter(Kind::Wide)];
    let x = s.parameter(Kind::Word);
    let field = s.add(load, Kind::Word, if matches!(load, Op::Load(_)) { &args[..1] } else { &args });
    between(&mut s, field);
    let result = s.add(Op::Int(Int::Sub), Kind::Word, &[x, field]);
    after(&mut s, field);
    s.finish(&[result])
}

#[test]
fn a_load_is_folded_into_the_next_instruction_if_that_is_its_only_use() {
    let plain = Op::Load(access(Width::Word, Trust::Plain));
    let nothing = |_: &mut Sample, _| {};
    let folded = difference(plain, nothing, nothing);
    assert_eq!(ops(&folded), [lir::Op::Int(Int::Sub), lir::Op::Return]);
    assert!(matches!(folded.instructions[0].inputs[1], Operand::Load(_, Address::Field { offset: 8, .. })));

    let kept = [
        difference(plain, |s, _| _ = s.add(Op::FullFence, Kind::Void, &[]), nothing),
        difference(plain, nothing, |s, field| _ = s.add(Op::Consume, Kind::Void, &[field])),
        difference(plain, nothing, |s, field| _ = s.add_with_state(Op::Poll, Kind::Void, &[], &[field])),
        difference(Op::Load(access(Width::Short, Trust::Plain)), nothing, nothing),
        difference(Op::Load(access(Width::Word, Trust::Volatile)), nothing, nothing),
        difference(Op::RawLoad(Width::Word, Trust::Plain), nothing, nothing),
    ];
    for function in &kept {
        assert!(
            matches!(ops(function)[0], lir::Op::Load(..)) && !has_folded_load(function),
            "{:?}",
            ops(function)
        );
    }
}

#[test]
fn what_may_be_a_referent_goes_through_the_weak_barrier() {
    let cases = [
        (Op::Load(access(Width::Reference, Trust::Weak)), 1, lir::Op::LoadWeak(Order::Acquire)),
        (Op::RawLoadWeak(Trust::Plain), 2, lir::Op::LoadWeak(Order::Relaxed)),
        (Op::RawLoad(Width::Reference, Trust::Plain), 2, lir::Op::Load(Width::Reference, Order::Relaxed)),
        (
            Op::Load(access(Width::Reference, Trust::Volatile)),
            1,
            lir::Op::Load(Width::Reference, Order::Acquire),
        ),
    ];
    for (load, count, expected) in cases {
        let mut s = Sample::new();
        let args = [s.parameter(Kind::Ref), s.parameter(Kind::Wide)];
        let value = s.add(load, Kind::Ref, &args[..count]);
        assert_eq!(ops(&s.finish(&[value]))[0], expected);
    }
}

#[test]
fn an_object_is_new_until_a_safepoint_on_any_path() {
    for polls in [false, true] {
        let mut s = Sample::new();
        let (value, null) = (s.parameter(Kind::Ref), s.constant(Kind::Ref, 0));
        let object = s.add_with_state(Op::New(sample().1), Kind::Ref, &[], &[]);
        s.store_reference(value, object);
        s.store_reference(value, null);
        let test = s.floating(Op::Test(Test::Equal), Kind::Test, &[value, object]);
        // An exit is no safepoint.
        s.add_with_state(Op::Guard(false, Trap::Rare), Kind::Void, &[test], &[]);
        s.add(Op::If, Kind::Void, &[test]);
        let fork = s.block;
        let arms = [false, polls].map(|polls| {
            s.block = s.graph.add_block(&[fork], 0.5);
            if polls {
                s.add_with_state(Op::Poll, Kind::Void, &[], &[]);
            }
            s.add(Op::Goto, Kind::Void, &[]);
            s.block
        });
        s.block = s.graph.add_block(&arms, 1.0);
        s.store_reference(object, value);
        let plain = StoreFacts::default();
        let expected = [
            plain,
            StoreFacts { value_is_null: true, ..plain },
            StoreFacts { object_is_new: !polls, ..plain },
        ];
        assert_eq!(store_facts(&s.finish(&[])), expected);
    }
}

#[test]
fn a_large_array_is_not_taken_for_new() {
    let (_, shape) = sample();
    let largest =
        (0..).take_while(|&length| shape.array_size(length) <= Barrier::LARGEST_NEW).last().unwrap();
    for (length, is_new) in [(largest, true), (largest + 1, false)] {
        let mut s = Sample::new();
        let (value, length) = (s.parameter(Kind::Ref), s.constant(Kind::Word, length as i64));
        let array = s.add_with_state(Op::NewArray(shape), Kind::Ref, &[length], &[]);
        s.store_reference(array, value);
        assert_eq!(store_facts(&s.finish(&[]))[0].object_is_new, is_new);
    }
}

#[test]
fn a_null_check_is_implicit_only_where_that_is_allowed() {
    for is_allowed in [false, true] {
        let mut s = Sample { allows_implicit_null_checks: is_allowed, ..Sample::new() };
        let args = [s.parameter(Kind::Ref), s.constant(Kind::Ref, 0)];
        let test = s.floating(Op::Test(Test::Equal), Kind::Test, &args);
        s.add_with_state(Op::Guard(false, Trap::Rare), Kind::Void, &[test], &[]);
        assert_eq!(ops(&s.finish(&[]))[0] == lir::Op::NullCheck, is_allowed);
    }
}

#[test]
fn a_call_passes_its_arguments_as_the_interpreter_has_them_and_zeroes_dead_slots() {
    let mut s = Sample::new();
    let args = [Kind::Ref, Kind::Wide, Kind::Word].map(|kind| s.parameter(kind));
    s.add_with_state(Op::Call(Some(Callee(sample().0.method()))), Kind::Void, &args, &[Value::NONE, args[0]]);
    let function = s.finish(&[]);
    let Instruction { inputs, site, .. } = &function.instructions[0];
    let constraints =
        inputs.iter().map(|input| if let Operand::Value(_, it) = *input { it } else { panic!() });
    let expected =
        [3, 2, 0].map(Constraint::Argument).into_iter().chain([Constraint::Fixed(TARGET.method_register)]);
    assert_eq!(Vec::from_iter(constraints), Vec::from_iter(expected));
    let slots = &function[site.unwrap().state].slots;
    assert_eq!(function[slots[0]].origin, Origin::Constant(Constant::Bits(0)));
    assert_eq!(Some(slots[1]), inputs[0].value());
}

#[test]
fn a_value_is_kept_in_the_class_that_its_user_wants() {
    let mut s = Sample::new();
    let [number, count] = [Kind::Wide; 2].map(|kind| s.parameter(kind));
    let converted = s.add(Op::Float(Float::FromInt), Kind::Wide, &[count]);
    let sum = s.add(Op::Float(Float::Add), Kind::Wide, &[number, converted]);
    let function = s.finish(&[sum]);
    let class_of_input =
        |index: usize| function[function.instructions[index].inputs[0].value().unwrap()].class;
    assert_eq!([0, 1, 2].map(class_of_input), [Class::General, Class::Floating, Class::Floating]);
}

#[test]
fn a_switch_has_a_table_if_its_cases_are_many_and_dense() {
    for (keys, has_table) in
        [(&[1, 2, 3, 4, 40][..], true), (&[1, 2, 3, 4, 41], false), (&[1, 2, 3, 4], false)]
    {
        let mut s = Sample::new();
        let key = s.parameter(Kind::Word);
        let cases = s.graph.add_cases(Cases(keys.iter().map(|&key| (key, 0)).collect()));
        s.add(Op::Switch(cases), Kind::Void, &[key]);
        let fork = s.block;
        s.block = s.graph.add_block(&[fork], 0.5);
        s.add(Op::Return, Kind::Void, &[]);
        s.block = s.graph.add_block(&[fork], 0.5);
        assert_eq!(matches!(ops(&s.finish(&[]))[0], lir::Op::TableSwitch(_)), has_table);
    }
}

#[test]
fn a_call_or_a_frame_state_that_differs_from_the_graph_is_found() {
    let mut s = Sample::new();
    let args = [Kind::Word; 2].map(|kind| s.parameter(kind));
    let call = s.add_with_state(Op::Call(Some(Callee(sample().0.method()))), Kind::Void, &args, &args);
    s.add(Op::Return, Kind::Void, &[]);
    let mut vregs = vec![None; s.graph.nodes.len()];
    for (arg, input) in args.iter().zip(&s.lowered().instructions[0].inputs) {
        vregs[arg.index()] = input.value();
    }
    let check = |spoil: fn(&mut Function)| {
        let mut function = s.lowered();
        spoil(&mut function);
        verify::Translation { graph: &s.graph, function: &function, vregs: &vregs }
            .check(call, &function.instructions[0])
    };
    assert_eq!(check(|_| {}), Ok(()));
    assert_eq!(check(|it| _ = it.instructions[0].inputs.remove(0)), Err("an argument is not read"));
    assert_eq!(check(|it| it.instructions[0].inputs.swap(0, 1)), Err("the call differs"));
    assert_eq!(
        check(|it| it.instructions[0].inputs[2] = it.instructions[0].inputs[1]),
        Err("the call differs")
    );
    assert_eq!(check(|it| it.states[0].slots.reverse()), Err("the frame state differs"));
    assert_eq!(check(|it| it.states[0].position.index = InsnIndex(1)), Err("the frame state differs"));
}
