//! The sizing policy: when a cycle is due, how fast it must be, what it evacuates, and how much memory is kept.
//!
//! A cycle should end when the tenured spaces have doubled since the last one, so it begins as much earlier as they grew
//! during that. These choices affect only speed and memory: `spaces` cuts eden down to what fits, whatever the policy wants.

mod young;

use std::time::{Duration, Instant};

pub use young::{DEFAULT_GOAL, TENURE_AGE, YoungPause};

use super::old::REGION;
use super::weak::SoftPolicy;
use super::{Effort, MIN_HEAP, Phase};
use crate::memory::{HUGE_PAGE, KB, MB};
use young::Young;

/// The tenured spaces may hold this much before any cycle has to end, so that most short programs have none.
const FIRST_OLD: usize = 64 * MB;
/// A cycle's work goes with what lives. With this growth from one to the next, its cost for each promoted byte is constant.
const TENURED_GROWTH: usize = 2;
/// Near the maximum, the tenured spaces may grow into so many quarters of what is free. The rest is eden's, and the pacer's.
const TENURED_QUARTERS: usize = 3;
/// When more than so many eighths of the heap live, all soft references are cleared. Keeping them would bring one
/// cycle after another.
const NEARLY_FULL_EIGHTHS: usize = 7;

/// The heap counts as full when less than one part in this many is free, or less than [`LEAST_FREE`]. The program would
/// do little but collect, so an `OutOfMemoryError` serves it better.
const FREE_SHARE: usize = 50;
const LEAST_FREE: usize = 256 * KB;
/// Kept back from the maximum, for the objects that cannot wait for a collection.
const RESERVE: usize = 64 * KB;
/// So much of the reserve may be spent without a collection, so that a handler of `OutOfMemoryError` can begin.
const FREE_OVERDRAFT: usize = RESERVE / 4;

/// A slice of a cycle marks about so many objects, in a twentieth of a millisecond. A pause may have to wait for one.
const SLICE_STEPS: usize = 2000;
/// A pause that ends a phase goes on for so many slices for each millisecond of the goal.
const SLICES_PER_MILLISECOND: usize = 2;
/// For each millisecond of the goal: the old bytes that a pause evacuates at most, and those that a full collection
/// gets through. It passes over so many times as much of large objects.
const EVACUATED_PER_MILLISECOND: usize = 200 * KB;
const COMPACTED_PER_MILLISECOND: usize = 2 * MB;
const LARGE_FACTOR: usize = 4;
/// Less unused memory in the old space is not worth evacuating.
const LEAST_SLACK: usize = 4 * MB;
/// A new measurement counts for this part of an average.
const WEIGHT: f64 = 0.25;

/// For tests of the collector: one cycle follows another, and evacuates all it can.
#[derive(Clone, Copy)]
pub struct Restless {
    pub slice_steps: usize,
}

impl Default for Restless {
    fn default() -> Restless {
        Restless { slice_steps: SLICE_STEPS }
    }
}

pub struct Policy {
    /// `-Xmx`, and the part of it that the process has the memory for.
    declared_max: usize,
    max: usize,
    /// `-Xms`.
    least: usize,
    young: Young,
    live: usize,
    /// A cycle is due when the tenured spaces hold more than the first, and should end by the second.
    trigger: usize,
    limit: usize,
    keeps_spare: bool,
    /// The part of eden that is promoted, and the part of that which finds no hole.
    promoted_share: f64,
    occupying_share: f64,
    /// The bytes that the last young collection took beyond holes.
    last_occupied: usize,
    /// The part of [`EVACUATED_PER_MILLISECOND`] that pauses have had time for.
    evacuation_share: f64,
    soft_life_per_mb: Duration,
    restless: Option<Restless>,
}

impl Policy {
    pub fn new(max: usize) -> Policy {
        let mut policy = Policy {
            declared_max: max,
            max,
            least: 0,
            young: Young::new(max, DEFAULT_GOAL),
            live: 0,
            trigger: 0,
            limit: 0,
            keeps_spare: true,
            promoted_share: 0.5,
            occupying_share: 1.0,
            last_occupied: 0,
            evacuation_share: 0.5,
            soft_life_per_mb: Duration::from_secs(1),
            restless: None,
        };
        policy.after_marking(0, 0, 0);
        policy
    }

