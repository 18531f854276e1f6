//! The interpreter of the Bromo JVM.
//!
//! This crate is internal to Bromo: its API may change in any release. One activation of its loop runs
//! all the interpreted frames above an entry frame, and passes control to and from compiled ones.

mod arch;
mod dispatch;
mod frame;
mod promote;

use std::ops::Range;

use bromo_runtime::code::{Code, InsnIndex};
use bromo_runtime::memory::Address;
use bromo_runtime::metadata::Method;
use bromo_runtime::stack::transfer::{self, Exit, Reason};
use bromo_runtime::stack::{FramePointer, Slot, unwind};
use bromo_runtime::{Executor, JResult, MethodRef, Thread};

use frame::Frame;

pub struct Interpreter;

/// What happens next. Each is a jump, never a Rust call, so that no Rust frame lies between Java frames.
enum Next {
    Interpret(Frame),
    /// Compiled code has given control back.
    Exit(Exit),
    /// An exception is pending in the anchored frame.
    Unwind,
    /// The frame behind the entry frame has returned this.
    Finish(u64),
}

impl Executor for Interpreter {
    unsafe fn run(&self, t: &Thread, method: MethodRef, frame: FramePointer) -> JResult<u64> {
        // SAFETY: the caller has made the frame.
        unsafe { drive(t, begin(t, frame, method)) }
    }

    unsafe fn resume(&self, t: &Thread) -> JResult<u64> {
        let frame = t.anchor().frame;
        // SAFETY: an interpreted frame that is anchored has saved its place.
        unsafe {
            drive(
                t,
                if t.has_exception() {
                    Next::Unwind
                } else {
                    Next::Interpret(Frame::at(frame, frame.get(Slot::INSTRUCTION)))
                },
            )
        }
    }

    fn instructions(&self) -> Range<Address> {
        // The linker puts these around the section of `drive`.
        unsafe extern "C" {
            static __start_bromo_interpreter: u8;
            static __stop_bromo_interpreter: u8;
        }
        Address::of(&raw const __start_bromo_interpreter)..Address::of(&raw const __stop_bromo_interpreter)
    }

    fn instruction_register(&self) -> Option<usize> {
        arch::noted_register()
    }
}

/// Runs until control gets back to the newest entry frame.
///
/// # Safety
/// The stack must be as `next` expects it.
#[inline(never)]
#[unsafe(link_section = "bromo_interpreter")]
unsafe fn drive(t: &Thread, mut next: Next) -> JResult<u64> {
    // SAFETY: each step leaves the stack as the next expects it.
    unsafe {
        loop {
            next = match next {
                Next::Interpret(frame) => dispatch::run(t, frame),
                Next::Finish(result) => return Ok(result),
                Next::Exit(Exit { reason, frame, word }) => match reason {
                    Reason::Return => {
                        Frame::resume_caller(t, frame, word).map_or(Next::Finish(word), Next::Interpret)
                    }
                    Reason::Call => Next::Interpret(Frame::at(frame, Method::from_bits(word).start())),
                    Reason::Throw => Next::Unwind,
                    Reason::Interpret => {
                        let frame = t.anchor().frame;
                        Next::Interpret(Frame::at(frame, frame.get(Slot::INSTRUCTION)))
                    }
                },
                Next::Unwind => match unwind(t) {
                    Some((frame, code, handler)) => resume(t, frame, code, handler),
                    None => return t.check_exception().map(|()| 0),
                },
            }
        }
    }
}

/// Calls `method` in the best tier that it has.
///
/// # Safety
/// `frame` must have its arguments, and return to an interpreted frame or an entry frame.
#[inline(always)]
unsafe fn begin(t: &Thread, frame: FramePointer, method: MethodRef) -> Next {
    if t.is_wholly_observed() {
        Next::Interpret(Frame::at(frame, method.observed_start()))
    } else if method.is_compiled() {
        // SAFETY: the caller's promise.
        Next::Exit(unsafe { transfer::call(t, frame, method) })
    } else {
        Next::Interpret(Frame::at(frame, method.start()))
    }
}

/// Goes on at a loop, a handler or the start of a method, in the best tier that it has.
///
/// # Safety
/// `frame` must be the newest frame, and be at `index` of `code`.
#[inline(always)]
unsafe fn resume(t: &Thread, frame: FramePointer, code: &'static Code, index: InsnIndex) -> Next {
    // SAFETY: the caller's promise; both tiers keep their values in the same slots.
    unsafe {
        match t.runtime().compiler().and_then(|compiler| compiler.entry(code, index)) {
            Some(entry) => Next::Exit(transfer::resume(t, entry, frame.address(code.floor()))),
            None => {
                frame.interpret(code, code.insn(index));
                t.set_interpreted(frame);
                Next::Interpret(Frame::at(frame, code.insn(index)))
            }
        }
    }
}
