//! The counters that `jps`, `jstat`, `jconsole` and VisualVM read from a file.
//!
//! What happens in events is stored as it happens: collections, classes, threads and compilations. What changes all
//! the time, such as the clock and the fill of eden, is stored at each collection, and sampled while a tool reads.
//! So nothing is added to allocation, and an idle process that nobody watches never wakes.

mod compilations;
mod natives;
mod others;
mod readers;
mod region;
mod table;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};
use std::thread::sleep;
use std::time::Duration;

use bromo_runtime::decisions::Compilation;
use bromo_runtime::heap::{Cause, Survey};
use bromo_runtime::memory::{KB, PAGE};
use bromo_runtime::{Runtime, Thread};
use memmap2::{MmapMut, MmapRaw};
use parking_lot::Mutex;

use self::compilations::Compilations;
use self::natives::Library;
pub(super) use self::natives::NATIVES;
use self::readers::Watch;
use self::region::Region;
use super::state::STATE;
use crate::config::config;
use crate::natives::lang::lifecycle;
use crate::os::counters_file::{self, CountersFile};

/// Looking up the user's name may run the C library's plug-ins.
const STACK: usize = 256 * KB;
/// Enough for the VM's own counters, but for the long texts.
const LEAST_SIZE: usize = 16 * KB;
/// The command, the arguments, the flags, the class path and the library path.
const LONG_TEXTS: usize = 5;
/// Between samples, where readers cannot be noticed.
const BLIND_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) struct Published {
    /// `None` if there is no memory for them.
    counters: OnceLock<Option<Counters>>,
    library: Library,
    compiled: Mutex<compilations::Totals>,
}

impl Published {
    pub const fn new() -> Published {
        Published {
            counters: OnceLock::new(),
            library: Library::new(),
            compiled: Mutex::new(compilations::Totals::new()),
        }
    }
}

struct Counters {
    runtime: &'static Runtime,
    file: Option<&'static CountersFile>,
    region: Region,
    times: table::Times,
    threads: table::Threads,
    classes: table::Classes,
    compilations: Compilations,
    /// Held from a survey until it is stored, so that no older one replaces it.
    heap: Mutex<table::Heap>,
    is_watched: AtomicBool,
    own_reader: Once,
}

/// Events that come before there are counters are caught up with by [`has_started`].
fn ready() -> Option<&'static Counters> {
    STATE.counters.counters.get()?.as_ref()
}

fn get_or_make(runtime: &'static Runtime) -> Option<&'static Counters> {
    let is_wanted = config().settings.counters.is_on;
    STATE.counters.counters.get_or_init(|| if is_wanted { Counters::new(runtime) } else { None }).as_ref()
}

fn await_counters(t: &Thread) -> Option<&'static Counters> {
    ready().or_else(|| t.blocking(|| get_or_make(t.runtime())))
}

fn spawn(work: impl FnOnce() + Send + 'static) {
    // Without the thread, the counters still follow the events.
    let _may_fail = std::thread::Builder::new().name("Counters".into()).stack_size(STACK).spawn(work);
}

/// Has the file made beside the start of the class library.
pub fn begin(runtime: &'static Runtime) {
    let settings = &config().settings.counters;
    if settings.is_on && settings.is_shared {
        spawn(move || {
            if let Some(counters) = get_or_make(runtime)
                && let Some(file) = counters.file
            {
                counters.serve_tools(file);
            }
        });
    }
}

/// The program is about to run, and may count on the file.
pub fn has_started(t: &Thread) {
    let Some(counters) = await_counters(t) else { return };
    lifecycle::watch_counts(|counts| {
        if let Some(counters) = ready() {
            counters.threads.update(counts);
        }
    });
    counters.compilations.update(&STATE.counters.compiled.lock());
    counters.times.note_start();
    counters.update(|| Some(t.runtime().heap().survey()));
}

pub fn has_defined_class() {
    if let Some(counters) = ready() {
        counters.classes.update(counters.runtime);
    }
}

pub fn has_compiled(compilation: &Compilation) {
    if config().settings.counters.is_on {
        let totals = &mut *STATE.counters.compiled.lock();
        totals.add(compilation);
        if let Some(counters) = ready() {
            counters.compilations.note_last(compilation);
            counters.compilations.update(totals);
        }
    }
}

/// A store to a file's page can wait for the disk, so there is none within a pause unless somebody would see it.
pub fn will_collect(cause: Cause) {
    if let Some(counters) = ready().filter(|counters| counters.is_watched.load(Relaxed))
        && let Some(heap) = counters.heap.try_lock()
    {
        heap.note_pause(cause);
    }
}

pub fn has_collected() {
    if let Some(counters) = ready() {
        counters.update(|| Some(counters.runtime.heap().survey()));
    }
}

impl Counters {
    fn new(runtime: &'static Runtime) -> Option<Counters> {
        let settings = &config().settings.counters;
        let size = settings.size.max(LEAST_SIZE + LONG_TEXTS * settings.longest_text).next_multiple_of(PAGE);
        // With no file the program runs as ever, but no tool finds it.
        let file = if settings.is_shared { counters_file::create(size).ok() } else { None };
        let region = Region::over(match file {
            Some(file) => &file.memory,
            None => Box::leak(Box::new(MmapRaw::from(MmapMut::map_anon(size).ok()?))),
        });
        table::describe_process(&region);
        let survey = runtime.heap().survey();
        let counters = Counters {
            runtime,
            file,
            times: table::Times::new(&region),
            threads: table::Threads::new(&region),
            classes: table::Classes::new(&region),
            compilations: Compilations::new(&region),
            heap: Mutex::new(table::Heap::new(&region, &survey, runtime.heap().first_pools())),
            region,
            is_watched: AtomicBool::new(false),
            own_reader: Once::new(),
        };
        counters.update(|| Some(survey));
        counters.region.stamp(table::uptime());
        counters.region.open_to_readers();
        Some(counters)
    }

    fn update(&self, survey: impl FnOnce() -> Option<Survey>) {
        self.times.update_clock();
        self.classes.update(self.runtime);
        let heap = self.heap.lock();
        if let Some(survey) = survey() {
            heap.update(&survey);
            self.times.update(self.runtime);
        }
    }

    /// The clock goes on during a collection, and the heap's counters wait for its end.
    fn sample(&self) {
        self.update(|| self.runtime.heap().try_survey());
    }

    fn sample_for_ever(&self, interval: Duration) {
        loop {
            sleep(interval);
            self.sample();
        }
    }

    fn serve_tools(&self, file: &'static CountersFile) {
        let interval = config().settings.counters.interval;
        if let Ok(watch) = Watch::begin(file) {
            while watch.wait_for_visit().is_ok() {
                self.is_watched.store(true, Relaxed);
                // The visitor needs a moment to open the file.
                loop {
                    self.sample();
                    sleep(interval);
                    if !watch.has_reader() {
                        break;
                    }
                }
                self.is_watched.store(false, Relaxed);
            }
        }
        self.sample_for_ever(BLIND_INTERVAL.max(interval));
    }

    /// The program has asked for its own counters, and may read them at any time.
    fn serve_own_reader(&'static self) {
        self.update(|| Some(self.runtime.heap().survey()));
        self.own_reader.call_once(|| spawn(|| self.sample_for_ever(config().settings.counters.interval)));
    }
}
