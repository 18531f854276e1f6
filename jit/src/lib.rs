//! The compilers of the Bromo JVM.
//!
//! This crate is internal to Bromo: its API may change in any release. Baseline code keeps its values in
//! the interpreter's slots, and gathers profiles. The optimiser guesses from those, and its code goes back to
//! the interpreter where a guess is wrong.

#![deny(unsafe_code)]

mod arch;
mod backend;
mod baseline;
mod code;
mod lock;
mod opt;
mod slow_path;
mod tiering;

use std::io;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bromo_runtime::code::{CALL_HEAT, Code, InsnIndex};
use bromo_runtime::memory::{Address, MB, Occupancy};
use bromo_runtime::object::RawRef;
use bromo_runtime::stack::{FramePointer, Location, Slot};
use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{
    ClassRef, CodeMap, Compiler, Deoptimizer, Inlining, Invalidation, JResult, Obj, Runtime, Thread,
};

use arch::x64;
pub use arch::x64::can_optimize;
use code::blob::Blob;
use code::cache::{BlobMap, CodeCache};
use code::deopt::{Resume, Stop};
use code::installed::Installed;
use lock::Mutex;
pub use tiering::commands::{Command, Commands, MethodPattern, Order};
use tiering::profile::{Profile, ProfileSpace};
use tiering::report::Report;
use tiering::stress::Stress;
use tiering::unit::Unit;
use tiering::worker::Worker;

const CALLS_BEFORE_COMPILING: u32 = 100;
/// With less code than this, no thread is started just to sweep.
const WORTH_SWEEPING: usize = 4 * MB;

#[derive(Clone, Debug)]
pub struct Options {
    /// Compile each method at its first call.
    pub eager: bool,
    /// Whether there is a tier above the baseline.
    pub optimizes: bool,
    /// A thread waits for the optimised code that it has asked for.
    pub foreground: bool,
    /// How many calls in the baseline tier make a method worth optimising.
    pub threshold: u32,
    pub commands: Commands,
    pub cache_size: usize,
    /// Code is freed when it has not run for between this and twice as long.
    pub cold_age: Duration,
    /// Print a line on standard output for each compilation.
    pub print: bool,
    /// Print the optimiser's graph for the methods whose `Class::name` contains this.
    pub print_ir: Option<String>,
    pub perf_map: bool,
    /// A handler of `SIGSEGV` asks [`Compiler::after_null_fault`].
    pub implicit_null_checks: bool,
    /// Leave optimised code after about so many of its steps.
    pub deopt_stress: Option<NonZeroU32>,
    /// Check the work of each stage. A failed check ends the process.
    pub verify: bool,
    /// Optimised code tests what the optimiser has deduced. A failed test ends the process.
    pub verify_assumptions: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            eager: false,
            optimizes: true,
            foreground: false,
            threshold: 10_000,
            commands: Commands::default(),
            cache_size: 240 * MB,
            cold_age: Duration::from_secs(120),
            print: false,
            print_ir: None,
            perf_map: false,
            implicit_null_checks: false,
            deopt_stress: None,
            verify: cfg!(debug_assertions),
            verify_assumptions: false,
        }
    }
}

pub struct Jit {
    /// What [`Compiler`]'s methods need in order to start a thread.
    this: OnceLock<&'static Jit>,
    runtime: &'static Runtime,
    options: Options,
    report: Report,
    stress: Stress,
    blobs: BlobMap,
    stubs: OnceLock<x64::Stubs>,
    installed: Mutex<Installed>,
    positions: opt::Positions,
    worker: Worker,
}

impl Jit {
    /// Makes this the runtime's compiler.
    pub fn install(runtime: &'static Runtime, options: Options) -> io::Result<()> {
        Jit::start(runtime, options).map(drop)
    }

