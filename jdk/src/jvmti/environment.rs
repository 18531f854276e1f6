//! A `jvmtiEnv`: its capabilities, its storage and its prefixes for native methods.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;

use parking_lot::{Mutex, RwLock};

use super::events::Events;
use super::pointers::{Array, Out, Reference, Text};
use super::state::STATE;
use super::{Error, Outcome, in_scope, table};
use crate::sharing::ahead;

/// The environments that have not been disposed of.
pub(crate) struct Environments {
    /// Oldest first. None is freed, since another thread may be in one of its callbacks.
    all: RwLock<Vec<&'static Environment>>,
}

impl Environments {
    pub const fn new() -> Environments {
        Environments { all: RwLock::new(Vec::new()) }
    }
}

/// The interface's major version is the JDK's release.
fn newest_version() -> i32 {
    0x3000_0000 | i32::from(crate::config::Release::current().feature()) << 16
}

/// A `jvmtiCapabilities`: one bit for each, in the order of the specification.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct Capabilities(u128);

pub const REDEFINE: u128 = 1 << 9;
const KEEP_METHOD_ORDER: u128 = 1 << 15;
const REDEFINE_ANY: u128 = 1 << 21;
const SET_PREFIX: u128 = 1 << 36;
pub const RETRANSFORM: u128 = 1 << 37;
const RETRANSFORM_ANY: u128 = 1 << 38;
const POTENTIAL: u128 =
    REDEFINE | KEEP_METHOD_ORDER | REDEFINE_ANY | SET_PREFIX | RETRANSFORM | RETRANSFORM_ANY;

#[repr(C)]
pub struct Environment {
    functions: &'static table::Functions,
    pub(super) state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub capabilities: u128,
    pub events: Events,
    storage: usize,
    prefixes: Vec<Vec<u8>>,
}

thread_local! {
    /// By the address of the environment.
    static THREAD_STORAGE: RefCell<BTreeMap<usize, usize>> = const { RefCell::new(BTreeMap::new()) };
}

/// `GetEnv`, if `version` is one of this interface's.
pub(crate) fn new_environment(version: i32) -> Option<*const c_void> {
    const FIRST: i32 = 0x3001_0000;
    const MICRO: i32 = 0xff;
    if !(FIRST..=newest_version() | MICRO).contains(&version) {
        return None;
    }
    ahead::end();
    let env = Box::leak(Box::new(Environment { functions: table::functions(), state: Mutex::default() }));
    STATE.environments.all.write().push(env);
    Some(ptr::from_ref(env).cast())
}

pub fn all() -> Vec<&'static Environment> {
    STATE.environments.all.read().clone()
}

/// In the order in which their transformers run.
pub fn native_prefixes() -> Vec<Vec<u8>> {
    let mut environments = all();
    environments.sort_by_key(|env| env.require(RETRANSFORM).is_ok());
    environments.iter().flat_map(|env| env.state.lock().prefixes.clone()).collect()
}

impl Environment {
    pub fn require(&self, capability: u128) -> Outcome {
        if self.state.lock().capabilities & capability == 0 {
            return Err(Error::MUST_POSSESS_CAPABILITY);
        }
        Ok(())
    }

    fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }
}

pub extern "C" fn dispose(env: &Environment) -> Outcome {
    STATE.environments.all.write().retain(|&other| !ptr::eq(other, env));
    Ok(())
}

pub extern "C" fn version(_: &Environment, result: Out<i32>) -> Outcome {
    result.set(newest_version())
}

pub extern "C" fn potential_capabilities(_: &Environment, result: Out<Capabilities>) -> Outcome {
    result.set(Capabilities(POTENTIAL))
}

pub extern "C" fn capabilities(env: &Environment, result: Out<Capabilities>) -> Outcome {
    result.set(Capabilities(env.state.lock().capabilities))
}

pub extern "C" fn add_capabilities(env: &Environment, wanted: Option<&Capabilities>) -> Outcome {
    let wanted = wanted.ok_or(Error::NULL_POINTER)?.0;
    if wanted & !POTENTIAL != 0 {
        return Err(Error::unimplemented(&format!("capability {}", (wanted & !POTENTIAL).trailing_zeros())));
    }
    env.state.lock().capabilities |= wanted;
    Ok(())
}

pub extern "C" fn relinquish_capabilities(env: &Environment, unwanted: Option<&Capabilities>) -> Outcome {
    env.state.lock().capabilities &= !unwanted.ok_or(Error::NULL_POINTER)?.0;
    Ok(())
}

pub extern "C" fn storage(env: &Environment, result: Out<usize>) -> Outcome {
    result.set(env.state.lock().storage)
}

pub extern "C" fn set_storage(env: &Environment, value: usize) -> Outcome {
    env.state.lock().storage = value;
    Ok(())
}

fn with_thread_storage<T>(
    thread: Reference,
    work: impl FnOnce(&mut BTreeMap<usize, usize>) -> T,
) -> Outcome<T> {
    if !thread.is_null() && !in_scope(|t| Ok(thread.get(t) == t.object()))? {
        return Err(Error::unimplemented("local storage of another thread"));
    }
    // C code may run Java code from a destructor of its own, after ours.
    THREAD_STORAGE.try_with(|storage| work(&mut storage.borrow_mut())).map_err(|_| Error::WRONG_PHASE)
}

pub extern "C" fn thread_storage(env: &Environment, thread: Reference, result: Out<usize>) -> Outcome {
    result.set(with_thread_storage(thread, |storage| storage.get(&env.address()).copied().unwrap_or(0))?)
}

pub extern "C" fn set_thread_storage(env: &Environment, thread: Reference, value: usize) -> Outcome {
    with_thread_storage(thread, |storage| storage.insert(env.address(), value)).map(drop)
}

pub extern "C" fn set_prefix(env: &Environment, prefix: Text) -> Outcome {
    env.require(SET_PREFIX)?;
    env.state.lock().prefixes = prefix.bytes().into_iter().map(Vec::from).collect();
    Ok(())
}

pub unsafe extern "C" fn set_prefixes(env: &Environment, count: i32, prefixes: Array<Text>) -> Outcome {
    env.require(SET_PREFIX)?;
    // SAFETY: C passes the array with its length.
    let prefixes = if count == 0 { &[] } else { unsafe { prefixes.get(count)? } };
    let prefixes = prefixes.iter().map(|prefix| prefix.bytes().map(Vec::from)).collect::<Outcome<_>>()?;
    env.state.lock().prefixes = prefixes;
    Ok(())
}
