//! What a collection must and must not do.

use std::collections::BTreeSet;

use bromo_runtime::heap::Goal;
use bromo_runtime::memory::KB;
use bromo_runtime::object::{RawRef, Strength};

use super::graph::{Id, Kind};
use super::objects::{NEXT_OFFSET, REFERENT_OFFSET, STRENGTHS, id, read};
use super::{Model, Situation};

/// A heap of the model's sizes counts as full when less is free.
const SLACK: usize = 256 * KB;
/// What an object may take beyond its size.
const OVERHEAD: usize = 16;

#[derive(Clone, Copy)]
struct Duties {
    is_full: bool,
    may_clear_soft: bool,
    must_clear_soft: bool,
}

impl Model {
    /// Runs the collections in a row, so that the references which one enqueues are roots of the next.
    /// Says whether the last has reached its goal.
    pub(super) fn collect(&mut self, goals: &[Goal]) -> bool {
        let mut duties = Duties { is_full: false, may_clear_soft: false, must_clear_soft: false };
        let (mut reached, mut request) = (true, 0);
        let may_lack_addresses = !self.is_spacious && !self.roots.pinned.is_empty();
        for &goal in goals {
            assert!(self.tlab.is_clean());
            self.verify();
            self.tlab.retire();
            let before = self.heap.usage();
            let pinned = self.roots.pinned.clone();
            // SAFETY: there is one thread and one TLAB, and these are all the roots.
            reached = unsafe { self.heap.collect(&mut self.roots, goal) };
            assert_eq!(self.roots.pinned, pinned, "a pinned array has moved");
            self.verify();

            let after = self.heap.usage();
            request = if let Goal::Room(bytes) = goal { bytes } else { 0 };
            duties.is_full = after.full.count > before.full.count;
            duties.must_clear_soft = goal == Goal::LastResort || !reached;
            let is_tight = before.used + request + SLACK > self.max
                || self.live > self.max / 8 * 7
                || may_lack_addresses;
            duties.may_clear_soft |= duties.must_clear_soft || duties.is_full && is_tight;
            assert!(duties.is_full || reached && !matches!(goal, Goal::Full | Goal::LastResort));
            assert!(!self.heap.is_overdrawn());
            if duties.is_full {
                self.live = after.used;
            }
            self.left_by_collection = after.used;
            self.note(Situation::NearlyFull, after.used > self.max / 8 * 7);
            self.note(Situation::PlabGaps, after.used > before.used);
        }

        let pending = self.heap.take_pending_references();
        let pending_ids = Vec::from_iter(pending.iter().filter_map(|&reference| id(reference)));
        self.settle_references(&pending_ids, duties);
        self.compare(&pending);
        if duties.is_full {
            let live = self.graph.reachable(&pending_ids, &STRENGTHS);
            let (size, used) = (self.graph.size_of(&live), self.heap.usage().used);
            assert!(
                (size..=size + OVERHEAD * live.iter().count()).contains(&used),
                "{used} bytes hold {size}"
            );
            let fits = used + request + SLACK <= self.max;
            assert!(
                reached == fits || fits && may_lack_addresses,
                "{used} bytes are used, and {request} wanted"
            );
        }
        reached
    }

