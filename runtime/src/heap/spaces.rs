//! Where the spaces lie, and how much room they leave each other.

use std::io;
use std::ops::Range;

use super::Roots;
use super::backing::Backing;
use super::cards::{CARD_SIZE, Cards, ObjectStarts};
use super::history::{History, Tally};
use super::mark_sweep::{self, SweptSpaces};
use super::pins::Pins;
use super::policy::Policy;
use super::workers::Workers;
use crate::memory::{Address, GB, HUGE_PAGE, Limits, MB};
use crate::object::RawRef;

/// A reference is an address divided by eight, in 32 bits. The first 2 GB are left to shapes and cards.
const ADDRESSES: Range<usize> = 2 * GB..32 * GB;
/// Added to addresses that are sized by the heap's maximum, so that a small heap can afford some holes too.
pub const EXTRA_ADDRESSES: usize = 32 * MB;
/// The addresses of the non-moving space, which [`MAX_HEAP`](super::MAX_HEAP) has to leave free.
const LARGEST_NON_MOVING: usize = GB;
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
    pub survivors: Space,
    /// The other survivor space, which is empty between collections.
    pub to_space: Space,
    pub old: Space,
    /// How far the old space has ever reached.
    pub old_peak: Address,
    pub swept: SweptSpaces,
    pub cards: Cards,
    pub starts: ObjectStarts,
    pub pins: Pins,
    /// References whose referent has died, until the class library takes them.
    pub pending: Vec<RawRef>,
    /// The bytes that were taken with no room for them, since the last collection.
    pub overdraft: usize,
    /// The bytes that were made large since then, because there was no eden.
    pub made_without_eden: usize,
    pub policy: Policy,
    pub workers: Workers,
    pub young_tally: Tally,
    pub full_tally: Tally,
    pub history: History,
}

impl Spaces {
    /// Reserves the addresses. The arguments are those of [`Heap::with_spare_addresses`](super::Heap::with_spare_addresses).
    pub fn new(max: usize, spare: usize) -> io::Result<Spaces> {
        let policy = Policy::new(max);
        let eden_size = policy.largest_eden().next_multiple_of(HUGE_PAGE);
        let survivor_size = Policy::survivor_share(eden_size).next_multiple_of(HUGE_PAGE);
        // Under `ulimit -v`, what is seldom needed gets only a small share of the addresses.
        let limits = Limits::current();
        let eden_size = eden_size + limits.share(spare.min(SPARE_EDEN), 64) / HUGE_PAGE * HUGE_PAGE;
        let young_size = eden_size + 2 * survivor_size;
        let non_moving_size =
            limits.share((max + EXTRA_ADDRESSES).min(LARGEST_NON_MOVING), 32).next_multiple_of(HUGE_PAGE);
        let needed = young_size + max + non_moving_size;
        let spare = spare.min((limits.addresses / 2).saturating_sub(needed));
        let size = (needed + spare).next_multiple_of(HUGE_PAGE).min(ADDRESSES.len());
        assert!(needed <= size, "the largest heap fits");
        let backing = Backing::within(ADDRESSES, size)?;

        let memory = backing.addresses();
        let eden = memory.start + survivor_size..memory.start + survivor_size + eden_size;
        let old = memory.start + young_size;
        Ok(Spaces {
            cards: backing.cards(),
            backing,
            survivors: Space::at(memory.start),
            to_space: Space::at(eden.end),
            old: Space::at(old),
            old_peak: old,
            swept: SweptSpaces::over(old..memory.end, non_moving_size),
            starts: ObjectStarts::new(old..memory.end)?,
            pins: Pins::new(Policy::large_object(policy.largest_eden())),
            pending: Vec::new(),
            overdraft: 0,
            made_without_eden: 0,
            policy,
            workers: Workers::ALONE,
            young_tally: Tally::default(),
            full_tally: Tally::default(),
            history: History::default(),
            eden,
        })
    }

    /// The bytes that only a full collection can free.
    pub fn tenured(&self) -> usize {
        self.old.used() - self.pins.gaps + self.swept.used() + self.pins.island_bytes()
    }

    /// Shows every root, of whatever strength.
    pub fn update_roots(&mut self, roots: &mut dyn Roots, update: &mut dyn FnMut(&mut RawRef)) {
        for reference in &mut self.pending {
            update(reference);
        }
        roots.strong(update);
        roots.weak(update);
        roots.of_classes(update);
    }

    /// The old space may grow up to here. It shares no card with a large object.
    pub fn old_limit(&self) -> Address {
        self.swept.large.bottom().align_down(CARD_SIZE)
    }

    /// The most that eden may hold, if `added` more bytes are in use and the large objects reach down to `bottom`.
    fn eden_room_with(&self, added: usize, bottom: Address) -> Option<usize> {
        let survivors = self.survivors.used();
        let bytes = self.policy.usable().checked_sub(self.tenured() + survivors + added)?;
        let addresses = self.pins.promotion_room(self.old.top..bottom.align_down(CARD_SIZE))?;
        Some(bytes.min(addresses.checked_sub(survivors)?))
    }

    pub fn eden_room(&self) -> Option<usize> {
        self.eden_room_with(0, self.swept.large.bottom())
    }

    /// The most that eden may hold beside a new large object.
    pub fn eden_room_beside(&self, bytes: usize) -> Option<usize> {
        self.eden_room_with(mark_sweep::cell_size(bytes), self.swept.large.bottom_with(bytes)?)
    }

    /// Where eden is opened next, and from which size on an object is large then. Eden shrinks as the heap fills.
    /// While pinned arrays fill it, every object is large.
    pub fn next_eden(&self) -> (Range<Address>, usize) {
        let size = self.policy.eden().min(self.eden_room().unwrap_or(0));
        match self.pins.place_eden(self.eden.clone(), size) {
            Some(eden) => (eden.clone(), Policy::large_object(eden.end - eden.start)),
            None => (self.eden.start..self.eden.start, 0),
        }
    }

    /// Whether an object of this size can be made once eden is opened, with enough left to go on.
    pub fn has_room(&self, bytes: usize) -> bool {
        let (_, large) = self.next_eden();
        let is_large = bytes >= large;
        self.eden_room_beside(bytes).is_some_and(|room| room >= self.policy.least_free())
            && !(is_large && self.policy.wants_full(self.tenured() + bytes))
    }
}
