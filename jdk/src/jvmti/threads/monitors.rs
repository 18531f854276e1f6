//! The monitors that a thread owns or waits for, and the threads of a monitor.

use bromo_runtime::thread::{HeldMonitor, Stopped, World, stop_the_world};
use bromo_runtime::{Obj, Thread};

use super::info::status_of;
use super::{Stack, Target};
use crate::bind::env::JObject;
use crate::config::Release;
use crate::jvmti::capabilities::Capability;
use crate::jvmti::environment::Environment;
use crate::jvmti::pointers::{Out, Reference, give, give_list};
use crate::jvmti::{Outcome, Results, in_vm};
use crate::natives::lang::thread::Status;
use crate::natives::lang::{thread_fields, virtual_thread};

/// The depth of a monitor that native code has entered.
const NO_FRAME: i32 = -1;

/// A `jvmtiMonitorStackDepthInfo`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Owned {
    monitor: JObject,
    depth: i32,
}

/// The monitor that it waits on or for. The world must be stopped.
fn awaited<'t>(t: &'t Thread, target: Target, os_thread: Option<&Stopped<'t, '_>>) -> Option<Obj<'t>> {
    match os_thread {
        Some(os_thread) => os_thread.awaited_monitor().filter(|_| os_thread.role() == target.role()),
        None => virtual_thread::awaited_monitor(t, target.object()),
    }
}

/// Each entry, newest first. The depths count all frames, shown or not.
fn entries<'t>(
    world: &World<'t, '_>,
    t: &Thread,
    target: Target,
    os_thread: Option<&Stopped<'t, '_>>,
) -> Vec<HeldMonitor<'t>> {
    if let Some(os_thread) = os_thread {
        return if target.has_continuation() { os_thread.carried_monitors() } else { os_thread.monitors() };
    }
    let (mut entries, mut newer) = (Vec::new(), 0);
    for mut part in target.frozen() {
        let deepen =
            |entry: HeldMonitor<'t>| HeldMonitor { depth: entry.depth.map(|depth| newer + depth), ..entry };
        entries.extend(part.monitors(world).into_iter().map(deepen));
        newer += part.frames(t).count();
    }
    entries
}

/// Each monitor once, with the newest frame that has entered it. Those of one frame are in the order of their entry.
fn owned_by<'t>(t: &'t Thread, results: &Results, target: Target<'t>) -> Outcome<Vec<Owned>> {
    let owned = target.stop(|world, os_thread| {
        let os_thread = os_thread.as_ref();
        let mut entries = entries(world, t, target, os_thread);
        entries.reverse();
        entries.sort_by_key(|entry| entry.depth.unwrap_or(usize::MAX));
        let shown: Vec<_> =
            target.with_stack_on(os_thread, |stack: &Stack| stack.numbered().map(|it| it.0).collect());
        let (mut seen, mut owned) = (Vec::from_iter(awaited(t, target, os_thread)), Vec::new());
        for HeldMonitor { object, depth } in entries {
            if !seen.contains(&object) {
                seen.push(object);
                let depth =
                    depth.map_or(NO_FRAME, |depth| shown.partition_point(|&newer| newer < depth) as i32);
                owned.push((object, depth));
            }
        }
        Ok(owned)
    })?;
    Ok(owned.into_iter().map(|(object, depth)| Owned { monitor: results.add(Some(object)), depth }).collect())
}

pub extern "C" fn owned(
    env: &Environment,
    thread: Reference,
    count: Out<i32>,
    list: Out<*mut JObject>,
) -> Outcome {
    in_vm(|t, results| {
        env.require(Capability::GetOwnedMonitorInfo)?;
        count.check().and(list.check())?;
        let monitors: Vec<_> =
            owned_by(t, results, Target::of(t, &thread)?)?.iter().map(|owned| owned.monitor).collect();
        give_list(&monitors, count, list)
    })
}

pub extern "C" fn owned_with_depths(
    env: &Environment,
    thread: Reference,
    count: Out<i32>,
    list: Out<*mut Owned>,
) -> Outcome {
    in_vm(|t, results| {
        env.require(Capability::GetOwnedMonitorStackDepthInfo)?;
        count.check().and(list.check())?;
        give_list(&owned_by(t, results, Target::of(t, &thread)?)?, count, list)
    })
}

/// Before JDK 23, a thread that waits to be notified also counts as one that waits for the monitor.
fn wait_set_contends() -> bool {
    Release::current() < Release::Jdk25
}

pub extern "C" fn contended(env: &Environment, thread: Reference, result: Out<JObject>) -> Outcome {
    in_vm(|t, results| {
        env.require(Capability::GetCurrentContendedMonitor)?;
        result.check()?;
        let target = Target::of(t, &thread)?;
        result.set(results.add(target.stop(|_, os_thread| {
            let status = status_of(t, target, os_thread.as_ref());
            Ok(awaited(t, target, os_thread.as_ref()).filter(|_| wait_set_contends() || !is_waiting(status)))
        })?))
    })
}

fn is_waiting(status: i32) -> bool {
    status == Status::Waiting as i32 || status == Status::WaitingTimed as i32
}

/// A `jvmtiMonitorUsage`.
#[repr(C)]
pub struct Usage {
    owner: JObject,
    entry_count: i32,
    waiter_count: i32,
    waiters: *mut JObject,
    notify_waiter_count: i32,
    notify_waiters: *mut JObject,
}

#[derive(Default)]
struct Users<'t> {
    owner: Option<(Obj<'t>, usize)>,
    entering: Vec<Obj<'t>>,
    waiting: Vec<Obj<'t>>,
}

/// Where virtual threads can take monitors off their carriers, the specification leaves them out.
fn users<'t>(t: &'t Thread, monitor: Obj) -> Users<'t> {
    let is_shown = |&thread: &Obj| {
        Release::current() < Release::Jdk25
            || !(virtual_thread::is_virtual(thread) || virtual_thread::is_bound(thread))
    };
    let mut users = Users::default();
    stop_the_world(t, |world| {
        for os_thread in world.threads() {
            if let Some(owner) = os_thread.owner_of(monitor).filter(is_shown) {
                users.owner = Some((owner, os_thread.entry_count(monitor)));
            }
            if os_thread.awaited_monitor() != Some(monitor) {
                continue;
            }
            let status = os_thread.object().map_or(0, |platform| thread_fields::STATUS.get(t, platform));
            let list = if is_waiting(status) { &mut users.waiting } else { &mut users.entering };
            list.extend(os_thread.java_thread().filter(is_shown));
        }
    });
    users
}

pub extern "C" fn usage(env: &Environment, monitor: Reference, result: Out<Usage>) -> Outcome {
    in_vm(|t, results| {
        env.require(Capability::GetMonitorInfo)?;
        result.check()?;
        let Users { owner, mut entering, waiting } = users(t, monitor.object(t)?);
        if wait_set_contends() {
            entering.extend(&waiting);
        }
        let give_threads = |threads: &[Obj]| give(&results.add_all(threads.iter().copied()));
        result.set(Usage {
            owner: results.add(owner.map(|owner| owner.0)),
            entry_count: owner.map_or(0, |owner| owner.1 as i32),
            waiter_count: entering.len() as i32,
            waiters: give_threads(&entering)?,
            notify_waiter_count: waiting.len() as i32,
            notify_waiters: give_threads(&waiting)?,
        })
    })
}
