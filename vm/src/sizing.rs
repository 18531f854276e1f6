//! How much of the machine the VM takes.

pub use bromo_jdk::Machine;
use bromo_runtime::heap::{MAX_HEAP, MIN_HEAP, ROOMY_HEAP, TABLE_SHARE, largest_heap};
use bromo_runtime::memory::{GB, Limits, MB};

use crate::Error;

/// By default the heap may be this large, unless that is more than `MinRAMPercentage` of the memory.
const SMALL_HEAP: usize = 126 * MB;

/// In a container, so much and one part in so many of the limit are left to the VM's classes, code and stacks.
const OWN_MEMORY: usize = 24 * MB;
const OWN_SHARE: usize = 16;
/// The survivor spaces may stay in memory beside a full heap: one part in so many of it, up to so many bytes.
const SURVIVOR_SHARE: usize = 16;
const MOST_SURVIVORS: usize = 32 * MB;
/// Direct buffers get at least one part in this many of the limit, since the library needs some for its own I/O.
const DIRECT_SHARE: usize = 64;

/// A limit past which the process is killed. The heap, direct buffers and the VM's own memory share it.
#[derive(Clone, Copy)]
pub struct Container {
    pub limit: usize,
    /// `MaxDirectMemorySize`, if it is given.
    pub direct: Option<usize>,
}

impl Container {
    /// What is left for direct buffers beside a full heap of this size.
    fn room_beside(self, heap: usize) -> usize {
        let collector = heap / TABLE_SHARE as usize + (heap / SURVIVOR_SHARE).min(MOST_SURVIVORS);
        self.limit.saturating_sub(heap + collector + OWN_MEMORY + self.limit / OWN_SHARE)
    }

    fn least_direct(self) -> usize {
        (self.limit / DIRECT_SHARE).max(MB)
    }

    /// The largest heap that fits, up to `wanted`.
    fn heap(self, wanted: usize) -> usize {
        // A bound that the limit cannot hold is meant as none.
        let direct = self.direct.filter(|&size| size < self.limit).map(|size| size.min(self.limit / 2));
        let direct = direct.unwrap_or(self.least_direct()).max(1);
        // In a tiny container the allowance for the VM is too much, and a small program must still run.
        let least = (self.limit / 3 / MB * MB).max(MIN_HEAP).min(wanted);
        (least..=wanted).rev().step_by(MB).find(|&heap| self.room_beside(heap) >= direct).unwrap_or(least)
    }

    /// `None` if a bound is given, or if the usual one fits, which is the heap's.
    pub fn lowered_direct_memory(self, heap: usize) -> Option<usize> {
        let room = self.room_beside(heap).max(self.least_direct()) / MB * MB;
        (self.direct.is_none() && room < heap).then_some(room)
    }
}

/// The flags that size the heap, but for `-Xmx`.
#[derive(Clone, Debug, Default)]
pub struct HeapFlags {
    pub initial: Option<usize>,
    /// `MaxRAM`, which takes the place of the machine's memory.
    pub memory: Option<usize>,
    pub max_percentage: Option<f64>,
    pub min_percentage: Option<f64>,
    pub initial_percentage: Option<f64>,
}

#[derive(Debug, PartialEq)]
pub struct HeapSizes {
    pub initial: usize,
    pub max: usize,
}

impl HeapFlags {
    pub fn sizes(
        &self,
        max: Option<usize>,
        memory: usize,
        container: Option<Container>,
    ) -> Result<HeapSizes, Error> {
        let (sizes, cut) = self.sizes_within(max, memory, container, Limits::current())?;
        if let Some(cut) = cut {
            bromo_runtime::complain!("bromo: warning: the heap is limited to {cut}");
        }
        Ok(sizes)
    }

