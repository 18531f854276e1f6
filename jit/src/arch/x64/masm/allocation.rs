//! Allocation from the thread's TLAB, as `bromo_runtime::object::allocate` does it.
//!
//! A TLAB is zeroed when it is handed out, so only the shape and an array's length are written.

use bromo_runtime::object::Shape;
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, LENGTH_OFFSET, OBJECT_ALIGNMENT};
use bromo_runtime::thread::offsets::{TLAB_END, TLAB_TOP};

use crate::arch::x64::asm::listing::{Alu, Assembler, Label, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, Register, Size};

impl<S: Sink> Assembler<S> {
    /// Leaves a reference to a new instance in `rax`. It changes `temp`.
    pub fn allocate_instance(&mut self, shape: &Shape, temp: Register, slow: Label) {
        self.mov(Size::Wide, RAX, Mem::thread(TLAB_TOP));
        self.lea(Size::Wide, temp, Mem::at(RAX, shape.instance_size as i32));
        self.claim(shape, temp, slow);
        self.compress(RAX);
    }

    /// Leaves a reference to a new array in `rax`. `length` is a register or an immediate. It changes `temp`.
    ///
    /// The length counts as unsigned, so a negative one gives a size that no TLAB has.
    pub fn allocate_array(&mut self, shape: &Shape, length: Operand, temp: Register, slow: Label) {
        self.mov(Size::Wide, RAX, Mem::thread(TLAB_TOP));
        if let Some(size) = constant_array_size(shape, length) {
            self.lea(Size::Wide, temp, Mem::at(RAX, size));
        } else {
            let count = if let Operand::Register(length) = length { length } else { temp };
            self.mov(Size::Word, count, length);
            let rounded_header = (ELEMENTS_OFFSET + OBJECT_ALIGNMENT - 1) as i32;
            self.lea(Size::Wide, temp, Mem::indexed(RAX, count, shape.element_shift, rounded_header));
            self.alu(Alu::And, Size::Wide, temp, -(OBJECT_ALIGNMENT as i32));
        }
        self.claim(shape, temp, slow);
        self.mov(Size::Word, Mem::at(RAX, LENGTH_OFFSET as i32), length);
        self.compress(RAX);
    }

    /// Makes an object of the bytes from `rax`, the TLAB's top, to `end`.
    fn claim(&mut self, shape: &Shape, end: Register, slow: Label) {
        self.alu(Alu::Cmp, Size::Wide, end, Mem::thread(TLAB_END));
        self.jump_if(Cond::Above, slow);
        self.mov(Size::Wide, Mem::thread(TLAB_TOP), end);
        self.mov(Size::Word, Mem::at(RAX, 0), shape.word() as i32);
    }

    /// Turns an object's address into a reference.
    fn compress(&mut self, address: Register) {
        put!(self, Size::Wide, Shr_rm64_imm8, address, OBJECT_ALIGNMENT.ilog2() as i32);
    }
}

/// The size in bytes, if the length is an immediate and the size fits in one.
fn constant_array_size(shape: &Shape, length: Operand) -> Option<i32> {
    let Operand::Immediate(length) = length else { return None };
    let length = usize::try_from(length as i32).ok()?;
    i32::try_from(shape.array_size(length)).ok()
}
