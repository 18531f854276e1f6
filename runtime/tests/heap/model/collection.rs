//! What the collector is made to do, and what a collection must and must not do.
//!
//! Pauses, slices and walks come in *rounds*, within which the program does nothing. So the graph holds for the whole
//! round, and the references that one part of it enqueues are roots of the next.

use std::collections::BTreeSet;

use bromo_runtime::heap::{Goal, Phase, Progress, Roots};
use bromo_runtime::memory::KB;
use bromo_runtime::object::RawRef;

use super::objects::{STRENGTHS, id};
use super::{Model, Situation};

/// A heap of the model's sizes counts as full when less is free.
const SLACK: usize = 256 * KB;
/// What an object may take beyond its size.
pub const OVERHEAD: usize = 16;

#[derive(Default)]
pub struct Round {
    /// Its last part was a full collection, or any was.
    pub is_full: bool,
    pub has_full: bool,
    pub may_clear_soft: bool,
    pub must_clear_soft: bool,
    /// Of its last collection: the bytes that it was to make room for, and whether it has.
    request: usize,
    has_room: bool,
    pub is_verified: bool,
}

impl Model {
    /// Runs the collections in one round. Says whether the last has reached its goal.
    pub(super) fn collect(&mut self, goals: &[Goal]) -> bool {
        self.round(|model, round| goals.iter().for_each(|&goal| model.pause(round, goal)))
    }

    pub(super) fn round(&mut self, play: impl FnOnce(&mut Model, &mut Round)) -> bool {
        let mut round = Round::default();
        play(self, &mut round);
        if !round.is_verified {
            self.verify();
        }
        let seen = self.compare(&round);
        self.settle_references(&seen, &round);
        self.check_thorough_cycle(&seen.pending, &round);
        if round.is_full {
            let (count, size) = self.graph.measure(&self.graph.reachable(&seen.pending, &STRENGTHS));
            let (used, request) = (self.heap.usage().used, round.request);
            assert!((size..=size + OVERHEAD * count).contains(&used), "{used} bytes hold {size}");
            let fits = used + request + SLACK <= self.max;
            assert!(
                round.has_room == fits || fits && self.may_lack_addresses(),
                "{used} bytes are used, and {request} wanted"
            );
        }
        self.run_finalizer(&seen.pending);
        self.note(Situation::SleeperPassedOver, self.roots.has_passed_over);
        self.note(Situation::SleeperPutOff, self.roots.has_put_off);
        round.has_room
    }

    fn may_lack_addresses(&self) -> bool {
        !self.is_spacious && !self.roots.pinned.is_empty()
    }

    fn is_nearly_full(&self, used: usize) -> bool {
        used > self.max / 8 * 7
    }

    /// Does one part of a round, and follows the cycle through it.
    fn part<R>(&mut self, round: &mut Round, act: impl FnOnce(&mut Model) -> R) -> R {
        let cycle = self.heap.current_cycle();
        let was_swept = self.heap.has_swept(cycle);
        round.may_clear_soft |= !was_swept && self.cycle_may_clear_soft;
        (round.is_full, round.is_verified) = (false, false);
        let result = act(self);
        if !was_swept && self.heap.has_swept(cycle) {
            self.live = self.heap.usage().used;
        }
        if self.heap.current_cycle() != cycle {
            self.cycle_may_clear_soft = self.is_nearly_full(self.live);
        }
        result
    }

    pub(super) fn pause(&mut self, round: &mut Round, goal: Goal) {
        assert!(self.tlab.is_clean());
        // The verifier begins as a pause does, so not every pause may follow it.
        if !round.is_verified && (!self.has_cycles || self.graph.nodes.len().is_multiple_of(2)) {
            self.verify();
        }
        self.tlab.retire();
        let (before, phase, pinned) = (self.heap.usage(), self.heap.phase(), self.roots.pinned.clone());
        let was_nearly_full =
            self.is_nearly_full(self.live) || !phase.is_between_cycles() && self.is_nearly_full(before.used);
        // SAFETY: there is one thread and one TLAB, and these are all the roots.
        let has_room = self.part(round, |model| unsafe { model.heap.collect(&mut model.roots, goal) });
        assert_eq!(self.roots.pinned, pinned, "a pinned array has moved");
        self.verify();

        let after = self.heap.usage();
        let is_full = after.full.count > before.full.count;
        let request = if let Goal::Room(bytes) | Goal::YoungRoom(bytes) = goal { bytes } else { 0 };
        let is_tight =
            before.used + request + SLACK > self.max || was_nearly_full || self.may_lack_addresses();
        let must_clear_soft = goal == Goal::LastResort || is_full && !has_room;
        *round = Round {
            is_full,
            has_full: round.has_full || is_full,
            may_clear_soft: round.may_clear_soft || must_clear_soft || is_full && is_tight,
            must_clear_soft,
            request,
            has_room,
            is_verified: true,
        };
        match goal {
            Goal::Full | Goal::LastResort => assert!(is_full),
            // A cycle's own pause need not begin another.
            Goal::YoungRoom(0) => assert!(!is_full),
            Goal::YoungRoom(_) => assert!(!is_full && (has_room || self.heap.phase() != Phase::Idle)),
            Goal::Room(_) | Goal::Young => assert!(is_full || has_room),
        }
        assert!(!self.heap.is_overdrawn());
        if is_full {
            assert_eq!(self.heap.phase(), Phase::Idle);
            self.live = after.used;
        }
        self.left_by_collection = after.used;
        self.note(
            if is_full { Situation::CollectedFully(phase) } else { Situation::CollectedYoung(phase) },
            true,
        );
        self.note(Situation::NearlyFull, self.is_nearly_full(after.used));
        self.note(Situation::PlabGaps, after.used > before.used);
    }

    pub(super) fn slice(&mut self, round: &mut Round) -> Progress {
        // SAFETY: there is one thread.
        let progress = self.part(round, |Model { heap, roots, .. }| unsafe {
            heap.work(&mut |is_reached| roots.held_by_live_classes(is_reached))
        });
        assert_ne!(progress, Progress::Waiting, "no other thread has any work");
        progress
    }

    /// A walk shows all that lives once, and nothing that has been freed.
    pub(super) fn walk(&mut self, with_the_dead: bool) {
        self.note(Situation::Walked(self.heap.phase()), true);
        self.round(|model, round| {
            model.tlab.retire();
            let mut shown = BTreeSet::new();
            model.part(round, |Model { heap, roots, graph, .. }| {
                let visit = |object: RawRef| {
                    let id = id(object).expect("null is no object");
                    graph[id].kind.check(object, id);
                    assert!(shown.insert(id), "a walk has shown {id} twice");
                };
                // SAFETY: there is one thread.
                unsafe { if with_the_dead { heap.walk_all(roots, visit) } else { heap.walk(roots, visit) } }
            });
            let missed = model.graph.reachable(&[], &[]).iter().find(|id| !shown.contains(id));
            assert_eq!(missed, None, "a walk has missed an object");
        });
    }
}
