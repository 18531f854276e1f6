//! Allocation, monitors, and what shapes say.

use std::mem::offset_of;

use bromo_runtime::Width;
use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::monitor::{LockEntry, RECURSIVE};
use bromo_runtime::object::raw::{
    CONTENDED, ELEMENTS_OFFSET, HASH_SHIFT, LENGTH_OFFSET, LOCKED, MARK_OFFSET, OBJECT_ALIGNMENT,
};
use bromo_runtime::object::{ItableRow, Shape, TableEntry, VTABLE_OFFSET};
use bromo_runtime::thread::offsets::{LOCKS_END, LOCKS_TOP, TLAB_END, TLAB_TOP};

use super::Generator;
use crate::arch::x64::asm::listing::{Alu, Item, put};
use crate::arch::x64::asm::operands::{Cond, GENERAL, Mem, Operand, RAX, Size, ZERO};
use crate::code::sites::{Action, ShapeRef};
use crate::opt::ir::Value;
use crate::opt::op::Meta;
use crate::slow_path::optimized::LARGEST_FRESH;

const LOCK_ENTRY: i32 = size_of::<LockEntry>() as i32;
const TABLE_ENTRY: usize = size_of::<TableEntry>();

impl Generator<'_> {
    pub(super) fn new_instance(&mut self, shape: ShapeRef) {
        self.allocate(shape, Action::New(shape), (shape.instance_size as i32).into(), None);
    }

    pub(super) fn new_array(&mut self, shape: ShapeRef, lengths: &[Value]) {
        let &[length] = lengths else {
            let call = self.act(Action::NewArray(shape));
            self.out.items.extend(call);
            return self.take_result(RAX);
        };
        let known = self
            .immediate(length)
            .and_then(|known| i32::try_from(shape.array_size(known.try_into().ok()?)).ok());
        let size = known.map_or_else(|| self.gpr(length).into(), Operand::from);
        let length = self.register_or_immediate(length);
        self.allocate(shape, Action::NewArray(shape), size, Some(length));
    }

    /// `size` is a number of bytes, or a register with the length.
    fn allocate(&mut self, shape: ShapeRef, action: Action, size: Operand, length: Option<Operand>) {
        let (end, (slow, back)) = (self.reserve_result(), self.act_aside(action));
        let out = &mut self.out;
        out.mov(Size::Wide, RAX, Mem::thread(TLAB_TOP));
        match size {
            Operand::Register(length) => {
                out.lea(
                    Size::Wide,
                    end,
                    Mem::indexed(
                        RAX,
                        length,
                        shape.element_shift,
                        (ELEMENTS_OFFSET + OBJECT_ALIGNMENT - 1) as i32,
                    ),
                );
                out.alu(Alu::And, Size::Wide, end, -(OBJECT_ALIGNMENT as i32));
            }
            Operand::Immediate(bytes) => out.lea(Size::Wide, end, Mem::at(RAX, bytes as i32)),
            _ => unreachable!("a size is not in memory"),
        }
        out.alu(Alu::Cmp, Size::Wide, end, Mem::thread(TLAB_END));
        out.jump_if(Cond::Above, slow);
        out.mov(Size::Wide, Mem::thread(TLAB_TOP), end);
        out.mov(Size::Word, Mem::at(RAX, 0), shape.word() as i32);
        length.inspect(|&length| out.mov(Size::Word, Mem::at(RAX, LENGTH_OFFSET as i32), length));
        put!(out, Size::Wide, Shr_rm64_imm8, RAX, OBJECT_ALIGNMENT.ilog2() as i32);
        out.bind(back);
        out.mov(Size::Word, end, RAX);
        self.define_in(end);
        self.held.fresh =
            matches!(size, Operand::Immediate(bytes) if bytes as usize <= LARGEST_FRESH).then_some(self.node);
    }

    /// As `Thread::monitor_enter`, unless that would wait.
    pub(super) fn lock(&mut self, object: Value) {
        let (object, top, entered) = (self.gpr(object), self.temporary(GENERAL), self.out.label());
        let ((slow, back), out) = (self.act_aside(Action::Lock), &mut self.out);
        // The monitor is held, perhaps by this thread. Its list begins with a null entry.
        let search = out.aside(|out| {
            out.mov(Size::Wide, RAX, top);
            let again = out.here();
            out.alu(Alu::Sub, Size::Wide, RAX, LOCK_ENTRY);
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, 0), 0);
            out.jump_if(Cond::Equal, slow);
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, 0), object);
            out.jump_if(Cond::NotEqual, again);
            out.mov(Size::Word, RAX, RECURSIVE as i32);
            out.jump(entered);
        });
        out.mov(Size::Wide, top, Mem::thread(LOCKS_TOP));
        out.alu(Alu::Cmp, Size::Wide, top, Mem::thread(LOCKS_END));
        out.jump_if(Cond::Equal, slow);
        out.mov(Size::Word, RAX, RECURSIVE as i32);
        out.alu(Alu::Cmp, Size::Word, Mem::at(top, -LOCK_ENTRY), object);
        out.jump_if(Cond::Equal, entered);
        out.items.push(Item::Lock);
        put!(out, Size::Word, Bts_rm32_imm8, Mem::field(object, MARK_OFFSET as i32), LOCKED.ilog2() as i32);
        out.jump_if(Cond::Below, search);
        out.mov(Size::Word, RAX, 0);
        out.bind(entered);
        out.mov(Size::Word, Mem::at(top, 0), object);
        out.mov(Size::Word, Mem::at(top, 4), RAX);
        out.alu(Alu::Add, Size::Wide, top, LOCK_ENTRY);
        out.mov(Size::Wide, Mem::thread(LOCKS_TOP), top);
        out.bind(back);
    }

    /// As `Thread::try_unlock_unchecked`.
    pub(super) fn unlock(&mut self, object: Value) {
        let (object, top, unlocked) = (self.gpr(object), self.temporary(GENERAL), self.temporary(GENERAL));
        let ((slow, back), out) = (self.act_aside(Action::Unlock), &mut self.out);
        let (mark, left) = (Mem::field(object, MARK_OFFSET as i32), out.label());
        out.mov(Size::Wide, top, Mem::thread(LOCKS_TOP));
        out.alu(Alu::Sub, Size::Wide, top, LOCK_ENTRY);
        out.alu(Alu::Cmp, Size::Word, Mem::at(top, 0), object);
        out.jump_if(Cond::NotEqual, slow);
        out.alu(Alu::Cmp, Size::Word, Mem::at(top, 4), RECURSIVE as i32);
        out.jump_if(Cond::Equal, left);
        out.mov(Size::Word, RAX, mark);
        out.alu(Alu::And, Size::Word, RAX, !CONTENDED as i32);
        out.lea(Size::Word, unlocked, Mem::at(RAX, -(LOCKED as i32)));
        out.items.push(Item::Lock);
        put!(out, Size::Word, Cmpxchg_rm32_r32, mark, unlocked);
        out.jump_if(Cond::NotEqual, slow);
        out.bind(left);
        out.mov(Size::Wide, Mem::thread(LOCKS_TOP), top);
        out.bind(back);
    }

    pub(super) fn identity_hash(&mut self, object: Value) {
        let (object, (slow, back)) = (self.gpr(object), self.act_aside(Action::IdentityHash));
        self.out.mov(Size::Word, RAX, Mem::field(object, MARK_OFFSET as i32));
        put!(self.out, Size::Word, Shr_rm32_imm8, RAX, HASH_SHIFT as i32);
        self.out.jump_if(Cond::Equal, slow);
        self.out.bind(back);
        self.take_result(RAX);
    }

    pub(super) fn meta(&mut self, meta: Meta, of: Value) {
        if meta == Meta::Subject {
            let subject =
                Mem::field(self.gpr(of), MirrorPrefix::OFFSET + offset_of!(MirrorPrefix, subject) as i32);
            return self.load(Width::Word, subject);
        }
        let shape = self.immediate(of).map_or_else(|| Mem::at(self.gpr(of), 0), |word| Mem::at(ZERO, word));
        let part = |offset: usize| Mem { offset: shape.offset + offset as i32, ..shape };
        match meta {
            Meta::Component => self.load(Width::Word, part(offset_of!(Shape, component))),
            Meta::Mirror => self.load(Width::Reference, part(offset_of!(Shape, mirror))),
            Meta::Virtual(index) => {
                self.load(Width::Wide, part(VTABLE_OFFSET + index as usize * TABLE_ENTRY))
            }
            Meta::Interface(interface, index) => {
                let (to, out) = (self.result(), &mut self.out);
                let (done, row) = (out.label(), size_of::<ItableRow>() as i32);
                out.mov(Size::Word, RAX, part(offset_of!(Shape, itable)));
                let again = out.here();
                out.mov(Size::Word, to, Mem::at(RAX, 0));
                out.alu(Alu::Add, Size::Word, RAX, row);
                out.test(Size::Word, to);
                out.jump_if(Cond::Equal, done);
                out.alu(Alu::Cmp, Size::Word, to, interface.word() as i32);
                out.jump_if(Cond::NotEqual, again);
                out.mov(Size::Word, RAX, Mem::at(RAX, offset_of!(ItableRow, entries) as i32 - row));
                out.mov(Size::Wide, to, Mem::at(RAX, (index as usize * TABLE_ENTRY) as i32));
                out.bind(done);
            }
            _ => {
                let flag = match meta {
                    Meta::Layout => offset_of!(Shape, layout),
                    Meta::ElementShift => offset_of!(Shape, element_shift),
                    Meta::ByteMask => offset_of!(Shape, byte_mask),
                    _ => offset_of!(Shape, has_finalizer),
                };
                let to = self.result();
                put!(self.out, Size::Word, Movzx_r32_rm8, to, part(flag));
            }
        }
    }
}
