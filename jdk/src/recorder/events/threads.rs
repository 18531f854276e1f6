//! The lives of threads, and what they wait for.

use bromo_runtime::stack::{Pinned, continuation};
use bromo_runtime::thread::Wakeup;
use bromo_runtime::{Obj, Thread};

use crate::bind::known::thread;
use crate::bind::text;
use crate::natives::lang::activity::{self, Activity, ActivityListener, Ticks};
use crate::natives::lang::virtual_thread;
use crate::recorder::Recorder;
use crate::recorder::constants::{Value, fields};
use crate::recorder::settings::Kind;
use crate::recorder::state::LOCAL;

/// Readers show a time with this value as missing.
const NO_TIME: i64 = i64::MIN;

/// `jdk.jfr` waits on instances of these, and expects no events of that.
const OWN_MONITORS: [&str; 2] =
    ["jdk/jfr/internal/management/HiddenWait", "jdk/jfr/internal/JVM$ChunkRotationMonitor"];

/// Says whether [`has_entered`] is wanted.
#[inline]
pub fn will_contend(t: &Thread) -> bool {
    let began = activity::begin_on_monitor(t);
    LOCAL.with(|local| local.contended_since.set(began));
    began.is_some()
}

pub fn has_entered(t: &Thread, monitor: Obj) {
    let began = LOCAL.with(|local| local.contended_since.take());
    activity::end(t, began, Activity::Enter(monitor));
}

/// Readers tell locks apart by their addresses. Objects move, so the identity hash stands for that.
fn address(object: Obj) -> i32 {
    object.incidental_hash()
}

impl ActivityListener for Recorder {
    fn record(&self, t: &Thread, began: Ticks, activity: Activity) {
        match activity {
            Activity::Start { trace } => self.report_start(t, began, trace),
            Activity::Sleep(time) => {
                if let Some(event) = self.since(Kind::ThreadSleep, began) {
                    event.on(t).commit(&fields!["time": time.as_millis() as i64]);
                }
            }
            Activity::Park { is_absolute, time } => self.report_park(t, began, is_absolute, time),
            Activity::Wait { monitor, millis, wakeup } => self.report_wait(t, began, monitor, millis, wakeup),
            Activity::Enter(monitor) => {
                let owner = activity::take_waker(t);
                if let Some(event) = self.since(Kind::JavaMonitorEnter, began) {
                    event.on(t).commit(&fields![
                        "monitorClass": monitor.class(),
                        "previousOwner": Value::thread(t, owner),
                        "address": address(monitor),
                    ]);
                }
                self.report_if_pinned(t, began, "Contended monitor enter");
            }
            Activity::FailedYield => LOCAL.with(|local| local.pinned_since.set(Some(began))),
            Activity::Pinned { operation } => {
                if let Some(began) = LOCAL.with(|local| local.pinned_since.take()) {
                    self.report_if_pinned(t, began, &text::to_string(t, operation));
                }
            }
            Activity::Collect { is_concurrent } => {
                if let Some(event) = self.since(Kind::SystemGC, began) {
                    event.on(t).commit(&fields!["invokedConcurrent": is_concurrent]);
                }
            }
            Activity::Shutdown(reason) => {
                if let Some(event) = self.at(Kind::Shutdown, began) {
                    event.on(t).commit(&fields!["reason": reason]);
                }
            }
        }
    }

    fn starting_trace(&self, t: &Thread) -> u64 {
        let is_wanted = self.instant(Kind::ThreadStart).is_some_and(|event| event.has_trace);
        if is_wanted { self.trace_id(&self.trace(t, 1, None)) } else { 0 }
    }

    fn thread_ends(&self, t: &Thread) {
        if let Some(event) = self.instant(Kind::ThreadEnd) {
            event.on(t).commit(&fields!["thread": Value::thread(t, t.object())]);
        }
        self.retire_writer();
    }
}

impl Recorder {
    fn report_start(&self, t: &Thread, time: Ticks, trace: u64) {
        let parent = activity::take_waker(t);
        let Some(event) = self.at(Kind::ThreadStart, time) else { return };
        let is_valid = self.store.read().constants.is_of_this_epoch(trace);
        event.on(t).commit(&fields![
            "stackTrace": is_valid.then_some(trace),
            "thread": Value::thread(t, t.object()),
            "parentThread": Value::thread(t, parent),
        ]);
    }

    fn report_park(&self, t: &Thread, began: Ticks, is_absolute: bool, time: i64) {
        let Some(event) = self.since(Kind::ThreadPark, began) else { return };
        let blocker = t.current().and_then(|thread| thread::PARK_BLOCKER.get(t, thread));
        event.on(t).commit(&fields![
            "parkedClass": blocker.map(Obj::class),
            "timeout": if is_absolute || time == 0 { NO_TIME } else { time },
            "until": if is_absolute { time } else { NO_TIME },
            "address": blocker.map(address),
        ]);
    }

    fn report_wait(&self, t: &Thread, began: Ticks, monitor: Obj, millis: i64, wakeup: Wakeup) {
        let notifier = activity::take_waker(t).filter(|_| wakeup == Wakeup::Signalled);
        if OWN_MONITORS.iter().any(|&name| monitor.class().name() == name) {
            return;
        }
        if let Some(event) = self.since(Kind::JavaMonitorWait, began) {
            event.on(t).commit(&fields![
                "monitorClass": monitor.class(),
                "notifier": Value::thread(t, notifier),
                "timeout": millis,
                "timedOut": wakeup == Wakeup::TimedOut,
                "address": address(monitor),
            ]);
        }
        self.report_if_pinned(t, began, "Object.wait");
    }

    /// Before JDK 25 the library has this event itself.
    fn report_if_pinned(&self, t: &Thread, began: Ticks, operation: &str) {
        if t.current().is_some_and(virtual_thread::is_virtual)
            && let Some(event) = self.since(Kind::VirtualThreadPinned, began)
            && let Some(cause) = continuation::pinned(t)
        {
            let reason = match cause {
                Pinned::CriticalSection => "In a critical section",
                Pinned::Native => "Native or VM frame on stack",
                Pinned::Monitor => "A lock belongs to the carrier",
            };
            event.on(t).commit(&fields![
                "blockingOperation": operation,
                "pinnedReason": reason,
                "carrierThread": Value::thread(t, t.object()),
            ]);
        }
    }
}
