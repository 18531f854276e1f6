//! Project chores. Each command is a module with `Args` and `run`.

mod apps;
mod bench;
mod measure;

use clap::Parser;

/// Project chores for Bromo
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run real applications on Bromo and on `java`, and compare their results
    Apps(apps::Args),
    /// Compare Bromo's time and memory with those of `java`
    Bench(bench::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Apps(args) => apps::run(&args),
        Task::Bench(args) => bench::run(&args),
    }
}
