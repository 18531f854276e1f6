//! The `bromo` command.

mod crash;
mod launcher;
mod tools;

fn main() {
    crash::report_panics();
    if let Some(code) = tools::run(std::env::args_os().skip(1)) {
        std::process::exit(code);
    }
    let code = launcher::run(std::env::args_os().skip(1)).unwrap_or_else(|error| {
        eprintln!("bromo: {error}");
        1
    });
    std::process::exit(code)
}
