//! The VM's half of the JDK's class library: booting it, its native methods, JNI and reflection.
//!
//! This crate is internal to Bromo: its API may change in any release. It serves one VM per process, because
//! the JDK's native libraries keep their state in globals.

#![deny(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::print_stderr))]

mod agent;
mod boot;
mod boxing;
mod foreign;
mod hints;
pub mod inspect;
mod intrinsics;
mod invoke;
mod jni;
mod known;
mod lang;
mod leaf;
mod library;
mod linkage;
mod management;
mod misc;
mod native;
mod options;
mod os;
mod reflect;
mod release;
mod stack_walk;
mod text;

pub use boot::exhaustion::Ending;
pub use boot::home::Home;
pub use boot::installation::Installation;
pub use boot::launch::{Entry, Main, Report, Task, launch};
pub use jni::{embedding, invocation};
pub use lang::assertions::Assertions;
pub use library::{Jdk, LateAgents, Settings};
pub use linkage::LinkageNotes;
pub use options::{Adjustable, OptionValue, Origin, VmOption, VmOptions};
pub use os::crash::{print_java_stack, report_internal_error};
pub use os::machine::Machine;
pub use os::thread_locals::register as register_thread_local;
pub use os::{CrashReport, OnCrash, ProcessSettings, guard_streams};
pub use release::Release;
