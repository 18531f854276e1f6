//! What a cycle does with objects that die while it runs, in orders that few scripts of the model come upon.

use std::time::Duration;

use bromo_runtime::heap::{Cause, Effort, Goal, Phase, Progress, Restless};
use bromo_runtime::memory::MB;
use bromo_runtime::object::{RawRef, Strength};

use crate::ADDRESSES;
use crate::model::graph::Kind;
use crate::model::objects::{DISCOVERED_OFFSET, REFERENT_OFFSET, read};
use crate::program::Program;

const FIELD: usize = 8;

impl Program {
    /// They are tenured, and are its roots.
    fn with_old<const N: usize>(kinds: [Kind; N]) -> (Program, [RawRef; N]) {
        let mut program = Program::new(4 * MB);
        program.roots.kept = kinds.map(|kind| program.make(kind, 0).unwrap()).into();
        program.collect(Goal::Full);
        let objects = program.roots.kept[..].try_into().unwrap();
        (program, objects)
    }

    fn work_until_a_pause_is_needed(&self) {
        // SAFETY: there is one thread.
        while unsafe { self.heap.work(&mut |_| Vec::new()) } == Progress::Worked {}
    }
}

/// The class of the holder may be gone by then.
#[test]
fn a_young_collection_passes_over_the_objects_that_are_known_to_be_dead() {
    let _addresses = ADDRESSES.lock();
    for (phase, is_kept) in [(Phase::Marking, true), (Phase::Clearing, false), (Phase::Sweeping, false)] {
        // The holder's region is swept last.
        let (mut program, [holder, _, _]) =
            Program::with_old([Kind::Instance, Kind::Bytes(200_000), Kind::Bytes(200_000)]);
        program.heap.set_restless(Restless { slice_steps: 1 });
        let young = program.make(Kind::Instance, 1).unwrap();
        program.store(holder, FIELD, young);
        program.roots.kept[0] = young;
        program.roots.weak.push(young);
        program.collect(Goal::Young);
        program.work_until(|heap| heap.phase() >= phase);
        assert!(program.heap.phase() == phase && program.heap.tables().is_young(program.roots.kept[0]));
        program.roots.kept[0] = RawRef::NULL;
        program.collect(Goal::Young);
        assert_eq!(!program.roots.weak[0].is_null(), is_kept, "in {phase:?}");
    }
}

#[test]
fn a_reference_that_is_discovered_twice_is_enqueued_once() {
    let _addresses = ADDRESSES.lock();
    for strength in [Strength::Weak, Strength::Final, Strength::Phantom] {
        let (mut program, [reference, referent, other]) =
            Program::with_old([Kind::Reference(strength), Kind::Instance, Kind::Instance]);
        program.store(reference, REFERENT_OFFSET, referent);
        program.roots.weak.push(other);
        program.roots.kept.truncate(1);
        program.enter(Phase::Marking, Effort::Usual);
        program.work_until_a_pause_is_needed();
        // Its card is rescanned for this.
        program.store(reference, FIELD, program.roots.weak[0]);
        program.work_until(|_| false);
        assert_eq!(program.heap.take_pending_references(), reference);
        assert_eq!(read::<RawRef>(reference, DISCOVERED_OFFSET), RawRef::NULL, "{strength:?}");
    }
}

#[test]
fn a_thorough_cycle_has_an_empty_nursery_even_if_the_last_one_ends_in_its_first_pause() {
    let _addresses = ADDRESSES.lock();
    for (effort, is_kept) in [(Effort::Usual, true), (Effort::Thorough, false)] {
        let (mut program, [holder, last]) = Program::with_old([Kind::Instance; 2]);
        program.heap.set_pause_goal(Duration::from_secs(60));
        program.enter(Phase::Marking, Effort::Usual);
        program.work_until_a_pause_is_needed();
        let young = program.make(Kind::Instance, 1).unwrap();
        program.store(young, FIELD, last);
        program.store(holder, FIELD, young);
        program.roots.weak.push(last);
        program.roots.kept.clear();
        if effort == Effort::Usual {
            program.work_until(|_| false);
        }
        let ticket = program.heap.request_cycle(Cause::Program, effort);
        program.collect(Goal::Young);
        assert_eq!(program.heap.current_cycle(), ticket);
        program.work_until(|_| false);
        assert_eq!(!program.roots.weak[0].is_null(), is_kept);
    }
}
