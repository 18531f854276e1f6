//! Which references may be cleared, which must be, and the program's weak loads.

use std::collections::BTreeSet;

use bromo_runtime::heap::{Phase, Ticket};
use bromo_runtime::object::{RawRef, Strength};

use super::collection::Round;
use super::comparison::Seen;
use super::graph::{Id, Kind, Set};
use super::objects::{NOW, REFERENT_OFFSET, id, read};
use super::{FINALIZED, Model, Situation, Value};

/// What was reachable as `Finalizing` began. That phase keeps to it, though a finaliser or a weak handle may bring
/// objects back meanwhile.
pub struct Verdicts {
    cycle: Ticket,
    strong: Set,
    soft: Set,
    has_revived: bool,
}

impl Model {
    pub(super) fn settle_references(&mut self, seen: &Seen, round: &Round) {
        // A final reference holds its object only from now on.
        let is_final = |&(id, _): &(Id, Id)| self.graph[id].kind == Kind::Reference(Strength::Final);
        let finals = Vec::from_iter(seen.cleared.iter().copied().filter(is_final));
        finals.iter().for_each(|&(id, _)| self.graph.set_edge(id, REFERENT_OFFSET, None));
        let [mut strong, mut soft] = [&[][..], &[Strength::Soft]].map(|over| self.graph.reachable(&[], over));
        finals.iter().for_each(|&(id, referent)| self.graph.set_edge(id, REFERENT_OFFSET, Some(referent)));
        let (phase, cycle) = (self.heap.phase(), self.heap.current_cycle());
        let earlier = self.verdicts.take();
        let revived = earlier.as_ref().filter(|verdicts| verdicts.has_revived);
        if let Some(verdicts) = revived {
            strong.keep_only(&verdicts.strong);
            soft.keep_only(&verdicts.soft);
        } else {
            self.check_cleared_together(seen, &soft);
        }
        for &(reference, referent) in &seen.cleared {
            let node = &self.graph[reference];
            let Kind::Reference(strength) = node.kind else { unreachable!() };
            let (was_due, situation) = match strength {
                Strength::Soft if (node.is_stale || node.was_stale) && !soft.contains(referent) => {
                    (true, Situation::SoftAged)
                }
                Strength::Soft => {
                    (round.may_clear_soft && !strong.contains(referent), Situation::SoftCleared)
                }
                Strength::Weak => (!soft.contains(referent), Situation::WeakCleared),
                Strength::Final => (!soft.contains(referent), Situation::Finalized),
                Strength::Phantom => {
                    (self.places.now[referent as usize].is_null(), Situation::PhantomCleared)
                }
            };
            assert!(was_due, "the {strength:?} reference {reference} was cleared too early");
            self.note(situation, true);
            self.note(Situation::FinalizedByCycle, strength == Strength::Final && earlier.is_some());
        }
        for &id in &seen.dropped {
            assert!(self.places.now[id as usize].is_null(), "a root has lost the live object {id}");
        }
        if !matches!(phase, Phase::Finalizing | Phase::Clearing) {
            assert_eq!(self.owed.first(), None, "a reference was cleared, and is not enqueued");
        }
        if phase.is_between_cycles() {
            self.graph.nodes.iter_mut().for_each(|node| node.was_stale = false);
        }
        // A young collection may keep what is dead.
        if round.is_full {
            self.check_all_cleared(seen, round, [&strong, &soft]);
        }
        if phase == Phase::Finalizing {
            if earlier.as_ref().is_none_or(|earlier| earlier.cycle != cycle) {
                self.check_filtered(&strong);
            }
            let verdicts = Verdicts { cycle, strong, soft, has_revived: false };
            let verdicts = earlier.filter(|earlier| earlier.cycle == cycle).unwrap_or(verdicts);
            self.verdicts =
                Some(Verdicts { has_revived: verdicts.has_revived || !finals.is_empty(), ..verdicts });
        }
    }

    /// No weak reference that the program can reach outlasts another to the same object, or its finalisation.
    fn check_cleared_together(&self, seen: &Seen, soft: &Set) {
        let lost = BTreeSet::from_iter(seen.cleared.iter().map(|&(_, referent)| referent));
        for reference in soft.iter().filter(|&id| self.graph[id].kind == Kind::Reference(Strength::Weak)) {
            let kept = self.graph[reference].referent.filter(|id| lost.contains(id));
            assert_eq!(kept, None, "{reference} holds an object that others have let go");
        }
    }

