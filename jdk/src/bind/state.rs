//! The mutable state of the binding machinery.

use super::env::JniFunctions;
use super::text::InternedStrings;

/// The fields of each part are private to its module, which alone reads and writes them.
pub(super) struct State {
    pub jni_functions: JniFunctions,
    pub strings: InternedStrings,
}

/// A process has one VM, and C code enters it with no pointer to this.
pub(super) static STATE: State =
    State { jni_functions: JniFunctions::new(), strings: InternedStrings::new() };
