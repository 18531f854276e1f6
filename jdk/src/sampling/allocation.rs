//! Samples of allocation. Each byte has the same chance to have its object sampled.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use bromo_runtime::stack::sample::MAX_DEPTH;
use bromo_runtime::{Obj, Thread};

use super::state::STATE;
use super::{Period, Sample, SampledFrame, State, Subscriber, Weight, by_chance};

/// The shortest of the subscribers', or more than 32 bits hold.
pub(super) struct Interval(AtomicU64);

impl Interval {
    pub const fn new() -> Interval {
        Interval(AtomicU64::new(u64::MAX))
    }
}

/// The list must be locked, so that the interval is never longer than one of theirs.
pub(super) fn follow(subscribers: &[Arc<Subscriber>]) {
    let distances = subscribers.iter().filter_map(|subscriber| match subscriber.period() {
        Period::Allocation(mean) => Some(u64::from(mean)),
        Period::Processor(_) => None,
    });
    STATE.interval.0.store(distances.min().unwrap_or(u64::MAX), Relaxed);
}

pub fn interval() -> Option<u32> {
    STATE.interval.0.load(Relaxed).try_into().ok()
}

/// That an object of this size is sampled, if the distances are exponential with this mean.
fn probability(size: usize, mean: u32) -> f64 {
    -(-(size as f64) / f64::from(mean)).exp_m1()
}

/// Whether an object that was sampled at the mean distance `taken` is also a sample at the longer one `wanted`.
pub fn is_kept(size: usize, taken: u32, wanted: u32) -> bool {
    by_chance(probability(size, wanted) / probability(size, taken))
}

/// The current thread has just made this object, which was sampled at the mean distance `taken`.
pub fn has_sampled(t: &Thread, object: Obj, taken: u32) {
    let (class, size) = (object.class(), object.size());
    let mut walked = None;
    STATE.subscribers.for_each(|subscriber| {
        let Period::Allocation(mean) = subscriber.period() else { return };
        if !is_kept(size, taken, mean) {
            return;
        }
        let frames = walked
            .get_or_insert_with(|| Vec::from_iter(t.frames().take(MAX_DEPTH + 1).map(SampledFrame::from)));
        let Some(newest) = frames.first() else { return };
        let sample = Sample {
            thread: t.current(),
            time: Instant::now(),
            state: if newest.method().flags().is_native() { State::Vm } else { State::Java },
            frames: &frames[..frames.len().min(MAX_DEPTH)],
            is_truncated: frames.len() > MAX_DEPTH,
            weight: Weight::Allocation {
                class,
                bytes: (size as f64 / probability(size, mean)).round() as u64,
            },
            subscriber,
        };
        (subscriber.receive)(t, &sample);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longer_interval_keeps_few_small_objects_and_all_large_ones() {
        let kept = |size, taken, wanted| (0..40_000).filter(|_| is_kept(size, taken, wanted)).count();
        // The deviation is 87.
        assert!((9_400..10_600).contains(&kept(16, 1 << 16, 1 << 18)));
        assert_eq!(kept(1 << 30, 1 << 16, 1 << 18), 40_000);
        assert_eq!(kept(16, 1 << 16, 1 << 16), 40_000);
        assert_eq!(kept(16, 0, 0), 40_000);
    }
}
