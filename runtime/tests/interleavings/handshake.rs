//! A model of `thread/safepoint.rs`, function by function. One thread stops the world, while another dirties cards with
//! the real barrier, polls and blocks. Both ask for a poll through the same word.

use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use loom::sync::Mutex;
use loom::sync::atomic::{AtomicU64, fence};

use crate::atomic::{self, AtomicUsize, declare};
use crate::heap::barrier::Barrier;
use crate::heap::tables::filter;
use crate::heap::{self, OLD, YOUNG, mutator, slots};
use crate::memory::Address;
use crate::{Explored, explore};

const POLL: Address = Address(3 << 20);
const STACK_LIMIT: u64 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// The poll word is put back after the look at `stopping`.
    LateReset,
    /// Stores only release, so that a later load can pass them.
    WeakOrder,
    /// `safepoint` puts the word back and forgets the cards.
    CardsForgotten,
}

struct World {
    fault: Option<Fault>,
    members: Mutex<()>,
    stopping: AtomicU64,
    running: AtomicU64,
    poll: Rc<AtomicU64>,
    /// Each use adds one, with nothing to order it but the handshake.
    heap: AtomicU64,
    /// The model's own: the request has been made.
    has_asked: AtomicU64,
}

impl World {
    /// `loom` takes a sequentially consistent access for one that only acquires and releases, but knows such fences.
    fn store_in_order(&self, word: &AtomicU64, value: u64) {
        word.store(value, Release);
        if self.fault != Some(Fault::WeakOrder) {
            fence(SeqCst);
        }
    }

    fn use_heap(&self) {
        self.heap.store(self.heap.load(Relaxed) + 1, Relaxed);
    }

    fn is_stopping(&self) -> bool {
        self.stopping.load(Acquire) != 0
    }

    fn needs_attention(&self) -> bool {
        self.poll.load(Relaxed) > STACK_LIMIT
    }

    fn stop_running(&self) {
        self.running.store(0, Release);
    }

    fn start_running(&self) {
        self.store_in_order(&self.running, 1);
        if self.is_stopping() {
            self.wait_for_the_world();
        }
    }

    fn wait_for_the_world(&self) {
        self.stop_running();
        let _members = self.members.lock().unwrap();
        self.store_in_order(&self.running, 1);
    }

    fn stop_if_asked(&self) {
        if self.fault != Some(Fault::LateReset) {
            self.store_in_order(&self.poll, STACK_LIMIT);
        }
        if self.is_stopping() {
            self.wait_for_the_world();
        }
        if self.fault == Some(Fault::LateReset) {
            self.store_in_order(&self.poll, STACK_LIMIT);
        }
    }

    fn safepoint(&self, barrier: &Barrier) {
        self.stop_if_asked();
        if barrier.has_to_report() && self.fault != Some(Fault::CardsForgotten) {
            self.poll.store(u64::MAX, Relaxed);
        }
    }

    fn poll(&self, barrier: &Barrier) {
        if self.needs_attention() {
            self.stop_if_asked();
            barrier.take_dirtied();
        }
    }

    fn stop_the_world(&self) {
        let _members = self.members.lock().unwrap();
        self.store_in_order(&self.stopping, 1);
        self.store_in_order(&self.poll, u64::MAX);
        self.has_asked.store(1, Release);
        while self.running.load(Acquire) != 0 {
            loom::thread::yield_now();
        }
        self.use_heap();
        self.store_in_order(&self.stopping, 0);
    }

    /// Says whether every request has been heard, or is still in the poll word.
    fn run(&self, barrier: &Barrier, blocks: bool) -> bool {
        // SAFETY: the word and the slot are declared, and the count is a field of the barrier that only this thread uses.
        unsafe {
            barrier.report_through(AtomicUsize::from_ptr(POLL.as_ptr()));
            (Address::of(barrier) + Barrier::CARDS_LEFT).write(0i32);
            barrier.store(slots(OLD[0])[0], YOUNG[0]);
        }
        assert!(barrier.has_to_report());
        if blocks {
            self.stop_running();
            self.start_running();
        } else {
            self.safepoint(barrier);
        }
        self.use_heap();
        self.poll(barrier);
        self.use_heap();
        let stop_is_lost = self.has_asked.load(Acquire) != 0 && self.is_stopping() && !self.needs_attention();
        self.stop_running();
        !stop_is_lost && !barrier.has_to_report()
    }
}

fn stop_a_thread(blocks: bool, fault: Option<Fault>) -> Explored {
    explore(4, move || {
        let tables = heap::start(0, filter::NONE);
        declare(POLL, STACK_LIMIT);
        let world = Rc::new(World {
            fault,
            members: Mutex::new(()),
            stopping: AtomicU64::new(0),
            running: AtomicU64::new(1),
            poll: atomic::word(POLL),
            heap: AtomicU64::new(0),
            has_asked: AtomicU64::new(0),
        });
        let shared = world.clone();
        let thread = mutator(tables, move |barrier| shared.run(barrier, blocks));
        world.stop_the_world();
        thread.join().unwrap() && world.heap.load(Relaxed) == 3
    })
}

#[test]
fn no_request_is_lost_and_no_thread_runs_in_a_pause() {
    for (blocks, runs) in [(false, 400), (true, 1_600)] {
        stop_a_thread(blocks, None).assert_sound(runs);
    }
}

#[test]
fn a_late_reset_of_the_poll_word_is_caught() {
    stop_a_thread(false, Some(Fault::LateReset)).assert_caught();
}

#[test]
fn a_weaker_order_is_caught() {
    for blocks in [false, true] {
        stop_a_thread(blocks, Some(Fault::WeakOrder)).assert_caught();
    }
}

#[test]
fn a_stop_that_forgets_the_cards_is_caught() {
    stop_a_thread(false, Some(Fault::CardsForgotten)).assert_caught();
}
