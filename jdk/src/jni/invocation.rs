//! The `JavaVM`: the invocation interface, through which threads that C has started take part.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use bromo_runtime::metadata::loading;
use bromo_runtime::thread::Attached;
use bromo_runtime::{ClassRef, JResult, Runtime, Thread};

use super::Utf;
use super::state::STATE;
use super::tools::tools;
pub use super::{ERROR, OK};
use crate::bind::env::{Env, Function, JObject, Outer, resolve};
use crate::bind::{Natives, natives};
use crate::config::{Release, config};
use crate::natives::lang::{lifecycle, shutdown};
use crate::os::exit;
use crate::os::handlers::{self, Mask};
use crate::os::thread::DEFAULT_STACK;

pub(crate) static NATIVES: Natives = natives! {
    export JVM_FindClassFromBootLoader => find_boot_class;
    raw JNI_CreateJavaVM => create_another;
    raw JNI_GetCreatedJavaVMs => created_vms;
    raw JNI_GetDefaultJavaVMInitArgs => check_arguments;
    raw JVM_IsSupportedJNIVersion => is_supported;
};

const DETACHED: i32 = -2;
pub const WRONG_VERSION: i32 = -3;
const NO_MEMORY: i32 = -4;
pub const ALREADY_EXISTS: i32 = -5;
pub const INVALID: i32 = -6;

#[repr(C)]
pub struct Vm {
    functions: &'static [Function; 8],
    runtime: &'static Runtime,
}

static FUNCTIONS: [Function; 8] = [
    Function(ptr::null()),
    Function(ptr::null()),
    Function(ptr::null()),
    Function(destroy as *const ()),
    Function(attach::<false> as *const ()),
    Function(detach as *const ()),
    Function(get_env as *const ()),
    Function(attach::<true> as *const ()),
];

thread_local! {
    /// Set on a thread that C has attached. As [`Env`], it has no destructor.
    static ATTACHMENT: ManuallyDrop<Cell<Option<(Attached, Outer, Mask)>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// The `JavaVM` of this process.
pub(crate) struct Invocation {
    vm: OnceLock<Vm>,
    is_destroyed: AtomicBool,
    /// Its destructor detaches a thread. Unlike one of Rust's, it runs again if another one attaches the thread anew.
    detach_key: OnceLock<Option<libc::pthread_key_t>>,
}

impl Invocation {
    pub const fn new() -> Invocation {
        Invocation { vm: OnceLock::new(), is_destroyed: AtomicBool::new(false), detach_key: OnceLock::new() }
    }
}

/// Makes `runtime` the VM that C code finds. It is called before any C code is entered.
pub(crate) fn publish(runtime: &'static Runtime) -> &'static Vm {
    STATE.invocation.vm.get_or_init(|| Vm { functions: &FUNCTIONS, runtime })
}

/// The VM, from its start until `DestroyJavaVM`.
pub fn current() -> Option<&'static Vm> {
    STATE.invocation.vm.get().filter(|_| !STATE.invocation.is_destroyed.load(Ordering::Acquire))
}

/// From now on, C code finds no VM.
pub(crate) fn close() {
    STATE.invocation.is_destroyed.store(true, Ordering::Release);
}

/// Keeps the current thread attached, in the native state, until C detaches it.
pub(crate) fn leave_to_c(t: Attached, mask: Mask) {
    // SAFETY: the thread is boxed, and is kept until `take_attachment` has left the native state.
    let outer = unsafe { Env::current().enter_native(&t) };
    ATTACHMENT.with(|attachment| attachment.set(Some((t, outer, mask))));
}

/// For the JDK's launchers. A class that is missing is no error.
fn find_boot_class(t: &Thread, name: Utf) -> JResult<Option<ClassRef>> {
    loading::try_load_class(t, crate::natives::lang::loader::loader_of(t, None), name.or_empty())
}

/// The JNI's versions, and the release that each needs.
const VERSIONS: [(i32, Release); 11] = {
    use Release::*;
    [
        (0x1_0001, Jdk17),
        (0x1_0002, Jdk17),
        (0x1_0004, Jdk17),
        (0x1_0006, Jdk17),
        (0x1_0008, Jdk17),
        (9 << 16, Jdk17),
        (10 << 16, Jdk17),
        (19 << 16, Jdk21),
        (20 << 16, Jdk21),
        (21 << 16, Jdk21),
        (24 << 16, Jdk25),
    ]
};

/// Until a JDK has been chosen, those of every release.
fn versions() -> impl Iterator<Item = i32> {
    let release = crate::config::try_config().map(|config| config.home.release());
    VERSIONS.into_iter().filter(move |row| release.is_none_or(|release| row.1 <= release)).map(|row| row.0)
}

pub(super) extern "C" fn version(_: &Env) -> i32 {
    versions().max().unwrap_or_default()
}

pub extern "C" fn is_supported(version: i32) -> u32 {
    versions().any(|known| known == version).into()
}

/// For a library that finds a VM, or else makes one.
extern "C" fn create_another() -> i32 {
    ALREADY_EXISTS
}

/// The arguments begin with their version, and the first had another layout. There are no defaults to fill in.
pub extern "C" fn check_arguments(version: Option<&i32>) -> i32 {
    if version.is_some_and(|&version| version != VERSIONS[0].0 && is_supported(version) != 0) {
        OK
    } else {
        ERROR
    }
}

pub(super) unsafe extern "C" fn get_java_vm(_: &Env, result: *mut Option<&Vm>) -> i32 {
    // SAFETY: C passes room for the result.
    unsafe { result.write(STATE.invocation.vm.get()) };
    OK
}

/// # Safety
/// `buffer` must have room for `room` pointers, and `count` be null or have room for a number.
pub unsafe extern "C" fn created_vms(buffer: *mut &Vm, room: i32, count: *mut i32) -> i32 {
    // SAFETY: C passes room for the results that it wants.
    unsafe {
        if let Some(vm) = current().filter(|_| room > 0) {
            buffer.write(vm);
        }
        if !count.is_null() {
            count.write(current().is_some().into());
        }
    }
    OK
}

unsafe extern "C" fn get_env(_: &Vm, result: *mut *const c_void, version: i32) -> i32 {
    let env = Env::current();
    let (status, interface) = match (env.is_attached() && !exit::runs_destructors(), is_supported(version)) {
        (false, _) => (DETACHED, ptr::null()),
        (true, 0) => {
            tools().new_environment(version).map_or((WRONG_VERSION, ptr::null()), |tools| (OK, tools))
        }
        (true, _) => (OK, ptr::from_ref(env).cast()),
    };
    // SAFETY: C passes room for the result.
    unsafe { result.write(interface) };
    status
}

#[repr(C)]
struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: JObject,
}

unsafe extern "C" fn attach<const DAEMON: bool>(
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
        current().map(|vm| detach(vm));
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

/// Takes the current thread back from C, unless Java code has called that.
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

extern "C" fn detach(_: &Vm) -> i32 {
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
        AttachArguments { version: VERSIONS[1].0, name: c"DestroyJavaVM".as_ptr(), group: ptr::null_mut() };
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

extern "C" fn destroy(vm: &Vm) -> i32 {
    shut_down(vm, lifecycle::halt)
}

/// `DestroyJavaVM`, for Rust, whose other threads may be in calls that must return. Says whether it could.
pub fn destroy_current() -> bool {
    current().is_some_and(|vm| shut_down(vm, lifecycle::detach) == OK)
}
