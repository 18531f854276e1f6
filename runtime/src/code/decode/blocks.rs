//! The blocks that have been reached, and which of them are yet to be decoded.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::NonZeroU32;
use std::ops::{Index, Range};

use rustc_hash::FxHashMap;

use super::operand::Type;
use crate::code::{Context, InsnIndex};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub context: Context,
    pub bci: u16,
}

/// Counts from one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockId(NonZeroU32);

/// Which locals hold the return address of which context.
pub type Returns = Vec<(u16, Context)>;

pub struct Block {
    pub place: Place,
    pub returns: Returns,
    pub start: InsnIndex,
    /// Within [`Blocks::stacks`].
    stack: Range<usize>,
}

pub struct Blocks {
    all: Vec<Block>,
    /// The main context's blocks, by offset.
    main: Vec<Option<NonZeroU32>>,
    in_subroutines: FxHashMap<Place, Option<NonZeroU32>>,
    stacks: Vec<Type>,
    waiting: BinaryHeap<Reverse<(Place, BlockId)>>,
}

impl Blocks {
    pub fn new(bytes: usize, expected: usize) -> Blocks {
        Blocks {
            all: Vec::with_capacity(expected),
            main: vec![None; bytes],
            in_subroutines: FxHashMap::default(),
            stacks: Vec::new(),
            waiting: BinaryHeap::new(),
        }
    }

    /// The block at `place`. A new one gets this stack and these return addresses, and waits.
    #[inline]
    pub fn at(&mut self, place: Place, stack: impl Iterator<Item = Type>, returns: &Returns) -> BlockId {
        let known = match place.context {
            Context::MAIN => &mut self.main[usize::from(place.bci)],
            _ => self.in_subroutines.entry(place).or_default(),
        };
        BlockId(*known.get_or_insert_with(|| {
            let number = NonZeroU32::MIN.saturating_add(self.all.len() as u32);
            let bottom = self.stacks.len();
            self.stacks.extend(stack);
            let stack = bottom..self.stacks.len();
            self.all.push(Block { place, returns: returns.clone(), start: InsnIndex::ENTER, stack });
            self.waiting.push(Reverse((place, BlockId(number))));
            number
        }))
    }

    /// The operands with which a block begins.
    #[inline]
    pub fn stack(&self, block: BlockId) -> &[Type] {
        &self.stacks[self[block].stack.clone()]
    }

    /// Takes the waiting block that comes first in the bytecode.
    #[inline]
    pub fn take_waiting(&mut self) -> Option<BlockId> {
        self.waiting.pop().map(|Reverse((_, block))| block)
    }

    #[inline]
    pub fn set_start(&mut self, block: BlockId, start: InsnIndex) {
        self.all[block.0.get() as usize - 1].start = start;
    }
}

impl Index<BlockId> for Blocks {
    type Output = Block;

    #[inline]
    fn index(&self, block: BlockId) -> &Block {
        &self.all[block.0.get() as usize - 1]
    }
}
