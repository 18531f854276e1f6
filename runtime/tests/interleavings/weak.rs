//! The marking has ended. One thread reads two weak references and another clears them, while the collector clears the one
//! whose referent is dead.

use std::sync::atomic::Ordering::Relaxed;

use crate::atomic::word;
use crate::heap::tables::{Tables, filter, mode};
use crate::heap::{self, OLD, load, mutator, slots, store};
use crate::memory::Address;
use crate::object::RawRef;
use crate::object::raw::REF_SIZE;
use crate::{Explored, explore};

/// Each but the first does beside the program what must wait for the next pause.
#[derive(Clone, Copy, PartialEq)]
enum Fault {
    NoFilter,
    /// The collector forgets that a reference was discovered as soon as it has cleared it.
    BitClearedEarly,
    /// It goes straight on to mark what finalisers keep, and the dead referent is among that.
    MarkedEarly,
}

fn clear_if_dead(tables: Tables, slot: Address, fault: Option<Fault>) {
    let referent = load(slot);
    // SAFETY: the marks are declared.
    if unsafe { tables.is_white(referent) } {
        _ = word(slot).compare_exchange(referent.0.into(), 0, Relaxed, Relaxed);
        match fault {
            Some(Fault::BitClearedEarly) => tables.discovered.clear(slot.0 / REF_SIZE),
            Some(Fault::MarkedEarly) => _ = tables.marks.set(referent.0 as usize),
            _ => {}
        }
    }
}

fn read_while_clearing(filter: u8, fault: Option<Fault>) -> Explored {
    explore(3, move || {
        let tables =
            heap::start(mode::MARKING, if fault == Some(Fault::NoFilter) { filter::NONE } else { filter });
        let [first, second, dead, live] = OLD;
        let [to_dead, to_live] = [first, second].map(|reference| slots(reference)[0]);
        for (slot, referent) in [(to_dead, dead), (to_live, live)] {
            store(slot, referent);
            tables.discovered.set(slot.0 / REF_SIZE);
        }
        for object in [first, second, live] {
            tables.marks.set(object.0 as usize);
        }

        // SAFETY: the slots are declared.
        let reader = mutator(tables, move |barrier| unsafe {
            [to_dead, to_live, to_dead, to_live].map(|slot| barrier.load_weak(slot))
        });
        // SAFETY: the same.
        let clearer = mutator(tables, move |barrier| unsafe {
            [to_dead, to_live].map(|slot| {
                let before = barrier.load_weak(slot);
                barrier.store(slot, RawRef::NULL);
                [before, barrier.load_weak(slot)]
            })
        });
        for slot in [to_dead, to_live] {
            clear_if_dead(tables, slot, fault);
        }

        let null = RawRef::NULL;
        let [dead_first, live_first, dead_again, live_again] = reader.join().unwrap();
        clearer.join().unwrap() == [[null, null], [live, null]]
            && [dead_first, dead_again] == [null, null]
            && [[live, live], [live, null], [null, null]].contains(&[live_first, live_again])
    })
}

#[test]
fn no_load_gives_a_dead_referent_or_hides_a_live_one() {
    for filter in [filter::DISCOVERED, filter::ALL] {
        read_while_clearing(filter, None).assert_sound(1_800);
    }
}

#[test]
fn a_load_with_no_filter_is_caught() {
    read_while_clearing(filter::DISCOVERED, Some(Fault::NoFilter)).assert_caught();
}

#[test]
fn a_bitmap_that_changes_before_the_next_pause_is_caught() {
    for fault in [Fault::BitClearedEarly, Fault::MarkedEarly] {
        read_while_clearing(filter::DISCOVERED, Some(fault)).assert_caught();
    }
}
