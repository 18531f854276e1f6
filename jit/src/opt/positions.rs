//! The calls at which methods have been inlined.

#![expect(unsafe_code)]

use bromo_runtime::code::InsnIndex;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Position;
use rustc_hash::FxHashMap;

use crate::lock::Mutex;

/// They are shared by all code, and last as their bodies do.
#[derive(Default)]
pub struct Positions(Mutex<FxHashMap<(Address, InsnIndex, Address), &'static Position>>);

impl Positions {
    pub fn keep(&self, position: Position) -> &'static Position {
        let key = (
            Address::of(position.code),
            position.index,
            position.caller.map_or(Address::NULL, |at| Address::of(at)),
        );
        self.0.lock().entry(key).or_insert_with(|| Box::leak(Box::new(position)))
    }

    /// # Safety
    /// All code that has inlined from a dead class must have been freed.
    pub unsafe fn forget_dead_classes(&self) {
        let is_dead = |position: &Position| {
            let mut chain = std::iter::successors(Some(position), |position| position.caller);
            chain.any(|position| position.code.method().class().owner().is_dead())
        };
        let dead = Vec::from_iter(self.0.lock().extract_if(|_, position| is_dead(position)));
        for (_, position) in dead {
            // SAFETY: it came from a box, and only freed code and other dead positions lead to it.
            drop(unsafe { Box::from_raw(Address::of(position).as_ptr::<Position>()) });
        }
    }
}
