//! A timer on the processor time of each thread, whose signal takes a sample.
//!
//! A thread that waits uses no such time, so it is never woken. A kernel with `CONFIG_POSIX_CPU_TIMERS_TASK_WORK` sends the
//! signal as the thread goes back to user mode, where it interrupts no system call. On others the call is restarted if it
//! can be, and else the JDK's libraries make it again.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::Duration;
use std::{io, mem, ptr};

use bromo_runtime::Thread;
use bromo_runtime::thread::stop_the_world;
use parking_lot::Mutex;

use super::thread_key;
use crate::arch::signal::Context;

struct Timers {
    /// In nanoseconds. Zero while none runs.
    period: AtomicU64,
    /// By the kernel's id of the thread. Nobody passes a safepoint with this lock.
    all: Mutex<BTreeMap<i32, Timer>>,
    /// Of a thread that has got no timer, since they were last started.
    has_warned: AtomicBool,
}

/// The signal handler reads it.
static TIMERS: Timers = Timers {
    period: AtomicU64::new(0),
    all: Mutex::new(BTreeMap::new()),
    has_warned: AtomicBool::new(false),
};

/// `SIGPROF` and `SIGVTALRM` are left to other profilers, and the JDK wakes threads with `SIGRTMAX - 2`.
pub(super) fn signal() -> c_int {
    libc::SIGRTMAX() - 4
}

struct Timer(libc::timer_t);

// SAFETY: it is only a name for the kernel.
unsafe impl Send for Timer {}

impl Timer {
    fn start(thread: i32, period: u64) -> io::Result<Timer> {
        // Linux names the clock of a thread by its id and these bits.
        let clock = !thread << 3 | 0b110;
        let time = |nanoseconds: u64| {
            let time = Duration::from_nanos(nanoseconds);
            libc::timespec { tv_sec: time.as_secs() as _, tv_nsec: time.subsec_nanos().into() }
        };
        // The first comes at any time within a period, so that threads with short lives get their share.
        let first = 1 + RandomState::new().hash_one(()) % period;
        let times = libc::itimerspec { it_interval: time(period), it_value: time(first) };
        // SAFETY: zero is a valid `sigevent`, and the calls only use what they are given.
        unsafe {
            let (mut event, mut id): (libc::sigevent, _) = (mem::zeroed(), ptr::null_mut());
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal();
            event.sigev_notify_thread_id = thread;
            if libc::timer_create(clock, &mut event, &mut id) != 0 {
                return Err(io::Error::last_os_error());
            }
            let timer = Timer(id);
            match libc::timer_settime(id, 0, &times, ptr::null_mut()) {
                0 => Ok(timer),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        // SAFETY: the timer is ours.
        unsafe { libc::timer_delete(self.0) };
    }
}

/// How `siginfo_t` begins for a timer.
#[repr(C)]
struct TimerInfo {
    _signal_and_error: [c_int; 2],
    code: c_int,
    _alignment: [usize; 0],
    _id: c_int,
    /// How many more periods have passed. The kernel looks at these clocks only at its ticks.
    overrun: c_int,
}

extern "C" fn handle(_: c_int, info: *const TimerInfo, context: *mut c_void) {
    // SAFETY: the kernel passes both records, and the thread is the current one.
    unsafe {
        let (errno, period) = (*libc::__errno_location(), TIMERS.period.load(SeqCst));
        let periods = if (*info).code == libc::SI_TIMER { 1 + (*info).overrun.max(0) as u64 } else { 1 };
        thread_key::with_current(|t| {
            if let Some(samples) = t.runtime().samples().filter(|_| period != 0) {
                let weight = Duration::from_nanos(period.saturating_mul(periods));
                samples.take(t, &Context::of(context).for_sample(), weight);
            }
        });
        *libc::__errno_location() = errno;
    }
}

/// It stays for good, since a signal may still be on its way when its timer is gone.
fn install_handler() -> io::Result<()> {
    let ours = handle as *const () as usize;
    let earlier = super::handlers::action_of(signal()).sa_sigaction;
    if ![libc::SIG_DFL, libc::SIG_IGN, ours].contains(&earlier) {
        return Err(io::Error::other(format!(
            "sampling needs signal {}, which other code handles",
            signal()
        )));
    }
    // SAFETY: zero is a valid `sigaction`, and the handler has the signature that its flags promise.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = ours;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(signal(), &action, ptr::null_mut());
    }
    Ok(())
}

/// Starts all timers anew. Calls of this and of [`stop`] must not overlap. If it fails, some may run.
pub fn start(t: &Thread, period: Duration) -> io::Result<()> {
    install_handler()?;
    let period = u64::try_from(period.as_nanos()).unwrap_or(u64::MAX).max(1);
    // No thread comes or goes meanwhile, and one that comes later finds the period.
    stop_the_world(t, |world| {
        let mut all = TIMERS.all.lock();
        all.clear();
        TIMERS.period.store(period, SeqCst);
        TIMERS.has_warned.store(false, SeqCst);
        for thread in world.threads().map(|thread| thread.control().os_id()) {
            match Timer::start(thread, period) {
                Ok(timer) => _ = all.insert(thread, timer),
                // C has let that thread end without detaching it.
                Err(error) if error.raw_os_error() == Some(libc::EINVAL) && thread != t.control().os_id() => {
                }
                Err(error) => return Err(io::Error::other(no_timer(&error))),
            }
        }
        Ok(())
    })
}

fn no_timer(error: &io::Error) -> String {
    format!("no timer for sampling: {error}; each thread needs one, and `ulimit -i` limits them")
}

pub fn stop() {
    let mut all = TIMERS.all.lock();
    TIMERS.period.store(0, SeqCst);
    all.clear();
}

/// The current thread has just been attached.
pub fn add(t: &Thread) {
    if TIMERS.period.load(SeqCst) == 0 {
        return;
    }
    let (mut all, thread) = (TIMERS.all.lock(), t.control().os_id());
    let period = TIMERS.period.load(SeqCst);
    if period == 0 {
        return;
    }
    let outcome = Timer::start(thread, period).map(|timer| all.insert(thread, timer));
    drop(all);
    if let Err(error) = outcome
        && !TIMERS.has_warned.swap(true, SeqCst)
    {
        bromo_runtime::complain!("bromo: warning: some threads are not sampled: {}", no_timer(&error));
    }
}

/// The thread with this id has left the VM.
pub fn remove(thread: i32) {
    if TIMERS.period.load(SeqCst) != 0 {
        TIMERS.all.lock().remove(&thread);
    }
}
