//! The interface through which the JNI calls JVMTI without importing it. `boot` installs the implementation.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use bromo_runtime::{MethodRef, Obj, Thread, Value};

use super::FieldId;
use super::state::STATE;

/// What the JNI needs of JVMTI, which is built on it.
pub(crate) trait ToolInterface: Sync {
    /// `GetEnv`, if `version` is one of that interface's.
    fn new_environment(&self, version: i32) -> Option<*const c_void>;

    /// Those that agents have set for native methods, in the order in which their transformers run.
    fn native_prefixes(&self) -> Vec<Vec<u8>>;

    /// C is about to read a field, or to write `value` to it, while there is a debugger.
    fn will_access(&self, t: &Thread, field: FieldId, object: Option<Obj>, value: Option<Value>);

    fn stage(&self) -> Stage;

    /// Looks for the body of a native method in the agents' libraries.
    fn find_in_agents(&self, t: &Thread, symbol: &CStr) -> Option<*const ()>;

    /// Gives the function that a native method is to have, which agents may choose.
    fn will_bind(&self, t: &Thread, method: MethodRef, function: *const ()) -> *const ();
}

/// How far the VM's start has come. Before the last stage, only agents and the JDK's libraries use the JNI.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    /// There is no `JNIEnv` yet.
    LoadingAgents,
    /// There is no system class loader yet.
    Booting,
    Running,
}

pub(crate) struct Tools(OnceLock<&'static dyn ToolInterface>);

impl Tools {
    pub const fn new() -> Tools {
        Tools(OnceLock::new())
    }
}

pub(super) fn set(tools: &'static dyn ToolInterface) {
    STATE.tools.0.get_or_init(|| tools);
}

pub(super) fn tools() -> &'static dyn ToolInterface {
    *STATE.tools.0.get().expect("it is set before any C code runs")
}
