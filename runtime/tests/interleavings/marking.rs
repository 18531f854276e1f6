//! Two threads move references while a third marks. The pause that follows must leave no reachable object unmarked.

use std::sync::atomic::Ordering::Relaxed;

use crate::atomic::OR_IS_TORN;
use crate::heap::tables::{Tables, card, filter, mode};
use crate::heap::{self, OLD, YOUNG, load, mutator, slots, store};
use crate::object::RawRef;
use crate::{Explored, explore};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    NoBarrier,
    /// Two threads that dirty one card can lose each other's bits.
    TornCard,
    /// The pause takes no notice of what young objects hold.
    YoungIgnored,
}

struct Marker {
    tables: Tables,
    grey: Vec<RawRef>,
}

impl Marker {
    fn shade(&mut self, object: RawRef) {
        if self.tables.is_tenured(object) && self.tables.marks.set(object.0 as usize) {
            self.grey.push(object);
        }
    }

    fn drain(&mut self) {
        while let Some(object) = self.grey.pop() {
            for slot in slots(object) {
                self.shade(load(slot));
            }
        }
    }

    /// A young collection, which shades what the dirty cards and the survivors refer to. Gives the survivors.
    fn pause(&mut self, fault: Option<Fault>) -> Vec<RawRef> {
        let mut survivors = Vec::new();
        for slot in OLD.into_iter().flat_map(slots) {
            // SAFETY: both bytes are declared.
            let (summary, card) = unsafe { (self.tables.summary(slot), self.tables.card(slot)) };
            let bits = if summary.load(Relaxed) == 0 { 0 } else { card.load(Relaxed) };
            if bits & card::YOUNG != 0 && self.tables.is_young(load(slot)) {
                survivors.push(load(slot));
            }
            if bits & card::RESCAN != 0 {
                self.shade(load(slot));
            }
        }
        if fault != Some(Fault::YoungIgnored) {
            for slot in survivors.iter().copied().flat_map(slots) {
                self.shade(load(slot));
            }
        }
        self.drain();
        survivors
    }
}

/// The roots are `black`, which the marker scans first, and `holder`, which has the only references to two more objects.
/// One thread moves the first of those into `black`. The other moves the second into a young object, and that into `black`.
fn move_behind_the_marker(fault: Option<Fault>) -> Explored {
    OR_IS_TORN.set(fault == Some(Fault::TornCard));
    explore(3, move || {
        let tables = heap::start(mode::MARKING, filter::NONE);
        let ([black, holder, first, second], young) = (OLD, YOUNG[0]);
        let (from, to) = (slots(holder), slots(black));
        store(from[0], first);
        store(from[1], second);
        let mut marker = Marker { tables, grey: Vec::new() };
        marker.shade(holder);
        marker.shade(black);

        // SAFETY: the slots are declared.
        let mutators = unsafe {
            [
                mutator(tables, move |barrier| {
                    if fault == Some(Fault::NoBarrier) {
                        store(to[0], first);
                    } else {
                        barrier.store(to[0], first);
                    }
                    barrier.store(from[0], RawRef::NULL);
                }),
                mutator(tables, move |barrier| {
                    barrier.store(slots(young)[0], second);
                    barrier.compare_exchange(to[1], RawRef::NULL, young);
                    barrier.store(from[1], RawRef::NULL);
                }),
            ]
        };
        marker.drain();
        for mutator in mutators {
            mutator.join().unwrap();
        }
        let survivors = marker.pause(fault);
        // SAFETY: the marks are declared.
        survivors == [young] && !OLD.iter().any(|&object| unsafe { tables.is_white(object) })
    })
}

#[test]
fn nothing_reachable_stays_unmarked() {
    move_behind_the_marker(None).assert_sound(18_000);
}

#[test]
fn a_store_with_no_barrier_is_caught() {
    move_behind_the_marker(Some(Fault::NoBarrier)).assert_caught();
}

#[test]
fn a_card_that_is_not_changed_atomically_is_caught() {
    move_behind_the_marker(Some(Fault::TornCard)).assert_caught();
}

#[test]
fn a_pause_that_passes_over_young_objects_is_caught() {
    move_behind_the_marker(Some(Fault::YoungIgnored)).assert_caught();
}
