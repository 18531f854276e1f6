//! The two events that agents can have: `VMInit` and `ClassFileLoadHook`.

use std::ffi::c_void;
use std::{mem, ptr, slice};

use bromo_linker::ClassBytes;
use bromo_runtime::Thread;

use super::environment::{self, Environment, RETRANSFORM};
use super::pointers::{Array, Reference, local};
use super::transform::LoadHooks;
use super::{Error, Outcome, without_exceptions};
use crate::bind::env::{Env, JObject};
use crate::natives::lang::transform::{Subject, set_transformer};

/// The numbers of events. Their callbacks are in the same order, starting with this one.
const VM_INIT: u32 = 50;
const CLASS_FILE_LOAD_HOOK: u32 = 54;

type VmInit = unsafe extern "C" fn(&Environment, &Env, thread: JObject);
type LoadHook = unsafe extern "C" fn(
    &Environment,
    &Env,
    redefined: JObject,
    loader: JObject,
    name: *const u8,
    protection_domain: JObject,
    length: i32,
    bytes: *const u8,
    new_length: &mut i32,
    new_bytes: &mut *mut u8,
);

#[derive(Default)]
pub struct Events {
    vm_init: Event<VmInit>,
    load_hook: Event<LoadHook>,
}

struct Event<F> {
    callback: Option<F>,
    enabled: bool,
}

impl<F> Default for Event<F> {
    fn default() -> Self {
        Event { callback: None, enabled: false }
    }
}

impl<F: Copy> Event<F> {
    fn enabled_callback(&self) -> Option<F> {
        if self.enabled { self.callback } else { None }
    }
}

pub unsafe extern "C" fn set_callbacks(
    env: &Environment,
    callbacks: Array<*const c_void>,
    size: i32,
) -> Outcome {
    let count = size / size_of::<usize>() as i32;
    // SAFETY: C passes the size of its table.
    let callbacks = if callbacks.is_null() { &[] } else { unsafe { callbacks.get(count)? } };
    let callback = |event: u32| callbacks.get((event - VM_INIT) as usize).copied().unwrap_or(ptr::null());
    let events = &mut env.state.lock().events;
    // SAFETY: each is null or has its event's signature.
    unsafe {
        events.vm_init.callback = mem::transmute::<*const c_void, Option<VmInit>>(callback(VM_INIT));
        events.load_hook.callback =
            mem::transmute::<*const c_void, Option<LoadHook>>(callback(CLASS_FILE_LOAD_HOOK));
    }
    Ok(())
}

pub extern "C" fn set_mode(env: &Environment, mode: u32, event: u32, thread: Reference) -> Outcome {
    let enabled = mode == 1;
    let events = &mut env.state.lock().events;
    match event {
        _ if mode > 1 => return Err(Error::ILLEGAL_ARGUMENT),
        _ if !thread.is_null() => return Err(Error::unimplemented("choice of events by thread")),
        VM_INIT => events.vm_init.enabled = enabled,
        CLASS_FILE_LOAD_HOOK => {
            events.load_hook.enabled = enabled;
            if enabled {
                set_transformer(&LoadHooks);
            }
        }
        _ if enabled => return Err(Error::unimplemented(&format!("event {event}"))),
        _ => {}
    }
    Ok(())
}

pub fn post_vm_init(t: &Thread) {
    for env in environment::all() {
        let Some(callback) = env.state.lock().events.vm_init.enabled_callback() else { continue };
        t.scope(|t| {
            let thread = local(t, t.object());
            // SAFETY: the agent vouches for its callback.
            without_exceptions(t, || Env::in_native(t, |jni| unsafe { callback(env, jni, thread) }));
        });
    }
}

/// An environment's `ClassFileLoadHook`.
pub struct Hook {
    env: &'static Environment,
    callback: LoadHook,
    pub retransforms: bool,
}

/// Those that are enabled, in the order of their environments.
pub fn hooks() -> Vec<Hook> {
    let hook = |env: &'static Environment| {
        let state = env.state.lock();
        let retransforms = state.capabilities & RETRANSFORM != 0;
        Some(Hook { env, callback: state.events.load_hook.enabled_callback()?, retransforms })
    };
    environment::all().into_iter().filter_map(hook).collect()
}

impl Hook {
    /// Gives the new class file, if the agent makes one.
    pub fn call(&self, t: &Thread, subject: &Subject, bytes: &[u8]) -> Option<ClassBytes> {
        let name = subject.name.map(|name| [name.as_bytes(), b"\0"].concat());
        let (mut new_length, mut new_bytes) = (0, ptr::null_mut());
        t.scope(|t| {
            let [redefined, loader, protection_domain] =
                [subject.redefined, subject.loader.object(t), subject.protection_domain]
                    .map(|it| local(t, it));
            // SAFETY: the agent vouches for its callback, and all that is passed outlasts the call.
            let call = |jni: &Env| unsafe {
                (self.callback)(
                    self.env,
                    jni,
                    redefined,
                    loader,
                    name.as_ref().map_or(ptr::null(), Vec::as_ptr),
                    protection_domain,
                    bytes.len() as i32,
                    bytes.as_ptr(),
                    &mut new_length,
                    &mut new_bytes,
                )
            };
            without_exceptions(t, || Env::in_native(t, call));
        });
        if new_bytes.is_null() {
            return None;
        }
        // SAFETY: the agent hands over a block of that length from `Allocate`.
        unsafe {
            let copy = slice::from_raw_parts(new_bytes, new_length.max(0) as usize).into();
            libc::free(new_bytes.cast());
            Some(copy)
        }
    }
}
