//! `cargo xtask bench-parser`: runs `classfile/compare` on the JDK's classes.

use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, root, target_dir};
use tempfile::TempDir;

#[derive(clap::Args)]
pub struct Args {
    /// How often each parser reads each class; the table has the best times
    #[arg(long, value_name = "N", default_value = "8")]
    rounds: NonZeroUsize,
}

pub fn run(args: &Args) -> Result<()> {
    let (jdk, classes) = (Jdk::find()?, TempDir::new()?);
    let mut jimage = jdk.tool("jimage");
    Outcome::of_success(jimage.arg("extract").arg(jdk.home().join("lib/modules")).current_dir(&classes))?;
    let status = Command::new(env!("CARGO"))
        .args(["run", "--release", "--target-dir"])
        .arg(target_dir().join("bench-parser"))
        .arg(classes.path())
        .arg(args.rounds.to_string())
        .current_dir(root().join("classfile/compare"))
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "the benchmark failed");
    Ok(())
}
