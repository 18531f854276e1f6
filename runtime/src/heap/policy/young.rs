//! How much a young collection gets to do: the size of eden, the number of dirty cards, and the age of promotion.
//!
//! Eden starts small and grows while young collections take too much of the time, but only as far as their pauses keep
//! to the goal. A pause that is too long shrinks what has caused it.

use std::time::{Duration, Instant};

use super::Policy;
use crate::heap::layout;
use crate::memory::{KB, Limits, MB, PAGE};
use crate::object::raw::OBJECT_ALIGNMENT;

pub const DEFAULT_GOAL: Duration = Duration::from_millis(10);
/// Pauses are aimed at this part of the goal, since they vary. One that takes more than the second part is too long.
const AIM: f64 = 0.6;
const TOO_LONG: f64 = 0.8;
/// The longest of the recent pauses counts for so much less at each collection.
const FADING: f64 = 0.95;

/// No pause counts for more than so many times what its work should have taken.
const SURPRISE: f64 = 1.6;
/// A dirty card takes about as long as copying so many bytes, and a collection with nothing to do as so many.
const BYTES_PER_CARD: usize = 256;
const LEAST_WORK: usize = 64 * KB;

/// Fresh pages cost more than a short program's few collections, so eden starts small.
const FIRST_EDEN: usize = 8 * MB;
/// Below this, the fixed costs of a collection outweigh what it copies.
const SMALLEST_EDEN: usize = MB;
/// Bounds the memory that is spent on garbage alone.
const LARGEST_EDEN: usize = 384 * MB;
/// Eden is no larger than this for each millisecond of the goal. A program may start to keep all that it makes at any
/// time, and the first pause after that has no forecast.
const EDEN_PER_MILLISECOND: usize = 3200 * KB;
/// Eden takes at most one part in this many of the heap, since as much again must stay free for promoting it.
const EDEN_SHARE: usize = 4;
/// A survivor space is one part in this many of eden. Most objects die young, and what does not fit is promoted.
const SURVIVOR_SHARE: usize = 4;
/// Young collections may take one part in this many of the time, which is 4%. Below that, a larger eden would save
/// too little to be worth its memory.
const YOUNG_TIME_SHARE: u32 = 25;
/// About what the kernel takes to supply a megabyte.
const COST_OF_MEMORY: Duration = Duration::from_micros(250);

/// A collection is due at so many dirty cards for each millisecond of the goal, at first and at most.
const FIRST_CARDS: usize = 2000;
const MOST_CARDS: usize = 8000;
const FEWEST_CARDS: usize = 4096;

/// An object is large from this part of eden on. Copying it would cost more than it saves.
const LARGE_SHARE: usize = 4;
/// Even in a tiny eden, no smaller object is large, since each costs a lock and an entry in a map.
const SMALLEST_LARGE: usize = 16 * KB;

/// An object that has survived so many collections is promoted. It will probably live on, and each further stay in the
/// survivor space is another copy.
pub const TENURE_AGE: u32 = 3;
/// If more than so many thirds of eden survive, the program is building something, which a stay in the survivor space
/// would only copy twice. The next survivors are then promoted at once.
const BUILDING_THIRDS: usize = 2;

/// What a young collection has done. Sizes are in bytes.
pub struct YoungPause {
    /// No more than the processor time of its threads, since a smaller eden would not mend what other processes took.
    pub time: Duration,
    pub root_time: Duration,
    pub eden_used: usize,
    pub cards: usize,
    pub evacuated: usize,
    pub promoted: usize,
    /// What promotion has taken beyond holes.
    pub occupied: usize,
    pub survivors: usize,
}

pub struct Young {
    goal: Duration,
    eden: usize,
    cards: usize,
    tenure_age: u32,
    pub(super) last: Instant,
    /// What young collections have lately taken beyond their share.
    excess: Duration,
    /// The longest of the recent pauses, without their roots, in seconds.
    recent: f64,
    /// In seconds for each byte that is copied. It is zero before the first collection.
    rate: f64,
}

impl Young {
    pub fn new(max: usize, goal: Duration) -> Young {
        let mut young = Young {
            goal,
            eden: 0,
            cards: 0,
            tenure_age: TENURE_AGE,
            last: Instant::now(),
            excess: Duration::ZERO,
            recent: 0.0,
            rate: 0.0,
        };
        young.eden = FIRST_EDEN.min(young.largest_eden(max));
        young.cards = young.per_millisecond(FIRST_CARDS).max(FEWEST_CARDS);
        young
    }

