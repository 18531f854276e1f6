//! The events that tell profilers where machine code lies.

use std::ffi::c_void;
use std::ptr;

use bromo_runtime::memory::Address;
use bromo_runtime::{CodeMap, CompiledMethod, MethodRef, Thread};

use super::capabilities::Capability;
use super::environment::Environment;
use super::events::{self, Event, Listener};
use super::heap::deferred;
use super::pointers::MethodId;
use super::{Error, Outcome, in_scope};

/// A `jvmtiAddrLocationMap`.
#[repr(C)]
struct Place {
    start: *const u8,
    location: i64,
}

type Load = unsafe extern "C" fn(
    &Environment,
    MethodId,
    size: i32,
    start: *const u8,
    count: i32,
    places: *const Place,
    details: *const c_void,
);
type Unload = unsafe extern "C" fn(&Environment, MethodId, start: *const u8);
type Generated = unsafe extern "C" fn(&Environment, name: *const u8, start: *const u8, size: i32);

pub fn has_loaded(describe: &dyn Fn() -> CompiledMethod) {
    if events::is_enabled(Event::CompiledMethodLoad) {
        deferred::defer_load(describe());
    }
}

pub fn will_unload(method: MethodRef, start: Address) {
    if deferred::withdraw_load(start) || !events::is_enabled(Event::CompiledMethodUnload) {
        return;
    }
    let id = MethodId::of(method);
    deferred::defer(move |t| {
        // SAFETY: the agent vouches for its callback.
        events::post(t, Event::CompiledMethodUnload, |callback, env, _, _| unsafe {
            callback.cast::<Unload>()(env, id, start.as_ptr())
        });
    });
}

/// No safepoint may have come since `code` was known not to be freed.
pub(super) fn post_load(t: &Thread, code: &CompiledMethod) {
    if code.method.class().owner().is_dead() {
        return;
    }
    let _kept = code.method.class().keeper(t);
    for listener in events::listeners(Event::CompiledMethodLoad, None) {
        tell_method(t, listener, code);
    }
}

fn tell_method(t: &Thread, listener: Listener, code: &CompiledMethod) {
    let place = |&(start, bci): &(Address, u16)| Place { start: start.as_ptr(), location: bci.into() };
    let places = Vec::from_iter(code.places.iter().map(place));
    let (first, count) = (places.first().map_or(ptr::null(), |_| places.as_ptr()), places.len() as i32);
    let (id, size) = (MethodId::of(code.method), code.size as i32);
    // SAFETY: the agent vouches for its callback.
    listener.call(t, [], |callback, env, _, _, []| unsafe {
        callback.cast::<Load>()(env, id, size, code.start.as_ptr(), count, first, ptr::null())
    });
}

fn tell_stubs(t: &Thread, listener: Listener) {
    for stub in t.runtime().code_map().map(CodeMap::shared_stubs).unwrap_or_default() {
        let name = [stub.name.as_bytes(), b"\0"].concat();
        // SAFETY: the agent vouches for its callback.
        listener.call(t, [], |callback, env, _, _, []| unsafe {
            callback.cast::<Generated>()(env, name.as_ptr(), stub.start.as_ptr(), stub.size as i32)
        });
    }
}

/// The stubs are made before any agent is loaded, so those that have asked hear of them as the primordial phase begins.
pub(super) fn post_first_stubs(t: &Thread) {
    for listener in events::listeners(Event::DynamicCodeGenerated, None) {
        tell_stubs(t, listener);
    }
}

pub(super) extern "C" fn generate_events(env: &Environment, event: i32) -> Outcome {
    in_scope(|t| {
        let event = Event::numbered(event).ok_or(Error::ILLEGAL_ARGUMENT)?;
        let own = || events::listeners(event, None).into_iter().find(|listener| ptr::eq(listener.env, env));
        match event {
            Event::DynamicCodeGenerated => own().into_iter().for_each(|listener| tell_stubs(t, listener)),
            Event::CompiledMethodLoad => {
                env.require(Capability::GenerateCompiledMethodLoadEvents)?;
                let all = t.runtime().code_map().map(CodeMap::compiled_methods).unwrap_or_default();
                for code in &all {
                    let _kept = code.method.class().keeper(t);
                }
                for code in &all {
                    own().into_iter().for_each(|listener| tell_method(t, listener, code));
                }
            }
            _ => return Err(Error::ILLEGAL_ARGUMENT),
        }
        Ok(())
    })
}
