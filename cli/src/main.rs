//! The `bromo` command, and the commands of a Java home that are copies of it.

#![deny(unsafe_code)]
// Rust's own start calls `signal`, of which the JDK's `libjsig` warns on standard output.
#![cfg_attr(not(test), no_main)]

mod crash;
mod escape;
mod launcher;
mod tools;
mod trace;

use std::env::args_os;

use launcher::Identity;

bromo_vm::internal::register_thread_locals_without_the_loader!();

#[cfg(not(test))]
#[expect(unsafe_code)]
// SAFETY: there is no other `main`, and a C function may leave its arguments out.
#[unsafe(export_name = "main")]
extern "C" fn start() -> std::ffi::c_int {
    main()
}

fn main() -> ! {
    bromo_vm::internal::guard_streams();
    crash::report_panics();
    let identity = Identity::of_this_process();
    let tool = match args_os().nth(1) {
        _ if !identity.is_bromo() => None,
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
