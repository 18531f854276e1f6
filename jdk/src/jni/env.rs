//! A thread's `JNIEnv`, and the passage between C and the VM.

use std::cell::Cell;
use std::ptr;

use bromo_runtime::memory::Address;
use bromo_runtime::object::{RawRef, raw};
use bromo_runtime::thread::HandleMark;
use bromo_runtime::{JResult, Obj, Thread, Value};

/// A `jobject`: the cell of a local, global or weak handle.
pub(crate) type JObject = *mut RawRef;

#[repr(C)]
pub(crate) struct Env {
    thread: Cell<*const Thread>,
}

/// What a call from C has to put back when it returns.
pub(crate) struct Call<'t> {
    handles: HandleMark,
    pending: Option<Obj<'t>>,
}

impl Env {
    pub unsafe fn thread(&self) -> &Thread {
        // SAFETY: the caller's promise.
        unsafe { &*self.thread.get() }
    }

    pub unsafe fn begin_call(&self) -> Call<'_> {
        // SAFETY: the caller's promise.
        let t = unsafe { self.thread() };
        t.start_running();
        Call { handles: t.handle_mark(), pending: t.take_exception() }
    }

    pub unsafe fn end_call(&self, call: Call, result: JResult<Value>) -> u64 {
        // SAFETY: the caller's promise.
        unsafe {
            let t = self.thread();
            if let Some(pending) = call.pending.filter(|_| !t.has_exception()) {
                let _still_pending = t.throw(pending);
            }
            let mut bits = result.as_ref().map_or(0, |value| value.bits_unchecked());
            t.release_handles(call.handles);
            if let Ok(Value::Ref(_)) = result {
                bits = t.handle_unchecked(RawRef(bits as u32)).map_or(ptr::null_mut(), Obj::cell) as u64;
            }
            t.stop_running();
            bits
        }
    }
}

pub(crate) unsafe fn resolve(t: &Thread, object: JObject) -> Option<Obj<'_>> {
    // SAFETY: the caller's promise.
    if object.is_null() { None } else { unsafe { t.handle_unchecked(raw::load(Address::of(object))) } }
}
