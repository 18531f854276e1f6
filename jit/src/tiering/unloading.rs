//! Letting go of what a marking has found dead, in slices beside the program.
//!
//! Optimised code loads its constants with no barrier, so it must be out of use by the pause in which one of them dies.
//! While the marking goes on, the code with constants that are not marked is listed. Once the marking is complete, what
//! is still so is retired, and only then may the marking end. A thread that enters such code before that is in a frame of
//! it at the next pause, or has left it.
//!
//! All else waits until after that pause. Profiles, setbacks and the hierarchy hide the dead until they are purged.

#![expect(unsafe_code)]

use bromo_runtime::ClassRef;
use bromo_runtime::decisions::Cause;
use bromo_runtime::memory::Address;
use bromo_runtime::object::OwnedGlobal;
use bromo_runtime::stack::Position;

use super::installed::Installed;
use crate::Jit;
use crate::code::blob::Blob;
use crate::code::unit::Unit;

/// A slice takes about so many steps, each a load that may miss the cache.
const STEPS_PER_SLICE: usize = 2048;
/// Retiring or freeing something takes about so many.
const STEPS_PER_REMOVAL: usize = 32;
const REMOVALS_PER_SLICE: usize = STEPS_PER_SLICE / STEPS_PER_REMOVAL;

/// The search for dying code. It names blobs by their numbers, since a sweep may free them.
#[derive(Default)]
pub struct Weeding {
    marking: u64,
    next: u32,
    suspects: Vec<u32>,
    /// The marking has been complete, so what it has not reached is all but sure to die.
    is_complete: bool,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    #[default]
    Blobs,
    Subclasses,
    Assumptions,
    Positions,
    Units,
}

/// One unloading: how far it has come, and what it will free.
#[derive(Default)]
pub struct Purge {
    stage: Stage,
    next: usize,
    blobs: Vec<&'static Blob>,
    units: Vec<&'static Unit>,
    positions: Vec<&'static Position>,
}

fn constants(blob: &Blob) -> &[OwnedGlobal] {
    blob.optimized().map_or(&[], |tables| &tables.constants)
}

/// Code names the keeper of each class that it has inlined from, so this covers those.
fn has_lost_constant(blob: &Blob) -> bool {
    constants(blob).iter().any(|cell| cell.raw_unchecked().is_null())
}

pub fn is_dead(blob: &Blob) -> bool {
    blob.unit.owner().is_dead() || has_lost_constant(blob)
}

impl Jit {
    /// As [`bromo_runtime::Invalidation::retire_dying_code`].
    pub(crate) fn weed(&self, marking: u64, is_complete: bool) -> bool {
        let (installed, tables) = (&mut *self.installed.lock(), self.runtime.heap().tables());
        // SAFETY: a marking is under way, and the cells hold objects or null.
        let is_dying =
            |blob: &Blob| constants(blob).iter().any(|cell| unsafe { tables.is_white(cell.raw_unchecked()) });
        if installed.weeding.marking != marking {
            installed.weeding = Weeding { marking, ..Weeding::default() };
        }
        installed.weeding.is_complete |= is_complete;
        let mut steps = 0;
        for (&number, &blob) in installed.blobs.range(installed.weeding.next..) {
            if steps >= STEPS_PER_SLICE {
                return true;
            }
            steps += 2 + 2 * constants(blob).len();
            installed.weeding.next = number + 1;
            if is_dying(blob) {
                installed.weeding.suspects.push(number);
            }
        }
        while installed.weeding.is_complete
            && let Some(&number) = installed.weeding.suspects.last()
        {
            if steps >= STEPS_PER_SLICE {
                return true;
            }
            steps += STEPS_PER_REMOVAL;
            installed.weeding.suspects.pop();
            if let Some(blob) = installed.blobs.get(&number).copied().filter(|&blob| is_dying(blob)) {
                self.retire_for_the_dead(installed, blob);
            }
        }
        false
    }

