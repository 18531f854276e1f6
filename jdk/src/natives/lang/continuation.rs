//! `jdk.internal.vm.Continuation`: running one, and keeping its frames while it has paused.

#![expect(unsafe_code)]

use std::iter::successors;

use bromo_runtime::stack::{Continuation, Frozen, Inspection, Pause, Pinned, Task, continuation};
use bromo_runtime::{JResult, Obj, Thread, monitor, throw};

use super::virtual_thread;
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
            /// The monitor that a virtual thread needs before it goes on, its place in the queue, and what for.
            MONITOR: Ref = "monitor",
            TICKET: i64 = "ticket",
            NEED: i32 = "need",
        }
    }
}

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/vm/Continuation" {
        static "registerNatives" "()V" => nothing_to_register;
        static "enterSpecial" "(Ljdk/internal/vm/Continuation;ZZ)V" => enter;
        static "doYield" "()I" => pause;
        static "isPinned0" "(Ljdk/internal/vm/ContinuationScope;)I" => is_pinned;
        static "pin" "()V" => pin;
        static "unpin" "()V" => unpin;
    }
};

/// The frames of a continuation that has paused, and of those around it up to the one of `scope`.
pub fn inspect<'t>(t: &'t Thread, innermost: Obj, scope: Option<Obj>) -> Vec<Inspection<'t>> {
    let parent = |&inner: &Obj| {
        java_continuation::PARENT.get(t, inner).filter(|_| java_continuation::SCOPE.get(t, inner) != scope)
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

fn freeze<'t>(t: &'t Thread, place: &Continuation<'t>, this: Obj) -> JResult<Obj<'t>> {
    let chunk = java_continuation::TAIL.get(t, this).map_or_else(|| chunk::CLASS.allocate(t), Ok)?;
    chunk::FRAMES.set(t, chunk, Some(place.freeze(frames_in(t, chunk))?.object()));
    chunk::BOTTOM.set(t, chunk, 1);
    java_continuation::TAIL.set(t, this, Some(chunk));
    Ok(chunk)
}

/// Goes on with frozen frames, unless they need a monitor that is not free.
fn thaw(t: &Thread, place: &Continuation, chunk: Obj) -> JResult<Option<Pause>> {
    let Some(gained) = virtual_thread::regain_monitor(t, chunk) else { return Ok(None) };
    place.thaw(frames_in(t, chunk).expect("a chunk is made for its frames"))?;
    chunk::BOTTOM.set(t, chunk, 0);
    let _pending = gained.complete(t);
    place.resume()
}

fn enter(t: &Thread, this: Obj, is_started: bool, is_virtual_thread: bool) -> JResult<()> {
    let task = Task { is_thread: is_virtual_thread, takes_monitors: Release::current() >= Release::Jdk25 };
    // SAFETY: the arguments have been read.
    let place = unsafe { Continuation::on(t, task) };
    let mut outcome = match chunk_of(t, this).filter(|_| is_started) {
        Some(chunk) => thaw(t, &place, chunk),
        None => place.start(java_continuation::ENTER.get(t)?, &[this.into(), false.into()]),
    };
    while let Some(pause) = outcome? {
        outcome = t.scope(|t| put_away(t, &place, this, pause));
    }
    Ok(())
}

/// Gives the next pause, if the continuation could go on after all.
fn put_away(t: &Thread, place: &Continuation, this: Obj, pause: Pause) -> JResult<Option<Pause>> {
    let monitor = (pause != Pause::Yield).then(|| place.monitor());
    match (freeze(t, place, this), pause, monitor) {
        (Ok(chunk), Pause::Enter, Some(monitor)) => {
            virtual_thread::need_monitor(t, chunk, monitor);
            thaw(t, place, chunk)
        }
        (Ok(chunk), Pause::Wait(timeout), Some(monitor)) => {
            virtual_thread::begin_waiting(t, chunk, monitor, timeout);
            Ok(None)
        }
        (Ok(_), ..) => Ok(None),
        // With no room for the frames, it waits for the monitor on its carrier, or else gets the error.
        (Err(_), Pause::Enter, Some(monitor)) => {
            t.take_exception();
            monitor::enter(t, monitor);
            place.resume()
        }
        (Err(_), ..) => place.resume(),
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

fn pause(t: &Thread) -> JResult<i32> {
    match pinned(t) {
        0 => Err(continuation::pause(t, Pause::Yield, None)),
        why => Ok(why),
    }
}

fn is_pinned(t: &Thread, _scope: Ignored) -> i32 {
    if continuation::is_mounted(t) { pinned(t) } else { 0 }
}

fn pin(t: &Thread) -> JResult<()> {
    continuation::change_pins(t, 1).then_some(()).ok_or_else(|| illegal_state(t, "pin overflow"))
}

fn unpin(t: &Thread) -> JResult<()> {
    continuation::change_pins(t, -1).then_some(()).ok_or_else(|| illegal_state(t, "not pinned"))
}

fn illegal_state(t: &Thread, message: &str) -> bromo_runtime::Thrown {
    throw::named(t, "java/lang/IllegalStateException", Some(message), None)
}
