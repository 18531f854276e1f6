//! A cycle's marking: the work that waits, and how a slice takes a share of it and hands back the rest.
//!
//! Between slices this holds: if a marked object refers to a tenured one that is not, then the slot's card is to be
//! rescanned, or the target is grey, or the holder is an array whose scan is not over, or the slot is a discovered
//! referent. Each pause adds what the roots and the young objects refer to. So once a pause has left no work, every
//! strongly reachable object is marked.

use super::{Cycle, Phase};
use crate::heap::Spaces;
use crate::heap::mark::{Grey, Marker};
use crate::heap::starts::ObjectStarts;
use crate::heap::tables::Tables;
use crate::heap::weak::SoftPolicy;
use crate::memory::Address;
use crate::object::RawRef;

/// No bundle is longer, so that a slice copies little.
const BUNDLE: usize = 1024;
/// Rescanning a card takes about as long as marking so many objects.
const STEPS_PER_CARD: usize = 16;

/// What a young collection has to tell the cycle.
#[derive(Default)]
pub struct Findings {
    pub grey: Vec<Grey>,
    /// To be rescanned.
    pub cards: Vec<Address>,
    /// The slots and cells that lead into candidates for evacuation, each with its value.
    pub recorded: Vec<(Address, RawRef)>,
}

impl Findings {
    pub fn append(&mut self, other: Findings) {
        self.grey.extend(other.grey);
        self.cards.extend(other.cards);
        self.recorded.extend(other.recorded);
    }
}

#[derive(Default)]
pub struct Marking {
    /// One stack, in pieces.
    bundles: Vec<Vec<Grey>>,
    cards: Vec<Address>,
    /// How many slices are under way.
    pub busy: usize,
    pub soft: SoftPolicy,
    /// The bytes that have been marked, and those that were tenured at the start.
    pub bytes: usize,
    pub most_bytes: usize,
}

impl Marking {
    pub fn new(soft: SoftPolicy, most_bytes: usize) -> Marking {
        Marking { soft, most_bytes, ..Marking::default() }
    }

    pub fn add(&mut self, grey: &[Grey]) {
        self.bundles.extend(grey.chunks(BUNDLE).map(Vec::from));
    }

    /// Without all that the work leads to.
    pub fn waiting_steps(&self) -> usize {
        self.bundles.iter().map(Vec::len).sum::<usize>() + self.cards.len() * STEPS_PER_CARD
    }

    pub fn is_empty(&self) -> bool {
        self.bundles.is_empty() && self.cards.is_empty()
    }
}

impl Cycle {
    pub fn add(&mut self, findings: Findings, tables: &Tables) {
        self.marking.add(&findings.grey);
        self.marking.cards.extend(findings.cards);
        self.candidates.record(&findings.recorded, tables);
    }

    /// For the verifier.
    pub fn grey(&self) -> impl Iterator<Item = Grey> {
        self.marking.bundles.iter().flatten().copied()
    }

    pub fn cards_to_rescan(&self) -> &[Address] {
        &self.marking.cards
    }
}

/// A part of the marking, which is worked on without the heap's lock.
pub struct Share {
    pub marker: Marker<true>,
    cards: Vec<Address>,
    starts: ObjectStarts,
}

impl Share {
    /// Gives the steps that are left.
    ///
    /// # Safety
    /// No pause may come between taking it and handing it back.
    pub unsafe fn mark(&mut self, steps: usize) -> usize {
        let steps = steps.saturating_sub(self.cards.len() * STEPS_PER_CARD);
        // SAFETY: cards and grey objects are tenured.
        unsafe {
            while let Some(card) = self.cards.pop() {
                if let Some(&next) = self.cards.last() {
                    self.starts.prefetch(next);
                }
                self.marker.rescan(card, &self.starts);
            }
            self.marker.drain(steps, None)
        }
    }
}

impl Spaces {
    /// Work for up to so many steps. It has none if nothing waits.
    pub(super) fn take_share(&mut self, steps: usize) -> Share {
        debug_assert_eq!(self.cycle.phase, Phase::Marking);
        let Cycle { marking, references, .. } = &mut self.cycle;
        let mut marker = Marker::new(self.tables, self.old.top(), marking.soft);
        let mut cards = Vec::new();
        if let Some(mut bundle) = marking.bundles.pop() {
            // Another marker would find nothing to take.
            if marking.is_empty() && bundle.len() > 1 {
                marking.bundles.push(bundle.drain(..bundle.len() / 2).collect());
            }
            marker.stack = bundle;
        } else if !marking.cards.is_empty() {
            cards =
                marking.cards.split_off(marking.cards.len().saturating_sub(steps.div_ceil(STEPS_PER_CARD)));
        } else {
            // SAFETY: the cells hold objects or null.
            let reach = |_, object| unsafe { marker.reach(object) };
            self.handles.strong.visit_part(&mut references.next_strong, steps, reach);
        }
        marking.busy += 1;
        Share { marker, cards, starts: self.starts }
    }

    /// # Safety
    /// As for [`Share::mark`].
    pub(super) unsafe fn hand_back(&mut self, share: Share) {
        let Marker { mut stack, discovered, recorded, bytes, .. } = share.marker;
        let Cycle { marking, references, candidates, .. } = &mut self.cycle;
        // SAFETY: the marker has just found these.
        unsafe { references.add(&discovered, &self.tables, &mut stack) };
        marking.add(&stack);
        marking.bytes += bytes;
        marking.busy -= 1;
        candidates.record(&recorded, &self.tables);
    }

    /// Whether anything waits to be taken. Live classes may hold more.
    pub(super) fn has_marking(&self) -> bool {
        !self.cycle.marking.is_empty()
            || self.cycle.references.next_strong < self.cycle.references.strong_cells
    }
}