    /// Checks which references were cleared, and clears them in the graph.
    fn settle_references(&mut self, pending: &[Id], duties: Duties) {
        let mut enqueued = Vec::new();
        for &reference in pending {
            let node = &mut self.graph[reference];
            let Kind::Reference(strength) = node.kind else { panic!("object {reference} is no reference") };
            enqueued.push((reference, strength, node.referent.take().expect("a reference is enqueued once")));
        }
        let (strong, soft) = (self.graph.reachable(&[], &[]), self.graph.reachable(&[], &[Strength::Soft]));
        for &(reference, strength, referent) in &enqueued {
            if strength == Strength::Final {
                self.graph[reference].edges.extend([(REFERENT_OFFSET, referent), (NEXT_OFFSET, reference)]);
            }
        }
        let kept =
            self.graph.reachable(pending, if duties.must_clear_soft { &[] } else { &[Strength::Soft] });

        let finals = enqueued.iter().filter(|&&(_, strength, _)| strength == Strength::Final);
        let finalized = BTreeSet::from_iter(finals.map(|&(_, _, referent)| referent));
        for reference in soft.iter().filter(|&id| self.graph[id].kind == Kind::Reference(Strength::Weak)) {
            assert!(
                !self.graph[reference].referent.is_some_and(|id| finalized.contains(&id)),
                "{reference} holds a finalised object"
            );
        }
        for (reference, strength, referent) in enqueued {
            let (was_due, situation) = match strength {
                Strength::Soft if self.graph[reference].is_stale && !soft.contains(referent) => {
                    (true, Situation::SoftAged)
                }
                Strength::Soft => {
                    (duties.may_clear_soft && !strong.contains(referent), Situation::SoftCleared)
                }
                Strength::Weak => (!soft.contains(referent), Situation::WeakCleared),
                Strength::Final => (!soft.contains(referent), Situation::Finalized),
                Strength::Phantom => (!kept.contains(referent), Situation::PhantomCleared),
            };
            assert!(was_due, "the {strength:?} reference {reference} was enqueued too early");
            self.note(situation, true);
        }
        // A young collection may keep what is dead.
        for reference in kept.iter().filter(|_| duties.is_full) {
            if let Some(referent) = self.graph[reference].referent {
                assert!(
                    kept.contains(referent),
                    "{:?} {reference} was not enqueued",
                    self.graph[reference].kind
                );
                self.note(Situation::SoftKept, soft.contains(referent) && !strong.contains(referent));
            }
        }
        let [loader, held] = &mut self.graph.class_roots;
        let found = [self.roots.weak, self.roots.of_classes[0], self.roots.of_classes[1]];
        for (expected, found) in [&mut self.graph.weak_root, loader, held].into_iter().zip(found) {
            let Some(id) = *expected else { continue };
            if found.is_null() {
                assert!(!kept.contains(id), "a root has lost the live object {id}");
                *expected = None;
            } else {
                assert!(!duties.is_full || kept.contains(id), "a root has kept the dead object {id}");
            }
        }
    }

    /// The heap and the graph must be alike, as far as any root leads.
    fn compare(&mut self, pending: &[RawRef]) {
        let mut places = vec![RawRef::NULL; self.graph.nodes.len()];
        let mut work = Vec::from_iter(self.roots.strong.into_iter().zip(self.graph.roots));
        work.extend(self.roots.of_classes.into_iter().zip(self.graph.class_roots));
        work.extend(self.roots.pinned.iter().copied().zip(self.graph.pinned.iter().copied().map(Some)));
        work.push((self.roots.weak, self.graph.weak_root));
        work.extend(pending.iter().map(|&reference| (reference, id(reference))));
        while let Some((object, expected)) = work.pop() {
            assert_eq!(id(object), expected);
            let Some(id) = expected else { continue };
            let earlier = std::mem::replace(&mut places[id as usize], object);
            if !earlier.is_null() {
                assert_eq!(earlier, object, "object {id} was copied twice");
                continue;
            }
            let node = &self.graph[id];
            node.kind.check(object, id);
            work.extend(node.edges.iter().map(|(&offset, &target)| (read(object, offset), Some(target))));
            if matches!(node.kind, Kind::Reference(_)) && !node.edges.contains_key(&REFERENT_OFFSET) {
                work.push((read(object, REFERENT_OFFSET), node.referent));
            }
            if self.unpinned_places.remove(&id).is_some_and(|place| place != object) {
                self.reached.insert(Situation::UnpinnedArrayMoved);
            }
            if self.swept_places.get_mut(&id).is_some_and(|place| std::mem::replace(place, object) != object)
            {
                assert!(!matches!(node.kind, Kind::Mirror(_)), "the mirror {id} has moved");
                self.note(Situation::LargeObjectMoved, true);
            }
        }
    }
}
