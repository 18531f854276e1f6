//! The `bromo` command, and the commands of a Java home that are copies of it.
//!
//! This crate is internal to Bromo. It is a library so that the manual page can be made from its definitions.

#![forbid(unsafe_code)]

mod crash;
mod escape;
mod launcher;
mod numbers;
mod page;
mod profile;
mod tools;
mod trace;

use std::env::args_os;

use clap::CommandFactory;
use launcher::Identity;
pub use launcher::USAGE;

/// Does what the process's name and arguments ask for, and ends it.
pub fn main() -> ! {
    bromo_vm::internal::guard_streams();
    crash::report_panics();
    let identity = Identity::of_this_process();
    let tool = match args_os().nth(1) {
        _ if !identity.is_bromo() => None,
        Some(name) if name == "profile" => Some(profile::run(args_os().skip(2))),
        Some(name) if name == "trace" => Some(trace::run(args_os().skip(2))),
        _ => tools::run(args_os().skip(1)),
    };
    let code = tool.unwrap_or_else(|| {
        launcher::run(identity, args_os().skip(1).collect()).unwrap_or_else(|error| {
            bromo_runtime::complain!("bromo: {error}");
            1
        })
    });
    std::process::exit(code)
}

/// The command line of every tool, each as a subcommand. That of the launcher is `java`'s, which clap cannot
/// express: [`USAGE`] describes it.
pub fn tools() -> clap::Command {
    tools::Tool::command()
        .subcommand(profile::Arguments::command().name("profile"))
        .subcommand(trace::Arguments::command().name("trace"))
}
