//! Long work goes in pieces, with a safepoint between them, since reaching a safepoint is part of every pause.
//!
//! Objects move between two pieces, so no address of one may be kept from a piece to the next.

use std::ops::Range;

use crate::memory::{Address, KB};
use crate::{Thread, gc};

/// The most bytes in one piece. The slowest work on them, a cipher's, takes a fifth of a millisecond.
pub const BYTES: usize = 256 * KB;
/// The most references in one piece. Checking each, for its type or by the barrier, may miss the cache.
pub const REFERENCES: usize = 32 * KB;

/// For how many allocations a piece counts under `-XX:GCStress`.
const STRESS_WEIGHT: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Direction {
    Forward,
    Backward,
}

impl Direction {
    /// The one in which no piece of a copy overwrites the source of a later one.
    pub fn of_copy(from: Address, to: Address, size: usize) -> Direction {
        if from < to && to < from + size { Direction::Backward } else { Direction::Forward }
    }
}

/// Cuts `0..count` into ranges of `step`. Only the one that comes last may be shorter.
pub fn cut(count: usize, step: usize, direction: Direction) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(step).map(move |done| {
        let end = count.min(done + step);
        match direction {
            Direction::Forward => done..end,
            Direction::Backward => count - end..count - done,
        }
    })
}

/// As [`cut`], and it [polls](poll) before each range but the first.
pub fn polling(
    t: &Thread,
    count: usize,
    step: usize,
    direction: Direction,
) -> impl Iterator<Item = Range<usize>> {
    cut(count, step, direction).enumerate().map(move |(number, range)| {
        if number > 0 {
            poll(t);
        }
        range
    })
}

#[inline]
fn is_asked_to_poll(t: &Thread) -> bool {
    t.needs_attention(Address(usize::MAX - 1))
}

/// Whether [`poll`] has anything to do.
#[inline]
pub fn is_poll_due(t: &Thread) -> bool {
    is_asked_to_poll(t) || t.runtime().is_stressed()
}

/// Comes between two pieces. The caller must own none of the VM's locks, and be prepared for a collection.
pub fn poll(t: &Thread) {
    stop_if_asked(t);
    gc::collector::report_cards(t);
    if t.runtime().is_stressed()
        && let Some(goal) = (0..STRESS_WEIGHT).find_map(|_| t.runtime().stress_goal())
    {
        gc::collect_under_stress(t, goal);
    }
}

/// As [`poll`], for a loop whose turns are short. It neither throws nor holds a suspended thread, so the request
/// stands until Java code polls.
#[inline]
pub fn stop_if_asked(t: &Thread) {
    if is_asked_to_poll(t) {
        t.safepoint();
        t.request_poll();
    }
}

/// Runs work on `size` bytes that touches neither a handle nor the heap. Unless that is short, collections go on meanwhile.
#[inline]
pub fn outside_heap<R>(t: &Thread, size: usize, work: impl FnOnce() -> R) -> R {
    if size <= BYTES { work() } else { t.blocking(work) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_piece_comes_last_in_either_direction() {
        let ranges = |count, direction| cut(count, 4, direction).collect::<Vec<_>>();
        assert_eq!(ranges(9, Direction::Forward), [0..4, 4..8, 8..9]);
        assert_eq!(ranges(9, Direction::Backward), [5..9, 1..5, 0..1]);
        assert_eq!(ranges(8, Direction::Backward), [4..8, 0..4]);
        assert_eq!(ranges(0, Direction::Forward), []);
    }
}
