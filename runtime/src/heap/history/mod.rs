//! The pauses and the cycles that there have been, for monitoring.
//!
//! A pause that only a cycle has asked for is a part of that cycle, and has its id. So tools that add up the pauses of
//! all ids count each once.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::{Cause, Heap, Phase, Pools};

/// How many collections are kept for a listener that lags.
const KEPT: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Young,
    Full,
    /// From its first pause to the end of its sweep. The program runs for most of that time.
    Cycle,
}

/// How often something has run, and for how long in all.
#[derive(Clone, Copy, Default, Debug)]
pub struct Tally {
    pub count: u64,
    pub time: Duration,
    pub longest: Duration,
    /// When it last began and ended.
    pub last: Option<[Instant; 2]>,
}

impl Tally {
    fn add(&mut self, collection: &Collection) {
        self.count += 1;
        self.time += collection.time();
        self.longest = self.longest.max(collection.time());
        self.last = Some([collection.start, collection.end]);
    }
}

/// A pause or a cycle.
#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub kind: Kind,
    pub cause: Cause,
    /// From zero, among all kinds.
    pub id: u64,
    /// From one, among its kind.
    pub number: u64,
    pub start: Instant,
    pub end: Instant,
    pub before: Pools,
    pub after: Pools,
}

impl Collection {
    pub fn time(&self) -> Duration {
        self.end - self.start
    }
}

/// What only [`Heap::collect`] knows of its pause.
#[derive(Clone, Copy, Debug, Default)]
pub struct PauseFacts {
    pub is_full: bool,
    /// Why it was full, unless that was asked for.
    pub reason: Option<&'static str>,
    /// How many collections an object could survive before it was promoted.
    pub tenure_age: u32,
    pub before: Pools,
}

/// From the request to stop until all that follows the collection is done.
#[derive(Clone, Copy, Debug)]
pub struct Pause {
    pub collection: Collection,
    pub facts: PauseFacts,
    pub is_part_of_cycle: bool,
    /// The cycle that it has begun.
    pub begun: Option<Collection>,
}

#[derive(Clone, Debug)]
pub struct CycleReport {
    pub collection: Collection,
    /// Those that are a part of it.
    pub pauses: Tally,
    /// A full collection has taken its place, so it has freed nothing and has no number.
    pub is_abandoned: bool,
    starts: Vec<(Phase, Instant)>,
}

impl CycleReport {
    pub fn phases(&self) -> impl Iterator<Item = (Phase, Range<Instant>)> {
        let ends = self.starts.iter().skip(1).map(|next| next.1).chain([self.collection.end]);
        self.starts.iter().zip(ends).map(|(&(phase, start), end)| (phase, start..end))
    }
}

/// The pause that is under way.
#[derive(Default)]
struct OpenPause {
    cause: Cause,
    is_for_cycle: bool,
    facts: PauseFacts,
    ended: Option<CycleReport>,
    begun: Option<Cause>,
}

#[derive(Default)]
pub struct History {
    next_id: u64,
    pause: Option<OpenPause>,
    cycle: Option<CycleReport>,
    /// The cycles that have ended, until they are announced.
    ended: Vec<CycleReport>,
    recent: VecDeque<Collection>,
    /// These two are by [`Kind`].
    last: [Option<Collection>; 3],
    counts: [u64; 3],
    /// Each pause is in one of these, by [`Kind`]. The last has those that are parts of cycles.
    pub(super) pauses: [Tally; 3],
    cycle_time: Duration,
    pub(super) last_pause: Option<Collection>,
}

impl History {
    pub fn note_collection(&mut self, facts: PauseFacts) {
        self.counts[if facts.is_full { Kind::Full } else { Kind::Young } as usize] += 1;
        if let Some(pause) = &mut self.pause {
            pause.facts = facts;
        }
    }

    pub fn begin_cycle(&mut self, cause: Cause) {
        if let Some(pause) = &mut self.pause {
            pause.begun = Some(cause);
        }
    }

    pub fn enter(&mut self, phase: Phase) {
        if let Some(cycle) = &mut self.cycle {
            cycle.starts.push((phase, Instant::now()));
        }
    }

    pub fn abandon_cycle(&mut self, after: Pools) {
        if let Some(cycle) = &mut self.cycle {
            cycle.is_abandoned = true;
        }
        self.end_cycle(after);
    }

    pub fn end_cycle(&mut self, after: Pools) {
        let Some(mut cycle) = self.cycle.take() else { return };
        (cycle.collection.end, cycle.collection.after) = (Instant::now(), after);
        match &mut self.pause {
            // That pause may be a part of it.
            Some(pause) => pause.ended = Some(cycle),
            None => self.record_cycle(cycle),
        }
    }

    fn record_cycle(&mut self, mut cycle: CycleReport) {
        if !cycle.is_abandoned {
            self.counts[Kind::Cycle as usize] += 1;
            self.cycle_time += cycle.collection.time();
            cycle.collection.number = self.counts[Kind::Cycle as usize];
            self.record(cycle.collection);
        }
        self.ended.push(cycle);
    }

