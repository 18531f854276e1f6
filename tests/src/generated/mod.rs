//! Seeded Java programs, made from the grammar in `tests/generated` to find bugs in the compilers.

mod batch;
mod grammar;
mod program;

use std::path::PathBuf;

pub use batch::{Batch, Calls, Checked, Failure, Machines, SUPPORT};
pub use grammar::Grammar;
pub use program::{Program, lay_out};

use crate::root;

/// The flags of the checkers that leave the compiled code as it is.
pub const CHECKERS: &str =
    "-XX:+VerifyCompilation -XX:+VerifyReferenceMaps -XX:+VerifyBeforeGC -XX:+VerifyAfterGC";

/// A way to run Bromo.
#[derive(Clone, Copy)]
pub struct Configuration {
    pub name: &'static str,
    pub flags: &'static str,
    /// The least and the most of the kernels' calls that may end in optimised code, in percent.
    pub optimised: (u64, u64),
}

const fn configuration(name: &'static str, flags: &'static str, optimised: (u64, u64)) -> Configuration {
    Configuration { name, flags, optimised }
}

/// Those that find the most come first. Tests of assumptions change the code, so not all have them.
pub const CONFIGURATIONS: [Configuration; 9] = [
    configuration("batch", "-Xbatch -XX:CompileThreshold=100 -XX:+VerifyAssumptions", (20, 100)),
    configuration(
        "deopt",
        "-Xbatch -XX:CompileThreshold=100 -XX:+VerifyAssumptions -XX:DeoptStress=7",
        (2, 100),
    ),
    configuration("gc", "-Xbatch -XX:CompileThreshold=100 -XX:GCStress=19997", (20, 100)),
    // The decoder and the optimiser keep more for a debugger.
    configuration(
        "debugger",
        "-Xbatch -XX:CompileThreshold=100 -XX:+VerifyAssumptions -XX:DeoptStress=31 \
         -agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0",
        (2, 100),
    ),
    // On a busy machine the optimiser may fall behind by any amount.
    configuration("background", "-XX:CompileThreshold=100 -Dpause=true", (0, 100)),
    configuration("default", "", (0, 100)),
    configuration("compiled", "-Xcomp", (0, 100)),
    configuration("client", "-client", (0, 0)),
    configuration("interpreted", "-Xint", (0, 0)),
];

impl Configuration {
    /// Fails unless optimised code has run as much as it should in this configuration.
    pub fn expect(&self, calls: Calls) -> anyhow::Result<()> {
        let (least, most) = self.optimised;
        anyhow::ensure!(
            calls.all > 0 && (least * calls.all..=most * calls.all).contains(&(100 * calls.optimised)),
            "{}: {calls}, but it should be {least}% to {most}%",
            self.name
        );
        Ok(())
    }
}

/// Holds the grammar, and the sources that each program runs on.
pub fn folder() -> PathBuf {
    root().join("tests/generated")
}
