//! The mutable state of sampling.

use super::Subscribers;
use super::allocation::Interval;
use super::processor::Clock;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub subscribers: Subscribers,
    pub clock: Clock,
    pub interval: Interval,
}

/// A process has one VM.
pub(super) static STATE: State =
    State { subscribers: Subscribers::new(), clock: Clock::new(), interval: Interval::new() };
