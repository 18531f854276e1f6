//! Calls of method handles through C function pointers.

use std::arch::naked_asm;
use std::mem::offset_of;
use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use bromo_classfile::Kind;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::upcall;
use bromo_runtime::{Global, JResult, Obj, Thread, Value, throw};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::places::{Place, ResultRegister, ResultWords, Results, Signature, refuse};
use super::state::STATE;
use super::thunks::{Cell, Thunks};
use crate::arch::REGISTERS;
use crate::bind::env::Env;
use crate::bind::known::known;
use crate::bind::{Ignored, Natives, natives, nothing_to_register};
use crate::jni::invocation;
use crate::natives::invoke;
use crate::natives::lang::throwable;
use crate::os::fault;

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/foreign/abi/UpcallLinker" {
        static "registerNatives" "()V" => nothing_to_register;
        static "makeUpcallStub" "(Ljava/lang/invoke/MethodHandle;Ljdk/internal/foreign/abi/ABIDescriptor;\
            Ljdk/internal/foreign/abi/UpcallLinker$CallRegs;ZJ)J" => make_stub;
    }
    class "jdk/internal/foreign/abi/UpcallStubs" {
        static "registerNatives" "()V" => nothing_to_register;
        static "freeUpcallStub0" "(J)Z" => free_stub;
    }
};

known! {
    method_handle = "java/lang/invoke/MethodHandle" {
        fields {
            TYPE: Ref = "type",
        }
    }
    call_registers = "jdk/internal/foreign/abi/UpcallLinker$CallRegs" {
        fields {
            ARGUMENTS: Ref = "argRegs",
            RESULTS: Ref = "retRegs",
        }
    }
}

/// The control bits of `MXCSR` that Java's arithmetic needs: round to nearest, keep denormals, never trap.
const JAVA_MXCSR: u32 = 0x1f80;
/// The other bits only record what has happened.
const MXCSR_CONTROL: u32 = 0xffc0;

struct Upcall {
    handle: Global,
    sources: Box<[(Kind, Source)]>,
    results: Results,
}

/// The places that an upcall's arguments can have.
#[derive(Clone, Copy)]
enum Source {
    Register(u8),
    Stack(u8),
    ResultBuffer,
}

/// What [`entry`] keeps on the stack.
#[repr(C, align(16))]
struct Saved {
    registers: [u64; REGISTERS],
    results: ResultWords,
    stack: *const u64,
    mxcsr: [u32; 2],
}

/// The function pointers that have been given to C.
pub(crate) struct UpcallStubs {
    stubs: LazyLock<Mutex<Thunks<Upcall>>>,
}

impl UpcallStubs {
    pub const fn new() -> UpcallStubs {
        UpcallStubs { stubs: LazyLock::new(|| Mutex::new(Thunks::to(Address::of(entry as *const ())))) }
    }
}

/// Gives zero if there is no memory, for which the library throws.
fn make_stub(t: &Thread, handle: Obj, _abi: Ignored, registers: Obj, _: bool, _: i64) -> JResult<i64> {
    let parts = [
        method_handle::TYPE.get(t, handle),
        call_registers::ARGUMENTS.get(t, registers),
        call_registers::RESULTS.get(t, registers),
    ];
    let [Some(method_type), Some(arguments), Some(results)] = parts else {
        return Err(throw::null_pointer(t));
    };
    let Signature { parameters, results, .. } = Signature::read(t, method_type, arguments, results)?;
    let source = |(kind, place): (Kind, Option<Place>)| match place.filter(|_| kind != Kind::Reference) {
        Some(Place::Register(index)) => Ok((kind, Source::Register(index))),
        Some(Place::Stack(index)) => Ok((kind, Source::Stack(index))),
        Some(Place::ResultBuffer) => Ok((kind, Source::ResultBuffer)),
        _ => Err(refuse(t, "such an argument for Java code")),
    };
    let sources = parameters.into_iter().map(source).collect::<JResult<_>>()?;
    let upcall = Upcall { handle: Global::new(t, handle), sources, results };
    Ok(STATE.upcalls.stubs.lock().add(upcall).map_or(0, |stub| stub.0 as i64))
}

fn free_stub(_: &Thread, stub: i64) -> bool {
    STATE.upcalls.stubs.lock().remove(Address(stub as usize)).is_some()
}

