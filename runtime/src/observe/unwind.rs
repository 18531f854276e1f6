//! Unwinding while there is an observer. After each event it looks at the frame anew, since the observer may have
//! changed it.

use super::Event;
use super::bodies::must_observe;
use super::departure::{anchor_at, is_departing, redirect};
use crate::code::Op;
use crate::gc::overdraft;
use crate::object::RawRef;
use crate::stack::unwind::Catcher;
use crate::stack::{Anchor, Frame, Place};
use crate::{MethodRef, Obj, Thread};

/// As [`crate::stack::unwind()`], and as fast up to the first frame that the observer has a concern with.
#[inline(never)]
pub(crate) unsafe fn unwind(t: &Thread) -> Option<Place> {
    // SAFETY: the anchor is always the frame that the exception has reached, and the caller goes on at the place.
    unsafe {
        let mut frame = Frame::at(t.runtime(), t.anchor());
        if !is_left_alone(t, frame.method()) {
            return unwind_observed(t);
        }
        loop {
            let found = Catcher::search(t, frame);
            // The search may have loaded classes, and a debugger have stopped the thread there.
            if !is_left_alone(t, found.as_ref().map_or_else(Frame::method, |catcher| catcher.frame.method()))
            {
                return unwind_observed(t);
            }
            match found.and_then(|catcher| catcher.unless_exhausted(t)) {
                Ok(catcher) => return Some(handle(t, catcher)),
                Err(host) if host.is_upcall() => return None,
                Err(host) => {
                    frame = host.caller(t.runtime()).expect("the oldest frame is behind an entry frame");
                    t.set_anchor(frame.anchor);
                }
            }
        }
    }
}

/// Whether [`unwind_observed`] would have nothing to report or to change at a frame of this method.
#[inline(always)]
fn is_left_alone(t: &Thread, method: MethodRef) -> bool {
    let observation = &t.observation;
    observation.frames.get() == 0
        && observation.departure.get().is_none()
        && !observation.is_moved.get()
        && observation.reported.raw_unchecked().is_null()
        && !t.runtime().reports_exceptions()
        && !t.runtime().amendments.has_any()
        && !method.is_observed()
}

#[cold]
unsafe fn unwind_observed(t: &Thread) -> Option<Place> {
    let runtime = t.runtime();
    // SAFETY: the anchor is always the frame that the exception has reached, and the caller goes on at the place.
    unsafe {
        let mut is_reported = t.has_exception() && is_passing(t);
        loop {
            let frame = Frame::at(runtime, t.anchor());
            if frame.is_optimized() && needs_rebuilding(t, frame) {
                runtime.deoptimizer().expect("the frame is optimised").deoptimize(t, 0);
                drop_operands(t);
                overdraft::limit(t);
                continue;
            }
            if !frame.is_optimized()
                && let Some(place) = redirect(t)
            {
                return Some(place);
            }
            if !is_reported {
                is_reported = true;
                if runtime.reports_exceptions() {
                    t.scope(|t| notify(t, Event::Throw));
                    continue;
                }
            }

            let found = Catcher::search(t, frame);
            // The search may have loaded classes, and a debugger have stopped the thread there.
            if is_departing(t) || frame.is_optimized() && needs_rebuilding(t, frame) {
                continue;
            }
            let is_caught = found.as_ref().is_ok_and(|catcher| catcher.handler.is_declared());
            let has_begun = !frame.code.origin(frame.index).is_outside();
            if !is_caught && has_begun && !frame.is_optimized() && must_observe(t, frame.method()) {
                t.scope(|t| notify(t, Event::Unwind));
                if is_departing(t) {
                    continue;
                }
            }
            match found.and_then(|catcher| catcher.unless_exhausted(t)) {
                Ok(catcher) => return Some(handle(t, catcher)),
                Err(host) if host.is_upcall() => {
                    t.scope(|t| t.observation.reported.set(t.exception().filter(|_| is_reported)));
                    return None;
                }
                Err(host) => t.set_anchor(
                    host.caller(runtime).expect("the oldest frame is behind an entry frame").anchor,
                ),
            }
        }
    }
}

