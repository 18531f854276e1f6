//! The code for small functions, and the checker on code with one thing spoilt at a time.

use bromo_interp::Interpreter;
use bromo_runtime::heap::StoreFacts;
use bromo_runtime::{Width, testing};
use iced_x86::Code;

use super::*;
use crate::arch::x64::asm::operands::{Base, GENERAL};
use crate::arch::x64::masm::STORED_VALUE;
use crate::backend::allocate::allocate;
use crate::backend::lir::{self, Int, Order, Test};
use crate::backend::target::Class;
use crate::backend::testing::{Builder, sample};
use crate::{Jit, Options};

fn builder() -> Builder {
    Builder::for_target(&TARGET)
}

fn with_allocated<R>(function: &Function, work: impl FnOnce(&Allocated) -> R) -> R {
    static JIT: std::sync::OnceLock<&'static Jit> = std::sync::OnceLock::new();
    let jit = JIT.get_or_init(|| Jit::start(testing::runtime(&Interpreter), Options::default()).unwrap());
    let allocation = allocate(function, &TARGET.registers).unwrap();
    work(&Allocated {
        function,
        allocation: &allocation,
        order: &BlockOrder::of(function, &allocation),
        entry: Entry::Call(sample().0.method()),
        stubs: jit.stubs(),
    })
}

/// Those of the instructions that are in line, once the code has passed the checker.
fn mnemonics(function: &Function) -> String {
    let emitted = with_allocated(function, |source| {
        let emitted = emit(source);
        assert_eq!(check::check(source, &emitted), Ok(()));
        emitted
    });
    let names = emitted.listing.items.iter().filter_map(|item| match item {
        Item::Instruction(code, ..) => Some(format!("{:?}", code.mnemonic()).to_lowercase()),
        Item::Lock => Some("lock".into()),
        _ => None,
    });
    Vec::from_iter(names).join(" ")
}

#[test]
fn a_sum_whose_inputs_live_on_is_an_lea() {
    for (live_on, expected) in [(false, "mov mov add mov ret"), (true, "mov mov lea mov ret")] {
        let mut b = builder();
        let (x, y) = (b.word_parameter(), b.word_parameter());
        b.consume(x);
        b.consume(y);
        let sum = b.add(x, y);
        if live_on {
            b.consume(x);
            b.consume(y);
        }
        assert_eq!(mnemonics(&b.finish(&[sum])), expected);
    }
}

#[test]
fn a_folded_load_is_a_memory_operand() {
    for (lives_on, expected) in [(false, "mov imul mov ret"), (true, "mov mov imul mov ret")] {
        let mut b = builder();
        let x = b.word_parameter();
        b.consume(x);
        let product = b.word(Op::Int(Int::Mul), &[x, x]);
        b.last().inputs[1] = lir::Operand::Load(Kind::Word, Address::Thread(0));
        if lives_on {
            b.consume(x);
        }
        assert_eq!(mnemonics(&b.finish(&[product])), expected);
    }
}

#[test]
fn some_factors_take_no_multiplication() {
    for (factor, expected) in [(9, "mov lea mov ret"), (31, "mov mov shl sub mov ret"), (30, "imul mov ret")]
    {
        let mut b = builder();
        let x = b.word_parameter();
        let product = b.word(Op::IntImmediate(Int::Mul, factor), &[x]);
        assert_eq!(mnemonics(&b.finish(&[product])), expected);
    }
}

#[test]
fn only_sequential_order_takes_a_fence() {
    for (order, fence) in
        [(Order::Release, ""), (Order::AcquireRelease, ""), (Order::Sequential, "lock add ")]
    {
        let mut b = builder();
        let x = b.word_parameter();
        b.effect(Op::Store(Width::Word, order), Some(Address::Thread(0)), &[x]);
        b.effect(Op::Fence(order), None, &[]);
        assert_eq!(mnemonics(&b.finish(&[])), format!("mov mov {fence}{fence}ret"));
    }
}

#[test]
fn code_that_calls_a_stub_has_a_frame() {
    for (test, has_frame) in [(Test::Disjoint, false), (Test::Subtype, true)] {
        let mut b = builder();
        let inputs = [b.word_parameter(), b.word_parameter()];
        let answer = b.word(Op::Indicate(test, true), &inputs);
        let code = mnemonics(&b.finish(&[answer]));
        assert_eq!((code.starts_with("sub"), code.ends_with("add ret")), (has_frame, has_frame), "{code}");
    }
}

#[test]
fn a_null_check_is_left_to_an_access_that_follows_at_once() {
    for (offset, implicit_checks) in [(8, 1), (1 << 20, 0)] {
        let mut b = builder();
        let object = b.parameter(Kind::Ref);
        b.effect(Op::NullCheck, None, &[object]);
        b.site(crate::code::sites::Action::Exit(crate::code::sites::Trap::Null), &[]);
        b.effect(Op::Load(Width::Word, Order::Relaxed), Some(Address::Field { object, offset }), &[]);
        let field = b.result(Kind::Word, Class::General);
        let (_, positions) = with_allocated(&b.finish(&[field]), |source| emit(source).encode());
        assert_eq!((positions.faults.len(), positions.sites.len()), (implicit_checks, 1));
    }
}

