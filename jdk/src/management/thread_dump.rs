//! The thread dump of SIGQUIT and `Thread.print`, in the form that tools know from HotSpot. It runs no Java code.

use std::fmt::{self, Write};

use bromo_runtime::memory::KB;
use bromo_runtime::{JResult, Obj, Thread};

use super::snapshot::{self, Detail, Snapshot, Stack};
use crate::bind::known::thread;
use crate::bind::text;
use crate::config::{MAX_DEPTH, Release, VM_NAME, config};
use crate::natives::lang::thread::Status;
use crate::natives::lang::{lifecycle, thread_fields};

/// What a thread is doing, and its state.
const STATES: [(Status, &str, &str); 7] = [
    (Status::Runnable, "runnable", "RUNNABLE"),
    (Status::Sleeping, "waiting on condition", "TIMED_WAITING (sleeping)"),
    (Status::Waiting, "in Object.wait()", "WAITING (on object monitor)"),
    (Status::WaitingTimed, "in Object.wait()", "TIMED_WAITING (on object monitor)"),
    (Status::Parked, "waiting on condition", "WAITING (parking)"),
    (Status::ParkedTimed, "waiting on condition", "TIMED_WAITING (parking)"),
    (Status::Blocked, "waiting for monitor entry", "BLOCKED (on object monitor)"),
];

/// What a dump has only on request.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// The `java.util.concurrent` locks that each thread holds.
    pub synchronizers: bool,
    pub allocation: bool,
}

pub fn render(t: &Thread, extras: Extras) -> JResult<String> {
    let detail = Detail { frames: MAX_DEPTH, monitors: true, synchronizers: extras.synchronizers };
    let mut dump = Dump { t, extras, out: String::new() };
    dump.all(&snapshot::take(t, detail, |_| true)?).expect("a string takes any text");
    Ok(dump.out)
}

struct Dump<'t> {
    t: &'t Thread,
    extras: Extras,
    out: String,
}

