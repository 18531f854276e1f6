//! Collections, and the heap before and after each. Pauses have the names of HotSpot's serial collectors, which readers know.
//!
//! A pause that is a part of a cycle is only a phase of that, so that the sums of pauses add up.

use std::time::{Duration, Instant};

use bromo_runtime::heap::{self, Collection, CycleReport, Pause, Pools};
use bromo_runtime::memory::Occupancy;
use bromo_runtime::{Runtime, Thread};

use super::{Event, with_current_thread};
use crate::natives::lang::activity::{Ticks, ticks_at};
use crate::recorder::constants::{Value, fields};
use crate::recorder::settings::Kind;
use crate::recorder::{Recorder, recording};

pub const YOUNG_COLLECTOR: &str = "DefNew";
const FULL_COLLECTOR: &str = "SerialOld";
pub const CYCLE_COLLECTOR: &str = "ConcurrentMarkSweep";

/// All metadata, and the dispatch tables among that.
type Metaspace = [Occupancy; 2];

#[derive(Default)]
pub struct BeforePause(Metaspace);

fn metaspace(runtime: &Runtime) -> Metaspace {
    [runtime.metaspace(), runtime.class_space()]
}

#[inline]
pub fn pause_begins() {
    if let Some(recorder) = recording() {
        recorder.events.before_pause.lock().0 = metaspace(recorder.runtime);
    }
}

#[inline]
pub fn pause_ends(pause: &Pause) {
    if let Some(recorder) = recording() {
        with_current_thread(|t| recorder.report_pause(leader(t), pause));
    }
}

pub fn cycle_ends(cycle: &CycleReport) {
    if let Some(recorder) = recording() {
        with_current_thread(|t| recorder.report_cycle(leader(t), cycle));
    }
}

/// A collection is not the thread's own doing, and so counts even if that is excluded.
fn leader(t: Option<&Thread>) -> Value<'_> {
    t.and_then(|t| Some(Value::Thread(t, t.current()?))).unwrap_or(Value::OsThread)
}

impl Recorder {
    fn between(&self, kind: Kind, start: Instant, end: Instant) -> Option<Event<'_>> {
        self.event(kind, ticks_at(start), ticks_at(end))
    }

    fn report_pause(&self, thread: Value, pause: &Pause) {
        let Collection { id, kind, start, end, before, .. } = pause.collection;
        if let Some(event) = self.between(Kind::GCPhasePause, start, end) {
            event.commit(&fields!["eventThread": thread, "gcId": id, "name": "GC Pause"]);
        }
        if !pause.is_part_of_cycle {
            let metaspace = self.events.before_pause.lock().0;
            self.summarize(id, "Before GC", ticks_at(start), &before, metaspace);
            if kind == heap::Kind::Young
                && let Some(event) = self.between(Kind::YoungGarbageCollection, start, end)
            {
                event.commit(&fields!["gcId": id, "tenuringThreshold": pause.facts.tenure_age]);
            }
            self.report_end(thread, &pause.collection, end - start, end - start);
        }
        if let Some(Collection { id, start, before, .. }) = pause.begun {
            self.summarize(id, "Before GC", ticks_at(start), &before, metaspace(self.runtime));
        }
    }

    fn report_cycle(&self, thread: Value, cycle: &CycleReport) {
        let Collection { id, end, .. } = cycle.collection;
        for (phase, time) in cycle.phases() {
            if let Some(event) = self.between(Kind::GCPhaseConcurrent, time.start, time.end) {
                let name = format!("Concurrent {phase:?}");
                event.commit(&fields!["eventThread": thread, "gcId": id, "name": &*name]);
            }
        }
        if cycle.is_abandoned
            && let Some(event) = self.between(Kind::ConcurrentModeFailure, end, end)
        {
            event.commit(&fields!["gcId": id]);
        }
        self.report_end(thread, &cycle.collection, cycle.pauses.time, cycle.pauses.longest);
    }

    fn report_end(&self, thread: Value, collection: &Collection, paused: Duration, longest: Duration) {
        let Collection { id, kind, cause, start, end, after, .. } = *collection;
        self.summarize(id, "After GC", ticks_at(end), &after, metaspace(self.runtime));
        if kind != heap::Kind::Young
            && let Some(event) = self.between(Kind::OldGarbageCollection, start, end)
        {
            event.commit(&fields!["gcId": id]);
        }
        if let Some(event) = self.between(Kind::GarbageCollection, start, end) {
            let name = match kind {
                heap::Kind::Young => YOUNG_COLLECTOR,
                heap::Kind::Full => FULL_COLLECTOR,
                heap::Kind::Cycle => CYCLE_COLLECTOR,
            };
            let ticks = |time| ticks_at(start + time) - ticks_at(start);
            event.commit(&fields![
                "eventThread": thread,
                "gcId": id,
                "name": name,
                "cause": cause.name(),
                "sumOfPauses": ticks(paused),
                "longestPause": ticks(longest),
            ]);
        }
    }

    fn summarize(&self, id: u64, when: &str, time: Ticks, heap: &Pools, [all, tables]: Metaspace) {
        if let Some(event) = self.at(Kind::GCHeapSummary, time) {
            let (committed, max) =
                (heap.iter().map(|pool| pool.capacity).sum(), self.runtime.heap().usage().max);
            let reserved = max.max(committed);
            // The spaces do not lie together, so they are given as if they began at zero.
            let space = fields![
                "committedEnd": committed,
                "committedSize": committed,
                "reservedEnd": reserved,
                "reservedSize": reserved,
            ];
            let used: usize = heap.iter().map(|pool| pool.used).sum();
            event.commit(
                &fields!["gcId": id, "when": when, "heapSpace": Value::Record(&space), "heapUsed": used],
            );
        }
        if let Some(event) = self.at(Kind::MetaspaceSummary, time) {
            let sizes = |used: usize| fields!["committed": used, "used": used, "reserved": used];
            event.commit(&fields![
                "gcId": id,
                "when": when,
                "metaspace": Value::Record(&sizes(all.used)),
                "dataSpace": Value::Record(&sizes(all.used.saturating_sub(tables.used))),
                "classSpace": Value::Record(&sizes(tables.used)),
            ]);
        }
    }
}
