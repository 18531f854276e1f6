//! Samples of processor time and of allocation.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bromo_runtime::memory::{KB, MB};
use bromo_runtime::{ClassRef, Thread};
use parking_lot::{Mutex, MutexGuard};

use crate::bind::known::thread;
use crate::natives::lang::activity::{Ticks, ticks_at};
use crate::recorder::constants::{Value, fields};
use crate::recorder::settings::Kind;
use crate::recorder::state::LOCAL;
use crate::recorder::traces::{Frame, FrameType, Trace};
use crate::recorder::{Recorder, recorder, warn};
use crate::sampling::{self, Period, Sample, SampledFrame, State, Subscription, Tier, Weight};

/// The mean distance between allocation samples, in bytes. It follows the program, so that about as many are taken as the throttle lets pass.
const FIRST_DISTANCE: u32 = 256 * KB as u32;
const LEAST_DISTANCE: u32 = 16 * KB as u32;
const MOST_DISTANCE: u32 = 256 * MB as u32;
/// The distance is reviewed only once a second. In between it doubles each time that the throttle has refused so many.
const MOST_REFUSED: u64 = 16;

const SECOND: Ticks = 1_000_000_000;

#[derive(Default)]
pub struct Samplers {
    subscriptions: Mutex<Subscriptions>,
    /// The least mean time between allocation events.
    spacing: AtomicI64,
    /// When the next is due by that. It may come up to a second earlier.
    due: AtomicI64,
    /// The bytes that were sampled since the distance was last reviewed.
    allocated: AtomicU64,
    /// The samples that the throttle has refused since then.
    refused: AtomicU64,
    /// How often the sampling of allocations has begun.
    runs: AtomicU64,
}

#[derive(Default)]
struct Subscriptions {
    is_forbidden: bool,
    /// For Java code and for native methods.
    processor: [Option<Subscription>; 2],
    allocation: Option<Subscription>,
    /// `None` is no limit.
    allocations_per_second: Option<f64>,
    reviewed: Option<Instant>,
}

fn subscribe(
    t: &Thread,
    period: Period,
    take: impl Fn(&Thread, &Sample) + Send + Sync + 'static,
) -> Option<Subscription> {
    sampling::subscribe(t, period, take)
        .map_err(|error| warn(format_args!("no samples are taken: {error}")))
        .ok()
}

fn end(t: &Thread, subscription: &mut Option<Subscription>) {
    if let Some(subscription) = subscription.take() {
        subscription.end(t);
    }
}

fn frame(sampled: &SampledFrame) -> Frame {
    let kind = match sampled.tier() {
        Tier::Interpreted => FrameType::Interpreted,
        Tier::Baseline | Tier::Optimized => FrameType::Compiled,
        Tier::Inlined => FrameType::Inlined,
        Tier::Native => FrameType::Native,
    };
    Frame { method: sampled.method(), body: sampled.code(), bci: sampled.bci(), kind }
}

/// The VM's work counts for the method that has asked for it.
fn kind_of(sample: &Sample) -> Kind {
    match sample.state {
        State::Native => Kind::NativeMethodSample,
        State::Vm if sample.frames[0].tier() == Tier::Native => Kind::NativeMethodSample,
        State::Java | State::Vm => Kind::ExecutionSample,
    }
}