    fn start(runtime: &'static Runtime, options: Options) -> io::Result<&'static Jit> {
        let (cache, blobs) = CodeCache::new(options.cache_size)?;
        let optimizes = options.optimizes && x64::can_optimize();
        let mut profiles =
            optimizes.then(|| ProfileSpace::new((options.cache_size / 2).clamp(MB, 128 * MB))).transpose()?;
        let jit: &'static Jit = Box::leak(Box::new(Jit {
            this: OnceLock::new(),
            runtime,
            report: Report::new(&options)?,
            stress: Stress::new(options.deopt_stress, profiles.as_mut()),
            blobs,
            stubs: OnceLock::new(),
            installed: Mutex::new(Installed {
                cache,
                profiles,
                hierarchy: Default::default(),
                blobs: Vec::new(),
                units: Vec::new(),
                compilations: 0,
                time: Duration::ZERO,
                is_full: false,
            }),
            positions: Default::default(),
            worker: Worker::new(),
            options,
        }));
        jit.this.get_or_init(|| jit);
        let stubs = x64::Stubs::generate(jit, &mut jit.installed.lock().cache);
        let stubs = stubs.ok_or_else(|| io::Error::other("the code cache is too small"))?;
        jit.stubs.get_or_init(|| stubs);
        runtime.set_compiler(jit);
        if jit.options.cold_age != Options::default().cold_age {
            jit.worker.start(jit);
        }
        Ok(jit)
    }

    fn stubs(&self) -> &x64::Stubs {
        self.stubs.get().expect("the stubs are made first")
    }

    fn unit_in(&self, installed: &mut Installed, code: &'static Code) -> &'static Unit {
        Unit::of(code).unwrap_or_else(|| {
            let method = code.method();
            let is_eligible = !method.flags().is_native() && method.traits().inlining != Inlining::KeepsFrame;
            let space = installed.profiles.as_mut().filter(|_| is_eligible);
            let unit = Unit::create(code, space.and_then(|space| Profile::new(code, space)));
            installed.units.push(unit);
            self.warm_up(unit, self.options.threshold);
            unit
        })
    }

    fn unit_of(&self, code: &'static Code) -> &'static Unit {
        Unit::of(code).unwrap_or_else(|| self.unit_in(&mut self.installed.lock(), code))
    }

    /// Makes baseline code if the newest is still `outdated`. Says whether there is a newer one then.
    fn replace(&self, code: &'static Code, outdated: Option<&Blob>) -> bool {
        let installed = &mut *self.installed.lock();
        let unit = self.unit_in(installed, code);
        if unit.baseline.get().map(std::ptr::from_ref) != outdated.map(std::ptr::from_ref) {
            unit.publish();
            return true;
        }
        let start = Instant::now();
        let is_done = !installed.is_full && {
            let compilation =
                baseline::compile(unit, self.stubs(), self.runtime.heap().barrier(), &self.options.commands);
            installed.add(self, unit, compilation).is_some()
        };
        installed.time += start.elapsed();
        let this = self.this.get().expect("it is set first");
        if !is_done {
            this.worker.ask_for_room(this);
        } else if installed.cache.occupancy().used > WORTH_SWEEPING {
            this.worker.start(this);
        }
        is_done
    }
}

impl Compiler for Jit {
    fn threshold(&self) -> i32 {
        if self.options.eager {
            0
        } else {
            CALLS_BEFORE_COMPILING.min(self.options.threshold) as i32 * CALL_HEAT
        }
    }

    fn compile(&self, code: &'static Code) -> bool {
        let is_ready = |unit: &Unit| unit.baseline.get().is_some() && !unit.history.lock().is_watched;
        Unit::of(code).is_some_and(is_ready)
            || self.options.commands.may_compile(code.method()) && self.replace(code, None)
    }

    fn entry(&self, code: &'static Code, index: InsnIndex) -> Option<Address> {
        Unit::of(code)?.baseline.get()?.entry(index)
    }

    fn time(&self) -> Duration {
        self.installed.lock().time
    }

    fn occupancy(&self) -> Occupancy {
        self.installed.lock().cache.occupancy()
    }
}

impl CodeMap for Jit {
    fn locate(&self, return_address: Address) -> Location {
        self.blobs.containing(return_address).locate(return_address)
    }

    fn after_null_fault(&self, pc: Address) -> Option<Address> {
        self.blobs.find(pc)?.after_null_fault(pc)
    }

    fn frame_at(&self, pc: Address) -> Option<(&'static Code, Slot)> {
        let blob = self.blobs.find(pc)?;
        Some((blob.code(), blob.optimized().map_or(blob.code().floor(), |tables| tables.sites.floor)))
    }

    fn constants(&self, return_address: Address, visit: &mut dyn FnMut(RawRef)) {
        let tables = self.blobs.containing(return_address).optimized();
        tables
            .iter()
            .flat_map(|tables| &tables.constants)
            .for_each(|constant| visit(constant.raw_unchecked()));
    }

    fn keeper<'t>(&self, t: &'t Thread, return_address: Address) -> JResult<Obj<'t>> {
        self.blobs.containing(return_address).keeper(t)
    }

    fn is_discarded(&self, return_address: Address) -> bool {
        self.blobs.containing(return_address).is_discarded()
    }
}

impl Deoptimizer for Jit {
    #[expect(unsafe_code)]
    unsafe fn deoptimize(&self, t: &Thread, popped: usize) -> FramePointer {
        let anchor = t.anchor();
        let (sites, site) = self.blobs.containing(anchor.pc).site_at(anchor.pc);
        // SAFETY: the caller's promise.
        unsafe { Stop { frame: anchor.frame, sites, site }.rebuild(t, Resume::Unwinding(popped)) }
    }

    fn virtual_monitors(&self, pc: Address) -> Option<usize> {
        let (_, site) = self.blobs.containing(pc).site_at(pc);
        (!site.virtuals.is_empty())
            .then(|| site.virtuals.iter().map(|object| object.locks.count_ones() as usize).sum())
    }
}

impl Invalidation for Jit {
    fn admit(&self, t: &Thread, class: ClassRef) {
        if !self.options.optimizes || class.super_class().and_then(|parent| parent.super_class()).is_none() {
            return;
        }
        // Another thread that admits this class must not get on before the code is discarded.
        if !self.installed.lock().hierarchy.try_admit(class) {
            stop_the_world(t, |_| {
                let installed = &mut *self.installed.lock();
                let broken = installed.hierarchy.admit(class);
                installed.discard(self, &format!("{class} was loaded"), |blob| {
                    blob.optimized()
                        .is_some_and(|tables| tables.assumptions.iter().any(|made| broken.contains(made)))
                });
            });
        }
    }

    #[expect(unsafe_code)]
    unsafe fn forget_the_dead(&self, has_classes: bool) {
        // SAFETY: the caller's promise.
        unsafe { self.unload(has_classes) }
    }

    fn discard(&self, is_redefined: &dyn Fn(ClassRef) -> bool) {
        let is_wrong = |blob: &Blob| blob.inlined.iter().any(|class| is_redefined(class));
        self.installed.lock().discard(self, "a class was redefined", is_wrong);
    }

    fn discard_code_with_virtual_objects(&self) {
        let removes = |tables: &code::blob::OptimizedTables| {
            tables.sites.sites.iter().any(|site| !site.virtuals.is_empty())
        };
        self.installed.lock().discard(self, "the heap is full", |blob| blob.optimized().is_some_and(removes));
    }

    fn evict_frames(&self, return_address: Address, class: ClassRef) {
        let blob = self.blobs.containing(return_address);
        if blob.inlined.contains(&class) {
            blob.evict_frames();
        }
    }
}
