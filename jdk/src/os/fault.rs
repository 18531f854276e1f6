//! Faults of Java code: an access through null in optimised code, and one beyond the end of a mapped file.
//!
//! For the second, the handler skips the access, and the thread throws an `InternalError` at its next call or turn of
//! a loop. Only compiled methods and the accesses of [`shared`] are written to allow that. Anywhere else it is a crash.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use bromo_runtime::memory::{Address, PAGE};
use bromo_runtime::{Thread, shared};

thread_local! {
    /// A signal handler has no other way to its thread.
static CURRENT: Cell<*const Thread> = const { Cell::new(ptr::null()) };
}

/// Names the current OS thread's Java thread, until this is called with `None` before that one is dropped.
pub fn set_current(t: Option<&Thread>) {
    CURRENT.set(t.map_or(ptr::null(), ptr::from_ref));
}

/// Whether the current OS thread is a Java thread.
pub fn has_current() -> bool {
    !CURRENT.get().is_null()
}

/// Whether the current OS thread is a Java thread that is in the VM.
pub fn is_running() -> bool {
    let mut is_running = false;
    with_current(|t| is_running = t.is_running());
    is_running
}

pub(super) fn with_current(work: impl FnOnce(&Thread)) {
    // SAFETY: the thread is this OS thread's, and is forgotten before it is dropped.
    if let Some(t) = unsafe { CURRENT.get().as_ref() } {
        work(t);
    }
}

/// Says whether the signal is such a fault. If so, the registers now say where the thread goes on.
pub(super) fn recover(signal: c_int, info: &libc::siginfo_t, registers: &mut [libc::greg_t]) -> bool {
    let mut has_recovered = false;
    with_current(|t| {
        // SAFETY: the field is only a number.
        let address = unsafe { info.si_addr() } as usize;
        has_recovered = match signal {
            // A signal that a process has sent has a code of zero or less.
            libc::SIGSEGV => info.si_code > 0 && address < 2 * PAGE && throw_null(t, registers),
            libc::SIGBUS if info.si_code == libc::BUS_ADRERR && skip_access(t, registers) => {
                t.note_memory_fault();
                true
            }
            _ => false,
        }
    });
    has_recovered
}

fn throw_null(t: &Thread, registers: &mut [libc::greg_t]) -> bool {
    let pc = &mut registers[libc::REG_RIP as usize];
    let Some(next) =
        t.runtime().code_map().and_then(|code_map| code_map.after_null_fault(Address(*pc as usize)))
    else {
        return false;
    };
    *pc = next.0 as i64;
    true
}

/// Says whether the instruction that has faulted is one that may.
fn skip_access(t: &Thread, registers: &mut [libc::greg_t]) -> bool {
    let pc = Address(registers[libc::REG_RIP as usize] as usize);
    let next = if let Some(next) = shared::after_fault(pc) {
        next
    } else if t.runtime().code_map().is_some_and(|code_map| code_map.frame_at(pc).is_some()) {
        // Of what a compiled method touches, only the addresses that it has for `Unsafe` can lie in a program's file.
        // SAFETY: the method is running, and only bytes of this instruction are read.
        let byte = |index: usize| unsafe { (pc + index).read() };
        // The optimiser counts on the range of a narrow load, for instance to drop a bounds check.
        if let Some(register) = loaded_register(byte) {
            registers[register as usize] = 0;
        }
        pc + instruction_length(byte)
    } else {
        return false;
    };
    registers[libc::REG_RIP as usize] = next.0 as i64;
    true
}

/// The register that an instruction loads, if it is `movzx`, `movsx`, `movsxd` or a `mov` of 32 or 64 bits.
fn loaded_register(byte: impl Fn(usize) -> u8) -> Option<c_int> {
    use libc::*;
    #[rustfmt::skip]
    const REGISTERS: [c_int; 16] = [
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
    ];
    let (rex, at) = if matches!(byte(0), 0x40..=0x4f) { (byte(0), 1) } else { (0, 0) };
    let operands = match byte(at) {
        0x63 | 0x8b => byte(at + 1),
        0x0f if matches!(byte(at + 1), 0xb6 | 0xb7 | 0xbe | 0xbf) => byte(at + 2),
        _ => return None,
    };
    Some(REGISTERS[usize::from((rex & 4) << 1 | operands >> 3 & 7)])
}

