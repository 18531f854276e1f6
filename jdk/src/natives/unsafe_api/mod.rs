//! `Unsafe` and `ScopedMemoryAccess`.

mod access;
pub mod blocks;
mod classes;
mod memory;
mod scoped;

use crate::bind::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include access::NATIVES;
    include memory::NATIVES;
    include scoped::NATIVES;
    include classes::NATIVES;
};
