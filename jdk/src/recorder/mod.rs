//! The VM's half of the flight recorder. The JDK's `jdk.jfr` decides what is recorded and when, and keeps the chunks.
//!
//! Events and the constants that they name gather in the [`Store`]. Java code writes its events into a buffer of its
//! thread first. From the store they go into the current chunk, or stay in memory until they are pushed out.
//!
//! - A constant is encoded when an event first names it, so nothing in the store points at a class or a thread.
//! - An *epoch* is the stretch of events that share their constants: a chunk, or a part of the memory. It ends only
//!   while the world is stopped, and an event that Java code has begun to write is then written again.
//! - No thread passes a safepoint with the store or a buffer locked. The output and the samplers are locked while blocked.

mod commands;
mod constants;
mod destination;
mod events;
mod format;
mod java;
mod options;
mod output;
mod settings;
mod state;
mod store;
mod traces;

use std::sync::atomic::AtomicI32;

use bromo_runtime::{ClassRef, JResult, Runtime, Thread};
use parking_lot::{Mutex, RwLock};

pub(crate) use commands::{Caller, Verb, run, start};
pub(crate) use events::classes::{has_defined, has_loaded, has_unloaded, will_free};
pub(crate) use events::code::{has_compiled, has_deoptimized};
pub(crate) use events::collections::{cycle_ends, pause_begins, pause_ends};
pub(crate) use events::threads::{has_entered, will_contend};
pub(crate) use events::tlabs::{has_supplied, watches_supply};
pub(crate) use java::NATIVES;
pub(crate) use java::members::amend;
pub(crate) use java::registration::{has_initialized, transform, will_initialize};

use crate::natives::lang::activity;
use format::Types;
use settings::Settings;
use state::STATE;
use store::Store;

/// What the recorder needs of the modules above it.
pub(crate) struct Services {
    pub thread_dump: fn(&Thread) -> JResult<String>,
    pub retransform: fn(&Thread, &[ClassRef]) -> Result<(), &'static str>,
}

/// It is made when `jdk.jfr` first turns to the VM.
struct Recorder {
    runtime: &'static Runtime,
    types: &'static Types,
    settings: Settings,
    store: RwLock<Store>,
    /// That of the store's constants, for those who do not lock it.
    epoch: AtomicI32,
    output: Mutex<output::Output>,
    buffers: java::writer::Buffers,
    filters: traces::Filters,
    events: events::Sources,
}

impl Recorder {
    fn new(runtime: &'static Runtime, types: Types) -> Recorder {
        let types = Box::leak(Box::new(types));
        Recorder {
            runtime,
            types,
            settings: Settings::new(types),
            store: RwLock::new(Store::new(types, runtime)),
            epoch: AtomicI32::new(constants::FIRST_EPOCH),
            output: Mutex::default(),
            buffers: Default::default(),
            filters: Default::default(),
            events: Default::default(),
        }
    }
}

#[inline]
fn recorder() -> &'static Recorder {
    STATE.recorder.get().expect("`JVM.registerNatives` comes first")
}

/// The recorder, while a recording runs.
#[inline]
fn recording() -> Option<&'static Recorder> {
    activity::is_recording().then(recorder)
}

/// Call this before any Java code runs, since an agent may start a recording.
pub(crate) fn set_services(services: Services) {
    STATE.services.get_or_init(|| services);
}

fn services() -> &'static Services {
    STATE.services.get().expect("they are set before any Java code runs")
}

/// Whether the JDK has `jdk.jfr`, loaded or not.
fn has_module() -> bool {
    matches!(crate::config::config().image.module_of_package("jdk/jfr"), Ok(Some(_)))
}

fn warn(text: impl std::fmt::Display) {
    bromo_runtime::complain!("bromo: warning: flight recorder: {text}");
}
