//! Giving memory back when the program has gone quiet, and then costing nothing.
//!
//! The collector's thread looks at the rate of allocation once a second. After some quiet seconds it runs cycles that
//! shrink the heap, and then sleeps. A program can drop its data without allocating, so while much is left, any thread
//! that runs Java code wakes it again. Each cycle that finds nothing makes it wait longer before the next.

use std::time::{Duration, Instant};

use super::collector::work_until;
use crate::heap::{Cause, Effort};
use crate::memory::MB;
use crate::metadata::finish_unloading;
use crate::{Thread, c_heap};

const LOOK: Duration = Duration::from_secs(1);
/// A program is quiet while it allocates less than this in a second.
const QUIET_RATE: f64 = 2.0 * MB as f64;
/// It must have been quiet for so long, so that a short lull does not cost it its memory.
const FIRST_WAIT: Duration = Duration::from_secs(4);
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// The first cycle finds what is dead, and the others evacuate what it has left sparse.
const MOST_CYCLES: usize = 4;
/// A shrinking that frees less than one part in this many was not worth it.
const WORTHWHILE_SHARE: usize = 16;

pub struct Idleness {
    /// When it last looked, and how much had been allocated by then.
    last: (Instant, u64),
    quiet_since: Instant,
    /// How many shrinkings in a row were not worth it.
    in_vain: u32,
}

impl Idleness {
    pub fn new(t: &Thread) -> Idleness {
        let now = Instant::now();
        Idleness { last: (now, t.runtime().heap().allocated()), quiet_since: now, in_vain: 0 }
    }

    /// The first two are free, since data is often dropped after a lull.
    fn wait(&self) -> Duration {
        (FIRST_WAIT * 4u32.pow(self.in_vain.saturating_sub(1).min(5))).min(LONGEST_WAIT)
    }

    /// Call this while the collector has no work. It gives the time of the next call, or `None` for after the next pause.
    pub fn look(&mut self, t: &Thread) -> Option<Instant> {
        let (heap, now) = (t.runtime().heap(), Instant::now());
        if !heap.may_shrink() {
            *self = Idleness::new(t);
            return None;
        }
        let (time, allocated) = self.last;
        if now - time >= LOOK {
            self.last = (now, heap.allocated());
            if (self.last.1 - allocated) as f64 > QUIET_RATE * (now - time).as_secs_f64() {
                (self.quiet_since, self.in_vain) = (now, 0);
            } else if now - self.quiet_since >= self.wait() {
                self.shrink(t);
                return Some(now);
            }
        }
        // A burst brings pauses, which wake the thread. So a long wait needs few looks.
        Some((self.last.0 + LOOK).max(self.quiet_since + self.wait() - FIRST_WAIT))
    }

    fn shrink(&mut self, t: &Thread) {
        let (runtime, heap) = (t.runtime(), t.runtime().heap());
        let (before, start, allocated) = (heap.occupied(), Instant::now(), heap.allocated());
        let is_quiet =
            || (heap.allocated() - allocated) as f64 <= QUIET_RATE * (LOOK + start.elapsed()).as_secs_f64();
        for _ in 0..MOST_CYCLES {
            heap.request_cycle(Cause::Idle, Effort::Shrinking);
            work_until(t, || false);
            if !heap.is_sparse() || !is_quiet() {
                break;
            }
        }
        finish_unloading(t);
        t.blocking(c_heap::trim);
        let in_vain = if heap.occupied() + before / WORTHWHILE_SHARE > before { self.in_vain + 1 } else { 0 };
        if heap.may_shrink() {
            runtime.collector.sleep_until_the_program_runs(t);
        }
        *self = Idleness { in_vain, ..Idleness::new(t) };
    }
}
