//! One thread's entry in `HotSpotDiagnosticMXBean.dumpThreads`, from JDK 25 on.

use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{JResult, Obj, Thread};

use super::snapshot::{self, Detail, Stack};
use crate::bind::known::{known, thread};
use crate::bind::{Natives, natives};
use crate::config::MAX_DEPTH;
use crate::natives::lang::continuation::{self, chunk};
use crate::natives::lang::thread::Status;
use crate::natives::lang::virtual_thread::{self, virtual_thread as fields};
use crate::natives::lang::{backtrace, thread_fields};

known! {
    entry = "jdk/internal/vm/ThreadSnapshot" {
        fields {
            NAME: Ref = "name",
            STATUS: i32 = "threadStatus",
            CARRIER: Ref = "carrierThread",
            FRAMES: Ref = "stackTrace",
            LOCKS: Ref = "locks",
            BLOCKER_KIND: i32 = "blockerTypeOrdinal",
            BLOCKER: Ref = "blockerObject",
        }
    }
    element = "java/lang/StackTraceElement" {
        methods {
            /// Leaves the names of the built-in loaders out.
            FORMAT = "of" "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;",
        }
    }
    lock = "jdk/internal/vm/ThreadSnapshot$ThreadLock" {
        fields {
            DEPTH: i32 = "depth",
            OBJECT: Ref = "obj",
        }
    }
}

pub(super) static NATIVES: Natives = natives! {
    class "jdk/internal/vm/ThreadSnapshot" {
        static "create" "(Ljava/lang/Thread;)Ljdk/internal/vm/ThreadSnapshot;" => create;
    }
};

struct ThreadState<'t> {
    status: i32,
    awaited: Option<Obj<'t>>,
    stack: Stack<'t>,
}

fn of_platform_thread<'t>(t: &'t Thread, object: Obj) -> JResult<Option<ThreadState<'t>>> {
    let detail = Detail { frames: MAX_DEPTH, monitors: true, synchronizers: false };
    let found = snapshot::take(t, detail, |other| other == object)?.pop();
    Ok(found.map(|it| ThreadState { status: it.status, awaited: it.lock, stack: it.stack }))
}

fn of_virtual_thread<'t>(t: &'t Thread, object: Obj) -> Option<ThreadState<'t>> {
    stop_the_world(t, |world| {
        let mut status = virtual_thread::status(t, object)? as i32;
        let mut stack = Stack::new(MAX_DEPTH);
        let paused = fields::CONTINUATION.get(t, object)?;
        let awaited = match world.threads().find(|thread| thread.carried().is_some_and(|it| it.0 == object)) {
            Some(carrier) => {
                stack.add(t, carrier.carried()?.1, carrier.carried_monitors());
                status = thread_fields::STATUS.get(t, carrier.object()?);
                carrier.awaited_monitor()
            }
            None => {
                for mut part in continuation::inspect_within(t, paused) {
                    let monitors = part.monitors(world);
                    stack.add(t, part.frames(t), monitors);
                }
                continuation::chunk_of(t, paused).and_then(|chunk| chunk::MONITOR.get(t, chunk))
            }
        };
        let awaited = awaited.or_else(|| thread::PARK_BLOCKER.get(t, object));
        Some(ThreadState { status, awaited, stack })
    })
}

fn create<'t>(t: &'t Thread, object: Obj) -> JResult<Option<Obj<'t>>> {
    let is_virtual = virtual_thread::is_virtual(object);
    let state = if is_virtual { of_virtual_thread(t, object) } else { of_platform_thread(t, object)? };
    let Some(state) = state else { return Ok(None) };
    let result = entry::CLASS.allocate(t)?;
    entry::NAME.set(t, result, thread::NAME.get(t, object));
    entry::STATUS.set(t, result, state.status);
    entry::CARRIER.set(t, result, if is_virtual { fields::CARRIER.get(t, object) } else { None });
    entry::FRAMES.set(
        t,
        result,
        element::FORMAT.call(t, &[backtrace::new_elements(t, &state.stack.frames)?.into()])?.obj(),
    );
    // The kinds of blocker, in the library's order.
    let kinds: [&[Status]; 3] = [
        &[Status::Parked, Status::ParkedTimed],
        &[Status::Blocked],
        &[Status::Waiting, Status::WaitingTimed],
    ];
    if let Some(kind) = kinds.iter().position(|kind| kind.iter().any(|&status| status as i32 == state.status))
    {
        entry::BLOCKER_KIND.set(t, result, kind as i32);
        entry::BLOCKER.set(t, result, state.awaited);
    }
    let is_parked = kinds[0].iter().any(|&status| status as i32 == state.status);
    let owned = state.stack.monitors_except(if is_parked { None } else { state.awaited });
    let locks = lock::CLASS.array_of(t, owned, |t, monitor| {
        let lock = lock::CLASS.allocate(t)?;
        lock::DEPTH.set(t, lock, monitor.depth.map_or(-1, |depth| depth as i32));
        lock::OBJECT.set(t, lock, Some(monitor.object));
        Ok(lock)
    })?;
    entry::LOCKS.set(t, result, Some(locks));
    Ok(Some(result))
}
