//! What a Rust program that holds the VM needs of the class library.

use bromo_classfile::Mutf8;
use bromo_runtime::metadata::loading;
use bromo_runtime::{ClassRef, JResult, MethodRef, Obj, Thread, throw};

use super::invocation;
use crate::bind::env::Env;
use crate::bind::known::{class_loader, string, throwable};
use crate::bind::text;
pub use crate::bind::text::{byte_array_class, new_string};
use crate::natives::lang::loader;
use crate::os::fault;

/// Ends the process if a panic passes it. The VM's frames do not survive unwinding, so none may be caught.
struct NoUnwinding;

impl Drop for NoUnwinding {
    fn drop(&mut self) {
        crate::os::crash::print_java_stack();
        crate::os::exit::abort();
    }
}

/// Runs `work` as a Java thread, which any other thread becomes as a daemon. `None` if it cannot.
pub fn with_thread<R>(work: impl for<'t> FnOnce(&'t Thread) -> R) -> Option<R> {
    let env = Env::current();
    invocation::current()?;
    // The VM may itself be calling the host's code, through a subscriber of `tracing` or a panic hook.
    if fault::is_running() {
        return None;
    }
    if !env.is_attached() && (fault::has_current() || !invocation::attach_until_exit()) {
        return None;
    }
    let guard = NoUnwinding;
    // SAFETY: the thread is attached, and in the native state.
    let result = unsafe { env.in_vm(|t| t.scope(work)) };
    std::mem::forget(guard);
    Some(result)
}

/// Runs the program's own code, which may block, and call [`with_thread`].
pub fn outside<R>(t: &Thread, work: impl FnOnce() -> R) -> R {
    Env::in_native(t, |_| work())
}

/// By its binary name, from the system class loader.
pub fn class(t: &Thread, name: &str) -> JResult<ClassRef> {
    let loader = loader::loader_of(t, class_loader::GET_SYSTEM_CLASS_LOADER.call(t, &[])?.obj());
    let name = text::to_internal_name(t, new_string(t, name)?);
    let missing = || {
        throw::named(
            t,
            "java/lang/ClassNotFoundException",
            Some(&name.as_mutf8().to_str_lossy().replace('/', ".")),
            None,
        )
    };
    loading::try_load_class(t, loader, name.as_bytes())?.ok_or_else(missing)
}

/// Also initialises the class.
pub fn method(
    t: &Thread,
    class: ClassRef,
    name: Mutf8,
    descriptor: Mutf8,
    is_static: bool,
) -> JResult<MethodRef> {
    super::call::find(t, class, name, descriptor, is_static)
}

/// Whether it is the boot or the platform loader's.
pub fn is_of_the_jdk(t: &Thread, class: ClassRef) -> bool {
    loader::is_privileged(t, class.loader())
}

pub fn text_of(t: &Thread, object: Obj) -> Option<String> {
    string::CLASS.is(object.class()).then(|| text::to_string(t, object))
}

pub fn is_throwable(class: ClassRef) -> bool {
    class.superclasses().any(|class| throwable::CLASS.is(class))
}
