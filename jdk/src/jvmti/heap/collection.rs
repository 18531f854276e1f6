//! Collections, and the tagged objects that they free.

use bromo_runtime::heap::Cause;
use bromo_runtime::{Thread, gc};
use parking_lot::{Mutex, ReentrantMutex};

use super::deferred;
use crate::jvmti::environment::{self, Environment};
use crate::jvmti::events::{self, Event, Listener};
use crate::jvmti::{Outcome, in_scope};

/// The tags for which an environment has yet to get `ObjectFree`.
#[derive(Default)]
pub struct Freed {
    tags: Mutex<Vec<i64>>,
    /// Held while they are posted, so that a flush waits for that.
    posting: ReentrantMutex<()>,
}

pub extern "C" fn force(_: &Environment) -> Outcome {
    in_scope(|t| {
        gc::collect_fully(t, Cause::Agent);
        Ok(())
    })
}

/// The thread stays in the VM, since it has stopped the world.
fn post_in_pause(event: Event) {
    for Listener { env, callback } in events::listeners(event, None) {
        // SAFETY: the agent vouches for its callback.
        unsafe { callback.cast::<unsafe extern "C" fn(&Environment)>()(env) };
    }
}

pub fn pause_begins() {
    post_in_pause(Event::GarbageCollectionStart);
}

pub fn pause_ends() {
    for env in environment::all() {
        let freed = env.heap.tags.existing().map(|tags| tags.take_freed()).unwrap_or_default();
        // A debugger's callback waits for the debugger, so it cannot run in the pause.
        if !freed.is_empty() && listener_of(env).is_some() {
            env.heap.freed.tags.lock().extend(freed);
            deferred::defer(move |t| post_freed(t, env));
        }
    }
    post_in_pause(Event::GarbageCollectionFinish);
}

fn listener_of(env: &Environment) -> Option<Listener> {
    events::listeners(Event::ObjectFree, None).into_iter().find(|listener| std::ptr::eq(listener.env, env))
}

/// When this returns, the environment has heard of all objects that were freed before. It precedes whatever would end
/// the events.
pub(in crate::jvmti) fn post_freed(t: &Thread, env: &Environment) {
    type ObjectFree = unsafe extern "C" fn(&Environment, tag: i64);
    // The owner may be in a callback that suspends this thread, which must not be held with the lock.
    let _turn = loop {
        match env.heap.freed.posting.try_lock() {
            Some(turn) => break turn,
            None => t.suspendable(|| drop(env.heap.freed.posting.lock())),
        }
    };
    let tags = std::mem::take(&mut *env.heap.freed.tags.lock());
    for tag in tags {
        let Some(listener) = listener_of(env) else { return };
        // SAFETY: the agent vouches for its callback.
        listener.call(t, [], |callback, env, _, _, []| unsafe { callback.cast::<ObjectFree>()(env, tag) });
    }
}

pub(in crate::jvmti) fn post_all_freed(t: &Thread) {
    environment::all().into_iter().for_each(|env| post_freed(t, env));
}
