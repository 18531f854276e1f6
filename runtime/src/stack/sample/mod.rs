//! Samples of a thread's frames, which a signal handler takes at any instruction.
//!
//! The walk takes no lock and allocates nothing. It rests on these rules:
//!
//! - While the stack pointer is in the Java stack, the code at the program counter says where the newest frame is.
//! - While it is in the native stack, its `Top` does. That is one word, which is set before what it named is overwritten.
//! - Code and classes are freed, and a thread's frames are changed by another, only while the world is stopped. A handler
//!   counts as running, so no stop begins during its walk. If one has begun, the thread that leads it takes the sample.
//!
//! Each word is checked all the same, and a sample that fails a check is lost.

mod queue;
mod top;
mod walk;

pub use queue::{Queue, Taken};
pub(crate) use top::Top;

use super::Frame;
pub use crate::arch::probe::after_fault;
use crate::code::{Code, InsnIndex};
use crate::memory::Address;
use crate::{MethodRef, Thread};

/// The oldest frames beyond so many are left out of a sample.
pub const MAX_DEPTH: usize = 1024;

/// What a signal has interrupted.
pub struct Registers {
    pub pc: Address,
    pub sp: Address,
    /// The integer registers, by their numbers in machine code.
    pub integers: [usize; 16],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Tier {
    Interpreted,
    Baseline,
    Optimized,
    /// Within the next older frame.
    Inlined,
    /// A native method, or a library intrinsic.
    Native,
}

/// Whose instructions a thread was running. Stubs and library intrinsics count as Java's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum State {
    Java,
    Vm,
    Native,
}

#[derive(Clone, Copy)]
pub enum SampledFrame {
    Body(&'static Code, InsnIndex, Tier),
    Intrinsic(MethodRef),
}

impl SampledFrame {
    pub fn method(&self) -> MethodRef {
        match *self {
            SampledFrame::Body(code, ..) => code.method(),
            SampledFrame::Intrinsic(method) => method,
        }
    }

    /// `None` for a library intrinsic.
    pub fn code(&self) -> Option<&'static Code> {
        if let SampledFrame::Body(code, ..) = *self { Some(code) } else { None }
    }

    pub fn bci(&self) -> u16 {
        if let SampledFrame::Body(code, index, _) = *self { code.origin(index).bci } else { 0 }
    }

    pub fn tier(&self) -> Tier {
        match *self {
            SampledFrame::Body(code, _, tier) if !code.method().flags().is_native() => tier,
            _ => Tier::Native,
        }
    }
}

impl From<Frame<'_>> for SampledFrame {
    fn from(frame: Frame) -> SampledFrame {
        let tier = match frame {
            _ if frame.is_inlined() => Tier::Inlined,
            _ if frame.is_optimized() => Tier::Optimized,
            _ if frame.is_compiled() => Tier::Baseline,
            _ => Tier::Interpreted,
        };
        SampledFrame::Body(frame.code, frame.index, tier)
    }
}

/// What a walk has found.
#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub state: State,
    /// How many frames were shown.
    pub depth: usize,
    pub is_truncated: bool,
}

/// Why there is no sample.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Failure {
    /// The world is stopped, or about to be.
    Stopped,
    /// The frames are being rebuilt.
    Rebuilding,
    /// The thread runs some other signal handler, or code that is not known.
    UnknownCode,
    /// A word on the stack is not what it has to be.
    Unwalkable,
}

/// Shows at most `limit` frames of the current Java thread, which may be a virtual one, each with its depth. After a
/// failure, those that were shown count for nothing. They are valid until the thread leaves them.
///
/// # Safety
/// `t` must be the current thread, and `registers` those that its running signal handler has interrupted.
pub unsafe fn walk(
    t: &Thread,
    registers: &Registers,
    limit: usize,
    show: &mut dyn FnMut(usize, SampledFrame),
) -> Result<Walk, Failure> {
    // SAFETY: the caller's promise, and the world is not stopped.
    unstopped(t, registers, |state| unsafe { walk::interrupted(t, registers, state, limit, show) })
}

/// Runs `work` unless the world is stopped, and keeps it from stopping meanwhile.
fn unstopped<R>(
    t: &Thread,
    registers: &Registers,
    work: impl FnOnce(State) -> Result<R, Failure>,
) -> Result<R, Failure> {
    if t.java_stack().contains(&registers.sp) {
        return work(State::Java);
    }
    // The interpreter is no proof that the world goes on: the Rust compiler may have inlined a wait into it.
    let state = if t.runtime().executor().instructions().contains(&registers.pc) {
        State::Java
    } else if t.is_in_c() {
        State::Native
    } else {
        State::Vm
    };
    // C may switch stacks. Anything else that is on neither is a signal handler, which may have interrupted Java code.
    if t.is_running() && !t.native_stack().contains(&registers.sp) {
        return Err(Failure::UnknownCode);
    }
    t.run_unless_stopped(|| work(state)).unwrap_or(Err(Failure::Stopped))
}
