//! One virtual machine's shared state.

use std::io;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use bromo_linker::Linker;

use crate::gc::TagTables;
use crate::gc::ceiling::Ceiling;
use crate::gc::collector::Collector;
use crate::gc::report::Announcing;
use crate::heap::{Addresses, Goal, Heap, address_share};
use crate::memory::{Address, MB, Occupancy};
use crate::metadata::Classes;
use crate::monitor::WaitQueues;
use crate::object::ShapeSpace;
use crate::observe::{Amendments, Observer, Purpose};
use crate::stack::{Location, sample};
use crate::thread::Threads;
use crate::{CodeMap, Compiler, Deoptimizer, Executor, Invalidation, Library};

/// In the stress mode, one collection in this many is full. That leaves time for a cycle between two.
const STRESS_FULL_PERIOD: u64 = 32;

pub struct Config {
    /// From [`crate::heap::MIN_HEAP`] to [`crate::heap::MAX_HEAP`].
    pub max_heap: usize,
    /// The most bytes that the dispatch tables of classes may take, within the [`address_share`].
    pub class_space: usize,
    /// The addresses beyond those, for the classes that cannot be refused.
    pub class_reserve: usize,
    /// The most bytes that the metadata of classes may take.
    pub max_metaspace: Option<usize>,
    /// How long an unused soft reference is kept, for each megabyte of the heap that is free.
    pub soft_life_per_mb: Duration,
    /// The memory at which the process would be killed, if the VM is to keep below that.
    pub memory_limit: Option<usize>,
    /// How many threads mark beside the program.
    pub marking_threads: Option<NonZeroU32>,
    /// Collect, and verify the heap, at every so many allocations.
    pub stress: Option<NonZeroU32>,
    /// Check the reference map of each method as it is decoded. A failed check ends the process.
    pub verify_reference_maps: bool,
    pub verification: Verification,
}

/// Whether the heap is verified before and after each collection.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verification {
    pub before: bool,
    pub after: bool,
}

impl Config {
    pub fn with_heap(max_heap: usize) -> Config {
        Config {
            max_heap,
            class_space: address_share(max_heap).min(512 * MB),
            class_reserve: 32 * MB,
            max_metaspace: None,
            soft_life_per_mb: Duration::from_secs(1),
            memory_limit: None,
            marking_threads: None,
            stress: None,
            verify_reference_maps: false,
            verification: Verification::default(),
        }
    }
}

/// One object serves all four, but each client is given only its own trait.
trait Jit: Compiler + CodeMap + Deoptimizer + Invalidation {}

impl<J: Compiler + CodeMap + Deoptimizer + Invalidation> Jit for J {}

pub struct Runtime {
    heap: Heap,
    linker: Linker,
    library: Library,
    executor: &'static dyn Executor,
    compiler: OnceLock<&'static dyn Jit>,
    observer: OnceLock<(&'static dyn Observer, Purpose)>,
    pub(crate) reports_exceptions: AtomicBool,
    /// Whether a debugger has ever observed a method.
    pub(crate) has_observed_methods: AtomicBool,
    pub(crate) amendments: Amendments,
    stress: Option<NonZeroU32>,
    stressed_allocations: AtomicU64,
    pub(crate) verifies_reference_maps: bool,
    pub(crate) verification: Verification,
    pub(crate) redefinitions: AtomicU32,
    pub(crate) shapes: ShapeSpace,
    pub(crate) classes: Classes,
    pub(crate) threads: Threads,
    pub(crate) wait_queues: WaitQueues,
    pub(crate) collector: Collector,
    pub(crate) announcing: Announcing,
    pub(crate) ceiling: Option<Ceiling>,
    pub(crate) tags: TagTables,
    pub(crate) is_announcing: AtomicBool,
    pub(crate) samples: OnceLock<sample::Queue>,
}

impl Runtime {
    /// A runtime lasts as long as the process.
    pub fn new(
        config: &Config,
        linker: Linker,
        library: Library,
        executor: &'static dyn Executor,
    ) -> io::Result<&'static Runtime> {
        let owned_handles = config.class_reserve.max(config.class_space / 16);
        let addresses = Addresses { owned_handles, ..Addresses::usual(config.max_heap) };
        let shapes = ShapeSpace::new(config.class_space, config.class_reserve)?;
        let heap = Heap::new(config.max_heap, addresses, config.stress.is_some())?;
        heap.set_soft_life(config.soft_life_per_mb);
        Ok(Box::leak(Box::new(Runtime {
            shapes,
            heap,
            linker,
            library,
            executor,
            compiler: OnceLock::new(),
            observer: OnceLock::new(),
            reports_exceptions: AtomicBool::new(false),
            has_observed_methods: AtomicBool::new(false),
            amendments: Amendments::default(),
            stress: config.stress,
            stressed_allocations: AtomicU64::new(0),
            verifies_reference_maps: config.verify_reference_maps,
            verification: config.verification,
            redefinitions: AtomicU32::new(0),
            classes: Classes::new(config.max_metaspace),
            threads: Threads::default(),
            wait_queues: WaitQueues::new(),
            collector: Collector::new(config.marking_threads),
            announcing: Announcing::default(),
            ceiling: config.memory_limit.map(Ceiling::at),
            tags: TagTables::default(),
            is_announcing: AtomicBool::new(false),
            samples: OnceLock::new(),
        })))
    }

