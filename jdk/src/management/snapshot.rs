//! What all threads are doing at one moment, and which of them are deadlocked.

use bromo_runtime::stack::Frames;
use bromo_runtime::thread::{Delays, HeldMonitor, Role, Stopped, stop_the_world};
use bromo_runtime::{JResult, Obj, Thread};

use crate::bind::Place;
use crate::bind::known::{known, thread};
use crate::natives::lang::thread::Status;
use crate::natives::lang::{lifecycle, thread_fields};

known! {
    synchronizer = "java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        fields {
            OWNER: Ref = "exclusiveOwnerThread",
        }
    }
}

/// What to find out beyond the state of each thread and what it waits for.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    pub frames: usize,
    pub monitors: bool,
    pub synchronizers: bool,
}

/// The frames that are shown, newest first.
pub struct Stack<'t> {
    limit: usize,
    pub frames: Vec<Place>,
    /// Their depths count in `frames`. The monitor that the thread waits on is among them.
    pub monitors: Vec<HeldMonitor<'t>>,
}

impl<'t> Stack<'t> {
    pub fn new(limit: usize) -> Self {
        Stack { limit, frames: Vec::new(), monitors: Vec::new() }
    }

    /// Adds older frames, with the monitors whose depths count in them.
    pub fn add(&mut self, t: &Thread, frames: Frames, monitors: Vec<HeldMonitor<'t>>) {
        let newer = self.frames.len();
        let shown = frames.enumerate().filter(|(_, frame)| !frame.method().traits().hidden);
        let (depths, places): (Vec<_>, Vec<_>) =
            shown.take(self.limit - newer).map(|(depth, frame)| (depth, Place::of(frame).held(t))).unzip();
        self.frames.extend(places);
        for HeldMonitor { object, depth } in monitors {
            let depth = match depth {
                None => None,
                Some(depth) => {
                    // The monitors of a frame that is not shown are left out.
                    let Ok(index) = depths.binary_search(&depth) else { continue };
                    Some(newer + index)
                }
            };
            self.monitors.push(HeldMonitor { object, depth });
        }
    }

    pub fn monitors_except(&self, given_up: Option<Obj>) -> Vec<&HeldMonitor<'t>> {
        self.monitors.iter().filter(|monitor| Some(monitor.object) != given_up).collect()
    }
}

pub struct Snapshot<'t> {
    pub thread: Obj<'t>,
    /// The bits of a [`Status`].
    pub status: i32,
    pub suspended: bool,
    pub in_native: bool,
    /// The monitor that it is blocked on or waits on, or the blocker of its park.
    pub lock: Option<Obj<'t>>,
    /// The thread that owns the lock.
    pub owner: Option<Obj<'t>>,
    pub blocks: Delays,
    pub waits: Delays,
    pub allocated_bytes: u64,
    pub stack: Stack<'t>,
    /// The virtual thread that it runs. The status and the lock are then that one's.
    pub carried: Option<(Obj<'t>, Stack<'t>)>,
    pub synchronizers: Vec<Obj<'t>>,
}

