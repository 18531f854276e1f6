//! Finding the handler of an exception (JVMS 2.10).

use super::{Frame, FramePointer};
use crate::code::{Code, Handler, InsnIndex};
use crate::gc::overdraft;
use crate::memory::MB;
use crate::{Exception, JResult, Thread, monitor, observe};

/// How far the heap may pass its maximum for handlers that name `OutOfMemoryError`.
const MOST_EXCESS: usize = 2 * MB;

fn catches_out_of_memory(frame: &Frame) -> bool {
    let (pool, wanted) = (frame.code.version().pool(), Exception::OutOfMemory.class_name());
    let mut classes = frame.code.handlers_at(frame.index).filter_map(|handler| handler.catch_type);
    classes.any(|class| pool.class_name(class).is_ok_and(|name| name == wanted))
}

/// Where the newest frame goes on. It has the interpreter's layout.
pub type Place = (FramePointer, &'static Code, InsnIndex);

/// Pops frames up to one that handles the pending exception, and puts that on its operand stack.
/// Gives `None` at an entry frame, with the exception still pending, and at once if a continuation pauses.
/// With no exception, it gives the place to which a debugger has moved the thread.
///
/// # Safety
/// The anchor must be set, and the caller must go on at the place.
pub unsafe fn unwind(t: &Thread) -> Option<Place> {
    if t.pause.get().is_some() {
        return None;
    }
    // SAFETY: the caller's promise.
    unsafe {
        if t.runtime().observer_purpose().is_some() {
            return observe::unwind(t);
        }
        let mut frame = Frame::at(t.runtime(), t.anchor.get());
        loop {
            match Catcher::search(t, frame).and_then(|catcher| catcher.unless_exhausted(t)) {
                Ok(catcher) => return Some(catcher.enter(t)),
                Err(host) if host.is_upcall() => return None,
                Err(host) => {
                    frame = host.caller(t.runtime()).expect("the oldest frame is behind an entry frame")
                }
            }
        }
    }
}

/// A frame that handles the pending exception.
pub(crate) struct Catcher<'t> {
    pub frame: Frame<'t>,
    pub handler: &'static Handler,
    /// How many frames that are inlined in this one are popped.
    popped: usize,
}

impl<'t> Catcher<'t> {
    /// Looks in `frame` and in those that it is inlined in. The error is the last of these.
    /// No newer frame may be in use any more.
    #[inline(always)]
    pub unsafe fn search(t: &'t Thread, mut frame: Frame<'t>) -> Result<Catcher<'t>, Frame<'t>> {
        let mut popped = 0;
        loop {
            for handler in frame.code.handlers_at(frame.index) {
                // Loading the class of a handler runs Java code on top of this frame.
                // SAFETY: no newer frame is in use.
                unsafe { t.set_anchor(frame.anchor) };
                // If the class cannot be resolved, the search goes on with that error.
                if handler.catch_type.is_none_or(|class| is_caught_by(t, frame.code, class) == Ok(true)) {
                    return Ok(Catcher { frame, handler, popped });
                }
            }
            if !frame.is_inlined() {
                return Err(frame);
            }
            popped += 1;
            frame = frame.caller(t.runtime()).expect("an inlined frame has a caller");
        }
    }

    /// The error is a frame that has given up its monitors, and so must be popped without another search.
    #[inline(always)]
    pub fn unless_exhausted(self, t: &'t Thread) -> Result<Catcher<'t>, Frame<'t>> {
        abandon_if_exhausted(t, self.frame).map_or(Ok(self), Err)
    }

    /// The caller must go on at the place.
    #[inline(always)]
    unsafe fn enter(self, t: &Thread) -> Place {
        let is_rebuilt = self.frame.is_optimized();
        // SAFETY: the caller's promise.
        let place = unsafe { self.enter_without_stop(t) };
        if is_rebuilt {
            overdraft::limit(t);
        }
        place
    }

    /// As [`Catcher::enter`], but an optimised frame still needs [`overdraft::limit`].
    #[inline(always)]
    pub unsafe fn enter_without_stop(self, t: &Thread) -> Place {
        let Catcher { frame, handler, popped } = self;
        // SAFETY: the search has set the anchor, and every frame has room for one operand.
        unsafe {
            let place = match t.runtime().deoptimizer() {
                Some(deoptimizer) if frame.is_optimized() => deoptimizer.deoptimize(t, popped),
                _ => frame.anchor.frame,
            };
            place.set(frame.code.first_operand(), t.exception.raw_unchecked().0.into());
            t.exception.set(None);
            if frame.is_optimized() {
                place.save(frame.code.insn(handler.target));
            }
            (place, frame.code, handler.target)
        }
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
