//! Handing out registers as the code is written. What is needed last makes room, and is stored only then.

use super::Generator;
use super::distances::{CALL, DEAD, Distance, Use};
use crate::arch::x64::asm::listing::Item;
use crate::arch::x64::asm::operands::{FLOATING, GENERAL, Mask, Mem, Operand, Register, Size, ZERO};
use crate::opt::constants::Naming;
use crate::opt::ir::Value;
use crate::opt::op::Op;

/// What the registers hold. Every other live value is in its slot.
#[derive(Clone)]
pub struct Held {
    values: [Value; 32],
    pub taken: Mask,
    /// Those whose value is not in its slot.
    pub dirty: Mask,
    /// An object that no collection can have moved to the old space yet.
    pub fresh: Option<Value>,
}

impl Default for Held {
    fn default() -> Held {
        Held { values: [Value::NONE; 32], taken: 0, dirty: 0, fresh: None }
    }
}

impl Held {
    pub fn find(&self, value: Value) -> Option<Register> {
        Register::among(self.taken).find(|&register| self.value(register) == value)
    }

    pub fn value(&self, register: Register) -> Value {
        self.values[usize::from(register.0)]
    }

    pub fn is_dirty(&self, register: Register) -> bool {
        self.dirty & register.bit() != 0
    }

    pub fn put_clean(&mut self, register: Register, value: Value) {
        self.clear(register);
        self.values[usize::from(register.0)] = value;
        self.taken |= register.bit();
    }

    pub fn put_dirty(&mut self, register: Register, value: Value) {
        self.put_clean(register, value);
        self.dirty |= register.bit();
    }

    pub fn clear(&mut self, register: Register) {
        self.taken &= !register.bit();
        self.dirty &= !register.bit();
    }
}

