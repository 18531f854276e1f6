//! Checks that a cycle will hear of every reference that it needs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Verdict;
use crate::heap::cards::CARD_SIZE;
use crate::heap::old::Region;
use crate::heap::tables::{card, mode};
use crate::heap::{Phase, Spaces, scan, weak};
use crate::memory::Address;
use crate::object::{Layout, RawRef};

/// The work that a cycle has yet to do.
pub struct Backlog<'a> {
    spaces: &'a Spaces,
    grey: FxHashSet<RawRef>,
    /// For each array whose scan is not over, where it goes on.
    unscanned: FxHashMap<RawRef, Address>,
    cards: FxHashSet<Address>,
    discovered: FxHashSet<RawRef>,
    recorded: FxHashSet<(Region, Address)>,
}

impl Backlog<'_> {
    pub fn of(spaces: &Spaces) -> Backlog<'_> {
        let cycle = &spaces.cycle;
        let arrays = cycle.grey().filter(|grey| grey.chunk > 0);
        Backlog {
            spaces,
            grey: cycle.grey().filter(|grey| grey.chunk == 0).map(|grey| grey.object).collect(),
            unscanned: arrays
                .map(|grey| (grey.object, grey.object.address() + grey.chunk as usize * scan::CHUNK))
                .collect(),
            cards: cycle.cards_to_rescan().iter().copied().collect(),
            discovered: cycle.discovered().collect(),
            recorded: cycle.recorded().collect(),
        }
    }

    /// Whether the slot is a referent that the cycle will clear if its object is dead.
    pub unsafe fn is_discovered(&self, holder: RawRef, slot: Address) -> bool {
        // SAFETY: only References are discovered.
        self.discovered.contains(&holder)
            && slot == holder.address() + unsafe { weak::fields(holder) }.referent as usize
    }

    /// For a slot of a tenured object that is not known to be dead.
    pub unsafe fn check_slot(&self, holder: RawRef, slot: Address, target: RawRef) -> Verdict {
        let (tables, phase, at) = (&self.spaces.tables, self.spaces.cycle.phase, holder.address());
        // SAFETY: the caller passes an object, one of its slots, and the object there.
        unsafe {
            let bits = tables.pending_bits(slot);
            if bits & card::QUIET != 0 && (bits & card::YOUNG == 0 || tables.mode() & mode::WATCHING != 0) {
                return Err(format!("{at:?} has a quiet card that misses stores"));
            }
            if tables.is_young(target) && bits & card::YOUNG == 0 {
                return Err(format!("{at:?} refers to a young object from a clean card"));
            }
            let is_scanned_later = bits & card::RESCAN != 0
                || phase.is_marking() && tables.is_white(holder)
                || self.cards.contains(&slot.align_down(CARD_SIZE))
                || holder.shape().layout == Layout::References
                    && self.unscanned.get(&holder).is_some_and(|&next| next <= slot);
            if is_scanned_later {
                return Ok(());
            }
            if phase.is_marking()
                && tables.is_white(target)
                && !self.grey.contains(&target)
                && !self.is_discovered(holder, slot)
            {
                return Err(format!("the marking has passed {at:?}, and will miss {:?}", target.address()));
            }
            if tables.is_candidate(target) && !self.recorded.contains(&(Region::of(target.address()), slot)) {
                return Err(format!("{at:?} refers to a candidate from a slot that is not recorded"));
            }
        }
        Ok(())
    }

    /// For a handle's cell that is not watched.
    pub unsafe fn check_cell(&self, cell: Address, target: RawRef) -> Verdict {
        let tables = &self.spaces.tables;
        if tables.is_young(target) {
            return Err("a handle to a young object is not watched".into());
        }
        // SAFETY: the caller passes an object.
        let is_due = self.spaces.cycle.phase > Phase::Clearing && unsafe { tables.is_candidate(target) };
        if is_due && !self.recorded.contains(&(Region::of(target.address()), cell)) {
            return Err("a handle to a candidate is not recorded".into());
        }
        Ok(())
    }
}
