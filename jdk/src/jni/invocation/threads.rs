//! Attaching and detaching threads that C has started, and `DestroyJavaVM`.
//!
//! Between its calls an attached thread is in the native state, as if it were in a native method with no Java frame
//! below. It can be detached only in that state.

use super::version::VERSION_1_2;
use super::{ERROR, NO_MEMORY, OK, Vm, close, current, is_supported};
use crate::bind::env::{Env, JObject, Outer, resolve};
use crate::config::config;
use crate::jni::Utf;
use crate::jni::state::STATE;
use crate::natives::lang::{lifecycle, shutdown};
use crate::os::exit;
use crate::os::handlers::{self, Mask};
use crate::os::thread::DEFAULT_STACK;
use bromo_runtime::thread::Attached;
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr;

thread_local! {
    /// Set on a thread that C has attached. As [`Env`], it has no destructor.
    static ATTACHMENT: ManuallyDrop<Cell<Option<(Attached, Outer, Mask)>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Keeps the current thread attached, in the native state, until C detaches it.
pub(crate) fn leave_to_c(t: Attached, mask: Mask) {
    // SAFETY: the thread is boxed, and is kept until `take_attachment` has left the native state.
    let outer = unsafe { Env::current().enter_native(&t) };
    ATTACHMENT.with(|attachment| attachment.set(Some((t, outer, mask))));
}

#[repr(C)]
pub(super) struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: JObject,
}

pub(super) unsafe extern "C" fn attach<const DAEMON: bool>(
    vm: &Vm,
    result: *mut &Env,
    arguments: Option<&AttachArguments>,
) -> i32 {
    let env = Env::current();
    if exit::runs_destructors() || !env.is_attached() && current().is_none() {
        return ERROR;
    }
    if !env.is_attached() {
        let mask = handlers::unblock_for_java();
        let stack_size = config().settings.stack_size.unwrap_or(DEFAULT_STACK);
        let Ok(t) = lifecycle::attach(vm.runtime, stack_size, lifecycle::new_control()) else {
            mask.restore();
            return NO_MEMORY;
        };
        let arguments = arguments.filter(|arguments| is_supported(arguments.version) != 0);
        let adopted = t.scope(|t| {
            // SAFETY: each is null, or else a global reference and a C string.
            let (group, name) = arguments.map_or((None, None), |arguments| unsafe {
                (resolve(t, arguments.group), Utf::new(arguments.name).0)
            });
            lifecycle::adopt(t, group, name.map(|name| name.to_str_lossy()).as_deref(), DAEMON)
        });
        if adopted.is_err() {
            t.take_exception();
            lifecycle::detach(t);
            mask.restore();
            return ERROR;
        }
        leave_to_c(t, mask);
    }
    // SAFETY: C passes room for the result.
    unsafe { result.write(env) };
    OK
}

/// Has the current thread detached when it ends, and attaches it as a daemon if need be. Says whether that has worked.
pub fn attach_until_exit() -> bool {
    extern "C" fn at_exit(_: *mut c_void) {
        if let Some(vm) = current() {
            detach(vm);
        }
    }
    let Some(vm) = current() else { return false };
    // SAFETY: there is room for both results, and the key's value is only there to be other than null.
    unsafe {
        let mut made = 0;
        let key = STATE
            .invocation
            .detach_key
            .get_or_init(|| (libc::pthread_key_create(&mut made, Some(at_exit)) == 0).then_some(made));
        key.is_some_and(|key| libc::pthread_setspecific(key, ptr::from_ref(vm).cast()) == 0)
            && attach::<true>(vm, &mut Env::current(), None) == OK
    }
}

/// Undoes [`leave_to_c`]. Gives `None` if C did not attach the thread, or if it has Java frames.
fn take_attachment() -> Option<(Attached, Mask)> {
    let env = Env::current();
    // SAFETY: the thread is attached. Its own frames do not change while it is in C.
    if !env.is_attached() || unsafe { env.thread() }.frames().next().is_some() {
        return None;
    }
    let (t, outer, mask) = ATTACHMENT.with(|attachment| attachment.take())?;
    // SAFETY: with no Java frame, there is no newer entry to the native state.
    unsafe { env.leave_native(outer) };
    Some((t, mask))
}

pub(super) extern "C" fn detach(_: &Vm) -> i32 {
    // A library's destructor may be waiting for this thread.
    if exit::has_begun() {
        return ERROR;
    }
    if let Some((t, mask)) = take_attachment() {
        lifecycle::detach(t);
        mask.restore();
    }
    if Env::current().is_attached() { ERROR } else { OK }
}

/// Waits for the threads that are not daemons and runs the shutdown hooks. Then `leave` takes the thread out of the VM.
fn shut_down(vm: &Vm, leave: fn(Attached)) -> i32 {
    let arguments =
        AttachArguments { version: VERSION_1_2, name: c"DestroyJavaVM".as_ptr(), group: ptr::null_mut() };
    // SAFETY: there is room for the result, and the name is a C string.
    let status = unsafe { attach::<false>(vm, &mut Env::current(), Some(&arguments)) };
    if status != OK {
        return status;
    }
    let Some((t, mask)) = take_attachment() else { return ERROR };
    t.take_exception();
    shutdown::run_hooks(&t);
    lifecycle::finish(&t);
    leave(t);
    close();
    mask.restore();
    OK
}

pub(super) extern "C" fn destroy(vm: &Vm) -> i32 {
    shut_down(vm, lifecycle::halt)
}

/// `DestroyJavaVM`, for Rust, whose other threads may be in calls that must return. Says whether it could.
pub fn destroy_current() -> bool {
    current().is_some_and(|vm| shut_down(vm, lifecycle::detach) == OK)
}
