//! The native methods of the class library, and the state of classes, modules and threads behind them.
//!
//! A new native is a row in the `natives!` block of its subject's file. A new file is one `include` more in its folder.

pub mod invoke;
pub mod lang;
pub mod linkage;
pub mod nio;
mod perf;
pub mod reflect;
mod stack_walk;
mod state;
mod unsafe_api;

use crate::bind::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include invoke::NATIVES;
    include lang::NATIVES;
    include perf::NATIVES;
    include reflect::NATIVES;
    include stack_walk::NATIVES;
    include unsafe_api::NATIVES;
};
