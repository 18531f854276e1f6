//! Threads that share a collection. They start only once it has shown itself to be large, and end with it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};

use crate::memory::KB;

/// They do not recurse.
const STACK: usize = 256 * KB;

#[derive(Clone, Copy, Debug)]
pub struct Gang {
    /// The collecting thread is one of them.
    pub threads: usize,
    /// How many steps, of about an object each, that one takes alone.
    pub patience: usize,
}

impl Gang {
    pub const ALONE: Gang = Gang::of(1);

    pub const fn of(threads: usize) -> Gang {
        Gang { threads, patience: if threads > 1 { 100_000 } else { usize::MAX } }
    }

    /// How many steps a worker takes between looks at the others.
    pub(super) fn stint(self) -> usize {
        self.patience.min(256)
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

    /// Does the tasks, beginning them in order.
    pub(super) fn share_out(self, tasks: usize, task: impl Fn(usize) + Sync) {
        let next = AtomicUsize::new(0);
        Gang { threads: self.threads.min(tasks), ..self }.run(|| {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|&index| index < tasks)
                .for_each(&task)
        });
    }
}

/// Work that begets work.
pub struct Pool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// A worker is waiting.
    is_wanted: AtomicBool,
}

struct State<T> {
    bundles: Vec<Vec<T>>,
    busy: usize,
    waiting: usize,
}

impl<T> Pool<T> {
    pub fn new(work: Vec<T>) -> Pool<T> {
        let state = Mutex::new(State { bundles: vec![work], busy: 0, waiting: 0 });
        Pool { state, changed: Condvar::new(), is_wanted: AtomicBool::new(false) }
    }

    /// Passes on bundles until nobody has any work left. `work` must finish or share each.
    pub fn serve(&self, mut work: impl FnMut(Vec<T>)) {
        let mut state = self.state.lock();
        loop {
            let bundle = state.bundles.pop();
            self.is_wanted
                .store(state.waiting + usize::from(bundle.is_none()) > state.bundles.len(), Relaxed);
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

    /// Gives away the older half of a stack, which tends to lead to the most, if somebody waits.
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
        let pool = Pool::new(vec![16]);
        let counts = Gang::of(4).run(|| {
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
