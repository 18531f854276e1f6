//! The arrays that a thread keeps from moving, because C code has their address.

use std::cell::RefCell;

use super::Thread;
use crate::memory::Address;
use crate::object::raw::ELEMENTS_OFFSET;
use crate::object::{Layout, Obj, RawRef};

/// An array is listed once for each pin.
#[derive(Default)]
pub struct PinList(RefCell<Vec<RawRef>>);

impl PinList {
    pub(super) fn visit(&self, visit: &mut dyn FnMut(&mut RawRef)) {
        self.0.borrow_mut().iter_mut().for_each(visit);
    }
}

impl Thread {
    /// Gives the address of the elements of an array of primitives. The array lives and stays there until this
    /// thread unpins it or ends. All else is collected and moved as ever.
    pub fn pin_array(&self, array: Obj) -> Address {
        assert!(array.shape().layout == Layout::Primitives);
        self.pins.0.borrow_mut().push(array.raw_unchecked());
        array.raw_unchecked().address() + ELEMENTS_OFFSET
    }

    /// Takes back one pin of the array, if this thread has any.
    pub fn unpin_array(&self, array: Obj) {
        let mut pins = self.pins.0.borrow_mut();
        if let Some(index) = pins.iter().rposition(|&pinned| pinned == array.raw_unchecked()) {
            pins.swap_remove(index);
        }
    }
}
