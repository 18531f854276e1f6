//! The allocator on the made-up machine. The checker says whether it is right, and these tests whether it is good.

use bromo_runtime::Width;
use bromo_runtime::heap::StoreFacts;
use bromo_runtime::stack::Slot;

use super::*;
use crate::backend::allocation::{Move, Place};
use crate::backend::check::check;
use crate::backend::lir::{Address, Constant, Float, Int, Kind, Leaf, Op, Operand, Order};
use crate::backend::target::Class;
use crate::backend::testing::{Builder, REGISTERS};

fn checked(function: &Function) -> Allocation {
    let allocation = allocate(function, &REGISTERS).unwrap();
    if let Err(why) = check(function, &REGISTERS, &allocation) {
        panic!("{why}\n{:#?}", allocation.blocks);
    }
    allocation
}

fn moves(steps: &[Step]) -> Vec<Move> {
    steps.iter().filter_map(|step| if let Step::Move(step) = step { Some(*step) } else { None }).collect()
}

fn stores(steps: &[Step]) -> Vec<Move> {
    moves(steps).into_iter().filter(|step| matches!(step.to, Place::Slot(_))).collect()
}

/// Moves between registers, but for that of the returned value.
fn copies(allocation: &Allocation) -> usize {
    let is_allocatable = |place: Place| place.register().is_some_and(|it| REGISTERS.allocatable().has(it));
    moves(&allocation.blocks.concat())
        .iter()
        .filter(|step| is_allocatable(step.to) && is_allocatable(step.from))
        .count()
}

/// A value that is in a register and not in its spill slot.
fn fresh(b: &mut Builder) -> VReg {
    b.effect(Op::Load(Width::Word, Order::Relaxed), Some(Address::Absolute(0)), &[]);
    b.result(Kind::Word, Class::General)
}

#[test]
fn the_value_that_is_needed_last_is_spilled() {
    let mut b = Builder::new();
    let values: Vec<VReg> = (0..6).map(|_| fresh(&mut b)).collect();
    for index in [5, 0, 1, 3, 4, 2] {
        b.consume(values[index]);
    }
    let allocation = checked(&b.finish(&[]));
    let Step::Instruction(third) = &allocation.blocks[0][2] else { panic!() };
    assert!(matches!(stores(&allocation.blocks[0])[..], [only] if only.from.register() == third.result));
}

#[test]
fn a_call_stores_only_what_lives_on_and_only_once() {
    let mut b = Builder::new();
    let (argument, kept) = (fresh(&mut b), fresh(&mut b));
    b.call(&[argument], &[]);
    b.consume(kept);
    b.call(&[], &[]);
    let allocation = checked(&b.finish(&[kept]));
    assert_eq!(stores(&allocation.blocks[0]).len(), 1);
    // One spill slot and one argument.
    assert_eq!(allocation.floor, Slot::LINK.next(2));
}

#[test]
fn an_input_is_copied_only_if_no_form_avoids_it() {
    // Which of the two inputs live on, and how many copies each operation takes then.
    let cases = [(Int::Sub, [0, 1, 0, 1]), (Int::Mul, [0, 0, 0, 1]), (Int::Add, [0, 0, 0, 0])];
    for (op, expected) in cases {
        let found = [&[][..], &[0], &[1], &[0, 1]].map(|survivors| {
            let mut b = Builder::new();
            let inputs = [fresh(&mut b), fresh(&mut b)];
            let result = b.word(Op::Int(op), &inputs);
            for &index in survivors {
                b.consume(inputs[index]);
            }
            copies(&checked(&b.finish(&[result])))
        });
        assert_eq!(found, expected, "{op:?}");
    }
}

#[test]
fn a_folded_load_goes_into_the_result_in_place_of_a_copy() {
    let mut b = Builder::new();
    let kept = fresh(&mut b);
    let product = b.word(Op::Int(Int::Mul), &[kept, kept]);
    b.last().inputs[1] = Operand::Load(Kind::Word, Address::Absolute(0));
    b.consume(kept);
    assert_eq!(copies(&checked(&b.finish(&[product]))), 0);
}

