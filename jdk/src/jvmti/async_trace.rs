//! `AsyncGetCallTrace`: the current thread's frames, for a profiler's own signal handler. It is HotSpot's, and in no
//! specification.

use std::ffi::c_void;

use bromo_runtime::metadata::MethodId;
use bromo_runtime::stack::sample::{self, Failure};

use crate::arch::signal::Context;
use crate::bind::{Natives, natives};
use crate::jvmti::classes::unloading;
use crate::os::thread_key;

pub(crate) static NATIVES: Natives = natives! {
    raw AsyncGetCallTrace => get_call_trace;
};

#[repr(C)]
struct CallFrame {
    /// The offset in the bytecode, or [`NATIVE_METHOD`].
    bci: i32,
    method: MethodId,
}

/// What a profiler has `AsyncGetCallTrace` fill in.
#[repr(C)]
pub struct CallTrace {
    env: *const c_void,
    /// How many frames there are, or else why there are none.
    count: i32,
    frames: *mut CallFrame,
}

const NATIVE_METHOD: i32 = -3;

const COLLECTING: i32 = -2;
const UNKNOWN_OUTSIDE_JAVA: i32 = -3;
const UNKNOWN_IN_JAVA: i32 = -5;
const NOT_WALKABLE: i32 = -6;
const THREAD_EXIT: i32 = -8;
const DEOPTIMIZING: i32 = -9;

/// `AsyncGetCallTrace`.
///
/// # Safety
/// `context` must be that of the running signal handler, and the trace have room for `depth` frames.
pub unsafe extern "C" fn get_call_trace(trace: Option<&mut CallTrace>, depth: i32, context: *mut c_void) {
    let Some(trace) = trace else { return };
    if context.is_null() || trace.frames.is_null() {
        trace.count = UNKNOWN_OUTSIDE_JAVA;
        return;
    }
    unloading::keep_stale_ids();
    let frames = trace.frames;
    // SAFETY: the caller's promise.
    let outcome = thread_key::with_current(|t| unsafe {
        let registers = Context::of(context).for_sample();
        sample::walk(t, &registers, depth.max(0) as usize, &mut |depth, frame| {
            let method = frame.method();
            let bci = if method.flags().is_native() { NATIVE_METHOD } else { frame.bci().into() };
            frames.add(depth).write(CallFrame { bci, method: method.id() });
        })
    });
    trace.count = match outcome {
        None => THREAD_EXIT,
        Some(Ok(walk)) => walk.depth as i32,
        Some(Err(Failure::Stopped)) => COLLECTING,
        Some(Err(Failure::Rebuilding)) => DEOPTIMIZING,
        Some(Err(Failure::UnknownCode)) => UNKNOWN_IN_JAVA,
        Some(Err(Failure::Unwalkable)) => NOT_WALKABLE,
    };
}
