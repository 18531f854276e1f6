//! `jdk.internal.vm.Continuation`: running one, and keeping its frames while it has paused.
//!
//! A continuation runs on its carrier's stack, above the frame of `enterSpecial`. When it yields, or has to wait for
//! a monitor, control comes back to that native, which freezes the frames into the continuation's `StackChunk` and
//! returns. The next `enterSpecial` thaws them and resumes. A pinned continuation cannot be frozen, and its yield
//! returns the reason.

#![expect(unsafe_code)]

use std::iter::successors;

use bromo_runtime::stack::{Continuation, Frozen, Inspection, Pause, Pinned, Task, continuation};
use bromo_runtime::{JResult, Obj, Thread, monitor, throw};

use super::activity::{self, Activity};
use super::{thread_events, virtual_thread};
use crate::bind::known::known;
use crate::bind::{Ignored, Natives, natives, nothing_to_register};
use crate::config::Release;

known! {
    java_continuation = "jdk/internal/vm/Continuation" {
        fields {
            TAIL: Ref = "tail",
            SCOPE: Ref = "scope",
            PARENT: Ref = "parent",
            CHILD: Ref = "child",
        }
        methods {
            ENTER = "enter" "(Ljdk/internal/vm/Continuation;Z)V",
        }
    }
    chunk = "jdk/internal/vm/StackChunk" {
        fields {
            /// The library takes zero to mean that there are no frames.
            BOTTOM: i32 = "bottom",
        }
        injected {
            FRAMES: Ref = "frames",
            /// The monitor that a virtual thread must acquire before it resumes.
            MONITOR: Ref = "monitor",
            /// Its ticket in that monitor's queue or wait set.
            TICKET: i64 = "ticket",
            /// Why it needs the monitor.
            NEED: i32 = "need",
            /// Since when it does, in the flight recorder's ticks, or zero.
            SINCE: i64 = "since",
        }
    }
}

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/vm/Continuation" {
        static "registerNatives" "()V" => nothing_to_register;
        static "enterSpecial" "(Ljdk/internal/vm/Continuation;ZZ)V" => enter;
        static "doYield" "()I" => do_yield;
        static "isPinned0" "(Ljdk/internal/vm/ContinuationScope;)I" => is_pinned;
        static "pin" "()V" => pin;
        static "unpin" "()V" => unpin;
    }
};

/// The frames of a continuation that has paused, and of those around it up to the one of `scope`.
pub fn inspect<'t>(t: &'t Thread, innermost: Obj, scope: Option<Obj>) -> Vec<Inspection<'t>> {
    let parent = |&inner: &Obj| {
        if java_continuation::SCOPE.get(t, inner) == scope {
            None
        } else {
            java_continuation::PARENT.get(t, inner)
        }
    };
    let nest = successors(Some(t.local(innermost)), parent);
    nest.map_while(|paused| Some(frames_in(t, chunk_of(t, paused)?)?.inspect())).collect()
}

/// The frames of a continuation that has paused and of those within it, the innermost first.
pub fn inspect_within<'t>(t: &'t Thread, outermost: Obj) -> Vec<Inspection<'t>> {
    let nest = successors(Some(t.local(outermost)), |&outer| java_continuation::CHILD.get(t, outer));
    nest.last()
        .map_or_else(Vec::new, |innermost| inspect(t, innermost, java_continuation::SCOPE.get(t, outermost)))
}

pub fn chunk_of<'t>(t: &'t Thread, continuation: Obj) -> Option<Obj<'t>> {
    java_continuation::TAIL.get(t, continuation)
}

fn frames_in<'t>(t: &'t Thread, chunk: Obj) -> Option<Frozen<'t>> {
    // SAFETY: only `freeze` writes the field, which Java code cannot see.
    chunk::FRAMES.get(t, chunk).map(|frames| unsafe { Frozen::from_object(frames) })
}

fn freeze<'t>(t: &'t Thread, entry: &Continuation<'t>, this: Obj) -> JResult<Obj<'t>> {
    let chunk = match chunk_of(t, this) {
        Some(chunk) => chunk,
        None => chunk::CLASS.allocate(t)?,
    };
    chunk::FRAMES.set(t, chunk, Some(entry.freeze(frames_in(t, chunk))?.object()));
    chunk::BOTTOM.set(t, chunk, 1);
    java_continuation::TAIL.set(t, this, Some(chunk));
    Ok(chunk)
}