    /// Call this at most once, before any method runs.
    pub fn set_compiler(&self, compiler: &'static (impl Compiler + CodeMap + Deoptimizer + Invalidation)) {
        assert!(self.compiler.set(compiler).is_ok(), "a runtime has one compiler");
    }

    /// Call this before any method is decoded. Says whether there was no observer yet.
    #[must_use]
    pub fn set_observer(&self, observer: &'static dyn Observer, purpose: Purpose) -> bool {
        self.observer.set((observer, purpose)).is_ok()
    }

    #[inline(always)]
    pub(crate) fn observer_purpose(&self) -> Option<Purpose> {
        self.observer.get().map(|&(_, purpose)| purpose)
    }

    #[inline(always)]
    pub fn is_debuggable(&self) -> bool {
        self.observer_purpose() == Some(Purpose::Debugger)
    }

    /// The observer, until it is done.
    pub fn active_observer(&self) -> Option<&'static dyn Observer> {
        self.observer.get().map(|&(observer, _)| observer).filter(|observer| !observer.is_done())
    }

    /// Whether every exception must be made, and be thrown through the runtime.
    pub fn reports_exceptions(&self) -> bool {
        self.reports_exceptions.load(Ordering::Relaxed)
    }

    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        &self.heap
    }

    #[inline]
    pub fn linker(&self) -> &Linker {
        &self.linker
    }

    #[inline]
    pub fn library(&self) -> &Library {
        &self.library
    }

    #[inline]
    pub fn executor(&self) -> &'static dyn Executor {
        self.executor
    }

    #[inline]
    pub fn compiler(&self) -> Option<&'static dyn Compiler> {
        Some(*self.compiler.get()?)
    }

    #[inline]
    pub fn code_map(&self) -> Option<&'static dyn CodeMap> {
        Some(*self.compiler.get()?)
    }

    #[inline]
    pub fn deoptimizer(&self) -> Option<&'static dyn Deoptimizer> {
        Some(*self.compiler.get()?)
    }

    #[inline]
    pub fn invalidation(&self) -> Option<&'static dyn Invalidation> {
        Some(*self.compiler.get()?)
    }

    /// The memory of the classes' dispatch tables.
    pub fn class_space(&self) -> Occupancy {
        self.shapes.occupancy()
    }

    pub(crate) fn locate(&self, pc: Address) -> Location {
        self.code_map().expect("a compiled frame has a compiler").locate(pc)
    }

    /// How often code has been discarded for a redefinition or for a debugger.
    pub fn redefinitions(&self) -> u32 {
        self.redefinitions.load(Ordering::Relaxed)
    }

    pub fn is_stressed(&self) -> bool {
        self.stress.is_some()
    }

    pub(crate) fn stress_goal(&self) -> Option<Goal> {
        let period = u64::from(self.stress?.get());
        let count = self.stressed_allocations.fetch_add(1, Ordering::Relaxed) + 1;
        let full = count.is_multiple_of(period * STRESS_FULL_PERIOD);
        count.is_multiple_of(period).then_some(if full { Goal::Full } else { Goal::Young })
    }
}
