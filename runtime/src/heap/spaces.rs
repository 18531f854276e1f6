//! Where the spaces lie, and how much room they leave each other.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use super::Roots;
use super::backing::Backing;
use super::cards::CARD_SIZE;
use super::cycle::Cycle;
use super::handles::Handles;
use super::history::History;
use super::layout::{self, Addresses};
use super::mark_sweep::{self, SweptSpaces};
use super::old::OldSpace;
use super::pins::Pins;
use super::policy::Policy;
use super::starts::ObjectStarts;
use super::tables::Tables;
use super::usage::Peaks;
use super::workers::{Crew, Workers};
use crate::memory::{Address, HUGE_PAGE, Limits, MB};
use crate::object::{Layout, RawRef, Shape};

/// Eden can be opened there when pinned arrays have taken its usual addresses.
const SPARE_EDEN: usize = 128 * MB;

/// A bump-allocated space.
pub(super) struct Space {
    pub start: Address,
    pub top: Address,
}

impl Space {
    pub fn at(start: Address) -> Space {
        Space { start, top: start }
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }
}

/// What only the collector and allocation outside the nursery touch, under the heap's lock.
pub(super) struct Spaces {
    pub backing: Backing,
    /// All the addresses at which eden may be opened.
    pub eden: Range<Address>,
    /// How far its pages may be resident.
    pub eden_peak: Address,
    pub survivors: Space,
    /// The other survivor space, which is empty between collections.
    pub to_space: Space,
    pub old: OldSpace,
    pub swept: SweptSpaces,
    /// The objects that were made there since the last pause, with their sizes. They are not in `starts` yet, since
    /// a marker might find one before it has its header.
    pub fresh: Vec<(RawRef, usize)>,
    pub tables: Tables,
    pub starts: ObjectStarts,
    pub handles: Arc<Handles>,
    pub pins: Pins,
    pub cycle: Cycle,
    /// The first of the references whose referents have died, until the class library takes them.
    pub pending: RawRef,
    /// The bytes that were taken with no room for them, since the last collection.
    pub overdraft: usize,
    /// The bytes that were made large since then, because there was no eden.
    pub made_without_eden: usize,
    /// All bytes that were ever allocated, but for those now in eden.
    pub allocated: u64,
    pub policy: Policy,
    pub crew: Crew,
    pub history: History,
    pub peaks: Peaks,
}

impl Spaces {
    pub fn new(max: usize, Addresses { spare, owned_handles, floor }: Addresses) -> io::Result<Spaces> {
        let policy = Policy::new(max);
        let eden_size = Policy::eden_addresses(max).next_multiple_of(HUGE_PAGE);
        let survivor_size = Policy::survivor_share(eden_size).next_multiple_of(HUGE_PAGE);
        // Under `ulimit -v`, what is seldom needed gets only a small share of the addresses.
        let (limits, window) = (Limits::current(), floor..layout::END);
        let non_moving_size = limits.share(layout::non_moving_size(max), 32).next_multiple_of(HUGE_PAGE);
        let least = eden_size + 2 * survivor_size + max.next_multiple_of(HUGE_PAGE) + non_moving_size;
        let left = window.len().checked_sub(least).ok_or(io::ErrorKind::OutOfMemory)?;
        let eden_size = eden_size + limits.share(spare.min(SPARE_EDEN).min(left), 64) / HUGE_PAGE * HUGE_PAGE;
        let young_size = eden_size + 2 * survivor_size;
        let needed = young_size + max + non_moving_size;
        let spare = spare.min((limits.addresses / 2).saturating_sub(needed));
        let size = (needed + spare).next_multiple_of(HUGE_PAGE).min(window.len());
        let backing = Backing::within(window, size, young_size)?;

        let (memory, tables) = (backing.addresses(), backing.tables());
        let eden = memory.start + survivor_size..memory.start + survivor_size + eden_size;
        let old = memory.start + young_size;
        Ok(Spaces {
            tables,
            starts: backing.starts(),
            backing,
            eden_peak: Address::NULL,
            survivors: Space::at(memory.start),
            to_space: Space::at(eden.end),
            old: OldSpace::at(old),
            swept: SweptSpaces::over(old..memory.end, non_moving_size),
            fresh: Vec::new(),
            handles: Arc::new(Handles::new(tables, owned_handles)?),
            pins: Pins::default(),
            cycle: Cycle::default(),
            pending: RawRef::NULL,
            overdraft: 0,
            made_without_eden: 0,
            allocated: 0,
            policy,
            crew: Crew::of(Workers::ALONE),
            history: History::default(),
            peaks: Peaks::default(),
            eden,
        })
    }

    /// The bytes that only a marking can free.
    pub fn tenured(&self) -> usize {
        self.old.used() + self.swept.used() + self.pins.island_bytes()
    }

