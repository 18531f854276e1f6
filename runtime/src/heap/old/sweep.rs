//! Sweeping the old space, a region at a time. It reads and writes only the bitmaps.
//!
//! Every word of a live object is marked, so the holes are the runs of clear bits. It is right if all that is promoted
//! meanwhile is marked too, and if no hole from an earlier sweep is in use, since this one lists them again.

use std::sync::atomic::Ordering::Relaxed;

use super::{OldSpace, Region};
use crate::arch::tuning::call_with_fast_bit_count;
use crate::heap::bitmap::Bitmap;
use crate::heap::starts::{ObjectStarts, bits_of, memory_of};
use crate::heap::tables::{Tables, region};
use crate::memory::Address;
use crate::object::raw::OBJECT_ALIGNMENT;

#[inline(always)]
unsafe fn marked_bytes(marks: Bitmap, start: Address, end: Address) -> usize {
    // SAFETY: the caller passes old memory.
    unsafe { marks.count(bits_of(start..end)) * OBJECT_ALIGNMENT }
}

impl OldSpace {
    /// Only in a pause, once the marking is complete.
    pub fn begin_sweep(&mut self) {
        self.holes.clear();
        self.unswept = self.start..self.top;
        self.regions.iter_mut().for_each(|region| region.is_unswept = true);
        for &region in &self.free {
            let index = self.index(region);
            self.regions[index].is_unswept = false;
        }
    }

    /// Sweeps the highest region that is left, and gives the number of holes in it. `None` if all are done.
    ///
    /// # Safety
    /// The marks must be those for which the sweep was begun, and nothing may refer to an object without one.
    pub unsafe fn sweep_region(&mut self, tables: &Tables, starts: &ObjectStarts) -> Option<usize> {
        if self.unswept.is_empty() {
            return None;
        }
        let region = Region::of(self.unswept.end - 1);
        let (index, memory) = (self.index(region), region.start()..self.unswept.end);
        self.unswept.end = memory.start;
        if !std::mem::take(&mut self.regions[index].is_unswept) {
            return Some(0);
        }
        // Promotion may have gone on behind what was the top.
        let (marks, start, end) = (tables.marks, memory.start, region.end().min(self.top));
        let mut holes = 0;
        // SAFETY: the caller's promise, and the memory lies below the top.
        unsafe {
            starts.keep_marked(memory.clone(), marks);
            let live =
                call_with_fast_bit_count!(marked_bytes(marks: Bitmap, start: Address, end: Address) -> usize);
            self.remove_used(region, self.used_in(region) - live);
            if live == 0 && memory.end == end {
                if tables.is_candidate(crate::object::RawRef::at(start)) {
                    tables.region(start).store(region::STAYS, Relaxed);
                }
                if end == region.end() {
                    self.free(region);
                } else {
                    self.top = start;
                    self.lower_top();
                }
            } else if tables.region(start).load(Relaxed) == region::STAYS {
                for run in marks.runs(bits_of(memory), false) {
                    self.holes.add(memory_of(run));
                    holes += 1;
                }
            }
        }
        Some(holes)
    }
}
