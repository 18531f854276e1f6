//! Posting events to the environments that have chosen them.

pub mod choices;
mod kinds;

use std::mem;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};

use bromo_runtime::{Obj, Thread};
pub use choices::Choices;
pub use kinds::Event;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::capabilities::Capability;
use super::environment::{self, Environment};
use super::phase::{self, Phase};
use super::state::STATE;
use super::{execution, heap, threads, without_exceptions};
use crate::bind::env::{Env, JObject};
use crate::bind::known::thread;

/// Names a `java.lang.Thread`, platform or virtual, by its id, which no other ever has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct ThreadKey(i64);

impl ThreadKey {
    pub fn of(t: &Thread, thread: Obj) -> ThreadKey {
        ThreadKey(thread::ID.get(t, thread))
    }

    /// That of `Thread.currentThread()`, if there is one.
    pub fn current(t: &Thread) -> Option<ThreadKey> {
        t.scope(|t| t.current().map(|thread| ThreadKey::of(t, thread)))
    }
}

/// The address of a function of an agent.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Callback(NonZeroUsize);

impl Callback {
    /// # Safety
    /// `F` must be the type of a pointer to a function with this event's signature.
    pub unsafe fn cast<F: Copy>(self) -> F {
        const { assert!(size_of::<F>() == size_of::<Callback>()) };
        // SAFETY: the caller's promise.
        unsafe { mem::transmute_copy(&self) }
    }
}

/// The events that some environment would get now, on some thread.
pub(crate) struct Enabled {
    bits: AtomicU64,
    /// Held while the bits are computed, so that the last to store them has seen every change.
    refreshing: Mutex<()>,
}

impl Enabled {
    pub const fn new() -> Enabled {
        Enabled { bits: AtomicU64::new(0), refreshing: Mutex::new(()) }
    }
}

/// Whether any environment has the event on for any thread, with a callback, and the phase allows it.
#[inline]
pub fn is_enabled(event: Event) -> bool {
    STATE.enabled.bits.load(Ordering::Relaxed) & event.bit() != 0
}

pub fn is_enabled_for(event: Event, thread: ThreadKey) -> bool {
    !listeners(event, Some(thread)).is_empty()
}

fn is_in_phase(env: &Environment, event: Event) -> bool {
    let phase = phase::of(env);
    if event == Event::ClassFileLoadHook && phase == Phase::Primordial {
        return env.has(Capability::GenerateEarlyClassHookEvents)
            && env.has(Capability::GenerateAllClassHookEvents);
    }
    (event.first_phase()..=Phase::Live).contains(&phase)
}

/// Follows each change of modes, callbacks, capabilities or the phase. No lock may be held.
pub(super) fn refresh(t: &Thread) {
    heap::deferred::prepare(t);
    let refreshing = STATE.enabled.refreshing.lock();
    let mut bits = 0;
    for env in environment::all() {
        let chosen = env.state.lock().events.anywhere();
        for &event in Event::ALL {
            if chosen & event.bit() != 0 && is_in_phase(env, event) {
                bits |= event.bit();
            }
        }
    }
    STATE.enabled.bits.store(bits, Ordering::SeqCst);
    drop(refreshing);
    t.scope(|t| {
        execution::events_changed(t);
        threads::events_changed(t);
        heap::events_changed(t);
    });
}

/// Drops what was chosen for a thread that has ended.
pub fn forget_thread(t: &Thread, thread: ThreadKey) {
    let mut has_changed = false;
    for env in environment::all() {
        has_changed |= env.state.lock().events.forget(thread);
    }
    if has_changed {
        refresh(t);
    }
}

/// An environment that gets an event.
#[derive(Clone, Copy)]
pub struct Listener {
    pub env: &'static Environment,
    pub callback: Callback,
}

pub type Listeners = SmallVec<[Listener; 2]>;

/// Those that have the event on for all threads or for this one, oldest first. Any OS thread may ask, in any state.
pub fn listeners(event: Event, thread: Option<ThreadKey>) -> Listeners {
    if !is_enabled(event) {
        return Listeners::new();
    }
    let listener = |env: &'static Environment| {
        let callback = env.state.lock().events.callback(event, thread)?;
        is_in_phase(env, event).then_some(Listener { env, callback })
    };
    environment::all().into_iter().filter_map(listener).collect()
}

/// Those that get an event which happens now on the current, perhaps virtual, thread.
pub fn listeners_on(t: &Thread, event: Event) -> Listeners {
    if !is_enabled(event) || threads::is_in_transition(t) {
        return Listeners::new();
    }
    listeners(event, ThreadKey::current(t))
}

impl Listener {
    /// Runs `call` in the native state, with the pending exception set aside. It gets local references of its own
    /// to the current thread and to `objects`, since an agent may delete them.
    pub fn call<const N: usize, R>(
        &self,
        t: &Thread,
        objects: [Option<Obj>; N],
        call: impl FnOnce(Callback, &'static Environment, &Env, JObject, [JObject; N]) -> R,
    ) -> R {
        t.scope(|t| {
            let local = |object: Option<Obj>| object.map_or(std::ptr::null_mut(), |it| t.local(it).cell());
            let (thread, objects) = (local(t.current()), objects.map(local));
            without_exceptions(t, || {
                Env::in_native(t, |jni| call(self.callback, self.env, jni, thread, objects))
            })
        })
    }
}

/// [Calls](Listener::call) each environment that has the event on for the current thread.
pub fn post(t: &Thread, event: Event, mut call: impl FnMut(Callback, &'static Environment, &Env, JObject)) {
    post_with(t, event, [], |callback, env, jni, thread, []| call(callback, env, jni, thread));
}

/// As [`post`], for an event that passes objects.
pub fn post_with<const N: usize>(
    t: &Thread,
    event: Event,
    objects: [Option<Obj>; N],
    mut call: impl FnMut(Callback, &'static Environment, &Env, JObject, [JObject; N]),
) {
    for listener in listeners_on(t, event) {
        listener.call(t, objects, &mut call);
    }
}
