//! The types in the local variables and on the operand stack, and the steps that rules are made of.

use bromo_classfile::{ArrayKind, Kind};

use super::types::{Reference, Slot};
use super::violation::{Result, Stop, Violation, Wanted};
use super::{Dialect, Verifier};

#[derive(Clone, Default)]
pub(super) struct State {
    /// Those beyond its length are `Top`.
    pub locals: Vec<Slot>,
    pub stack: Vec<Slot>,
    /// `flagThisUninit` of §4.10.1.4.
    pub is_this_uninitialized: bool,
}

impl State {
    #[inline]
    pub fn local(&self, index: usize) -> Slot {
        self.locals.get(index).copied().unwrap_or(Slot::Top)
    }

    pub fn set(&mut self, locals: &[Slot], stack: &[Slot], is_this_uninitialized: bool) {
        locals.clone_into(&mut self.locals);
        stack.clone_into(&mut self.stack);
        self.is_this_uninitialized = is_this_uninitialized;
    }
}

/// A constructor has run, so that every `from` in the frame becomes `to`.
#[derive(Clone, Copy)]
pub(super) struct Initialization {
    pub from: Slot,
    pub to: Reference,
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn ensure(&self, holds: bool, violation: Violation) -> Result {
        if holds { Ok(()) } else { Err(self.violation(violation)) }
    }

    #[inline]
    pub(super) fn require(&mut self, found: Slot, expected: Slot, violation: Violation) -> Result {
        if self.classes.is_assignable(found, expected, self.dialect)? {
            Ok(())
        } else {
            Err(self.bad_operand(violation, expected, found))
        }
    }

    #[inline]
    pub(super) fn push_slot(&mut self, slot: Slot) -> Result {
        self.ensure(self.frame.stack.len() < self.body.max_stack.into(), Violation::Overflow)?;
        self.frame.stack.push(slot);
        Ok(())
    }

    #[inline]
    pub(super) fn push(&mut self, value: impl Into<Slot>) -> Result {
        let value = value.into();
        self.push_slot(value)?;
        value.second_half().map_or(Ok(()), |half| self.push_slot(half))
    }

    #[inline]
    pub(super) fn pop_slot(&mut self, wanted: Wanted) -> Result<Slot> {
        self.frame.stack.pop().ok_or_else(|| self.violation(Violation::Underflow).types(wanted, None))
    }

    #[inline]
    pub(super) fn pop_if(&mut self, wanted: Wanted, suits: impl FnOnce(Slot) -> bool) -> Result<Slot> {
        let found = self.pop_slot(wanted)?;
        if suits(found) {
            Ok(found)
        } else {
            Err(self.bad_operand(Violation::Operand(wanted), wanted, found))
        }
    }

    /// Pops an `int`, `long`, `float` or `double`.
    #[inline]
    pub(super) fn pop_number(&mut self, number: Slot) -> Result {
        if let Some(half) = number.second_half() {
            self.pop_if(number.into(), |found| found == half)?;
        }
        self.pop_if(number.into(), |found| found == number).map(drop)
    }

    /// The same for a number to compute with or to store, where type checking counts the slots first.
    #[inline]
    pub(super) fn pop_operand(&mut self, kind: Kind) -> Result {
        match (self.dialect, kind.slots(), self.frame.stack.as_slice()) {
            (Dialect::Checking, 2, &[only]) => {
                Err(self.bad_operand(Violation::Underflow, Slot::of(kind), only))
            }
            _ => self.pop_number(Slot::of(kind)),
        }
    }

    /// Pops `null` or an object, initialised or not.
    #[inline]
    pub(super) fn pop_reference(&mut self, wanted: Wanted) -> Result<Slot> {
        self.pop_if(wanted, |found| found.is_object() || found.is_uninitialized())
    }

    /// Pops a reference whose class does not matter. Only type checking lets it be uninitialised.
    pub(super) fn pop_opaque(&mut self) -> Result<Slot> {
        match self.dialect {
            Dialect::Checking => self.pop_reference(Wanted::Reference),
            Dialect::Inference => self.pop_if(Wanted::Reference, Slot::is_object),
        }
    }

    /// Pops an initialised object, which it is a `violation` not to be able to assign to `class`.
    #[inline]
    pub(super) fn pop_object(&mut self, class: Reference, violation: Violation) -> Result<Slot> {
        let found = self.pop_if(class.into(), Slot::is_object)?;
        self.require(found, class.into(), violation).map(|()| found)
    }