    /// Weak references count as cleared from the pause that ends the marking, before any is written.
    fn check_filtered(&self, strong: &Set) {
        for reference in strong.iter().filter(|&id| self.graph[id].kind == Kind::Reference(Strength::Weak)) {
            let referent =
                self.graph[reference].referent.map_or(RawRef::NULL, |id| self.places.now[id as usize]);
            // SAFETY: it is an object or null, and a cycle is under way.
            let is_due = unsafe { self.heap.tables().is_white(referent) };
            assert!(!is_due, "{reference} gives an object that is due");
        }
    }

    fn check_all_cleared(&mut self, seen: &Seen, round: &Round, [strong, soft]: [&Set; 2]) {
        let kept =
            self.graph.reachable(&seen.pending, if round.must_clear_soft { &[] } else { &[Strength::Soft] });
        for reference in kept.iter() {
            if let Some(referent) = self.graph[reference].referent {
                assert!(
                    kept.contains(referent),
                    "{:?} {reference} was not enqueued",
                    self.graph[reference].kind
                );
                self.note(Situation::SoftKept, soft.contains(referent) && !strong.contains(referent));
            }
        }
        let dead = self.weakly_held().find(|&id| !kept.contains(id));
        assert_eq!(dead, None, "a root has kept a dead object");
    }

    /// What the weak roots and handles lead to.
    pub(super) fn weakly_held(&self) -> impl Iterator<Item = Id> {
        let graph = &self.graph;
        graph.class_roots.iter().chain(&graph.weak_handles).chain([&graph.weak_root]).flatten().copied()
    }

    /// A finaliser keeps its object, if there is a root for it.
    pub(super) fn run_finalizer(&mut self, pending: &[Id]) {
        let finalized = pending.iter().find_map(|&id| self.graph[id].edges.get(&REFERENT_OFFSET));
        if let Some(&id) = finalized.filter(|_| self.has_cycles && self.graph.roots[FINALIZED].is_none()) {
            self.set_root(FINALIZED, (self.places.now[id as usize], Some(id)));
            self.revive(id);
        }
    }

    /// The program holds an object that it may not have held before.
    fn revive(&mut self, id: Id) {
        if let Some(verdicts) = &mut self.verdicts {
            verdicts.has_revived |= !verdicts.strong.contains(id);
        }
        if let Some(promise) = &mut self.promise {
            promise.spare(&self.graph, id);
        }
    }

    /// Puts the result of a weak load in a root.
    pub(super) fn keep(&mut self, root: usize, (object, expected): Value) {
        assert_eq!(id(object), expected, "a weak load has changed without the collector");
        self.set_root(root, (object, expected));
        let phase = self.heap.phase();
        self.note(Situation::LoadedWeakly(phase), true);
        let Some(id) = expected else { return };
        self.revive(id);
        // SAFETY: it is an object, and a cycle is under way.
        let is_white = || unsafe { self.heap.tables().is_white(object) };
        match phase {
            Phase::Marking => self.note(Situation::RevivedWhileMarking, is_white()),
            Phase::Finalizing => self.note(Situation::RevivedWhileFinalizing, is_white()),
            _ => {}
        }
    }

    /// `Reference.get`.
    pub(super) fn get(&mut self, (reference, id): (RawRef, Id), root: usize) {
        if matches!(self.graph[id].kind, Kind::Reference(Strength::Soft | Strength::Weak)) {
            // SAFETY: it is a field of the reference.
            let referent = unsafe { self.barrier.load_weak(reference.address() + REFERENT_OFFSET) };
            self.note(Situation::ReferentFiltered, referent != read(reference, REFERENT_OFFSET));
            self.keep(root, (referent, self.graph[id].referent));
            self.stamp(reference, id, NOW);
        }
    }

    /// `Reference.clear`. The reference is not enqueued afterwards.
    pub(super) fn clear(&mut self, (reference, id): (RawRef, Id)) {
        if matches!(self.graph[id].kind, Kind::Reference(strength) if strength != Strength::Final) {
            self.write(reference, REFERENT_OFFSET, RawRef::NULL);
            self.graph[id].referent = None;
            let was_owed = self.owed.remove(&id);
            self.note(Situation::ClearedFirst, was_owed);
        }
    }
}