    /// The code was not wrong, so this is no failure.
    fn retire_for_the_dead(&self, installed: &mut Installed, blob: &Blob) {
        if installed.retire(self, blob, Cause::Unloaded, None) {
            self.warm_up(blob.unit, self.options.threshold);
        }
    }

    /// As [`bromo_runtime::Invalidation::forget_the_dead`].
    pub(crate) fn purge(&self, classes: &[ClassRef]) -> bool {
        let installed = &mut *self.installed.lock();
        let Installed { purge, hierarchy, .. } = installed;
        let (has_more, following) = match purge.stage {
            Stage::Blobs => (self.purge_blobs(installed), (!classes.is_empty()).then_some(Stage::Subclasses)),
            Stage::Subclasses => {
                let part = classes[purge.next..].chunks(REMOVALS_PER_SLICE).next().unwrap_or_default();
                part.iter().for_each(|class| hierarchy.remove(class));
                purge.next += part.len();
                (purge.next < classes.len(), Some(Stage::Assumptions))
            }
            Stage::Assumptions => {
                (hierarchy.purge_assumptions(&mut purge.next, REMOVALS_PER_SLICE), Some(Stage::Positions))
            }
            Stage::Positions => {
                let most = STEPS_PER_SLICE / 8;
                (
                    self.positions.take_unloading(&mut purge.next, most, &mut purge.positions),
                    Some(Stage::Units),
                )
            }
            Stage::Units => (purge_units(installed), None),
        };
        if has_more {
            return true;
        }
        (installed.purge.stage, installed.purge.next) = (following.unwrap_or_default(), 0);
        if following.is_none() {
            self.worker.forget_dead_classes();
        }
        following.is_some()
    }

    fn purge_blobs(&self, installed: &mut Installed) -> bool {
        let mut steps = 0;
        while steps < STEPS_PER_SLICE {
            let Some((&number, &blob)) = installed.blobs.range(installed.purge.next as u32..).next() else {
                return false;
            };
            installed.purge.next = number as usize + 1;
            steps += 8 + constants(blob).len();
            if blob.unit.owner().is_unloading() || has_lost_constant(blob) {
                steps += STEPS_PER_REMOVAL;
                self.retire_for_the_dead(installed, blob);
                installed.unlist(self, blob);
                installed.purge.blobs.push(blob);
            }
        }
        true
    }

    /// # Safety
    /// As for [`bromo_runtime::Invalidation::free_the_dead`].
    pub(crate) unsafe fn free_purged(&self) -> bool {
        let installed = &mut *self.installed.lock();
        for _ in 0..REMOVALS_PER_SLICE {
            // SAFETY: each came from a box, and has been unlisted before the last stop. A frame, on a stack or frozen,
            // keeps alive all that its code names. Only dead bodies lead to these units, and dead code to these positions.
            unsafe {
                if let Some(blob) = installed.purge.blobs.pop() {
                    installed.release(blob);
                } else if let Some(unit) = installed.purge.units.pop() {
                    let unit = Box::from_raw(Address::of(unit).as_ptr::<Unit>());
                    if let Some((space, profile)) = installed.profiles.as_mut().zip(unit.profile) {
                        space.give_back(profile);
                    }
                } else if let Some(position) = installed.purge.positions.pop() {
                    drop(Box::from_raw(Address::of(position).as_ptr::<Position>()));
                } else {
                    installed.purge = Purge::default();
                    return false;
                }
            }
        }
        true
    }
}

fn purge_units(Installed { units, purge, .. }: &mut Installed) -> bool {
    let mut steps = 0;
    while steps < STEPS_PER_SLICE {
        let Some(unit) = units.get(purge.next) else { return false };
        steps += 8;
        if unit.owner().is_unloading() {
            purge.units.push(units.swap_remove(purge.next));
        } else {
            unit.history.lock().setbacks.forget_dead_classes();
            steps += unit.profile.as_ref().map_or(0, |profile| profile.forget_dead_classes());
            purge.next += 1;
        }
    }
    true
}
