//! The arrays that a thread keeps from moving, because C code has their address.

use std::cell::RefCell;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use crate::Thread;
use crate::memory::Address;
use crate::object::raw::ELEMENTS_OFFSET;
use crate::object::{Layout, Obj, RawRef};
use crate::thread::stop_the_world;

/// How long other threads are given to unpin their arrays. One may be waiting, in C, for the thread that needs the room.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(2);

/// An array is listed once for each pin.
#[derive(Default)]
pub(crate) struct PinList(RefCell<Vec<RawRef>>);

impl PinList {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.0.borrow_mut().iter_mut().for_each(visit);
    }
}

/// Gives the address of the elements of an array of primitives. The array lives and stays there until this
/// thread unpins it or ends. All else is collected and moved as ever. This may wait for a collection.
pub fn pin_array(t: &Thread, array: Obj) -> Address {
    assert!(array.shape().layout == Layout::Primitives);
    while t.runtime().threads.waiting_for_pins.load(SeqCst) > 0 && t.pins.0.borrow().is_empty() {
        t.blocking(|| std::thread::sleep(PAUSE));
    }
    t.pins.0.borrow_mut().push(array.raw_unchecked());
    array.raw_unchecked().address() + ELEMENTS_OFFSET
}

/// Runs `attempt`, which collects. If that fails only for pinned arrays, it is run again once those are released.
/// No thread opens a critical section meanwhile.
pub(crate) fn outlasting_pins<R>(t: &Thread, attempt: impl Fn() -> Option<R>) -> Option<R> {
    let result = attempt();
    if result.is_some() || !t.runtime().heap().are_pins_in_the_way() {
        return result;
    }
    let (waiting, start) = (&t.runtime().threads.waiting_for_pins, Instant::now());
    let has_pins = |other: &Thread| !std::ptr::eq(other, t) && !other.pins.0.borrow().is_empty();
    waiting.fetch_add(1, SeqCst);
    while start.elapsed() < LONGEST_WAIT
        && stop_the_world(t, |world| world.threads().any(|other| has_pins(other.thread)))
    {
        t.blocking(|| std::thread::sleep(PAUSE));
    }
    let result = attempt();
    waiting.fetch_sub(1, SeqCst);
    result
}

/// Takes back one pin of the array, if this thread has any.
pub fn unpin_array(t: &Thread, array: Obj) {
    let mut pins = t.pins.0.borrow_mut();
    if let Some(index) = pins.iter().rposition(|&pinned| pinned == array.raw_unchecked()) {
        pins.swap_remove(index);
    }
}
