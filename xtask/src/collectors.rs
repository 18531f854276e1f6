//! `cargo xtask collectors`: Bromo's collector beside three of HotSpot's, on several shapes and sizes of live data.

mod report;

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, bromo, files_under, root};
use clap::{ValueEnum, value_parser};

use crate::measure::measure;

/// The JDK whose collectors are the peers, and whose class library Bromo runs on.
const RELEASE: u16 = 25;

#[derive(clap::Args)]
pub struct Args {
    /// The sizes of the live data; the heap is 2.5 times as large
    #[arg(value_name = "MEGABYTES", default_value = "1000", value_parser = value_parser!(u32).range(10..1_000_000))]
    sizes: Vec<u32>,
    /// What to run, separated by commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// What to run it on, separated by commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    collectors: Vec<Collector>,
    /// Runs of each; the tables have the medians
    #[arg(long, value_name = "N", default_value = "3", value_parser = value_parser!(u16).range(1..))]
    runs: u16,
}

/// The modes of `benchmarks/collectors/Service.java`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Shape {
    /// An LRU cache with random replacement
    Cache,
    /// A queue of linked messages
    Queue,
    /// Large arrays of references
    Arrays,
    /// A table of weak references that keep dying
    Weak,
    /// Old data that is mostly left alone
    Idle,
    /// Drop the data, and do nothing for 30 seconds
    Shrink,
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no shape is skipped").get_name())
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Collector {
    Bromo,
    G1,
    Parallel,
    Zgc,
}

impl Collector {
    fn title(self) -> &'static str {
        match self {
            Self::Bromo => "Bromo",
            Self::G1 => "G1",
            Self::Parallel => "Parallel",
            Self::Zgc => "ZGC",
        }
    }

    fn hotspot_flag(self) -> Option<&'static str> {
        match self {
            Self::Bromo => None,
            Self::G1 => Some("-XX:+UseG1GC"),
            Self::Parallel => Some("-XX:+UseParallelGC"),
            Self::Zgc => Some("-XX:+UseZGC"),
        }
    }
}

/// One run of the service.
struct Run {
    seconds: f64,
    peak_mebibytes: f64,
    /// Lines of the form `name: value`.
    output: String,
}

impl Run {
    fn text(&self, name: &str) -> Result<&str> {
        let value = self.output.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.with_context(|| format!("no `{name}` in the service's output:\n{}", self.output))
    }

    fn number(&self, name: &str) -> Result<f64> {
        self.text(name)?.parse().with_context(|| format!("`{name}` is not a number"))
    }
}

/// The runs of one shape, at one size, on one collector. There is at least one.
struct Series {
    shape: Shape,
    size: u32,
    collector: Collector,
    runs: Vec<Run>,
}

pub fn run(args: &Args) -> Result<()> {
    let jdk = Jdk::all()?.into_iter().find(|jdk| jdk.release() == RELEASE);
    let jdk = jdk.with_context(|| format!("JDK {RELEASE} was not found; name it in JDKS"))?;
    let classes = tempfile::tempdir()?;
    let sources = files_under(&root().join("benchmarks/collectors"), "java")?;
    Outcome::of_success(jdk.tool("javac").arg("-d").arg(classes.path()).args(sources))?;

    let (mut all, mut failed) = (Vec::new(), 0);
    let mut sizes = args.sizes.clone();
    sizes.sort_unstable();
    sizes.dedup();
    for size in sizes {
        for shape in chosen(&args.shapes) {
            let new = |collector| Series { shape, size, collector, runs: Vec::new() };
            let mut group: Vec<_> = chosen(&args.collectors).map(new).collect();
            // Taking turns spreads any other load over all. One that fails drops out, and the rest go on.
            for _ in 0..args.runs {
                group.retain_mut(|series| match serve(&jdk, classes.path(), series) {
                    Ok(run) => {
                        series.runs.push(run);
                        true
                    }
                    Err(error) => {
                        eprintln!("{shape} at {size} MB failed on {}: {error:#}", series.collector.title());
                        failed += 1;
                        false
                    }
                });
            }
            if shape != Shape::Shrink {
                check_agreement(&group)?;
            }
            all.extend(group);
        }
    }
    print!("{}", report::tables(&all)?);
    ensure!(failed == 0, "{failed} failed");
    Ok(())
}

/// Each of those named, once, or else all.
fn chosen<T: ValueEnum + Copy + PartialEq>(named: &[T]) -> impl Iterator<Item = T> {
    T::value_variants().iter().copied().filter(|value| named.is_empty() || named.contains(value))
}

fn serve(jdk: &Jdk, classes: &Path, series: &Series) -> Result<Run> {
    let mut vm = match series.collector.hotspot_flag() {
        Some(_) => jdk.tool("java"),
        None => jdk.hosting(bromo()?),
    };
    vm.args(series.collector.hotspot_flag()).arg(format!("-Xmx{}m", series.size * 5 / 2));
    vm.arg("-cp").arg(classes).args([
        "Service".to_owned(),
        series.shape.to_string(),
        series.size.to_string(),
    ]);
    let (cost, output) = measure(&mut vm)?;
    Ok(Run { seconds: cost.seconds, peak_mebibytes: cost.mebibytes, output })
}

fn check_agreement(group: &[Series]) -> Result<()> {
    let mut first = None;
    for Series { shape, size, collector, runs } in group {
        for run in runs {
            let checksum = run.text("checksum")?;
            let (peer, expected) = *first.get_or_insert((collector.title(), checksum));
            ensure!(
                checksum == expected,
                "{shape} at {size} MB: the checksum is {checksum} on {}, and {expected} on {peer}",
                collector.title()
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
