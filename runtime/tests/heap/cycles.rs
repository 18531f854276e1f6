//! What cycles do for the heap's memory under the ordinary policy, which the model's heaps are too small for.

use std::time::Duration;

use bromo_runtime::heap::tables::REGION_SHIFT;
use bromo_runtime::heap::{Cause, Effort, Goal, Phase, Restless};
use bromo_runtime::memory::{Address, KB, MB, PAGE};
use bromo_runtime::object::RawRef;
use bromo_runtime::object::raw::{ELEMENTS_OFFSET, REF_SIZE};

use crate::ADDRESSES;
use crate::model::graph::{Id, Kind};
use crate::model::objects::{id, read};
use crate::program::Program;

const REGION: usize = 1 << REGION_SHIFT;
/// Each takes 4 KB.
const PIECE: Kind = Kind::Bytes(4 * KB - ELEMENTS_OFFSET);

impl Program {
    /// So many bytes of pieces lie side by side in the old space.
    fn with_pieces(max: usize, bytes: usize) -> Program {
        let mut program = Program::new(max);
        // No pause misses this goal, so the policy decides the same on a busy machine.
        program.heap.set_pause_goal(Duration::from_secs(60));
        for number in 0..bytes / PIECE.size() {
            let piece = program.make(PIECE, number as Id).unwrap();
            program.roots.kept.push(piece);
        }
        program.collect(Goal::Full);
        program.roots.kept.sort_by_key(|piece| piece.0);
        program
    }

    /// Keeps so many pieces of each eight.
    fn thin(&mut self, eighths: usize) {
        let mut places = (0..8).cycle();
        self.roots.kept.retain(|_| places.next() < Some(eighths));
    }

    fn check_pieces(&self, count: usize) {
        self.roots.kept[..count].iter().for_each(|&piece| PIECE.check(piece, id(piece).unwrap()));
    }

    /// As a thread of a large heap allocates: it waits for cycles, but here it never asks for a full collection.
    fn make_or_stall(&mut self, kind: Kind) -> Option<RawRef> {
        for _ in 0..8 {
            let size = kind.size();
            let at = self.tlab.take(size).or_else(|| self.heap.allocate(&self.tlab, size)).or_else(|| {
                self.collect(Goal::YoungRoom(size)).then(|| self.heap.allocate(&self.tlab, size).unwrap())
            });
            if let Some(at) = at {
                // SAFETY: the memory was just taken.
                return Some(unsafe { kind.initialize(at, 0) });
            }
            let cycle = self.heap.current_cycle();
            self.work_until(|heap| heap.current_cycle() != cycle);
        }
        None
    }
}

fn resident(start: Address, bytes: usize) -> usize {
    let mut states = vec![0; bytes / PAGE];
    // SAFETY: there is a byte for each page.
    assert_eq!(unsafe { libc::mincore(start.as_ptr(), bytes, states.as_mut_ptr()) }, 0);
    states.iter().filter(|&state| state & 1 != 0).count() * PAGE
}

#[test]
fn promotion_fills_the_holes_that_a_cycle_has_found() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::with_pieces(64 * MB, 8 * MB);
    program.thin(6);
    program.run_cycle(Effort::Usual);
    assert_eq!((program.heap.usage().used, program.heap.occupied()), (6 * MB, 8 * MB));
    for _ in 0..2 * MB / PIECE.size() {
        let piece = program.make(PIECE, 0).unwrap();
        program.roots.kept.push(piece);
    }
    program.run_cycle(Effort::Thorough);
    assert_eq!((program.heap.pools()[2].used, program.heap.occupied()), (8 * MB, 8 * MB));
    program.check_pieces(8 * MB / PIECE.size());
}

#[test]
fn only_sparse_regions_are_evacuated() {
    let _addresses = ADDRESSES.lock();
    // The size of the old space, how much of it lives, and whether that moves.
    for (effort, bytes, eighths, moves) in [
        (Effort::Usual, 12 * MB, 4, true),
        (Effort::Usual, 12 * MB, 5, false),
        (Effort::Usual, 8 * MB, 4, false),
        (Effort::Shrinking, 12 * MB, 5, true),
        (Effort::Shrinking, 12 * MB, 6, false),
    ] {
        let mut program = Program::with_pieces(64 * MB, bytes);
        program.thin(eighths);
        let (places, full) = (program.roots.kept.clone(), program.heap.usage().full.count);
        program.run_cycle(Effort::Usual);
        assert_eq!(program.roots.kept, places, "no region is known to be sparse before a sweep");
        program.run_cycle(effort);
        assert_eq!(program.roots.kept != places, moves, "{eighths} eighths of {bytes}");
        let expected = if moves { bytes / 8 * eighths } else { bytes };
        assert!(program.heap.occupied().abs_diff(expected) <= REGION);
        assert_eq!(program.heap.usage().full.count, full);
        program.check_pieces(places.len());
    }
}

