//! What it takes to withdraw memory that other threads use after a plain check of a flag.

#![expect(unsafe_code)]

use super::{Stopped, World};
use crate::object::RawRef;
use crate::stack::Frame;
use crate::{ClassRef, Obj};

impl World<'_, '_> {
    /// Makes the frames whose optimised code has inlined from `class` forget the fields that they have loaded.
    pub fn reload_in_code_from(&self, class: ClassRef) {
        let Some(invalidation) = self.current.runtime.invalidation() else { return };
        let frames = self.threads().flat_map(|thread| thread.all_frames());
        let hosts = frames.filter(|frame| frame.is_optimized() && !frame.is_inlined());
        for pc in hosts.filter_map(|frame| frame.return_address()) {
            invalidation.evict_frames(pc, class);
        }
    }
}

impl Stopped<'_, '_> {
    /// Whether one of this thread's frames, or any that shares optimised code with it, has `object` at hand.
    pub fn keeps(&self, frame: &Frame, object: Obj) -> bool {
        let mut is_kept = false;
        let mut visit = |reference: RawRef| is_kept |= reference == object.raw_unchecked();
        // SAFETY: the world is stopped.
        unsafe { frame.host().visit_references(&mut |reference| visit(*reference)) };
        if let Some((code_map, pc)) = self.current.runtime.code_map().zip(frame.return_address()) {
            code_map.constants(pc, &mut visit);
        }
        is_kept
    }
}
