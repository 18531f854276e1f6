//! The old space: objects that have survived, with holes between them, in regions that can be freed whole.
//!
//! Promotion fills holes first, then the lowest free region, and only then raises the top. An object may lie across
//! regions. Free memory below the *peak* holds old bytes, and all above it is zero.

mod holes;
mod promoter;
mod sweep;

use std::collections::BTreeSet;
use std::ops::Range;

pub use promoter::{Promoter, Promotion, most_taken};

use super::tables::REGION_SHIFT;
use crate::memory::{self, Address, HUGE_PAGE};
use holes::Holes;

pub const REGION: usize = 1 << REGION_SHIFT;

/// Counted from address zero.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Region(u32);

impl Region {
    #[inline]
    pub fn of(at: Address) -> Region {
        Region((at.0 / REGION) as u32)
    }

    pub fn start(self) -> Address {
        Address(self.0 as usize * REGION)
    }

    pub fn end(self) -> Address {
        self.start() + REGION
    }
}

#[derive(Clone, Copy, Default)]
struct RegionUse {
    /// The bytes of objects that lie in it.
    used: u32,
    /// The sweep that is under way has yet to come to it.
    is_unswept: bool,
}

pub struct OldSpace {
    pub start: Address,
    top: Address,
    peak: Address,
    /// How far it has ever reached.
    highest: Address,
    used: usize,
    /// From the start to the highest.
    regions: Vec<RegionUse>,
    /// They lie below the top, but not just below it.
    free: BTreeSet<Region>,
    /// Those of them whose pages have not been given back.
    resident: BTreeSet<Region>,
    /// They hold nothing but are not free yet, and the first so many have been given back.
    withheld: Vec<Region>,
    withheld_released: usize,
    holes: Holes,
    /// What the sweep has yet to do, from the top down.
    unswept: Range<Address>,
}

impl OldSpace {
    pub fn at(start: Address) -> OldSpace {
        let (regions, free, resident, withheld, holes) = Default::default();
        let unswept = start..start;
        OldSpace {
            start,
            top: start,
            peak: start,
            highest: start,
            used: 0,
            regions,
            free,
            resident,
            withheld,
            withheld_released: 0,
            holes,
            unswept,
        }
    }

    pub fn top(&self) -> Address {
        self.top
    }

    pub fn peak(&self) -> Address {
        self.peak
    }

    pub fn ever_used(&self) -> Range<Address> {
        self.start..self.highest
    }

    /// The bytes of its objects.
    pub fn used(&self) -> usize {
        self.used
    }

    /// The bytes of the regions that are neither free nor withheld.
    pub fn occupied(&self) -> usize {
        self.top - self.start - (self.free.len() + self.withheld.len()) * REGION
    }

    /// The free memory that could be given back.
    pub fn spare(&self) -> usize {
        self.resident.len() * REGION + (self.peak - self.peak.min(self.top.align_up(HUGE_PAGE)))
    }

    fn index(&self, region: Region) -> usize {
        (region.start() - self.start) / REGION
    }

    pub fn used_in(&self, region: Region) -> usize {
        self.regions[self.index(region)].used as usize
    }

    /// Those that lie below the top and are not free, with the bytes used in each.
    pub fn whole_regions(&self) -> impl Iterator<Item = (Region, usize)> {
        let whole = self.regions[..(self.top - self.start) / REGION].iter().zip(Region::of(self.start).0..);
        whole
            .map(|(own, region)| (Region(region), own.used as usize))
            .filter(|(region, used)| *used > 0 || !self.free.contains(region))
    }

    /// The holes and the free regions.
    pub fn free_memory(&self) -> impl Iterator<Item = Range<Address>> {
        self.holes.iter().chain(self.free.iter().map(|region| region.start()..region.end()))
    }

    #[inline]
    fn count(&mut self, mut objects: Range<Address>, change: impl Fn(u32, u32) -> u32) {
        while !objects.is_empty() {
            let region = Region::of(objects.start);
            let (index, end) = (self.index(region), objects.end.min(region.end()));
            self.regions[index].used = change(self.regions[index].used, (end - objects.start) as u32);
            objects.start = end;
        }
    }

    #[inline]
    pub fn add_used(&mut self, objects: Range<Address>) {
        self.used += objects.end - objects.start;
        self.count(objects, |used, bytes| used + bytes);
    }

    /// So many bytes of a region no longer hold objects. They stay out of use until it is freed or swept.
    pub fn remove_used(&mut self, region: Region, bytes: usize) {
        self.used -= bytes;
        self.count(region.start()..region.start() + bytes, |used, bytes| used - bytes);
    }

    /// As [`OldSpace::remove_used`].
    pub fn remove_object(&mut self, object: Range<Address>) {
        self.used -= object.end - object.start;
        self.count(object, |used, bytes| used - bytes);
    }

