//! Runs Java programs on Bromo and on `java`, and compares what they do.
//!
//! A case is one file, `tests/java/<area>/<Name>.java` or `examples/<Name>.java`, whose class `Name` has a
//! `main`. It runs in an empty folder and must print something. Each case gives a test per [`Mode`], named
//! like `gc/Churn::optimised`, and one named like `gc/Churn::reference` that checks the case itself on `java`.
//!
//! Those are for the first JDK that the case runs on, in the order of [`Jdk::all`]. Each other one gives one test in
//! the default mode, named like `gc/Churn::jdk25::mixed`; with `ALL_MODES=1` it gives a test per mode.
//!
//! ```text
//! cargo test -p bromo-tests                 # everything
//! cargo test -p bromo-tests gc/             # one area
//! cargo test -p bromo-tests ::interpreted   # one mode
//! cargo test -p bromo-tests ::jdk25         # one of the other JDKs
//! ```
//!
//! The comment lines that open a case can hold these headers:
//!
//! | header | meaning |
//! |---|---|
//! | `// flags: -Xmx32m` | flags for both virtual machines |
//! | `// bromo-flags: -XX:GCStress=100` | flags for Bromo alone |
//! | `// javac-flags: -parameters` | flags for the compiler |
//! | `// modes: interpreted mixed (the reason)` | run in these modes only |
//! | `// release: 21` | run on this JDK and later ones only |
//! | `// release: 17 to 21 (the reason)` | run on these only |
//! | `// preview: 21` | enable preview features on this release |
//! | `// compare: stderr` | compare standard error too |
//! | `// no-stress: the reason` | run as usual under `STRESS` |
//! | `// exit: 3` | the exit code, if it is not 0 |
//!
//! `BROMO` names the binary to test, relative to the repository; without it, the release binary is built.
//! With `STRESS=N`, each case is run under ever more collections that verify the heap, until it has had N.
//! `BROMO_TEST_TIMEOUT` is how many seconds a program may take (120). The first JDK is the one in `JAVA_HOME`, or
//! else the one on the `PATH`. Class files and `java`'s results are kept in `target/java-tests`.

#![forbid(unsafe_code)]

mod browser;
mod cache;
mod case;
pub mod generated;
mod javac;
mod jdk;
mod outcome;
mod workspace;

pub use browser::check_page;
pub use cache::{Cache, publish};
pub use case::{Case, Mode};
pub use javac::Javac;
pub use jdk::{Jdk, RELEASES};
pub use outcome::{Outcome, command, command_line};
pub use workspace::{bromo, files_under, root, setting, skip, target_dir};
