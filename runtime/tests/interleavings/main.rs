//! The barriers and the handshake of a safepoint under `loom`, which tries the orders of their accesses, and the stale
//! values that each load may see.
//!
//! `tables.rs` and `barrier.rs` are the collector's own, compiled against other [`atomic`]s. The marker, the
//! pauses and the handshake are models with the same orderings.

mod atomic;
mod handshake;
mod heap;
mod marking;
mod weak;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

// What the collector's files import.
use bromo_runtime::{memory, shared};

mod object {
    pub use bromo_runtime::object::RawRef;

    pub mod raw {
        use std::sync::atomic::Ordering::{Acquire, Release};

        pub use bromo_runtime::object::raw::REF_SIZE;

        use super::RawRef;
        use crate::atomic::word;
        use crate::memory::Address;

        pub unsafe fn load(at: Address) -> RawRef {
            RawRef(word(at).load(Acquire) as u32)
        }

        pub unsafe fn store(at: Address, value: RawRef) {
            word(at).store(value.0.into(), Release);
        }
    }
}

#[derive(Debug)]
struct Explored {
    runs: usize,
    failures: usize,
}

/// Runs `holds` in every interleaving in which threads are preempted at most so often, or until it has both held and failed.
fn explore(preemptions: usize, holds: impl Fn() -> bool + Send + Sync + 'static) -> Explored {
    struct Enough;
    let counts = Arc::new([AtomicUsize::new(0), AtomicUsize::new(0)]);
    let counted = counts.clone();
    let run = move || {
        counted[usize::from(holds())].fetch_add(1, Relaxed);
        if counted.iter().all(|count| count.load(Relaxed) > 0) {
            resume_unwind(Box::new(Enough));
        }
    };
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| builder.check(run)))
        && !panic.is::<Enough>()
    {
        resume_unwind(panic);
    }
    let [failures, successes] = [0, 1].map(|index| counts[index].load(Relaxed));
    Explored { runs: failures + successes, failures }
}

impl Explored {
    #[track_caller]
    fn assert_sound(&self, least_runs: usize) {
        assert!(self.failures == 0 && self.runs >= least_runs, "{self:?}");
    }

    /// A fault that shows in every run would say nothing of the search.
    #[track_caller]
    fn assert_caught(&self) {
        assert!((1..self.runs).contains(&self.failures), "{self:?}");
    }
}