impl<'t> Snapshot<'t> {
    pub fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }

    pub fn is_parked(&self) -> bool {
        self.status == Status::Parked as i32 || self.status == Status::ParkedTimed as i32
    }

    /// Without the one that it has given up to wait.
    pub fn held_monitors(&self) -> Vec<&HeldMonitor<'t>> {
        self.stack.monitors_except(if self.is_parked() { None } else { self.lock })
    }

    fn of(t: &'t Thread, object: Obj<'t>, stopped: Option<&Stopped<'t, '_>>, detail: Detail) -> Self {
        let mut snapshot = Snapshot {
            thread: object,
            status: thread_fields::STATUS.get(t, object),
            suspended: stopped.is_some_and(|stopped| stopped.is_suspended(Role::Platform)),
            in_native: false,
            lock: stopped.and_then(Stopped::awaited_monitor),
            owner: None,
            blocks: stopped.map(Stopped::blocks).unwrap_or_default(),
            waits: stopped.map(Stopped::waits).unwrap_or_default(),
            allocated_bytes: stopped.map_or(0, Stopped::allocated_bytes),
            stack: Stack::new(detail.frames),
            carried: None,
            synchronizers: Vec::new(),
        };
        // A thread that has only just been started has no frames yet.
        let Some(stopped) = stopped else { return snapshot };
        if snapshot.is_parked() {
            snapshot.lock = thread::PARK_BLOCKER.get(t, object);
        }
        snapshot.in_native = snapshot.status == Status::Runnable as i32
            && t.object() != Some(object)
            && stopped.frames().next().is_some_and(|frame| frame.method().flags().is_native());
        snapshot.stack.add(
            t,
            stopped.frames(),
            if detail.monitors { stopped.monitors() } else { Vec::new() },
        );
        if let Some((thread, frames)) = stopped.carried()
            && thread != object
        {
            let mut stack = Stack::new(detail.frames);
            stack.add(t, frames, if detail.monitors { stopped.carried_monitors() } else { Vec::new() });
            snapshot.carried = Some((thread, stack));
        }
        snapshot
    }
}

/// A snapshot of each live thread that is `wanted`, oldest thread first.
pub fn take(t: &Thread, detail: Detail, wanted: impl Fn(Obj) -> bool) -> JResult<Vec<Snapshot<'_>>> {
    // Loading it could run a transformer on a thread that has no object, or come before an agent's first hook.
    let ownable = synchronizer::CLASS.get_if_loaded(t)?;
    Ok(stop_the_world(t, |world| {
        let stopped: Vec<_> = world.threads().map(|thread| (thread.object(), thread)).collect();
        let ownables = match ownable {
            Some(class) if detail.synchronizers => world.instances_of(class),
            _ => Vec::new(),
        };
        let owned: Vec<_> =
            ownables.into_iter().filter_map(|it| Some((it, synchronizer::OWNER.get(t, it)?))).collect();
        let snapshot = |object| {
            let own = stopped.iter().find(|entry| entry.0 == Some(object));
            let mut snapshot = Snapshot::of(t, object, own.map(|entry| &entry.1), detail);
            snapshot.owner = snapshot.lock.and_then(|lock| {
                if !snapshot.is_parked() {
                    stopped.iter().find_map(|entry| entry.1.owner_of(lock))
                } else if ownable.is_some_and(|class| lock.is_instance_of(class)) {
                    synchronizer::OWNER.get(t, lock)
                } else {
                    None
                }
            });
            snapshot.synchronizers =
                owned.iter().filter(|entry| entry.1 == object).map(|entry| entry.0).collect();
            snapshot
        };
        lifecycle::live_threads(t).into_iter().filter(|&object| wanted(object)).map(snapshot).collect()
    }))
}

/// Each cycle of threads that wait for a lock which the next one owns, as indices into `threads`.
///
/// A thread waits for at most one other, so the wait-for graph is followed as a chain from each thread, until it ends
/// or meets a thread that has been seen. That is a new cycle if the thread is on the current chain.
pub fn deadlocks(threads: &[Snapshot], with_synchronizers: bool) -> Vec<Vec<usize>> {
    let next = |index: usize| {
        let waiter = &threads[index];
        let waits_for_owner = waiter.is_blocked() || with_synchronizers && waiter.is_parked();
        if !waits_for_owner {
            return None;
        }
        let owner = waiter.owner?;
        threads.iter().position(|other| other.thread == owner)
    };
    let mut seen = vec![false; threads.len()];
    let cycle_from = |first: usize| {
        let mut path = Vec::new();
        let mut index = first;
        while !seen[index] {
            seen[index] = true;
            path.push(index);
            index = next(index)?;
        }
        Some(path.split_off(path.iter().position(|&member| member == index)?))
    };
    (0..threads.len()).filter_map(cycle_from).collect()
}
