//! An allocation is checked as it is made, and then with one thing spoilt at a time.

use bromo_runtime::Width;

use super::*;
use crate::backend::allocate::allocate;
use crate::backend::lir::{Address, Int, Lanes, Order};
use crate::backend::target::{Class, Register};
use crate::backend::testing::{Builder, REGISTERS};
use crate::code::sites::Source;

/// So many that the sample's loop keeps everything in registers, and the last is never used.
const ROOMY: RegisterFile = RegisterFile { general: RegisterSet(0xff003f), ..REGISTERS };
const UNUSED: Register = Register(23);

/// Spoils the allocation in each of its ways, which are counted from zero until `spoil` says that there are no more.
/// Gives the checker's complaints.
fn complaints_about(
    function: &Function,
    spoil: impl Fn(&mut Allocation, usize) -> Option<()>,
) -> Vec<String> {
    let mut complaints = Vec::new();
    loop {
        let mut allocation = allocate(function, &ROOMY).unwrap();
        assert_eq!(check(function, &ROOMY, &allocation), Ok(()));
        if spoil(&mut allocation, complaints.len()).is_none() {
            return complaints;
        }
        let verdict = check(function, &ROOMY, &allocation);
        complaints.push(verdict.expect_err(&format!(
            "number {} in {:#?}",
            complaints.len(),
            allocation.blocks
        )));
    }
}

fn complaints(spoil: impl Fn(&mut Allocation, usize) -> Option<()>) -> Vec<String> {
    complaints_about(&Builder::new().loop_and_call(), spoil)
}

fn verdict(function: &Function) -> Verdict {
    check(function, &ROOMY, &allocate(function, &ROOMY).unwrap())
}

fn places(allocation: &mut Allocation) -> impl Iterator<Item = &mut Place> {
    allocation.blocks.iter_mut().flatten().flat_map(|step| match step {
        Step::Move(Move { to, from, .. }) => vec![to, from],
        Step::Instruction(placed) => placed.inputs.iter_mut().collect(),
    })
}

fn instructions(allocation: &mut Allocation) -> impl Iterator<Item = &mut Placed> {
    let steps = allocation.blocks.iter_mut().flatten();
    steps.filter_map(|step| if let Step::Instruction(placed) = step { Some(placed) } else { None })
}

#[test]
fn every_step_is_missed() {
    let found = complaints(|allocation, number| {
        let steps = allocation
            .blocks
            .iter()
            .enumerate()
            .flat_map(|(block, steps)| (0..steps.len()).map(move |at| (block, at)));
        let (block, at) = { steps }.nth(number)?;
        allocation.blocks[block].remove(at);
        Some(())
    });
    assert!(found.len() >= 23, "{found:#?}");
}

#[test]
fn another_register_is_noticed() {
    let found = complaints(|allocation, number| {
        *places(allocation).filter(|place| place.register().is_some()).nth(number)? = Place::Register(UNUSED);
        Some(())
    });
    assert!(found.len() >= 20, "{found:#?}");
    let found = complaints(|allocation, number| {
        *instructions(allocation).filter_map(|placed| placed.result.as_mut()).nth(number)? = UNUSED;
        Some(())
    });
    assert_eq!(found.len(), 2);
}

#[test]
fn another_slot_is_noticed() {
    let found = complaints(|allocation, number| {
        match places(allocation)
            .filter(|place| matches!(place, Place::Slot(_) | Place::Argument(_)))
            .nth(number)?
        {
            Place::Slot(slot) => *slot = slot.next(-1),
            Place::Argument(index) => *index += 1,
            _ => unreachable!(),
        }
        Some(())
    });
    assert!(found.len() >= 14, "{found:#?}");
}

#[test]
fn a_move_of_another_size_is_noticed() {
    let found = complaints(|allocation, number| {
        let mut moves = allocation.blocks.iter_mut().flatten().filter_map(|step| match step {
            Step::Move(step) => Some(step),
            Step::Instruction(_) => None,
        });
        let step = moves.nth(number)?;
        step.kind = if step.kind.bytes() == 4 { Kind::Wide } else { Kind::Word };
        Some(())
    });
    assert!(found.len() >= 14, "{found:#?}");
}

#[test]
fn a_temporary_or_an_early_result_holds_no_input() {
    let mut b = Builder::new();
    let (x, y) = (b.word_parameter(), b.word_parameter());
    let least = b.word(Op::Int(Int::Min), &[x, y]);
    let found = complaints_about(&b.finish(&[least]), |allocation, number| {
        let placed = instructions(allocation).next()?;
        let input = placed.inputs[0].register()?;
        match number {
            0 => placed.temporaries[0] = input,
            1 => placed.result = Some(input),
            2 => placed.temporaries[0] = placed.result?,
            _ => return None,
        }
        Some(())
    });
    assert!(found[0].contains("changed before") && found[1].contains("changed before"), "{found:#?}");
    assert!(found[2].contains("temporary"), "{found:#?}");
}

