//! Defragmenting the old space: young collections empty its sparse regions, a few at a time.
//!
//! The *candidates* are chosen as a cycle begins, and nothing is promoted into them from then on. Every tenured slot and
//! every handle that leads into one is *recorded*: by the marker as it scans, by young collections in their copies, and
//! from the cards that the barrier dirties. After the sweep, the recorded slots are all the roots that a region needs.
//!
//! A recorded slot may have been part of an object that has been evacuated since. That is harmless, because no memory
//! is used anew until the last candidate is done: such a slot still holds a reference, or zero.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::{Cycle, Effort};
use crate::heap::old::{REGION, Region};
use crate::heap::tables::{Tables, region};
use crate::heap::{Spaces, pins};
use crate::memory::Address;
use crate::object::RawRef;

/// Updating a slot takes about as long as copying so many bytes.
const BYTES_PER_SLOT: usize = 32;
/// A region with more slots leading into it would not fit in a pause, and stays.
const MOST_SLOTS: usize = 1 << 16;

#[derive(Default)]
pub struct Candidates {
    /// A region here is a candidate only while its byte says so.
    slots: FxHashMap<Region, Vec<Address>>,
    /// The lowest comes last, and is evacuated first. So an object that lies across two is gone before the second.
    order: Vec<Region>,
}

/// What one young collection evacuates.
#[derive(Default)]
pub struct Batch {
    pub regions: Vec<Region>,
    pub slots: Vec<Address>,
    /// Of the objects that begin in those regions.
    pub bytes: usize,
}

fn set_state(tables: &Tables, region: Region, state: u8) {
    // SAFETY: the region lies in the heap.
    unsafe { tables.region(region.start()) }.store(state, Relaxed);
}

fn is_candidate(tables: &Tables, region: Region) -> bool {
    // SAFETY: the region lies in the heap.
    unsafe { tables.is_candidate(RawRef::at(region.start())) }
}

impl Candidates {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn record(&mut self, recorded: &[(Address, RawRef)], tables: &Tables) {
        let region_of = |&(_, object): &(Address, RawRef)| Region::of(object.address());
        for run in recorded.chunk_by(|one, next| region_of(one) == region_of(next)) {
            let region = region_of(&run[0]);
            let Some(slots) = self.slots.get_mut(&region) else { continue };
            slots.extend(run.iter().map(|&(slot, _)| slot));
            if slots.len() > MOST_SLOTS {
                self.slots.remove(&region);
                set_state(tables, region, region::STAYS);
            }
        }
    }
}

impl Cycle {
    /// For the verifier.
    pub fn recorded(&self) -> impl Iterator<Item = (Region, Address)> {
        self.candidates
            .slots
            .iter()
            .flat_map(|(&region, slots)| slots.iter().map(move |&slot| (region, slot)))
    }
}

impl Spaces {
    /// How far an object that begins before this border of a region reaches past it.
    unsafe fn reach_into(&self, at: Address) -> usize {
        // SAFETY: the caller has stopped the world, and passes an address in the old space.
        unsafe {
            let object =
                (at < self.old.top()).then(|| self.starts.reaching_into(at, self.old.top())).flatten();
            object.map_or(0, |object| object.address() + object.size() - at)
        }
    }

    /// The sparsest regions come first.
    pub(super) fn choose_candidates(&mut self, effort: Effort) {
        let (used, occupied) = (self.old.used(), self.old.occupied());
        let Some((most_used, mut budget)) = self.policy.evacuation(effort, used, occupied, self.occupied())
        else {
            return;
        };
        let mut sparse = Vec::from_iter(self.old.whole_regions().filter(|&(_, used)| used <= most_used));
        sparse.sort_by_key(|&(_, used)| used);
        for (region, used) in sparse {
            // SAFETY: the region lies below the top, and no object is half made in a pause.
            if unsafe { self.reach_into(region.start()) } >= used.max(1) {
                // It holds only the end of an object, which goes with the region where that begins.
                continue;
            }
            let Some(rest) = budget.checked_sub(used) else { break };
            budget = rest;
            self.cycle.candidates.slots.insert(region, Vec::new());
            self.cycle.candidates.order.push(region);
            set_state(&self.tables, region, region::CANDIDATE);
        }
        self.cycle.candidates.order.sort_by(|one, other| other.cmp(one));
    }

    /// Takes the objects of the lowest candidates out of the old space's books, so that a young collection can move them.
    ///
    /// # Safety
    /// The world must be stopped, the sweep be over, and the young collection follow.
    pub(in crate::heap) unsafe fn next_batch(&mut self, eden_used: usize) -> Batch {
        let (mut batch, mut cost) = (Batch::default(), 0);
        let room =
            self.promotion_room(self.swept.large.bottom()).map_or(0, |room| room.saturating_sub(eden_used));
        while cost < self.policy.evacuation_per_pause()
            && let Some(region) = self.cycle.candidates.order.pop()
        {
            let slots = self.cycle.candidates.slots.remove(&region);
            let Some(slots) = slots.filter(|_| is_candidate(&self.tables, region)) else { continue };
            set_state(&self.tables, region, region::STAYS);
            let memory = region.start()..region.end();
            // SAFETY: the region lies below the top, and all objects there are whole.
            let [lead, overhang] = [memory.start, memory.end].map(|at| unsafe { self.reach_into(at) });
            if lead >= REGION
                || overhang > REGION
                || batch.bytes + REGION + overhang > room
                || !pins::within(self.pins.arrays(), memory.clone()).is_empty()
            {
                continue;
            }
            let own = self.old.used_in(region) - lead;
            self.old.remove_used(region, own);
            self.old.remove_object(memory.end..memory.end + overhang);
            // SAFETY: the world is stopped.
            unsafe { self.starts.forget(memory) };
            set_state(&self.tables, region, region::EVACUATED);
            cost += own + overhang + slots.len() * BYTES_PER_SLOT;
            batch.bytes += own + overhang;
            batch.slots.extend(slots);
            batch.regions.push(region);
        }
        batch
    }

    /// Follows the young collection. A region into which an object reaches from before waits for the next sweep.
    pub(in crate::heap) fn finish_batch(&mut self, batch: Batch) {
        for region in batch.regions {
            set_state(&self.tables, region, region::STAYS);
            if self.old.used_in(region) == 0 {
                self.old.withhold(region);
            }
        }
    }

    /// Gives up the candidates that are left, and frees those that were emptied.
    pub(super) fn end_evacuation(&mut self) {
        let Candidates { slots, .. } = std::mem::take(&mut self.cycle.candidates);
        slots.into_keys().for_each(|region| set_state(&self.tables, region, region::STAYS));
        self.old.free_withheld();
    }
}