#[test]
fn a_value_that_is_used_once_is_read_from_its_slot() {
    for (uses, loads) in [(1, 0), (2, 1)] {
        let mut b = Builder::new();
        let parameter = b.word_parameter();
        let mut sum = fresh(&mut b);
        for _ in 0..uses {
            sum = b.word(Op::Int(Int::Sub), &[sum, parameter]);
        }
        b.consume(sum);
        assert_eq!(moves(&checked(&b.finish(&[])).blocks[0]).len(), loads);
    }
}

#[test]
fn a_loop_spills_outside_of_itself_what_it_does_not_use() {
    let mut b = Builder::new();
    let bystanders: Vec<VReg> = (0..4).map(|_| fresh(&mut b)).collect();
    let step = fresh(&mut b);
    let sum = b.repeat(100.0, &[step], |b, phis| {
        let [x, y] = [fresh(b), fresh(b)];
        let both = b.add(x, y);
        let more = b.add(both, step);
        vec![b.add(phis[0], more)]
    });
    for value in bystanders {
        b.consume(value);
    }
    let function = b.finish(&sum);
    let allocation = checked(&function);
    assert_eq!(stores(&allocation.blocks[0]).len(), 5);
    for block in &function.loops[0].blocks {
        assert_eq!(moves(&allocation.blocks[block.index()]), []);
    }
}

#[test]
fn values_in_different_blocks_share_a_spill_slot() {
    let mut b = Builder::new();
    for _ in 0..3 {
        let value = fresh(&mut b);
        b.call(&[], &[value]);
        let end = b.goto();
        b.begin(&[end], 1.0);
    }
    assert_eq!(checked(&b.finish(&[])).floor, Slot::LINK.next(1));
}

#[test]
fn exits_share_a_site_while_their_values_stay_put() {
    for (calls, sites) in [(false, 1), (true, 3)] {
        let mut b = Builder::new();
        let value = fresh(&mut b);
        b.guard(value, &[value]);
        let first = b.last().site;
        if calls {
            b.call(&[], &[]);
        }
        let other = fresh(&mut b);
        b.guard(other, &[]);
        b.last().site = first;
        let allocation = checked(&b.finish(&[]));
        assert_eq!((allocation.tables.sites.len(), allocation.needs_stack_check), (sites, calls));
    }
}

#[test]
fn a_frame_may_be_too_large() {
    let slots = (LARGEST_FRAME / Slot::SIZE) as usize;
    for (count, fits) in [(slots, true), (slots + 1, false)] {
        let mut b = Builder::new();
        let values: Vec<VReg> = (0..count).map(|_| fresh(&mut b)).collect();
        b.call(&[], &values);
        assert_eq!(allocate(&b.finish(&[]), &REGISTERS).is_ok(), fits);
    }
}

/// Makes nested branches and loops of random instructions, over variables whose first `WORDS` are words.
struct Generator(fastrand::Rng);

const WORDS: usize = 7;
const VARIABLES: usize = WORDS + 3;

impl Generator {
    fn statements(&mut self, b: &mut Builder, variables: &mut Vec<VReg>, depth: u32) {
        for _ in 0..self.0.usize(1..8) {
            match self.0.u32(0..10) {
                0 if depth > 0 => self.diamond(b, variables, depth - 1),
                1 if depth > 0 => {
                    let changed: Vec<usize> =
                        (0..VARIABLES).filter(|&index| index == 0 || self.0.bool()).collect();
                    let initial: Vec<VReg> = changed.iter().map(|&index| variables[index]).collect();
                    let with = |phis: &[VReg]| {
                        let mut all = variables.clone();
                        for (&index, &phi) in changed.iter().zip(phis) {
                            all[index] = phi;
                        }
                        all
                    };
                    let phis = b.repeat(10.0, &initial, |b, phis| {
                        let mut inner = with(phis);
                        self.statements(b, &mut inner, depth - 1);
                        changed.iter().map(|&index| inner[index]).collect()
                    });
                    *variables = with(&phis);
                }
                _ => self.instruction(b, variables),
            }
        }
    }

