//! A pinned array costs the heap no more than its own size, wherever it lies.

use bromo_runtime::heap::{Goal, Workers};
use bromo_runtime::memory::{KB, MB};

use crate::ADDRESSES;
use crate::model::graph::{Id, Kind};
use crate::program::Program;

const MAX: usize = 16 * MB;
const PINNED: Kind = Kind::Bytes(3 * KB);

impl Program {
    /// Keeps arrays until the heap is full, checks them, and gives their total size.
    fn fill_with(&mut self, kind: Kind) -> usize {
        self.roots.kept.clear();
        while let Some(array) = self.make(kind, self.roots.kept.len() as Id) {
            self.roots.kept.push(array);
        }
        for (&array, number) in self.roots.kept.iter().zip(0..) {
            kind.check(array, number);
        }
        self.roots.kept.len() * kind.size()
    }

    fn check_pinned(&self) {
        for &array in &self.roots.pinned {
            PINNED.check(array, 0);
        }
    }
}

#[test]
fn the_whole_heap_can_be_used_around_pinned_arrays() {
    let _addresses = ADDRESSES.lock();
    for threads in [1, 3] {
        let mut program = Program::new(MAX);
        program.heap.set_workers(Workers { threads, serial_steps: 50 });
        // All through the old space, and in the survivor space and eden.
        for _ in 0..4000 {
            let array = program.make(PINNED, 0).unwrap();
            program.roots.kept.push(array);
        }
        program.collect(Goal::Full);
        program.roots.pinned = program.roots.kept.drain(..).step_by(200).collect();
        let survivor = program.make(PINNED, 0).unwrap();
        program.roots.kept.push(survivor);
        program.collect(Goal::Young);
        let young = program.make(PINNED, 0).unwrap();
        program.roots.pinned.extend([program.roots.kept[0], young]);

        for size in [200, 700 * KB, 30 * KB, 2 * MB + 100 * KB] {
            let filled = program.fill_with(Kind::Bytes(size));
            assert!(filled + size + MB / 2 > MAX, "only {filled} bytes have fitted, in arrays of {size}");
            program.check_pinned();
        }

        let places = std::mem::take(&mut program.roots.pinned);
        program.roots.kept = places.clone();
        program.collect(Goal::Full);
        assert_eq!(program.heap.usage().used, places.len() * PINNED.size());
        assert!(program.roots.kept.iter().zip(&places).skip(1).all(|(now, then)| now != then));
    }
}

#[test]
fn large_arrays_close_their_holes_around_a_pinned_one() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::with_spare_addresses(MAX, 0);
    let kind = Kind::Bytes(2 * MB);
    for number in 0..5 {
        let array = program.make(kind, number).unwrap();
        program.roots.kept.push(array);
    }
    let [_, first, _, _, second] = program.roots.kept[..] else { unreachable!() };
    program.roots.pinned = vec![first];
    program.roots.kept = vec![second];
    program.collect(Goal::Full);
    assert_ne!(program.roots.kept[0], second);
    kind.check(first, 1);
    kind.check(program.roots.kept[0], 4);
}

#[test]
fn pins_that_have_filled_eden_cost_little_once_they_are_gone() {
    let _addresses = ADDRESSES.lock();
    for (spare, has_eden) in [(0, false), (MAX, true)] {
        let mut program = Program::with_spare_addresses(MAX, spare);
        for _ in 0..4 {
            let array = program.make(Kind::Bytes(MB - 8 * KB), 0).unwrap();
            program.roots.pinned.push(array);
        }
        program.collect(Goal::Young);
        assert_eq!(program.heap.try_allocate_young(&program.tlab, 16).is_some(), has_eden);
        program.roots.pinned.clear();
        let filled = program.fill_with(Kind::Bytes(48));
        assert!(filled + MB > MAX, "only {filled} bytes have fitted");
    }
}
