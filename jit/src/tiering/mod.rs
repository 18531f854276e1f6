//! When methods are compiled, and when their code is installed, discarded and freed.

mod compile;
mod explain;
mod first_tier;
pub mod installed;
pub mod policy;
pub mod rescue;
pub mod stress;
mod sweep;
mod unloading;
pub mod worker;

use std::sync::OnceLock;

use bromo_runtime::Runtime;

use crate::arch::x64;
use crate::code::cache::BlobMap;
use crate::code::report::Report;
use crate::lock::Mutex;
use crate::{Options, opt};
use installed::Installed;
use stress::Stress;
use worker::Worker;

/// The state that both compilers share.
pub struct Jit {
    /// What the runtime's traits need in order to start a thread.
    pub(crate) this: OnceLock<&'static Jit>,
    pub(crate) runtime: &'static Runtime,
    pub(crate) options: Options,
    pub(crate) report: Report,
    pub(crate) stress: Stress,
    pub(crate) blobs: BlobMap,
    pub(crate) stubs: OnceLock<x64::Stubs>,
    pub(crate) installed: Mutex<Installed>,
    pub(crate) positions: opt::Positions,
    pub(crate) worker: Worker,
}

impl Jit {
    pub(crate) fn stubs(&self) -> &x64::Stubs {
        self.stubs.get().expect("the stubs are made first")
    }
}
