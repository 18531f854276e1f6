//! The first half of a full collection: finding what lives. The nursery holds only pinned arrays.

use super::fixed::FixedSpace;
use super::gang::{Gang, Pool};
use super::live_words::LiveWords;
use super::lookahead::Lookahead;
use super::weak::{self, Soft, Tracer};
use super::{MirrorPrefix, Roots, Spaces, scan};
use crate::arch::tuning::prefetch;
use crate::memory::Address;
use crate::object::raw::OBJECT_ALIGNMENT;
use crate::object::{Layout, RawRef, Shape};

/// With `SHARED`, others mark at the same time.
struct Marker<'a, const SHARED: bool> {
    live: &'a LiveWords,
    gang: Gang,
    soft: Soft,
    /// Objects that were not marked when they were found, and arrays with the offset of their next part.
    found: Vec<(RawRef, usize)>,
    discovered: Vec<RawRef>,
}

impl Marker<'_, false> {
    unsafe fn finish(&mut self) {
        // SAFETY: only objects are listed.
        unsafe {
            if self.drain(self.gang.patience, None) {
                return;
            }
            let (pool, Marker { live, gang, soft, .. }) =
                (Pool::new(std::mem::take(&mut self.found)), &*self);
            let discovered = gang.run(|| {
                let mut marker = Marker::<true> {
                    live,
                    gang: *gang,
                    soft: *soft,
                    found: Vec::new(),
                    discovered: Vec::new(),
                };
                pool.serve(|bundle| {
                    marker.found.extend(bundle);
                    marker.drain(gang.stint(), Some(&pool));
                });
                marker.discovered
            });
            self.discovered.extend(discovered.concat());
        }
    }
}

impl<const SHARED: bool> Marker<'_, SHARED> {
    #[inline(always)]
    unsafe fn is_marked(&self, object: RawRef) -> bool {
        match self.live.index(object) {
            Some(index) => self.live.get(index),
            None if object.0 < self.live.first => true,
            // SAFETY: an object that is neither young nor old is fixed.
            None => unsafe { FixedSpace::is_marked(object) },
        }
    }

    #[inline(always)]
    unsafe fn reach(&mut self, object: RawRef) {
        // SAFETY: the caller passes an object or null.
        if !object.is_null() && !unsafe { self.is_marked(object) } {
            self.found.push((object, 0));
        }
    }

    /// Says whether the object was not marked before.
    #[inline(always)]
    unsafe fn mark(&mut self, object: RawRef) -> bool {
        // SAFETY: the caller passes an object, and what is neither marked nor old is fixed.
        unsafe {
            if self.is_marked(object) {
                return false;
            }
            let is_new = match self.live.index(object) {
                Some(index) => self.live.set::<SHARED>(index, object.size() / OBJECT_ALIGNMENT),
                None => !FixedSpace::set_marked(object, true),
            };
            object.shape().mark_in_use();
            if object.shape().layout == Layout::Mirror {
                Shape::from_word(MirrorPrefix::of(object).subject).mark_in_use();
            }
            is_new
        }
    }

    /// After so many steps it shares with the pool and goes on, or with none stops. Says whether it has finished.
    unsafe fn drain(&mut self, steps: usize, pool: Option<&Pool<(RawRef, usize)>>) -> bool {
        let (mut waiting, mut left) = (Lookahead::default(), steps);
        loop {
            if left == 0 {
                let Some(pool) = pool else {
                    self.found.extend(std::iter::from_fn(|| waiting.pop()));
                    return false;
                };
                pool.share(&mut self.found);
                left = steps;
            }
            left -= 1;
            let (object, offset) = match self.found.pop() {
                Some(found) => {
                    prefetch(found.0.address());
                    prefetch(found.0.address() + 32);
                    let Some(oldest) = waiting.push(found) else { continue };
                    oldest
                }
                None => {
                    let Some(oldest) = waiting.pop() else { return true };
                    oldest
                }
            };
            // SAFETY: only objects are listed.
            unsafe {
                if offset == 0 && !self.mark(object) {
                    continue;
                }
                if scan::has_more(object, offset) {
                    self.found.push((object, offset + scan::PART));
                }
                let referent = scan::strong_slots(
                    object,
                    offset,
                    #[inline(always)]
                    |slot| self.reach(slot.read()),
                );
                let Some(slot) = referent else { continue };
                let referent: RawRef = slot.read();
                if !referent.is_null() && weak::is_weak_now(object, self.soft) {
                    self.discovered.push(object);
                } else {
                    self.reach(referent);
                }
            }
        }
    }
}

impl Tracer for Marker<'_, false> {
    #[inline(always)]
    unsafe fn reached(&self, object: RawRef) -> Option<RawRef> {
        // SAFETY: the caller passes an object.
        unsafe { self.is_marked(object) }.then_some(object)
    }

    unsafe fn trace_from(&mut self, slot: Address) {
        // SAFETY: the caller passes a reference field.
        unsafe {
            self.reach(slot.read());
            self.finish();
        }
    }

    unsafe fn trace_classes(&mut self, roots: &mut dyn Roots) {
        // SAFETY: classes hold objects or null.
        unsafe {
            loop {
                let held = roots.held_by_live_classes(&|object| self.reached(object).is_some());
                if held.is_empty() {
                    return;
                }
                held.into_iter().for_each(|object| self.reach(object));
                self.finish();
            }
        }
    }

    unsafe fn write(&mut self, slot: Address, value: RawRef) {
        // SAFETY: the caller passes a reference field.
        unsafe { slot.write(value) }
    }

    fn discovered(&mut self) -> &mut Vec<RawRef> {
        &mut self.discovered
    }
}

/// Also settles weak references, and unloads classes.
///
/// # Safety
/// As for [`super::Heap::collect`], and the nursery must hold only pinned arrays.
pub unsafe fn run(spaces: &mut Spaces, roots: &mut dyn Roots, soft: Soft) -> LiveWords {
    let live = LiveWords::over(spaces.old.start..spaces.old.top);
    let mut marker =
        Marker { live: &live, gang: spaces.gang, soft, found: Vec::new(), discovered: Vec::new() };
    // SAFETY: the world is stopped, and the roots are objects or null.
    unsafe {
        roots.mark_running_classes();
        spaces.pending.iter().for_each(|&reference| marker.reach(reference));
        roots.strong(&mut |root| marker.reach(*root));
        marker.finish();
        marker.trace_classes(roots);
        spaces.pending.extend(weak::process(&mut marker, roots));
        roots.of_classes(&mut |root| {
            *root =
                Some(*root).filter(|root| !root.is_null() && marker.is_marked(*root)).unwrap_or(RawRef::NULL)
        });
    }
    roots.unload_classes();
    live
}
