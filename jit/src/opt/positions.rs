//! The calls at which methods have been inlined.

use bromo_runtime::code::InsnIndex;
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Position;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::lock::Mutex;

/// They are shared by all code, and last as their bodies do.
#[derive(Default)]
pub struct Positions(Mutex<IndexMap<(Address, InsnIndex, Address), &'static Position, FxBuildHasher>>);

impl Positions {
    pub fn keep(&self, position: Position) -> &'static Position {
        let key = (
            Address::of(position.code),
            position.index,
            position.caller.map_or(Address::NULL, |at| Address::of(at)),
        );
        self.0.lock().entry(key).or_insert_with(|| Box::leak(Box::new(position)))
    }

    /// Takes out those in classes that are being unloaded, among so many from the `next` on. Each came from a box. Says
    /// whether more are left.
    pub fn take_unloading(&self, next: &mut usize, count: usize, taken: &mut Vec<&'static Position>) -> bool {
        let positions = &mut *self.0.lock();
        for _ in 0..count {
            let Some((_, &position)) = positions.get_index(*next) else { return false };
            let mut chain = std::iter::successors(Some(position), |position| position.caller);
            if chain.any(|position| position.code.method().class().owner().is_unloading()) {
                positions.swap_remove_index(*next);
                taken.push(position);
            } else {
                *next += 1;
            }
        }
        true
    }
}
