//! The natives of `java.lang` and its helpers, apart from reflection.

pub mod access_control;
pub mod assertions;
pub mod backtrace;
pub mod continuation;
pub mod lifecycle;
pub mod loader;
pub mod module;
mod null_message;
mod object;
mod perf;
pub mod reference;
pub mod scoped_value;
mod sharing;
pub mod snapshot;
pub mod system;
pub mod thread;
pub mod thread_dump;
pub mod thread_fields;
mod thread_snapshot;
pub mod throwable;
pub mod virtual_thread;

use crate::native::{Natives, natives};

pub(crate) static NATIVES: Natives = natives! {
    include access_control::NATIVES;
    include assertions::NATIVES;
    include backtrace::NATIVES;
    include continuation::NATIVES;
    include loader::NATIVES;
    include module::NATIVES;
    include object::NATIVES;
    include perf::NATIVES;
    include reference::NATIVES;
    include scoped_value::NATIVES;
    include sharing::NATIVES;
    include system::NATIVES;
    include thread::NATIVES;
    include thread_snapshot::NATIVES;
    include virtual_thread::NATIVES;
};

/// For `registerNatives` in a class whose natives are all in the VM's own tables.
fn nothing_to_register(_: &bromo_runtime::Thread) {}
