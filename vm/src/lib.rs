//! A Java virtual machine that runs the installed JDK's class library.
//!
//! ```no_run
//! use bromo_vm::{Options, Program};
//!
//! let mut options = Options::from_flags(["-ea", "-Xmx256m"])?;
//! options.properties.push(("java.class.path".into(), "classes".into()));
//! let exit_code = bromo_vm::run(options, &Program::Class("Main".into()), &["an argument".into()])?;
//! std::process::exit(exit_code);
//! # Ok::<(), bromo_vm::Error>(())
//! ```
#![deny(missing_docs)]

mod assemble;
mod cgroup;
mod flags;
#[doc(hidden)]
pub mod internal;
mod log;
mod options;
mod sizing;

use std::ffi::OsString;
use std::{fmt, io};

pub use options::{Mode, Options, Program};

/// Why a VM could not be made.
#[derive(Debug)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

fn failed(error: io::Error) -> Error {
    Error(error.to_string())
}

/// Runs a program as `java` would, waits for its threads and its shutdown hooks, and returns its exit code.
///
/// A process can do this once. The VM takes over the signals that Java programs handle, and ends the process
/// if the program calls `System.exit` or has no `main` method to run.
pub fn run(options: Options, program: &Program, arguments: &[OsString]) -> Result<i32, Error> {
    let program = Some((program.clone(), arguments.to_vec()));
    internal::launch(options, internal::Request { program, ..Default::default() })
}
