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
    /// The program has written to so much of the tenured spaces that a later pause would be too long.
    DirtyCards,
    /// The tenured spaces have grown enough for a cycle.
    Growth,
    /// A cycle needs a pause to go on.
    Cycle,
    /// The last cycle has left sparse regions to empty.
    Evacuation,
    /// The program has gone quiet, so memory is given back.
    Idle,
    /// The process is about to pass its container's limit.
    Container,
    /// `-XX:GCStress`.
    Stress,
}

impl Cause {
    /// Where the caller names none.
    pub(crate) fn of(goal: Goal) -> Cause {
        match goal {
            Goal::YoungRoom(_) | Goal::Room(_) | Goal::LastResort => Cause::Allocation,
            Goal::Full => Cause::Program,
            Goal::Young => Cause::Stress,
        }
    }

    /// Tools know most of these from HotSpot.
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
            Cause::DirtyCards => "Dirty Cards",
            Cause::Growth => "Heap Growth",
            Cause::Cycle => "Cycle Step",
            Cause::Evacuation => "Evacuation",
            Cause::Idle => "Idle",
            Cause::Container => "Container Limit",
            Cause::Stress => "GC Stress",
        }
    }
}
