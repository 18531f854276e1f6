//! The mutable state of JVMTI.

use super::agents::Phase;
use super::environment::Environments;
use super::redefine::Claims;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub phase: Phase,
    pub environments: Environments,
    pub claims: Claims,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State =
    State { phase: Phase::new(), environments: Environments::new(), claims: Claims::new() };