impl Dump<'_> {
    fn name(&self, thread: Obj) -> String {
        thread::NAME.get(self.t, thread).map(|name| text::to_string(self.t, name)).unwrap_or_default()
    }

    /// Nothing is allocated during a dump, and no collection can start on this thread, so addresses stay.
    fn lock(object: Obj) -> String {
        let subject = object.as_class().map(|class| format!(" for {class}")).unwrap_or_default();
        format!("<{:#018x}> (a {}{subject})", object.raw_unchecked().address().0, object.class())
    }

    fn all(&mut self, threads: &[Snapshot]) -> fmt::Result {
        writeln!(self.out, "Full thread dump {VM_NAME} ({}):\n", config().vm_version())?;
        for thread in threads {
            self.thread(thread)?;
        }
        let cycles = snapshot::deadlocks(threads, true);
        for cycle in &cycles {
            self.deadlock(&cycle.iter().map(|&index| &threads[index]).collect::<Vec<_>>())?;
        }
        match cycles.len() {
            0 => Ok(()),
            1 => writeln!(self.out, "Found 1 deadlock.\n"),
            count => writeln!(self.out, "Found {count} deadlocks.\n"),
        }
    }

    fn thread(&mut self, snapshot: &Snapshot) -> fmt::Result {
        let (t, object) = (self.t, snapshot.thread);
        let (_, activity, state) =
            STATES.iter().find(|row| row.0 as i32 == snapshot.status).unwrap_or(&STATES[0]);
        let name = self.name(object);
        let id = thread::ID.get(t, object);
        let priority = thread_fields::PRIORITY.get(t, object);
        let daemon = if thread_fields::DAEMON.get(t, object) { " daemon" } else { "" };
        let cpu = lifecycle::cpu_time(t, object, true).unwrap_or_default().as_secs_f64() * 1e3;
        let os_id = lifecycle::control_of(t, object).map_or(0, |control| control.os_id());
        let address = thread::EETOP.get(t, object);
        let elapsed = lifecycle::age(t, object).unwrap_or_default().as_secs_f64();
        // From JDK 21 the id of the OS thread comes twice, and as `top` shows it.
        let (early_id, late_id) = match Release::current() {
            Release::Jdk17 => (String::new(), format!("{os_id:#x}")),
            _ => (format!(" [{os_id}]"), os_id.to_string()),
        };
        write!(self.out, "\"{name}\" #{id}{early_id}{daemon} prio={priority} os_prio=0 ")?;
        write!(self.out, "cpu={cpu:.2}ms elapsed={elapsed:.2}s ")?;
        if self.extras.allocation {
            write!(self.out, "allocated={}K ", snapshot.allocated_bytes / KB as u64)?;
        }
        writeln!(self.out, "tid={address:#018x} nid={late_id} {activity}")?;
        match &snapshot.carried {
            Some((carried, _)) => {
                writeln!(self.out, "   Carrying virtual thread #{}", thread::ID.get(t, *carried))?
            }
            None => writeln!(self.out, "   java.lang.Thread.State: {state}")?,
        }
        self.stack(snapshot)?;
        if self.extras.synchronizers {
            self.synchronizers(&snapshot.synchronizers)?;
        }
        writeln!(self.out)
    }

    fn synchronizers(&mut self, held: &[Obj]) -> fmt::Result {
        writeln!(self.out, "\n   Locked ownable synchronizers:")?;
        if held.is_empty() {
            writeln!(self.out, "\t- None")?;
        }
        held.iter().try_for_each(|&lock| writeln!(self.out, "\t- {}", Dump::lock(lock)))
    }

    fn stack(&mut self, snapshot: &Snapshot) -> fmt::Result {
        let Some((carried, stack)) = &snapshot.carried else {
            return self.frames(snapshot, &snapshot.stack, snapshot.lock);
        };
        self.frames(snapshot, &snapshot.stack, None)?;
        writeln!(self.out, "   Mounted virtual thread #{}", thread::ID.get(self.t, *carried))?;
        self.frames(snapshot, stack, snapshot.lock)
    }

    fn frames(&mut self, snapshot: &Snapshot, stack: &Stack, awaited: Option<Obj>) -> fmt::Result {
        for (depth, place) in stack.frames.iter().enumerate() {
            writeln!(self.out, "\tat {}", place.with_source(self.t))?;
            if depth == 0
                && let Some(lock) = awaited
            {
                let verb = if snapshot.is_parked() {
                    "parking to wait for "
                } else if !snapshot.is_blocked() {
                    "waiting on"
                } else if stack.monitors.iter().any(|held| held.object == lock) {
                    "waiting to re-lock in wait()"
                } else {
                    "waiting to lock"
                };
                writeln!(self.out, "\t- {verb} {}", Dump::lock(lock))?;
            }
            for monitor in stack.monitors.iter().filter(|monitor| monitor.depth == Some(depth)) {
                writeln!(self.out, "\t- locked {}", Dump::lock(monitor.object))?;
            }
        }
        Ok(())
    }

    fn deadlock(&mut self, cycle: &[&Snapshot]) -> fmt::Result {
        writeln!(self.out, "Found one Java-level deadlock:\n{}", "=".repeat(29))?;
        for member in cycle {
            let (Some(lock), Some(owner)) = (member.lock, member.owner) else { continue };
            let verb = if member.is_parked() { "for ownable synchronizer" } else { "to lock monitor" };
            let (name, lock, owner) = (self.name(member.thread), Dump::lock(lock), self.name(owner));
            writeln!(self.out, "\"{name}\":\n  waiting {verb} {lock},\n  which is held by \"{owner}\"\n")?;
        }
        writeln!(self.out, "Java stack information for the threads listed above:\n{}", "=".repeat(51))?;
        for member in cycle {
            writeln!(self.out, "\"{}\":", self.name(member.thread))?;
            self.stack(member)?;
        }
        writeln!(self.out)
    }
}
