//! Finding the handler of an exception (JVMS 2.10).

use super::{Frame, FramePointer};
use crate::code::{Code, InsnIndex};
use crate::gc::overdraft;
use crate::memory::MB;
use crate::{Exception, JResult, Thread, monitor};

/// How far the heap may pass its maximum for handlers that name `OutOfMemoryError`.
const MOST_EXCESS: usize = 2 * MB;

fn catches_out_of_memory(frame: &Frame) -> bool {
    let (pool, wanted) = (frame.code.version().pool(), Exception::OutOfMemory.class_name());
    let mut classes = frame.code.handlers_at(frame.index).filter_map(|handler| handler.catch_type);
    classes.any(|class| pool.class_name(class).is_ok_and(|name| name == wanted))
}

/// Pops frames up to one that handles the pending exception, and puts that on its operand stack.
/// Gives `None` at an entry frame, with the exception still pending, and at once if a continuation pauses.
///
/// # Safety
/// The anchor must be set, and the caller must go on at the handler.
pub unsafe fn unwind(t: &Thread) -> Option<(FramePointer, &'static Code, InsnIndex)> {
    if t.pause.get().is_some() {
        return None;
    }
    // SAFETY: the caller's promise.
    let mut frame = unsafe { Frame::at(t.runtime(), t.anchor.get()) };
    // How many frames that were inlined in this one have been popped.
    let mut popped = 0;
    loop {
        for handler in frame.code.handlers_at(frame.index) {
            // Loading the class of a handler runs Java code on top of this frame.
            t.anchor.set(frame.anchor);
            // If the class cannot be resolved, the search goes on with that error.
            if handler.catch_type.is_none_or(|class| is_caught_by(t, frame.code, class) == Ok(true)) {
                if let Some(host) = abandon_if_exhausted(t, frame) {
                    frame = host;
                    break;
                }
                // SAFETY: the anchor is set, and every frame has room for one operand.
                unsafe {
                    let place = match t.runtime().deoptimizer() {
                        Some(deoptimizer) if frame.is_optimized() => deoptimizer.deoptimize(t, popped),
                        _ => frame.anchor.frame,
                    };
                    place.set(frame.code.first_operand(), t.exception.raw_unchecked().0.into());
                    t.exception.set(None);
                    if frame.is_optimized() {
                        place.save(frame.code.insn(handler.target));
                        overdraft::limit(t);
                    }
                    return Some((place, frame.code, handler.target));
                }
            }
        }
        if frame.is_upcall() {
            return None;
        }
        popped = if frame.is_inlined() { popped + 1 } else { 0 };
        frame = frame.caller(t.runtime()).expect("the oldest frame is behind an entry frame");
    }
}

/// A handler could keep the objects that are rebuilt for it, and throw again. So once they have filled the heap,
/// a frame that needs more gets `OutOfMemoryError` past its handlers. Gives the frame that it is inlined in.
fn abandon_if_exhausted<'t>(t: &'t Thread, mut frame: Frame<'t>) -> Option<Frame<'t>> {
    let deoptimizer = t.runtime().deoptimizer().filter(|_| frame.is_optimized())?;
    let virtual_entries = deoptimizer.virtual_monitors(frame.anchor.pc)?;
    if t.runtime().heap().excess() == 0 {
        return None;
    }
    let (mut entered, mut awaits_error) = (0, false);
    loop {
        entered += frame.monitors()?;
        awaits_error |= catches_out_of_memory(&frame);
        if !frame.is_inlined() {
            break;
        }
        frame = frame.caller(t.runtime())?;
    }
    if overdraft::may_rebuild(t, if awaits_error { MOST_EXCESS } else { 0 }) {
        return None;
    }
    t.scope(|t| {
        for _ in virtual_entries..entered {
            monitor::exit_newest(t);
        }
    });
    let _pending = overdraft::throw_for_frame(t);
    Some(frame)
}

fn is_caught_by(t: &Thread, code: &Code, class: bromo_classfile::ClassIndex) -> JResult<bool> {
    t.scope(|t| {
        let exception = t.take_exception().expect("unwinding needs an exception");
        let class = code.version().resolve_class(t, class)?;
        let _still_pending = t.throw(exception);
        Ok(exception.is_instance_of(class))
    })
}
