//! Which frames run their observed twins, and moving them there and back.
//!
//! What must hold: a frame for which [`must_observe`] is true runs no further instruction of a plain body. Each way to
//! wait has its own moment to move:
//!
//! | the frame waits | it moves |
//! |---|---|
//! | unoptimised, for a callee | at once, while its thread is stopped |
//! | unoptimised, in a slow path | when that completes, or at its handler |
//! | optimised | when it is rebuilt, since its code is discarded |
//! | in the heap | when its continuation goes on |

use std::sync::atomic::Ordering;

use crate::code::{Code, InsnIndex, Op};
use crate::memory::Address;
use crate::stack::{Anchor, Frame, FramePointer, Slot};
use crate::thread::{Stopped, World, stop_the_world};
use crate::{MethodRef, Obstacle, Thread};

/// For [`observe_frames`]: also those of the calls that the thread has yet to make.
pub const ALL_FRAMES: u32 = u32::MAX;

/// The heat between two attempts to leave an observed body.
const HEAT_BEFORE_RELEASE: i32 = 200;

/// For the newest frame of `t`, which must be anchored.
pub(crate) fn must_observe(t: &Thread, method: MethodRef) -> bool {
    let wanted = t.observation.frames.get();
    method.is_observed() || wanted == ALL_FRAMES || wanted != 0 && t.frames().nth(wanted as usize).is_none()
}

/// Unless this is true, no frame of the thread has to move.
#[inline]
pub fn may_have_wanted_frames(t: &Thread) -> bool {
    t.is_observed() || t.runtime().has_observed_methods.load(Ordering::Relaxed)
}

/// Each frame that [`must_observe`] holds for, with its callee unless it is in a slow path.
fn wanted_frames(thread: &Thread) -> Vec<(Frame<'_>, Option<Frame<'_>>)> {
    let frames: Vec<_> = thread.all_frames().collect();
    let own = thread.frames().count();
    let observed = own.saturating_sub(thread.observation.frames.get() as usize)..own;
    let callee = |depth: usize| Some(frames[depth.checked_sub(1)?]).filter(|callee| !callee.is_upcall());
    (0..frames.len())
        .filter(|depth| observed.contains(depth) || frames[*depth].method().is_observed())
        .map(|depth| (frames[depth], callee(depth)))
        .collect()
}

fn compiled_code(thread: &Thread) -> Vec<Address> {
    let frames = wanted_frames(thread).into_iter().filter_map(|(frame, _)| frame.return_address());
    frames.filter(|&pc| thread.runtime().code_map().is_some_and(|code| !code.is_discarded(pc))).collect()
}

/// The thread must be the current one, or be stopped.
fn move_waiting_frames(thread: &Thread) {
    for (frame, callee) in wanted_frames(thread) {
        if frame.code.is_observed() {
            arm_if_outdated(frame.code);
        } else if callee.is_some()
            && !frame.is_compiled()
            && let Some((twin, index)) = frame.code.in_twin(frame.index)
        {
            arm_if_outdated(twin);
            // SAFETY: the frame is interpreted, and at a call both forms have the same slots.
            unsafe { frame.anchor.frame.interpret(twin, twin.insn(index)) };
        }
    }
}

/// Only frames lead to the body of a class's earlier version.
fn arm_if_outdated(observed: &Code) {
    if !std::ptr::eq(observed.version(), observed.version().current()) {
        observed.arm();
    }
}

/// Discards code. Its frames leave it when control comes back to them, at the latest.
pub(super) fn clear(world: &World, obstacle: Obstacle) {
    let runtime = world.current.runtime();
    if let Some((invalidation, code_map)) = runtime.invalidation().zip(runtime.code_map())
        && !matches!(obstacle, Obstacle::Frames([]) | Obstacle::Methods([]))
    {
        runtime.redefinitions.fetch_add(1, Ordering::Relaxed);
        invalidation.clear(obstacle);
        world.deoptimize(|pc| code_map.is_discarded(pc));
    }
}

/// Observes so many of the oldest frames of a thread, or of the virtual thread that it carries.
pub fn observe_frames(world: &World, thread: &Stopped, count: u32) {
    let before = thread.thread.observation.frames.replace(count);
    if count != 0 && before != ALL_FRAMES {
        clear(world, Obstacle::Frames(&compiled_code(thread.thread)));
        move_waiting_frames(thread.thread);
    }
}

/// The same for the current thread, which may have become another Java thread.
pub fn observe_own_frames(t: &Thread, count: u32) {
    t.observation.frames.set(count);
    if count != 0 {
        adopt_own_frames(t);
    }
}

fn adopt_own_frames(t: &Thread) {
    if !compiled_code(t).is_empty() {
        stop_the_world(t, |world| clear(world, Obstacle::Frames(&compiled_code(t))));
    }
    move_waiting_frames(t);
}

