//! Finding the handler of an exception (JVMS 2.10).

use super::{Frame, FramePointer};
use crate::code::{Code, InsnIndex};
use crate::memory::MB;
use crate::{Exception, JResult, Thread};

/// How far the heap may pass its maximum for handlers that name `OutOfMemoryError`.
const MOST_EXCESS: usize = 2 * MB;

fn catches_out_of_memory(frame: &Frame) -> bool {
    let (pool, wanted) = (frame.code.version().pool(), Exception::OutOfMemory.class_name());
    let mut classes = frame.code.handlers_at(frame.index).filter_map(|handler| handler.catch_type);
    classes.any(|class| pool.class_name(class).is_ok_and(|name| name == wanted))
}

impl Thread {
    /// Pops frames up to one that handles the pending exception, and puts that on its operand stack.
    /// Gives `None` at an entry frame, with the exception still pending, and at once if a continuation pauses.
    ///
    /// # Safety
    /// The anchor must be set, and the caller must go on at the handler.
    pub unsafe fn unwind(&self) -> Option<(FramePointer, &'static Code, InsnIndex)> {
        if self.pause.get().is_some() {
            return None;
        }
        // SAFETY: the caller's promise.
        let mut frame = unsafe { Frame::at(self.runtime(), self.anchor.get()) };
        // How many frames that were inlined in this one have been popped.
        let mut popped = 0;
        loop {
            for handler in frame.code.handlers_at(frame.index) {
                // Loading the class of a handler runs Java code on top of this frame.
                self.anchor.set(frame.anchor);
                // If the class cannot be resolved, the search goes on with that error.
                if handler.catch_type.is_none_or(|class| self.is_caught_by(frame.code, class) == Ok(true)) {
                    if let Some(host) = self.abandon_if_exhausted(frame) {
                        frame = host;
                        break;
                    }
                    // SAFETY: the anchor is set, and every frame has room for one operand.
                    unsafe {
                        let place = match self.runtime().compiler() {
                            Some(compiler) if frame.is_optimized() => compiler.deoptimize(self, popped),
                            _ => frame.anchor.frame,
                        };
                        place.set(frame.code.first_operand(), self.exception.raw_unchecked().0.into());
                        self.exception.set(None);
                        if frame.is_optimized() {
                            place.save(frame.code.insn(handler.target));
                            self.limit_overdraft();
                        }
                        return Some((place, frame.code, handler.target));
                    }
                }
            }
            if frame.is_upcall() {
                return None;
            }
            popped = if frame.is_inlined() { popped + 1 } else { 0 };
            frame = frame.caller(self.runtime()).expect("the oldest frame is behind an entry frame");
        }
    }

    /// A handler could keep the objects that are rebuilt for it, and throw again. So once they have filled the heap,
    /// a frame that needs more gets `OutOfMemoryError` past its handlers. Gives the frame that it is inlined in.
    fn abandon_if_exhausted<'t>(&'t self, mut frame: Frame<'t>) -> Option<Frame<'t>> {
        let compiler = self.runtime().compiler().filter(|_| frame.is_optimized())?;
        let removed = compiler.removed_monitors(frame.anchor.pc)?;
        if self.runtime().heap().excess() == 0 {
            return None;
        }
        let (mut entered, mut awaits_error) = (0, false);
        loop {
            entered += frame.monitors()?;
            awaits_error |= catches_out_of_memory(&frame);
            if !frame.is_inlined() {
                break;
            }
            frame = frame.caller(self.runtime())?;
        }
        if self.may_rebuild(if awaits_error { MOST_EXCESS } else { 0 }) {
            return None;
        }
        self.scope(|t| (removed..entered).for_each(|_| t.exit_newest_monitor()));
        let _pending = self.throw_for_frame();
        Some(frame)
    }

    fn is_caught_by(&self, code: &Code, class: bromo_classfile::ClassIndex) -> JResult<bool> {
        self.scope(|t| {
            let exception = t.take_exception().expect("unwinding needs an exception");
            let class = code.version().resolve_class(t, class)?;
            let _still_pending = t.throw(exception);
            Ok(exception.is_instance_of(class))
        })
    }
}
