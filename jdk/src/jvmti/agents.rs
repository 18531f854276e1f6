//! Agents' libraries: loading them at the start or by attach, and telling them of the VM's end.

use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{mem, ptr};

use bromo_runtime::Thread;
use parking_lot::{Mutex, ReentrantMutex};

use super::classes::unloading;
use super::events::{self, Event};
use super::heap;
use super::phase::{self, Phase};
use super::state::STATE;
use crate::bind::env::Env;
use crate::config::{Agent, AgentLibrary, LateAgents, Release, config};
use crate::jni::link::open_with_jdk_libraries;
use crate::jni::{self, Vm};
use crate::natives::lang::thread_events;
use crate::os::Library;

const ON_LOAD: &CStr = c"Agent_OnLoad";
/// The entry point of a library for `-Xrun` that is older than JVMTI.
const OLD_ON_LOAD: &CStr = c"JVM_OnLoad";

pub(crate) struct Agents {
    /// In the order of loading, and once for each time. None is ever closed.
    loaded: Mutex<Vec<&'static Library>>,
    /// Held by the thread that ends the VM, and set once it has begun.
    ending: ReentrantMutex<Cell<bool>>,
}

impl Agents {
    pub const fn new() -> Agents {
        Agents { loaded: Mutex::new(Vec::new()), ending: ReentrantMutex::new(Cell::new(false)) }
    }
}

/// A name stands for the JDK's library, or else for one that the dynamic loader finds.
fn open(t: &Thread, library: &AgentLibrary) -> Result<Library, String> {
    if !library.is_named(AgentLibrary::INSTRUMENT) {
        unloading::keep_stale_ids();
    }
    let (path, place) = match library {
        AgentLibrary::Path(path) => (path.clone(), "in absolute path"),
        AgentLibrary::Name(name) => {
            let file = format!("lib{name}.so");
            let own = config().home.lib().join(&file);
            (if own.exists() { own } else { file.into() }, "on the library path")
        }
    };
    let path = CString::new(path.into_os_string().into_vec()).map_err(|error| error.to_string())?;
    // Its constructors may look for the VM.
    jni::publish(t.runtime());
    let opened = t.scope(|t| Env::in_native(t, |_| open_with_jdk_libraries(&path)));
    opened.map_err(|reason| format!("Could not find agent library {library} {place}, with error: {reason}"))
}

/// Gives what the entry point returns, or the reason that it could not be called.
fn enter(t: &Thread, library: Library, entry: &CStr, options: Option<&[u8]>) -> Result<i32, String> {
    type Entry = unsafe extern "C" fn(&Vm, *mut c_char, *mut c_void) -> i32;
    let function =
        library.find(entry).ok_or_else(|| format!("it has no function {}", entry.to_string_lossy()))?;
    // Agents keep this pointer, and write through it.
    let options = options.map_or(ptr::null_mut(), |options| [options, b"\0"].concat().leak().as_mut_ptr());
    let vm = jni::publish(t.runtime());
    // SAFETY: all entry points have this signature.
    let call = |_: &Env| unsafe {
        mem::transmute::<*const (), Entry>(function)(vm, options.cast(), ptr::null_mut())
    };
    let status = t.scope(|t| {
        let status = Env::in_native(t, call);
        t.take_exception();
        status
    });
    if status == jni::OK {
        STATE.agents.loaded.lock().push(Box::leak(Box::new(library)));
    }
    Ok(status)
}

/// Enters the library of an agent of the command line, if `entry` is the entry point that it is to have.
fn start(t: &Thread, agent: &Agent, entry: &CStr) -> Result<(), String> {
    let library = open(t, &agent.library)?;
    let is_old = agent.is_from_xrun && library.find(OLD_ON_LOAD).is_some();
    if is_old != (entry == OLD_ON_LOAD) {
        return Ok(());
    }
    let reason = match enter(t, library, entry, agent.options.as_deref().map(str::as_bytes)) {
        Ok(jni::OK) => return Ok(()),
        Ok(status) => format!("{} returned {status}", entry.to_string_lossy()),
        Err(reason) => reason,
    };
    Err(format!("the agent {agent} cannot be loaded: {reason}"))
}

