//! Frames, calls and switches.

use std::mem::offset_of;

use bromo_runtime::MethodRef;
use bromo_runtime::code::InsnIndex;
use bromo_runtime::memory::{Address, PAGE};
use bromo_runtime::metadata::Method;
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::POLL;

use crate::arch::x64::Stubs;
use crate::arch::x64::asm::listing::{Alu, Assembler, Item, Label, Listing, Pooled, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, RAX, RBX, RSI, RSP, Register, Size};
use crate::code::places::Mark;

/// A switch with fewer cases compares them one by one.
pub const FEWEST_TABLE_CASES: usize = 5;

/// Whether `rsp` may move before the check. A signal handler must find room below it even if the frame does not fit.
fn is_small(frame_size: i32) -> bool {
    frame_size < PAGE as i32
}

impl<S: Sink> Assembler<S> {
    /// Makes a frame of `size` bytes below the return address. If the stack is full or the thread is to stop, it
    /// jumps to `refused`, where [`Self::interpret_instead`] must be.
    pub fn enter_frame(&mut self, size: i32, refused: Label) {
        if is_small(size) {
            self.grow_frame(size);
            self.poll(refused);
        } else {
            self.mark(Mark::Lifted(size));
            self.lea(Size::Wide, RAX, Mem::at(RSP, -size));
            self.alu(Alu::Cmp, Size::Wide, RAX, Mem::thread(POLL));
            self.jump_if(Cond::Below, refused);
            self.mov(Size::Wide, RSP, RAX);
            self.mark(Mark::Lifted(0));
        }
    }

    /// At the start of the code: moves `rsp` down to the frame's lowest slot, with no check.
    pub fn grow_frame(&mut self, bytes: i32) {
        self.mark(Mark::Lifted(bytes));
        self.alu(Alu::Sub, Size::Wide, RSP, bytes);
        self.mark(Mark::Lifted(0));
    }

    /// Undoes what [`Self::enter_frame`] has done, and lets the interpreter begin `method`.
    pub fn interpret_instead(&mut self, size: i32, method: MethodRef, stubs: &Stubs) {
        if is_small(size) {
            self.move_stack_pointer(size);
        }
        self.mark(Mark::Lifted(size));
        self.load_constant(RBX, method.to_bits());
        self.items.push(Item::JumpTo(stubs.interpret));
        self.mark(Mark::Lifted(0));
    }

    /// Returns from a frame of `size` bytes. It keeps `rax`.
    pub fn leave_frame(&mut self, size: i32) {
        self.move_stack_pointer(size);
        self.mark(Mark::Lifted(size));
        put!(self, Size::Wide, Retnq);
        self.mark(Mark::Lifted(0));
    }

    /// Jumps to `slow` if the thread is to stop. It changes only the flags.
    pub fn poll(&mut self, slow: Label) {
        self.alu(Alu::Cmp, Size::Wide, RSP, Mem::thread(POLL));
        self.jump_if(Cond::Below, slow);
    }

    /// Pushes the registers, and pops them behind `code`. That leaves the flags alone.
    pub(super) fn keeping(&mut self, registers: &[Register], code: impl FnOnce(&mut Self)) {
        let mut lifted = 0;
        for &register in registers {
            put!(self, Size::Wide, Push_r64, register);
            lifted -= Slot::SIZE;
            self.mark(Mark::Lifted(lifted));
        }
        code(self);
        for &register in registers.iter().rev() {
            put!(self, Size::Wide, Pop_r64, register);
            lifted += Slot::SIZE;
            self.mark(Mark::Lifted(lifted));
        }
    }

    fn move_stack_pointer(&mut self, bytes: i32) {
        match bytes {
            0 => {}
            1.. => self.alu(Alu::Add, Size::Wide, RSP, bytes),
            _ => self.alu(Alu::Sub, Size::Wide, RSP, -bytes),
        }
    }