/// Spoils the code in each of its ways, which are counted from zero until `spoil` says that there are no more.
/// Gives the checker's complaints.
fn complaints_about(function: &Function, spoil: impl Fn(&mut Emitted, usize) -> Option<()>) -> Vec<String> {
    with_allocated(function, |source| {
        let mut complaints = Vec::new();
        loop {
            let mut emitted = emit(source);
            assert_eq!(check::check(source, &emitted), Ok(()));
            if spoil(&mut emitted, complaints.len()).is_none() {
                return complaints;
            }
            let verdict = check::check(source, &emitted);
            complaints.push(verdict.expect_err(&format!(
                "number {} in {:#?}",
                complaints.len(),
                emitted.listing.items
            )));
        }
    })
}

fn complaints(spoil: impl Fn(&mut Emitted, usize) -> Option<()>) -> Vec<String> {
    complaints_about(&builder().loop_and_call(), spoil)
}

/// Those of the blocks that are in line.
fn instructions(emitted: &mut Emitted) -> impl Iterator<Item = (Code, &mut Item)> {
    emitted.listing.items[emitted.spans[0].start as usize..].iter_mut().filter_map(|item| match *item {
        Item::Instruction(code, ..) => Some((code, item)),
        _ => None,
    })
}

fn operands(emitted: &mut Emitted) -> impl Iterator<Item = &mut Operand> {
    instructions(emitted).flat_map(|(_, item)| match item {
        Item::Instruction(_, _, operands) => operands.iter_mut(),
        _ => unreachable!(),
    })
}

fn replace_a_register(emitted: &mut Emitted, number: usize) -> Option<()> {
    let unused = Register::among(GENERAL).last().unwrap();
    let is_general = |operand: &&mut Operand| matches!(operand, Operand::Register(register) if register.bit() & GENERAL != 0);
    *operands(emitted).filter(is_general).nth(number)? = unused.into();
    Some(())
}

#[test]
fn every_move_is_missed() {
    let found = complaints(|emitted, number| {
        let mut moves =
            instructions(emitted).filter(|(code, _)| format!("{code:?}").to_lowercase().contains("mov"));
        *moves.nth(number)?.1 = Item::Align;
        Some(())
    });
    assert!(found.len() >= 14, "{found:#?}");
}

#[test]
fn every_step_of_a_barrier_is_missed() {
    let (reference, order) = (Width::Reference, Order::Release);
    for (op, values, steps) in [
        (Op::StoreReference(StoreFacts::default(), order), 1, 6),
        (Op::CompareAndExchange(reference, order), 2, 6),
        (Op::LoadWeak(Order::Acquire), 0, 4),
    ] {
        let mut b = builder();
        let (object, value) = (b.parameter(Kind::Ref), b.parameter(Kind::Ref));
        b.effect(op, Some(Address::Field { object, offset: 8 }), &[value; 2][..values]);
        let result = Vec::from_iter((values != 1).then(|| b.result(Kind::Ref, Class::General)));
        let function = b.finish(&result);
        // The stub's return address must not overwrite the link.
        assert!(mnemonics(&function).starts_with("sub"), "{op:?}");
        let found = complaints_about(&function, |emitted, number| {
            let is_step = |item: &&mut Item| match item {
                Item::Instruction(Code::Lea_r64_m | Code::Shr_rm64_imm8 | Code::Cmp_rm8_r8, ..) => true,
                Item::Instruction(_, _, operands) => operands.contains(&Mem::at(RSP, STORED_VALUE).into()),
                _ => matches!(item, Item::Jump(Some(_), _) | Item::Call(_)),
            };
            let Listing { items, aside, .. } = &mut emitted.listing;
            *items.iter_mut().chain(aside).filter(is_step).nth(number)? = Item::Align;
            Some(())
        });
        assert_eq!(found.len(), steps, "{found:#?}");
        assert!(found.iter().any(|why| why.starts_with("a step of the barrier is missing")), "{found:#?}");
    }
}

#[test]
fn another_register_is_noticed() {
    let found = complaints(replace_a_register);
    assert!(found.len() >= 20, "{found:#?}");
}

#[test]
fn another_register_is_noticed_in_a_long_sequence() {
    let mut b = builder();
    let (x, y) = (b.word_parameter(), b.word_parameter());
    let quotient = b.word(Op::Divide { op: Int::Div, may_be_minus_one: true }, &[x, y]);
    let object = b.new_object(&[]);
    b.effect(Op::Unlock, None, &[object]);
    b.site(crate::code::sites::Action::Unlock, &[]);
    let found = complaints_about(&b.finish(&[quotient]), replace_a_register);
    assert!(found.len() >= 15, "{found:#?}");
}

#[test]
fn another_slot_is_noticed() {
    let found = complaints(|emitted, number| {
        let mut slots = operands(emitted).filter_map(|operand| match operand {
            Operand::Memory(mem) if matches!(mem.base, Base::Frame | Base::Register(RSP)) => Some(mem),
            _ => None,
        });
        slots.nth(number)?.offset += Slot::SIZE;
        Some(())
    });
    assert!(found.len() >= 10, "{found:#?}");
}

#[test]
fn another_site_or_successor_is_noticed() {
    let found = complaints(|emitted, number| {
        let items = emitted.listing.items[emitted.spans[0].start as usize..]
            .iter_mut()
            .chain(&mut emitted.listing.aside);
        match items.filter(|item| matches!(item, Item::Site(_) | Item::Jump(_, Label(..4)))).nth(number)? {
            Item::Site(index) => *index ^= 1,
            Item::Jump(_, label) => *label = Label(0),
            _ => unreachable!(),
        }
        Some(())
    });
    assert_eq!(found.len(), 6);
}
