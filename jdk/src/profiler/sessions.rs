//! Profiles for clients that attach. A client must renew its session, so one that dies leaves nothing running.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use bromo_runtime::Thread;
use parking_lot::{Mutex, MutexGuard};

use super::model::{Measure, Profile};
use super::run::{Rate, Run};
use super::state::STATE;
use crate::natives::lang::lifecycle;
use crate::os::thread::{DEFAULT_STACK, os_thread};

/// How long a process that ends waits for its clients to fetch their profiles.
const FAREWELL: Duration = Duration::from_secs(3);
const FAREWELL_POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SessionId(pub u64);

struct Session {
    id: SessionId,
    run: Run,
    /// Dropping it ends the session's thread.
    renewals: SyncSender<()>,
}

pub(super) struct Sessions {
    open: Mutex<Vec<Session>>,
    started: AtomicU64,
    is_ending: AtomicBool,
}

impl Sessions {
    pub const fn new() -> Sessions {
        Sessions {
            open: Mutex::new(Vec::new()),
            started: AtomicU64::new(0),
            is_ending: AtomicBool::new(false),
        }
    }
}

/// Its holder may pass a safepoint.
fn open(t: &Thread) -> MutexGuard<'static, Vec<Session>> {
    t.blocking(|| STATE.sessions.open.lock())
}

/// The session ends once it has not been renewed for `lease` seconds.
pub fn start(t: &Thread, measure: Measure, lease: u64) -> io::Result<SessionId> {
    let id = SessionId(STATE.sessions.started.fetch_add(1, Relaxed) + 1);
    let (renewals, renewed) = mpsc::sync_channel(1);
    let run = Run::start(t, measure, Rate::Low, |_| true)?;
    open(t).push(Session { id, run, renewals });

    let (runtime, (attached, has_attached)) = (t.runtime(), mpsc::channel());
    let watch = move || match lifecycle::attach(runtime, DEFAULT_STACK, lifecycle::new_control()) {
        Ok(t) => {
            let _nobody_waits = attached.send(Ok(()));
            await_lapse(&t, &renewed, lease);
            stop(&t, id);
            lifecycle::detach(t);
        }
        Err(error) => drop(attached.send(Err(error))),
    };
    let watched = t.blocking(|| {
        os_thread(DEFAULT_STACK).name("Profiler".into()).spawn(watch)?;
        has_attached.recv().map_err(io::Error::other)?
    });
    if watched.is_err() {
        stop(t, id);
    }
    watched.map(|()| id)
}

/// No renewal gets through while the world is stopped, so a pause of any length counts as one second.
fn await_lapse(t: &Thread, renewed: &Receiver<()>, lease: u64) {
    let mut silence = 0;
    while silence < lease {
        match t.blocking(|| renewed.recv_timeout(Duration::from_secs(1))) {
            Ok(()) => silence = 0,
            Err(RecvTimeoutError::Timeout) => silence += 1,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Says whether there is such a session.
pub fn renew(t: &Thread, id: SessionId) -> bool {
    let sessions = open(t);
    let Some(session) = sessions.iter().find(|session| session.id == id) else { return false };
    let _one_is_enough = session.renewals.try_send(());
    true
}

/// Whether the process only waits for its clients.
pub fn is_ending() -> bool {
    STATE.sessions.is_ending.load(Relaxed)
}

pub fn profile(t: &Thread, id: SessionId) -> Option<Profile> {
    open(t).iter().find(|session| session.id == id).map(|session| session.run.profile(t))
}

/// Says whether there was such a session.
pub fn stop(t: &Thread, id: SessionId) -> bool {
    let found = open(t).extract_if(.., |session| session.id == id).next();
    found.map(|session| session.run.end(t)).is_some()
}

pub(super) fn await_clients(t: &Thread) {
    STATE.sessions.is_ending.store(true, Relaxed);
    let deadline = Instant::now() + FAREWELL;
    while !open(t).is_empty() && Instant::now() < deadline {
        t.blocking(|| std::thread::sleep(FAREWELL_POLL));
    }
}