    /// Takes memory at the top. The caller has found room there, and has committed it.
    pub fn raise(&mut self, bytes: usize) -> Range<Address> {
        let taken = self.top..self.top + bytes;
        self.top = taken.end;
        self.peak = self.peak.max(self.top);
        self.highest = self.highest.max(self.top);
        self.regions.resize((self.highest - self.start).div_ceil(REGION), RegionUse::default());
        taken
    }

    /// The lowest free regions in a row that hold so many bytes.
    fn take_free(&mut self, bytes: usize) -> Option<Range<Address>> {
        let mut run = Address::NULL..Address::NULL;
        self.free.iter().find(|region| {
            run = if region.start() == run.end { run.start } else { region.start() }..region.end();
            run.end - run.start >= bytes
        })?;
        for region in (Region::of(run.start).0..Region::of(run.end).0).map(Region) {
            self.free.remove(&region);
            self.resident.remove(&region);
        }
        Some(run)
    }

    /// It must hold no object and no hole.
    pub fn free(&mut self, region: Region) {
        debug_assert_eq!(self.used_in(region), 0);
        self.free.insert(region);
        self.resident.insert(region);
        self.lower_top();
    }

    /// As [`OldSpace::free`], but nothing is put there before [`OldSpace::free_withheld`].
    pub fn withhold(&mut self, region: Region) {
        self.withheld.push(region);
    }

    /// Gives back the pages of one, and says whether there was any.
    pub fn release_withheld(&mut self) -> bool {
        let Some(region) = self.withheld.get(self.withheld_released) else { return false };
        self.withheld_released += 1;
        // SAFETY: it holds no object.
        unsafe { memory::release(region.start()..region.end()) };
        true
    }

    pub fn withheld_resident(&self) -> usize {
        (self.withheld.len() - self.withheld_released) * REGION
    }

    pub fn free_withheld(&mut self) {
        let released = std::mem::take(&mut self.withheld_released);
        for (index, region) in std::mem::take(&mut self.withheld).into_iter().enumerate() {
            self.free(region);
            if index < released {
                self.resident.remove(&region);
            }
        }
    }

    fn lower_top(&mut self) {
        while let Some(&last) = self.free.last().filter(|last| last.end() == self.top) {
            self.free.remove(&last);
            self.resident.remove(&last);
            self.top = last.start();
        }
    }

    /// Follows a compaction, which has filled all below `top` but for the gaps.
    pub fn refill(&mut self, top: Address, gaps: &[Range<Address>]) {
        self.regions.fill(RegionUse::default());
        self.holes = Holes::default();
        self.free.clear();
        self.resident.clear();
        (self.top, self.used) = (top, 0);
        self.add_used(self.start..top);
        for gap in gaps {
            self.remove_object(gap.clone());
            let first = gap.start.align_up(REGION).min(gap.end);
            let last = gap.end.align_down(REGION).max(first);
            self.holes.add(gap.start..first);
            self.holes.add(last..gap.end);
            (first.0..last.0).step_by(REGION).for_each(|at| self.free(Region::of(Address(at))));
        }
    }

    /// Gives up the addresses from `at` on, which must not lie below the top, and zeroes them.
    pub fn retreat_to(&mut self, at: Address) {
        assert!(self.top <= at);
        if at < self.peak {
            // SAFETY: the memory has been used, and holds no object.
            unsafe { memory::release(at..self.peak) };
            self.peak = at;
        }
    }

    /// Gives the highest of its spare memory back to the system, up to about so many bytes. Says which that was.
    pub fn release(&mut self, most: usize) -> Option<Range<Address>> {
        // Releasing part of a huge page would split it.
        let floor = self.top.align_up(HUGE_PAGE);
        if floor < self.peak {
            let part = (self.peak - most.min(self.peak - floor)).align_down(HUGE_PAGE)..self.peak;
            self.retreat_to(part.start);
            return Some(part);
        }
        let last = self.resident.pop_last()?;
        let mut run = last.start()..last.end();
        while run.end - run.start < most && self.resident.remove(&Region::of(run.start - 1)) {
            run.start = run.start - REGION;
        }
        // SAFETY: the regions are free.
        unsafe { memory::release(run.clone()) };
        Some(run)
    }

    /// Counts the next memory that promotion will take as resident, until so many bytes are, and gives the part of it that
    /// was not. The top's part ends at `limit`.
    pub fn prepare(&mut self, bytes: usize, limit: Address) -> Option<Range<Address>> {
        let next = self.free.iter().take(bytes.div_ceil(REGION));
        if let Some(&first) = next.clone().find(|region| !self.resident.contains(region)) {
            self.resident.insert(first);
            return Some(first.start()..first.end());
        }
        let end = (self.top + bytes.saturating_sub(next.count() * REGION)).min(limit);
        let part = self.peak..(self.peak + 1).align_up(HUGE_PAGE).min(limit);
        (self.peak < end).then(|| {
            self.peak = part.end;
            part
        })
    }

    /// Frees what its lists of holes do not need.
    pub fn shrink_lists(&mut self) {
        self.holes.shrink();
    }
}
