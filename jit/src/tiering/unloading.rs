//! Letting go of what a full collection has found dead.

#![expect(unsafe_code)]

use bromo_runtime::decisions::Cause;
use bromo_runtime::memory::Address;

use crate::Jit;
use crate::code::blob::Blob;
use crate::code::unit::Unit;

fn is_dead(blob: &Blob) -> bool {
    let mut constants = blob.optimized().into_iter().flat_map(|tables| &tables.constants);
    blob.unit.is_dead() || constants.any(|cell| cell.raw_unchecked().is_null())
}

impl Jit {
    /// # Safety
    /// As for [`bromo_runtime::Invalidation::forget_the_dead`].
    pub(crate) unsafe fn unload(&self, has_classes: bool) {
        let installed = &mut *self.installed.lock();
        for blob in Vec::from_iter(installed.blobs.iter().copied().filter(|blob| is_dead(blob))) {
            // The code was not wrong, so this is no failure.
            if installed.retire(self, blob, Cause::Unloaded, None) {
                self.warm_up(blob.unit, self.options.threshold);
            }
        }
        // SAFETY: a frame, on a stack or frozen, keeps alive all that its code names.
        unsafe { installed.free(self, is_dead) };
        if !has_classes {
            return;
        }
        self.worker.forget_dead_classes();
        installed.hierarchy.forget_dead_classes();
        // SAFETY: code names the class of each method that it has inlined.
        unsafe { self.positions.forget_dead_classes() };
        for unit in installed.units.extract_if(.., |unit| unit.is_dead()) {
            // SAFETY: it came from a box, and only its dead body leads to it.
            let unit = unsafe { Box::from_raw(Address::of(unit).as_ptr::<Unit>()) };
            if let Some((space, profile)) = installed.profiles.as_mut().zip(unit.profile) {
                space.give_back(profile);
            }
        }
        for unit in &installed.units {
            unit.history.lock().setbacks.forget_dead_classes();
            if let Some(profile) = &unit.profile {
                profile.forget_dead_classes();
            }
        }
    }
}
