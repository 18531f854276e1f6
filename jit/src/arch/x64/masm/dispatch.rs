//! Finding a method by vtable, itable or inline cache. A shape is given as a register or an immediate.

use std::mem::offset_of;

use bromo_runtime::MethodRef;
use bromo_runtime::code::{CachedReceiver, CallSite};
use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::Dispatch;
use bromo_runtime::object::{ItableRow, Shape, TableEntry, VTABLE_OFFSET};

use crate::arch::x64::Stubs;
use crate::arch::x64::asm::listing::{Alu, Assembler, Label, Sink};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, RBX, RCX, RDI, RSI, Register, Size};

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
            Operand::Immediate(word) => Mem::absolute(word as i32 + offset as i32),
            other => unreachable!("a shape is given as {other:?}"),
        }
    }

    /// Holds the method, or zero if the runtime must select it.
    pub fn vtable_entry(shape: impl Into<Operand>, index: usize) -> Mem {
        Mem::in_shape(shape, VTABLE_OFFSET + index * TABLE_ENTRY)
    }
}

impl<S: Sink> Assembler<S> {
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

    /// Puts `method` in `rbx`, and sets the zero flag if `receiver` has `shape`.
    pub fn test_known_receiver(&mut self, receiver: Register, shape: &Shape, method: MethodRef) {
        self.alu(Alu::Cmp, Size::Word, Mem::shape_of(receiver), shape.word() as i32);
        self.load_constant(RBX, method.to_bits());
    }

    /// The same for what an entry of an inline cache holds when the code runs. It changes `rcx`.
    ///
    /// An entry's method is written before its shape, so they are read in the other order.
    pub fn test_cached_receiver(&mut self, receiver: Register, entry: &'static CachedReceiver) {
        self.load_constant(RCX, Address::of(entry).0 as u64);
        self.mov(Size::Word, RAX, Mem::shape_of(receiver));
        self.alu(Alu::Cmp, Size::Word, RAX, Mem::at(RCX, offset_of!(CachedReceiver, shape) as i32));
        self.mov(Size::Wide, RBX, Mem::at(RCX, offset_of!(CachedReceiver, method) as i32));
    }

    /// Looks in the site's whole inline cache and then in the itable. It leaves the method in `rbx`, or zero if the
    /// runtime must select it, and changes `rcx`, `rsi` and `rdi`. `receiver` may be any register.
    pub fn select_interface_method(&mut self, receiver: Register, site: &'static CallSite, stubs: &Stubs) {
        let (interface, index) = match site.method.dispatch() {
            Dispatch::Interface(index) if site.selects => (site.method.class().shape().word(), index),
            _ => (0, 0),
        };
        self.mov(Size::Word, RAX, Mem::shape_of(receiver));
        self.load_constant(RCX, Address::of(site).0 as u64);
        self.load_constant(RSI, interface.into());
        self.load_constant(RDI, (index as usize * TABLE_ENTRY) as u64);
        self.call(stubs.select);
    }
}
