//! A `jvmtiEnv`: its life, its storage and its prefixes for native methods.

use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use parking_lot::{Mutex, RwLock};

use super::capabilities::{Capabilities, Capability};
use super::events::{self, Choices};
use super::pointers::{Array, Out, Text};
use super::state::STATE;
use super::{Error, Outcome, enter, execution, heap, phase, table, threads};
use crate::config::{AgentLibrary, config};
use crate::sharing::ahead;

/// The environments that have not been disposed of.
pub(crate) struct Environments {
    /// Oldest first. None is freed, since another thread may be in one of its callbacks.
    all: RwLock<Vec<&'static Environment>>,
    any_was_made: AtomicBool,
}

impl Environments {
    pub const fn new() -> Environments {
        Environments { all: RwLock::new(Vec::new()), any_was_made: AtomicBool::new(false) }
    }
}

/// The interface's major version is the JDK's release.
fn newest_version() -> i32 {
    0x3000_0000 | i32::from(crate::config::Release::current().feature()) << 16
}

#[repr(C)]
pub struct Environment {
    /// C reads this at each call.
    functions: AtomicPtr<table::Functions>,
    pub(super) state: Mutex<State>,
    pub(super) threads: threads::PerEnvironment,
    pub(super) heap: heap::PerEnvironment,
}

/// Its lock is never held across a safepoint or a callback.
#[derive(Default)]
pub struct State {
    pub capabilities: Capabilities,
    pub events: Choices,
    storage: usize,
    prefixes: Vec<Vec<u8>>,
}

/// `GetEnv`, if `version` is one of this interface's.
pub(crate) fn new_environment(version: i32) -> Option<*const c_void> {
    const FIRST: i32 = 0x3001_0000;
    const MICRO: i32 = 0xff;
    if !(FIRST..=newest_version() | MICRO).contains(&version) {
        return None;
    }
    // The debugger's agent makes several environments, and is no cause to end.
    if !config().settings.agents.iter().any(|agent| agent.library.is_named(AgentLibrary::DEBUGGER)) {
        ahead::end_and_wait();
    }
    STATE.environments.any_was_made.store(true, Ordering::Relaxed);
    let env = Box::leak(Box::new(Environment {
        functions: AtomicPtr::new(ptr::from_ref(table::functions()).cast_mut()),
        state: Mutex::default(),
        threads: Default::default(),
        heap: Default::default(),
    }));
    STATE.environments.all.write().push(env);
    Some(ptr::from_ref(env).cast())
}

pub fn any_was_made() -> bool {
    STATE.environments.any_was_made.load(Ordering::Relaxed)
}

pub fn all() -> Vec<&'static Environment> {
    STATE.environments.all.read().clone()
}

/// In the order in which their transformers run.
pub fn native_prefixes() -> Vec<Vec<u8>> {
    let mut environments = all();
    environments.sort_by_key(|env| env.has(Capability::RetransformClasses));
    environments.iter().flat_map(|env| env.state.lock().prefixes.clone()).collect()
}

impl Environment {
    pub fn has(&self, capability: Capability) -> bool {
        self.state.lock().capabilities.contains(capability)
    }

    pub fn require(&self, capability: Capability) -> Outcome {
        if self.has(capability) { Ok(()) } else { Err(Error::MUST_POSSESS_CAPABILITY) }
    }

    /// It names the environment for good, since none is freed.
    pub fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}

pub extern "C" fn dispose(env: &Environment) -> Outcome {
    enter(phase::ANY, |t| {
        env.functions.store(ptr::from_ref(table::refusals()).cast_mut(), Ordering::Release);
        STATE.environments.all.write().retain(|&other| !ptr::eq(other, env));
        *env.state.lock() = State::default();
        execution::dispose(t, env);
        threads::dispose(t, env);
        heap::dispose(t, env);
        events::refresh(t);
        Ok(())
    })
}

pub extern "C" fn version(_: &Environment, result: Out<i32>) -> Outcome {
    result.set(newest_version())
}

pub extern "C" fn storage(env: &Environment, result: Out<usize>) -> Outcome {
    result.set(env.state.lock().storage)
}

pub extern "C" fn set_storage(env: &Environment, value: usize) -> Outcome {
    env.state.lock().storage = value;
    Ok(())
}

pub extern "C" fn set_prefix(env: &Environment, prefix: Text) -> Outcome {
    env.require(Capability::SetNativeMethodPrefix)?;
    env.state.lock().prefixes = prefix.bytes().into_iter().map(Vec::from).collect();
    Ok(())
}

pub unsafe extern "C" fn set_prefixes(env: &Environment, count: i32, prefixes: Array<Text>) -> Outcome {
    env.require(Capability::SetNativeMethodPrefix)?;
    // SAFETY: C passes the array with its length.
    let prefixes = if count == 0 { &[] } else { unsafe { prefixes.get(count)? } };
    let prefixes = prefixes.iter().map(|prefix| prefix.bytes().map(Vec::from)).collect::<Outcome<_>>()?;
    env.state.lock().prefixes = prefixes;
    Ok(())
}
