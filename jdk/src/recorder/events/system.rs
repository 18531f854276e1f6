//! The periodic events about the machine and the process. One whose file in `/proc` cannot be read is left out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use bromo_runtime::Thread;
use bromo_runtime::memory::KB;
use rustc_hash::FxHashMap;

use super::periodic::Emit;
use crate::bind::known::thread;
use crate::natives::lang::lifecycle;
use crate::os::machine;
use crate::recorder::Recorder;
use crate::recorder::constants::{Value, fields};
use crate::recorder::settings::Kind;

/// The times that were read last. A load is what has been added since.
#[derive(Default)]
pub struct Loads {
    machine: Option<MachineTimes>,
    threads: Option<ThreadTimes>,
    switches: Option<(Instant, u64)>,
}

/// In the kernel's clock ticks, summed over all processors.
#[derive(Clone, Copy)]
struct MachineTimes {
    all: u64,
    busy: u64,
    own_user: u64,
    own_system: u64,
}

struct ThreadTimes {
    read_at: Instant,
    /// By the threads' ids: the time outside the kernel, and all.
    times: FxHashMap<i64, (Duration, Duration)>,
}

impl Loads {
    pub fn now(t: &Thread) -> Loads {
        Loads {
            machine: MachineTimes::read(),
            threads: Some(ThreadTimes::read(t)),
            switches: context_switches(),
        }
    }
}

fn read(path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(path).ok()?).into())
}

/// What follows the colon in each line that begins with `key`.
fn entries<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.filter(move |(found, _)| found.trim() == key).map(|(_, value)| value.trim())
}

/// In bytes.
fn sizes(path: &str, [first, second]: [&str; 2]) -> Option<(usize, usize)> {
    let text = read(path)?;
    let size = |key| Some(entries(&text, key).next()?.strip_suffix(" kB")?.parse::<usize>().ok()? * KB);
    size(first).zip(size(second))
}

/// The time, and how many the machine has made until then.
fn context_switches() -> Option<(Instant, u64)> {
    let count = read("/proc/stat")?.lines().find_map(|line| line.strip_prefix("ctxt ")?.parse().ok())?;
    Some((Instant::now(), count))
}

impl MachineTimes {
    fn read() -> Option<MachineTimes> {
        let numbers = |text: &str, skipped, count| {
            text.split_whitespace()
                .skip(skipped)
                .take(count)
                .map(|word| word.parse().ok())
                .collect::<Option<Vec<u64>>>()
        };
        let machine = numbers(read("/proc/stat")?.lines().next()?, 1, 8)?;
        // The name of the process, in brackets, may hold anything.
        let own = numbers(read("/proc/self/stat")?.rsplit_once(')')?.1, 11, 2)?;
        let (&[_, _, _, idle, waiting, ..], &[own_user, own_system]) = (&machine[..], &own[..]) else {
            return None;
        };
        let all = machine.iter().sum();
        Some(MachineTimes { all, busy: all - idle - waiting, own_user, own_system })
    }
}

impl ThreadTimes {
    fn read(t: &Thread) -> ThreadTimes {
        let times = lifecycle::live_threads(t).into_iter().filter_map(|object| {
            let times = lifecycle::cpu_time(t, object, false).zip(lifecycle::cpu_time(t, object, true))?;
            Some((thread::ID.get(t, object), times))
        });
        ThreadTimes { read_at: Instant::now(), times: times.collect() }
    }
}

impl Recorder {
    pub(super) fn describe_system(&self, t: &Thread, kind: Kind, emit: Emit) {
        match kind {
            Kind::CPULoad => self.report_load(emit),
            Kind::ThreadCPULoad => self.report_thread_loads(t, emit),
            Kind::ThreadContextSwitchRate => self.report_switch_rate(emit),
            Kind::CPUInformation => describe_processors(emit),
            // The clock is the system's, in nanoseconds.
            Kind::CPUTimeStampCounter => {
                emit(&fields!["fastTimeEnabled": false, "osFrequency": 1_000_000_000])
            }
            Kind::OSInformation => describe_os(emit),
            Kind::NativeLibrary => describe_libraries(emit),
            Kind::PhysicalMemory => {
                if let Some((total, free)) = sizes("/proc/meminfo", ["MemTotal", "MemAvailable"]) {
                    emit(&fields!["totalSize": total, "usedSize": total.saturating_sub(free)]);
                }
            }
            Kind::SwapSpace => {
                if let Some((total, free)) = sizes("/proc/meminfo", ["SwapTotal", "SwapFree"]) {
                    emit(&fields!["totalSize": total, "freeSize": free]);
                }
            }
            Kind::ResidentSetSize => {
                if let Some((size, peak)) = sizes("/proc/self/status", ["VmRSS", "VmHWM"]) {
                    emit(&fields!["size": size, "peak": peak]);
                }
            }
            Kind::InitialEnvironmentVariable => {
                for (key, value) in std::env::vars_os() {
                    emit(&fields!["key": &*key.to_string_lossy(), "value": &*value.to_string_lossy()]);
                }
            }
            _ => {}
        }
    }

