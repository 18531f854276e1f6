//! Samples of processor time, on their way from the signal handlers' queue to the subscribers.

use std::io;
use std::time::Duration;

use bromo_runtime::memory::KB;
use bromo_runtime::stack::sample::{Queue, Taken};
use bromo_runtime::{Runtime, Thread};
use parking_lot::Mutex;

use super::state::STATE;
use super::{Period, Sample, Weight, by_chance};
use crate::os::sample_timers;
use crate::os::thread::{DEFAULT_STACK, os_thread};

/// Samples gather for so long after the first, so that the reader wakes seldom.
const DELAY: Duration = Duration::from_millis(20);

pub(super) struct Clock(Mutex<Running>);

struct Running {
    period: Option<Duration>,
    has_reader: bool,
}

impl Clock {
    pub const fn new() -> Clock {
        Clock(Mutex::new(Running { period: None, has_reader: false }))
    }
}

pub(super) fn set_period(t: &Thread, period: Option<Duration>) -> io::Result<()> {
    let mut running = t.blocking(|| STATE.clock.0.lock());
    if std::mem::replace(&mut running.period, period) == period {
        return Ok(());
    }
    let Some(period) = period else {
        sample_timers::stop();
        return Ok(());
    };
    let runtime = t.runtime();
    let queue = runtime.open_samples()?;
    if !running.has_reader {
        let reader = os_thread(DEFAULT_STACK).name("bromo sampler".into());
        t.blocking(|| reader.spawn(move || read(runtime, queue)))?;
        running.has_reader = true;
    }
    sample_timers::start(t, period)
}

/// It has no object, so Java code does not see it. Only a sample wakes it.
fn read(runtime: &'static Runtime, queue: &Queue) {
    let t = match Thread::attach(runtime, 4 * KB, queue.reader().clone()) {
        Ok(t) => t,
        Err(error) => return bromo_runtime::complain!("bromo: warning: samples have no reader: {error}"),
    };
    loop {
        t.wait_for(None, || queue.has_samples(), || false);
        t.blocking(|| std::thread::sleep(DELAY));
        deliver(&t);
    }
}

pub(super) fn lost(runtime: &Runtime) -> u64 {
    runtime.samples().map_or(0, Queue::lost)
}

pub(super) fn deliver(t: &Thread) {
    let Some(queue) = t.runtime().samples() else { return };
    queue.drain(t, |t, &Taken { thread, time, weight, state, frames, is_truncated }| {
        STATE.subscribers.for_each(|subscriber| {
            if let Period::Processor(period) = subscriber.period()
                && by_chance(weight.div_duration_f64(period))
            {
                let weight = Weight::Processor(weight.max(period));
                (subscriber.receive)(
                    t,
                    &Sample { thread, time, state, frames, is_truncated, weight, subscriber },
                );
            }
        });
    });
}
