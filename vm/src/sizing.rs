//! How much of the machine the VM takes.

use std::num::NonZeroU32;
use std::path::Path;

use bromo_runtime::heap::{MAX_HEAP, MIN_HEAP};
use bromo_runtime::memory::{GB, MB};

use crate::Error;
use crate::cgroup::Cgroups;

/// By default the heap may be this large, unless that is more than `MinRAMPercentage` of the memory.
const SMALL_HEAP: usize = 126 * MB;

/// What this process may use.
pub struct Machine(Cgroups);

impl Machine {
    pub fn new(follow_container: bool) -> Machine {
        Machine(if follow_container { Cgroups::read(Path::new("/")) } else { Cgroups::default() })
    }

    pub fn memory(&self) -> usize {
        let machine = rustix::system::sysinfo();
        (machine.totalram as usize * machine.mem_unit as usize).min(self.0.memory().unwrap_or(usize::MAX))
    }

    pub fn is_limited(&self) -> bool {
        self.0.memory().is_some_and(|limit| limit <= self.memory()) || self.0.processors().is_some()
    }

    pub fn processors(&self) -> Option<NonZeroU32> {
        let online = |_| std::thread::available_parallelism().map_or(1, |count| count.get() as u32);
        let allowed = rustix::thread::sched_getaffinity(None).map_or_else(online, |set| set.count());
        NonZeroU32::new(allowed.min(self.0.processors().unwrap_or(u32::MAX)))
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
    pub fn sizes(&self, max: Option<usize>, memory: impl FnOnce() -> usize) -> Result<HeapSizes, Error> {
        let memory = self.memory.unwrap_or_else(memory);
        let share = |percentage: f64| (memory as f64 * percentage / 100.0) as usize / MB * MB;
        let max = match max {
            None => {
                let small = share(self.min_percentage.unwrap_or(50.0));
                let usual = share(self.max_percentage.unwrap_or(25.0)).max(SMALL_HEAP);
                let max = if small < SMALL_HEAP { small } else { usual };
                max.max(self.initial.unwrap_or(0)).clamp(MIN_HEAP, MAX_HEAP)
            }
            Some(max) if Some(max) < self.initial => {
                return Err(Error("the initial heap size is larger than the maximum".into()));
            }
            Some(..MIN_HEAP) => {
                return Err(Error(format!("the maximum heap size must be at least {} MB", MIN_HEAP / MB)));
            }
            Some(max @ ..=MAX_HEAP) => max,
            Some(_) => {
                eprintln!("bromo: warning: the heap is limited to {} GB", MAX_HEAP / GB);
                MAX_HEAP
            }
        };
        Ok(HeapSizes {
            initial: self.initial.or(self.initial_percentage.map(share)).unwrap_or(0).min(max),
            max,
        })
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
