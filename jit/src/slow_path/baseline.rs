//! What baseline code calls.

use bromo_runtime::code::{Code, InsnIndex, Op};
use bromo_runtime::memory::Address;
use bromo_runtime::object::copy_array_unchecked;
use bromo_runtime::stack::transfer::Reason;
use bromo_runtime::stack::{Anchor, FramePointer, Slot};
use bromo_runtime::{Thread, observe, slow_path, throw};

use super::Outcome;
use crate::Jit;
use crate::code::blob::Blob;

#[inline(always)]
unsafe fn frame_at(sp: Address, jit: &'static Jit) -> (&'static Blob, Anchor) {
    // SAFETY: compiled code has just pushed this.
    let pc = unsafe { sp.read() };
    let blob = jit.blobs.containing(pc);
    let frame = FramePointer(sp.offset((Slot::SIZE - blob.code().floor().0) as isize));
    (blob, Anchor { frame, pc, floor: sp })
}

/// The slow path of an instruction. Every live slot has been written.
pub unsafe extern "C" fn perform(t: &Thread, index: u64, sp: Address, jit: &'static Jit) -> Outcome {
    // SAFETY: compiled code calls this from the instruction `index`.
    unsafe {
        let (blob, anchor) = frame_at(sp, jit);
        t.set_anchor(anchor);
        let (code, index) = (blob.code(), InsnIndex(index as u32));
        match slow_path::perform(t, code, index) {
            Err(_) => Outcome::leave(Reason::Throw),
            // A call has only been looked up so far.
            Ok(_) if blob.is_discarded() => {
                interpret(t, anchor, code, if code.insn(index).op().is_call() { index } else { index.next() })
            }
            Ok(word) => Outcome::stay(word),
        }
    }
}

/// With every slot written, the frame is a valid interpreted one.
unsafe fn interpret(t: &Thread, anchor: Anchor, code: &'static Code, index: InsnIndex) -> Outcome {
    // SAFETY: the caller passes the newest frame, which is at `index`.
    unsafe {
        anchor.frame.interpret(code, code.insn(index));
        t.set_anchor(Anchor::interpreted(anchor.frame, anchor.floor));
    }
    Outcome::interpret(t)
}

/// The same for an instruction that was not linked when it was compiled. Once it is, each call spends from
/// the budget. When that is gone the method is compiled again, and the frame reaches that code through the interpreter.
pub unsafe extern "C" fn perform_unlinked(t: &Thread, index: u64, sp: Address, jit: &'static Jit) -> Outcome {
    // SAFETY: as for `perform`.
    unsafe {
        let (blob, anchor) = frame_at(sp, jit);
        let (code, insn) = (blob.code(), blob.code().insn(InsnIndex(index as u32)));
        if !matches!(insn.op(), Op::Unlinked | Op::UnlinkedCall)
            && blob.spend_budget()
            && jit.replace(code, Some(blob))
        {
            return interpret(t, anchor, code, InsnIndex(index as u32));
        }
        perform(t, index, sp, jit)
    }
}

/// A counter has reached its limit. Gives zero, or optimised code for on-stack replacement of the frame.
pub unsafe extern "C" fn hot(t: &Thread, index: u64, sp: Address, jit: &'static Jit) -> Outcome {
    // SAFETY: as for `perform`.
    unsafe {
        let ((blob, anchor), index) = (frame_at(sp, jit), InsnIndex(index as u32));
        t.set_anchor(anchor);
        let entry = jit.became_hot(t, blob.unit, index);
        if blob.is_discarded() {
            let outcome = interpret(t, anchor, blob.code(), index);
            // A debugger may have discarded the code to observe this frame.
            if t.runtime().is_debuggable() {
                observe::adopt_rebuilt(t, true);
            }
            return outcome;
        }
        Outcome::stay(entry.map_or(0, |entry| entry.0 as u64))
    }
}

/// Only the locals have been written, so the operand stack is cut off.
pub unsafe extern "C" fn null_pointer(t: &Thread, _: u64, sp: Address, jit: &'static Jit) -> Outcome {
    // SAFETY: compiled code does not expect this call to return.
    unsafe {
        let (blob, anchor) = frame_at(sp, jit);
        t.set_anchor(Anchor { floor: anchor.frame.address(blob.code().first_operand().next(-1)), ..anchor });
    }
    let _pending = throw::null_pointer(t);
    Outcome::leave(Reason::Throw)
}

/// `System.arraycopy` on the five slots from `first` on. Says whether it was done.
pub unsafe extern "C" fn copy_array(t: &Thread, first: FramePointer) -> bool {
    let slot = |number| Slot(0).next(number);
    // SAFETY: these are the arguments, and nothing here can collect.
    unsafe {
        let (from, to) = ((first.get(slot(0)), first.get(slot(1))), (first.get(slot(2)), first.get(slot(3))));
        copy_array_unchecked(t.barrier(), from, to, first.get(slot(4)))
    }
}
