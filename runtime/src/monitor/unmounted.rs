//! Waiting for a monitor with no OS thread, as a virtual thread does.

#![expect(unsafe_code)]

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::monitor;
use crate::object::{Global, Obj, RawRef};
use crate::thread::{Control, Thread};

/// A place in a queue.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

/// With handles, one that has waited for long costs a pause nothing.
struct Waiter {
    ticket: Ticket,
    object: Global,
    thread: Global,
    awaits_notify: bool,
}

/// The unmounted waiters of one queue, by ascending ticket. There may be very many.
#[derive(Default)]
pub(super) struct Line {
    waiters: VecDeque<Waiter>,
    tickets: u64,
    /// How many are queued to enter.
    entering: usize,
}

impl Line {
    fn add(&mut self, t: &Thread, object: Obj, thread: Obj, awaits_notify: bool) -> Ticket {
        self.tickets += 1;
        if !awaits_notify {
            self.entering += 1;
        }
        let ticket = Ticket(self.tickets);
        self.waiters.push_back(Waiter {
            ticket,
            object: Global::new(t, object),
            thread: Global::new(t, thread),
            awaits_notify,
        });
        ticket
    }

    fn remove(&mut self, index: usize) -> Option<Waiter> {
        let waiter = self.waiters.remove(index)?;
        if !waiter.awaits_notify {
            self.entering -= 1;
        }
        Some(waiter)
    }

    pub fn first_entering(&self, object: RawRef) -> Option<usize> {
        let entering = self.waiters.iter().enumerate().filter(|(_, waiter)| !waiter.awaits_notify);
        entering
            .take(self.entering)
            .find(|(_, waiter)| waiter.object.raw_unchecked() == object)
            .map(|(index, _)| index)
    }

    /// Takes the next thread that is to try for the monitor.
    pub fn choose(&mut self, object: RawRef) -> Option<RawRef> {
        Some(self.remove(self.first_entering(object)?)?.thread.raw_unchecked())
    }

    /// Shows each thread that is notified.
    pub fn notify(&mut self, object: RawRef, count: usize, mut notified: impl FnMut(RawRef)) {
        for waiter in self
            .waiters
            .iter_mut()
            .filter(|waiter| waiter.object.raw_unchecked() == object && waiter.awaits_notify)
            .take(count)
        {
            waiter.awaits_notify = false;
            self.entering += 1;
            notified(waiter.thread.raw_unchecked());
        }
    }
}

/// The threads that have been chosen, and the one that waits to schedule them.
#[derive(Default)]
pub(super) struct Chosen(Mutex<(Vec<RawRef>, Option<Arc<Control>>)>);

impl Chosen {
    pub fn add(&self, thread: RawRef) {
        let scheduler = {
            let mut chosen = self.0.lock();
            chosen.0.push(thread);
            chosen.1.take()
        };
        if let Some(scheduler) = scheduler {
            scheduler.wake();
        }
    }

    pub fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.0.lock().0.iter_mut().for_each(visit);
    }
}

/// Takes a monitor for `thread`, without listing it, or else queues that thread.
pub fn acquire_or_queue(t: &Thread, object: Obj, thread: Obj) -> Result<(), Ticket> {
    while !monitor::spin_for(object) {
        if let Some(mut queue) = monitor::contend_for(t, object) {
            return Err(queue.unmounted.add(t, object, thread, false));
        }
    }
    monitor::restore_contention(t, object);
    Ok(())
}

/// Puts `thread` in the wait set of a monitor that it holds, and releases that.
pub fn wait(t: &Thread, object: Obj, thread: Obj) -> Ticket {
    let ticket = monitor::queue_for(t, object).unmounted.add(t, object, thread, true);
    monitor::release(t, object);
    ticket
}

/// Gives up a place, if it has not been called. Says whether it was still in the wait set.
pub fn withdraw(t: &Thread, object: Obj, ticket: Ticket) -> bool {
    let line = &mut monitor::queue_for(t, object).unmounted;
    let index = line.waiters.binary_search_by_key(&ticket, |waiter| waiter.ticket).ok();
    index.and_then(|index| line.remove(index)).is_some_and(|waiter| waiter.awaits_notify)
}

/// Waits until there are threads that should try for their monitors again. One thread may do this.
pub fn take_chosen(t: &Thread) -> Vec<Obj<'_>> {
    let chosen = &t.runtime().wait_queues.chosen.0;
    let has_any = || {
        let mut chosen = chosen.lock();
        chosen.1 = chosen.0.is_empty().then(|| t.control().clone());
        !chosen.0.is_empty()
    };
    t.wait_for(None, has_any, || false);
    t.hold_if_suspended();
    let threads = std::mem::take(&mut chosen.lock().0);
    // SAFETY: the list was a root until now, and making a handle starts no collection.
    threads.into_iter().filter_map(|thread| unsafe { t.handle_unchecked(thread) }).collect()
}
