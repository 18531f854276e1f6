//! How often and for how long the world has been stopped, for tools.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::Runtime;

/// The stops that have ended.
#[derive(Clone, Copy, Debug)]
pub struct Safepoints {
    pub count: u64,
    /// From each request until the last thread had stopped.
    pub stopping: Duration,
    /// From each request to the end.
    pub time: Duration,
}

#[derive(Default)]
pub(super) struct Stops {
    count: AtomicU64,
    stopping_nanos: AtomicU64,
    nanos: AtomicU64,
}

impl Stops {
    /// One ends now.
    pub fn add(&self, requested: Instant, stopped: Instant) {
        self.count.fetch_add(1, Relaxed);
        self.stopping_nanos.fetch_add((stopped - requested).as_nanos() as u64, Relaxed);
        self.nanos.fetch_add(requested.elapsed().as_nanos() as u64, Relaxed);
    }
}

impl Runtime {
    pub fn safepoints(&self) -> Safepoints {
        let Stops { count, stopping_nanos, nanos } = &self.threads.stops;
        let [stopping, time] = [stopping_nanos, nanos].map(|nanos| Duration::from_nanos(nanos.load(Relaxed)));
        Safepoints { count: count.load(Relaxed), stopping, time }
    }
}