#[test]
fn a_region_stays_for_a_pinned_array_or_for_too_many_slots() {
    let _addresses = ADDRESSES.lock();
    const MOST_SLOTS: usize = 1 << 16;
    for (is_pinned, slots, moves) in
        [(false, MOST_SLOTS, true), (false, MOST_SLOTS + 1, false), (true, 1, false)]
    {
        let mut program = Program::with_pieces(4 * MB, 3 * REGION);
        let holder = program.make(Kind::Array(MOST_SLOTS + 1), 0).unwrap();
        program.roots.kept.push(holder);
        let [first, neighbour] = [0, 1].map(|index| program.roots.kept[index]);
        (0..slots).for_each(|index| program.store(holder, ELEMENTS_OFFSET + index * REF_SIZE, first));
        program.roots.pinned.extend(is_pinned.then_some(neighbour));
        program.collect(Goal::Full);
        program.heap.set_restless(Restless::default());
        program.enter(Phase::Evacuating, Effort::Usual);
        program.collect(Goal::Young);
        assert_eq!(program.roots.kept[0] != first, moves, "with {slots} slots");
        assert_eq!(read::<RawRef>(holder, ELEMENTS_OFFSET + (slots - 1) * REF_SIZE), program.roots.kept[0]);
        program.check_pieces(3 * REGION / PIECE.size());
    }
}

#[test]
fn a_shrinking_cycle_gives_back_all_but_the_live_data_or_the_least_capacity() {
    let _addresses = ADDRESSES.lock();
    const BYTES: usize = 24 * MB;
    for (effort, least, expected) in
        [(Effort::Shrinking, 0, 3 * MB), (Effort::Shrinking, 12 * MB, 12 * MB), (Effort::Usual, 0, BYTES)]
    {
        let mut program = Program::with_pieces(64 * MB, BYTES);
        program.heap.set_least_capacity(least);
        let (old, eden) = (program.roots.kept[0].address(), program.make(PIECE, 0).unwrap().address());
        assert_eq!(resident(old, BYTES), BYTES);
        program.thin(1);
        for _ in 0..3 {
            program.run_cycle(effort);
        }
        // The copies have been made behind the originals, and huge pages are kept whole.
        let left = resident(old, BYTES + 4 * MB);
        assert!((expected..=expected + 4 * MB).contains(&left), "{left} bytes are left for {expected}");
        assert_eq!(resident(eden, PAGE) == 0, effort == Effort::Shrinking);
        program.check_pieces(BYTES / 8 / PIECE.size());
    }
}

/// Each round leaves holes that are too small for the objects of the next.
#[test]
fn fragmentation_fails_no_allocation_while_the_data_fits() {
    let _addresses = ADDRESSES.lock();
    const MAX: usize = 32 * MB;
    for may_compact in [true, false] {
        let mut program = Program::with_pieces(MAX, 0);
        let (full, mut live) = (program.heap.usage().full.count, 0);
        for size in [2 * KB, 10 * KB, 50 * KB, 250 * KB, 3 * MB] {
            let (kind, first) = (Kind::Bytes(size), program.roots.kept.len());
            let most = if may_compact { MAX - MB } else { MAX / 4 * 3 };
            while live + kind.size() < most {
                let made = if may_compact { program.make(kind, 0) } else { program.make_or_stall(kind) };
                program.roots.kept.push(made.unwrap_or_else(|| panic!("no room for {size} beside {live}")));
                live += kind.size();
                // One eden may be promoted before it is known that the holes are of no use.
                assert!(program.heap.occupied() <= MAX + MAX / 3);
            }
            let round = program.roots.kept.split_off(first);
            live -= (round.len() - round.len().div_ceil(4)) * kind.size();
            program.roots.kept.extend(round.into_iter().step_by(4));
        }
        assert_eq!(program.heap.usage().full.count > full, may_compact);
    }
}

#[test]
fn regions_with_only_the_end_of_an_object_do_not_use_up_an_evacuation() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::with_pieces(32 * MB, 0);
    // Each second array begins 100 KB before the end of a region.
    for size in [156 * KB, 160 * KB, 196 * KB].repeat(61) {
        let array = program.make(Kind::Bytes(size - ELEMENTS_OFFSET), 0).unwrap();
        program.roots.kept.push(array);
        program.collect(Goal::Full);
    }
    program.roots.kept = program.roots.kept.iter().copied().skip(1).step_by(3).collect();
    program.run_cycle(Effort::Usual);
    let places = program.roots.kept.clone();
    program.run_cycle(Effort::Shrinking);
    assert!(program.roots.kept.iter().zip(&places).all(|(now, then)| now != then));
}

/// The heap is nearly full of sparse regions, which their pins keep from being evacuated.
#[test]
fn cycles_that_gain_nothing_end_while_the_program_is_idle() {
    let _addresses = ADDRESSES.lock();
    let mut program = Program::with_pieces(32 * MB, 31 * MB);
    program.thin(2);
    program.roots.pinned = program.roots.kept.iter().copied().step_by(8).collect();
    let last = program.heap.collections() + 50;
    program.heap.request_cycle(Cause::Idle, Effort::Shrinking);
    program.work_until(|heap| heap.collections() > last);
    assert_eq!(program.heap.phase(), Phase::Idle);
}
