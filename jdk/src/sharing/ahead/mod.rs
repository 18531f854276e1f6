//! Preloading: a second thread loads, decodes and resolves what the program's last run has needed of `java.base`.
//!
//! It initialises nothing. Only an agent, a log, or a question about what is loaded can see it.
//!
//! The runtime keeps a journal of that work, which is saved as a *plan* when the first run ends. Later runs replay
//! the plan beside the main thread, through the ordinary loading and resolution, and whichever thread comes first
//! does each step. So a stale plan costs only time: the replay stops at the first step that fails.

mod cache;
mod plan;

use std::ffi::OsStr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bromo_runtime::metadata::{Chore, loading};
use bromo_runtime::{ClassRef, JResult, Runtime, Thread, c_heap};
use parking_lot::Mutex;

use self::cache::Slot;
use self::plan::Step;
use crate::config::{AgentLibrary, config};
use crate::os::thread::os_thread;

/// The limit on a journal's length. A large application needs about half of it.
const MAX_JOURNAL_LENGTH: usize = 100_000;

struct Ahead {
    runtime: &'static Runtime,
    slot: Slot,
    /// How many chores the plan in the slot has, if there is one.
    planned: Option<usize>,
    has_ended: AtomicBool,
    /// Held by the thread that follows the plan.
    replaying: Mutex<()>,
    /// This run's chores, once it has ended.
    done: Mutex<Vec<(ClassRef, Chore)>>,
}

/// This module's state. It is empty unless the cache is in use.
static AHEAD: OnceLock<Ahead> = OnceLock::new();

fn is_wanted(runtime: &Runtime) -> bool {
    let settings = &config().settings;
    // The debugger's agent shows a class only once it is prepared, which the program's own threads do.
    let is_watched = settings.agents.iter().any(|agent| !agent.library.is_named(AgentLibrary::DEBUGGER))
        || runtime.active_observer().is_some() && !runtime.is_debuggable()
        || tracing::enabled!(target: "class", tracing::Level::INFO);
    let has_spare_processor = crate::os::machine::processors().get() > 1;
    !settings.disable_cache && !is_watched && has_spare_processor
}

/// Follows the program's plan, if it has one, and records what this run does. No module of the JDK may be patched,
/// and the agents of the command line must be loaded, since they decide how methods are decoded.
pub fn begin(runtime: &'static Runtime, main_name: &OsStr) {
    if !is_wanted(runtime) {
        return;
    }
    let Some(slot) = Slot::of(config(), main_name) else { return };
    let plan = slot.read();
    let planned = plan.as_deref().map(plan::length);
    let ahead = AHEAD.get_or_init(|| Ahead {
        runtime,
        slot,
        planned,
        has_ended: false.into(),
        replaying: Mutex::default(),
        done: Mutex::default(),
    });
    runtime.open_journal(MAX_JOURNAL_LENGTH);
    let Some(plan) = plan else { return };
    let work = move || {
        c_heap::prefer_huge_pages();
        let _replaying = ahead.replaying.lock();
        let Ok(t) = Thread::attach(runtime, 1 << 20, Default::default()) else { return };
        if ahead.replay(&t, &plan).is_err() {
            t.take_exception();
        }
    };
    // Without the thread, the program does the work itself.
    let _may_fail = os_thread(0).name("Start-up".into()).spawn(work);
}

impl Ahead {
    fn replay(&self, t: &Thread, plan: &[u8]) -> JResult<()> {
        let mut classes = Vec::new();
        for step in plan::steps(plan).take_while(|_| !self.has_ended.load(Relaxed)) {
            match step {
                Step::Load(name) => {
                    classes.push(loading::try_load_class(t, self.runtime.boot_loader(), name)?)
                }
                Step::Do(class, chore) => match classes.get(class.index()) {
                    Some(Some(class)) => class.do_chore(t, chore)?,
                    _ => break,
                },
            }
            t.safepoint();
        }
        Ok(())
    }
}

/// Stops the replay and the recording, because an agent or a count of classes could see them from now on.
/// Later runs preload only up to this point.
pub fn end() {
    if let Some(ahead) = AHEAD.get() {
        ahead.has_ended.store(true, Relaxed);
        ahead.done.lock().extend(ahead.runtime.close_journal());
    }
}

/// As [`end`], and waits for the step that is under way, which no agent would hear of. The caller must not be running.
pub fn end_and_wait() {
    end();
    if let Some(ahead) = AHEAD.get() {
        drop(ahead.replaying.lock());
    }
}

/// For the end of the process.
pub fn save() {
    end();
    let Some(ahead) = AHEAD.get() else { return };
    let done = std::mem::take(&mut *ahead.done.lock());
    // A cache that cannot be written only costs time.
    let _may_fail = match ahead.planned {
        None if !done.is_empty() => ahead.slot.write(&plan::encode(&done)),
        // The program has grown. This record mixes two threads' orders, so the next run makes the new plan.
        Some(planned) if done.len() > planned + planned / 4 => ahead.slot.clear(),
        _ => Ok(()),
    };
}
