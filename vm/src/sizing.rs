//! How much of the machine the VM takes.

pub use bromo_jdk::Machine;
use bromo_runtime::heap::{MAX_HEAP, MIN_HEAP};
use bromo_runtime::memory::{GB, Limits, MB};

use crate::Error;

/// By default the heap may be this large, unless that is more than `MinRAMPercentage` of the memory.
const SMALL_HEAP: usize = 126 * MB;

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
    pub fn sizes(&self, max: Option<usize>, memory: impl FnOnce() -> usize) -> Result<HeapSizes, Error> {
        let (sizes, cut) = self.sizes_within(max, self.memory.unwrap_or_else(memory), Limits::current())?;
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
        let max = wanted.min(allowed).min(MAX_HEAP);
        let cut = (wanted > max && (is_chosen || initial > max)).then(|| match max {
            MAX_HEAP => format!("{} GB", MAX_HEAP / GB),
            _ => format!("{} MB by `ulimit -v` or `-d`", max / MB),
        });
        Ok((HeapSizes { initial: initial.min(max), max }, cut))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_machines_give_a_larger_share() {
        let max = |memory| HeapFlags::default().sizes(None, || memory).unwrap().max;
        assert_eq!([128 * MB, 300 * MB, 8 * GB, 512 * GB].map(max), [64 * MB, SMALL_HEAP, 2 * GB, MAX_HEAP]);
    }

    #[test]
    fn the_default_respects_the_limits_of_the_process() {
        let max = |limits| HeapFlags::default().sizes_within(None, 64 * GB, limits).unwrap().0.max;
        assert_eq!(max(Limits::NONE), 16 * GB);
        assert_eq!(max(Limits { addresses: 8 * GB, ..Limits::NONE }), 3 * GB);
        assert_eq!(max(Limits { data: 8 * GB, ..Limits::NONE }), 3 * GB);
    }

    #[test]
    fn a_cut_is_reported_whichever_flag_has_asked_for_more() {
        let is_cut =
            |flags: HeapFlags, max| flags.sizes_within(max, 256 * GB, Limits::NONE).unwrap().1.is_some();
        let percentage = |share| HeapFlags { max_percentage: Some(share), ..Default::default() };
        assert!(is_cut(HeapFlags::default(), Some(31 * GB)));
        assert!(is_cut(percentage(50.0), None));
        assert!(is_cut(HeapFlags { initial: Some(31 * GB), ..Default::default() }, None));
        assert!(is_cut(HeapFlags { memory: Some(200 * GB), ..Default::default() }, None));
        let limited = percentage(50.0).sizes_within(None, 16 * GB, Limits { data: 8 * GB, ..Limits::NONE });
        assert!(limited.unwrap().1.is_some_and(|cut| cut.starts_with("3072 MB by `ulimit")));
        assert!(!is_cut(percentage(10.0), None) && !is_cut(HeapFlags::default(), None));
    }

    #[test]
    fn a_size_comes_before_a_percentage() {
        let flags =
            HeapFlags { max_percentage: Some(75.0), initial_percentage: Some(50.0), ..Default::default() };
        assert_eq!(flags.sizes(None, || 4 * GB).unwrap(), HeapSizes { initial: 2 * GB, max: 3 * GB });
        assert_eq!(flags.sizes(Some(GB), || 4 * GB).unwrap(), HeapSizes { initial: GB, max: GB });
    }

    #[test]
    fn the_default_maximum_makes_room_for_the_initial_size() {
        let flags = HeapFlags { initial: Some(3 * GB), ..Default::default() };
        assert_eq!(flags.sizes(None, || 4 * GB).unwrap().max, 3 * GB);
    }
}
