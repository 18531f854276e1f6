//! The events that are not on disk, and the bound on them.

use std::collections::VecDeque;

use bromo_runtime::Runtime;
use bromo_runtime::memory::KB;

use super::constants::Constants;
use super::format::{Segment, Types};
use crate::natives::lang::activity::Ticks;

/// Events are gathered, and pushed out of memory, in blocks of about this size.
const BLOCK_SIZE: usize = 64 * KB;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// No recording runs.
    Nowhere,
    /// The newest events push the oldest out.
    Memory,
    Disk,
}

pub struct Store {
    pub constants: Constants,
    pub destination: Destination,
    blocks: VecDeque<Vec<u8>>,
    /// Of those blocks.
    size: usize,
    /// In memory, the earlier epochs. Each has all its constants, and the time at which it began.
    earlier: VecDeque<(Ticks, Segment)>,
    earlier_size: usize,
    epoch_start: Ticks,
    /// The bytes of events that were meant for the disk and never got there.
    pub lost: u64,
}

impl Store {
    pub fn new(types: &'static Types, runtime: &'static Runtime) -> Store {
        Store {
            constants: Constants::new(types, runtime),
            destination: Destination::Nowhere,
            blocks: VecDeque::new(),
            size: 0,
            earlier: VecDeque::new(),
            earlier_size: 0,
            epoch_start: 0,
            lost: 0,
        }
    }

    /// The bytes that [`Store::take`] would give.
    pub fn pending(&self) -> usize {
        self.size + self.constants.size()
    }

    /// Adds whole events. In memory, the oldest go until all fits in `limit`.
    pub fn add(&mut self, events: &[u8], limit: usize) {
        if self.destination == Destination::Nowhere || events.is_empty() {
            return;
        }
        match self.blocks.back_mut() {
            Some(block) if block.len() + events.len() <= block.capacity() => block.extend_from_slice(events),
            _ => {
                let mut block = Vec::with_capacity(BLOCK_SIZE.max(events.len()));
                block.extend_from_slice(events);
                self.blocks.push_back(block);
            }
        }
        self.size += events.len();
        while self.destination == Destination::Memory
            && self.earlier_size + self.pending() > limit
            && self.drop_oldest()
        {}
    }

    /// Says whether there was something to drop. The newest block always stays.
    fn drop_oldest(&mut self) -> bool {
        if let Some((_, oldest)) = self.earlier.front_mut() {
            self.earlier_size -= oldest.blocks.pop_front().map_or(0, |block| block.len());
            if oldest.blocks.is_empty() {
                self.earlier_size -= oldest.pools.size();
                self.earlier.pop_front();
            }
            return true;
        }
        let can_drop = self.blocks.len() > 1;
        if can_drop {
            self.size -= self.blocks.pop_front().map_or(0, |block| block.len());
        }
        can_drop
    }

    /// The events and constants of this epoch that have not been taken yet.
    pub fn take(&mut self) -> Segment {
        self.size = 0;
        Segment { blocks: std::mem::take(&mut self.blocks), pools: self.constants.take() }
    }

    /// The world must be stopped, and the threads' buffers emptied.
    pub fn end_epoch(&mut self, now: Ticks) {
        let segment = self.take();
        self.earlier_size += segment.events_size() + segment.pools.size();
        self.earlier.push_back((std::mem::replace(&mut self.epoch_start, now), segment));
        self.constants.begin_epoch();
    }

    pub fn take_earlier(&mut self) -> VecDeque<(Ticks, Segment)> {
        self.earlier_size = 0;
        std::mem::take(&mut self.earlier)
    }
}
