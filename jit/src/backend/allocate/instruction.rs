//! Meeting the constraints of one instruction.
//!
//! The order is: empty the registers that it names, bring its inputs to their places, take its temporaries and an early
//! result, describe its site, and take a late result. A register that it has been given is pinned, so no later step
//! takes it away. The moves into fixed registers come last, since another move may change a scratch register.

use smallvec::{SmallVec, smallvec};

use super::next_use::{CALL, DEAD, Use};
use super::registers::Contents;
use super::{Allocator, parallel_moves};
use crate::backend::allocation::{Move, Place, Placed, Step};
use crate::backend::lir::{Constant, Constraint, Definition, Instruction, InstructionId, Operand, VReg};
use crate::backend::target::{Class, Register, RegisterSet};

/// How the result gets its register, once the choices that a [`Definition`] leaves have been made.
#[derive(Clone, Copy, PartialEq)]
enum Plan {
    NoResult,
    Late,
    Early,
    Fixed(Register),
    /// It overwrites the input with this index, or a copy of it.
    Overwrite(usize),
    /// The emitter makes a folded load into it, so it must not hold this other input.
    Avoid(VReg),
}

impl Allocator<'_> {
    pub(super) fn instruction(&mut self, id: InstructionId, is_result_used: bool) {
        let instruction = &self.function[id];
        if instruction.op.is_call() {
            self.save_for_call();
        } else {
            self.vacate(instruction.named_registers() & self.file.allocatable());
        }
        let mut plan = self.plan(instruction);
        let mut inputs = self.place_inputs(instruction, plan);
        if let (Plan::Overwrite(index), Some((result, Definition::PreferablySame))) =
            (plan, instruction.result)
            && let Some(register) = self.three_address_input(instruction, result, index, &inputs)
        {
            inputs[index] = Place::Register(register);
            plan = Plan::Late;
        }
        let temporaries =
            instruction.temporaries.iter().map(|&class| self.take(self.file.of(class), None)).collect();
        let early = instruction.defined().filter(|_| plan == Plan::Early).map(|result| self.take_for(result));
        if instruction.op.is_call() {
            self.contents = Contents::default();
        }
        let site = instruction.site.map(|site| self.describe(instruction, site));

        let result = instruction.defined().and_then(|result| match plan {
            Plan::NoResult | Plan::Early => early,
            Plan::Late => Some(self.take_late(result, None)),
            Plan::Avoid(other) => Some(self.take_late(result, Some(other))),
            Plan::Fixed(register) => Some(register),
            Plan::Overwrite(index) => {
                let input = instruction.inputs[index].value().expect("only a value is overwritten");
                let register = self.overwritable_copy(input, result);
                inputs[index] = Place::Register(register);
                Some(register)
            }
        });
        self.fill_fixed_registers(instruction, &mut inputs);
        self.steps.push(Step::Instruction(Placed { instruction: id, inputs, temporaries, result, site }));
        if let Some((value, register)) = instruction.defined().zip(result) {
            if self.file.allocatable().has(register) {
                self.define(value, register);
            } else if is_result_used {
                self.rescue_result(value, register);
            }
        }
    }

    fn use_of(&self, value: VReg) -> Use {
        *self.uses().iter().find(|known| known.value == value).expect("the instruction uses the value")
    }

    /// Whether nothing needs the value once the current instruction has read it.
    pub(super) fn dies(&self, value: VReg) -> bool {
        self.uses().iter().any(|known| known.value == value && known.next == DEAD && !known.is_kept_alive)
    }

    fn registers_for(&self, value: VReg) -> RegisterSet {
        self.file.of(self.function[value].class)
    }

    /// Stores what is needed after a call. The registers keep their contents for the arguments.
    fn save_for_call(&mut self) {
        for register in self.contents.dirty.iter() {
            if !self.dies(self.contents.value(register)) {
                self.spill(register);
            }
        }
    }

    fn can_overwrite(&self, input: VReg, result: VReg) -> bool {
        self.dies(input) && self.contents.find(input).is_some_and(|at| self.registers_for(result).has(at))
    }

    fn plan(&self, instruction: &Instruction) -> Plan {
        let Some((result, definition)) = instruction.result else { return Plan::NoResult };
        let (first, second) = match definition {
            Definition::Late => return Plan::Late,
            Definition::Early => return Plan::Early,
            Definition::Fixed(register) => return Plan::Fixed(register),
            Definition::SameAs(index) => return Plan::Overwrite(index.into()),
            Definition::SameAsEither(first, second) => (usize::from(first), usize::from(second)),
            Definition::PreferablySame => (0, 1),
        };
        let beside_load = |index: usize, value: VReg| {
            if self.can_overwrite(value, result) { Plan::Overwrite(index) } else { Plan::Avoid(value) }
        };
        let merit = |value: VReg| {
            let is_at_hint = self.contents.find(value).is_some_and(|at| Some(at) == self.hints.get(result));
            (self.can_overwrite(value, result), is_at_hint)
        };
        match (instruction.inputs[first], instruction.inputs.get(second).copied()) {
            (Operand::Value(a, _), Some(Operand::Load(..))) => beside_load(first, a),
            (Operand::Load(..), Some(Operand::Value(b, _))) => beside_load(second, b),
            (Operand::Value(a, _), Some(Operand::Value(b, _)))
                if self.function[b].is_variable() && merit(b) > merit(a) =>
            {
                Plan::Overwrite(second)
            }
            _ => Plan::Overwrite(first),
        }
    }

    /// The register of the input that would have to be copied, if the form with three addresses can be used instead.
    fn three_address_input(
        &mut self,
        instruction: &Instruction,
        result: VReg,
        index: usize,
        places: &[Place],
    ) -> Option<Register> {
        let input = instruction.inputs[index].value()?;
        let is_other_in_register = places.get(1 - index).is_none_or(|other| other.register().is_some());
        if !is_other_in_register || self.can_overwrite(input, result) || self.contents.find(input).is_none() {
            return None;
        }
        Some(self.load(self.registers_for(result), input))
    }

    /// An input that is overwritten or fixed is only pinned here, and gets its own place later.
    fn place_inputs(&mut self, instruction: &Instruction, plan: Plan) -> SmallVec<[Place; 3]> {
        let mut places = smallvec![Place::Argument(0); instruction.inputs.len()];
        let mut has_memory_operand = false;
        for (place, &input) in places.iter_mut().zip(&instruction.inputs) {
            match input {
                Operand::Address(address) | Operand::Load(_, address) => {
                    *place = Place::Memory(address.map(|part| self.load(self.file.general, part)));
                    // A load into the result is an instruction of its own.
                    has_memory_operand = !matches!(plan, Plan::Avoid(_));
                }
                Operand::Value(value, Constraint::Argument(number)) => {
                    *place = Place::Argument(number);
                    let from = self.place(value);
                    self.copy(value, *place, from);
                    self.argument_slots = self.argument_slots.max(number + 1);
                }
                Operand::Value(..) => {}
            }
        }
        // Of two inputs that could stay in memory, the later one does.
        for (index, &input) in instruction.inputs.iter().enumerate().rev() {
            let Operand::Value(value, constraint) = input else { continue };
            let constraint = if plan == Plan::Overwrite(index) { Constraint::Anywhere } else { constraint };
            places[index] = match constraint {
                Constraint::Argument(_) => continue,
                Constraint::Immediate => self.immediate(value),
                Constraint::Anywhere | Constraint::Fixed(_) => self.pin_in_place(value),
                Constraint::AnyRegister if self.contents.find(value).is_some() => self.pin_in_place(value),
                Constraint::AnyRegister => Place::Register(self.load(self.file.general, value)),
                Constraint::RegisterOrMemory(class)
                    if !has_memory_operand && self.is_best_in_memory(value, class) =>
                {
                    has_memory_operand = true;
                    self.resting_place(value)
                }
                Constraint::Register(class) | Constraint::RegisterOrMemory(class) => {
                    Place::Register(self.load(self.file.of(class), value))
                }
            };
        }
        places
    }

    fn immediate(&mut self, value: VReg) -> Place {
        match self.resting_place(value) {
            Place::Constant(Constant::Bits(bits)) => {
                Place::Constant(Constant::Bits(self.function[value].kind.wrap(bits)))
            }
            other => unreachable!("an immediate is at {other:?}"),
        }
    }

    fn pin_in_place(&mut self, value: VReg) -> Place {
        let place = self.place(value);
        if let Place::Register(register) = place {
            self.pinned.insert(register);
        }
        place
    }

    /// A value in memory is worth loading if a register is free, and it is used again before any call.
    fn is_best_in_memory(&mut self, value: VReg, class: Class) -> bool {
        match self.place(value) {
            Place::Register(_) => false,
            Place::Constant(Constant::Bits(bits)) => class == Class::Floating && bits != 0,
            _ => {
                self.use_of(value).next - self.clock >= CALL
                    || self.free(self.file.of(class)).first().is_none()
            }
        }
    }

    fn fill_fixed_registers(&mut self, instruction: &Instruction, places: &mut [Place]) {
        let mut moves = Vec::new();
        for (place, &input) in places.iter_mut().zip(&instruction.inputs) {
            if let Operand::Value(value, Constraint::Fixed(register)) = input {
                let to = Place::Register(register);
                moves.push(Move { kind: self.function[value].kind, to, from: *place });
                *place = to;
            }
        }
        parallel_moves::sequence(moves, self.file.cycle_breaker, |step| self.steps.push(Step::Move(step)));
    }

    fn take_for(&mut self, result: VReg) -> Register {
        self.take(self.registers_for(result), self.hints.get(result))
    }

    /// The registers of the inputs that die here count as free, but for that of `kept`.
    fn take_late(&mut self, result: VReg, kept: Option<VReg>) -> Register {
        for register in (self.contents.taken & self.pinned).iter() {
            let value = self.contents.value(register);
            if Some(value) != kept
                && self.uses().iter().any(|known| known.value == value && known.next == DEAD)
            {
                self.contents.clear(register);
                self.pinned.remove(register);
            }
        }
        self.take_for(result)
    }

    /// A register for the result that holds `input` now.
    fn overwritable_copy(&mut self, input: VReg, result: VReg) -> Register {
        let place = self.pin_in_place(input);
        if let Place::Register(register) = place
            && self.can_overwrite(input, result)
        {
            return register;
        }
        let register = self.take_for(result);
        self.copy(input, Place::Register(register), place);
        register
    }

    fn define(&mut self, value: VReg, register: Register) {
        self.contents.put_dirty(register, value);
        self.hints.note_definition(value, register);
    }

    /// Moves a result out of a scratch register, now that the instruction has let go of its registers.
    fn rescue_result(&mut self, value: VReg, scratch: Register) {
        for register in self.contents.taken.iter() {
            let held = self.contents.value(register);
            if self.uses().iter().any(|known| known.value == held && known.next == DEAD) {
                self.contents.clear(register);
            }
        }
        self.pinned = RegisterSet::EMPTY;
        let register = self.take_for(value);
        self.copy(value, Place::Register(register), Place::Register(scratch));
        self.define(value, register);
    }
}
