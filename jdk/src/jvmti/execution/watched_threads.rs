//! How many frames of each thread are observed, as the events that are on for it demand.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_runtime::observe::{self, ALL_FRAMES};
use bromo_runtime::thread::{Stopped, World, stop_the_world};
use bromo_runtime::{Obj, Thread};

use bromo_runtime::stack::Frame;
use parking_lot::Mutex;

use super::frame_pops;
use crate::jvmti::events::{self, Event, ThreadKey};
use crate::jvmti::pointers::MethodId;
use crate::jvmti::state::STATE;

const OF_EVERY_FRAME: [Event; 3] = [Event::SingleStep, Event::MethodEntry, Event::MethodExit];
const OF_EXCEPTIONS: [Event; 2] = [Event::Exception, Event::ExceptionCatch];

pub(super) struct Activity {
    /// Whether any thread was observed at the last look. It changes only while the world is stopped.
    was_active: AtomicBool,
    /// The threads that step. Until its first step, each has the place at which it was told to.
    steppers: Mutex<BTreeMap<ThreadKey, Option<Place>>>,
}

/// The number of a thread's frames, and the newest one's method and offset.
type Place = (usize, MethodId, u16);

impl Activity {
    pub const fn new() -> Activity {
        Activity { was_active: AtomicBool::new(false), steppers: Mutex::new(BTreeMap::new()) }
    }
}

fn wanted_frames(t: &Thread, thread: Option<Obj>) -> u32 {
    let Some(thread) = thread.map(|thread| ThreadKey::of(t, thread)) else { return 0 };
    if OF_EVERY_FRAME.iter().any(|&event| events::is_enabled_for(event, thread)) {
        return ALL_FRAMES;
    }
    frame_pops::highest(thread)
}

/// The Java thread of the current OS thread has changed, or what is wanted of it.
pub fn thread_switched(t: &Thread) {
    if t.runtime().is_debuggable() {
        let count = t.scope(|t| wanted_frames(t, t.owner_of_frames()));
        observe::observe_own_frames(t, count);
    }
}

fn java_thread<'t>(os_thread: &Stopped<'t, '_>) -> Option<Obj<'t>> {
    os_thread.carried().map(|carried| carried.0).or(os_thread.object())
}

pub(super) fn update(t: &Thread, world: &World, os_thread: &Stopped) {
    observe::observe_frames(world, os_thread, wanted_frames(t, java_thread(os_thread)));
}

/// Follows each change of modes, callbacks, capabilities or the phase. Several threads may call it at once.
pub fn events_changed(t: &Thread) {
    let was_active = &STATE.execution.activity.was_active;
    let is_active = || {
        OF_EVERY_FRAME.into_iter().chain(OF_EXCEPTIONS).any(events::is_enabled)
            || frame_pops::has_frame_pops()
    };
    if !t.runtime().is_debuggable() || !is_active() && !was_active.load(Ordering::Relaxed) && !t.is_observed()
    {
        return;
    }
    stop_the_world(t, |world| {
        was_active.store(is_active(), Ordering::Relaxed);
        observe::report_exceptions(world, OF_EXCEPTIONS.into_iter().any(events::is_enabled));
        let steppers = &mut *STATE.execution.activity.steppers.lock();
        let mut earlier = std::mem::take(steppers);
        for os_thread in world.threads() {
            update(t, world, &os_thread);
            let thread = java_thread(&os_thread).map(|thread| ThreadKey::of(t, thread));
            if let Some(thread) = thread.filter(|&thread| events::is_enabled_for(Event::SingleStep, thread)) {
                let frames = os_thread.newest_frames();
                let here = || Some(place(frames.clone().count(), &frames.clone().next()?));
                steppers.insert(thread, earlier.remove(&thread).unwrap_or_else(here));
            }
        }
    });
}

fn place(height: usize, frame: &Frame) -> Place {
    (height, MethodId::of(frame.method()), frame.bci())
}

/// A thread gives no step for the instruction that it was about to run when it was told to step.
pub(super) fn has_moved(t: &Thread, frame: &Frame) -> bool {
    let thread = ThreadKey::current(t);
    let start = thread.and_then(|thread| STATE.execution.activity.steppers.lock().get_mut(&thread)?.take());
    start.is_none_or(|start| start != place(t.frames().count(), frame))
}
