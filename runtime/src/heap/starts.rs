//! Where the tenured objects begin. No space is a row of objects, so this is the only way from a card to them.
//!
//! A bitmap has the first word of each object. For each block of cards, a second table has the object that last covered
//! its first byte, which bounds the search back. Its entries are never erased, so they count only while their bit is set.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::bitmap::{BITS, Bitmap};
use super::cards::{BLOCK_SIZE, CARD_SIZE};
use crate::arch::tuning::prefetch;
use crate::memory::Address;
use crate::object::raw::{self, OBJECT_ALIGNMENT};
use crate::object::{Layout, RawRef};

const _: () = assert!(BITS * OBJECT_ALIGNMENT == CARD_SIZE, "a card has one word of a bitmap");

/// The bits of a bitmap that stand for this memory.
#[inline(always)]
pub fn bits_of(memory: Range<Address>) -> Range<usize> {
    memory.start.0 / OBJECT_ALIGNMENT..memory.end.0 / OBJECT_ALIGNMENT
}

#[inline(always)]
pub fn memory_of(bits: Range<usize>) -> Range<Address> {
    Address(bits.start * OBJECT_ALIGNMENT)..Address(bits.end * OBJECT_ALIGNMENT)
}

/// Every function needs committed, tenured addresses.
#[derive(Clone, Copy)]
pub struct ObjectStarts {
    bits: Bitmap,
    covering: Address,
    /// If set, the objects that are not marked there are passed over.
    marks: Option<Bitmap>,
}

impl ObjectStarts {
    pub fn new(bits: Bitmap, covering: Address) -> ObjectStarts {
        ObjectStarts { bits, covering, marks: None }
    }

    pub fn only_marked(self, marks: Bitmap) -> ObjectStarts {
        ObjectStarts { marks: Some(marks), ..self }
    }

    #[inline(always)]
    fn entry(&self, at: Address) -> Address {
        Address(self.covering.0.wrapping_add(at.0 / BLOCK_SIZE * size_of::<RawRef>()))
    }

