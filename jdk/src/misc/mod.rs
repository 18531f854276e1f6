//! `Unsafe` and its neighbours, and the small services that the JDK's libraries import.

mod access;
mod memory;
mod numbers;
mod scoped;
mod support;
mod unsafe_class;

use crate::native::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include access::NATIVES;
    include memory::NATIVES;
    include numbers::NATIVES;
    include scoped::NATIVES;
    include support::NATIVES;
    include unsafe_class::NATIVES;
};
