//! The heap and the graph must be alike, as far as any root leads. Only what is weak may have become null.

use std::collections::HashMap;

use bromo_runtime::heap::Phase;
use bromo_runtime::heap::tables::REGION_SHIFT;
use bromo_runtime::object::{RawRef, Strength};

use super::collection::Round;
use super::graph::{Id, Kind};
use super::objects::{DISCOVERED_OFFSET, NEXT_OFFSET, REFERENT_OFFSET, id, read};
use super::{Model, Situation, Value};

/// What has changed in a round. The graph has been brought up to date.
#[derive(Default)]
pub struct Seen {
    pub pending: Vec<Id>,
    /// The references that were cleared or handed to the finaliser, with their referents.
    pub cleared: Vec<(Id, Id)>,
    /// What weak roots and handles no longer lead to.
    pub dropped: Vec<Id>,
}

#[derive(Default)]
pub struct Places {
    /// By id, as the last round has left them. Null for what no root led to.
    pub now: Vec<RawRef>,
    /// The round in which an object was first seen at an old address, since the last full collection.
    tenants: HashMap<RawRef, usize>,
    rounds: usize,
}

impl Model {
    /// Takes the pending list apart, as the class library does.
    fn take_pending(&mut self, seen: &mut Seen) -> Vec<Value> {
        let (mut reference, mut pending) = (self.heap.take_pending_references(), Vec::new());
        while let Some(id) = id(reference) {
            let node = &mut self.graph[id];
            assert!(matches!(node.kind, Kind::Reference(_)), "object {id} is no reference");
            if !self.owed.remove(&id) {
                let referent =
                    node.referent.take().expect("a reference is enqueued once, if it is not cleared");
                seen.cleared.push((id, referent));
                if node.kind == Kind::Reference(Strength::Final) {
                    node.edges.extend([(REFERENT_OFFSET, referent), (NEXT_OFFSET, id)]);
                }
            }
            let is_final = node.kind == Kind::Reference(Strength::Final);
            assert_ne!(read::<RawRef>(reference, REFERENT_OFFSET).is_null(), is_final);
            seen.pending.push(id);
            pending.push((reference, Some(id)));
            let next = read(reference, DISCOVERED_OFFSET);
            // SAFETY: it is a field of the reference.
            unsafe { self.barrier.store(reference.address() + DISCOVERED_OFFSET, RawRef::NULL) };
            reference = next;
        }
        pending
    }

    fn all_roots(&mut self, seen: &mut Seen) -> Vec<Value> {
        let (roots, graph, barrier) = (&self.roots, &mut self.graph, &self.barrier);
        // SAFETY: the cells are in use.
        let load = |&cell| unsafe { barrier.load_handle(cell) };
        let mut all = Vec::from_iter(roots.strong.into_iter().zip(graph.roots));
        all.extend(roots.sleepers.iter().map(|sleeper| sleeper.root).zip(graph.sleepers));
        all.extend(roots.pinned.iter().copied().zip(graph.pinned.iter().copied().map(Some)));
        all.extend(roots.strong_handles.iter().map(load).zip(graph.strong_handles.iter().copied().map(Some)));
        let found = roots.of_classes.iter().chain(&roots.weak_handles).map(load).chain([roots.weak]);
        let expected =
            graph.class_roots.iter_mut().chain(&mut graph.weak_handles).chain([&mut graph.weak_root]);
        for (found, expected) in found.zip(expected) {
            seen.dropped.extend(expected.take_if(|_| found.is_null()));
            all.push((found, *expected));
        }
        all
    }

    pub(super) fn compare(&mut self, round: &Round) -> Seen {
        let (mut seen, mut places) = (Seen::default(), vec![RawRef::NULL; self.graph.nodes.len()]);
        let (tables, had_loader) = (self.heap.tables(), self.graph.class_roots[0].is_some());
        let has_dead = matches!(self.heap.phase(), Phase::Clearing | Phase::Sweeping);
        let mut work = self.take_pending(&mut seen);
        work.extend(self.all_roots(&mut seen));
        while let Some((object, expected)) = work.pop() {
            assert_eq!(id(object), expected);
            let Some(id) = expected else { continue };
            let earlier = std::mem::replace(&mut places[id as usize], object);
            if !earlier.is_null() {
                assert_eq!(earlier, object, "object {id} was copied twice");
                continue;
            }
            // SAFETY: it is an object, and a cycle is under way.
            assert!(!(has_dead && unsafe { tables.is_white(object) }), "a load gives the dead object {id}");
            let node = &mut self.graph[id];
            node.kind.check(object, id);
            work.extend(node.edges.iter().map(|(&offset, &target)| (read(object, offset), Some(target))));
            if matches!(node.kind, Kind::Reference(_)) && !node.edges.contains_key(&REFERENT_OFFSET) {
                // SAFETY: it is a field of the reference.
                let found = unsafe { self.barrier.load_weak(object.address() + REFERENT_OFFSET) };
                if let Some(referent) = node.referent.take_if(|_| found.is_null()) {
                    assert_ne!(node.kind, Kind::Reference(Strength::Final), "{id} has lost its referent");
                    seen.cleared.push((id, referent));
                    self.owed.insert(id);
                }
                work.push((found, node.referent));
            }
        }
        self.note(
            Situation::UnloadedByCycle,
            had_loader && self.graph.class_roots[0].is_none() && !round.has_full,
        );
        self.note_moves(places, round);
        seen
    }

    fn note_moves(&mut self, places: Vec<RawRef>, round: &Round) {
        let (tables, before) = (self.heap.tables(), std::mem::take(&mut self.places.now));
        let (mut reused, region) = (Vec::new(), |object: RawRef| object.address().0 >> REGION_SHIFT);
        self.places.rounds += 1;
        if round.has_full {
            self.places.tenants.clear();
        }
        for (&object, id) in places.iter().zip(0..).filter(|(object, _)| !object.is_null()) {
            let earlier = before.get(id as usize).copied().unwrap_or_default();
            if earlier == object && !round.has_full {
                continue;
            }
            if self.unpinned_places.remove(&id).is_some_and(|place| place != object) {
                self.reached.insert(Situation::UnpinnedArrayMoved);
            }
            if let Some(place) = self.swept_places.get_mut(&id) {
                if std::mem::replace(place, object) != object {
                    assert!(!matches!(self.graph[id].kind, Kind::Mirror(_)), "the mirror {id} has moved");
                    assert!(round.has_full, "the large object {id} has moved without a full collection");
                    self.note(Situation::LargeObjectMoved, true);
                }
            } else if self.has_cycles && tables.is_tenured(object) {
                self.note(Situation::Evacuated, tables.is_tenured(earlier) && !round.has_full);
                let since = self.places.tenants.insert(object, self.places.rounds);
                reused.extend(since.map(|since| (region(object), since)));
            }
        }
        // It was a hole, and no free region, if a neighbour of the former tenant is still there.
        let is_hole = reused.first().is_some_and(|&(own, since)| {
            let mut neighbours = places.iter().filter(|&&other| region(other) == own);
            neighbours.any(|other| self.places.tenants.get(other).is_some_and(|&other| other <= since))
        });
        self.note(Situation::HoleReused, is_hole);
        self.places.now = places;
    }
}
