//! The counters and switches that the libraries ask for by number.

#![expect(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bromo_runtime::{Exception, JResult, Obj, Thread, Thrown, throw};

use super::state::STATE;
use super::{commands, memory, options, threads};
use crate::bind::env::{JObject, resolve};
use crate::bind::unsupported;
use crate::config::{Verbose, config};
use crate::natives::lang::lifecycle;
use crate::sharing::ahead;

/// What the beans say is being measured.
pub(crate) struct Switches {
    times_contention: AtomicBool,
    times_processor: AtomicBool,
    counts_allocation: AtomicBool,
}

impl Switches {
    pub const fn new() -> Switches {
        Switches {
            times_contention: AtomicBool::new(false),
            times_processor: AtomicBool::new(true),
            counts_allocation: AtomicBool::new(true),
        }
    }
}

pub fn times_contention() -> bool {
    STATE.switches.times_contention.load(Relaxed)
}

pub fn millis(time: Duration) -> i64 {
    time.as_millis() as i64
}

/// In milliseconds.
pub fn uptime_at(time: Instant) -> i64 {
    millis(config().start.uptime_at(time))
}

/// In milliseconds since the epoch.
pub fn date_at(time: Instant) -> i64 {
    millis(config().start.date_at(time))
}

const CLASSES_LOADED: i32 = 1;
const CLASSES_UNLOADED: i32 = 2;
const THREADS_STARTED: i32 = 3;
const THREADS_LIVE: i32 = 4;
const THREADS_PEAK: i32 = 5;
const THREADS_DAEMON: i32 = 6;
const START_DATE: i32 = 7;
const COMPILATION_TIME: i32 = 8;
const COLLECTION_TIME: i32 = 9;
const COLLECTION_COUNT: i32 = 10;
const UPTIME: i32 = 11;
const OPTION_COUNT: i32 = 104;
const PROCESS_ID: i32 = 201;
const EXTRA_COLLECTION_ATTRIBUTES: i32 = 401;

pub fn number(t: &Thread, collector: Option<Obj>, attribute: i32) -> JResult<i64> {
    let runtime = t.runtime();
    let total = || memory::total(t, collector.ok_or_else(|| throw::null_pointer(t))?);
    Ok(match attribute {
        CLASSES_LOADED => {
            ahead::end();
            runtime.ever_loaded_class_count() as i64
        }
        CLASSES_UNLOADED => runtime.unloaded_class_count() as i64,
        THREADS_STARTED => lifecycle::counts().started as i64,
        THREADS_LIVE => lifecycle::counts().live as i64,
        THREADS_PEAK => lifecycle::counts().peak as i64,
        THREADS_DAEMON => lifecycle::counts().daemons as i64,
        START_DATE => date_at(config().start.instant()),
        COMPILATION_TIME => runtime.compiler().map_or(0, |compiler| millis(compiler.time())),
        COLLECTION_TIME => millis(total()?.time),
        COLLECTION_COUNT => total()?.count as i64,
        UPTIME => uptime_at(Instant::now()),
        OPTION_COUNT => options::count() as i64,
        PROCESS_ID => std::process::id().into(),
        EXTRA_COLLECTION_ATTRIBUTES => memory::EXTRA_ATTRIBUTES.into(),
        // The rest describe HotSpot's insides, for beans that no module exports. This means "not available".
        _ => -1,
    })
}

const VERBOSE_GC: i32 = 21;
const VERBOSE_CLASS: i32 = 22;
const CONTENTION_TIMES: i32 = 23;
const PROCESSOR_TIMES: i32 = 24;
const ALLOCATED_BYTES: i32 = 25;

fn unknown(t: &Thread, number: i32) -> Thrown {
    throw::new(t, Exception::Internal, format!("Bromo has no management attribute {number}"))
}

fn changeable(attribute: i32) -> Option<&'static AtomicBool> {
    match attribute {
        CONTENTION_TIMES => Some(&STATE.switches.times_contention),
        PROCESSOR_TIMES => Some(&STATE.switches.times_processor),
        ALLOCATED_BYTES => Some(&STATE.switches.counts_allocation),
        _ => None,
    }
}

pub fn switch(t: &Thread, attribute: i32) -> JResult<bool> {
    match attribute {
        VERBOSE_GC => Ok(config().logs().is_verbose(Verbose::Gc)),
        VERBOSE_CLASS => Ok(config().logs().is_verbose(Verbose::Class)),
        _ => changeable(attribute).map(|switch| switch.load(Relaxed)).ok_or_else(|| unknown(t, attribute)),
    }
}

/// Returns the former value.
pub fn set_switch(t: &Thread, attribute: i32, on: bool) -> JResult<bool> {
    if let Some(switch) = changeable(attribute) {
        return Ok(switch.swap(on, Relaxed));
    }
    let former = switch(t, attribute)?;
    let topic = if attribute == VERBOSE_GC { Verbose::Gc } else { Verbose::Class };
    commands::set_verbose(t, topic, on).map_err(|why| unsupported(t, &format!("setVerbose here: {why}")))?;
    Ok(former)
}

const PEAK_THREADS: i32 = 801;
const DELAY_TIMES: i32 = 803;
const PEAK_USAGE: i32 = 805;

/// `subject` is a `jvalue`.
pub fn reset(t: &Thread, subject: i64, statistic: i32) -> JResult<bool> {
    match statistic {
        PEAK_THREADS => lifecycle::reset_peak(),
        DELAY_TIMES => threads::reset_delay_times(t, subject),
        PEAK_USAGE => {
            // SAFETY: for this statistic the library passes a reference to the pool.
            let pool = unsafe { resolve(t, subject as JObject) };
            memory::reset_peak(t, pool.ok_or_else(|| throw::null_pointer(t))?)?;
        }
        _ => return Err(unknown(t, statistic)),
    }
    Ok(true)
}
