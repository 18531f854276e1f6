#![doc = include_str!("../README.md")]
#![deny(missing_docs, unsafe_code)]
#![cfg_attr(not(test), deny(clippy::print_stderr))]

mod assemble;
mod embed;
mod flags;
#[doc(hidden)]
pub mod internal;
mod log;
mod options;
mod sizing;

use std::ffi::OsString;
use std::{fmt, io};

pub use embed::{Class, Exception, Object, Value, Vm};
pub use options::{Mode, Options, Program};

/// Why a VM could not be made or shut down.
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
///
/// ```no_run
/// use bromo_vm::{Options, Program};
///
/// let options = Options::from_flags(["-ea", "-Djava.class.path=classes"])?;
/// std::process::exit(bromo_vm::run(options, &Program::Class("Main".into()), &["an argument".into()])?);
/// # Ok::<(), bromo_vm::Error>(())
/// ```
pub fn run(options: Options, program: &Program, arguments: &[OsString]) -> Result<i32, Error> {
    let program = Some((program.clone(), arguments.to_vec()));
    internal::launch(options, internal::Request { program, ..Default::default() })
}
