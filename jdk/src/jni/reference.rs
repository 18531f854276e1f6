//! Local, global and weak references, and what can be asked of any object.

use std::ptr;

use bromo_runtime::{ClassRef, Global, Obj, Thread, WeakGlobal, monitor, throw};

use super::{ERROR, OK, status};
use crate::bind::env::{Env, JObject, load};

/// The most local references that C may ask room for at once, as on HotSpot.
const MAX_CAPACITY: i32 = 1 << 16;

pub extern "C" fn ensure_local_capacity(_: &Env, capacity: i32) -> i32 {
    if (0..=MAX_CAPACITY).contains(&capacity) { OK } else { ERROR }
}

pub unsafe extern "C" fn push_local_frame(env: &Env, capacity: i32) -> i32 {
    let status = ensure_local_capacity(env, capacity);
    if status == OK {
        // SAFETY: C calls this on its own thread.
        env.locals.borrow_mut().push_frame(unsafe { env.thread() });
    }
    status
}

pub unsafe extern "C" fn pop_local_frame(env: &Env, result: JObject) -> JObject {
    // SAFETY: C gives up the frame's references, and nothing collects before the result has a new one.
    unsafe {
        env.in_vm(|t| {
            let result = load(t, result);
            env.locals.borrow_mut().pop_frame(t);
            env.new_local(result)
        })
    }
}

pub unsafe extern "C" fn delete_local(env: &Env, object: JObject) {
    // SAFETY: C gives up the reference.
    unsafe { env.in_vm(|t| env.locals.borrow_mut().delete(t, object)) }
}

pub fn new_local_ref<'t>(_: &'t Thread, object: Option<Obj<'t>>) -> Option<Obj<'t>> {
    object
}

pub fn new_global(t: &Thread, object: Option<Obj>) -> JObject {
    object.map_or(ptr::null_mut(), |object| Global::new(t, object).into_cell())
}

pub fn delete_global(t: &Thread, object: JObject) {
    // SAFETY: C gives up the reference.
    drop(unsafe { Global::from_cell(t, object) });
}

pub fn new_weak(t: &Thread, object: Option<Obj>) -> JObject {
    object.map_or(ptr::null_mut(), |object| WeakGlobal::new(t, object).into_cell())
}

pub fn delete_weak(t: &Thread, object: JObject) {
    // SAFETY: C gives up the reference.
    drop(unsafe { WeakGlobal::from_cell(t, object) });
}

/// A `jobjectRefType`.
pub fn kind(t: &Thread, object: JObject) -> i32 {
    const INVALID: i32 = 0;
    const LOCAL: i32 = 1;
    const GLOBAL: i32 = 2;
    const WEAK_GLOBAL: i32 = 3;
    if t.owns_handle(object) {
        LOCAL
    } else if Global::owns(t, object) {
        GLOBAL
    } else if WeakGlobal::owns(t, object) {
        WEAK_GLOBAL
    } else {
        INVALID
    }
}

/// C asks this to learn whether a weak global has been cleared. Loading one does not keep its object alive.
pub fn is_same(t: &Thread, first: JObject, second: JObject) -> bool {
    // SAFETY: C passes valid references.
    unsafe { load(t, first) == load(t, second) }
}

pub fn class_of(_: &Thread, object: Obj) -> ClassRef {
    object.class()
}

pub fn is_instance_of(_: &Thread, object: Option<Obj>, class: ClassRef) -> bool {
    object.is_none_or(|object| object.is_instance_of(class))
}

pub fn monitor_enter(t: &Thread, object: Option<Obj>) -> i32 {
    let Some(object) = object else {
        let _pending = throw::null_pointer(t);
        return ERROR;
    };
    monitor::enter(t, object);
    OK
}

pub fn monitor_exit(t: &Thread, object: Option<Obj>) -> i32 {
    let Some(object) = object else {
        let _pending = throw::null_pointer(t);
        return ERROR;
    };
    status(monitor::exit(t, object))
}

pub fn is_virtual_thread(_: &Thread, object: Option<Obj>) -> bool {
    object.is_some_and(|object| object.class().extends_boot_class("java/lang/BaseVirtualThread"))
}