    /// As shares of the whole machine.
    fn report_load(&self, emit: Emit) {
        let Some(now) = MachineTimes::read() else { return };
        let former = self.events.loads.lock().machine.replace(now);
        let Some(former) = former.filter(|former| former.all < now.all) else { return };
        let all = (now.all - former.all) as f64;
        let share = |now: u64, before: u64| (now.saturating_sub(before) as f64 / all).min(1.0);
        let user = share(now.own_user, former.own_user);
        let system = share(now.own_system, former.own_system).min(1.0 - user);
        // The two files are not read at one instant.
        let total = share(now.busy, former.busy).max(user + system);
        emit(&fields!["jvmUser": user, "jvmSystem": system, "machineTotal": total]);
    }

    fn report_switch_rate(&self, emit: Emit) {
        let Some((now, count)) = context_switches() else { return };
        let former = self.events.loads.lock().switches.replace((now, count));
        if let Some((then, before)) = former.filter(|&(then, _)| then < now) {
            emit(&fields!["switchRate": count.saturating_sub(before) as f64 / (now - then).as_secs_f64()]);
        }
    }

    /// As shares of the processors that the process may use. A thread that has not run gets no event.
    fn report_thread_loads(&self, t: &Thread, emit: Emit) {
        let now = ThreadTimes::read(t);
        let former = self.events.loads.lock().threads.take();
        if let Some(former) = former {
            let available = (now.read_at - former.read_at) * machine::processors().get();
            let share = |time: Duration| time.div_duration_f64(available).min(1.0);
            for object in lifecycle::live_threads(t) {
                let id = thread::ID.get(t, object);
                let Some(&(user, all)) = now.times.get(&id) else { continue };
                let (user_before, all_before) = former.times.get(&id).copied().unwrap_or_default();
                let all = all.saturating_sub(all_before);
                let user = user.saturating_sub(user_before).min(all);
                if !all.is_zero() {
                    emit(
                        &fields!["eventThread": Value::Thread(t, object), "user": share(user), "system": share(all - user)],
                    );
                }
            }
        }
        self.events.loads.lock().threads = Some(now);
    }
}

fn describe_processors(emit: Emit) {
    let Some(text) = read("/proc/cpuinfo") else { return };
    let threads = entries(&text, "processor").count();
    let sockets = BTreeSet::from_iter(entries(&text, "physical id")).len().max(1);
    let cores = BTreeSet::from_iter(entries(&text, "physical id").zip(entries(&text, "core id"))).len();
    let name = entries(&text, "model name").next().unwrap_or(std::env::consts::ARCH);
    emit(&fields![
        "cpu": name,
        "description": text.split("\n\n").next(),
        "sockets": sockets,
        "cores": if cores == 0 { threads } else { cores },
        "hwThreads": threads,
    ]);
}

fn describe_os(emit: Emit) {
    let system = rustix::system::uname();
    let parts = [system.sysname(), system.release(), system.version(), system.machine()];
    let parts = parts.map(|part| part.to_string_lossy());
    let version = format!("{}uname: {}\n", read("/etc/os-release").unwrap_or_default(), parts.join(" "));
    emit(&fields!["osVersion": &*version]);
}

/// The files that are mapped with some code.
fn describe_libraries(emit: Emit) {
    let Some(maps) = read("/proc/self/maps") else { return };
    let mut files = BTreeMap::<&str, (u64, u64, bool)>::new();
    for line in maps.lines() {
        let mut words = line.split([' ', '-']);
        let mut address = || u64::from_str_radix(words.next()?, 16).ok();
        let (Some(start), Some(end), Some(name)) = (address(), address(), line.find('/')) else { continue };
        let (_, top, has_code) = files.entry(&line[name..]).or_insert((start, end, false));
        *top = end;
        *has_code |= line.split(' ').nth(1).is_some_and(|rights| rights.contains('x'));
    }
    for (name, (start, end, _)) in files.into_iter().filter(|(name, it)| it.2 && !name.starts_with("/memfd:"))
    {
        emit(&fields!["name": name, "baseAddress": start, "topAddress": end]);
    }
}