impl Generator<'_> {
    pub(super) fn size(&self, value: Value) -> Size {
        Size::of(self.graph[value].kind)
    }

    /// Where a value is when it is in no register.
    pub(super) fn home(&mut self, value: Value) -> Operand {
        match self.graph[value].op {
            Op::Const(bits) => Operand::Immediate(bits),
            Op::Object(id) => match self.namings.of(id) {
                Naming::Fixed(reference) => Operand::Immediate(reference.0.into()),
                Naming::Cell(cell) => Mem::at(ZERO, cell.0 as i32).into(),
            },
            _ => Mem::slot(self.homes.slot(value)).into(),
        }
    }

    pub(super) fn place(&mut self, value: Value) -> Operand {
        self.held.find(value).map_or_else(|| self.home(value), Operand::Register)
    }

    fn use_of(&self, value: Value) -> Use {
        *self.uses().iter().find(|known| known.value == value).expect("a node asks only for its arguments")
    }

    pub(super) fn dies(&self, value: Value) -> bool {
        let Use { next, is_in_state, .. } = self.use_of(value);
        next == DEAD && !is_in_state
    }

    fn is_needed_soon(&self, next: Distance) -> bool {
        next - self.clock < CALL
    }

    pub(super) fn spill(&mut self, register: Register) {
        let value = self.held.value(register);
        if self.held.is_dirty(register) {
            let home = self.home(value);
            self.out.transfer(self.size(value), home, register.into());
            self.held.put_clean(register, value);
        }
    }

    fn free(&self, class: Mask) -> Mask {
        class & !self.held.taken & !self.pinned
    }

    /// An empty register, pinned for the current node.
    fn take(&mut self, class: Mask, hint: Option<Register>) -> Register {
        let free = self.free(class);
        let choices = [free & hint.map_or(0, Register::bit), free & !self.reserved, free];
        let register = choices.into_iter().flat_map(Register::among).next().unwrap_or_else(|| {
            let cheapness = |&register: &Register| {
                let distance =
                    u64::from(self.next[self.held.value(register).index()].saturating_sub(self.clock));
                if self.held.is_dirty(register) { distance } else { 3 * distance }
            };
            Register::among(class & !self.pinned).max_by_key(cheapness).expect("no node needs every register")
        });
        self.spill(register);
        self.held.clear(register);
        self.pinned |= register.bit();
        register
    }

    pub(super) fn temporary(&mut self, class: Mask) -> Register {
        self.take(class, None)
    }

    /// Empties a particular register. Do this before asking for any operand.
    pub(super) fn claim(&mut self, register: Register) {
        self.pinned |= register.bit();
        if self.held.taken & register.bit() == 0 {
            return;
        }
        let value = self.held.value(register);
        match Register::among(self.free(GENERAL)).next() {
            Some(other) => {
                self.out.mov(self.size(value), other, register);
                if self.held.is_dirty(register) {
                    self.held.put_dirty(other, value)
                } else {
                    self.held.put_clean(other, value)
                }
            }
            None => self.spill(register),
        }
        self.held.clear(register);
    }

    pub(super) fn register_in(&mut self, class: Mask, value: Value) -> Register {
        let place = self.place(value);
        if let Operand::Register(register) = place {
            self.pinned |= register.bit();
            if register.bit() & class != 0 {
                return register;
            }
        }
        let register = self.take(class, self.homes.hint(value));
        self.out.mov(self.size(value), register, place);
        if !matches!(place, Operand::Register(_)) {
            self.held.put_clean(register, value);
        }
        register
    }

    pub(super) fn gpr(&mut self, value: Value) -> Register {
        self.register_in(GENERAL, value)
    }

    pub(super) fn xmm(&mut self, value: Value) -> Register {
        self.register_in(FLOATING, value)
    }

    /// Takes back the last instruction, if it has loaded a value that only this node needs.
    pub(super) fn unload(&mut self, class: Mask, value: Value) -> Option<Mem> {
        let register = self.held.find(value).filter(|register| register.bit() & class & !self.pinned != 0)?;
        (self.last_load == Some((value, self.out.items.len())) && self.dies(value)).then_some(())?;
        let Some(Item::Instruction(_, _, operands)) = self.out.items.pop() else {
            unreachable!("a load is an instruction")
        };
        let Operand::Memory(mem) = operands[1] else { unreachable!("a load has an address") };
        self.held.clear(register);
        self.pinned |= mem.registers();
        self.last_load = None;
        if let Some(trace) = &mut self.trace {
            trace.fuse();
        }
        Some(mem)
    }

    /// A register, or memory where a register is not worth it.
    pub(super) fn source(&mut self, class: Mask, value: Value) -> Operand {
        if let Some(mem) = self.unload(class, value) {
            return mem.into();
        }
        let is_worthwhile = self.is_needed_soon(self.use_of(value).next) && self.free(class) != 0;
        match self.place(value) {
            place @ Operand::Memory(_) if !is_worthwhile => place,
            Operand::Immediate(bits) if class == FLOATING && bits != 0 => self.out.pooled(bits).into(),
            _ => self.register_in(class, value).into(),
        }
    }

    pub(super) fn immediate(&mut self, value: Value) -> Option<i32> {
        match self.graph[value].block.is_none().then(|| self.home(value))? {
            Operand::Immediate(bits) => self.graph[value].kind.wrap(bits).try_into().ok(),
            _ => None,
        }
    }

    /// As [`Generator::source`], or an immediate.
    pub(super) fn operand(&mut self, value: Value) -> Operand {
        self.immediate(value).map_or_else(|| self.source(GENERAL, value), Operand::from)
    }

    pub(super) fn register_or_immediate(&mut self, value: Value) -> Operand {
        self.immediate(value).map_or_else(|| self.gpr(value).into(), Operand::from)
    }

    pub(super) fn define_in(&mut self, register: Register) -> Register {
        self.held.put_dirty(register, self.node);
        self.pinned |= register.bit();
        self.homes.was_made_in(self.node, register);
        register
    }

    /// A register for the result that holds none of the operands, and is not yet known to hold the result.
    pub(super) fn reserve_result(&mut self) -> Register {
        self.take(self.homes.class(self.node), self.homes.hint(self.node))
    }

    pub(super) fn result_apart(&mut self) -> Register {
        let register = self.reserve_result();
        self.define_in(register)
    }

    /// For a result that is written after all operands have been read.
    pub(super) fn result(&mut self) -> Register {
        for register in Register::among(self.held.taken & self.pinned) {
            let value = self.held.value(register);
            if self.uses().iter().any(|known| known.value == value && known.next == DEAD) {
                self.held.clear(register);
                self.pinned &= !register.bit();
            }
        }
        self.result_apart()
    }

    /// Whether the result can take the register of this argument.
    pub(super) fn can_overwrite(&self, value: Value) -> bool {
        self.dies(value)
            && self.held.find(value).is_some_and(|register| register.bit() & self.homes.class(self.node) != 0)
    }

    /// Of two arguments that may be exchanged, first the one that the result had better overwrite.
    pub(super) fn overwritable_first(&self, a: Value, b: Value) -> (Value, Value) {
        let is_loaded = |value| self.last_load.is_some_and(|load| load.0 == value);
        let merit = |value| {
            (
                self.can_overwrite(value),
                self.held.find(value).is_some_and(|at| Some(at) == self.homes.hint(self.node)),
                !is_loaded(value),
            )
        };
        if self.graph[b].block.is_some() && merit(b) > merit(a) { (b, a) } else { (a, b) }
    }

    /// A register for the result that holds this argument now.
    pub(super) fn result_from(&mut self, value: Value) -> Register {
        let place = self.place(value);
        if let Operand::Register(register) = place {
            if self.can_overwrite(value) {
                return self.define_in(register);
            }
            self.pinned |= register.bit();
        }
        let register = self.result_apart();
        self.out.mov(self.size(value), register, place);
        register
    }

    /// Stores what is needed after a call. The registers keep their contents until [`Held`] is reset.
    pub(super) fn save_for_call(&mut self) {
        for register in Register::among(self.held.dirty) {
            let value = self.held.value(register);
            if !self
                .uses()
                .iter()
                .any(|known| known.value == value && known.next == DEAD && !known.is_in_state)
            {
                self.spill(register);
            }
        }
    }
}
