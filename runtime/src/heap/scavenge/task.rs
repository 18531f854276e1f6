//! The entries of a scavenger's stack, in one word each.

use crate::heap::scan;
use crate::object::RawRef;

/// So many consecutive entries of the list of dirty cards are one task.
pub const CARDS_PER_TASK: usize = 64;

/// The address of a slot to update, unless one of the two low bits is set.
#[derive(Clone, Copy)]
pub struct Task(pub usize);

impl Task {
    pub const OBJECT: usize = 1;
    pub const CARDS: usize = 2;

    /// An object, or of an array the chunk at this offset.
    #[inline(always)]
    pub fn object(object: RawRef, offset: usize) -> Task {
        Task((object.0 as usize) << 32 | (offset / scan::CHUNK) << 1 | Task::OBJECT)
    }

    /// The dirty cards from this place in their list to the next multiple of [`CARDS_PER_TASK`].
    pub fn cards(first: usize) -> Task {
        Task(first << 2 | Task::CARDS)
    }
}
