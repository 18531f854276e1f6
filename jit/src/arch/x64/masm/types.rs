//! Type tests, as [`Shape::is_subtype_of`] makes them. Each sets the zero flag, [`Cond::Equal`], if it holds.
//!
//! A shape's display lists its first supertypes by depth, so a test for a shallow class is one comparison.
//! An interface is looked for in the itable. A deep class and an array of such types take the stub's search.

use std::mem::offset_of;

use bromo_runtime::object::{DEPTH_OF_INTERFACE, DISPLAY_DEPTH, Shape};

use crate::arch::x64::Stubs;
use crate::arch::x64::asm::listing::{Alu, Assembler, Label, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, RCX, RDX, Register, Size};

/// What a type test says of null.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OnNull {
    /// The object is known not to be null.
    Absent,
    Passes,
    Fails,
}

/// How a supertype that is not in the display is looked for.
#[derive(Clone, Copy)]
pub enum SupertypeSearch<'a> {
    /// Always by the stub, which is the least code. It changes `rcx` and `rdx`.
    Compact(&'a Stubs),
    /// In line for an interface. Around a call of the stub, `rcx` and `rdx` are pushed and popped.
    Preserving(&'a Stubs),
}

impl<S: Sink> Assembler<S> {
    /// Whether `object` is an instance of `shape`, or with `exact`, has that very shape.
    pub fn test_instance(
        &mut self,
        object: Register,
        shape: &Shape,
        exact: bool,
        on_null: OnNull,
        search: SupertypeSearch,
    ) {
        let (word, done) = (shape.word() as i32, self.label());
        self.test_null(object, on_null, done);
        if exact {
            self.alu(Alu::Cmp, Size::Word, Mem::shape_of(object), word);
            self.bind(done);
            return;
        }
        self.mov(Size::Word, RAX, Mem::shape_of(object));
        let depth = usize::from(shape.depth);
        match search {
            _ if depth < DISPLAY_DEPTH => {
                let entry = Mem::in_shape(RAX, offset_of!(Shape, display) + depth * size_of::<u32>());
                self.alu(Alu::Cmp, Size::Word, entry, word);
            }
            SupertypeSearch::Compact(_) => self.search_supertypes(word.into(), search),
            SupertypeSearch::Preserving(_) if shape.depth == DEPTH_OF_INTERFACE => {
                self.search_itable(RAX, RAX.into(), word.into(), done);
            }
            SupertypeSearch::Preserving(_) => self.test_subtype(RAX.into(), word.into(), search),
        }
        self.bind(done);
    }

    /// Jumps to `done` if `object` is null, with the zero flag as the test's answer.
    pub fn test_null(&mut self, object: Register, on_null: OnNull, done: Label) {
        match on_null {
            OnNull::Absent => {}
            OnNull::Passes => {
                self.test(Size::Word, object);
                self.jump_if(Cond::Equal, done);
            }
            OnNull::Fails => {
                // Null is below one, which clears the zero flag.
                self.alu(Alu::Cmp, Size::Word, object, 1);
                self.jump_if(Cond::Below, done);
            }
        }
    }

    /// Whether the shape `sub`, which may be in `rax`, is a subtype of the shape `of`, a register or an immediate.
    pub fn test_subtype(&mut self, sub: Operand, of: Operand, search: SupertypeSearch) {
        let done = self.label();
        self.mov(Size::Word, RAX, sub);
        self.alu(Alu::Cmp, Size::Word, RAX, of);
        self.jump_if(Cond::Equal, done);
        self.search_supertypes(of, search);
        self.bind(done);
    }

    /// As `Class.isInstance`, where `mirror` is not null. It changes `rcx` and `rdx`.
    pub fn test_instance_of_mirror(&mut self, object: Register, mirror: Register, stubs: &Stubs) {
        let done = self.label();
        self.test_null(object, OnNull::Fails, done);
        self.mov(Size::Word, RCX, Mem::subject_of(mirror));
        self.mov(Size::Word, RAX, Mem::shape_of(object));
        self.call(stubs.is_subtype);
        self.bind(done);
    }

    /// Whether `mirror` stands for a class or primitive type, and not for an array type.
    pub fn test_mirror_is_no_array(&mut self, mirror: Register) {
        self.mov(Size::Word, RAX, Mem::subject_of(mirror));
        self.alu(Alu::Cmp, Size::Word, Mem::in_shape(RAX, offset_of!(Shape, component)), 0);
    }

    /// Whether `object`, which is not null, needs no finalising.
    pub fn test_no_finalizer(&mut self, object: Register) {
        self.mov(Size::Word, RAX, Mem::shape_of(object));
        put!(self, Size::Byte, Cmp_rm8_imm8, Mem::in_shape(RAX, offset_of!(Shape, has_finalizer)), 0);
    }

    /// Jumps to `failed` unless `array` can hold `value`, which may be null. `root` is the shape of `Object`.
    /// It changes `rcx` and `rdx`.
    pub fn check_array_store(
        &mut self,
        array: Register,
        value: Register,
        root: u32,
        stubs: &Stubs,
        failed: Label,
    ) {
        let fits = self.label();
        self.mov(Size::Word, RCX, Mem::shape_of(array));
        self.mov(Size::Word, RCX, Mem::in_shape(RCX, offset_of!(Shape, component)));
        self.alu(Alu::Cmp, Size::Word, RCX, root as i32);
        self.jump_if(Cond::Equal, fits);
        self.test_null(value, OnNull::Passes, fits);
        self.mov(Size::Word, RAX, Mem::shape_of(value));
        self.alu(Alu::Cmp, Size::Word, RAX, RCX);
        self.jump_if(Cond::Equal, fits);
        self.call(stubs.is_subtype);
        self.jump_if(Cond::NotEqual, failed);
        self.bind(fits);
    }

    /// Whether the shape in `rax` is a subtype of `of`, by the stub.
    fn search_supertypes(&mut self, of: Operand, search: SupertypeSearch) {
        let (stubs, kept): (_, &[Register]) = match search {
            SupertypeSearch::Compact(stubs) => (stubs, &[]),
            SupertypeSearch::Preserving(stubs) => (stubs, &[RCX, RDX]),
        };
        self.keeping(kept, |asm| {
            asm.mov(Size::Word, RCX, of);
            asm.call(stubs.is_subtype);
        });
    }
}