/// Goes on with frozen frames, unless they need a monitor that is not free.
fn thaw(t: &Thread, entry: &Continuation, chunk: Obj) -> JResult<Option<Pause>> {
    let Some(gained) = virtual_thread::regain_monitor(t, chunk) else { return Ok(None) };
    entry.thaw(frames_in(t, chunk).expect("a chunk is made for its frames"))?;
    chunk::BOTTOM.set(t, chunk, 0);
    let _pending = gained.complete(t);
    entry.resume()
}

fn enter(t: &Thread, this: Obj, is_started: bool, is_virtual_thread: bool) -> JResult<()> {
    let task = Task { is_thread: is_virtual_thread, takes_monitors: Release::current() >= Release::Jdk25 };
    // SAFETY: the arguments have been read.
    let entry = unsafe { Continuation::on(t, task) };
    let mut outcome = match chunk_of(t, this) {
        Some(chunk) if is_started => thaw(t, &entry, chunk),
        _ => {
            let method = java_continuation::ENTER.get(t)?;
            thread_events::will_resume(t, None);
            entry.start(method, &[this.into(), false.into()])
        }
    };
    while let Some(pause) = outcome? {
        outcome = t.scope(|t| unmount(t, &entry, this, pause));
    }
    Ok(())
}

/// Freezes a continuation that has paused. If it can resume at once, it does, and its next pause is returned.
fn unmount(t: &Thread, entry: &Continuation, this: Obj, pause: Pause) -> JResult<Option<Pause>> {
    let monitor = if pause == Pause::Yield { None } else { Some(entry.monitor()) };
    let may_leave = monitor.is_none() || thread_events::try_unmount(t);
    let chunk = if may_leave { freeze(t, entry, this).ok() } else { None };
    match (chunk, pause, monitor) {
        (Some(chunk), Pause::Enter, Some(monitor)) => {
            virtual_thread::need_monitor(t, chunk, monitor);
            thaw(t, entry, chunk)
        }
        (Some(chunk), Pause::Wait(timeout), Some(monitor)) => {
            virtual_thread::begin_waiting(t, chunk, monitor, timeout);
            Ok(None)
        }
        (Some(_), ..) => Ok(None),
        // If the frames stay, it waits for the monitor on its carrier, or else gets the error.
        (None, Pause::Enter, Some(monitor)) => {
            t.take_exception();
            thread_events::has_mounted(t);
            monitor::enter(t, monitor);
            entry.resume()
        }
        (None, Pause::Wait(_), _) => {
            thread_events::has_mounted(t);
            let _pending = t.throw_imposed();
            entry.resume()
        }
        (None, ..) => entry.resume(),
    }
}

/// The library's number for why the continuation cannot pause, or zero.
fn pinned(t: &Thread) -> i32 {
    continuation::pinned(t).map_or(0, |why| match why {
        Pinned::CriticalSection => 2,
        Pinned::Native => 3,
        Pinned::Monitor => 4,
    })
}

fn do_yield(t: &Thread) -> JResult<i32> {
    match pinned(t) {
        0 => Err(continuation::pause(t, Pause::Yield, None)),
        why => {
            activity::post(t, Activity::FailedYield);
            Ok(why)
        }
    }
}

fn is_pinned(t: &Thread, _scope: Ignored) -> i32 {
    if continuation::is_mounted(t) { pinned(t) } else { 0 }
}

fn pin(t: &Thread) -> JResult<()> {
    if !continuation::change_pins(t, 1) {
        return Err(illegal_state(t, "pin overflow"));
    }
    Ok(())
}

fn unpin(t: &Thread) -> JResult<()> {
    if !continuation::change_pins(t, -1) {
        return Err(illegal_state(t, "not pinned"));
    }
    Ok(())
}

fn illegal_state(t: &Thread, message: &str) -> bromo_runtime::Thrown {
    throw::named(t, "java/lang/IllegalStateException", Some(message), None)
}
