//! The VM's half of the foreign linker (`java.lang.foreign`).
//!
//! The library applies the calling convention: it takes structs apart, and names a register or a place on the
//! stack for each number that is left. The VM only moves those numbers, and makes the transition
//! between Java and native code.

#![expect(unsafe_code)]

mod downcall;
mod incubator;
mod places;
mod state;
mod thunks;
mod upcall;

use bromo_runtime::Thread;

use crate::bind::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include downcall::NATIVES;
    include incubator::NATIVES;
    include upcall::NATIVES;
    class "jdk/internal/vm/ForeignLinkerSupport" {
        static "isSupported0" "()Z" => is_supported;
    }
};

/// Otherwise the library would look for its fall-back on `libffi`, which JDKs do not ship
/// for a processor that has a linker of its own.
fn is_supported(_: &Thread) -> bool {
    true
}