    fn record(&mut self, collection: Collection) {
        self.last[collection.kind as usize] = Some(collection);
        if self.recent.len() == KEPT {
            self.recent.pop_front();
        }
        self.recent.push_back(collection);
    }

    fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id - 1
    }

    fn end_pause(&mut self, Range { start, end }: Range<Instant>, after: Pools) -> Pause {
        let OpenPause { cause, is_for_cycle, facts, mut ended, begun } =
            self.pause.take().expect("a pause has begun");
        let kind = if facts.is_full { Kind::Full } else { Kind::Young };
        let is_part_of_cycle = is_for_cycle && kind == Kind::Young;
        let earlier = ended.as_ref().or(self.cycle.as_ref()).filter(|_| is_part_of_cycle);
        let earlier = earlier.map(|cycle| cycle.collection.id);
        let (id, number) = (earlier.unwrap_or_else(|| self.new_id()), self.counts[kind as usize]);
        let collection = Collection { kind, cause, id, number, start, end, before: facts.before, after };

        let begun = begun.map(|cause| {
            let whole = Collection { kind: Kind::Cycle, cause, number: 0, ..collection };
            if is_part_of_cycle && earlier.is_none() {
                whole
            } else {
                Collection { id: self.new_id(), start: end, before: after, ..whole }
            }
        });
        if let Some(collection) = begun {
            let (pauses, starts) = (Tally::default(), vec![(Phase::Marking, end)]);
            self.cycle = Some(CycleReport { collection, pauses, is_abandoned: false, starts });
        }
        if let Some(cycle) = ended.iter_mut().chain(&mut self.cycle).find(|cycle| cycle.collection.id == id) {
            cycle.pauses.add(&collection);
            cycle.collection.end = end;
        }
        if let Some(cycle) = ended {
            self.record_cycle(cycle);
        }
        self.pauses[if is_part_of_cycle { Kind::Cycle } else { kind } as usize].add(&collection);
        self.last_pause = Some(collection);
        self.record(collection);
        Pause { collection, facts, is_part_of_cycle, begun }
    }

    /// How many collections of a kind there have been, and their time.
    pub fn total(&self, kind: Kind) -> Total {
        let time_of = |kind: Kind| self.pauses[kind as usize].time;
        let time = match kind {
            Kind::Young => time_of(Kind::Young) + time_of(Kind::Cycle),
            Kind::Full => time_of(Kind::Full),
            Kind::Cycle => self.cycle_time,
        };
        Total { count: self.counts[kind as usize], time }
    }

    /// Until when the program should run before a pause that can wait: for as long as the last one took, or `least`.
    pub fn rest_until(&self, least: Duration) -> Instant {
        let last = self.last_pause.filter(|last| last.kind == Kind::Young);
        last.map_or_else(Instant::now, |last| last.end + last.time().max(least))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Total {
    pub count: u64,
    pub time: Duration,
}

impl Heap {
    /// Comes before a collection that is to be reported. It says more exactly what a [`Cause::Cycle`] is.
    pub(crate) fn begin_pause(&self, cause: Cause) -> Cause {
        let spaces = &mut *self.spaces.lock();
        let (cause, is_for_cycle) = match (cause, spaces.cycle.due_request()) {
            (Cause::Cycle, Some((requested, _))) => (requested, true),
            (Cause::Cycle, None) if spaces.history.cycle.is_none() => (Cause::Evacuation, false),
            _ => (cause, cause == Cause::Cycle),
        };
        spaces.history.pause = Some(OpenPause { cause, is_for_cycle, ..OpenPause::default() });
        cause
    }

    /// The threads were asked to stop at `start`.
    pub(crate) fn end_pause(&self, start: Instant) -> Pause {
        let spaces = &mut *self.spaces.lock();
        let after = self.pools_in(spaces);
        let pause = spaces.history.end_pause(start..Instant::now(), after);
        spaces.peaks.raise(pause.collection.before);
        pause
    }

    /// Those that have ended since the last call.
    pub(crate) fn take_ended_cycles(&self) -> Vec<CycleReport> {
        std::mem::take(&mut self.spaces.lock().history.ended)
    }

    /// That of the cycle which is under way, or else of the last collection.
    pub(crate) fn current_id(&self) -> u64 {
        let history = &self.spaces.lock().history;
        history.cycle.as_ref().map_or(history.next_id.saturating_sub(1), |cycle| cycle.collection.id)
    }

    pub fn total(&self, kind: Kind) -> Total {
        self.spaces.lock().history.total(kind)
    }

    pub fn last_collection(&self, kind: Kind) -> Option<Collection> {
        self.spaces.lock().history.last[kind as usize]
    }

    /// Those of the recent collections that ended after `time`, in that order.
    pub fn collections_after(&self, time: Instant) -> Vec<Collection> {
        let recent = &self.spaces.lock().history.recent;
        recent.iter().filter(|collection| collection.end > time).copied().collect()
    }
}

#[cfg(test)]
mod tests;