    pub fn max(&self) -> usize {
        self.max
    }

    pub fn declared_max(&self) -> usize {
        self.declared_max
    }

    pub fn limit_to(&mut self, bytes: usize) {
        self.max = (bytes + RESERVE).clamp(MIN_HEAP, self.declared_max);
    }

    pub fn set_least(&mut self, least: usize) {
        self.least = least;
        self.after_marking(self.live, 0, 0);
    }

    pub fn set_goal(&mut self, goal: Duration) {
        self.young = Young::new(self.max, goal);
    }

    pub fn is_restless(&self) -> bool {
        self.restless.is_some()
    }

    pub fn set_restless(&mut self, restless: Restless) {
        self.restless = Some(restless);
    }

    /// What allocations that can collect may fill.
    pub fn usable(&self) -> usize {
        self.max - RESERVE
    }

    pub fn is_overdrawn(&self, overdraft: usize, used: usize) -> bool {
        overdraft > FREE_OVERDRAFT || used > self.max
    }

    /// A heap that has shrunk counts only what it has, until it grows again.
    pub fn capacity(&self, occupied: usize) -> usize {
        let tenured = if self.keeps_spare { self.limit } else { occupied + self.survivor_room() };
        (tenured + self.eden()).max(self.least).min(self.max)
    }

    /// How much of what is usable a collection must leave free.
    pub fn least_free(&self) -> usize {
        (self.max / FREE_SHARE).max(LEAST_FREE) - RESERVE
    }

    pub fn has_room(&self, used: usize, request: usize) -> bool {
        used + request + self.least_free() <= self.usable()
    }

    /// How many addresses the heap may fill from the last marking to the end of the next.
    pub fn growth_until_cycle(&self) -> usize {
        self.limit - self.live + self.eden() + self.least_free()
    }

    /// Whether all soft references should go, however young they are.
    pub fn is_nearly_full(&self) -> bool {
        self.live > self.max / 8 * NEARLY_FULL_EIGHTHS
    }

    pub fn set_soft_life(&mut self, per_mb: Duration) {
        self.soft_life_per_mb = per_mb;
    }

    /// The clock stands at the last collection, so a reference that has been used since is always kept.
    pub fn soft_by_age(&self, clock: i64, used: usize) -> SoftPolicy {
        let life = self.soft_life_per_mb.as_millis() * (self.max.saturating_sub(used) / MB) as u128;
        SoftPolicy::KeepIfUsedSince(clock.saturating_sub(life.try_into().unwrap_or(i64::MAX)))
    }

    /// `large` is the size of an object that is about to be made in the large-object space, and `promoted` is what was
    /// promoted during the marking, which does not count as `live`.
    pub fn after_marking(&mut self, live: usize, large: usize, promoted: usize) {
        let needed = live + large;
        let ceiling = needed + self.max.saturating_sub(needed) / 4 * TENURED_QUARTERS;
        self.limit = (TENURED_GROWTH * needed + self.eden()).max(FIRST_OLD.max(self.least)).min(ceiling);
        let room = self.limit - needed;
        self.trigger = self.limit - (promoted + promoted / 4).clamp(room / 8, room / 4 * 3);
        (self.live, self.keeps_spare, self.young.last) = (live, true, Instant::now());
    }

    fn note_promotion(&mut self, done: &YoungPause) {
        let blend = |average: &mut f64, part: usize, whole: usize| {
            *average += WEIGHT * ((part as f64 / whole.max(1) as f64).min(1.0) - *average);
        };
        blend(&mut self.promoted_share, done.promoted, done.eden_used);
        if done.promoted > 0 {
            blend(&mut self.occupying_share, done.occupied, done.promoted);
        }
        self.keeps_spare |= done.promoted > MB;
        self.last_occupied = done.occupied;
    }

    fn note_evacuation(&mut self, pause: Duration) {
        let factor = if pause > self.goal() { 0.5 } else { 1.1 };
        self.evacuation_share = (self.evacuation_share * factor).clamp(0.25, 1.0);
    }

    /// How much fresh memory to have ready for the next young collection, or zero if little is promoted.
    pub fn expected_growth(&self) -> usize {
        if self.keeps_spare && self.last_occupied >= MB {
            self.last_occupied + self.last_occupied / 2
        } else {
            0
        }
    }

