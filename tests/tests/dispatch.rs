//! Seeded class hierarchies, including those that javac refuses, on Bromo in each tier and on `java`.
//!
//! `DISPATCH_CASES` is the number of calls (2,000) and `DISPATCH_SEED` the seed (1).

#[path = "../../linker/tests/common/dispatch.rs"]
mod dispatch;

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use bromo_tests::{Jdk, Mode, Outcome, bromo, root, setting};
use tempfile::TempDir;

/// Enough for the caller to be compiled after its call is linked, and to run so.
const CALLS_TO_GET_HOT: usize = 120;
/// No one run should near the time limit.
const CASES_PER_RUN: u64 = 5_000;

#[test]
fn calls_have_the_outcome_that_they_have_on_java() -> Result<()> {
    let (count, seed) = (setting("DISPATCH_CASES", 2_000)?, setting("DISPATCH_SEED", 1)?);
    let (jdk, folder) = (Jdk::find()?, TempDir::new()?);
    let source = root().join("linker/tests/Dispatch.java");
    Outcome::of_success(jdk.tool("javac").arg("-d").arg(folder.path()).arg(source))?;

    for start in (0..count).step_by(CASES_PER_RUN as usize) {
        let size = CASES_PER_RUN.min(count - start);
        let (cases, script) = dispatch::generate(size as usize, seed.rotate_left(32) ^ start);
        fs::write(folder.path().join("script"), script)?;
        let run = |vm: &mut Command, times: usize| {
            // Or else reflection would generate a class for each call that is repeated.
            vm.arg(format!("-Dsun.reflect.inflationThreshold={times}"));
            let outcome = Outcome::of_success(
                vm.args(["Dispatch", "script", &times.to_string()]).current_dir(&folder),
            )?;
            ensure!(outcome.stdout.lines().count() == cases.len(), "{vm:?} left out calls\n{outcome}");
            Ok(outcome.stdout)
        };
        let expected = run(jdk.tool("java").arg("-XX:TieredStopAtLevel=1"), 1)?;
        for mode in Mode::ALL {
            let times = if matches!(mode, Mode::Mixed | Mode::Optimized) { CALLS_TO_GET_HOT } else { 3 };
            let actual = run(jdk.hosting(bromo()?).args(mode.flags()), times)?;
            for ((case, ours), hotspot) in cases.iter().zip(actual.lines()).zip(expected.lines()) {
                case.compare(mode.name(), ours, hotspot);
            }
        }
        println!("ran {} cases", cases.len());
    }
    Ok(())
}