    #[inline(always)]
    unsafe fn word(&self, word: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.bits.word(word) & self.marks.map_or(u64::MAX, |marks| marks.word(word)) }
    }

    #[inline(always)]
    pub unsafe fn contains(&self, object: RawRef) -> bool {
        // SAFETY: the caller's promise.
        unsafe { self.word(object.0 as usize / BITS) >> (object.0 as usize % BITS) & 1 != 0 }
    }

    #[inline(always)]
    unsafe fn cover(&self, object: Address, size: usize) {
        let mut block = (object + 1).align_up(BLOCK_SIZE);
        while block < object + size {
            // SAFETY: the caller's promise.
            unsafe { raw::store(self.entry(block), RawRef::at(object)) };
            block = block + BLOCK_SIZE;
        }
    }

    /// Only while the world is stopped, on one thread.
    pub unsafe fn record(&self, object: Address, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.bits.set::<false>(bits_of(object..object + OBJECT_ALIGNMENT));
            self.cover(object, size);
        }
    }

    /// Forgets the objects that begin in the range.
    pub unsafe fn forget(&self, memory: Range<Address>) {
        // SAFETY: the caller's promise.
        unsafe { self.bits.clear(bits_of(memory)) }
    }

    /// Forgets those that are not marked, in the cards that the range overlaps.
    pub unsafe fn keep_marked(&self, memory: Range<Address>, marks: Bitmap) {
        for word in memory.start.0 / CARD_SIZE..memory.end.0.div_ceil(CARD_SIZE) {
            // SAFETY: the caller's promise.
            unsafe {
                let (starts, marked) = (self.bits.word(word), marks.word(word));
                if starts & !marked != 0 {
                    self.bits.cell(word).store(starts & marked, Relaxed);
                }
            }
        }
    }

    /// The objects that begin in a card.
    #[inline(always)]
    unsafe fn in_card(&self, card: Address) -> impl Iterator<Item = RawRef> + use<> {
        // SAFETY: the caller's promise.
        let mut rest = unsafe { self.word(card.0 / CARD_SIZE) };
        std::iter::from_fn(move || {
            let bit = (rest != 0).then(|| rest.trailing_zeros())?;
            rest &= rest - 1;
            Some(RawRef(RawRef::at(card).0 + bit))
        })
    }

    /// The objects that begin in the cards which the range overlaps.
    pub unsafe fn within(self, memory: Range<Address>) -> impl Iterator<Item = RawRef> {
        let cards = (memory.start.align_down(CARD_SIZE).0..memory.end.0).step_by(CARD_SIZE);
        // SAFETY: the caller's promise.
        cards.flat_map(move |card| unsafe { self.in_card(Address(card)) })
    }

    /// The object that begins before a card and reaches into it. Of a mirror it is only known that it may.
    /// No object lies across `floor`, from which on objects are large.
    #[inline(always)]
    pub unsafe fn reaching_into(&self, card: Address, floor: Address) -> Option<RawRef> {
        // SAFETY: the caller's promise. Only what has its bit set is read, and the tables are committed in whole blocks.
        unsafe {
            let reaches = |&object: &RawRef| {
                object.address() + object.size() > card || object.shape().layout == Layout::Mirror
            };
            let covering = || {
                let object: RawRef = raw::load(self.entry(card));
                (!object.is_null() && self.contains(object)).then_some(object)
            };
            // The bits within a large array would be pages to fault in.
            if card >= floor
                && let Some(large) = covering().filter(|&object| object.address() + object.size() > card)
            {
                return Some(large);
            }
            let (first, own) = (card.align_down(BLOCK_SIZE).0 / CARD_SIZE, card.0 / CARD_SIZE);
            if self.word(own) & 1 != 0 {
                return None;
            }
            for word in (first..own).rev() {
                if let Some(bit) = self.word(word).checked_ilog2() {
                    return Some(RawRef((word * BITS) as u32 + bit)).filter(reaches);
                }
            }
            covering().filter(reaches)
        }
    }

    /// Shows the objects that may have slots in a card. `floor` is as for [`ObjectStarts::reaching_into`].
    #[inline(always)]
    pub unsafe fn overlapping(&self, card: Address, floor: Address, mut visit: impl FnMut(RawRef)) {
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(object) = self.reaching_into(card, floor) {
                visit(object);
            }
            for object in self.in_card(card) {
                visit(object);
            }
        }
    }

    /// Starts to load a card, and what says where its objects are.
    #[inline(always)]
    pub fn prefetch(&self, card: Address) {
        prefetch(self.bits.address(card.0 / CARD_SIZE));
        for line in (0..CARD_SIZE).step_by(64) {
            prefetch(card + line);
        }
    }
}

/// The objects that one of several threads has placed. They become known together, so that no other thread finds one
/// unfinished, and so that each word takes one atomic write.
pub struct NewStarts {
    starts: ObjectStarts,
    last: (usize, u64),
    earlier: Vec<(usize, u64)>,
}

impl NewStarts {
    pub fn of(starts: ObjectStarts) -> NewStarts {
        NewStarts { starts, last: (0, 0), earlier: Vec::new() }
    }

    #[inline(always)]
    pub unsafe fn add(&mut self, object: Address, size: usize) {
        let bit = object.0 / OBJECT_ALIGNMENT;
        if bit / BITS != self.last.0 {
            self.earlier.push(std::mem::replace(&mut self.last, (bit / BITS, 0)));
        }
        self.last.1 |= 1 << (bit % BITS);
        // SAFETY: the caller passes tenured memory.
        unsafe { self.starts.cover(object, size) };
    }

    pub unsafe fn publish(mut self) {
        /// How many words ahead they are prefetched.
        const AHEAD: usize = 16;
        self.earlier.push(self.last);
        // The first entry stands for no word.
        for (index, &(word, bits)) in self.earlier.iter().enumerate().skip(1) {
            if let Some(&(later, _)) = self.earlier.get(index + AHEAD) {
                prefetch(self.starts.bits.address(later));
            }
            // SAFETY: the objects were added as tenured.
            unsafe { self.starts.bits.cell(word) }.fetch_or(bits, Relaxed);
        }
    }
}
