//! What the VM does for its process: limits, signals, crashes and the exit.

mod settings;

pub use settings::{CrashReport, OnCrash, ProcessSettings};
