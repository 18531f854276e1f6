//! The mutable state of the foreign linker.

use super::downcall::DowncallStubs;
use super::upcall::UpcallStubs;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub downcalls: DowncallStubs,
    pub upcalls: UpcallStubs,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State = State { downcalls: DowncallStubs::new(), upcalls: UpcallStubs::new() };
