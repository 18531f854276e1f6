//! The heap, threads, frames and classes of the Bromo JVM.
//!
//! This crate is internal to Bromo: its API may change in any release. It knows neither how a method is
//! executed ([`Executor`], [`Compiler`]) nor which class library runs ([`Library`]).
//!
//! Rust code works through the current [`Thread`], and holds objects through handles ([`Obj`]). A function
//! that returns [`JResult`] may run Java code and the collector, and fails with an exception pending.

#![deny(unsafe_code)]

mod arch;
pub mod c_heap;
pub mod code;
mod exception;
mod extents;
mod footprint;
pub mod gc;
pub mod heap;
mod interfaces;
mod intrinsic;
mod library_intrinsic;
pub mod memory;
pub mod metadata;
pub mod monitor;
pub mod object;
pub mod observe;
pub mod pieces;
mod runtime;
pub mod shared;
pub mod slow_path;
pub mod stack;
#[cfg(feature = "testing")]
pub mod testing;
pub mod thread;
pub mod throw;

pub use exception::{Exception, JResult, Thrown};
pub use extents::Extents;
pub use footprint::{Footprint, MemoryUse};
pub use interfaces::{
    CallForm, ClassLoading, CodeMap, CollectorListener, Compiler, Deoptimizer, Executor, HandleLayout, Hints,
    Inlining, Invalidation, Library, Linkage, LinkedCall, MethodTraits, MonitorListener, Native, Obstacle,
    SlotValue, Throwables, Trust,
};
pub use interfaces::{CodeListener, CompiledMethod, Stub, create_perf_map, decisions, perf_map_path};
pub use intrinsic::{Intrinsic, Rounding, Width};
pub use library_intrinsic::{IntrinsicEffect, IntrinsicFunction, IntrinsicResult, LibraryIntrinsic};
pub use metadata::{ClassRef, FieldRef, LoaderRef, MethodRef};
pub use object::{FieldOffset, Global, Obj, WeakGlobal};
pub use runtime::{Config, Runtime, Verification};
pub use stack::{Args, Value};
pub use thread::Thread;

/// As `eprintln!`, but a full disk or a closed pipe is no reason to end the program.
#[macro_export]
macro_rules! complain {
    ($($text:tt)*) => {{
        use std::io::Write as _;
        let _nowhere_to_say = writeln!(std::io::stderr(), $($text)*);
    }};
}
