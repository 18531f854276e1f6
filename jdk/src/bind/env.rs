//! A thread's `JNIEnv`, and the transitions between the native state and the VM.
//!
//! A thread in the native state counts as stopped, so the collector may move objects while C code runs. C therefore
//! holds only handles, and each JNI function goes back into the VM, waiting for a safepoint to end, before it reads
//! one. A suspended thread stays there until it is resumed.

#![expect(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use bromo_runtime::memory::Address;
use bromo_runtime::object::RawRef;
use bromo_runtime::thread::HandleMark;
use bromo_runtime::{JResult, Obj, Thread, Value};

use super::locals::{self, Locals};
use super::state::STATE;

/// A `jobject`: the cell of a local, global or weak handle.
pub(crate) type JObject = *mut RawRef;

/// An entry in a table of C functions.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Function(pub *const ());

// SAFETY: it is the address of code.
unsafe impl Send for Function {}

// SAFETY: as above.
unsafe impl Sync for Function {}

/// The function table of every `JNIEnv`.
pub(crate) struct JniFunctions(OnceLock<Box<[AtomicPtr<()>]>>);

impl JniFunctions {
    pub const fn new() -> JniFunctions {
        JniFunctions(OnceLock::new())
    }
}

/// `jni` depends on this module, so it installs its table here at start-up.
pub(crate) fn set_functions(functions: Vec<Function>) {
    STATE
        .jni_functions
        .0
        .get_or_init(|| functions.iter().map(|function| AtomicPtr::new(function.0.cast_mut())).collect());
}

#[inline]
fn table() -> &'static [AtomicPtr<()>] {
    STATE.jni_functions.0.get().expect("they are set before any C code runs")
}

pub(crate) fn functions() -> Vec<Function> {
    table().iter().map(|slot| Function(slot.load(Ordering::Acquire))).collect()
}

/// An agent replaces the start of the table, while other threads may call through it.
pub(crate) fn replace_functions(functions: &[Function]) {
    for (slot, function) in table().iter().zip(functions) {
        slot.store(function.0.cast_mut(), Ordering::Release);
    }
}

#[repr(C)]
pub(crate) struct Env {
    functions: Cell<*const Function>,
    /// Null unless C code may be running on this OS thread as a Java thread.
    thread: Cell<*const Thread>,
    pub locals: ManuallyDrop<RefCell<Locals>>,
}

thread_local! {
    // It has no destructor, because C code detaches threads from destructors of its own.
    static ENV: Env = const {
        Env {
            functions: Cell::new(ptr::null()),
            thread: Cell::new(ptr::null()),
            locals: ManuallyDrop::new(RefCell::new(Locals::new())),
        }
    };
}

/// What a call from C has to put back when it returns.
pub(crate) struct Call<'t> {
    handles: HandleMark,
    pending: Option<Obj<'t>>,
}

/// What an [`Env`] was before C code was entered.
pub(crate) struct Outer {
    thread: *const Thread,
    locals: locals::Outer,
}

