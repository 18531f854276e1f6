//! The `bromo` command, and the commands of a Java home that are copies of it.

#![forbid(unsafe_code)]

mod crash;
mod escape;
mod launcher;
mod tools;
mod trace;

use std::env::args_os;

use launcher::Identity;

fn main() {
    crash::report_panics();
    let identity = Identity::of_this_process();
    let tool = match args_os().nth(1) {
        _ if !identity.is_bromo() => None,
        Some(name) if name == "trace" => Some(trace::run(args_os().skip(2))),
        _ => tools::run(args_os().skip(1)),
    };
    let code = tool.unwrap_or_else(|| {
        launcher::run(identity, args_os().skip(1).collect()).unwrap_or_else(|error| {
            eprintln!("bromo: {error}");
            1
        })
    });
    std::process::exit(code)
}
