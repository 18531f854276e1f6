//! `cargo xtask fuzz`: builds the targets in `fuzz` with cargo-fuzz, and runs each for a while.

mod seeds;

use std::env::consts::ARCH;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, root, target_dir};
use clap::ValueEnum;

#[derive(clap::Args)]
pub struct Args {
    /// What to fuzz [default: all, in turn]
    #[arg(value_name = "TARGET")]
    targets: Vec<Target>,
    /// How long to run each target
    #[arg(long, value_name = "N", default_value = "600")]
    seconds: u64,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Target {
    /// Parsing, format checking and writing of class files
    Parser,
    /// The jar and image readers
    Archives,
    /// Derivation, verification and resolution
    Linker,
    /// Decoding and compiling whatever verifies
    Decoder,
    /// The heap against a model
    Heap,
    /// The interpreter against the compiler
    Tiers,
}

impl Target {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// How many new inputs one process may try. Some targets keep a little metadata for each.
    fn runs_per_process(self) -> usize {
        match self {
            Self::Tiers => 4_000,
            Self::Decoder => 50_000,
            Self::Linker => 500_000,
            Self::Parser | Self::Archives | Self::Heap => 1_000_000_000,
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (jdk, folder) = (Jdk::find()?, target_dir().join("fuzz"));
    let triple = format!("{ARCH}-unknown-linux-gnu");
    // The address sanitizer takes the low addresses that the heap needs.
    let built = Command::new("cargo")
        .args(["+nightly", "fuzz", "build", "--sanitizer", "none", "--codegen-units", "4"])
        .args(["--target", &triple, "--target-dir"])
        .arg(&folder)
        .current_dir(root())
        .status()
        .context("cannot start cargo")?;
    ensure!(built.success(), "the build failed; it needs a nightly toolchain and `cargo install cargo-fuzz`");

    let targets = if args.targets.is_empty() { Target::value_variants() } else { &args.targets };
    for &target in targets {
        let binary = folder.join(&triple).join("release").join(target.name());
        fuzz(&jdk, target, &binary, &folder.join(target.name()), Duration::from_secs(args.seconds))?;
    }
    Ok(())
}

fn fuzz(jdk: &Jdk, target: Target, binary: &Path, folder: &Path, time: Duration) -> Result<()> {
    let (name, corpus, log_path) = (target.name(), folder.join("corpus"), folder.join("log"));
    fs::create_dir_all(&corpus)?;
    if fs::read_dir(&corpus)?.next().is_none() {
        for (number, seed) in seeds::of(target, jdk)?.iter().enumerate() {
            fs::write(corpus.join(format!("seed-{number}")), seed)?;
        }
    }
    let (start, mut executions) = (Instant::now(), 0);
    loop {
        // Reading the corpus counts as runs.
        let runs = target.runs_per_process() + fs::read_dir(&corpus)?.count();
        let seconds = time.saturating_sub(start.elapsed()).as_secs() + 1;
        let status = jdk
            .hosting(binary)
            .args([format!("-runs={runs}"), format!("-max_total_time={seconds}")])
            .args(["-timeout=30", "-malloc_limit_mb=256", "corpus"])
            .current_dir(folder)
            .stderr(File::create(&log_path)?)
            .status()?;
        ensure!(status.success(), "{name} found a bug: see {}, and the input beside it", log_path.display());

        let log = String::from_utf8_lossy(&fs::read(&log_path)?).into_owned();
        executions += last_number_after(&log, "Done ")?;
        if start.elapsed() >= time {
            let (edges, inputs) = (last_number_after(&log, " cov: ")?, last_number_after(&log, " corp: ")?);
            println!(
                "{name}: {executions} executions, {edges} edges covered, {inputs} inputs kept, no failure"
            );
            return Ok(());
        }
    }
}

fn last_number_after(log: &str, label: &str) -> Result<u64> {
    let number = log.rsplit_once(label).and_then(|(_, rest)| rest.split([' ', '/']).next()?.parse().ok());
    number.with_context(|| format!("libFuzzer's log has no number after `{label}`"))
}
