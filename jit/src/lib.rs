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
mod commands;
mod interfaces;
mod lock;
mod opt;
mod options;
mod slow_path;
mod tiering;

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use bromo_runtime::Runtime;
use bromo_runtime::memory::MB;

use arch::x64;
pub use arch::x64::can_optimize;
use code::cache::CodeCache;
use code::profile::ProfileSpace;
use code::report::Report;
pub use commands::{Command, Commands, MethodPattern, Order};
use lock::Mutex;
pub use options::Options;
pub use tiering::Jit;
use tiering::installed::Installed;
use tiering::stress::Stress;
use tiering::worker::Worker;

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
            report: Report::new(&options, runtime.library().code)?,
            stress: Stress::new(options.deopt_stress, profiles.as_mut()),
            blobs,
            stubs: OnceLock::new(),
            installed: Mutex::new(Installed {
                cache,
                profiles,
                hierarchy: Default::default(),
                blobs: Default::default(),
                weeding: Default::default(),
                purge: Default::default(),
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
        let (helpers, tables) = (slow_path::helpers(jit), runtime.heap().tables());
        let stubs = x64::Stubs::generate(&helpers, tables, &mut jit.installed.lock().cache, &jit.report);
        let stubs = stubs.ok_or_else(|| io::Error::other("the code cache is too small"))?;
        jit.stubs.get_or_init(|| stubs);
        runtime.set_compiler(jit);
        if jit.options.cold_age != Options::default().cold_age {
            jit.worker.start(jit);
        }
        Ok(jit)
    }
}
