//! Whether the places of one instruction are of the kinds that it asks for, whatever they hold.

use super::Verdict;
use crate::backend::allocation::{Place, Placed};
use crate::backend::lir::{Constant, Constraint, Definition, Instruction, Operand};
use crate::backend::target::{Class, RegisterFile, RegisterSet};

fn meets(file: &RegisterFile, operand: Operand, place: Place) -> bool {
    let constraint = match operand {
        Operand::Value(_, constraint) => constraint,
        Operand::Address(wanted) | Operand::Load(_, wanted) => {
            return matches!(place, Place::Memory(address)
                if address.map(drop) == wanted.map(drop) && address.registers().all(|part| file.general.has(part)));
        }
    };
    match (constraint, place) {
        (Constraint::Register(class) | Constraint::RegisterOrMemory(class), Place::Register(register)) => {
            file.of(class).has(register)
        }
        (Constraint::AnyRegister | Constraint::Anywhere, Place::Register(register)) => {
            file.allocatable().has(register)
        }
        (Constraint::RegisterOrMemory(_), Place::Slot(_) | Place::Constant(Constant::Cell(_))) => true,
        (Constraint::RegisterOrMemory(Class::Floating), Place::Constant(_)) => true,
        (Constraint::Anywhere, Place::Slot(_) | Place::Constant(_)) => true,
        (Constraint::Immediate, Place::Constant(Constant::Bits(_))) => true,
        (Constraint::Fixed(wanted), Place::Register(register)) => wanted == register,
        (Constraint::Argument(wanted), Place::Argument(number)) => wanted == number,
        _ => false,
    }
}

fn registers_of(place: Place) -> RegisterSet {
    match place {
        Place::Memory(address) => {
            address.registers().fold(RegisterSet::EMPTY, |all, part| all | Some(part).into())
        }
        _ => place.register().into(),
    }
}

pub fn check(file: &RegisterFile, instruction: &Instruction, placed: &Placed) -> Verdict {
    if placed.inputs.len() != instruction.inputs.len()
        || placed.temporaries.len() != instruction.temporaries.len()
        || placed.result.is_some() != instruction.result.is_some()
    {
        return Err("the places are not as many as the operands".into());
    }
    let changed = placed.changed_early(file, instruction);
    for (&operand, &place) in instruction.inputs.iter().zip(&placed.inputs) {
        if !meets(file, operand, place) {
            return Err(format!("{place:?} does not suit {operand:?}"));
        }
        let is_fixed = matches!(operand, Operand::Value(_, Constraint::Fixed(_)));
        if !is_fixed && registers_of(place) & changed != RegisterSet::EMPTY {
            return Err(format!("{place:?} may be changed before it is read"));
        }
    }
    let mut written = instruction.clobbers | placed.result.into();
    for (&class, &temporary) in instruction.temporaries.iter().zip(&placed.temporaries) {
        if !file.of(class).has(temporary) || written.has(temporary) {
            return Err(format!("{temporary:?} does not suit a temporary"));
        }
        written.insert(temporary);
    }

    let Some(((_, definition), result)) = instruction.result.zip(placed.result) else { return Ok(()) };
    let is_at = |index: u8| placed.inputs.get(usize::from(index)) == Some(&Place::Register(result));
    let is_load = |index: u8| matches!(instruction.inputs.get(usize::from(index)), Some(Operand::Load(..)));
    let is_either = |a: u8, b: u8| is_at(a) || is_at(b) || is_load(a) || is_load(b);
    let suits = match definition {
        Definition::Fixed(register) => register == result,
        _ if !file.allocatable().has(result) => false,
        Definition::Late | Definition::Early => true,
        Definition::SameAs(index) => is_at(index),
        Definition::SameAsEither(a, b) => is_either(a, b),
        Definition::PreferablySame => {
            is_either(0, 1) || placed.inputs.iter().all(|place| place.register().is_some())
        }
    };
    if suits { Ok(()) } else { Err(format!("{result:?} does not suit {definition:?}")) }
}
