//! Keeps allocation from outrunning a cycle.
//!
//! Each pause spreads the work that is left over the memory that is left. A thread that allocates while the cycle lags
//! behind that schedule helps it for a moment. Work is counted in the bytes that marking gets through in its time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::MB;

/// The collector's thread needs a moment to go on after a pause.
const HEAD_START: u64 = MB as u64;
/// The rates have so many bits behind their point.
const FRACTION: u32 = 8;

/// All are zero between cycles.
#[derive(Default)]
pub struct Pacer {
    /// The work for each byte of eden, and for each byte of large objects.
    per_young_byte: AtomicU64,
    per_tenured_byte: AtomicU64,
    /// Since the last pause.
    done: AtomicU64,
    owed_for_large: AtomicU64,
}

impl Pacer {
    /// `promoted_share` is the part of eden that is promoted.
    pub fn schedule(&self, work: usize, runway: usize, promoted_share: f64) {
        let rate = work as f64 / runway.max(1) as f64 * f64::from(1 << FRACTION);
        self.per_tenured_byte.store(rate as u64, Relaxed);
        self.per_young_byte.store((rate * promoted_share) as u64, Relaxed);
        self.done.store(0, Relaxed);
        self.owed_for_large.store(0, Relaxed);
    }

    pub fn stop(&self) {
        self.schedule(0, 0, 0.0);
    }

    pub fn add_work(&self, work: usize) {
        self.done.fetch_add(work as u64, Relaxed);
    }

    pub fn add_large(&self, bytes: usize) {
        self.owed_for_large
            .fetch_add(self.per_tenured_byte.load(Relaxed).saturating_mul(bytes as u64) >> FRACTION, Relaxed);
    }

    #[inline]
    pub fn lags(&self, eden_used: usize) -> bool {
        let owed = self.per_young_byte.load(Relaxed).saturating_mul(eden_used as u64) >> FRACTION;
        owed + self.owed_for_large.load(Relaxed) > HEAD_START + self.done.load(Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_lags_when_less_is_done_than_allocation_has_earned() {
        let pacer = Pacer::default();
        assert!(!pacer.lags(100 * MB));
        pacer.schedule(400 * MB, 100 * MB, 0.5);
        pacer.add_work(19 * MB);
        assert_eq!([pacer.lags(10 * MB), pacer.lags(11 * MB)], [false, true]);
        pacer.add_large(MB);
        assert_eq!([pacer.lags(8 * MB), pacer.lags(9 * MB)], [false, true]);
        pacer.stop();
        assert!(!pacer.lags(100 * MB));
    }
}