impl Env {
    #[inline]
    pub fn current() -> &'static Env {
        // SAFETY: it lasts as long as its OS thread, which the reference cannot leave, as `Env` is not `Sync`.
        unsafe { &*ENV.with(ptr::from_ref) }
    }

    /// Runs C code in the native state. Its local references last until the end of the caller's scope.
    #[inline]
    pub fn in_native<R>(t: &Thread, work: impl FnOnce(&Env) -> R) -> R {
        let env = Env::current();
        // SAFETY: only `work` runs in between, and it reaches the heap through the JNI.
        unsafe {
            let outer = env.enter_native(t);
            let result = work(env);
            env.leave_native(outer);
            result
        }
    }

    /// # Safety
    /// `t` must last, and the heap be left to the JNI, until [`Env::leave_native`].
    #[inline]
    pub(crate) unsafe fn enter_native(&self, t: &Thread) -> Outer {
        self.functions.set(table().as_ptr().cast());
        let outer = Outer { thread: self.thread.replace(t), locals: self.locals.borrow_mut().enter(t) };
        // SAFETY: the caller's promise.
        unsafe { self.leave_vm() };
        outer
    }

    /// # Safety
    /// `outer` must come from the newest [`Env::enter_native`].
    #[inline]
    pub(crate) unsafe fn leave_native(&self, outer: Outer) {
        // SAFETY: the thread was set on entry.
        unsafe { self.enter_vm() };
        self.thread.set(outer.thread);
        self.locals.borrow_mut().leave(outer.locals);
    }

    pub fn is_attached(&self) -> bool {
        !self.thread.get().is_null()
    }

    /// # Safety
    /// The caller must have been called by C code that runs as a Java thread.
    #[inline]
    pub unsafe fn thread(&self) -> &Thread {
        // SAFETY: the caller's promise.
        unsafe { &*self.thread.get() }
    }

    #[inline]
    unsafe fn enter_vm(&self) -> &Thread {
        // SAFETY: the caller's promise.
        let t = unsafe { self.thread() };
        t.start_running();
        t.hold_if_suspended();
        t
    }

    #[inline]
    unsafe fn leave_vm(&self) {
        // SAFETY: the caller goes on to C.
        unsafe { self.thread().stop_running() };
    }

    /// Runs `work` for C code, and keeps the handles that it makes.
    ///
    /// # Safety
    /// As for [`Env::thread`].
    #[inline]
    pub unsafe fn in_vm<R>(&self, work: impl FnOnce(&Thread) -> R) -> R {
        // SAFETY: the caller's promise.
        unsafe {
            let result = work(self.enter_vm());
            self.leave_vm();
            result
        }
    }

    /// Enters the VM. An exception that C has left pending is set aside, so that Java code can run.
    ///
    /// # Safety
    /// As for [`Env::thread`].
    pub unsafe fn begin_call(&self) -> Call<'_> {
        // SAFETY: the caller's promise.
        let t = unsafe { self.enter_vm() };
        Call { handles: t.handle_mark(), pending: t.take_exception() }
    }

    /// Releases the call's handles and leaves the VM. Gives the bits of the result, or a local reference.
    ///
    /// # Safety
    /// No handle that was made since `call` may be used again.
    pub unsafe fn end_call(&self, call: Call, result: JResult<Value>) -> u64 {
        // SAFETY: the caller's promise; nothing collects between the release and the new handle.
        unsafe {
            let t = self.thread();
            if let Some(pending) = call.pending
                && !t.has_exception()
            {
                let _still_pending = t.throw(pending);
            }
            let mut bits = result.as_ref().map_or(0, |value| value.bits_unchecked());
            t.release_handles(call.handles);
            if let Ok(Value::Ref(_)) = result {
                bits = self.new_local(RawRef(bits as u32)) as u64;
            }
            self.leave_vm();
            bits
        }
    }

    /// # Safety
    /// The reference must be current or null, and the thread must be running.
    #[inline]
    pub(crate) unsafe fn new_local(&self, object: RawRef) -> JObject {
        // SAFETY: the caller's promise.
        unsafe { self.locals.borrow_mut().add(self.thread(), object) }
    }
}

/// A new strong handle to the object of a `jobject`.
///
/// # Safety
/// It must be null or valid.
#[inline]
pub(crate) unsafe fn resolve(t: &Thread, object: JObject) -> Option<Obj<'_>> {
    // SAFETY: the caller's promise.
    unsafe { t.handle_unchecked(load(t, object)) }
}

/// What a `jobject` holds now. It may be a weak global, so the load goes through the barrier.
///
/// # Safety
/// It must be null or valid, and the thread must be running.
#[inline]
pub(crate) unsafe fn load(t: &Thread, object: JObject) -> RawRef {
    // SAFETY: the caller's promise.
    if object.is_null() { RawRef::NULL } else { unsafe { t.barrier().load_handle(Address::of(object)) } }
}
