//! The code that is in the cache: putting it there, taking it out of use, and freeing it.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::time::Duration;

use bromo_runtime::MethodRef;
use bromo_runtime::decisions::{self, Cause, Setback};
use bromo_runtime::memory::Address;
use bromo_runtime::stack::Position;

use super::unloading::{Purge, Weeding, is_dead};
use crate::Jit;
use crate::arch::x64;
use crate::code::blob::{Blob, Compilation, Tier};
use crate::code::cache::CodeCache;
use crate::code::hierarchy::Hierarchy;
use crate::code::profile::ProfileSpace;
use crate::code::report::name;
use crate::code::sites::Action;
use crate::code::unit::Unit;

/// Its lock is held while baseline code is made. No thread passes a safepoint with it.
pub struct Installed {
    pub cache: CodeCache,
    pub profiles: Option<ProfileSpace>,
    pub hierarchy: Hierarchy,
    /// By their numbers.
    pub blobs: BTreeMap<u32, &'static Blob>,
    pub units: Vec<&'static Unit>,
    pub weeding: Weeding,
    pub purge: Purge,
    pub compilations: u32,
    pub time: Duration,
    /// Something has found no room since the last sweep.
    pub is_full: bool,
}

pub fn place_of(at: Position) -> (MethodRef, u16) {
    (at.code.method(), at.code.origin(at.index).bci)
}

/// The method that was compiled, and the inlined one in which its code is left.
pub fn units_concerned(blob: &Blob, at: Option<Position>) -> impl Iterator<Item = &'static Unit> {
    let inlined = at.and_then(|at| Unit::of(at.code)).filter(|&unit| !std::ptr::eq(unit, blob.unit));
    [blob.unit].into_iter().chain(inlined)
}

impl Installed {
    /// Gives `None` if there is no room.
    pub fn add(&mut self, jit: &Jit, unit: &'static Unit, compilation: Compilation) -> Option<&'static Blob> {
        let Some(start) = self.cache.allocate(compilation.assembly.bytes.len()) else {
            self.is_full = true;
            unit.history.lock().has_lacked_room = true;
            return None;
        };
        self.cache.fill(start, &compilation.assembly);
        self.compilations += 1;
        let blob = &*Box::leak(Box::new(Blob::new(unit, start, self.compilations, compilation)));
        self.cache.register(&jit.blobs, blob);
        self.blobs.insert(blob.number, blob);
        match blob.tier {
            Tier::Baseline(_) => unit.baseline.set(Some(blob)),
            Tier::Optimized(_) => unit.history.lock().optimized.push(blob),
        }
        unit.publish();
        jit.report.compiled(blob);
        Some(blob)
    }

    /// Counts a compilation that is over, and tells the listener.
    pub fn account(&mut self, jit: &Jit, compilation: decisions::Compilation) {
        self.time += compilation.time;
        jit.report.listener.has_compiled(&compilation);
    }

    /// Without those that wait to be purged.
    pub fn live_blobs(&self) -> impl Iterator<Item = &'static Blob> {
        self.blobs.values().copied().filter(|blob| !is_dead(blob))
    }

    pub fn is_in_use(&self, blob: &Blob) -> bool {
        let is_it = |other: &'static Blob| std::ptr::eq(other, blob);
        blob.unit.baseline.get().is_some_and(is_it)
            || blob.unit.history.lock().optimized.iter().copied().any(is_it)
    }

    /// No new frame gets this code, but those that have it go on. Says whether it was in use.
    pub fn retire(&mut self, jit: &Jit, blob: &Blob, cause: Cause, at: Option<Position>) -> bool {
        if !self.is_in_use(blob) {
            return false;
        }
        match blob.tier {
            Tier::Baseline(_) => blob.unit.baseline.set(None),
            Tier::Optimized(_) => {
                blob.unit.history.lock().optimized.retain(|other| !std::ptr::eq(*other, blob));
                let setback = Setback { cause, place: at.map(place_of), exits: 0, retirements: 1 };
                for unit in units_concerned(blob, at) {
                    unit.history.lock().setbacks.add(setback);
                }
            }
        }
        blob.unit.publish();
        match at.map(place_of) {
            Some((method, bci)) => {
                jit.report.event(blob, format_args!("{cause} in {} @ {bci}", name(method)))
            }
            None => jit.report.event(blob, cause),
        }
        true
    }

    /// Also makes its frames leave the code when control comes back to them. The world must be stopped.
    pub fn discard(&mut self, jit: &Jit, cause: Cause, is_wrong: impl Fn(&Blob) -> bool) {
        self.discard_and(jit, cause, is_wrong, |unit| jit.start_over(unit));
    }

    /// The same, with what is to become of each method that loses optimised code.
    pub fn discard_and(
        &mut self,
        jit: &Jit,
        cause: Cause,
        is_wrong: impl Fn(&Blob) -> bool,
        restart: impl Fn(&Unit),
    ) {
        let wrong: Vec<_> =
            self.blobs.values().copied().filter(|blob| is_wrong(blob) && blob.mark_discarded()).collect();
        for blob in wrong {
            if self.retire(jit, blob, cause, None) && blob.optimized().is_some() {
                restart(blob.unit);
            }
            let sites = blob
                .optimized()
                .into_iter()
                .flat_map(|tables| tables.sites.offsets.iter().zip(&tables.sites.sites));
            for (offset, _) in sites.filter(|(_, site)| site.action == Action::Call) {
                let at = blob.start + offset.0 as usize;
                self.cache.write(at, &x64::call_instruction(at, jit.stubs().returned));
            }
        }
    }

    /// # Safety
    /// The world must be stopped, and no frame may return into a blob for which `is_garbage` holds.
    pub unsafe fn free(&mut self, jit: &Jit, is_garbage: impl Fn(&Blob) -> bool) {
        for blob in Vec::from_iter(self.blobs.values().copied().filter(|blob| is_garbage(blob))) {
            if !self.is_in_use(blob) {
                self.unlist(jit, blob);
                // SAFETY: the caller's promise.
                unsafe { self.release(blob) };
            }
        }
    }

    /// It must be out of use, and no frame may return into it.
    pub fn unlist(&mut self, jit: &Jit, blob: &Blob) {
        jit.report.freed(blob);
        jit.blobs.remove(blob);
        self.blobs.remove(&blob.number);
    }

    /// # Safety
    /// The world must have been stopped since it was unlisted, or be so now.
    pub unsafe fn release(&mut self, blob: &'static Blob) {
        self.cache.free(blob);
        // SAFETY: it came from a box, and neither its unit nor a frame leads to it.
        drop(unsafe { Box::from_raw(Address::of(blob).as_ptr::<Blob>()) });
    }
}
