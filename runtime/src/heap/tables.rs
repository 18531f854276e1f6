//! The tables beside the heap that the barriers read and write, in Rust and in machine code alike.
//!
//! | table | has | for |
//! |---|---|---|
//! | `control` | the [`mode`] of the write barrier, and the [`filter`] of weak loads | the whole heap |
//! | `cards` | a byte of [`card`] bits | each 512 bytes |
//! | `summary` | a byte that is not zero if one of its cards may be dirty | each block of 64 cards |
//! | `regions` | a byte, the [`region`]'s part in an evacuation | each 256 KB |
//! | `marks` | a bit | each tenured word |
//! | `discovered` | a bit | each tenured slot, set if it is the referent of a discovered soft or weak reference |
//!
//! All are counted from address zero. The first four lie below 2 GB.

// Through the parent, so that the model checker can put its own in their place.
use super::atomic::{AtomicU8, Ordering::Relaxed};
use super::bitmap::Bitmap;
use crate::memory::Address;
use crate::object::RawRef;

pub const CARD_SHIFT: u32 = 9;
pub const BLOCK_SHIFT: u32 = 15;
pub const REGION_SHIFT: u32 = 18;

/// The program only sets these, and only a pause clears them.
pub mod card {
    /// It may hold a reference to a young object.
    pub const YOUNG: u8 = 1;
    /// It may hold a reference to an object that is not marked, or that is to be evacuated.
    pub const RESCAN: u8 = 2;
    /// No store into it needs any work. The cards of the nursery always have this.
    /// It is the sign, which machine code tests most cheaply.
    pub const QUIET: u8 = 0x80;
}

/// With none of these, a store makes its card young and quiet whatever its value.
pub mod mode {
    /// So many cards are dirty that a store which needs no card gets none. This alone may be set between pauses.
    pub const STRICT: u8 = 1;
    pub const MARKING: u8 = 2;
    /// Some regions are to be evacuated.
    pub const CANDIDATES: u8 = 4;
    /// While one of these is set, no tenured card is quiet.
    pub const WATCHING: u8 = MARKING | CANDIDATES;
}

/// Which weak loads of a tenured object that is not marked give null. It changes only in a pause.
pub mod filter {
    pub const NONE: u8 = 0;
    /// Those from a slot whose bit in `discovered` is set.
    pub const DISCOVERED: u8 = 1;
    pub const ALL: u8 = 2;
}

/// It concerns the objects that begin in the region.
pub mod region {
    pub const STAYS: u8 = 0;
    pub const CANDIDATE: u8 = 1;
    /// By the pause that is under way.
    pub const EVACUATED: u8 = 2;
}

#[derive(Default)]
#[repr(C)]
pub struct Control {
    pub mode: AtomicU8,
    pub filter: AtomicU8,
}

/// Plain addresses, which hold for as long as their heap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tables {
    pub cards: Address,
    pub summary: Address,
    pub control: Address,
    pub regions: Address,
    /// By reference.
    pub marks: Bitmap,
    /// By a slot's address divided by its size.
    pub discovered: Bitmap,
    /// Every reference below this is null or to the nursery.
    pub first_tenured: RawRef,
}

impl Tables {
    #[inline(always)]
    pub fn control(&self) -> &Control {
        // SAFETY: the page is committed with the heap.
        unsafe { &*self.control.as_ptr() }
    }

    #[inline(always)]
    pub fn mode(&self) -> u8 {
        self.control().mode.load(Relaxed)
    }

    /// # Safety
    /// `at` must be in the heap's committed memory.
    #[inline(always)]
    pub unsafe fn card(&self, at: Address) -> &AtomicU8 {
        // SAFETY: the cards are committed with their memory.
        unsafe { AtomicU8::from_ptr((self.cards + (at.0 >> CARD_SHIFT)).as_ptr()) }
    }

    /// # Safety
    /// `at` must be in the heap.
    #[inline(always)]
    pub unsafe fn summary(&self, at: Address) -> &AtomicU8 {
        // SAFETY: the summary is committed whole.
        unsafe { AtomicU8::from_ptr((self.summary + (at.0 >> BLOCK_SHIFT)).as_ptr()) }
    }

    /// # Safety
    /// `at` must not lie behind the heap.
    #[inline(always)]
    pub unsafe fn region(&self, at: Address) -> &AtomicU8 {
        // SAFETY: the table is committed whole.
        unsafe { AtomicU8::from_ptr((self.regions + (at.0 >> REGION_SHIFT)).as_ptr()) }
    }

    /// Sets bits of a tenured card, and says whether that has changed it.
    ///
    /// # Safety
    /// As for [`Tables::card`].
    #[inline(always)]
    pub unsafe fn dirty(&self, at: Address, bits: u8) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let is_new = self.card(at).load(Relaxed) & bits != bits;
            if is_new {
                self.card(at).fetch_or(bits, Relaxed);
                self.summary(at).store(1, Relaxed);
            }
            is_new
        }
    }

    #[inline(always)]
    pub fn is_tenured(&self, object: RawRef) -> bool {
        object.0 >= self.first_tenured.0
    }

    #[inline(always)]
    pub fn is_young(&self, object: RawRef) -> bool {
        !object.is_null() && !self.is_tenured(object)
    }

    /// Whether it is tenured and not marked.
    ///
    /// # Safety
    /// It must be null or lie in the heap's committed memory, and there must have been a pause.
    #[inline(always)]
    pub unsafe fn is_white(&self, object: RawRef) -> bool {
        // SAFETY: from the first pause on, the marks are committed with their memory.
        self.is_tenured(object) && !unsafe { self.marks.get(object.0 as usize) }
    }

    /// # Safety
    /// It must be null or lie in the heap.
    #[inline(always)]
    pub unsafe fn is_candidate(&self, object: RawRef) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.region(object.address()) }.load(Relaxed) != region::STAYS
    }
}
