//! The threads that share a collection, and the pool through which they balance their work.
//!
//! They start only once a collection has shown itself to be large, and end with it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};

use crate::memory::KB;

/// The collector does not recurse, so a small stack will do.
const STACK: usize = 256 * KB;
/// A collection of fewer objects than this is over too soon to make up for starting threads.
const SERIAL_STEPS: usize = 100_000;
/// A busy worker checks this often whether another one is idle.
const STEPS_BETWEEN_SHARES: usize = 256;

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

    /// Runs `work` on each thread. If the system has none to spare, fewer do it.
    pub(super) fn run<R: Send>(self, work: impl Fn() -> R + Sync) -> Vec<R> {
        std::thread::scope(|scope| {
            let spawn = |_| {
                std::thread::Builder::new()
                    .name("Collector".into())
                    .stack_size(STACK)
                    .spawn_scoped(scope, &work)
                    .ok()
            };
            let helpers: Vec<_> = (1..self.threads).map_while(spawn).collect();
            let own = work();
            helpers
                .into_iter()
                .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .chain([own])
                .collect()
        })
    }

    /// Runs the tasks `0..tasks`. They begin in order, so a task may wait for an earlier one.
    pub(super) fn run_tasks(self, tasks: usize, task: impl Fn(usize) + Sync) {
        let next = AtomicUsize::new(0);
        Workers { threads: self.threads.min(tasks), ..self }.run(|| {
            loop {
                let index = next.fetch_add(1, Relaxed);
                if index >= tasks {
                    break;
                }
                task(index);
            }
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
                parking_lot::MutexGuard::unlocked(&mut state, || work(bundle));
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
        let counts = Workers::of(4).run(|| {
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
