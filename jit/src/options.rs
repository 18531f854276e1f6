//! What the compilers are started with.

use std::num::NonZeroU32;
use std::time::Duration;

use bromo_runtime::memory::MB;

use crate::Commands;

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
    /// Report the optimiser's graph for the methods whose `Class::name` contains this.
    pub print_ir: Option<String>,
    pub perf_map: bool,
    /// A handler of `SIGSEGV` asks [`bromo_runtime::CodeMap::after_null_fault`].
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
            print_ir: None,
            perf_map: false,
            implicit_null_checks: false,
            deopt_stress: None,
            verify: cfg!(debug_assertions),
            verify_assumptions: false,
        }
    }
}