    fn diamond(&mut self, b: &mut Builder, variables: &mut Vec<VReg>, depth: u32) {
        let (frequency, share) = (b.frequency(), 0.01 + 0.98 * self.0.f32());
        let fork = b.branch(variables[0]);
        let [(left, from_left), (right, from_right)] = [share, 1.0 - share].map(|share| {
            b.begin(&[fork], frequency * share);
            let mut inner = variables.clone();
            self.statements(b, &mut inner, depth);
            (b.goto(), inner)
        });
        b.begin(&[left, right], frequency);
        *variables = from_left
            .iter()
            .zip(&from_right)
            .map(|(&x, &y)| if x == y { x } else { b.phi(&[x, y]) })
            .collect();
    }

    fn instruction(&mut self, b: &mut Builder, variables: &mut [VReg]) {
        let rng = &mut self.0;
        let [word, other] = [(); 2].map(|()| rng.usize(..WORDS));
        let reference = rng.usize(WORDS..VARIABLES);
        let (x, y, object) = (variables[rng.usize(..WORDS)], variables[other], variables[reference]);
        let slots: Vec<VReg> = variables.iter().copied().filter(|_| rng.bool()).collect();
        match rng.u32(0..14) {
            0..4 => {
                let op = rng.choice([Int::Add, Int::Sub, Int::Mul, Int::Min]).unwrap();
                variables[word] = b.word(Op::Int(op), &[x, y]);
                if op != Int::Min && rng.bool() {
                    b.last().inputs[1] = Operand::Load(Kind::Word, Address::Field { object, offset: 8 });
                }
            }
            4 => variables[word] = b.word(Op::Divide { op: Int::Div, may_be_minus_one: true }, &[x, y]),
            5 => variables[word] = b.word(Op::CallLeaf(Leaf::Selection), &[x, y]),
            6 => {
                b.effect(Op::Float(Float::Add), None, &[x, y]);
                variables[word] = b.result(Kind::Word, Class::Floating);
            }
            7 => variables.swap(word, other),
            8 => {
                variables[word] = b.constant(Kind::Word, Constant::Bits(rng.i64(-1..3)));
                variables[reference] = b.constant(Kind::Ref, Constant::Cell(8 * rng.u32(1..3)));
            }
            9 => b.poll(&slots),
            10 => b.guard(x, &slots),
            11 => variables[reference] = b.new_object(&slots),
            12 => b.store_reference(
                Address::Field { object, offset: 8 },
                variables[WORDS],
                StoreFacts::default(),
            ),
            _ => {
                b.call(&[object, x, y], &slots);
                variables[word] = b.result(Kind::Word, Class::General);
            }
        }
    }
}

#[test]
fn random_functions_pass_the_checker() {
    let (mut loops, mut spills, mut cycles) = (0, 0, 0);
    for seed in 0..1000 {
        let mut b = Builder::new();
        let kinds = (0..VARIABLES).map(|index| if index < WORDS { Kind::Word } else { Kind::Ref });
        let mut variables: Vec<VReg> = kinds.map(|kind| b.parameter(kind)).collect();
        Generator(fastrand::Rng::with_seed(seed)).statements(&mut b, &mut variables, 3);
        for &value in &variables {
            b.consume(value);
        }
        let function = b.finish(&[]);
        let steps = checked(&function).blocks.concat();
        loops += function.loops.len();
        spills += stores(&steps).len();
        cycles +=
            moves(&steps).iter().filter(|step| step.to == Place::Register(REGISTERS.cycle_breaker)).count();
    }
    assert!(loops > 500 && spills > 2000 && cycles > 50, "{loops} loops, {spills} spills, {cycles} cycles");
}
