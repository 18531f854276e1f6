//! Where things are in the repository.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use walkdir::WalkDir;

/// The top folder of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is a folder of the repository")
}

/// Cargo's build folder.
pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// The number in the environment variable `name`, or else `default`.
pub fn setting(name: &str, default: u64) -> Result<u64> {
    env::var(name)
        .map_or(Ok(default), |text| text.parse().with_context(|| format!("{name} must be a number")))
}

/// Notes that some tests are left out for this reason. With `NO_SKIP=1`, as in CI, that is an error.
pub fn skip(reason: &str) -> Result<()> {
    ensure!(setting("NO_SKIP", 0)? == 0, "NO_SKIP is set, but {reason}");
    // The test harness would hold back what `eprintln` prints.
    Ok(writeln!(io::stderr(), "note: some tests are left out, since {reason}")?)
}

/// The binary that `BROMO` names, or else the release binary, built with `libjvm.so` at the first call.
pub fn bromo() -> Result<&'static Path> {
    static BINARY: OnceLock<Result<PathBuf>> = OnceLock::new();
    let binary = BINARY.get_or_init(|| match env::var_os("BROMO") {
        Some(path) => Ok(root().join(path)),
        None => build_release(),
    });
    binary.as_deref().map_err(|error| anyhow!("{error:#}"))
}

fn build_release() -> Result<PathBuf> {
    let status = Command::new(env!("CARGO"))
        .args(["build", "--release", "--package", "bromo-cli", "--package", "bromo-libjvm", "--target-dir"])
        .arg(target_dir())
        .current_dir(root())
        .status()
        .context("cannot start cargo")?;
    ensure!(status.success(), "building bromo failed");
    Ok(target_dir().join("release/bromo"))
}

/// The files at any depth in `folder` that have this extension, in order of name.
pub fn files_under(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}
