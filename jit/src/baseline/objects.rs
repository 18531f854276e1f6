//! Fields, arrays, allocation, type checks and monitors.

use bromo_runtime::code::{Op, Operands};
use bromo_runtime::heap::StoreFacts;
use bromo_runtime::object::raw::LENGTH_OFFSET;
use bromo_runtime::object::{DISPLAY_DEPTH, Layout, RawRef, Shape};
use bromo_runtime::stack::Slot;
use bromo_runtime::{Width, slow_path};

use super::Generator;
use super::slow_paths::Slow;
use crate::arch::masm::{Alu, Cond, Label, Mem, OnNull, RESULT, Register, Size, SupertypeSearch, TEMPS};

impl Generator<'_> {
    fn shape(&self) -> &'static Shape {
        self.code.insn(self.index).shape()
    }

    pub(super) fn non_null(&mut self, slot: Slot) -> Register {
        let object = self.general(slot);
        self.null_check(object);
        object
    }

    pub(super) fn field(&mut self, op: Op, width: Width, a: Slot, bc: Operands) {
        use Op::*;
        if op == GetFinal
            && width != Width::Reference
            && let Some(field) = self.code.field_at(self.index).filter(|field| field.is_set_once())
        {
            // A new version of the class may write the field.
            self.inlined.push(field.class());
            #[expect(unsafe_code)]
            // SAFETY: the field is in a mirror, which never moves.
            let bits = unsafe { slow_path::read(RawRef(bc.b() as u32).address() + bc.c() as usize, width) };
            self.define_constant(a, bits);
            return;
        }
        let holder = if matches!(op, GetStatic | GetFinal | PutStatic | PutStaticVolatile) {
            self.asm.load_constant(TEMPS[0], u64::from(bc.b() as u32));
            TEMPS[0]
        } else {
            self.non_null(bc.b_slot())
        };
        let field = Mem::field(holder, bc.c());
        if matches!(op, GetWord | GetWide | GetNarrow | GetWeak | GetStatic | GetFinal) {
            self.get_field(op, width, a, field);
        } else {
            self.put(width, field, a);
            if matches!(op, PutVolatile | PutStaticVolatile) {
                self.asm.full_fence();
            }
        }
    }

    pub(super) fn get_field(&mut self, op: Op, width: Width, a: Slot, field: Mem) {
        if op == Op::GetWeak { self.get_weak(a, field) } else { self.get(width, a, field) }
    }

    pub(super) fn get(&mut self, width: Width, a: Slot, from: Mem) {
        self.define(a, |asm, to| asm.load(width, to, from));
    }

    pub(super) fn get_weak(&mut self, a: Slot, from: Mem) {
        let stubs = self.stubs;
        self.define(a, |asm, to| asm.load_weak_reference(to, from, stubs));
    }

    pub(super) fn put(&mut self, width: Width, to: Mem, value: Slot) {
        let facts = self.store_facts(value);
        let value = self.general(value);
        self.store(width, to, value, facts);
    }

    /// Ask before the value is put in a register, since it is no constant from then on.
    fn store_facts(&self, value: Slot) -> StoreFacts {
        StoreFacts { value_is_null: self.constant(value) == Some(0), ..StoreFacts::default() }
    }

    /// Ends the instruction.
    fn store(&mut self, width: Width, to: Mem, value: Register, facts: StoreFacts) {
        match width {
            Width::Reference => self.asm.store_reference(to, value.into(), facts, self.stubs),
            _ => self.asm.store(width, to, value.into()),
        }
        self.consume();
    }

    pub(super) fn array_length(&mut self, a: Slot, array: Slot) {
        let array = self.non_null(array);
        self.get(Width::Word, a, Mem::field(array, LENGTH_OFFSET as i32));
    }

    /// Gives the label of the slow path that throws, for the instruction's other checks.
    fn check_bounds(&mut self, array: Register, index: Register) -> Label {
        let failed = self.slow_path(Slow::Throw);
        self.asm.alu(Alu::Cmp, Size::Word, index, Mem::field(array, LENGTH_OFFSET as i32));
        self.asm.jump_if(Cond::AboveOrEqual, failed);
        failed
    }

    pub(super) fn load_element(&mut self, width: Width, a: Slot, bc: Operands) {
        let array = self.non_null(bc.b_slot());
        let index = self.general(bc.c_slot());
        self.check_bounds(array, index);
        let element = self.asm.element_address(array, index, width);
        self.get(width, a, element);
    }

    pub(super) fn store_element(&mut self, width: Width, a: Slot, bc: Operands) {
        let array = self.non_null(bc.b_slot());
        let constant = self.constant(a);
        let facts = self.store_facts(a);
        let index = self.general(bc.c_slot());
        let mut value = self.general(a);
        let failed = self.check_bounds(array, index);
        if width == Width::Reference && constant != Some(0) {
            let root = self.code.method().class().shape().display[0];
            self.asm.check_array_store(array, value, root, self.stubs, failed);
        }
        let element = self.asm.element_address(array, index, width);
        if width == Width::Byte && !matches!(constant, Some(0 | 1)) {
            self.asm.mask_byte(array, value);
            value = RESULT;
        }
        self.store(width, element, value, facts);
    }

    /// Compares equal if `object` is an instance of the instruction's type. With null it jumps to `done`.
    fn test_type(&mut self, object: Register, on_null: OnNull, done: Label) {
        if !self.registers.is_non_null(object) {
            self.asm.test_null(object, on_null, done);
        }
        let target = self.shape();
        let exact = match target.layout {
            Layout::Primitives => true,
            Layout::References => false,
            _ => target.class().flags().is_final(),
        };
        // The optimiser gains from a profile only where the test is a search.
        if !exact && usize::from(target.depth) >= DISPLAY_DEPTH {
            self.count_type(object);
        }
        self.asm.test_instance(object, target, exact, OnNull::Absent, SupertypeSearch::Compact(self.stubs));
    }

    pub(super) fn check_cast(&mut self, bc: Operands) {
        let object = self.general(bc.b_slot());
        let done = self.asm.label();
        self.test_type(object, OnNull::Passes, done);
        self.slow_path_if(Cond::NotEqual, Slow::Throw);
        self.asm.bind(done);
    }

    pub(super) fn instance_of(&mut self, a: Slot, bc: Operands) {
        let object = self.general(bc.b_slot());
        let done = self.asm.label();
        self.test_type(object, OnNull::Fails, done);
        self.asm.bind(done);
        self.define_condition(a, Cond::Equal);
    }

    /// Ends the instruction with the reference in [`RESULT`], which is not null.
    pub(super) fn define_object(&mut self, a: Slot) {
        self.define_non_null(a, |asm, to| asm.mov(Size::Word, to, RESULT));
    }

    pub(super) fn new_instance(&mut self, a: Slot) {
        let slow = self.slow_path(Slow::Perform);
        self.asm.allocate_instance(self.shape(), TEMPS[0], slow);
        self.define_object(a);
    }

    pub(super) fn new_array(&mut self, a: Slot, bc: Operands) {
        let length = self.general(bc.b_slot());
        let slow = self.slow_path(Slow::Perform);
        let [temp, low_half] = TEMPS;
        self.asm.mov(Size::Word, low_half, length);
        self.asm.allocate_array(self.shape(), low_half.into(), temp, slow);
        self.define_object(a);
    }

    /// `Object`'s constructor. Only an object with a finaliser takes the slow path.
    pub(super) fn construct(&mut self, a: Slot, slow: Slow) {
        let object = self.general(a);
        self.asm.test_no_finalizer(object);
        self.slow_path_if(Cond::NotEqual, slow);
        self.consume();
    }

    pub(super) fn lock(&mut self, a: Slot) {
        let object = self.non_null(a);
        let slow = self.slow_path(Slow::Perform);
        self.asm.monitor_enter(object, TEMPS[0], slow);
        self.consume();
    }

    pub(super) fn unlock(&mut self, a: Slot) {
        let object = self.non_null(a);
        let slow = self.slow_path(Slow::Perform);
        self.asm.monitor_exit(object, TEMPS, slow);
        self.consume();
    }
}
