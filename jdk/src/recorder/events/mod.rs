//! The events that the VM emits itself.

pub mod classes;
pub mod code;
pub mod collections;
mod periodic;
mod samples;
mod system;
pub mod threads;
pub mod tlabs;

use std::sync::atomic::Ordering::Relaxed;

use bromo_runtime::Thread;
use parking_lot::Mutex;

use super::Recorder;
use super::constants::{Fields, Value, fields};
use super::format::{Type, put_event, put_number};
use super::settings::Kind;
use super::store::Destination;
use crate::bind::known::thread;
use crate::natives::lang::activity::{self, Ticks};

/// What the events remember between their occasions.
#[derive(Default)]
pub struct Sources {
    before_pause: Mutex<collections::BeforePause>,
    loads: Mutex<system::Loads>,
    samplers: samples::Samplers,
}

/// An event that is wanted. Committing it runs no Java code and reaches no safepoint.
pub struct Event<'a> {
    recorder: &'a Recorder,
    layout: &'static Type,
    has_trace: bool,
    start: Ticks,
    duration: Ticks,
    thread: Option<&'a Thread>,
    heeds_limit: bool,
}

impl Recorder {
    /// `None` if it is not enabled, or is too short.
    #[inline]
    pub(super) fn event(&self, kind: Kind, start: Ticks, end: Ticks) -> Option<Event<'_>> {
        let (setting, duration) = (self.settings.of(kind), end - start);
        if !setting.is_enabled.load(Relaxed) || duration < setting.threshold.load(Relaxed) {
            return None;
        }
        let (layout, has_trace) = (setting.layout?, setting.has_trace.load(Relaxed));
        Some(Event { recorder: self, layout, has_trace, start, duration, thread: None, heeds_limit: true })
    }

    #[inline]
    fn since(&self, kind: Kind, start: Ticks) -> Option<Event<'_>> {
        if self.settings.is_enabled(kind) { self.event(kind, start, activity::ticks()) } else { None }
    }

    fn at(&self, kind: Kind, time: Ticks) -> Option<Event<'_>> {
        self.event(kind, time, time)
    }

    #[inline]
    pub(super) fn instant(&self, kind: Kind) -> Option<Event<'_>> {
        if self.settings.is_enabled(kind) { self.at(kind, activity::ticks()) } else { None }
    }

    pub(super) fn begin_events(&self, t: &Thread) {
        self.meet_loaders(t);
        *self.events.loads.lock() = system::Loads::now(t);
    }
}

impl<'a> Event<'a> {
    /// The event gets this thread and its stack, unless it is given others. Without one it has the OS thread.
    pub fn on(self, t: impl Into<Option<&'a Thread>>) -> Event<'a> {
        Event { thread: t.into(), ..self }
    }

    pub fn despite_the_limit(self) -> Event<'a> {
        Event { heeds_limit: false, ..self }
    }

    pub fn commit(self, values: Fields) {
        let Some(t) = self.thread else {
            return self.write(values, &fields!["eventThread": Value::OsThread]);
        };
        t.scope(|t| {
            let object = t.current();
            if object.is_some_and(|object| thread::IS_EXCLUDED.get(t, object)) {
                return;
            }
            let needs_trace = self.has_trace
                && self.layout.fields.iter().any(|field| field.name == "stackTrace")
                && values.iter().all(|(name, _)| *name != "stackTrace");
            let trace = needs_trace.then(|| self.recorder.trace(t, 0, None));
            let thread = object.map_or(Value::OsThread, |object| Value::Thread(t, object));
            self.write(values, &fields!["eventThread": thread, "stackTrace": trace.as_ref()]);
        });
    }

    fn write(&self, values: Fields, origin: Fields) {
        let (mut body, mut event) = (Vec::with_capacity(64), Vec::new());
        let times = fields!["startTime": self.start, "duration": self.duration];
        let limit = self.recorder.settings.memory_size.get();
        let store = &mut *self.recorder.store.write();
        if store.destination == Destination::Nowhere {
            return;
        }
        put_number(&mut body, self.layout.id.0);
        store.constants.put_record(&mut body, self.layout, &[values, &times, origin]);
        put_event(&mut event, &body);
        // This thread may be in no state to wait for the disk.
        if self.heeds_limit && store.destination == Destination::Disk && store.pending() > limit {
            store.lost += event.len() as u64;
        } else {
            store.add(&event, limit);
        }
    }
}

/// For the listeners that are given no thread.
fn with_current_thread(work: impl Fn(Option<&Thread>)) {
    if crate::os::fault::with_current(|t| work(t.is_running().then_some(t))).is_none() {
        work(None);
    }
}
