//! The time and memory that a program takes.

use std::fs;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

#[derive(Clone, Copy)]
pub struct Cost {
    /// Wall time.
    pub seconds: f64,
    /// Peak resident memory.
    pub mebibytes: f64,
}

impl Cost {
    /// The median of each figure. There must be at least one sample.
    pub fn median(samples: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> f64| {
            let mut values: Vec<_> = samples.iter().map(figure).collect();
            values.sort_by(f64::total_cmp);
            values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
        };
        Self { seconds: median(|cost| cost.seconds), mebibytes: median(|cost| cost.mebibytes) }
    }
}

/// Runs a program that must succeed, and gives its cost and its standard output.
pub fn measure(command: &mut Command) -> Result<(Cost, String)> {
    let (stdout, stderr) = (NamedTempFile::new()?, NamedTempFile::new()?);
    command.stdout(stdout.reopen()?).stderr(stderr.reopen()?);
    let start = Instant::now();
    let program = command.get_program().display().to_string();
    let (status, usage) = wait(command.spawn().with_context(|| format!("cannot start {program}"))?)?;
    let cost = Cost { seconds: start.elapsed().as_secs_f64(), mebibytes: usage.ru_maxrss as f64 / 1024.0 };
    ensure!(status.success(), "{program}: {status}\n{}", String::from_utf8_lossy(&fs::read(stderr)?));
    Ok((cost, fs::read_to_string(stdout)?))
}

fn wait(child: Child) -> io::Result<(ExitStatus, libc::rusage)> {
    let mut status = 0;
    // SAFETY: `rusage` is made of integers, for which zero is a value.
    let mut usage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals of the types that `wait4` writes.
    if unsafe { libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((ExitStatus::from_raw(status), usage))
}