    pub(super) fn per_millisecond(&self, amount: usize) -> usize {
        (amount as f64 * self.goal.as_secs_f64() * 1e3) as usize
    }

    fn largest_eden(&self, max: usize) -> usize {
        Policy::eden_addresses(max).min(self.per_millisecond(EDEN_PER_MILLISECOND).max(SMALLEST_EDEN))
    }

    /// A pause that is far longer than its work explains was probably held up, which says nothing of the next. If it
    /// was not, the rate soon follows.
    fn without_bad_luck(&mut self, taken: f64, done: &YoungPause) -> f64 {
        let work = (done.promoted + done.survivors + done.cards * BYTES_PER_CARD + LEAST_WORK) as f64;
        let believed = if self.rate > 0.0 { taken.min(SURPRISE * self.rate * work) } else { taken };
        self.rate = if self.rate > 0.0 { self.rate.midpoint(believed / work) } else { believed / work };
        believed
    }

    /// `period` is the time since the collection before.
    fn resize(&mut self, max: usize, done: &YoungPause, period: Duration) {
        let pause = done.time;
        let (goal, fixed) = (self.goal.as_secs_f64(), done.root_time.as_secs_f64());
        // Where the roots alone spoil the goal, a smaller eden would only bring more such pauses.
        let [aim, too_long] =
            [AIM, TOO_LONG].map(|part| (part * goal - fixed).max(part * fixed).max(part * goal / 2.0));
        let taken = self.without_bad_luck((pause.as_secs_f64() - fixed).max(1e-6), done);
        self.recent = taken.max(self.recent * FADING);
        self.excess = (self.excess + pause).saturating_sub(period / YOUNG_TIME_SHARE);
        let scaled = |amount: usize, factor: f64| (amount as f64 * factor) as usize;
        let is_for_cards = done.cards >= self.cards;
        if taken > too_long {
            let factor = (aim / taken).max(0.25);
            if is_for_cards || done.eden_used >= self.eden / 2 {
                self.eden = scaled(done.eden_used, factor).clamp(SMALLEST_EDEN.min(self.eden), self.eden);
                self.cards = scaled(self.cards, if is_for_cards { factor } else { 1.0 }).max(FEWEST_CARDS);
            }
            (self.excess, self.recent) = (Duration::ZERO, taken * factor);
            return;
        }
        let factor = (aim / self.recent).clamp(1.0, 2.0);
        if is_for_cards {
            self.cards = scaled(self.cards, factor).min(self.per_millisecond(MOST_CARDS).max(FEWEST_CARDS));
            self.recent *= factor;
        } else if self.excess > COST_OF_MEMORY * (self.eden / MB) as u32 && done.eden_used >= self.eden / 2 {
            // Eden grows once its small size has cost as much time as the added memory will.
            self.eden = scaled(self.eden, factor).min(self.largest_eden(max)).max(self.eden);
            self.excess = Duration::ZERO;
            self.recent *= factor.sqrt();
        }
    }
}

impl Policy {
    /// The most that eden can be with any goal.
    pub fn eden_addresses(max: usize) -> usize {
        Limits::current().share((max / EDEN_SHARE).min(LARGEST_EDEN).min(layout::share(max)), 32)
    }

    pub fn largest_eden(&self) -> usize {
        self.young.largest_eden(self.max)
    }

    pub fn goal(&self) -> Duration {
        self.young.goal
    }

    pub fn survivor_share(eden: usize) -> usize {
        eden / SURVIVOR_SHARE
    }

    pub fn survivor_room(&self) -> usize {
        Policy::survivor_share(self.eden()) / OBJECT_ALIGNMENT * OBJECT_ALIGNMENT
    }

    pub fn desired_survivors(&self) -> usize {
        self.survivor_room() / 2
    }

    /// The size from which an object goes to the large-object space.
    pub fn large_object(eden: usize) -> usize {
        (eden / LARGE_SHARE).max(SMALLEST_LARGE)
    }

    pub fn tenure_age(&self) -> u32 {
        self.young.tenure_age
    }

    /// Eden's size, where the heap has room for it.
    pub fn eden(&self) -> usize {
        self.young.eden / PAGE * PAGE
    }

