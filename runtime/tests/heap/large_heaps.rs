//! What takes more room than the model's heaps have.

use bromo_runtime::heap::{Goal, MAX_HEAP, MirrorPrefix, Workers};
use bromo_runtime::memory::{GB, KB, MB};
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, LENGTH_OFFSET, REF_SIZE};
use bromo_runtime::object::{Layout, RawRef, ShapePlan};

use crate::ADDRESSES;
use crate::model::graph::{Id, Kind};
use crate::model::objects::{SHAPES, id, read};
use crate::program::Program;

impl Program {
    /// Keeps an array of longs, of which only the first is touched. It holds `bytes`.
    fn keep_untouched(&mut self, bytes: usize) {
        let longs = ShapePlan { element_shift: 3, ..ShapePlan::plain(Layout::Primitives) };
        let longs = SHAPES.space.add(&longs).unwrap();
        let at = self.take(longs.array_size(bytes / 8)).expect("the heap has room");
        // SAFETY: the memory was just taken.
        unsafe {
            at.write(longs.word());
            (at + LENGTH_OFFSET).write((bytes / 8) as u32);
            (at + ELEMENTS_OFFSET).write(bytes);
        }
        self.roots.kept.push(RawRef::at(at));
    }

    /// Keeps arrays that all hold the same new objects, so that workers meet. Says whether there was room.
    fn keep_shared(&mut self, arrays: usize, length: usize) -> bool {
        let first = self.roots.kept.len();
        for _ in 0..arrays {
            let Some(array) = self.make(Kind::Array(length), 0) else { return false };
            self.roots.kept.push(array);
        }
        for index in 0..length {
            let Some(object) = self.make(Kind::Instance, index as Id) else { return false };
            for array in &self.roots.kept[first..] {
                let slot = array.address() + ELEMENTS_OFFSET + index * REF_SIZE;
                // SAFETY: it is an element of a root.
                unsafe { self.heap.barrier().store(slot, object) };
            }
        }
        true
    }
}

#[test]
fn the_largest_heap_closes_its_holes() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::new(MAX_HEAP);
    for bytes in [[9 * GB, 3 * MB]; 3].concat() {
        program.keep_untouched(bytes);
    }
    program.roots.kept = program.roots.kept.iter().copied().skip(1).step_by(2).collect();
    program.keep_untouched(15 * GB);
    let firsts = program.roots.kept.iter().map(|&array| read::<usize>(array, ELEMENTS_OFFSET));
    assert_eq!(Vec::from_iter(firsts), [3 * MB, 3 * MB, 3 * MB, 15 * GB]);
}

/// The hole leaves the old space just enough addresses that it is not closed at once.
#[test]
fn promotion_stops_short_of_a_large_object() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::with_spare_addresses(256 * MB, 0);
    program.keep_untouched(172 * MB);
    program.keep_untouched(6 * MB);
    program.roots.kept.remove(0);
    let place = program.roots.kept[0];
    program.collect(Goal::Full);
    assert_eq!(program.roots.kept[0], place);

    let kind = Kind::Bytes(50 * KB);
    for number in 0..4000 {
        let object = program.make(kind, number).expect("the heap has room");
        if number.is_multiple_of(2) {
            program.roots.kept.push(object);
        }
    }
    assert_ne!(program.roots.kept[0], place);
    assert_eq!(read::<usize>(program.roots.kept[0], ELEMENTS_OFFSET), 6 * MB);
    for (number, &object) in (0..).step_by(2).zip(&program.roots.kept[1..]) {
        kind.check(object, number);
    }
}

#[test]
fn workers_that_meet_copy_and_mark_each_object_once() {
    const LENGTH: usize = 100_000;
    let _addresses = ADDRESSES.lock();
    let mut program = Program::new(64 * MB);
    program.heap.set_workers(Workers { threads: 4, serial_steps: 300 });
    for _ in 0..8 {
        program.roots.kept.clear();
        assert!(program.keep_shared(8, LENGTH));
        program.collect(Goal::Full);
        for index in 0..LENGTH {
            let element = |&array: &RawRef| read::<RawRef>(array, ELEMENTS_OFFSET + index * REF_SIZE);
            let first = element(&program.roots.kept[0]);
            assert_eq!(id(first), Some(index as Id));
            assert!(program.roots.kept.iter().all(|array| element(array) == first));
        }
    }
}

#[test]
fn a_heap_with_no_address_to_spare_has_room_for_its_workers() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::with_spare_addresses(16 * MB, 0);
    program.heap.set_workers(Workers { threads: 8, serial_steps: 2 });
    while program.keep_shared(2, 5000) {}
    assert!(program.heap.usage().used > 15 * MB);
}

#[test]
fn rebuilt_objects_are_swept_or_reported_before_their_space_is_full() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::new(8 * GB);
    // The heap as a whole never needs a full collection.
    program.heap.set_least_capacity(4 * GB);
    let longs =
        SHAPES.space.add(&ShapePlan { element_shift: 3, ..ShapePlan::plain(Layout::Primitives) }).unwrap();
    let rebuild = |program: &mut Program, is_kept: bool| {
        let at = program
            .heap
            .allocate_beyond_limit(longs.array_size(2 * MB))
            .expect("the non-moving space has room");
        // SAFETY: the memory was just taken.
        unsafe {
            at.write(longs.word());
            (at + LENGTH_OFFSET).write(2 * MB as u32);
        }
        if is_kept {
            program.roots.kept.push(RawRef::at(at));
        }
        assert!(program.collect(Goal::Room(0)));
        program.heap.excess()
    };
    assert!((0..100).all(|_| rebuild(&mut program, false) == 0));
    assert_eq!(program.heap.usage().full.count, 3);
    assert!((0..60).any(|_| rebuild(&mut program, true) > 0));
}

#[test]
fn mirrors_leave_room_for_rebuilt_objects() {
    let _addresses = ADDRESSES.lock();
    let heap = Program::new(8 * GB).heap;
    let prefix = MirrorPrefix { subject: 0, first_static: 0, static_references: 0 };
    let made = std::iter::from_fn(|| heap.allocate_mirror(16 * MB - KB, prefix)).count();
    assert_eq!((made, heap.excess(), heap.is_overdrawn()), (56, 0, true));
    assert!(heap.allocate_beyond_limit(16 * MB).is_some());
}
