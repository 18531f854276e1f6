//! A load from an address that may not be mapped.

use std::arch::naked_asm;

use crate::memory::Address;

/// Gives zero if the load faults and the signal handler knows of [`after_fault`].
///
/// # Safety
/// Reading the word must have no effect.
#[unsafe(naked)]
pub unsafe extern "C" fn load(at: usize) -> usize {
    naked_asm!("xor eax, eax", "mov rax, [rdi]", "ret")
}

/// Where to go on, if the instruction at `pc` is the load of a probe.
pub fn after_fault(pc: Address) -> Option<Address> {
    const XOR_SIZE: usize = 2;
    const MOV_SIZE: usize = 3;
    (pc == Address::of(load as *const ()) + XOR_SIZE).then(|| pc + MOV_SIZE)
}
