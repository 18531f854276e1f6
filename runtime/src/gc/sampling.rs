//! Sampling allocations by their bytes.
//!
//! The part of a TLAB that lies behind the next sample is hidden. So the fast paths of all tiers test nothing more, and
//! the allocation that is due takes the slow path. The distances are exponential, so that no pattern can escape them.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};

use crate::memory::Address;
use crate::{Obj, Thread};

#[derive(Default)]
pub(crate) struct Sampler {
    /// The mean with which `due` was drawn.
    interval: Cell<Option<u32>>,
    /// The allocation that takes the thread's count of bytes beyond this is sampled.
    due: Cell<u64>,
    /// What the listener allocates is not sampled.
    is_reporting: Cell<bool>,
    /// Nor is it [announced](crate::object::allocate::announce).
    pub is_announcing: Cell<bool>,
}

fn distance(mean: u32) -> u64 {
    // Each state has keys of its own, so its hash of nothing is a random number.
    let bits = RandomState::new().hash_one(()) >> (u64::BITS - f64::MANTISSA_DIGITS);
    let uniform = (bits + 1) as f64 / (1u64 << f64::MANTISSA_DIGITS) as f64;
    (-uniform.ln() * f64::from(mean)) as u64
}

/// Lets `refill` find memory for an object that the TLAB has no room for, unless that object may be a sample.
pub(crate) fn unless_due(
    t: &Thread,
    size: usize,
    refill: impl FnOnce() -> Option<Address>,
) -> Option<Address> {
    let (sampler, tlab) = (&t.sampler, t.tlab());
    let interval = t.library().collector.sampling_interval();
    if interval.is_none() {
        return refill();
    }
    let due = sampler.due.get();
    if sampler.interval.get() != interval || tlab.allocated() + size as u64 > due {
        return None;
    }
    let at = refill()?;
    tlab.hide_beyond(due - tlab.allocated());
    Some(at)
}

/// Follows each allocation that took the slow path, once the object is complete. This may run Java code and collect.
pub(crate) fn count(t: &Thread, object: Obj) {
    let (sampler, listener, tlab) = (&t.sampler, t.library().collector, t.tlab());
    if sampler.is_reporting.get() {
        return;
    }
    let interval = listener.sampling_interval();
    let has_changed = sampler.interval.replace(interval) != interval;
    let Some(interval) = interval else { return };
    if has_changed {
        sampler.due.set(tlab.allocated() - object.size() as u64 + distance(interval));
    }
    if tlab.allocated() > sampler.due.get() {
        sampler.is_reporting.set(true);
        listener.has_sampled(t, object);
        sampler.is_reporting.set(false);
        sampler.due.set(tlab.allocated() + distance(interval));
    }
    tlab.hide_beyond(sampler.due.get() - tlab.allocated());
}