fn start_each<'a>(t: &Thread, mut agents: impl Iterator<Item = &'a Agent>, entry: &CStr) -> bool {
    let started = agents.try_for_each(|agent| start(t, agent, entry));
    if let Err(failure) = &started {
        bromo_runtime::complain!("Error occurred during initialization of VM\n{failure}");
    }
    started.is_ok()
}

/// Lets the agents of the command line prepare, before any class is loaded. It fails with the cause reported.
pub fn load(t: &Thread) -> bool {
    start_each(t, config().settings.agents.iter(), ON_LOAD)
}

/// As [`load`], for the libraries that have `JVM_OnLoad`, which runs once the class library is up.
pub fn load_old(t: &Thread) -> bool {
    start_each(t, config().settings.agents.iter().filter(|agent| agent.is_from_xrun), OLD_ON_LOAD)
}

/// Gives what `Agent_OnAttach` returns, or the reason that it could not be called.
pub fn attach(t: &Thread, name: &[u8], is_path: bool, options: &[u8]) -> Result<i32, String> {
    let name = if is_path {
        AgentLibrary::Path(OsStr::from_bytes(name).into())
    } else {
        AgentLibrary::Name(String::from_utf8_lossy(name).into())
    };
    let library = open(t, &name)?;
    t.blocking(crate::sharing::ahead::end_and_wait);
    let is_new = !STATE.agents.loaded.lock().iter().any(|loaded| loaded.handle() == library.handle());
    // For an agent in Java, the class library warns.
    let warns = Release::current() >= Release::Jdk21 && config().settings.late_agents == LateAgents::Warn;
    if warns && is_new && !name.is_named(AgentLibrary::INSTRUMENT) {
        bromo_runtime::complain!(
            "WARNING: A JVM TI agent has been loaded dynamically ({name})\n\
             WARNING: Run with -XX:+EnableDynamicAgentLoading to allow that without a warning"
        );
    }
    enter(t, library, c"Agent_OnAttach", Some(options))
        .map_err(|reason| format!("{name} cannot be loaded: {reason}"))
}

/// A native method may be in an agent's library.
pub(super) fn find_symbol(t: &Thread, symbol: &CStr) -> Option<*const ()> {
    let loaded = STATE.agents.loaded.lock().clone();
    if loaded.is_empty() {
        None
    } else {
        t.blocking(|| loaded.iter().find_map(|library| library.find(symbol)))
    }
}

/// Posts `VMDeath`, begins the dead phase and calls each `Agent_OnUnload`. A second thread waits for the first.
pub fn end(t: &Thread) {
    type OnUnload = unsafe extern "C" fn(&Vm);
    if !super::environment::any_was_made() && STATE.agents.loaded.lock().is_empty() {
        return;
    }
    let has_begun = t.suspendable(|| STATE.agents.ending.lock());
    if has_begun.replace(true) {
        return;
    }
    thread_events::will_end(t);
    heap::collection::post_all_freed(t);
    // SAFETY: the agent vouches for its callback.
    events::post(t, Event::VmDeath, |callback, env, jni, _| unsafe {
        callback.cast::<phase::Plain>()(env, jni)
    });
    phase::advance(t, Phase::Dead);
    let (vm, loaded) = (jni::publish(t.runtime()), STATE.agents.loaded.lock().clone());
    for function in loaded.iter().filter_map(|library| library.find(c"Agent_OnUnload")) {
        // SAFETY: JVMTI gives it this signature.
        t.scope(|t| Env::in_native(t, |_| unsafe { mem::transmute::<*const (), OnUnload>(function)(vm) }));
    }
}

pub fn want_data_dump() -> bool {
    events::is_enabled(Event::DataDumpRequest)
}

/// The operator asks, by `SIGQUIT` or by attach.
pub fn request_data_dump(t: &Thread) {
    type OnRequest = unsafe extern "C" fn(&super::environment::Environment);
    // SAFETY: the agent vouches for its callback.
    events::post(t, Event::DataDumpRequest, |callback, env, _, _| unsafe {
        callback.cast::<OnRequest>()(env)
    });
}
