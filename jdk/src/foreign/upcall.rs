//! Calls of method handles through C function pointers.

use std::sync::LazyLock;
use std::sync::atomic::Ordering;

use bromo_classfile::Kind;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::{float_mode, upcall};
use bromo_runtime::{Global, JResult, Obj, Thread, Value, throw};
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::places::{Place, Results, Signature, refuse};
use super::state::STATE;
use super::thunks::{Cell, Thunks};
use crate::arch::storage::{RESULT_BUFFER_WORDS, buffer_words};
use crate::arch::upcall::{Frame, Handler, entry};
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

/// The function pointers that have been given to C.
pub(crate) struct UpcallStubs {
    stubs: LazyLock<Mutex<Thunks<Upcall>>>,
}

impl UpcallStubs {
    pub const fn new() -> UpcallStubs {
        UpcallStubs {
            stubs: LazyLock::new(|| Mutex::new(Thunks::to(Address::of(entry::<Upcall> as *const ())))),
        }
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

impl Handler for Upcall {
    type Data = Cell<Upcall>;

    unsafe extern "C" fn run(cell: &Cell<Upcall>, frame: *mut Frame) {
        // Attaching a thread runs Rust and Java code too, so the mode is set before that.
        // SAFETY: the caller's promise.
        float_mode::as_in_java(|| unsafe { call_target(cell, frame) });
    }
}

/// # Safety
/// As for [`Handler::run`].
#[inline(always)]
unsafe fn call_target(cell: &Cell<Upcall>, frame: *mut Frame) {
    let env = environment();
    let mut buffer = [0u64; RESULT_BUFFER_WORDS];
    // SAFETY: C vouches for its arguments, and that the stub is not freed while the call begins. The target may
    // free it, so `upcall` is not used once that runs.
    unsafe {
        let Some(upcall) = cell.load(Ordering::Acquire).as_ref() else {
            fail("the arena of its stub is closed")
        };
        let call = env.begin_call();
        let t = env.thread();
        let results = upcall.results;
        let handle = upcall.handle.get(t);
        let mut args = SmallVec::<[Value; 16]>::new();
        args.push(handle.into());
        for &(kind, source) in &upcall.sources {
            let bits = match source {
                Source::Register(index) => (*frame).register(index),
                Source::Stack(index) => (*frame).stack_word(index),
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
        match results {
            Results::None => (*frame).set_result_in_memory(),
            Results::One(register) => (*frame).set_result(register, bits),
            Results::Two([first, second]) => {
                (*frame).set_result(first, buffer[0]);
                (*frame).set_result(second, buffer[buffer_words(first)]);
            }
        }
    }
}
