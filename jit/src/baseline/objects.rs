//! Fields, arrays, allocation, type checks and monitors.

#![expect(unsafe_code)]

use std::mem::offset_of;

use bromo_runtime::code::{Op, Operands};
use bromo_runtime::heap::{BarrierCode, StoreFacts};
use bromo_runtime::monitor::{LockEntry, RECURSIVE};
use bromo_runtime::object::raw::{
    CONTENDED, ELEMENTS_OFFSET, LENGTH_OFFSET, LOCKED, MARK_OFFSET, OBJECT_ALIGNMENT,
};
use bromo_runtime::object::{DISPLAY_DEPTH, Layout, RawRef, Shape};
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::{LOCKS_END, LOCKS_TOP, TLAB_END, TLAB_TOP};
use bromo_runtime::{Width, slow_path};

use super::Generator;
use super::slow::Way;
use crate::arch::x64::dynasm::{Cond, Gpr, Label, Mem, RAX, RCX, RDX, Size, x64};

const REFERENCE_SHIFT: i8 = OBJECT_ALIGNMENT.trailing_zeros() as i8;
const LOCK_ENTRY: i8 = size_of::<LockEntry>() as i8;

struct CardMark<'a> {
    asm: &'a mut crate::arch::x64::dynasm::Asm,
    mem: Mem,
}

impl BarrierCode for CardMark<'_> {
    fn access(&mut self) {}

    fn set_table_byte(&mut self, table: bromo_runtime::memory::Address, shift: u32, value: u8) {
        self.asm.lea(RAX, self.mem);
        x64!(self.asm; shr rax, shift as i8; mov BYTE [rax + table.0 as i32], value as i8);
    }
}

