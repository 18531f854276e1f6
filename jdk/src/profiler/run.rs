//! One profile, from its first sample to its last.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bromo_runtime::Thread;
use bromo_runtime::memory::KB;
use parking_lot::Mutex;

use super::collector::Collector;
use super::model::{Measure, Profile};
use crate::natives::lang::properties;
use crate::sampling::{self, Period, Sample, Subscription};

#[derive(Clone, Copy)]
pub enum Rate {
    /// For a program that may be over in a moment.
    High,
    /// For a process that is at work.
    Low,
}

pub struct Run {
    measure: Measure,
    start: Instant,
    subscription: Subscription,
    /// Its holder passes no safepoint.
    collector: Arc<Mutex<Collector>>,
}

impl Run {
    pub fn start(t: &Thread, measure: Measure, rate: Rate, keeps: fn(&Sample) -> bool) -> io::Result<Run> {
        let period = match (measure, rate) {
            (Measure::Processor, Rate::High) => Period::Processor(Duration::from_millis(1)),
            (Measure::Processor, Rate::Low) => Period::Processor(Duration::from_millis(5)),
            (Measure::Allocation, Rate::High) => Period::Allocation(128 * KB as u32),
            (Measure::Allocation, Rate::Low) => Period::Allocation(512 * KB as u32),
        };
        let collector = Arc::new(Mutex::new(Collector::default()));
        let shared = collector.clone();
        let subscription = sampling::subscribe(t, period, move |t, sample| {
            if keeps(sample) {
                shared.lock().add(t, sample);
            }
        })?;
        Ok(Run { measure, start: Instant::now(), subscription, collector })
    }

    /// All that has been sampled so far.
    pub fn profile(&self, t: &Thread) -> Profile {
        self.subscription.flush(t);
        let command = properties::get("sun.java.command").unwrap_or_default();
        // The arguments are left out, since they may be secret. A source file is the first one of its launcher.
        let mut words = command
            .split(' ')
            .skip_while(|word| word.starts_with("jdk.compiler/com.sun.tools.javac.launcher."));
        let program = words.next().unwrap_or_default().to_owned();
        let mut profile = self.collector.lock().profile(self.measure, program, self.start.elapsed());
        let lost = if self.measure == Measure::Processor { self.subscription.lost() } else { 0 };
        if lost > profile.samples / 100 {
            profile.remarks.push(format!("{lost} more samples could not be walked or kept."));
        }
        profile
    }

    pub fn end(self, t: &Thread) {
        self.subscription.end(t);
    }
}
