//! `cargo xtask collectors`: Bromo's collector beside HotSpot's three, at several sizes of live data.

use std::fs;

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, bromo, root};

use crate::measure::measure;

/// The heap is this many times the live data.
const HEAP_FACTOR: u32 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// The sizes of the live data
    #[arg(value_name = "MEGABYTES", default_values = ["100", "1000"])]
    sizes: Vec<u32>,
    /// Runs of each; the table has the one with the median time
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

struct Sample {
    seconds: f64,
    mebibytes: f64,
    /// In milliseconds.
    pauses: Vec<f64>,
}

pub fn run(args: &Args) -> Result<()> {
    let (jdk, folder) = (Jdk::find()?, tempfile::tempdir()?);
    let source = root().join("benchmarks/collectors/LiveData.java");
    Outcome::of_success(jdk.tool("javac").arg("-d").arg(folder.path()).arg(source))?;
    let java = jdk.home().join("bin/java");
    let machines = [("Bromo", bromo()?), ("Serial", &java), ("Parallel", &java), ("G1", &java)];

    println!("| live data | collector | time, s | in pauses, s | longest pause, ms | peak memory, MiB |");
    println!("|---:|---|---:|---:|---:|---:|");
    for size in &args.sizes {
        let (mut samples, mut expected) = (machines.map(|_| Vec::new()), None);
        for _ in 0..args.runs {
            for (&(name, binary), samples) in machines.iter().zip(&mut samples) {
                let mut vm = jdk.hosting(binary);
                if binary == java {
                    vm.arg(format!("-XX:+Use{name}GC"));
                }
                vm.args([
                    &format!("-Xmx{}m", HEAP_FACTOR * size),
                    "-Xlog:gc:gc.log",
                    "LiveData",
                    &size.to_string(),
                ]);
                let (cost, stdout) = measure(vm.current_dir(&folder))?;
                ensure!(*expected.get_or_insert(stdout.clone()) == stdout, "{name} has another result");
                let pauses = pauses(&fs::read_to_string(folder.path().join("gc.log"))?)?;
                samples.push(Sample { seconds: cost.seconds, mebibytes: cost.mebibytes, pauses });
            }
        }
        for ((name, _), mut samples) in machines.into_iter().zip(samples) {
            samples.sort_by(|left, right| left.seconds.total_cmp(&right.seconds));
            let Sample { seconds, mebibytes, pauses } = &samples[samples.len() / 2];
            let (paused, longest) =
                (pauses.iter().sum::<f64>() / 1e3, pauses.iter().copied().fold(0.0, f64::max));
            println!("| {size} MB | {name} | {seconds:.2} | {paused:.2} | {longest:.0} | {mebibytes:.0} |");
        }
    }
    Ok(())
}

fn pauses(log: &str) -> Result<Vec<f64>> {
    let length = |line: &str| line.rsplit(' ').next()?.strip_suffix("ms")?.parse().ok();
    let lines = log.lines().filter(|line| line.contains(" Pause "));
    lines.map(|line| length(line).with_context(|| format!("no length in `{line}`"))).collect()
}
