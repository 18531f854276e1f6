//! The mutable state of the flight recorder.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use super::java::registration::EventClasses;
use super::java::writer::Writer;
use super::options::Startup;
use super::{Recorder, Services};
use crate::natives::lang::activity::Ticks;

pub(super) struct State {
    pub recorder: OnceLock<Recorder>,
    pub services: OnceLock<Services>,
    pub event_classes: EventClasses,
    pub startup: Startup,
}

/// A process has one VM, and the runtime's listeners have no pointer to this.
pub(super) static STATE: State = State {
    recorder: OnceLock::new(),
    services: OnceLock::new(),
    event_classes: EventClasses::new(),
    startup: Startup::new(),
};

/// It has no destructor, because C code detaches threads from destructors of its own.
pub(super) struct Local {
    pub writer: ManuallyDrop<RefCell<Option<Writer>>>,
    pub contended_since: Cell<Option<Ticks>>,
    pub pinned_since: Cell<Option<Ticks>>,
    /// The weight of the allocation samples that were left out since the last one, behind the number of their run.
    pub unreported_bytes: Cell<(u64, u64)>,
    /// While a command runs, whether it was told to overwrite files.
    pub command_overwrites: Cell<Option<bool>>,
}

thread_local! {
    /// Each commit of an event reads it, and so must take no lock.
    pub(super) static LOCAL: Local = const {
        Local {
            writer: ManuallyDrop::new(RefCell::new(None)),
            contended_since: Cell::new(None),
            pinned_since: Cell::new(None),
            unreported_bytes: Cell::new((0, 0)),
            command_overwrites: Cell::new(None),
        }
    };
}
