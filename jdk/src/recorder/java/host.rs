//! The natives for clocks, the process and the log.

use std::time::SystemTime;

use bromo_runtime::{JResult, Obj, Thread};

use crate::bind::known::known;
use crate::bind::{Ignored, text};
use crate::config::config;
use crate::natives::lang::{activity, throwable};
use crate::recorder::warn;

known! {
    log_tag = "jdk/jfr/internal/LogTag" {
        fields {
            LEVEL: i32 = "tagSetLevel",
        }
    }
}

pub fn ticks(_: &Thread) -> i64 {
    activity::ticks()
}

pub fn nanos(_: &Thread) -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as i64
}

pub fn ticks_per_second(_: &Thread) -> i64 {
    1_000_000_000
}

pub fn ticks_per_nano(_: &Thread) -> f64 {
    1.0
}

pub fn process_id(t: &Thread) -> JResult<Obj<'_>> {
    text::new_string(t, &std::process::id().to_string())
}

pub fn is_contained(_: &Thread) -> bool {
    config().settings.is_contained
}

pub fn host_memory(_: &Thread) -> i64 {
    let machine = rustix::system::sysinfo();
    machine.totalram as i64 * i64::from(machine.mem_unit)
}

pub fn host_swap(_: &Thread) -> i64 {
    let machine = rustix::system::sysinfo();
    machine.totalswap as i64 * i64::from(machine.mem_unit)
}

/// The `LogLevel` of warnings. Nothing below it is logged.
const WARNING: i32 = 4;

pub fn choose_log_level(t: &Thread, tag: Obj, _id: i32) {
    log_tag::LEVEL.set(t, tag, WARNING);
}

pub fn log(t: &Thread, _tag: i32, level: i32, message: Option<Obj>) {
    if let Some(message) = message.filter(|_| level >= WARNING) {
        warn(text::to_string(t, message));
    }
}

pub fn log_event(t: &Thread, level: i32, lines: Obj, _is_system: bool) {
    for index in 0..lines.length() {
        log(t, 0, level, lines.ref_element(t, index));
    }
}

/// The JDK has logged the cause, and throws an error next. The program is worth more than its recording, so it goes on.
pub fn abort(_: &Thread, _message: Ignored) {}

pub fn report_uncaught(t: &Thread, _thread: Ignored, exception: Obj) {
    warn(format_args!("the dump at exit has failed: {}", throwable::describe(t, exception)));
}
