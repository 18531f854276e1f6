//! How much of the compilers and the heap a run has reached, by LLVM's source-based counters.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bromo_tests::{files_under, root, target_dir};

use super::build::Binaries;

/// A row of the report for each. The first holds the next four.
const FOLDERS: [&str; 6] =
    ["jit/src", "jit/src/opt", "jit/src/backend", "jit/src/baseline", "jit/src/arch", "runtime/src/heap"];

fn folder() -> PathBuf {
    target_dir().join("coverage")
}

/// Cargo runs this in place of rustc. The binaries need the flag too, to write the counts out.
const WRAPPER: &str = r#"#!/bin/sh
case $CARGO_CRATE_NAME in
bromo_jit | bromo_runtime | bromo | random | heap) exec "$@" -C instrument-coverage ;;
*) exec "$@" ;;
esac
"#;

/// Drops old counts, and tells the processes that this one will start where to write theirs.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn begin() -> Result<()> {
    tool("llvm-cov")?;
    let (counts, wrapper) = (folder().join("counts"), folder().join("rustc"));
    if counts.exists() {
        fs::remove_dir_all(&counts)?;
    }
    fs::create_dir_all(&counts)?;
    fs::write(&wrapper, WRAPPER)?;
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755))?;
    // SAFETY: no other thread reads the environment. With `%m`, all runs of a binary add to one file.
    unsafe { env::set_var("LLVM_PROFILE_FILE", counts.join("%m.profraw")) };
    Ok(())
}

/// Has cargo put counters into the two crates that are measured.
pub fn instrument(cargo: &mut Command) {
    cargo.env("RUSTC_WORKSPACE_WRAPPER", folder().join("rustc"));
}

/// Moves a binary with counters away from the place of the usual one.
pub fn keep(binary: &Path) -> Result<PathBuf> {
    let kept = folder().join("bromo");
    fs::copy(binary, &kept)?;
    fs::remove_file(binary)?;
    Ok(kept)
}

/// These must be of rustc's own LLVM.
fn tool(name: &str) -> Result<Command> {
    let output = Command::new("rustc").args(["--print", "target-libdir"]).current_dir(root()).output()?;
    let path = Path::new(String::from_utf8(output.stdout)?.trim()).with_file_name("bin").join(name);
    ensure!(path.is_file(), "there is no {name}: run `rustup component add llvm-tools`");
    Ok(Command::new(path))
}

fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(output.status.success(), "failed: {command:?}\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

pub fn report(binaries: &Binaries) -> Result<()> {
    let (merged, listing) = (folder().join("merged.profdata"), folder().join("lines.txt"));
    let counts = files_under(&folder().join("counts"), "profraw")?;
    output_of(tool("llvm-profdata")?.args(["merge", "--sparse", "-o"]).arg(&merged).args(counts))?;
    let llvm_cov = |arguments: &[&str], folders: &[&str]| {
        let mut command = tool("llvm-cov")?;
        command.args(arguments).arg("--instr-profile").arg(&merged).arg(&binaries.bromo);
        for test in binaries.tests.iter().filter(|test| test.part != super::Part::Dispatch) {
            command.arg("--object").arg(&test.binary);
        }
        output_of(command.arg("--sources").args(folders.iter().map(|folder| root().join(folder))))
    };
    println!("{:24}{:>16}{:>16}", "coverage", "lines", "regions");
    for folder in FOLDERS {
        let summary: serde_json::Value =
            serde_json::from_str(&llvm_cov(&["export", "--summary-only"], &[folder])?)?;
        let share = |unit: &str| {
            let total = &summary["data"][0]["totals"][unit];
            Some(format!("{:.1}% of {}", total["percent"].as_f64()?, total["count"]))
        };
        let (lines, regions) = share("lines").zip(share("regions")).context("llvm-cov gives no totals")?;
        println!("{folder:24}{lines:>16}{regions:>16}");
    }
    let show = ["show", "--show-line-counts-or-regions", "--show-instantiations=false"];
    fs::write(&listing, llvm_cov(&show, &[FOLDERS[0], FOLDERS[5]])?)?;
    println!("each line's count is in {}", listing.display());
    Ok(())
}