impl Recorder {
    fn subscriptions(&self, t: &Thread) -> MutexGuard<'_, Subscriptions> {
        t.blocking(|| self.events.samplers.subscriptions.lock())
    }

    pub(in crate::recorder) fn allow_sampling(&self, t: &Thread, is_allowed: bool) {
        self.subscriptions(t).is_forbidden = !is_allowed;
    }

    pub(in crate::recorder) fn set_sampling_period(&self, t: &Thread, kind: Kind, period: Duration) {
        let subscriptions = &mut *self.subscriptions(t);
        let current = &mut subscriptions.processor[usize::from(kind == Kind::NativeMethodSample)];
        if current.as_ref().is_some_and(|former| former.period() == Period::Processor(period)) {
            return;
        }
        end(t, current);
        if !period.is_zero() && !subscriptions.is_forbidden {
            let take =
                move |t: &Thread, sample: &Sample| recorder().report_processor(t, kind, period, sample);
            *current = subscribe(t, Period::Processor(period), take);
        }
    }

    pub(in crate::recorder) fn throttle_allocation_samples(&self, t: &Thread, per_second: Option<f64>) {
        // The conversion saturates, so a rate of zero lets nothing pass.
        let spacing = per_second.map_or(0, |rate| (SECOND as f64 / rate) as Ticks);
        if self.events.samplers.spacing.swap(spacing, Relaxed) != spacing {
            self.events.samplers.due.store(0, Relaxed);
        }
        self.subscriptions(t).allocations_per_second = per_second;
        self.adapt_sampling(t);
    }

    /// Begins or ends the sampling of allocations, or changes its distance.
    pub(in crate::recorder) fn adapt_sampling(&self, t: &Thread) {
        let subscriptions = &mut *self.subscriptions(t);
        let rate = subscriptions.allocations_per_second;
        if !self.settings.is_enabled(Kind::ObjectAllocationSample) || rate == Some(0.0) {
            return end(t, &mut subscriptions.allocation);
        }
        let time = subscriptions.reviewed.map_or(0.0, |reviewed| reviewed.elapsed().as_secs_f64());
        let current = match subscriptions.allocation.as_ref().map(Subscription::period) {
            Some(Period::Allocation(distance)) => Some(distance),
            _ => None,
        };
        if current.is_some() && time < 0.5 {
            return;
        }
        if current.is_none() {
            self.events.samplers.runs.fetch_add(1, Relaxed);
        }
        subscriptions.reviewed = Some(Instant::now());
        self.events.samplers.refused.store(0, Relaxed);
        let allocated = self.events.samplers.allocated.swap(0, Relaxed) as f64;
        let distance = match (current, rate) {
            (Some(current), Some(rate)) => {
                let fitting =
                    ((allocated / time / rate) as u32).max(current / 8).clamp(LEAST_DISTANCE, MOST_DISTANCE);
                if (current / 2..=current + current / 4).contains(&fitting) { current } else { fitting }
            }
            _ => FIRST_DISTANCE,
        };
        if Some(distance) != current {
            end(t, &mut subscriptions.allocation);
            let take = |t: &Thread, sample: &Sample| {
                if let Weight::Allocation { class, bytes, .. } = sample.weight {
                    recorder().report_allocation(t, sample, class, bytes);
                }
            };
            subscriptions.allocation = subscribe(t, Period::Allocation(distance), take);
        }
    }

    pub(in crate::recorder) fn flush_samples(&self, t: &Thread) {
        for subscription in self.subscriptions(t).processor.iter().flatten() {
            subscription.flush(t);
        }
    }

    pub(in crate::recorder) fn stop_sampling(&self, t: &Thread) {
        let subscriptions = &mut *self.subscriptions(t);
        for subscription in &mut subscriptions.processor {
            end(t, subscription);
        }
        end(t, &mut subscriptions.allocation);
    }

    fn trace_of(&self, sample: &Sample) -> Trace {
        let mut trace = Trace::of(sample.frames.iter().map(frame), self.settings.stack_depth.get());
        trace.is_truncated |= sample.is_truncated;
        trace
    }

    /// Readers count events, so there is one for each period that a sample stands for. The kernel's timers come late on a
    /// busy machine, and never more often than its ticks.
    fn report_processor(&self, t: &Thread, kind: Kind, period: Duration, sample: &Sample) {
        let thread =
            sample.thread.filter(|&thread| kind_of(sample) == kind && !thread::IS_EXCLUDED.get(t, thread));
        let (Some(thread), Weight::Processor(time)) = (thread, sample.weight) else { return };
        let trace = self.trace_of(sample);
        for _ in 0..time.div_duration_f64(period).round() as u64 {
            if let Some(event) = self.at(kind, ticks_at(sample.time)) {
                event.commit(&fields![
                    "sampledThread": Value::Thread(t, thread),
                    "stackTrace": &trace,
                    "state": "STATE_RUNNABLE",
                ]);
            }
        }
    }

    /// What the throttle leaves out adds to the weight of the thread's next event, but not to one of a later recording.
    fn report_allocation(&self, t: &Thread, sample: &Sample, class: ClassRef, bytes: u64) {
        let (samplers, now) = (&self.events.samplers, ticks_at(sample.time));
        samplers.allocated.fetch_add(bytes, Relaxed);
        let (run, (earlier_run, unreported)) =
            (samplers.runs.load(Relaxed), LOCAL.with(|local| local.unreported_bytes.take()));
        let weight = bytes + if earlier_run == run { unreported } else { 0 };
        let spacing = samplers.spacing.load(Relaxed);
        let admit = |due: Ticks| (due <= now + SECOND).then(|| due.max(now).saturating_add(spacing));
        if samplers.due.fetch_update(Relaxed, Relaxed, admit).is_err() {
            if (samplers.refused.fetch_add(1, Relaxed) + 1).is_multiple_of(MOST_REFUSED) {
                sample.double_distance(MOST_DISTANCE);
            }
            return LOCAL.with(|local| local.unreported_bytes.set((run, weight)));
        }
        if let Some(event) = self.at(Kind::ObjectAllocationSample, now) {
            let trace = event.has_trace.then(|| self.trace_of(sample));
            event
                .on(t)
                .commit(&fields!["stackTrace": trace.as_ref(), "objectClass": class, "weight": weight]);
        }
    }
}
