//! The natives of `java.lang` and its helpers, apart from reflection.

pub mod access_control;
pub mod activity;
pub mod assertions;
pub mod backtrace;
pub mod boot_loader;
pub mod continuation;
pub mod lifecycle;
pub mod loader;
pub mod module;
mod null_message;
mod numbers;
pub mod object;
pub mod properties;
pub mod reference;
pub mod scoped_value;
pub mod shutdown;
pub mod system;
pub mod thread;
pub mod thread_events;
pub mod thread_fields;
pub mod throwable;
pub mod transform;
pub mod virtual_thread;

use crate::bind::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include access_control::NATIVES;
    include assertions::NATIVES;
    include backtrace::NATIVES;
    include continuation::NATIVES;
    include loader::NATIVES;
    include module::NATIVES;
    include numbers::NATIVES;
    include object::NATIVES;
    include reference::NATIVES;
    include scoped_value::NATIVES;
    include shutdown::NATIVES;
    include system::NATIVES;
    include thread::NATIVES;
    include thread_events::NATIVES;
    include virtual_thread::NATIVES;
};