    /// A collection is due when the program has dirtied so many.
    pub fn most_cards(&self) -> usize {
        self.young.cards
    }

    pub fn shrink_eden(&mut self) {
        self.young.eden = self.young.eden.min(FIRST_EDEN);
    }

    pub fn has_grown_eden(&self) -> bool {
        self.young.eden > FIRST_EDEN
    }

    pub fn after_young(&mut self, done: &YoungPause) {
        let now = Instant::now();
        // A pause that has come early says little of what survives.
        if done.eden_used >= self.eden() / 8 {
            self.young.tenure_age = if done.promoted + done.survivors > done.eden_used / 3 * BUILDING_THIRDS {
                0
            } else if done.survivors > self.desired_survivors() {
                // When the survivors overflow, those that have been copied once are the better ones to promote.
                1
            } else {
                TENURE_AGE
            };
            self.note_promotion(done);
        }
        let period = now - self.young.last;
        self.young.last = now;
        if done.evacuated > 0 {
            self.note_evacuation(done.time.saturating_sub(done.root_time));
        } else {
            self.young.resize(self.max, done, period);
        }
    }

    /// A marking has found `freed` bytes of dead large arrays. If such arrays die in numbers, eden grows to take the
    /// next ones, so that they no longer cost cycles.
    pub fn after_large_garbage(&mut self, freed: usize, request: usize) {
        let eden = (2 * LARGE_SHARE * request).next_multiple_of(MB).min(self.largest_eden());
        if freed >= 2 * request
            && request < Policy::large_object(eden)
            && self.young.recent < AIM * self.goal().as_secs_f64() / 2.0
        {
            self.young.eden = self.young.eden.max(eden);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::GB;

    /// The policy after collections of a full eden, 10 ms apart, each of which takes `pause(eden)` microseconds.
    fn after(count: usize, root_micros: u64, cards: usize, mut pause: impl FnMut(usize) -> u64) -> Young {
        let mut young = Young::new(4 * GB, DEFAULT_GOAL);
        for _ in 0..count {
            let (root_time, eden_used) = (Duration::from_micros(root_micros), young.eden);
            let done = YoungPause {
                time: root_time + Duration::from_micros(pause(eden_used)),
                root_time,
                eden_used,
                cards,
                evacuated: 0,
                promoted: 0,
                occupied: 0,
                survivors: 0,
            };
            young.resize(4 * GB, &done, Duration::from_millis(10));
        }
        young
    }

    #[test]
    fn eden_grows_for_lasting_costs_but_not_for_single_slow_collections() {
        let mut pauses = [1500, 0, 0, 0].into_iter().cycle();
        assert_eq!(after(400, 0, 0, |_| pauses.next().unwrap()).eden, 8 * MB);
        assert_eq!(after(2, 0, 0, |_| 1500).eden, 16 * MB);
        assert_eq!(after(100, 0, 0, |_| 1500).eden, 10 * EDEN_PER_MILLISECOND);
    }

    #[test]
    fn eden_settles_where_its_pauses_keep_to_the_goal() {
        for micros_per_mb in [200, 1000, 4000] {
            let pause = |eden: usize| (eden * micros_per_mb / MB) as u64;
            assert!((4000..=8000).contains(&pause(after(200, 0, 0, pause).eden)), "at {micros_per_mb}");
        }
    }

    #[test]
    fn eden_shrinks_for_pauses_that_stay_long_but_not_for_one() {
        let eden_after = |long: usize| {
            let mut pauses = std::iter::repeat_n(4000, 30).chain(std::iter::repeat(30_000));
            after(30 + long, 0, 0, |_| pauses.next().unwrap()).eden
        };
        assert_eq!(eden_after(1), eden_after(0));
        assert!(eden_after(6) < eden_after(0) / 2);
    }

    #[test]
    fn eden_does_not_shrink_for_the_time_of_the_roots() {
        assert!(after(20, 30_000, 0, |_| 1000).eden >= FIRST_EDEN);
    }

    #[test]
    fn long_pauses_for_cards_bring_the_next_at_fewer() {
        assert_eq!(after(10, 0, MB, |_| 20_000).cards, FEWEST_CARDS);
        assert_eq!(after(10, 0, 0, |_| 20_000).cards, 10 * FIRST_CARDS);
    }
}
