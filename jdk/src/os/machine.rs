//! How much memory and how many processors this process may use.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::cgroup::Cgroups;
use crate::config::config;

/// Programs ask for the processors in hot loops, and the quota takes several files to read.
const QUOTA_LIFE: Duration = Duration::from_millis(20);

pub struct Machine {
    groups: Cgroups,
    /// The quota of processors, and when it was read.
    quota: Mutex<(Option<u32>, Instant)>,
}

/// The heap is sized by it before there is a VM.
static MACHINE: OnceLock<Machine> = OnceLock::new();

impl Machine {
    /// The first call decides whether the control groups count.
    pub fn get(follow_container: bool) -> &'static Machine {
        MACHINE.get_or_init(|| {
            let groups = if follow_container { Cgroups::read(Path::new("/")) } else { Cgroups::default() };
            Machine { quota: Mutex::new((groups.processors(), Instant::now())), groups }
        })
    }

    pub fn memory(&self) -> usize {
        physical_memory().min(self.groups.memory().unwrap_or(usize::MAX))
    }

    /// The container's limit, past which the kernel kills the process.
    pub fn memory_limit(&self) -> Option<usize> {
        self.groups.memory().filter(|&limit| limit <= physical_memory())
    }

    pub fn is_limited(&self) -> bool {
        self.memory_limit().is_some() || self.quota().is_some()
    }

    fn quota(&self) -> Option<u32> {
        let quota = &mut *self.quota.lock();
        if quota.1.elapsed() > QUOTA_LIFE {
            *quota = (self.groups.processors(), Instant::now());
        }
        quota.0
    }

    /// Those that the current thread may run on now.
    pub fn processors(&self) -> NonZeroU32 {
        let online = |_| std::thread::available_parallelism().map_or(1, |count| count.get() as u32);
        let allowed = rustix::thread::sched_getaffinity(None).map_or_else(online, |set| set.count());
        NonZeroU32::new(allowed.min(self.quota().unwrap_or(u32::MAX))).unwrap_or(NonZeroU32::MIN)
    }
}

fn physical_memory() -> usize {
    let machine = rustix::system::sysinfo();
    machine.totalram as usize * machine.mem_unit as usize
}

/// What `Runtime.availableProcessors` says.
pub(crate) fn processors() -> NonZeroU32 {
    let settings = &config().settings;
    settings.processors.unwrap_or_else(|| Machine::get(!settings.ignore_container).processors())
}
