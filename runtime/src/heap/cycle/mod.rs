//! The cycle, which collects the tenured spaces beside the program.
//!
//! | phase | its work | ends |
//! |---|---|---|
//! | `Marking` | marks from what the young collections report | in a pause that leaves nothing to mark |
//! | `Finalizing` | if finalisers may be due: clears soft and weak references, and finds the objects to finalise. `Marking` follows once more, from those. | in a pause |
//! | `Clearing` | clears the references and the handles that lead to dead objects | in a pause |
//! | `Sweeping` | lists the holes, and frees regions and cells | with its work |
//! | `Unmarking` | zeroes the bitmaps | with its work |
//! | `Evacuating` | none: each young collection empties a few sparse regions | with the last of them |
//!
//! The work comes in short *slices*, which any running thread may do. No thread holds a part of it across a safepoint, so
//! a pause sees it all. Whatever a barrier reads changes only in a pause, and every pause is a young collection.

mod clearing;
mod evacuation;
mod marking;
mod pacer;
mod slices;
mod steps;

pub(super) use evacuation::Batch;
pub(super) use marking::Findings;
pub(super) use pacer::Pacer;
pub use slices::{HeldByLiveClasses, Progress};

use super::{Cause, Watch};
use crate::memory::Address;
use crate::object::RawRef;
use clearing::References;
use evacuation::Candidates;
use marking::Marking;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Phase {
    #[default]
    Idle,
    Marking,
    Finalizing,
    Clearing,
    Sweeping,
    Unmarking,
    Evacuating,
}

impl Phase {
    /// The marker must hear of each reference to an object that is not marked.
    pub(super) fn is_marking(self) -> bool {
        matches!(self, Phase::Marking | Phase::Finalizing)
    }

    /// A tenured object without a mark is dead, and may refer to what is gone.
    pub(super) fn has_dead(self) -> bool {
        matches!(self, Phase::Clearing | Phase::Sweeping)
    }

    pub(super) fn allocates_black(self) -> bool {
        self.is_marking() || self.has_dead()
    }

    /// Whether a new cycle can begin. It gives up what is left to evacuate.
    pub fn is_between_cycles(self) -> bool {
        matches!(self, Phase::Idle | Phase::Evacuating)
    }
}

/// How much a cycle does beyond what the heap's growth calls for.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Effort {
    #[default]
    Usual,
    /// It begins with an empty nursery, and so finds all that is dead by then.
    Thorough,
    /// It also evacuates all that is worth it, and keeps no memory for later.
    Shrinking,
}

/// Names a cycle that was asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub struct Ticket(u64);

/// How a cycle began.
#[derive(Clone, Copy)]
struct Beginning {
    effort: Effort,
    /// The size of the large object that it was to make room for.
    request: usize,
}

#[derive(Default)]
pub(super) struct Cycle {
    pub phase: Phase,
    /// How many have begun, and the last that has swept. A full collection counts as one.
    begun: Ticket,
    swept: Ticket,
    requested: Option<(Cause, Effort)>,
    beginning: Option<Beginning>,
    /// The bytes that have been promoted or made tenured since it began.
    pub promoted: usize,
    /// Those of the mark-sweep spaces that it has freed.
    freed_cells: usize,
    /// The phase has no work left but what takes a pause.
    needs_pause: bool,
    marking: Marking,
    references: References,
    /// Where unmarking goes on.
    unmarked: Address,
    candidates: Candidates,
}

impl Cycle {
    pub fn watch(&self) -> Watch {
        Watch { cycle: self.begun.0, is_marking: self.phase.is_marking() }
    }

    /// For the verifier.
    pub fn discovered(&self) -> impl Iterator<Item = RawRef> {
        self.references.iter()
    }

    /// What the next pause is to begin.
    pub fn due_request(&self) -> Option<(Cause, Effort)> {
        self.requested.filter(|_| self.phase.is_between_cycles())
    }
}
