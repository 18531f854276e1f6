//! What a shape holds: its fields, its vtable and its itable. A shape is given as a register or an immediate.

use std::mem::offset_of;

use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::object::{ItableRow, Shape, TableEntry, VTABLE_OFFSET};

use crate::arch::x64::asm::listing::{Alu, Label, Listing};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, Register, Size, ZERO};

const ROW: i32 = size_of::<ItableRow>() as i32;
const TABLE_ENTRY: usize = size_of::<TableEntry>();

impl Mem {
    /// The word of an object's header that holds its shape.
    pub fn shape_of(object: Register) -> Mem {
        Mem::field(object, 0)
    }

    /// The word of a `java.lang.Class` that holds the shape that it stands for.
    pub fn subject_of(mirror: Register) -> Mem {
        Mem::field(mirror, MirrorPrefix::OFFSET + offset_of!(MirrorPrefix, subject) as i32)
    }

    pub fn in_shape(shape: impl Into<Operand>, offset: usize) -> Mem {
        match shape.into() {
            Operand::Register(shape) => Mem::at(shape, offset as i32),
            Operand::Immediate(word) => Mem::at(ZERO, word as i32 + offset as i32),
            other => unreachable!("a shape is given as {other:?}"),
        }
    }

    /// Holds the method, or zero if the runtime must select it.
    pub fn vtable_entry(shape: impl Into<Operand>, index: usize) -> Mem {
        Mem::in_shape(shape, VTABLE_OFFSET + index * TABLE_ENTRY)
    }
}

impl Listing {
    /// Looks for `interface`, which is not zero, in the itable of `shape`, which ends with a row of zeros.
    /// Jumps to `found` with the zero flag set and the row's address in `row`, or goes on with that flag clear.
    /// It changes only `row` and the flags. Any argument may be `rax`, and `row` may be the shape's register.
    pub fn search_itable(&mut self, row: Register, shape: Operand, interface: Operand, found: Label) {
        self.mov(Size::Word, row, Mem::in_shape(shape, offset_of!(Shape, itable)));
        let again = self.here();
        self.alu(Alu::Cmp, Size::Word, Mem::at(row, 0), interface);
        self.jump_if(Cond::Equal, found);
        self.alu(Alu::Add, Size::Word, row, ROW);
        // Zero is below one, which clears the zero flag.
        self.alu(Alu::Cmp, Size::Word, Mem::at(row, -ROW), 1);
        self.jump_if(Cond::AboveOrEqual, again);
    }

    /// Loads the method at `index` of the row for `interface` in the itable of `shape`, or zero if there is none.
    /// `to` may be the shape's register.
    pub fn load_interface_method(&mut self, to: Register, shape: Operand, interface: &Shape, index: usize) {
        let (found, done) = (self.label(), self.label());
        self.search_itable(RAX, shape, (interface.word() as i32).into(), found);
        self.mov(Size::Word, to, 0);
        self.jump(done);
        self.bind(found);
        self.mov(Size::Word, RAX, Mem::at(RAX, offset_of!(ItableRow, entries) as i32));
        self.mov(Size::Wide, to, Mem::at(RAX, (index * TABLE_ENTRY) as i32));
        self.bind(done);
    }
}