    /// Those, with the holes between old objects.
    pub fn occupied(&self) -> usize {
        self.tenured() - self.old.used() + self.old.occupied()
    }

    /// Shows every root, of whatever strength.
    ///
    /// # Safety
    /// The world must be stopped.
    pub unsafe fn update_roots(&mut self, roots: &mut dyn Roots, update: &mut dyn FnMut(&mut RawRef)) {
        update(&mut self.pending);
        roots.strong(update);
        roots.weak(update);
        // SAFETY: the caller's promise.
        self.handles.all().into_iter().for_each(|table| unsafe { table.visit(update) });
    }

    /// Finishes a cell that has just been made.
    pub fn add_cell(&mut self, at: Address, bytes: usize) {
        self.commit_cell(at, bytes);
        self.fresh.push((RawRef::at(at), bytes));
        self.allocated += bytes as u64;
        if self.cycle.phase.allocates_black() {
            self.cycle.promoted += bytes;
            let bit = RawRef::at(at).0 as usize;
            // SAFETY: a cycle begins in a pause, so the marks have been committed with the cell.
            unsafe { self.tables.marks.set::<true>(bit..bit + 1) };
        }
    }

    /// Begins a pause.
    ///
    /// # Safety
    /// The world must be stopped.
    pub unsafe fn adopt_fresh(&mut self) {
        self.backing.add_sides();
        for (object, bytes) in self.fresh.drain(..) {
            // SAFETY: no safepoint lies between making an object and writing its header.
            unsafe {
                self.starts.record(object.address(), bytes);
                // No marker scans what was made black, so its classes are kept here.
                if self.cycle.phase.is_marking() {
                    mark_classes_of(object);
                }
            }
        }
    }

    /// The old space may grow up to here. It shares no card with a large object.
    pub fn old_limit(&self) -> Address {
        self.swept.large.bottom().align_down(CARD_SIZE)
    }

    /// How much of eden can surely be promoted, if the large objects reach down to `bottom`.
    pub fn promotion_room(&self, bottom: Address) -> Option<usize> {
        let taken = self.old.top().0 + self.pins.island_bytes() + self.survivors.used();
        bottom.align_down(CARD_SIZE).0.checked_sub(taken)
    }

    /// The most that eden may hold, if `added` more bytes are in use and the large objects reach down to `bottom`.
    fn eden_room_with(&self, added: usize, bottom: Address) -> Option<usize> {
        let bytes = self.policy.usable().checked_sub(self.tenured() + self.survivors.used() + added)?;
        Some(bytes.min(self.promotion_room(bottom)?))
    }

    pub fn eden_room(&self) -> Option<usize> {
        self.eden_room_with(0, self.swept.large.bottom())
    }

    /// The most that eden may hold beside a new large object.
    pub fn eden_room_beside(&self, bytes: usize) -> Option<usize> {
        self.eden_room_with(mark_sweep::cell_size(bytes), self.swept.large.bottom_with(bytes)?)
    }

    /// The most that the next eden may hold. It stays shut while the heap is fragmented, since what survived would take
    /// the memory ever further past the maximum.
    pub fn room_to_open(&self) -> usize {
        self.eden_room().filter(|_| !self.is_fragmented(0)).unwrap_or(0)
    }

    /// Where eden is opened next, and from which size on an object is large then. Eden shrinks as the heap fills.
    /// While pinned arrays fill it, every object is large.
    pub fn next_eden(&self) -> (Range<Address>, usize) {
        let size = self.policy.eden().min(self.room_to_open());
        match self.pins.place_eden(self.eden.clone(), size) {
            Some(eden) => (eden.clone(), Policy::large_object(eden.end - eden.start)),
            None => (self.eden.start..self.eden.start, 0),
        }
    }

    /// Whether holes that promotion has had no use for would take the heap's memory past its maximum. The holes that
    /// pinned arrays force on a compaction are excused.
    pub fn is_fragmented(&self, added: usize) -> bool {
        self.occupied() + added > self.policy.max() && self.pins.arrays().is_empty()
    }

    /// Whether an object of this size can be made once eden is opened, with enough left to go on.
    pub fn has_room(&self, bytes: usize) -> bool {
        self.eden_room_beside(bytes).is_some_and(|room| room >= self.policy.least_free())
            && !self.is_fragmented(bytes)
    }
}

/// Keeps the class of an object loaded through the marking, and of a mirror or a loader also what it stands for.
///
/// # Safety
/// It must be an object with its header.
#[inline(always)]
pub(super) unsafe fn mark_classes_of(object: RawRef) {
    // SAFETY: the caller's promise, and a mirror has its prefix.
    unsafe {
        object.shape().mark_in_use_by(object);
        if object.shape().layout == Layout::Mirror {
            Shape::from_word(super::MirrorPrefix::of(object).subject).mark_in_use();
        }
    }
}
