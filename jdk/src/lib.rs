//! The VM's half of the JDK's class library: booting it, its native methods, JNI and reflection.
//!
//! This crate is internal to Bromo: its API may change in any release. It serves one VM per process, because
//! the JDK's native libraries keep their state in globals.
//!
//! It has four floors. No import runs upward, and on each floor a module imports only those before it:
//!
//! 1. `span`, `arch`, `config`, `bind`: shared arrays, the processor, what the VM was started with, and the machinery
//!    for writing natives.
//! 2. `os`, `sharing`, `natives`, `intrinsics`: the process, the start-up cache, native methods and library intrinsics.
//! 3. `jni`, `foreign`, `sampling`, `recorder`, `jvmti`, `profiler`, `management`: the interfaces for C code, agents and tools.
//! 4. `boot`, `inspect`: the runtime's traits, starting the class library, and what tools read.
//!
//! A module that has mutable state keeps it in its `state.rs`, in parts whose fields are private.

#![deny(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::print_stderr))]

mod arch;
mod bind;
mod boot;
mod config;
mod foreign;
pub mod inspect;
mod intrinsics;
mod jni;
mod jvmti;
mod management;
mod natives;
mod os;
pub mod profiler;
mod recorder;
mod sampling;
mod sharing;
mod span;

#[doc(hidden)]
pub use arch::platform::define_hidden_alias;
pub use boot::invocation;
pub use boot::launch::{Entry, Main, Report, Task, launch};
pub use boot::library::Jdk;
pub use config::VM_NAME;
pub use config::{
    Adjustable, Agent, AgentLibrary, Assertions, CrashReport, Ending, Home, Installation, LateAgents,
    LinkageNotes, LogChange, OnCrash, OptionValue, Origin, ProcessSettings, Release, Settings, Verbose,
    VmLogs, VmOption, VmOptions,
};
pub use jni::embedding;
pub use os::calendar::{Zone, calendar, timestamp};
pub use os::crash::{print_java_stack, report_internal_error};
pub use os::machine::Machine;
pub use os::thread_locals::register as register_thread_local;
pub use os::{guard_streams, with_process_id};
