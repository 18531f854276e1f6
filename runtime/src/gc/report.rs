//! Telling the log and the class library of pauses and cycles.

use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::Runtime;
use crate::heap::{Cause, Collection, Kind, Pools};
use crate::memory::MB;

/// Held while cycles are announced, so that a thread which has waited for one also waits for that.
#[derive(Default)]
pub(crate) struct Announcing(Mutex<()>);

struct Millis(Duration);

impl fmt::Display for Millis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}ms", self.0.as_secs_f64() * 1e3)
    }
}

/// What was used before and after, the capacity, and the time.
struct Effect<'a>(&'a Collection);

impl fmt::Display for Effect<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Collection { before, after, .. } = self.0;
        let used = |pools: &Pools| pools.iter().map(|pool| pool.used).sum::<usize>() / MB;
        let capacity = after.iter().map(|pool| pool.capacity).sum::<usize>() / MB;
        write!(f, "{}M->{}M({capacity}M) {}", used(before), used(after), Millis(self.0.time()))
    }
}

/// The world is still stopped, as it was asked to be at `start`. This gives the time of the pause's end.
pub(crate) fn end_pause(runtime: &Runtime, start: Instant) -> Instant {
    let pause = runtime.heap().end_pause(start);
    let (Collection { id, kind, cause, end, .. }, effect) = (pause.collection, Effect(&pause.collection));
    if let Some(reason) = pause.facts.reason {
        tracing::info!(target: "gc", "GC({id}) Full compaction, since {reason}");
    }
    match (kind, cause) {
        (Kind::Full, _) => tracing::info!(target: "gc", "GC({id}) Pause Full {effect}"),
        (_, Cause::Allocation | Cause::Stress) => {
            tracing::info!(target: "gc", "GC({id}) Pause Young {effect}")
        }
        _ => tracing::info!(target: "gc", "GC({id}) Pause Young ({}) {effect}", cause.name()),
    }
    runtime.library().collector.pause_ends(&pause);
    announce_cycles(runtime);
    if let Some(Collection { id, cause, .. }) = pause.begun {
        tracing::info!(target: "gc", "GC({id}) Concurrent Cycle ({})", cause.name());
    }
    end
}

/// Announces those that have ended, and says whether there were any. The thread must be running.
pub(crate) fn announce_cycles(runtime: &Runtime) -> bool {
    let _turn = runtime.announcing.0.lock();
    let cycles = runtime.heap().take_ended_cycles();
    for cycle in &cycles {
        let (id, cause) = (cycle.collection.id, cycle.collection.cause.name());
        for (phase, time) in cycle.phases() {
            tracing::info!(target: "phases", "GC({id}) Concurrent {phase:?} {}", Millis(time.end - time.start));
        }
        if cycle.is_abandoned {
            tracing::info!(target: "gc", "GC({id}) Concurrent Cycle ({cause}) abandoned");
        } else {
            tracing::info!(target: "gc", "GC({id}) Concurrent Cycle ({cause}) {}", Effect(&cycle.collection));
        }
        runtime.library().collector.cycle_ends(cycle);
    }
    !cycles.is_empty()
}

/// A thread has had no room since `start`, and has waited for the cycle with this id.
pub(super) fn end_stall(id: u64, start: Instant) {
    tracing::info!(target: "gc", "GC({id}) Allocation Stall {}", Millis(start.elapsed()));
}