/// Where every stub jumps, with its cell in `r10`.
#[unsafe(naked)]
unsafe extern "C" fn entry() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, {size}",
        "mov [rsp], rdi",
        "mov [rsp + 8], rsi",
        "mov [rsp + 16], rdx",
        "mov [rsp + 24], rcx",
        "mov [rsp + 32], r8",
        "mov [rsp + 40], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movq qword ptr [rsp + 48 + 8 * \\n], xmm\\n",
        ".endr",
        "lea rax, [rbp + 16]",
        "mov [rsp + {stack}], rax",
        "mov rdi, r10",
        "mov rsi, rsp",
        // Loading `MXCSR` is slow, and seldom needed.
        "stmxcsr [rsp + {mxcsr}]",
        "mov eax, [rsp + {mxcsr}]",
        "and eax, {control}",
        "cmp eax, {java}",
        "jne 3f",
        "call {run}",
        "2:",
        "mov rax, [rsp + {results}]",
        "mov rdx, [rsp + {results} + 8]",
        "movq xmm0, qword ptr [rsp + {results} + 16]",
        "movq xmm1, qword ptr [rsp + {results} + 24]",
        ".cfi_remember_state",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_restore_state",
        "3:",
        "mov dword ptr [rsp + {mxcsr} + 4], {java}",
        "ldmxcsr [rsp + {mxcsr} + 4]",
        "call {run}",
        "ldmxcsr [rsp + {mxcsr}]",
        "jmp 2b",
        ".cfi_endproc",
        size = const size_of::<Saved>(),
        results = const offset_of!(Saved, results),
        stack = const offset_of!(Saved, stack),
        mxcsr = const offset_of!(Saved, mxcsr),
        control = const MXCSR_CONTROL,
        java = const JAVA_MXCSR,
        run = sym run,
    )
}

/// There is no way to tell the C caller of a failure.
#[cold]
fn fail(why: &str) -> ! {
    crate::os::crash::report_fatal_error(&format!("an upcall from native code failed: {why}"))
}

/// The thread's `JNIEnv`, once it may enter the VM. A thread that C has made is attached.
fn environment() -> &'static Env {
    const MISPLACED: &str = "it came from a critical function or from a signal handler";
    let env = Env::current();
    if !env.is_attached() {
        if fault::has_current() {
            fail(MISPLACED);
        }
        if !invocation::attach_until_exit() {
            fail("its thread cannot be attached to the VM");
        }
    }
    // SAFETY: C code runs here as a Java thread.
    if unsafe { env.thread() }.is_running() {
        fail(MISPLACED);
    }
    env
}

/// `saved` is filled in but for the results.
unsafe extern "C" fn run(cell: &Cell<Upcall>, saved: *mut Saved) {
    let env = environment();
    let mut buffer = [0u64; 4];
    // SAFETY: C vouches for its arguments, and that the stub is not freed while the call begins. The target may
    // free it, so `upcall` is not used once that runs.
    unsafe {
        let upcall =
            cell.load(Ordering::Acquire).as_ref().unwrap_or_else(|| fail("the arena of its stub is closed"));
        let (call, t, results) = (env.begin_call(), env.thread(), upcall.results);
        let handle = upcall.handle.get(t);
        let mut args = SmallVec::<[Value; 16]>::new();
        args.push(handle.into());
        for &(kind, source) in &upcall.sources {
            let bits = match source {
                Source::Register(index) => (*saved).registers[usize::from(index)],
                Source::Stack(index) => (*saved).stack.add(index.into()).read(),
                Source::ResultBuffer => Address::of(buffer.as_mut_ptr()).0 as u64,
            };
            args.push(Value::from_bits(t, Some(kind), bits));
        }
        let result = upcall::call(t, invoke::entry_of(t, handle), &args);
        // The library reports what the target throws, and exits. This is what it could not catch or report.
        if let Some(exception) = t.take_exception() {
            fail(&throwable::describe(t, exception));
        }
        let bits = env.end_call(call, result);
        let set = |register: ResultRegister, word| (*saved).results[register as usize] = word;
        match results {
            // A function that returns a struct in memory also returns the address, which was its first argument.
            Results::None => set(ResultRegister::Rax, (*saved).registers[0]),
            Results::One(register) => set(register, bits),
            Results::Two([first, second]) => {
                set(first, buffer[0]);
                set(second, buffer[first.words()]);
            }
        }
    }
}
