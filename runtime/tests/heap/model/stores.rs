//! The ways in which the program stores and loads references.

use bromo_runtime::heap::Phase;
use bromo_runtime::heap::tables::card;
use bromo_runtime::memory::Address;
use bromo_runtime::object::RawRef;
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, REF_SIZE};

use super::graph::{Id, Kind};
use super::objects::{id, read};
use super::{Model, NAMED, NEW, Situation};

/// Copies and fills take up to so many elements, which lie on several cards.
const MOST_ELEMENTS: usize = 400;

fn element(index: usize) -> usize {
    ELEMENTS_OFFSET + index * REF_SIZE
}

impl Model {
    /// Follows a store.
    fn note_store(&mut self, object: RawRef, slot: Address, situation: Situation) {
        let (tables, phase) = (self.heap.tables(), self.heap.phase());
        if !self.has_cycles || !tables.is_tenured(object) {
            return;
        }
        self.note(Situation::Stored(phase), true);
        // SAFETY: it is a slot of a tenured object, and the marks are read only in a cycle.
        unsafe {
            let value = slot.read();
            if tables.card(slot).load(std::sync::atomic::Ordering::Relaxed) & card::RESCAN != 0 {
                self.note(
                    situation,
                    phase == Phase::Marking && !tables.is_white(object) && tables.is_white(value),
                );
                self.note(
                    Situation::CandidateStored,
                    phase == Phase::Evacuating && tables.is_candidate(value),
                );
            }
        }
    }

    pub(super) fn write(&mut self, object: RawRef, offset: usize, value: RawRef) {
        let slot = object.address() + offset;
        // SAFETY: the model writes only reference fields of objects that it has just reached from a root.
        unsafe { self.barrier.store(slot, value) };
        self.note_store(object, slot, Situation::Hidden);
    }

    pub(super) fn store(&mut self, holder: usize, choice: u8, value: usize) {
        let ((object, Some(id)), (value, target)) = (self.root(holder), self.root(value)) else { return };
        let Some(offset) = self.graph[id].kind.edge(choice) else { return };
        self.write(object, offset, value);
        self.graph.set_edge(id, offset, target);
    }

    /// It expects what the slot holds, or else null.
    pub(super) fn exchange(&mut self, holder: usize, choice: u8, value: usize, expects_null: bool) {
        let ((object, Some(id)), (value, target)) = (self.root(holder), self.root(value)) else { return };
        let Some(offset) = self.graph[id].kind.edge(choice) else { return };
        let (slot, held) = (object.address() + offset, read(object, offset));
        let expected = if expects_null { RawRef::NULL } else { held };
        // SAFETY: as for `write`.
        assert_eq!(unsafe { self.barrier.compare_exchange(slot, expected, value) }, held);
        if held == expected {
            self.graph.set_edge(id, offset, target);
            self.note_store(object, slot, Situation::Hidden);
        }
    }

    pub(super) fn load(&mut self, holder: usize, choice: u8, root: usize) {
        let (object, Some(holder)) = self.root(holder) else { return };
        let node = &self.graph[holder];
        if matches!(node.kind, Kind::Reference(_)) && choice < 128 {
            self.get((object, holder), root);
        } else if let Some(offset) = node.kind.edge(choice) {
            let (found, expected) = (read(object, offset), node.edges.get(&offset).copied());
            assert_eq!(id(found), expected);
            self.set_root(root, (found, expected));
        }
    }

    /// The array in this root or else in a later one, with its length.
    fn array_from(&self, root: usize) -> Option<(RawRef, Id, usize)> {
        [root].into_iter().chain(root + 1..NAMED).chain(0..root.min(NAMED)).find_map(|root| {
            let (array, id) = self.root(root);
            let Kind::Array(length @ 1..) = self.graph[id?].kind else { return None };
            Some((array, id?, length))
        })
    }

    /// The source begins at its first element, or ends at its last. The arrays may be the same.
    pub(super) fn copy(&mut self, from: usize, to: usize, amount: usize, variant: usize) {
        let (Some((source, source_id, source_length)), Some((target, target_id, target_length))) =
            (self.array_from(from), self.array_from(to))
        else {
            return;
        };
        let count = (1 + amount * MOST_ELEMENTS / 256).min(source_length).min(target_length);
        let (first, place) = (variant % 2 * (source_length - count), (target_length - count) * variant / 255);
        let start = target.address() + element(place);
        // SAFETY: the ranges lie in the arrays.
        unsafe { self.barrier.copy(source.address() + element(first), start, count) };
        let edges = &self.graph[source_id].edges;
        let values = Vec::from_iter((first..first + count).map(|index| edges.get(&element(index)).copied()));
        for (index, value) in (place..).zip(values) {
            self.graph.set_edge(target_id, element(index), value);
            assert_eq!(id(read(target, element(index))), value);
        }
        self.note_store(target, start, Situation::HiddenInBulk);
    }

    pub(super) fn fill(&mut self, to: usize, value: usize, amount: usize, variant: usize) {
        let (Some((array, id, length)), (value, target)) = (self.array_from(to), self.root(value)) else {
            return;
        };
        let count = (1 + amount * MOST_ELEMENTS / 256).min(length);
        let place = (length - count) * variant / 255;
        let start = array.address() + element(place);
        // SAFETY: the range lies in the array.
        unsafe { self.barrier.fill(start..start + count * REF_SIZE, value) };
        (place..place + count).for_each(|index| self.graph.set_edge(id, element(index), target));
        self.note_store(array, start, Situation::HiddenInBulk);
    }

    /// Puts a new array in `to` that begins as the one in `from` does, the way of `Arrays.copyOf`.
    pub(super) fn copy_to_new(&mut self, from: usize, to: usize, length: usize) {
        if self.array_from(from).is_none() || !self.allocate(Kind::Array(length)) {
            return;
        }
        let (Some((source, source_id, source_length)), (array, Some(id))) =
            (self.array_from(from), self.root(NEW))
        else {
            return;
        };
        let (start, count) = (array.address() + element(0), source_length.min(length));
        // SAFETY: the ranges lie in the arrays, and the target has just been made.
        unsafe {
            self.barrier.admit_as_new(start..start + count * REF_SIZE);
            self.barrier.copy_into_new(source.address() + element(0), start, count * REF_SIZE);
        }
        let edges = self.graph[source_id].edges.range(..element(count));
        self.graph[id].edges = edges.map(|(&offset, &target)| (offset, target)).collect();
        self.set_root(to, self.root(NEW));
    }
}
