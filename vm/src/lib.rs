//! A Java virtual machine that runs the installed JDK's class library.
//!
//! ```no_run
//! use bromo_vm::{Options, Program};
//!
//! let mut options = Options::default();
//! options.properties.push(("java.class.path".into(), "classes".into()));
//! let exit_code = bromo_vm::run(options, &Program::Class("Main".into()), &["an argument".into()])?;
//! std::process::exit(exit_code);
//! # Ok::<(), bromo_vm::Error>(())
//! ```
#![deny(missing_docs)]

mod options;

use std::ffi::OsString;
use std::{fmt, io};

use bromo_jdk::{Entry, Jdk, Settings, Task};
use bromo_linker::Linker;
use bromo_runtime::heap::{MAX_HEAP, MIN_HEAP};
use bromo_runtime::memory::{GB, MB};
use bromo_runtime::{Config, Runtime};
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
pub fn run(mut options: Options, program: &Program, arguments: &[OsString]) -> Result<i32, Error> {
    let (entry, name) = match program {
        Program::Class(name) => (Entry::Class, name.as_os_str()),
        Program::Jar(path) => (Entry::Jar, path.as_os_str()),
        Program::Module(name) => (Entry::Module, name.as_os_str()),
    };
    let text = name.to_string_lossy();
    let mut set = |name: &str, value: &str| options.properties.push((name.into(), value.into()));
    match program {
        Program::Class(_) => {}
        Program::Jar(path) => {
            std::fs::File::open(path)
                .map_err(|error| Error(format!("unable to access jarfile {text}: {error}")))?;
            set("java.class.path", &text);
        }
        Program::Module(_) => {
            set("jdk.module.main", text.split_once('/').map_or(&text, |(module, _)| module))
        }
    }
    let words = arguments.iter().map(|argument| argument.to_string_lossy());
    set("sun.java.command", &std::iter::once(text.clone()).chain(words).collect::<Vec<_>>().join(" "));
    launch(options, Task::Run { entry, name, arguments })
}

/// Prints the versions of the JDK and of the VM, as `java -version` does. This may change in any release.
#[doc(hidden)]
pub fn print_version(options: Options, to_stderr: bool) -> Result<i32, Error> {
    launch(options, Task::PrintVersion { to_stderr })
}

fn launch(options: Options, task: Task) -> Result<i32, Error> {
    let mut config = Config::with_heap(max_heap(&options)?);
    let Options { java_home, mut properties, stack_size, mode, unstable, .. } = options;
    config.stress = unstable.gc_stress;
    let info = match mode {
        Mode::Mixed => "mixed mode",
        Mode::Interpreted => "interpreted mode",
        Mode::Compiled => "compiled mode",
    };
    properties.insert(0, ("java.vm.info".into(), info.into()));
    let (assertions, arguments) = (unstable.assertions, unstable.arguments);
    let jdk =
        Jdk::open(Settings { java_home, properties, stack_size, assertions, arguments }).map_err(failed)?;
    let runtime = Runtime::new(&config, Linker::new(), jdk, &bromo_interp::Interpreter)
        .map_err(|error| Error(format!("the VM's memory cannot be reserved: {error}")))?;
    if mode != Mode::Interpreted {
        let options = bromo_jit::Options { eager: mode == Mode::Compiled, print: unstable.print_compilation };
        bromo_jit::Baseline::install(runtime, options).map_err(failed)?;
    }
    bromo_jdk::launch(runtime, task).map_err(failed)
}

fn max_heap(options: &Options) -> Result<usize, Error> {
    let initial = options.unstable.initial_heap;
    match options.max_heap {
        None => Ok((physical_memory() / 4).max(initial).clamp(MIN_HEAP, MAX_HEAP)),
        Some(size) if size < initial => Err(Error("the initial heap size is larger than the maximum".into())),
        Some(size @ MIN_HEAP..=MAX_HEAP) => Ok(size),
        Some(_) => Err(Error(format!(
            "the maximum heap size must be from {} MB to {} GB",
            MIN_HEAP / MB,
            MAX_HEAP / GB
        ))),
    }
}

fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no precondition.
    unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) }.max(0) as usize
}
