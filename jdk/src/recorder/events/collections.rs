//! Collections, and the heap before and after each. The collectors have the names of HotSpot's serial ones, which readers know.

use bromo_runtime::heap::{Collection, Pools};
use bromo_runtime::memory::Occupancy;
use bromo_runtime::{Runtime, Thread};

use super::with_current_thread;
use crate::natives::lang::activity::{Ticks, ticks_at};
use crate::recorder::constants::{Value, fields};
use crate::recorder::settings::Kind;
use crate::recorder::{Recorder, recording};

pub const YOUNG_COLLECTOR: &str = "DefNew";
pub const FULL_COLLECTOR: &str = "SerialOld";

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
pub fn pause_ends() {
    let Some(recorder) = recording() else { return };
    let heap = recorder.runtime.heap();
    let last = [false, true].into_iter().filter_map(|full| heap.last_collection(full));
    if let Some(collection) = last.max_by_key(|collection| collection.start) {
        let id = heap.collections() - 1;
        with_current_thread(|t| recorder.report_collection(t, &collection, id));
    }
}

impl Recorder {
    /// `id` is the number that the log gives it.
    fn report_collection(&self, t: Option<&Thread>, collection: &Collection, id: u64) {
        let (start, end) = (ticks_at(collection.start), ticks_at(collection.start + collection.time));
        let before = self.events.before_pause.lock().0;
        self.summarize(id, "Before GC", start, &collection.before, before);
        self.summarize(id, "After GC", end, &collection.after, metaspace(self.runtime));

        let (kind, name) = if collection.full {
            (Kind::OldGarbageCollection, FULL_COLLECTOR)
        } else {
            (Kind::YoungGarbageCollection, YOUNG_COLLECTOR)
        };
        if let Some(event) = self.event(kind, start, end) {
            event.commit(&fields!["gcId": id, "tenuringThreshold": collection.tenure_age]);
        }
        // These are not the thread's own doing, and so count even if it is excluded.
        let thread = t.and_then(|t| Some(Value::Thread(t, t.current()?))).unwrap_or(Value::OsThread);
        if let Some(event) = self.event(Kind::GCPhasePause, start, end) {
            event.commit(&fields!["eventThread": thread, "gcId": id, "name": "GC Pause"]);
        }
        if let Some(event) = self.event(Kind::GarbageCollection, start, end) {
            event.commit(&fields![
                "eventThread": thread,
                "gcId": id,
                "name": name,
                "cause": collection.cause.name(),
                "sumOfPauses": end - start,
                "longestPause": end - start,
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
