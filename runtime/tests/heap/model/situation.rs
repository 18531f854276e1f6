//! What is hard for the heap, and so should be reached by some scripts.

use bromo_runtime::heap::Phase;

pub const PHASES: [Phase; 7] = [
    Phase::Idle,
    Phase::Marking,
    Phase::Finalizing,
    Phase::Clearing,
    Phase::Sweeping,
    Phase::Unmarking,
    Phase::Evacuating,
];

macro_rules! situations {
    ($($(#[$doc:meta])* $plain:ident),*; $($(#[$phase_doc:meta])* $phased:ident),*) => {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
        pub enum Situation {
            $($(#[$doc])* $plain,)*
            $($(#[$phase_doc])* $phased(Phase),)*
        }

        impl Situation {
            #[cfg(test)]
            pub fn all() -> impl Iterator<Item = Situation> {
                let phased = PHASES.into_iter().flat_map(|phase| [$(Situation::$phased(phase)),*]);
                [$(Situation::$plain),*].into_iter().chain(phased)
            }
        }
    };
}

situations! {
    NearlyFull,
    AllocationFailed,
    AboveMaximum,
    Overdrawn,
    LargeObjectMoved,
    PlabGaps,
    SoftKept,
    SoftCleared,
    SoftAged,
    WeakCleared,
    Finalized,
    PhantomCleared,
    YoungArrayPinned,
    UnpinnedArrayMoved,
    EdenPinned,
    /// An object without a mark was stored in one with a mark, so that a card had to be rescanned.
    Hidden,
    /// The same, by a copy or a fill.
    HiddenInBulk,
    CandidateStored,
    /// A weak load gave null, although the slot or the cell was not cleared yet.
    ReferentFiltered,
    HandleFiltered,
    /// A weak load gave an object without a mark.
    RevivedWhileMarking,
    RevivedWhileFinalizing,
    /// The program cleared a reference before the cycle, which had found it due.
    ClearedFirst,
    FinalizedByCycle,
    UnloadedByCycle,
    SleeperPassedOver,
    SleeperPutOff,
    Evacuated,
    HoleReused,
    /// A thread without room got it from a cycle.
    Stalled,
    ThoroughCycleFreed;
    Stored,
    LoadedWeakly,
    HandleChanged,
    Pinned,
    MadeTenured,
    Walked,
    CollectedYoung,
    /// It abandons the cycle.
    CollectedFully
}