#[test]
fn a_state_with_another_place_is_noticed() {
    let found = complaints(|allocation, number| {
        match allocation.tables.lists.iter_mut().flat_map(|list| &mut list.sources).nth(number)? {
            Source::Slot(Slot(offset)) | Source::Saved(offset) => *offset -= Slot::SIZE,
            source => panic!("{source:?} is a constant"),
        }
        Some(())
    });
    assert_eq!(found.len(), 4);
}

#[test]
fn a_reference_or_pointer_that_the_map_leaves_out_is_stale() {
    let found = complaints(|allocation, number| {
        let lists =
            allocation.tables.maps.iter_mut().flat_map(|map| [&mut map.references, &mut map.addresses]);
        *lists.filter(|list| !list.is_empty()).nth(number)? = Box::default();
        Some(())
    });
    assert_eq!(found.len(), 3);
}

#[test]
fn a_map_lists_only_references_and_each_once() {
    let slot_of_a_word = Slot::RETURN_ADDRESS.next(-3);
    let found = complaints(|allocation, number| {
        let map = allocation.tables.maps.get_mut(number / 2)?;
        let added = if number % 2 == 0 { map.references[0] } else { slot_of_a_word };
        map.references = map.references.iter().copied().chain([added]).collect();
        Some(())
    });
    assert_eq!(found.len(), 4);
    assert!(found[0].contains("twice") && found[1].contains("a live Ref for the map"), "{found:#?}");
}

#[test]
fn a_map_lists_no_dead_reference() {
    let slot_of_the_array = Slot::RETURN_ADDRESS.next(-1);
    let found = complaints(|allocation, number| {
        // No safepoint lies between the entry and the array's last use, so its slot is current at the first poll.
        let poll = allocation.tables.maps.iter_mut().filter(|map| !map.addresses.is_empty()).nth(number)?;
        poll.references = poll.references.iter().copied().chain([slot_of_the_array]).collect();
        Some(())
    });
    assert!(matches!(&found[..], [why] if why.contains("but holds [Value(VReg(0))]")), "{found:#?}");
}

#[test]
fn a_shape_is_stale_once_the_map_leaves_out_its_keeper() {
    let mut b = Builder::new();
    let object = b.parameter(Kind::Ref);
    b.effect(Op::Load(Width::Word, Order::Relaxed), Some(Address::Field { object, offset: 0 }), &[]);
    let shape = b.result(Kind::Word, Class::General);
    b.function.values[shape.index()].keeper = Some(object);
    b.poll(&[]);
    let found = complaints_about(&b.finish(&[shape]), |allocation, number| {
        allocation.tables.maps.get_mut(number)?.references = Box::default();
        Some(())
    });
    assert_eq!(found.len(), 1);
}

#[test]
fn an_object_is_new_only_until_a_safepoint() {
    for polls in [false, true] {
        let mut b = Builder::new();
        let value = b.parameter(Kind::Ref);
        let object = b.new_object(&[]);
        if polls {
            b.poll(&[]);
        }
        let facts = StoreFacts { object_is_new: true, ..StoreFacts::default() };
        b.store_reference(Address::Field { object, offset: 8 }, value, facts);
        assert_eq!(verdict(&b.finish(&[])).is_err_and(|why| why.contains("not new")), polls);
    }
}

#[test]
fn only_null_is_taken_for_null() {
    for (constant, is_right) in
        [(Constant::Bits(0), true), (Constant::Bits(1 << 29), false), (Constant::Cell(64), false)]
    {
        let mut b = Builder::new();
        let (object, value) = (b.parameter(Kind::Ref), b.constant(Kind::Ref, constant));
        let facts = StoreFacts { value_is_null: true, ..StoreFacts::default() };
        b.store_reference(Address::Field { object, offset: 8 }, value, facts);
        assert_eq!(verdict(&b.finish(&[])).is_ok(), is_right);
    }
}

#[test]
fn no_vector_stays_in_a_register_over_a_safepoint_or_the_end_of_vectors() {
    for interruption in [Op::Fence(Order::Acquire), Op::Poll, Op::EndVectors] {
        let mut b = Builder::new();
        let scalar = b.word_parameter();
        b.effect(Op::Lanes(Lanes::Broadcast, Width::Word), None, &[scalar]);
        let vector = b.result(Kind::Vector, Class::Floating);
        match interruption {
            Op::Poll => b.poll(&[]),
            _ => _ = b.effect(interruption, None, &[]),
        }
        let sum = b.word(Op::Lanes(Lanes::Reduce(Int::Add), Width::Word), &[vector]);
        assert_eq!(verdict(&b.finish(&[sum])).is_ok(), matches!(interruption, Op::Fence(_)));
    }
}
