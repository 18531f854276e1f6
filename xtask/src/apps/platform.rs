//! Running a platform: an application of several processes, whose servers need ports and may detach themselves.

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{self, Command};
use std::time::Duration;
use std::{fs, io, thread};

use anyhow::Result;

use crate::measure::{Cost, cpu_seconds, measure, wait};

const PORTS: usize = 10;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(200);

/// As [`measure`], but the cost is that of all its processes together, and none of them outlives the call.
/// This process must have no other children.
pub fn run(script: &mut Command) -> Result<(Cost, String)> {
    script.env("PORTS", free_ports()?.join(" "));
    adopt_orphans()?;
    let mut peak = 0;
    let outcome = thread::scope(|scope| {
        let running = scope.spawn(|| measure(script));
        while !running.is_finished() {
            peak = peak.max(descendants().into_iter().filter_map(kibibytes).sum());
            thread::sleep(SAMPLE_INTERVAL);
        }
        running.join().expect("measuring does not panic")
    });
    let orphans_seconds = end_orphans()?;
    let (mut cost, stdout) = outcome?;
    cost.cpu_seconds += orphans_seconds;
    // The kernel's peak of the largest process stands for what falls between two samples.
    cost.mebibytes = cost.mebibytes.max(peak as f64 / 1024.0);
    Ok((cost, stdout))
}

fn free_ports() -> io::Result<Vec<String>> {
    // All are held at once, so that they differ.
    let listeners: Vec<_> =
        (0..PORTS).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).collect::<io::Result<_>>()?;
    listeners.iter().map(|listener| Ok(listener.local_addr()?.port().to_string())).collect()
}

/// Makes a descendant whose parent ends a child of this process, so that it can still be found.
fn adopt_orphans() -> io::Result<()> {
    let on: libc::c_ulong = 1;
    // SAFETY: this option takes one integer, and touches no memory.
    if unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, on) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}

/// Kills what is left, and gives the processor time of all that were adopted.
fn end_orphans() -> io::Result<f64> {
    let mut seconds = 0.0;
    while let Some(children) = children_by_parent().remove(&process::id()) {
        for child in children {
            // SAFETY: `kill` touches no memory. The id is a child's until it has been waited for.
            unsafe { libc::kill(child.cast_signed(), libc::SIGKILL) };
            seconds += cpu_seconds(&wait(child)?.1);
        }
    }
    Ok(seconds)
}

fn descendants() -> Vec<u32> {
    let mut children = children_by_parent();
    let (mut found, mut parents) = (Vec::new(), vec![process::id()]);
    while let Some(parent) = parents.pop() {
        let generation = children.remove(&parent).unwrap_or_default();
        found.extend(&generation);
        parents.extend(generation);
    }
    found
}

fn children_by_parent() -> HashMap<u32, Vec<u32>> {
    let mut children = HashMap::<_, Vec<_>>::new();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    for id in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
        if let Some(parent) = figure(id, "status", "PPid:") {
            children.entry(parent as u32).or_default().push(id);
        }
    }
    children
}

/// The proportional set size: what is resident, with a shared page divided among those that map it.
fn kibibytes(id: u32) -> Option<u64> {
    figure(id, "smaps_rollup", "Pss:")
}

/// `None` if the process has ended.
fn figure(id: u32, file: &str, name: &str) -> Option<u64> {
    let bytes = fs::read(format!("/proc/{id}/{file}")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn detached_processes_are_added_up_and_ended() {
        // Each `dd` fills its buffer, and then blocks on a pipe of which only one byte is read.
        let hold =
            "(setsid dd if=/dev/zero bs=64M count=1 | (head -c1 >/dev/null; echo full; exec sleep 600) &)";
        let script = format!("({hold}; {hold}) | head -n2; (setsid sleep 600 & echo $!); sleep 3");
        let (cost, stdout) = run(Command::new("sh").args(["-c", &script])).unwrap();
        assert!((128.0..160.0).contains(&cost.mebibytes), "{}", cost.mebibytes);
        let detached = stdout.strip_prefix("full\nfull\n").unwrap().trim_end();
        assert!(!Path::new("/proc").join(detached).exists());
    }
}