/// The length of an x86-64 instruction that reads or writes data in memory.
fn instruction_length(byte: impl Fn(usize) -> u8) -> usize {
    let is_prefix =
        |byte| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
    let start = (0..).take_while(|&index| is_prefix(byte(index))).count();
    let word = if (0..start).any(|index| byte(index) == 0x66) { 2 } else { 4 };
    // Which table of opcodes applies, and where the opcode is.
    let (map, at) = match byte(start) {
        0xc5 => (1, start + 2),
        0xc4 => (byte(start + 1) & 0x1f, start + 3),
        0x62 => (byte(start + 1) & 0x07, start + 4),
        0x0f if byte(start + 1) == 0x38 => (2, start + 2),
        0x0f if byte(start + 1) == 0x3a => (3, start + 2),
        0x0f => (1, start + 1),
        // The string instructions have no operands.
        0xa4..=0xa7 | 0xaa..=0xaf => return start + 1,
        _ => (0, start),
    };
    let (mode, register, memory) = (byte(at + 1) >> 6, byte(at + 1) >> 3 & 7, byte(at + 1) & 7);
    let has_index = memory == 4;
    let displacement = match (mode, if has_index { byte(at + 2) & 7 } else { memory }) {
        (1, _) => 1,
        (2, _) | (0, 5) => 4,
        _ => 0,
    };
    let immediate = match (map, byte(at)) {
        (0, 0x69 | 0x81 | 0xc7) => word,
        (0, 0xf7) if register == 0 => word,
        (0, 0xf6) if register == 0 => 1,
        (0, 0x6b | 0x80 | 0x83 | 0xc0 | 0xc1 | 0xc6) | (1, 0x70 | 0xba | 0xc2 | 0xc4 | 0xc6) | (3, _) => 1,
        _ => 0,
    };
    at + 2 + usize::from(has_index) + displacement + immediate
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_register_of_a_load_is_found() {
        let register = |bytes: &[u8]| super::loaded_register(|index| bytes[index]);
        assert_eq!(register(&[0x8b, 0x0f]), Some(libc::REG_RCX)); // mov ecx, [rdi]
        assert_eq!(register(&[0x44, 0x0f, 0xbe, 0x17]), Some(libc::REG_R10)); // movsx r10d, byte [rdi]
        assert_eq!(register(&[0x89, 0x0f]), None); // mov [rdi], ecx
    }

    #[test]
    fn loads_and_stores_are_measured() {
        let instructions: [&[u8]; 10] = [
            &[0x8b, 0x07],                               // mov eax, [rdi]
            &[0x48, 0x0f, 0xbe, 0x04, 0xc8],             // movsx rax, byte [rax + 8 * rcx]
            &[0x66, 0xc7, 0x45, 0x00, 0x34, 0x12],       // mov word [rbp], 0x1234
            &[0x8b, 0x04, 0xcd, 0, 0, 0, 0],             // mov eax, [8 * rcx]
            &[0xf0, 0x48, 0x0f, 0xb1, 0x0a],             // lock cmpxchg [rdx], rcx
            &[0xf3, 0xa4],                               // rep movsb
            &[0xc5, 0xfe, 0x6f, 0x4c, 0x16, 0xe0],       // vmovdqu ymm1, [rsi + rdx - 32]
            &[0xc4, 0xc1, 0x7e, 0x7f, 0x80, 0, 1, 0, 0], // vmovdqu [r8 + 256], ymm0
            &[0x62, 0xe1, 0xfe, 0x28, 0x6f, 0x06],       // vmovdqu64 ymm16, [rsi]
            &[0x66, 0x0f, 0x3a, 0x22, 0x07, 0x01],       // pinsrd xmm0, [rdi], 1
        ];
        for bytes in instructions {
            assert_eq!(super::instruction_length(|index| bytes[index]), bytes.len(), "{bytes:x?}");
        }
    }
}
