//! The mutable state of the profiler.

use super::launch::Launch;
use super::sessions::Sessions;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub launch: Launch,
    pub sessions: Sessions,
}

/// A process has one VM, and any thread may end it.
pub(super) static STATE: State = State { launch: Launch::new(), sessions: Sessions::new() };
