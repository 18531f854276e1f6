//! The stubs that pass control between the interpreter and compiled code.
//!
//! Both directions are jumps. So each `ret` of compiled code still pairs with a `call`, and the
//! processor predicts it, whatever tier the other frame is in.
//!
//! Compiled code keeps the thread in `r15` and zero in `r14`, and may change every other register. A call passes the
//! callee's [`Method`] in `rbx`, and its result comes back in `rax`. At [`leave`], an [`Exit`] has its reason in `edx`,
//! its frame in `rsi` and its word in `rax`.

use std::arch::{asm, global_asm};
use std::mem::offset_of;

use crate::Thread;
use crate::memory::Address;
use crate::metadata::{Method, MethodRef};
use crate::stack::sample::Top;
use crate::stack::transfer::{Exit, Reason};
use crate::stack::{FramePointer, Slot};
use crate::thread::offsets::{NATIVE_SP, TOP};

// The names are particular to this crate's version, so that two copies can share a program.
macro_rules! name {
    ($name:literal) => {
        concat!("\"bromo_", env!("CARGO_PKG_VERSION"), "_", $name, "\"")
    };
}
macro_rules! define {
    ($name:literal) => {
        concat!(".globl ", name!($name), "\n.hidden ", name!($name), "\n", name!($name), ":")
    };
}

global_asm!(
    ".text",
    ".p2align 6",
    define!("call"),
    "call [rbx + {entry}]",
    define!("interpreter_return"),
    "lea rsi, [rsp - 8]",
    "mov [r15 + {top}], rsi",
    "sub rsi, 8",
    "mov edx, {returned}",
    "mov rsp, [r15 + {native_sp}]",
    "pop qword ptr [r15 + {native_sp}]",
    "pop rcx",
    "jmp rcx",
    define!("interpreter_entry"),
    "mov [r15 + {top}], rsp",
    "lea rsi, [rsp - 8]",
    "mov rax, rbx",
    "mov edx, {called}",
    define!("leave"),
    "mov rsp, [r15 + {native_sp}]",
    "pop qword ptr [r15 + {native_sp}]",
    "pop rcx",
    "jmp rcx",
    define!("return"),
    "ret",
    ".p2align 6",
    define!("intrinsic_entry"),
    "movzx esi, word ptr [rbx + {argument_slots}]",
    "lea rsi, [rsp + 8 * rsi]",
    "mov rdi, r15",
    "mov rbp, rsp",
    "lea rax, [rsp + {calling_intrinsic}]",
    "mov [r15 + {top_intrinsic}], rbx",
    "mov [r15 + {top}], rax",
    "mov rsp, [r15 + {native_sp}]",
    "call [rbx + {intrinsic}]",
    "mov rsp, rbp",
    "test edx, edx",
    "jz 2f",
    "ret",
    "2:",
    "jmp [rbx + {body}]",
    define!("end"),
    top = const TOP,
    top_intrinsic = const TOP + Top::INTRINSIC_OFFSET,
    calling_intrinsic = const Top::CALLING_INTRINSIC,
    argument_slots = const offset_of!(Method, argument_slots),
    intrinsic = const offset_of!(Method, entry.intrinsic),
    body = const offset_of!(Method, entry.body),
    entry = const offset_of!(Method, entry),
    native_sp = const NATIVE_SP,
    returned = const Reason::Return as u32,
    called = const Reason::Call as u32,
);

macro_rules! stubs {
    ($($(#[$doc:meta])* $visibility:vis $function:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        $visibility fn $function() -> Address {
            unsafe extern "C" {
                #[link_name = concat!("bromo_", env!("CARGO_PKG_VERSION"), "_", $name)]
                static STUB: u8;
            }
            Address::of(&raw const STUB)
        }
    )*};
}

stubs! {
    /// The return address of every frame whose caller is not compiled code.
    pub interpreter_return = "interpreter_return";
    /// The entry point of every method that has no compiled code.
    pub interpreter_entry = "interpreter_entry";
    /// The entry point of every method that has a library intrinsic. It goes on to the body if that declines.
    pub intrinsic_entry = "intrinsic_entry";
    /// Where compiled code jumps with a [`Reason`].
    pub leave = "leave";
    call_stub = "call";
    return_stub = "return";
    end_of_stubs = "end";
}

/// Where the newest return address lies, if `pc` is in one of these stubs and `sp` in the Java stack.
pub fn return_address_in_stub(pc: Address, sp: Address) -> Option<Address> {
    if (call_stub()..interpreter_entry()).contains(&pc) {
        // It is about to be pushed over its own copy, or has just been popped.
        return Some(sp - Slot::SIZE as usize);
    }
    (interpreter_entry()..end_of_stubs()).contains(&pc).then_some(sp)
}

#[inline(always)]
unsafe fn enter(thread: &Thread, target: Address, sp: Address, word: u64) -> Exit {
    let (reason, frame, result): (u32, usize, u64);
    // SAFETY: compiled code comes back through `leave`, which undoes these pushes and jumps to the label.
    // The four words keep the native stack aligned for the helpers that compiled code calls.
    unsafe {
        asm!(
            "push rbx",
            "push rbp",
            "lea rcx, [rip + 2f]",
            "push rcx",
            "push qword ptr [r15 + {native_sp}]",
            "mov [r15 + {native_sp}], rsp",
            "mov rbx, rax",
            "mov rsp, rsi",
            "jmp rdi",
            "2:",
            "pop rbp",
            "pop rbx",
            native_sp = const NATIVE_SP,
            in("r15") thread,
            in("rdi") target.0,
            inout("rsi") sp.0 => frame,
            inout("rax") word => result,
            out("edx") reason,
            out("r12") _, out("r13") _, inout("r14") 0usize => _,
            clobber_abi("C"),
        );
        Exit {
            reason: std::mem::transmute::<u32, Reason>(reason),
            frame: FramePointer(Address(frame)),
            word: result,
        }
    }
}

/// Calls compiled code.
///
/// # Safety
/// `callee` must come from [`FramePointer::push`], with the arguments of `method` in place.
#[inline(always)]
pub unsafe fn call(thread: &Thread, callee: FramePointer, method: MethodRef) -> Exit {
    let sp = callee.address(Slot::RETURN_ADDRESS.next(-1));
    // SAFETY: the caller's promise. The link lies in the red zone until the callee has made its frame.
    unsafe { enter(thread, call_stub(), sp, Address::of(method).0 as u64) }
}

/// Returns from an interpreted frame to its compiled caller.
///
/// # Safety
/// `frame` must be the newest frame, and its caller compiled code.
#[inline(always)]
pub unsafe fn return_from(thread: &Thread, frame: FramePointer, result: u64) -> Exit {
    // SAFETY: the caller's promise.
    unsafe { enter(thread, return_stub(), frame.address(Slot::RETURN_ADDRESS), result) }
}

/// Goes on in compiled code with the newest frame, which reaches down to `floor`.
///
/// # Safety
/// `target` must come from the [`Compiler`](crate::Compiler), for the instruction that the frame is at.
#[inline(always)]
pub unsafe fn resume(thread: &Thread, target: Address, floor: Address) -> Exit {
    // SAFETY: the caller's promise.
    unsafe { enter(thread, target, floor, 0) }
}
