//! What agents learn of unloaded classes: an event, and that their methods' ids are no longer valid.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_runtime::memory::Address;
use bromo_runtime::metadata::{MethodId, Owner};
use bromo_runtime::{ClassRef, Thread};
use parking_lot::RwLock;

use crate::jvmti::Outcome;
use crate::jvmti::environment::Environment;
use crate::jvmti::events::{self, Event};
use crate::jvmti::extensions::{Extension, Parameter, Passing, Subject, Type};
use crate::jvmti::heap::deferred;
use crate::jvmti::pointers::Out;
use crate::jvmti::state::STATE;

/// Tells the ids of the methods that have been unloaded since it was wanted.
pub(crate) struct StaleIds {
    /// For each address, the serial of the last method that was freed there.
    freed: RwLock<BTreeMap<Address, u16>>,
    /// Once the serials have wrapped: that of the method which a search has found at an address since.
    found: RwLock<BTreeMap<Address, u16>>,
    is_wanted: AtomicBool,
}

impl StaleIds {
    pub const fn new() -> StaleIds {
        StaleIds {
            freed: RwLock::new(BTreeMap::new()),
            found: RwLock::new(BTreeMap::new()),
            is_wanted: AtomicBool::new(false),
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

fn method_ids(classes: &[ClassRef]) -> impl Iterator<Item = MethodId> {
    let mut seen = BTreeSet::new();
    let owners = classes.iter().map(|class| class.owner());
    owners.filter(move |&owner| seen.insert(std::ptr::from_ref(owner))).flat_map(Owner::method_ids)
}

pub fn will_free(owner: &Owner) {
    if STATE.stale_ids.is_wanted.load(Ordering::Relaxed) {
        let (mut freed, mut found) = (STATE.stale_ids.freed.write(), STATE.stale_ids.found.write());
        for id in owner.method_ids() {
            freed.insert(id.address(), id.serial());
            found.remove(&id.address());
        }
    }
}

pub fn has_unloaded(classes: &[ClassRef]) {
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

pub fn is_stale(t: &Thread, id: MethodId) -> bool {
    let unloadings = t.runtime().unloadings();
    if unloadings == 0 {
        return false;
    }
    let last_freed = STATE.stale_ids.freed.read().get(&id.address()).copied();
    match last_freed {
        None => false,
        Some(serial) if unloadings <= u16::MAX.into() => id.serial() <= serial,
        // The serials have wrapped, so their order says nothing.
        Some(_) => !is_loaded(t, id),
    }
}

fn is_loaded(t: &Thread, id: MethodId) -> bool {
    if let Some(&serial) = STATE.stale_ids.found.read().get(&id.address()) {
        return serial == id.serial();
    }
    let is_loaded = method_ids(&t.runtime().loaded_classes()).any(|loaded| loaded == id);
    if is_loaded {
        STATE.stale_ids.found.write().insert(id.address(), id.serial());
    }
    is_loaded
}
