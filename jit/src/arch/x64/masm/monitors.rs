//! The mark word: monitors that nobody waits for, and the identity hash.

use bromo_runtime::monitor::{LockEntry, RECURSIVE};
use bromo_runtime::object::raw::{CONTENDED, HASH_SHIFT, LOCKED, MARK_OFFSET};
use bromo_runtime::thread::offsets::{LOCKS_END, LOCKS_TOP};

use crate::arch::x64::asm::listing::{Alu, Assembler, Item, Label, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, RAX, Register, Size};

const ENTRY: i32 = size_of::<LockEntry>() as i32;
const ENTRY_OBJECT: i32 = std::mem::offset_of!(LockEntry, object) as i32;
const ENTRY_FLAGS: i32 = std::mem::offset_of!(LockEntry, flags) as i32;

fn mark_word(object: Register) -> Mem {
    Mem::field(object, MARK_OFFSET as i32)
}

impl<S: Sink> Assembler<S> {
    /// As `Thread::monitor_enter`, unless the thread's lock stack is full or another thread holds the monitor.
    /// `object` is not null. It changes `top`.
    ///
    /// The mark word says only that some thread holds the monitor. This thread does if the object is on its lock
    /// stack, which begins with a null entry. The top entry is tried first, since that saves the atomic instruction.
    pub fn monitor_enter(&mut self, object: Register, top: Register, slow: Label) {
        let entered = self.label();
        let search = self.aside(|out| {
            out.mov(Size::Wide, RAX, top);
            let again = out.here();
            out.alu(Alu::Sub, Size::Wide, RAX, ENTRY);
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, ENTRY_OBJECT), 0);
            out.jump_if(Cond::Equal, slow);
            out.alu(Alu::Cmp, Size::Word, Mem::at(RAX, ENTRY_OBJECT), object);
            out.jump_if(Cond::NotEqual, again);
            out.mov(Size::Word, RAX, RECURSIVE as i32);
            out.jump(entered);
        });
        self.mov(Size::Wide, top, Mem::thread(LOCKS_TOP));
        self.alu(Alu::Cmp, Size::Wide, top, Mem::thread(LOCKS_END));
        self.jump_if(Cond::Equal, slow);
        self.mov(Size::Word, RAX, RECURSIVE as i32);
        self.alu(Alu::Cmp, Size::Word, Mem::at(top, ENTRY_OBJECT - ENTRY), object);
        self.jump_if(Cond::Equal, entered);
        self.items.push(Item::Lock);
        put!(self, Size::Word, Bts_rm32_imm8, mark_word(object), LOCKED.ilog2() as i32);
        self.jump_if(Cond::Below, search);
        self.mov(Size::Word, RAX, 0);
        self.bind(entered);
        self.mov(Size::Word, Mem::at(top, ENTRY_OBJECT), object);
        self.mov(Size::Word, Mem::at(top, ENTRY_FLAGS), RAX);
        self.alu(Alu::Add, Size::Wide, top, ENTRY);
        self.mov(Size::Wide, Mem::thread(LOCKS_TOP), top);
    }

    /// As `Thread::try_unlock_unchecked`: the object must be on top of the lock stack, and no thread may be waiting
    /// to be woken. `object` is not null. It changes `top` and `unlocked`.
    pub fn monitor_exit(&mut self, object: Register, [top, unlocked]: [Register; 2], slow: Label) {
        let released = self.label();
        self.mov(Size::Wide, top, Mem::thread(LOCKS_TOP));
        self.alu(Alu::Sub, Size::Wide, top, ENTRY);
        self.alu(Alu::Cmp, Size::Word, Mem::at(top, ENTRY_OBJECT), object);
        self.jump_if(Cond::NotEqual, slow);
        self.alu(Alu::Cmp, Size::Word, Mem::at(top, ENTRY_FLAGS), RECURSIVE as i32);
        self.jump_if(Cond::Equal, released);
        // The expected word is not contended, so the exchange fails if the real one is.
        self.mov(Size::Word, RAX, mark_word(object));
        self.alu(Alu::And, Size::Word, RAX, !CONTENDED as i32);
        self.lea(Size::Word, unlocked, Mem::at(RAX, -(LOCKED as i32)));
        self.items.push(Item::Lock);
        put!(self, Size::Word, Cmpxchg_rm32_r32, mark_word(object), unlocked);
        self.jump_if(Cond::NotEqual, slow);
        self.bind(released);
        self.mov(Size::Wide, Mem::thread(LOCKS_TOP), top);
    }

    /// Leaves the identity hash in `rax`, if `object`, which is not null, has been given one.
    pub fn identity_hash(&mut self, object: Register, slow: Label) {
        self.mov(Size::Word, RAX, mark_word(object));
        put!(self, Size::Word, Shr_rm32_imm8, RAX, HASH_SHIFT as i32);
        self.jump_if(Cond::Equal, slow);
    }
}
