//! Why collections run, for tools.

use super::Goal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cause {
    #[default]
    Allocation,
    /// The metadata of classes has grown, or has reached its bound.
    Metadata,
    /// `System.gc()`.
    Program,
    /// `jcmd`'s `GC.run`.
    Command,
    HeapDump,
    /// A histogram of the classes.
    Inspection,
    /// JVMTI's `ForceGarbageCollection`.
    Agent,
    Redefinition,
    /// `-XX:GCStress`.
    Stress,
}

impl Cause {
    /// Where the caller names none.
    pub(crate) fn of(goal: Goal) -> Cause {
        match goal {
            Goal::Room(_) | Goal::LastResort => Cause::Allocation,
            Goal::Full => Cause::Program,
            Goal::Young => Cause::Stress,
        }
    }

    /// Tools know these from HotSpot.
    pub fn name(self) -> &'static str {
        match self {
            Cause::Allocation => "Allocation Failure",
            Cause::Metadata => "Metadata GC Threshold",
            Cause::Program => "System.gc()",
            Cause::Command => "Diagnostic Command",
            Cause::HeapDump => "Heap Dump Initiated GC",
            Cause::Inspection => "Heap Inspection Initiated GC",
            Cause::Agent => "JvmtiEnv ForceGarbageCollection",
            Cause::Redefinition => "Class Redefinition",
            Cause::Stress => "GC Stress",
        }
    }
}
