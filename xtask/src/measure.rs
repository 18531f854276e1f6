//! The time and memory that a program takes, and what it produces.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use similar::TextDiff;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

#[derive(Clone, Copy)]
pub struct Cost {
    /// Wall time.
    pub seconds: f64,
    /// The time of all threads and children, in the kernel too.
    pub cpu_seconds: f64,
    /// Peak resident memory.
    pub mebibytes: f64,
}

impl Cost {
    /// The median of each figure. There must be at least one sample.
    pub fn median(samples: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> f64| median(samples.iter().map(figure).collect());
        Self {
            seconds: median(|cost| cost.seconds),
            cpu_seconds: median(|cost| cost.cpu_seconds),
            mebibytes: median(|cost| cost.mebibytes),
        }
    }
}

/// There must be at least one value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

/// What a run printed and wrote.
pub struct Product {
    stdout: String,
    /// A hash of each file, because a child's peak memory starts at this process's.
    files: BTreeMap<PathBuf, u64>,
}

impl Product {
    /// `stdout` and the files in `folder`. A run with neither shows nothing, and is an error.
    pub fn new(stdout: String, folder: &Path) -> Result<Self> {
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(folder) {
            let path = entry?.into_path();
            if path.is_file() {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(fs::read(&path)?);
                files.insert(path.strip_prefix(folder)?.to_owned(), hash);
            }
        }
        ensure!(!stdout.is_empty() || !files.is_empty(), "it produced nothing");
        Ok(Self { stdout, files })
    }

    /// Fails, with the first difference, unless this is what `java` produced.
    pub fn expect(&self, java: &Self) -> Result<()> {
        if self.stdout != java.stdout {
            let diff = TextDiff::from_lines(&java.stdout, &self.stdout);
            bail!("\n{}", diff.unified_diff().header("java", "bromo"));
        }
        let mut paths = java.files.keys().chain(self.files.keys());
        match paths.find(|&path| java.files.get(path) != self.files.get(path)) {
            Some(path) => bail!("{} differs", path.display()),
            None => Ok(()),
        }
    }
}

/// Runs a program that must succeed, and gives its cost and its standard output.
pub fn measure(command: &mut Command) -> Result<(Cost, String)> {
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    command.stdout(stdout.reopen()?).stderr(stderr.reopen()?);
    let start = Instant::now();
    let program = command.get_program().display().to_string();
    let (status, usage) = wait(command.spawn().with_context(|| format!("cannot start {program}"))?.id())?;
    let cost = Cost {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: cpu_seconds(&usage),
        mebibytes: usage.ru_maxrss as f64 / 1024.0,
    };
    ensure!(status.success(), "{program}: {status}\n{}", String::from_utf8_lossy(&fs::read(stderr)?));
    Ok((cost, fs::read_to_string(stdout)?))
}

pub fn cpu_seconds(usage: &libc::rusage) -> f64 {
    let in_seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    in_seconds(usage.ru_utime) + in_seconds(usage.ru_stime)
}

/// Waits for the child with this process id.
pub fn wait(child: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` is made of integers, for which zero is a value.
    let mut usage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals of the types that `wait4` writes.
    if unsafe { libc::wait4(child.cast_signed(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}
