//! `cargo xtask reference-maps`: runs the runtime's test of that name on each JDK and on each application's jars.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, files_under, root};

use crate::apps::{self, App};

/// Every JDK has more.
const FEWEST_JDK_METHODS: u64 = 150_000;
/// One JDK and all the applications have more.
const FEWEST_METHODS: u64 = 1_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// Whose jars to check: a folder in `apps` [default: all, and the JDKs]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut total = 0;
    if args.names.is_empty() {
        for jdk in Jdk::all()? {
            let methods = check(&format!("JDK {}", jdk.release()), &[jdk.home().join("lib/modules")])?;
            ensure!(methods >= FEWEST_JDK_METHODS, "too few methods were checked");
            total += methods;
        }
    }
    let all = App::named(&args.names)?;
    apps::build(&Jdk::find()?, &all)?;
    for app in &all {
        let jars = files_under(&app.built(), "jar")?;
        if !jars.is_empty() {
            total += check(&app.name, &jars)?;
        }
    }
    println!("\nreference maps: {total} methods checked");
    ensure!(total >= if args.names.is_empty() { FEWEST_METHODS } else { 1 }, "too few methods were checked");
    Ok(())
}

/// Gives the number of methods.
fn check(name: &str, sources: &[PathBuf]) -> Result<u64> {
    let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| OsString::from("cargo")))
        .args([
            "test",
            "--quiet",
            "--package",
            "bromo-runtime",
            "--test",
            "reference_maps",
            "--",
            "--nocapture",
        ])
        .env("SOURCES", env::join_paths(sources)?)
        .current_dir(root())
        .stderr(Stdio::inherit())
        .output()
        .context("cannot start cargo")?;
    let said = String::from_utf8_lossy(&output.stdout);
    ensure!(output.status.success(), "the check of {name} failed:\n{said}");
    let counts =
        said.lines().find_map(|line| line.strip_prefix("checked ")).context("the test gave no count")?;
    println!("{name:10} {counts}");
    Ok(counts.split(' ').next().unwrap_or_default().parse()?)
}