impl Generator<'_> {
    fn shape(&self) -> &'static Shape {
        self.code.insn(self.index).shape()
    }

    pub(super) fn non_null(&mut self, slot: Slot) -> Gpr {
        let object = self.gpr(slot);
        self.null_check(object);
        object
    }

    /// The write barrier for the field at `mem`. It changes `rax` and the flags.
    pub(super) fn mark_card(&mut self, mem: Mem) {
        self.barrier.emit_store(StoreFacts::default(), &mut CardMark { asm: &mut self.asm, mem });
    }

    pub(super) fn field(&mut self, op: Op, width: Width, a: Slot, bc: Operands) {
        use Op::*;
        if op == GetFinal
            && width != Width::Reference
            && let Some(field) = self.code.field_at(self.index).filter(|field| field.is_set_once())
        {
            // A new version of the class may write the field.
            self.inlined.push(field.class());
            // SAFETY: the field is in a mirror, which never moves.
            return self.define_constant(a, unsafe {
                slow_path::read(RawRef(bc.b() as u32).address() + bc.c() as usize, width)
            });
        }
        let holder = if matches!(op, GetStatic | GetFinal | PutStatic | PutStaticVolatile) {
            self.asm.constant(RCX, u64::from(bc.b() as u32));
            RCX
        } else {
            self.non_null(bc.b_slot())
        };
        let field = Mem::Field(holder, bc.c());
        if matches!(op, GetWord | GetWide | GetNarrow | GetWeak | GetStatic | GetFinal) {
            self.define(a, |asm, to| asm.load(width, to, field));
        } else {
            self.put(width, field, a);
            if matches!(op, PutVolatile | PutStaticVolatile) {
                self.asm.fence();
            }
        }
    }

    /// It changes `rax`.
    pub(super) fn put(&mut self, width: Width, to: Mem, value: Slot) {
        // A constant reference is null or a mirror, and neither is young.
        let needs_card = width == Width::Reference && self.constant(value).is_none();
        let value = self.gpr(value);
        self.asm.store(width, to, value);
        if needs_card {
            self.mark_card(to);
        }
        self.consume();
    }

    pub(super) fn array(&mut self, op: Op, a: Slot, bc: Operands) {
        use Op::*;
        let array = self.non_null(bc.b_slot());
        let length = Mem::field(array, LENGTH_OFFSET);
        let (width, is_load) = match op {
            ArrayLength => return self.define(a, |asm, to| asm.load(Width::Word, to, length)),
            LoadByte | StoreByte => (Width::Byte, op == LoadByte),
            LoadChar => (Width::Char, true),
            LoadShort | StoreShort => (Width::Short, op == LoadShort),
            LoadWord | StoreWord => (Width::Word, op == LoadWord),
            LoadWide | StoreWide => (Width::Wide, op == LoadWide),
            _ => (Width::Reference, false),
        };
        let is_plain = matches!(self.constant(a), Some(0)) || op == StoreByte && self.constant(a) == Some(1);
        let index = self.gpr(bc.c_slot());
        let value = (!is_load).then(|| self.gpr(a));
        let failed = self.defer(Way::Throw);
        self.asm.compare_mem(Size::S32, index, length);
        self.asm.jump_if(Cond::AboveOrEqual, failed);
        if let Some(value) = value.filter(|_| op == StoreRef && !is_plain) {
            self.check_store(array, value, failed);
        }

        let element = self.element(array, index, width);
        let Some(mut value) = value else { return self.define(a, |asm, to| asm.load(width, to, element)) };
        if op == StoreByte && !is_plain {
            x64!(self.asm; mov edx, [rcx]; movzx edx, BYTE [rdx + offset_of!(Shape, byte_mask) as i32]; and edx, Rd(value));
            value = RDX;
        }
        self.asm.store(width, element, value);
        if op == StoreRef && !is_plain {
            self.mark_card(element);
        }
        self.consume();
    }

    /// It changes `rax` and `rcx`, and checks nothing.
    pub(super) fn element(&mut self, array: Gpr, index: Gpr, width: Width) -> Mem {
        self.asm.mov(Size::S32, RAX, index);
        self.asm.lea(RCX, Mem::Field(array, 0));
        Mem::Element(width.shift())
    }

    fn check_store(&mut self, array: Gpr, value: Gpr, failed: Label) {
        let (fits, object) = (self.asm.label(), self.code.method().class().shape().display[0]);
        self.asm.load(Width::Word, RCX, Mem::Field(array, 0));
        self.asm.load(Width::Word, RCX, Mem::at(RCX, offset_of!(Shape, component)));
        x64!(self.asm; cmp ecx, object as i32; je BYTE =>fits; test Rd(value), Rd(value); jz BYTE =>fits);
        self.asm.load(Width::Word, RAX, Mem::Field(value, 0));
        x64!(self.asm; cmp eax, ecx; je BYTE =>fits);
        self.asm.call(self.stubs.is_subtype);
        x64!(self.asm; jne =>failed; =>fits);
    }

    /// Sets the zero flag if `object`, which is not null, is an instance of `target`.
    fn test_type(&mut self, object: Gpr, target: &'static Shape) {
        let header = Mem::Field(object, 0);
        if target.layout == Layout::Primitives
            || target.layout != Layout::References && target.class().flags().is_final()
        {
            return self.asm.compare_word(header, target.word());
        }
        self.asm.load(Width::Word, RAX, header);
        let depth = usize::from(target.depth);
        if depth < DISPLAY_DEPTH {
            self.asm.compare_word(
                Mem::at(RAX, offset_of!(Shape, display) + depth * size_of::<u32>()),
                target.word(),
            );
        } else {
            self.count_type(object);
            self.asm.constant(RCX, target.word().into());
            self.asm.call(self.stubs.is_subtype);
        }
    }

    pub(super) fn check_cast(&mut self, bc: Operands) {
        let (object, done) = (self.gpr(bc.b_slot()), self.asm.label());
        if !self.registers.is_non_null(object) {
            x64!(self.asm; test Rd(object), Rd(object); jz BYTE =>done);
        }
        self.test_type(object, self.shape());
        self.defer_if(Cond::NotEqual, Way::Throw);
        self.asm.bind(done);
    }

    pub(super) fn instance_of(&mut self, a: Slot, bc: Operands) {
        let (object, done) = (self.gpr(bc.b_slot()), self.asm.label());
        if !self.registers.is_non_null(object) {
            // Null is below one, which clears the zero flag.
            x64!(self.asm; cmp Rd(object), 1; jb BYTE =>done);
        }
        self.test_type(object, self.shape());
        self.asm.bind(done);
        self.define_condition(a, Cond::Equal);
    }

    /// Takes the bytes from `rax`, the top of the thread's buffer, to `rcx`.
    fn allocate_object(&mut self, shape: &Shape, slow: Label) {
        self.asm.compare_mem(Size::S64, RCX, Mem::thread(TLAB_END));
        self.asm.jump_if(Cond::Above, slow);
        self.asm.store(Width::Wide, Mem::thread(TLAB_TOP), RCX);
        x64!(self.asm; mov DWORD [rax], shape.word() as i32);
    }

    fn define_new(&mut self, a: Slot) {
        self.define_non_null(a, |asm, to| x64!(asm; shr rax, REFERENCE_SHIFT; mov Rd(to), eax));
    }

    pub(super) fn new_instance(&mut self, a: Slot, bc: Operands) {
        let slow = self.defer(Way::Perform);
        self.asm.load(Width::Wide, RAX, Mem::thread(TLAB_TOP));
        self.asm.lea(RCX, Mem::Base(RAX, bc.b()));
        self.allocate_object(self.shape(), slow);
        self.define_new(a);
    }

    /// Only an object with a finaliser takes the slow way.
    pub(super) fn construct(&mut self, a: Slot, slow: Way) {
        let object = self.gpr(a);
        self.asm.load(Width::Word, RAX, Mem::Field(object, 0));
        x64!(self.asm; cmp BYTE [rax + offset_of!(Shape, has_finalizer) as i32], 0);
        self.defer_if(Cond::NotEqual, slow);
        self.consume();
    }

    pub(super) fn new_array(&mut self, a: Slot, bc: Operands) {
        let length = self.gpr(bc.b_slot());
        let slow = self.defer(Way::Perform);
        self.asm.load(Width::Wide, RAX, Mem::thread(TLAB_TOP));
        // A negative length makes a size that no buffer has.
        let shift = self.shape().element_shift as i8;
        x64!(self.asm
            ; mov ecx, Rd(length)
            ; shl rcx, shift
            ; lea rcx, [rax + rcx + (ELEMENTS_OFFSET + OBJECT_ALIGNMENT - 1) as i32]
            ; and rcx, BYTE -(OBJECT_ALIGNMENT as i8)
        );
        self.allocate_object(self.shape(), slow);
        self.asm.store(Width::Word, Mem::at(RAX, LENGTH_OFFSET), length);
        self.define_new(a);
    }

    /// As `Thread::try_lock_unchecked`.
    pub(super) fn lock(&mut self, a: Slot) {
        let object = self.non_null(a);
        let (slow, entered) = (self.defer(Way::Perform), self.asm.label());
        x64!(self.asm
            ; mov rcx, [r15 + LOCKS_TOP as i32]
            ; cmp rcx, [r15 + LOCKS_END as i32]
            ; je =>slow
            ; mov eax, RECURSIVE as i32
            ; cmp [BYTE rcx - LOCK_ENTRY], Rd(object)
            ; je BYTE =>entered
            ; lock bts DWORD [BYTE r14 + Rq(object) * 8 + MARK_OFFSET as i8], LOCKED.trailing_zeros() as i8
            ; jc =>slow
            ; xor eax, eax
            ; =>entered
            ; mov [rcx], Rd(object)
            ; mov [rcx + 4], eax
            ; add rcx, BYTE LOCK_ENTRY
            ; mov [r15 + LOCKS_TOP as i32], rcx
        );
        self.consume();
    }

    /// As `Thread::try_unlock_unchecked`.
    pub(super) fn unlock(&mut self, a: Slot) {
        let object = self.non_null(a);
        let (slow, left) = (self.defer(Way::Perform), self.asm.label());
        x64!(self.asm
            ; mov rcx, [r15 + LOCKS_TOP as i32]
            ; sub rcx, BYTE LOCK_ENTRY
            ; cmp [rcx], Rd(object)
            ; jne =>slow
            ; cmp DWORD [rcx + 4], RECURSIVE as i32
            ; je BYTE =>left
            ; mov eax, [BYTE r14 + Rq(object) * 8 + MARK_OFFSET as i8]
            ; and eax, !CONTENDED as i32
            ; lea edx, [rax - LOCKED as i32]
            ; lock cmpxchg [BYTE r14 + Rq(object) * 8 + MARK_OFFSET as i8], edx
            ; jne =>slow
            ; =>left
            ; mov [r15 + LOCKS_TOP as i32], rcx
        );
        self.consume();
    }
}
