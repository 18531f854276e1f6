//! The native methods of the class library, and the state of classes, modules and threads behind them.
//!
//! A new native is a row in the `natives!` block of its subject's file. A new file is one `include` more in its folder.

mod image;
pub mod invoke;
pub mod lang;
pub mod linkage;
pub mod nio;
pub mod reflect;
mod stack_walk;
mod state;
pub mod unsafe_api;

use crate::bind::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include image::NATIVES;
    include invoke::NATIVES;
    include lang::NATIVES;
    include reflect::NATIVES;
    include stack_walk::NATIVES;
    include unsafe_api::NATIVES;
};