/// Whether the pending exception was reported before it passed an entry frame, or left a synchronized method's monitor.
unsafe fn is_passing(t: &Thread) -> bool {
    // SAFETY: the caller has an anchored frame.
    let Frame { code, index, .. } = unsafe { Frame::at(t.runtime(), t.anchor()) };
    let is_same = t.observation.reported.raw_unchecked() == t.exception.raw_unchecked();
    t.observation.reported.set(None);
    if code.insn(index).op() == Op::Throw { code.origin(index).is_outside() } else { is_same }
}

/// For the anchored frame, which is optimised. Whoever made this true has discarded its code.
fn needs_rebuilding(t: &Thread, frame: Frame) -> bool {
    let wanted = t.observation.frames.get() as usize;
    let is_observed = || t.frames().count() - frame.inlining_depth() <= wanted;
    wanted != 0 && is_observed() || is_departing(t) || t.runtime().amendments.concern(t)
}

/// A frame that was rebuilt for an exception has only its locals.
unsafe fn drop_operands(t: &Thread) {
    // SAFETY: the anchored frame is interpreted.
    unsafe {
        let Frame { anchor, code, .. } = Frame::at(t.runtime(), t.anchor());
        t.set_anchor(Anchor { floor: anchor.frame.address(code.first_operand().next(-1)), ..anchor });
    }
}

fn notify<'t>(t: &'t Thread, event: fn(Obj<'t>) -> Event<'t>) {
    if let Some(observer) = t.runtime().active_observer() {
        let exception = t.take_exception().expect("unwinding needs an exception");
        observer.notify(t, event(exception));
        let _still_pending = t.throw(exception);
    }
}

/// Goes to the handler.
#[inline(always)]
unsafe fn handle(t: &Thread, catcher: Catcher) -> Place {
    let (method, is_rebuilt) = (catcher.frame.method(), catcher.frame.is_optimized());
    let is_declared = catcher.handler.is_declared();
    // SAFETY: the caller goes on at the place, whose first operand is current until the thread stops.
    unsafe {
        let place @ (frame, code, _) = catcher.enter_without_stop(t);
        if !overdraft::is_owed(t) && is_left_alone(t, method) {
            return place;
        }
        let exception = RawRef(frame.get::<u64>(code.first_operand()) as u32);
        t.scope(|t| {
            let exception = t.handle_unchecked(exception).expect("unwinding needs an exception");
            if is_rebuilt {
                overdraft::limit(t);
            }
            observe_handler(t, place, exception, is_declared)
        })
    }
}

/// Only an observed body is sure to begin a handler with the exception, at its first offset.
#[cold]
unsafe fn observe_handler(t: &Thread, place: Place, exception: Obj, is_declared: bool) -> Place {
    let is_reported = is_declared && t.runtime().reports_exceptions();
    // SAFETY: both forms begin a handler with the same slots, and the exception is written anew, since entering may collect.
    unsafe {
        let (frame, mut code, mut index) = place;
        anchor_at(t, (frame, code, index));
        if !code.is_observed() && (is_reported || must_observe(t, code.method())) {
            (code, index) = code.handler_in_twin(index).unwrap_or((code, index));
            anchor_at(t, (frame, code, index));
        }
        frame.set(code.first_operand(), exception.raw_unchecked().0.into());
        if let Some(observer) = t.runtime().active_observer().filter(|_| is_reported) {
            observer.notify(t, Event::Catch(exception));
        }
        redirect(t).unwrap_or((frame, code, index))
    }
}

/// The frame that would catch `exception` unless Rust or C does, and the offset of the handler.
/// This may load classes. A handler whose class cannot be loaded is passed over.
pub fn catcher<'t>(t: &'t Thread, exception: Obj) -> Option<(Frame<'t>, u16)> {
    // Loading may let a debugger change how the frames are linked.
    let frames: Vec<_> = t.frames().collect();
    for frame in frames {
        let code = frame.code;
        for handler in code.handlers_at(frame.index).filter(|handler| handler.is_declared()) {
            let class = handler.catch_type.map(|class| code.version().resolve_class(t, class));
            match class {
                Some(Ok(class)) if !exception.is_instance_of(class) => {}
                Some(Err(_)) => drop(t.take_exception()),
                _ => return Some((frame, handler.bci)),
            }
        }
    }
    None
}
