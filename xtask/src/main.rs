//! Project chores. Each command is a module with `Args` and `run`.

mod apps;
mod bench;
mod bench_parser;
mod collectors;
mod dist;
mod fuzz;
mod jcstress;
mod measure;
mod reference_maps;
mod soak;
mod torture;

use clap::Parser;

/// Project chores for Bromo
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run real applications on Bromo and on `java`, and compare their results
    Apps(apps::Args),
    /// Compare Bromo's time and memory with those of `java`
    Bench(bench::Args),
    /// Compare the class file parser's time with that of other crates
    BenchParser(bench_parser::Args),
    /// Compare Bromo's collector with HotSpot's
    Collectors(collectors::Args),
    /// Make an archive with the binary, `libjvm.so`, the manual and shell completions
    Dist(dist::Args),
    /// Run the fuzzers
    Fuzz(fuzz::Args),
    /// Test the memory model in each tier
    Jcstress(jcstress::Args),
    /// Check the reference maps of every method in the JDKs and in the applications' jars
    ReferenceMaps(reference_maps::Args),
    /// Hold a web service under load
    Soak(soak::Args),
    /// Hunt for wrong results with every generator of tests
    Torture(torture::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Apps(args) => apps::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::BenchParser(args) => bench_parser::run(&args),
        Task::Collectors(args) => collectors::run(&args),
        Task::Dist(args) => dist::run(&args),
        Task::Fuzz(args) => fuzz::run(&args),
        Task::Jcstress(args) => jcstress::run(&args),
        Task::ReferenceMaps(args) => reference_maps::run(&args),
        Task::Soak(args) => soak::run(&args),
        Task::Torture(args) => torture::run(&args),
    }
}
