//! Freeing the code that has gone cold.
//!
//! A sweep sends the calls of every method to the interpreter, which puts the code back at the first one.
//! What has had neither a call nor a frame by the next sweep is cold.

#![expect(unsafe_code)]

use bromo_runtime::decisions::Cause;
use bromo_runtime::memory::Address;
use bromo_runtime::thread::stop_the_world;
use bromo_runtime::{Compiler, Thread};
use rustc_hash::FxHashSet;

use crate::Jit;
use crate::code::blob::Blob;

impl Jit {
    pub(crate) fn sweep(&self, t: &Thread) {
        stop_the_world(t, |world| {
            let installed = &mut *self.installed.lock();
            let frames = world.threads().flat_map(|thread| thread.all_frames());
            let (mut running, mut active) = (FxHashSet::default(), FxHashSet::default());
            for frame in frames {
                active.insert(Address::of(frame.method()));
                running.extend(frame.return_address().map(|pc| Address::of(self.blobs.containing(pc))));
            }
            let is_cold = |blob: &&Blob| {
                blob.unit.history.lock().is_watched && !active.contains(&Address::of(blob.code().method()))
            };
            let cold: Vec<_> = installed.blobs.values().copied().filter(is_cold).collect();
            for blob in cold {
                if installed.retire(self, blob, Cause::Cold, None) {
                    blob.code().cool(self.threshold());
                    self.warm_up(blob.unit, self.options.threshold);
                }
            }
            // SAFETY: the world is stopped, and these are all the frames.
            unsafe {
                installed.free(self, |blob| !running.contains(&Address::of(blob)) && !blob.may_be_frozen(t))
            };
            for unit in installed.blobs.values().map(|blob| blob.unit) {
                unit.history.lock().is_watched = true;
                if unit.is_current_body() && unit.baseline.get().is_some() {
                    unit.code.cool(0);
                    unit.code.method().forget_compiled_code();
                }
            }
            installed.is_full = false;
        });
    }
}
