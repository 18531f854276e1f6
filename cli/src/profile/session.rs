//! Profiling a running process, through its commands `Profiler.*`.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant};

use bromo_jdk::profiler::{Measure, Profile};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::Result;
use super::attach::Target;

/// A process that ends waits a few of these for its client.
const RENEWAL: Duration = Duration::from_millis(500);
const POLL: Duration = Duration::from_millis(20);

/// It lasts for `duration`, or until Ctrl-C, or until the process ends.
pub fn profile(pid: i32, measure: Measure, duration: Option<Duration>) -> Result<Profile> {
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second one ends this process at once.
        flag::register_conditional_default(signal, interrupted.clone())?;
        flag::register(signal, interrupted.clone())?;
    }
    let target = Target::attach(pid, || interrupted.load(SeqCst))?;
    let start = if measure == Measure::Allocation { "Profiler.start -alloc" } else { "Profiler.start" };
    let id: u64 =
        target.command(start)?.trim().parse().map_err(|_| "the process has another version of Bromo")?;
    if duration.is_none() || io::stderr().is_terminal() {
        let end = duration.map_or("until Ctrl-C".into(), |time| format!("for {time:?}, or until Ctrl-C"));
        super::say(&mut io::stderr(), &format!("sampling process {pid} {end}"));
    }

    let (start, mut renewed, mut has_ended) = (Instant::now(), Instant::now(), false);
    while !has_ended && !interrupted.load(SeqCst) && duration.is_none_or(|time| start.elapsed() < time) {
        thread::sleep(POLL);
        if renewed.elapsed() >= RENEWAL {
            has_ended = target.command(&format!("Profiler.renew {id}"))?.trim() == "ending";
            renewed = Instant::now();
        }
    }
    let json = target.command(&format!("Profiler.report {id}"))?;
    // If this fails, the session lapses, or ends with its process.
    let _no_matter = target.command(&format!("Profiler.stop {id}"));
    let mut profile: Profile = serde_json::from_str(&json).map_err(|error| {
        format!("the profile cannot be read; the process may have another version of Bromo: {error}")
    })?;
    profile.program = format!("{} (process {pid})", profile.program).trim_start().into();
    if has_ended {
        profile.remarks.push("The process has ended.".into());
    }
    Ok(profile)
}