    /// Calls the method `rbx`, whose last argument lies `distance` bytes above the frame's lowest slot.
    /// The return address is that of `site`. It changes every register, and leaves the result in `rax`.
    pub fn call_method(&mut self, distance: i32, site: u32) {
        if distance != 0 {
            self.move_stack_pointer(distance);
            self.mark(Mark::Lifted(distance));
        }
        put!(self, Size::Wide, Call_rm64, Mem::at(RBX, offset_of!(Method, entry) as i32));
        self.items.push(Item::Site(site));
        if distance != 0 {
            self.move_stack_pointer(-distance);
            self.mark(Mark::Lifted(0));
        }
    }

    /// Calls a stub that finds the instruction by the return address, whose site is `index`.
    pub fn call_stub_at(&mut self, stub: Address, index: InsnIndex) {
        self.call(stub);
        self.items.push(Item::Site(index.0));
    }

    /// Calls a stub that also takes the instruction's index as an argument. It changes every register.
    pub fn call_helper(&mut self, stub: Address, index: InsnIndex) {
        self.load_constant(RSI, index.0.into());
        self.call_stub_at(stub, index);
    }

    /// `System.arraycopy` of the arguments that begin at `first`. It changes every register, and gives the condition
    /// under which nothing was copied, so that the method must be called.
    pub fn copy_array(&mut self, first: Slot, stubs: &Stubs) -> Cond {
        self.lea(Size::Wide, RSI, Mem::slot(first));
        self.call(stubs.copy_array);
        put!(self, Size::Byte, Test_rm8_r8, RAX, RAX);
        Cond::Equal
    }

    /// `value` may be `rax`.
    pub fn jump_if_zero(&mut self, size: Size, value: Register, label: Label) {
        self.test(size, value);
        self.jump_if(Cond::Equal, label);
    }

    /// `target` may be `rax`.
    pub fn jump_to_address(&mut self, target: Register) {
        put!(self, Size::Wide, Jmp_rm64, target);
    }

    /// Ends the process, if control ever comes here.
    pub fn trap(&mut self) {
        put!(self, Size::Word, Ud2);
    }

    /// A binary search for `key`, which may be `rax`, among `cases`, which ascend.
    pub fn switch_by_search(&mut self, key: Register, cases: &[(i32, Label)], default: Label) {
        if cases.len() < FEWEST_TABLE_CASES {
            for &(value, label) in cases {
                self.alu(Alu::Cmp, Size::Word, key, value);
                self.jump_if(Cond::Equal, label);
            }
            self.jump(default);
            return;
        }
        let (lower, upper) = cases.split_at(cases.len() / 2);
        let above = self.label();
        self.alu(Alu::Cmp, Size::Word, key, upper[0].0);
        self.jump_if(Cond::GreaterOrEqual, above);
        self.switch_by_search(key, lower, default);
        self.bind(above);
        self.switch_by_search(key, upper, default);
    }

    /// The same by a table in the pool, with an entry for every key from the first case to the last. It changes `temp`.
    pub fn switch_by_table(&mut self, key: Register, cases: &[(i32, Label)], default: Label, temp: Register) {
        let (least, first) = (cases[0].0, self.pool.len());
        for &(value, label) in cases {
            self.pool.resize(first + value.abs_diff(least) as usize, Pooled::Case(default));
            self.pool.push(Pooled::Case(label));
        }
        self.lea(Size::Word, RAX, Mem::at(key, least.wrapping_neg()));
        self.alu(Alu::Cmp, Size::Word, RAX, (self.pool.len() - first) as i32);
        self.jump_if(Cond::AboveOrEqual, default);
        self.lea(Size::Wide, temp, Listing::pool_at(0));
        let entry = Mem::indexed(temp, RAX, 2, Listing::pool_at(first).offset);
        put!(self, Size::Wide, Movsxd_r64_rm32, RAX, entry);
        self.alu(Alu::Add, Size::Wide, RAX, temp);
        self.jump_to_address(RAX);
    }
}
