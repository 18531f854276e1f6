//! The invocation interface, for programs that make the VM themselves.

use std::ffi::c_void;
use std::{io, ptr};

use bromo_runtime::Runtime;

use super::{launch, signal_dispatcher};
use crate::bind::env::Env;
pub use crate::jni::invocation::{
    ALREADY_EXISTS, ERROR, INVALID, OK, Vm, WRONG_VERSION, attach_until_exit, check_arguments, created_vms,
    current, destroy_current, is_supported,
};
use crate::jni::invocation::{close, leave_to_c, publish};
use crate::jvmti::agents;
pub use crate::jvmti::async_trace::{CallTrace, get_call_trace};
use crate::natives::lang::lifecycle;
use crate::os::handlers;

/// The results of `JNI_CreateJavaVM`.
pub struct Created {
    pub vm: *const c_void,
    pub env: *const c_void,
}

/// Boots the class library with the current thread as `main`, and leaves that attached.
pub fn create(runtime: &'static Runtime) -> io::Result<Created> {
    signal_dispatcher::start(runtime)?;
    let mask = handlers::unblock_for_java();
    let t = lifecycle::attach(runtime, launch::main_stack_size(), lifecycle::new_control())?;
    publish(runtime);
    let vm = match current() {
        Some(vm) if agents::load(&t) && super::start(&t) => vm,
        _ => {
            close();
            lifecycle::leave(t);
            return Err(io::Error::other("the class library did not start"));
        }
    };
    leave_to_c(t, mask);
    Ok(Created { vm: ptr::from_ref(vm).cast(), env: ptr::from_ref(Env::current()).cast() })
}
