//! The stubs that call Rust, which runs on the thread's native stack.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::{Slot, transfer};
use bromo_runtime::thread::offsets::{NATIVE_SP, TOP};

use crate::arch::x64::asm::listing::{Alu, put};
use crate::arch::x64::asm::operands::{Mem, RAX, RBX, RCX, RDI, RDX, RSP, Register, SAVE_AREA, Size, THREAD};
use crate::arch::x64::masm::MacroAssembler;

pub fn far_jump(asm: &mut MacroAssembler, target: Address) {
    asm.load_constant(RCX, target.0 as u64);
    asm.jump_to_address(RCX);
}

/// Calls `rax` with the thread, and leaves the Java stack pointer in `rbx`. `top` points to the return address.
fn on_native_stack(asm: &mut MacroAssembler, top: Register) {
    asm.mov(Size::Wide, Mem::thread(TOP), top);
    asm.copy(RBX, RSP);
    asm.mov(Size::Wide, RSP, Mem::thread(NATIVE_SP));
    asm.copy(RDI, THREAD);
    put!(asm, Size::Wide, Call_rm64, RAX);
}

pub fn call_function(asm: &mut MacroAssembler) {
    on_native_stack(asm, RSP);
    asm.copy(RSP, RBX);
    asm.leave_frame(0);
}

/// `rdx` points to the return address. Goes on only if the helper stays in compiled code.
fn run_helper(asm: &mut MacroAssembler, helper: Address, context: Address) {
    let stay = asm.label();
    asm.load_constant(RCX, context.0 as u64);
    asm.load_constant(RAX, helper.0 as u64);
    on_native_stack(asm, RDX);
    asm.jump_if_zero(Size::Word, RDX, stay);
    far_jump(asm, transfer::leave());
    asm.bind(stay);
    asm.copy(RSP, RBX);
}

pub fn call_helper(asm: &mut MacroAssembler, helper: Address, context: Address) {
    asm.copy(RDX, RSP);
    run_helper(asm, helper, context);
    asm.leave_frame(0);
}

/// The helper finds the optimiser's registers in the save area, and may change them there.
pub fn call_helper_keeping_registers(asm: &mut MacroAssembler, helper: Address, context: Address) {
    let size = SAVE_AREA as i32;
    asm.alu(Alu::Sub, Size::Wide, RSP, size);
    for register in Register::allocatable() {
        asm.store_slot(Slot(size + register.saved_at()), register);
    }
    asm.lea(Size::Wide, RDX, Mem::at(RSP, size));
    run_helper(asm, helper, context);
    for register in Register::allocatable() {
        asm.load_slot(register, Slot(size + register.saved_at()));
    }
    asm.leave_frame(size);
}