    pub fn promoted_share(&self) -> f64 {
        self.promoted_share
    }

    /// How much may be promoted before holes that it cannot use take the heap's memory to the maximum.
    fn room_to_occupy(&self, occupied: usize) -> usize {
        (self.max.saturating_sub(occupied + self.least_free()) as f64 / self.occupying_share.max(0.01))
            as usize
    }

    pub fn passes_trigger(&self, tenured: usize) -> bool {
        tenured > self.trigger
    }

    /// An evacuation is cut short only when the next cycle is pressing. Holes alone bring none unless something has
    /// been promoted since the last began, or regions that cannot be evacuated would keep an idle process busy.
    pub fn wants_cycle(&self, tenured: usize, occupied: usize, phase: Phase) -> bool {
        self.restless.is_some() && phase == Phase::Idle
            || self.passes_trigger(tenured)
            || phase == Phase::Idle
                && tenured > self.live
                && self.room_to_occupy(occupied) < self.limit - self.trigger
    }

    /// How much may still be promoted during the cycle that is under way. A slow cycle may pass its limit, since memory
    /// costs less than holding up the program.
    pub fn runway(&self, tenured: usize, occupied: usize) -> usize {
        let wanted = (self.limit + self.limit / 4).saturating_sub(tenured).max(self.limit / 16);
        let possible = self.usable().saturating_sub(tenured + self.least_free());
        wanted.min(possible.min(self.room_to_occupy(occupied)) / 4 * 3)
    }

    pub fn expected_live(&self) -> usize {
        self.live + self.live / 4
    }

    pub fn slice_steps(&self) -> usize {
        self.restless.map_or(SLICE_STEPS, |restless| restless.slice_steps)
    }

    pub fn slices_per_pause(&self) -> usize {
        if self.restless.is_some() { 1 } else { self.young.per_millisecond(SLICES_PER_MILLISECOND).max(1) }
    }

    /// Whether a full collection would keep to about the goal.
    pub fn is_small(&self, old: usize, large: usize) -> bool {
        self.restless.is_none()
            && old + large / LARGE_FACTOR <= self.young.per_millisecond(COMPACTED_PER_MILLISECOND)
    }

    /// Whether the old space has so much more memory than objects that an idle heap should evacuate.
    pub fn is_sparse(&self, used: usize, occupied: usize) -> bool {
        occupied - used > (used / 8).max(LEAST_SLACK) && occupied > self.least
    }

    /// For a cycle that begins: the most bytes that a candidate may hold, and the most that all may hold. `used` and
    /// `old_occupied` are of the old space. Holes that are left by now have been of no use to promotion.
    pub fn evacuation(
        &self,
        effort: Effort,
        used: usize,
        old_occupied: usize,
        occupied: usize,
    ) -> Option<(usize, usize)> {
        // The recorded slots take memory in proportion.
        let room = self.max / 4;
        let is_pressed = occupied + 2 * self.least_free() >= self.max;
        if self.restless.is_some() {
            Some((REGION, room.max(REGION)))
        } else if (effort == Effort::Shrinking || is_pressed) && self.is_sparse(used, old_occupied) {
            Some((REGION / 8 * 7, room))
        } else if old_occupied - used > (used / 3).max(LEAST_SLACK) {
            Some((REGION / 2, room.min((used / 16).max(16 * MB))))
        } else {
            None
        }
    }

    pub fn evacuation_per_pause(&self) -> usize {
        if self.restless.is_some() {
            // A large heap would take thousands of pauses, each of which may verify it.
            return REGION.max(self.live.saturating_sub(FIRST_OLD) / 4);
        }
        (self.young.per_millisecond(EVACUATED_PER_MILLISECOND) as f64 * self.evacuation_share) as usize
    }

    pub fn keep_nothing_spare(&mut self) {
        self.keeps_spare = false;
    }

    pub fn may_release_nursery(&self) -> bool {
        self.least <= self.live
    }

    /// How much free memory of the old space stays resident: what it will fill before the next cycle ends.
    pub fn spare_to_keep(&self, occupied: usize) -> usize {
        let wanted = if self.keeps_spare { self.limit.max(self.least) } else { self.least };
        let ready = self.expected_growth();
        wanted.min(self.max).saturating_sub(occupied).max(if ready > 0 { ready + 2 * HUGE_PAGE } else { 0 })
    }
}
