//! Samples of processor time and of allocation, for any number of subscribers. Nothing runs without one.
//!
//! Samples are taken at the shortest period that anyone wants. A subscriber with a longer one gets a random part of them,
//! so that no rhythm of the program's can fall in with it.

pub mod allocation;
mod processor;
mod state;

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub use bromo_runtime::stack::sample::{MAX_DEPTH, SampledFrame, State, Tier};
use bromo_runtime::{ClassRef, Obj, Thread};
use parking_lot::{Mutex, RwLock};
use state::STATE;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Period {
    /// Of one thread's processor time.
    Processor(Duration),
    /// The mean number of bytes that one thread allocates between two samples.
    Allocation(u32),
}

/// Its objects, methods and classes are valid only while the subscriber is called.
pub struct Sample<'s> {
    /// What `Thread.currentThread()` gave, so perhaps a virtual thread.
    pub thread: Option<Obj<'s>>,
    pub time: Instant,
    pub state: State,
    /// Newest first, hidden ones too, and at least one. Those of a carrier are left out.
    pub frames: &'s [SampledFrame],
    /// The oldest frames were cut off.
    pub is_truncated: bool,
    pub weight: Weight,
    subscriber: &'s Subscriber,
}

impl Sample<'_> {
    /// Doubles the subscriber's distance between allocation samples, up to `most`. That needs no other thread.
    pub fn double_distance(&self, most: u32) {
        let doubled = |distance: u32| Some(distance.saturating_mul(2).min(most));
        let _always = self.subscriber.distance.fetch_update(Relaxed, Relaxed, doubled);
        allocation::follow(&STATE.subscribers.all.read_recursive());
    }
}

/// What a sample stands for. The sum of all is an unbiased estimate.
#[derive(Clone, Copy)]
pub enum Weight {
    /// It is more than the period if that is shorter than the kernel's tick.
    Processor(Duration),
    Allocation {
        class: ClassRef,
        bytes: u64,
    },
}

type Receive = dyn Fn(&Thread, &Sample) + Send + Sync;

struct Subscriber {
    /// As it was asked for.
    first_period: Period,
    /// The present one, for allocation.
    distance: AtomicU32,
    receive: Box<Receive>,
}

impl Subscriber {
    fn period(&self) -> Period {
        match self.first_period {
            Period::Allocation(_) => Period::Allocation(self.distance.load(Relaxed)),
            processor => processor,
        }
    }
}

struct Subscribers {
    /// Read while subscribers are called. A reader never waits for a writer that is only waiting itself.
    all: RwLock<Vec<Arc<Subscriber>>>,
    /// Held from a change of the list until the periods follow it.
    changing: Mutex<()>,
}

impl Subscribers {
    const fn new() -> Subscribers {
        Subscribers { all: RwLock::new(Vec::new()), changing: Mutex::new(()) }
    }

    fn for_each(&self, visit: impl FnMut(&Arc<Subscriber>)) {
        self.all.read_recursive().iter().for_each(visit);
    }

    fn change(&self, t: &Thread, change: impl FnOnce(&mut Vec<Arc<Subscriber>>)) -> io::Result<()> {
        let _changing = t.blocking(|| self.changing.lock());
        let shortest = t.blocking(|| {
            let mut all = self.all.write();
            change(&mut all);
            allocation::follow(&all);
            let times = all.iter().filter_map(|subscriber| match subscriber.period() {
                Period::Processor(time) => Some(time),
                Period::Allocation(_) => None,
            });
            times.min()
        });
        processor::set_period(t, shortest)
    }
}

#[must_use = "samples are taken until it is ended"]
pub struct Subscription {
    subscriber: Arc<Subscriber>,
    lost_before: u64,
    runtime: &'static bromo_runtime::Runtime,
}

/// Processor samples come on a hidden thread, or on one that flushes, and allocation samples on the thread that has
/// allocated. So calls may overlap.
///
/// `receive` may read the heap. It must not run Java code, make objects, or use a subscription, and may take only such
/// locks as nobody holds across a safepoint.
pub fn subscribe(
    t: &Thread,
    period: Period,
    receive: impl Fn(&Thread, &Sample) + Send + Sync + 'static,
) -> io::Result<Subscription> {
    // What was taken before is not for this one.
    processor::deliver(t);
    let distance = AtomicU32::new(if let Period::Allocation(mean) = period { mean } else { 0 });
    let subscriber = Arc::new(Subscriber { first_period: period, distance, receive: Box::new(receive) });
    let subscription =
        Subscription { subscriber, lost_before: processor::lost(t.runtime()), runtime: t.runtime() };
    match STATE.subscribers.change(t, |all| all.push(subscription.subscriber.clone())) {
        Ok(()) => Ok(subscription),
        Err(error) => {
            subscription.end(t);
            Err(error)
        }
    }
}

impl Subscription {
    pub fn period(&self) -> Period {
        self.subscriber.period()
    }

    /// Delivers all that has been taken so far.
    pub fn flush(&self, t: &Thread) {
        processor::deliver(t);
    }

    /// How many processor samples could not be walked or kept since it began, at the period at which they were taken.
    pub fn lost(&self) -> u64 {
        processor::lost(self.runtime) - self.lost_before
    }

    /// Flushes. The subscriber is not called once this returns.
    pub fn end(self, t: &Thread) {
        self.flush(t);
        let remove =
            |all: &mut Vec<Arc<Subscriber>>| all.retain(|other| !Arc::ptr_eq(other, &self.subscriber));
        if let Err(error) = STATE.subscribers.change(t, remove) {
            bromo_runtime::complain!("bromo: warning: {error}");
        }
    }
}

/// True with this probability.
fn by_chance(probability: f64) -> bool {
    // Each state has keys of its own, so its hash of nothing is a random number.
    probability >= 1.0 || (RandomState::new().hash_one(()) as f64) < probability * u64::MAX as f64
}
