//! The mutable state of the JNI.

use super::invocation::Invocation;
use super::link::NativeSources;
use super::tools::Tools;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub invocation: Invocation,
    pub natives: NativeSources,
    pub tools: Tools,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State =
    State { invocation: Invocation::new(), natives: NativeSources::new(), tools: Tools::new() };
