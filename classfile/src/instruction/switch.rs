//! The operands of `tableswitch` and `lookupswitch`.

use std::fmt;

use crate::wire::Fixed;

/// The cases of a `tableswitch` or `lookupswitch`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Switch<'a> {
    /// All the operands, from the default's offset on. Their length has been checked.
    pub(super) words: &'a [u8],
    pub(super) pc: u32,
    pub(super) is_table: bool,
    pub(super) has_zero_padding: bool,
}

impl<'a> Switch<'a> {
    /// Where control goes when no case matches.
    pub fn default(&self) -> u32 {
        self.target(0)
    }

    /// Each key with its target, in the file's order.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = (i32, u32)> + DoubleEndedIterator + Clone + use<'a> {
        let this = *self;
        let words = self.words.len() / 4;
        let count = if self.is_table { words - 3 } else { words / 2 - 1 };
        (0..count).map(move |case| {
            if this.is_table {
                (this.word(1).wrapping_add(case as i32), this.target(3 + case))
            } else {
                (this.word(2 + 2 * case), this.target(3 + 2 * case))
            }
        })
    }

    /// The default's target, then each case's.
    pub fn targets(&self) -> impl Iterator<Item = u32> + Clone + use<'a> {
        std::iter::once(self.default()).chain(self.cases().map(|(_, target)| target))
    }

    /// Whether the bytes that align the operands are zero, as they must be before version 51.
    pub fn has_zero_padding(&self) -> bool {
        self.has_zero_padding
    }

    fn word(&self, index: usize) -> i32 {
        i32::read(&self.words[4 * index..])
    }

    fn target(&self, index: usize) -> u32 {
        self.pc.wrapping_add_signed(self.word(index))
    }
}

impl fmt::Debug for Switch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.cases()).entry(&format_args!("default"), &self.default()).finish()
    }
}