    /// Pops a value for a parameter or a field. Inference looks at its class only in [`settle`](Self::settle),
    /// after the operands below it.
    #[inline]
    pub(super) fn pop_value(&mut self, expected: Slot, violation: Violation) -> Result {
        match expected {
            Slot::Reference(class) if self.dialect == Dialect::Checking => {
                self.pop_object(class, violation).map(drop)
            }
            Slot::Reference(_) => {
                let found = self.pop_if(expected.into(), Slot::is_object)?;
                self.deferred.push((found, expected, violation));
                Ok(())
            }
            number => self.pop_number(number),
        }
    }

    #[inline]
    pub(super) fn settle(&mut self) -> Result {
        while let Some((found, expected, violation)) = self.deferred.pop() {
            self.require(found, expected, violation)?;
        }
        Ok(())
    }

    /// Pops an array with components of this kind, or of any. `None` stands for `null`.
    pub(super) fn pop_array(&mut self, kind: Option<ArrayKind>) -> Result<Option<Reference>> {
        match self.pop_reference(Wanted::Array(kind))? {
            Slot::Null => Ok(None),
            Slot::Reference(array) if kind.map_or(array.is_array(), |kind| array.is_array_of(kind)) => {
                Ok(Some(array))
            }
            found => Err(self.bad_operand(Violation::NotThatArray(kind), Wanted::Array(kind), found)),
        }
    }

    /// The first slot of the value of this kind in a local variable.
    #[inline]
    pub(super) fn read_local(&self, kind: Kind, index: u16) -> Result<Slot> {
        let found = self.frame.local(index.into());
        let suits = match (kind, found.second_half()) {
            (Kind::Reference, _) => found.is_object() || found.is_uninitialized(),
            (_, None) => found == Slot::of(kind),
            (_, Some(half)) => found == Slot::of(kind) && self.frame.local(usize::from(index) + 1) == half,
        };
        let wanted = || if kind == Kind::Reference { Wanted::Reference } else { Slot::of(kind).into() };
        if suits { Ok(found) } else { Err(self.bad_local(index, kind.slots(), wanted())) }
    }

    #[cold]
    pub(super) fn bad_local(&self, index: u16, slots: u16, wanted: Wanted) -> Stop {
        let found = self.frame.local(index.into());
        let is_unset = usize::from(index) + usize::from(slots) > self.frame.locals.len();
        let violation = match found {
            _ if slots == 2 && is_unset => Violation::UnsetPair(index),
            _ if slots == 2 => Violation::PairType(index),
            _ if index >= self.body.max_locals => Violation::LocalIndex,
            _ if is_unset => Violation::UnsetLocal(index),
            Slot::ReturnAddress(_) => Violation::LoadsReturnAddress(index),
            _ => Violation::LocalType(index),
        };
        let is_torn =
            found.second_half().is_some_and(|half| self.frame.local(usize::from(index) + 1) != half);
        self.violation(violation).types(wanted, if is_torn { Slot::Top } else { found })
    }

    #[inline]
    pub(super) fn write_local(&mut self, index: u16, value: Slot) -> Result {
        let half = value.second_half();
        self.check_local(index, 1 + u16::from(half.is_some()))?;
        let (first, locals) = (usize::from(index), &mut self.frame.locals);
        let last = first + usize::from(half.is_some());
        if locals.len() <= last {
            locals.resize(last + 1, Slot::Top);
        }
        // Inference leaves the other half of a torn value, since a subroutine must touch only what it names.
        // A load looks at both halves.
        if self.dialect == Dialect::Checking {
            if locals[first].first_half().is_some() {
                locals[first - 1] = Slot::Top;
            }
            if locals[last].second_half().is_some() {
                locals[last + 1] = Slot::Top;
            }
        }
        locals[first] = value;
        locals[last] = half.unwrap_or(value);
        self.epoch += 1;
        Ok(())
    }

    pub(super) fn initialize(&mut self, Initialization { from, to }: Initialization) {
        self.replace(|slot| slot == from, to.into());
        self.frame.is_this_uninitialized &= from != Slot::UninitializedThis;
    }

    /// Changes slots throughout the frame.
    pub(super) fn replace(&mut self, is_affected: impl Fn(Slot) -> bool, by: Slot) {
        let slots = self.frame.locals.iter_mut().chain(&mut self.frame.stack);
        for slot in slots.filter(|slot| is_affected(**slot)) {
            *slot = by;
        }
        self.epoch += 1;
    }
}
