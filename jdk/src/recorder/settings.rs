//! The events that the VM emits, and what the recordings ask of them.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};

use bromo_runtime::memory::{KB, MB};

use super::format::{Type, Types};

macro_rules! kinds {
    ($($name:ident)*) => {
        /// Each has its name in the JDK, behind `jdk.`. Not every JDK has them all.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Kind {
            $($name),*
        }

        const KINDS: &[(Kind, &str)] = &[$((Kind::$name, concat!("jdk.", stringify!($name)))),*];
    };
}

kinds! {
    ExecutionSample NativeMethodSample ObjectAllocationSample ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB
    GarbageCollection YoungGarbageCollection OldGarbageCollection GCPhasePause GCHeapSummary MetaspaceSummary SystemGC
    GCPhaseConcurrent ConcurrentModeFailure GCConfiguration GCHeapConfiguration GCHeapMemoryUsage GCHeapMemoryPoolUsage
    JavaMonitorEnter JavaMonitorWait ThreadPark ThreadSleep VirtualThreadPinned ThreadStart ThreadEnd
    JavaThreadStatistics ThreadAllocationStatistics ThreadCPULoad ThreadContextSwitchRate ThreadDump
    ClassLoad ClassDefine ClassUnload ClassLoadingStatistics
    Compilation CompilationFailure Deoptimization
    CPULoad CPUInformation CPUTimeStampCounter OSInformation PhysicalMemory SwapSpace ResidentSetSize NativeLibrary
    JVMInformation InitialSystemProperty InitialEnvironmentVariable
    BooleanFlag LongFlag UnsignedLongFlag DoubleFlag StringFlag
    Shutdown DataLoss
}

pub struct Setting {
    pub kind: Kind,
    /// `None` if this JDK lacks the event, or emits it itself.
    pub layout: Option<&'static Type>,
    pub is_enabled: AtomicBool,
    pub has_trace: AtomicBool,
    /// The least duration, in ticks.
    pub threshold: AtomicI64,
}

/// A number that `jdk.jfr` sets. What is out of range counts as the nearest that is not.
pub struct Bounded {
    value: AtomicUsize,
    least: usize,
    most: usize,
}

impl Bounded {
    fn new(least: usize, most: usize) -> Bounded {
        Bounded { value: least.into(), least, most }
    }

    pub fn get(&self) -> usize {
        self.value.load(Relaxed)
    }

    pub fn set(&self, value: i64) {
        self.value.store((value.max(0) as usize).clamp(self.least, self.most), Relaxed);
    }
}

pub struct Settings {
    events: Vec<Setting>,
    pub stack_depth: Bounded,
    /// For the events that are not on disk, and their constants.
    pub memory_size: Bounded,
    /// How many bytes gather before they are written.
    pub batch_size: Bounded,
    pub thread_buffer_size: Bounded,
    /// Beyond this, another chunk is due.
    pub chunk_size: Bounded,
}

impl Settings {
    pub fn new(types: &'static Types) -> Settings {
        let setting = |&(kind, name)| Setting {
            kind,
            layout: types.find(name),
            is_enabled: false.into(),
            has_trace: true.into(),
            threshold: 0.into(),
        };
        Settings {
            events: KINDS.iter().map(setting).collect(),
            stack_depth: Bounded::new(1, 2048),
            memory_size: Bounded::new(MB, usize::MAX),
            batch_size: Bounded::new(64 * KB, 64 * MB),
            thread_buffer_size: Bounded::new(4 * KB, 16 * MB),
            chunk_size: Bounded::new(MB, usize::MAX),
        }
    }

    #[inline]
    pub fn of(&self, kind: Kind) -> &Setting {
        &self.events[kind as usize]
    }

    #[inline]
    pub fn is_enabled(&self, kind: Kind) -> bool {
        self.of(kind).is_enabled.load(Relaxed)
    }

    /// `None` for an event that the VM never emits.
    pub fn with_id(&self, id: i64) -> Option<&Setting> {
        self.events.iter().find(|setting| setting.layout.is_some_and(|layout| layout.id.0 == id as u64))
    }
}

#[cfg(test)]
mod tests {
    use bromo_linker::source::JImage;

    use super::*;
    use crate::config::Release;

    #[test]
    fn each_event_is_known_to_a_jdk_and_is_documented() {
        let read = |jdk: &bromo_tests::Jdk| {
            let image = JImage::open(jdk.home().join("lib/modules")).unwrap();
            Types::read(&image, Release::of_version(&jdk.release().to_string()).unwrap()).unwrap()
        };
        let jdks = Vec::from_iter(bromo_tests::Jdk::all().unwrap().iter().map(read));
        let page = std::fs::read_to_string(bromo_tests::root().join("docs/flight-recorder.md")).unwrap();
        let (emitted, _) = page.split_once("## Events that never come").unwrap();
        let is_partial = jdks.len() < 2;
        for (_, name) in KINDS {
            assert!(is_partial || jdks.iter().any(|types| types.find(name).is_some()), "{name}");
            assert!(emitted.contains(&format!("`{}`", &name["jdk.".len()..])), "{name}");
        }
    }
}
