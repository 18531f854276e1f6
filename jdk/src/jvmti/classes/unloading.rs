//! What agents learn of unloaded classes: an event, and that their methods' ids are no longer valid.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_runtime::metadata::Owner;
use bromo_runtime::{ClassRef, Thread};
use parking_lot::RwLock;

use crate::jvmti::Outcome;
use crate::jvmti::environment::Environment;
use crate::jvmti::events::{self, Event};
use crate::jvmti::extensions::{Extension, Parameter, Passing, Subject, Type};
use crate::jvmti::heap::deferred;
use crate::jvmti::pointers::Out;
use crate::jvmti::state::STATE;

/// The ids of the methods that have been unloaded since they were wanted. An id is an address, so it leaves the
/// set when C gets it for a later method.
pub(crate) struct StaleIds {
    ids: RwLock<BTreeSet<u64>>,
    is_wanted: AtomicBool,
    /// It is set only while the world is stopped.
    is_used: AtomicBool,
    /// A signal handler has given out ids, and could not take them from the set.
    needs_review: AtomicBool,
}

impl StaleIds {
    pub const fn new() -> StaleIds {
        StaleIds {
            ids: RwLock::new(BTreeSet::new()),
            is_wanted: AtomicBool::new(false),
            is_used: AtomicBool::new(false),
            needs_review: AtomicBool::new(false),
        }
    }
}

pub fn extensions() -> Vec<Extension> {
    extern "C" fn is_enabled(_: &Environment, result: Out<bool>) -> Outcome {
        result.set(true)
    }
    vec![
        Extension {
            subject: Subject::Function(is_enabled as *const () as usize, &[]),
            id: "com.sun.hotspot.functions.IsClassUnloadingEnabled",
            description: "Says whether the collector unloads classes",
            parameters: &[Parameter("IsClassUnloadingEnabled", Passing::Out, Type::Boolean)],
        },
        Extension {
            subject: Subject::Event(Event::ClassUnload),
            id: "com.sun.hotspot.events.ClassUnload",
            description: "A class has been unloaded",
            parameters: &[
                Parameter("JNI Environment", Passing::InPointer, Type::JniEnv),
                Parameter("Class", Passing::InPointer, Type::Char),
            ],
        },
    ]
}

/// `name` is a C string, in internal form.
fn post(t: &Thread, name: &[u8]) {
    // Extension events are declared as variadic.
    type OnUnload = unsafe extern "C" fn(&Environment, ...);
    // SAFETY: the agent vouches for its callback.
    events::post(t, Event::ClassUnload, |callback, env, jni, _| unsafe {
        callback.cast::<OnUnload>()(env, std::ptr::from_ref(jni), name.as_ptr())
    });
}

fn method_ids(classes: &[ClassRef]) -> impl Iterator<Item = u64> {
    let mut seen = BTreeSet::new();
    let owners = classes.iter().map(|class| class.owner());
    owners.filter(move |&owner| seen.insert(std::ptr::from_ref(owner))).flat_map(Owner::method_bits)
}

/// The world is stopped, and the classes are about to be freed.
pub fn has_unloaded(classes: &[ClassRef]) {
    if STATE.stale_ids.is_wanted.load(Ordering::Relaxed) {
        STATE.stale_ids.ids.write().extend(method_ids(classes));
        STATE.stale_ids.is_used.store(true, Ordering::Relaxed);
    }
    if events::is_enabled(Event::ClassUnload) {
        let declared = classes.iter().filter(|class| !class.is_array());
        let names = Vec::from_iter(declared.map(|class| [class.name().as_bytes(), b"\0"].concat()));
        deferred::defer(move |t| names.iter().for_each(|name| post(t, name)));
    }
}

/// Some C code may pass ids of methods to JVMTI. The library that runs agents in Java never does.
pub fn keep_stale_ids() {
    if !STATE.stale_ids.is_wanted.load(Ordering::Relaxed) {
        STATE.stale_ids.is_wanted.store(true, Ordering::Relaxed);
    }
}

fn is_listed(id: u64) -> bool {
    STATE.stale_ids.is_used.load(Ordering::Relaxed) && STATE.stale_ids.ids.read().contains(&id)
}

pub fn is_stale(t: &Thread, id: u64) -> bool {
    if !is_listed(id) {
        return false;
    }
    let mut ids = STATE.stale_ids.ids.write();
    if STATE.stale_ids.needs_review.swap(false, Ordering::Acquire) {
        for loaded in method_ids(&t.runtime().loaded_classes()) {
            ids.remove(&loaded);
        }
    }
    ids.contains(&id)
}

/// As [`renew`], for any ids that C is about to get. A signal handler may call it.
pub fn renew_later() {
    STATE.stale_ids.needs_review.store(true, Ordering::Release);
}

/// C is about to get this id, for a method that is loaded.
pub fn renew(id: u64) {
    if is_listed(id) {
        STATE.stale_ids.ids.write().remove(&id);
    }
}
