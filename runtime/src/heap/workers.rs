//! The threads that share a collection, and the pool through which they balance their work.
//!
//! They start only once a collection has shown itself to be large, and end when none has needed them for a while.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::memory::KB;

/// The collector does not recurse, so a small stack will do.
const STACK: usize = 256 * KB;
/// A collection of fewer objects than this is over too soon to make up for waking threads.
const SERIAL_STEPS: usize = 20_000;
/// A busy worker checks this often whether another one is idle.
const STEPS_BETWEEN_SHARES: usize = 256;
/// A worker ends when it has had no job for so long.
const LINGER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct Workers {
    /// The collecting thread is one of them.
    pub threads: usize,
    /// How many steps, of about an object each, the collecting thread takes before it starts the others.
    pub serial_steps: usize,
}

impl Workers {
    pub const ALONE: Workers = Workers::of(1);

    pub const fn of(threads: usize) -> Workers {
        Workers { threads, serial_steps: if threads > 1 { SERIAL_STEPS } else { usize::MAX } }
    }

    pub(super) fn steps_between_shares(self) -> usize {
        self.serial_steps.min(STEPS_BETWEEN_SHARES)
    }
}

fn own_processor_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills in `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

type Job = &'static (dyn Fn() + Sync);

#[derive(Default)]
struct Shift {
    job: Option<Job>,
    /// How many more threads may join in it.
    places: usize,
    working: usize,
    threads: usize,
    /// The processor time that they have spent on jobs.
    time: Duration,
}

#[derive(Default)]
struct Board {
    shift: Mutex<Shift>,
    posted: Condvar,
    left: Condvar,
}

impl Board {
    fn serve(&self) {
        let mut shift = self.shift.lock();
        loop {
            if let Some(job) = shift.job.filter(|_| shift.places > 0) {
                shift.places -= 1;
                shift.working += 1;
                let start = own_processor_time();
                // The others would wait for its share for ever.
                MutexGuard::unlocked(&mut shift, || {
                    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|_| std::process::abort())
                });
                shift.time += own_processor_time() - start;
                shift.working -= 1;
                self.left.notify_one();
            } else if self.posted.wait_for(&mut shift, LINGER).timed_out() {
                shift.threads -= 1;
                return;
            }
        }
    }
}

/// Takes a job down, and waits for those that have joined in it.
struct Posting<'a>(&'a Board);

impl Drop for Posting<'_> {
    fn drop(&mut self) {
        let mut shift = self.0.shift.lock();
        shift.job = None;
        self.0.left.wait_while(&mut shift, |shift| shift.working > 0);
    }
}

pub struct Crew {
    pub workers: Workers,
    board: Arc<Board>,
}

impl Crew {
    pub fn of(workers: Workers) -> Crew {
        Crew { workers, board: Arc::default() }
    }

    /// Of this thread, and of the others' jobs.
    pub fn processor_time(&self) -> Duration {
        own_processor_time() + self.board.shift.lock().time
    }

    /// Runs `work` on this thread, and on each other that comes before it has ended here.
    pub fn run<R: Send>(&mut self, work: impl Fn() -> R + Sync) -> Vec<R> {
        let results = Mutex::new(Vec::new());
        let job = || {
            let result = work();
            results.lock().push(result);
        };
        let posting = Posting(&self.board);
        {
            let mut shift = self.board.shift.lock();
            // SAFETY: the posting is dropped before what the job borrows, and no thread has the job after that.
            shift.job = Some(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Job>(&job) });
            shift.places = self.workers.threads - 1;
            // If the system has no thread to spare, fewer do it.
            while shift.threads < shift.places && self.hire() {
                shift.threads += 1;
            }
        }
        self.board.posted.notify_all();
        job();
        drop(posting);
        results.into_inner()
    }

    fn hire(&self) -> bool {
        let board = self.board.clone();
        std::thread::Builder::new()
            .name("GC Worker".into())
            .stack_size(STACK)
            .spawn(move || board.serve())
            .is_ok()
    }

    /// Runs the tasks `0..tasks`, alone if they come to few `steps`. They begin in order, so a task may wait for an
    /// earlier one.
    pub fn run_tasks(&mut self, tasks: usize, steps: usize, task: impl Fn(usize) + Sync) {
        if steps <= self.workers.serial_steps {
            return (0..tasks).for_each(task);
        }
        let next = AtomicUsize::new(0);
        self.run(|| {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&index| index < tasks)
                .for_each(&task)
        });
    }
}

/// Work sharing for a traversal, in which doing a task can push more.
///
/// Each worker runs from a stack of its own, and puts half of it here when another is idle. The traversal is over when
/// the pool is empty and no worker is busy, since only a busy worker can add to it.
pub struct WorkPool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// More workers are idle than there are bundles.
    is_wanted: AtomicBool,
}

struct State<T> {
    bundles: Vec<Vec<T>>,
    busy: usize,
    waiting: usize,
}

impl<T> WorkPool<T> {
    pub fn new(work: Vec<T>) -> WorkPool<T> {
        let state = Mutex::new(State { bundles: vec![work], busy: 0, waiting: 0 });
        WorkPool { state, changed: Condvar::new(), is_wanted: AtomicBool::new(false) }
    }

    /// Passes on bundles until nobody has any work left. `work` must finish or share each.
    pub fn serve(&self, mut work: impl FnMut(Vec<T>)) {
        let mut state = self.state.lock();
        loop {
            let bundle = state.bundles.pop();
            let idle = if bundle.is_some() { state.waiting } else { state.waiting + 1 };
            self.is_wanted.store(idle > state.bundles.len(), Relaxed);
            if let Some(bundle) = bundle {
                state.busy += 1;
                MutexGuard::unlocked(&mut state, || work(bundle));
                state.busy -= 1;
            } else if state.busy == 0 {
                self.changed.notify_all();
                return;
            } else {
                state.waiting += 1;
                self.changed.wait(&mut state);
                state.waiting -= 1;
            }
        }
    }

    /// Gives away the older half of a stack, which tends to lead to the most work, if a worker is idle.
    #[inline]
    pub fn share(&self, stack: &mut Vec<T>) {
        if stack.len() >= 2 && self.is_wanted.load(Relaxed) {
            let bundle = stack.drain(..stack.len() / 2).collect();
            let mut state = self.state.lock();
            state.bundles.push(bundle);
            self.is_wanted.store(state.waiting > state.bundles.len(), Relaxed);
            self.changed.notify_one();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_node_of_a_tree_is_visited_once() {
        let pool = WorkPool::new(vec![16]);
        let counts = Crew::of(Workers::of(4)).run(|| {
            let mut count = 0;
            pool.serve(|mut stack| {
                while let Some(height) = stack.pop() {
                    count += 1;
                    stack.extend([height - 1; 2].into_iter().filter(|&height| height > 0));
                    pool.share(&mut stack);
                }
            });
            count
        });
        assert_eq!(counts.iter().sum::<u32>(), (1 << 16) - 1);
    }
}