/// Asks the observer anew about these methods, and about the points of their bodies.
pub fn refresh(world: &World, methods: impl IntoIterator<Item = MethodRef>) {
    let Some(observer) = world.current.runtime().active_observer() else { return };
    let (mut begun, mut has_observed) = (Vec::new(), false);
    for method in methods.into_iter().filter(|method| !method.flags().is_native()) {
        let is_observed = observer.observes(method.class(), method.current());
        has_observed |= is_observed;
        if is_observed != method.is_observed() {
            method.set_observed(is_observed);
            begun.extend(is_observed.then_some(method));
        }
        if let Some(twin) = method.decoded().and_then(Code::existing_twin) {
            twin.arm();
        }
    }
    clear(world, Obstacle::Methods(&begun));
    if has_observed {
        world.current.runtime().has_observed_methods.store(true, Ordering::Relaxed);
        for stopped in world.threads() {
            move_waiting_frames(stopped.thread);
        }
    }
}

/// Turns the events for throwing and catching on or off.
pub fn report_exceptions(world: &World, is_on: bool) {
    let was_on = world.current.runtime().reports_exceptions.swap(is_on, Ordering::Relaxed);
    if is_on && !was_on {
        clear(world, Obstacle::SilentThrows);
    }
}

/// For the frames of a continuation that is about to go on.
///
/// # Safety
/// The anchored frame must be interpreted, and just behind a stop.
pub(crate) unsafe fn adopt_thawed(t: &Thread) {
    if !may_have_wanted_frames(t) {
        return;
    }
    adopt_own_frames(t);
    // SAFETY: the caller's promise.
    unsafe {
        let Frame { anchor, code, index, .. } = Frame::at(t.runtime(), t.anchor());
        if !code.is_observed()
            && must_observe(t, code.method())
            && let Some((twin, stop)) = code.in_twin(InsnIndex(index.0 - 1))
        {
            forget_stale_references(anchor.frame, (code, index), (twin, stop.next()));
            anchor.frame.interpret(twin, twin.insn(stop.next()));
        }
    }
}

/// For frames that have just left compiled code. If the newest `is_stopped` it may move too. Gives its place.
///
/// # Safety
/// That frame must be anchored and interpreted. If it `is_stopped`, it must be at a poll, or go on behind its instruction.
pub unsafe fn adopt_rebuilt(t: &Thread, is_stopped: bool) -> (&'static Code, InsnIndex) {
    // SAFETY: the caller's promise.
    let Frame { anchor, code, index, .. } = unsafe { Frame::at(t.runtime(), t.anchor()) };
    if !may_have_wanted_frames(t) {
        return (code, index);
    }
    move_waiting_frames(t);
    let moved = if is_stopped && must_observe(t, code.method()) { code.in_twin(index) } else { None };
    let (code, index) = moved.unwrap_or((code, index));
    // SAFETY: the caller's promise.
    unsafe { anchor.frame.interpret(code, code.insn(index)) };
    (code, index)
}

/// Where a frame goes on that has grown hot in an observed body: in the plain one, if it need no longer be observed.
///
/// # Safety
/// `frame` must be the newest, interpreted, and at `index`, which is its start or a loop.
#[cold]
pub unsafe fn release(
    t: &Thread,
    frame: FramePointer,
    code: &'static Code,
    index: InsnIndex,
) -> (&'static Code, InsnIndex) {
    debug_assert!(matches!(code.insn(index).op(), Op::Enter | Op::Loop));
    code.cool(HEAT_BEFORE_RELEASE);
    if t.runtime().active_observer().is_none() {
        code.method().set_observed(false);
    }
    // SAFETY: the caller's promise. Nothing here looks at a slot.
    unsafe {
        frame.save(code.insn(index));
        t.set_anchor(Anchor::interpreted(frame, frame.address(Slot::INSTRUCTION)));
    }
    if must_observe(t, code.method()) {
        return (code, index);
    }
    // Any point can throw, so an observed body reaches more handlers, and may know of fewer references.
    let is_reached =
        |&(plain, index): &(&Code, InsnIndex)| plain.reachable([InsnIndex::ENTER])[index.0 as usize];
    let Some((plain, stop)) = code.in_twin(index).filter(is_reached) else { return (code, index) };
    // SAFETY: the caller's promise.
    unsafe { forget_stale_references(frame, (code, index), (plain, stop)) };
    (plain, stop)
}

/// Clears the slots that the reference map has only at the frame's new place. The collector has not kept them current,
/// and no instruction uses them.
unsafe fn forget_stale_references(frame: FramePointer, from: (&Code, InsnIndex), to: (&Code, InsnIndex)) {
    let current: Vec<Slot> = from.0.references_at(from.1).collect();
    for slot in to.0.references_at(to.1).filter(|slot| !current.contains(slot)) {
        // SAFETY: the caller has a frame of these bodies.
        unsafe { frame.set(slot, 0) };
    }
}
