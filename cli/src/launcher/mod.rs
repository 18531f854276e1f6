//! What `java` does: reading its command line and running a program.

mod flags;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};

use flags::{Action, CommandLine};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

const USAGE: &str = include_str!("usage.txt");

/// Returns the exit code.
pub fn run(arguments: impl Iterator<Item = OsString>) -> Result<i32, Box<dyn Error>> {
    let CommandLine { options, logs, action } = flags::parse(arguments, std::env::var_os("CLASSPATH"))?;
    if !logs.is_empty() {
        let targets = Targets::from_iter(logs.into_iter().map(|target| (target, tracing::Level::INFO)));
        let lines = tracing_subscriber::fmt().without_time().with_level(false).log_internal_errors(false);
        tracing::subscriber::set_global_default(lines.finish().with(targets))?;
    }
    grow_c_heap_in_large_steps();
    Ok(match action {
        Action::Run(program, arguments) => bromo_vm::run(options, &program, &arguments)?,
        Action::Version { to_stderr } => bromo_vm::print_version(options, to_stderr)?,
        Action::Help => io::stdout().write_all(USAGE.as_bytes()).map(|()| 0)?,
        Action::Nothing => io::stderr().write_all(USAGE.as_bytes()).map(|()| 1)?,
    })
}

/// Left alone, glibc grows a thread's heap by one system call for each page, hundreds of times while booting.
fn grow_c_heap_in_large_steps() {
    // SAFETY: `mallopt` has no precondition.
    unsafe { libc::mallopt(libc::M_TOP_PAD, 4 << 20) };
}