    /// If a flag has asked for more than the heap gets, this also gives the limit.
    fn sizes_within(
        &self,
        max: Option<usize>,
        memory: usize,
        container: Option<Container>,
        limits: Limits,
    ) -> Result<(HeapSizes, Option<String>), Error> {
        let share = |percentage: f64| (memory as f64 * percentage / 100.0) as usize / MB * MB;
        let initial = self.initial.or(self.initial_percentage.map(share)).unwrap_or(0);
        // The rest is for the nursery's own addresses, the VM's tables, threads and native code.
        let allowed = limits.addresses.min(limits.data) / 8 * 3 / MB * MB;
        let allowed = max.unwrap_or(allowed.max(self.initial.unwrap_or(0)).max(MIN_HEAP));
        let wanted = match max {
            None => {
                let small = share(self.min_percentage.unwrap_or(50.0));
                let usual = share(self.max_percentage.unwrap_or(25.0)).max(SMALL_HEAP);
                let max = if small < SMALL_HEAP { small } else { usual };
                max.max(self.initial.unwrap_or(0)).max(MIN_HEAP)
            }
            Some(max) if Some(max) < self.initial => {
                return Err(Error("the initial heap size is larger than the maximum".into()));
            }
            Some(..MIN_HEAP) => {
                return Err(Error(format!("the maximum heap size must be at least {} MB", MIN_HEAP / MB)));
            }
            Some(max) => max,
        };
        let is_chosen = max.is_some() || self.max_percentage.is_some() || self.memory.is_some();
        let nameable =
            largest_heap(if is_chosen || initial > ROOMY_HEAP { wanted } else { wanted.min(ROOMY_HEAP) });
        let contained = container.map_or(nameable, |container| container.heap(nameable));
        let contained = contained.max(self.initial.unwrap_or(0)).min(nameable);
        let max = contained.min(allowed);
        let cut = (wanted > max && (is_chosen || initial > max)).then(|| match container {
            _ if max < contained => format!("{} MB by `ulimit -v` or `-d`", max / MB),
            Some(Container { limit, .. }) if max < nameable => {
                format!("{} MB, so that the process fits in the container's {} MB", max / MB, limit / MB)
            }
            _ if max == MAX_HEAP => format!("{} GB", MAX_HEAP / GB),
            _ => format!("{} MB by the addresses that this process has free", max / MB),
        });
        Ok((HeapSizes { initial: initial.min(max), max }, cut))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_machines_give_a_larger_share() {
        let max = |memory| HeapFlags::default().sizes(None, memory, None).unwrap().max;
        assert_eq!(
            [128 * MB, 300 * MB, 8 * GB, 512 * GB].map(max),
            [64 * MB, SMALL_HEAP, 2 * GB, ROOMY_HEAP]
        );
    }

    #[test]
    fn the_default_respects_the_limits_of_the_process() {
        let max = |limits| HeapFlags::default().sizes_within(None, 64 * GB, None, limits).unwrap().0.max;
        assert_eq!(max(Limits::NONE), 16 * GB);
        assert_eq!(max(Limits { addresses: 8 * GB, ..Limits::NONE }), 3 * GB);
        assert_eq!(max(Limits { data: 8 * GB, ..Limits::NONE }), 3 * GB);
    }

    #[test]
    fn a_cut_is_reported_whichever_flag_has_asked_for_more() {
        let is_cut = |flags: HeapFlags, max| {
            flags.sizes_within(max, 256 * GB, None, Limits::NONE).unwrap().1.is_some()
        };
        let percentage = |share| HeapFlags { max_percentage: Some(share), ..Default::default() };
        assert!(is_cut(HeapFlags::default(), Some(32 * GB)) && !is_cut(HeapFlags::default(), Some(31 * GB)));
        assert!(is_cut(percentage(50.0), None));
        assert!(is_cut(HeapFlags { initial: Some(32 * GB), ..Default::default() }, None));
        assert!(is_cut(HeapFlags { memory: Some(200 * GB), ..Default::default() }, None));
        let limited =
            percentage(50.0).sizes_within(None, 16 * GB, None, Limits { data: 8 * GB, ..Limits::NONE });
        assert!(limited.unwrap().1.is_some_and(|cut| cut.starts_with("3072 MB by `ulimit")));
        assert!(!is_cut(percentage(10.0), None) && !is_cut(HeapFlags::default(), None));
    }

    #[test]
    fn a_size_comes_before_a_percentage() {
        let flags =
            HeapFlags { max_percentage: Some(75.0), initial_percentage: Some(50.0), ..Default::default() };
        assert_eq!(flags.sizes(None, 4 * GB, None).unwrap(), HeapSizes { initial: 2 * GB, max: 3 * GB });
        assert_eq!(flags.sizes(Some(GB), 4 * GB, None).unwrap(), HeapSizes { initial: GB, max: GB });
    }

    #[test]
    fn the_default_maximum_makes_room_for_the_initial_size() {
        let flags = HeapFlags { initial: Some(3 * GB), ..Default::default() };
        assert_eq!(flags.sizes(None, 4 * GB, None).unwrap().max, 3 * GB);
    }

    /// The heap and the direct buffers, in megabytes like the arguments, and whether there is a warning.
    fn contained(limit: usize, max_percentage: Option<f64>, direct: Option<usize>) -> (usize, usize, bool) {
        let container = Container { limit: limit * MB, direct: direct.map(|size| size * MB) };
        let flags = HeapFlags { max_percentage, ..Default::default() };
        let (heap, cut) = flags.sizes_within(None, limit * MB, Some(container), Limits::NONE).unwrap();
        let direct = container.lowered_direct_memory(heap.max).or(container.direct).unwrap_or(heap.max);
        (heap.max / MB, direct / MB, cut.is_some())
    }

    #[test]
    fn a_container_changes_only_what_would_not_fit() {
        assert_eq!(contained(512, None, None), (128, 128, false));
        assert_eq!(contained(256, None, None), (126, 73, false));
        assert_eq!(contained(512, Some(75.0), None), (384, 20, false));
        assert_eq!(contained(1024, Some(100.0), None), (828, 16, true));
        assert_eq!(contained(1024, Some(75.0), Some(256)), (604, 256, true));
        assert_eq!(contained(1024, Some(75.0), Some(4096)), (768, 4096, false));
        assert_eq!(contained(32, None, None), (10, 1, false));
    }
}
