//! Making live instances larger, for a redefinition that adds fields.
//!
//! It follows a full collection, so every object is tenured and lives. Each instance is copied to the top of the old
//! space, and leaves memory that the next sweep finds, or a free cell. Then every root and slot is looked up in the list of moves. Room for all the
//! copies is found before the first is made, so nothing can fail halfway.

use rustc_hash::FxHashMap;

use super::{Heap, Roots, Spaces, pins, scan};
use crate::memory;
use crate::object::raw::OBJECT_ALIGNMENT;
use crate::object::{Layout, RawRef, Shape};

/// The instances of exactly this shape keep their bytes, with their hash and lock, and get zeroes behind them.
#[derive(Clone, Copy)]
pub struct Growth {
    pub shape: &'static Shape,
    pub instance_size: u32,
}

/// The heap cannot hold the larger instances. Nothing has changed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct NoRoom;

impl Growth {
    /// Whether the shape has yet to get the new size.
    pub(crate) fn is_pending(&self) -> bool {
        self.shape.instance_size != self.instance_size
    }

    fn check(&self) {
        let Growth { shape, instance_size } = *self;
        assert!(matches!(shape.layout, Layout::Instance | Layout::Weak), "arrays and mirrors do not grow");
        assert!(instance_size >= shape.instance_size, "instances do not shrink");
        assert!((instance_size as usize).is_multiple_of(OBJECT_ALIGNMENT), "the size is not aligned");
    }
}

struct Move {
    object: RawRef,
    old_size: usize,
    new_size: usize,
}

impl Heap {
    /// `commit` is called once the instances are copied and nothing can fail. It must give the shapes their new sizes,
    /// and touch no object.
    ///
    /// # Safety
    /// As for [`Heap::collect`], and nothing may have been allocated or stored since a full collection. The references
    /// that `commit` adds to a shape must lie where its instances are zero.
    pub unsafe fn grow_instances(
        &self,
        roots: &mut dyn Roots,
        growths: &[Growth],
        commit: impl FnOnce(),
    ) -> Result<(), NoRoom> {
        let spaces = &mut *self.spaces.lock();
        assert_eq!(self.eden.used() + spaces.survivors.used(), 0, "growing follows a full collection");
        growths.iter().for_each(Growth::check);
        // SAFETY: the caller's promise.
        unsafe {
            let moves = spaces.moves_for(growths);
            if !spaces.has_room_for(&moves) {
                return Err(NoRoom);
            }
            let places = spaces.relocate(&moves);
            commit();
            assert!(!growths.iter().any(Growth::is_pending), "a shape has not got its new size");
            let mut update = |reference: &mut RawRef| {
                if let Some(&copy) = places.get(reference) {
                    *reference = copy;
                }
            };
            spaces.update_roots(roots, &mut update);
            scan::tenured_slots(spaces, |slot| update(&mut *slot.as_ptr()));
            pins::remember_islands(spaces);
        }
        spaces.policy.after_marking(spaces.tenured(), 0, 0);
        self.open_eden(spaces);
        Ok(())
    }
}

impl Spaces {
    unsafe fn moves_for(&self, growths: &[Growth]) -> Vec<Move> {
        let pending = growths.iter().filter(|growth| growth.is_pending());
        let sizes = FxHashMap::from_iter(pending.map(|growth| (growth.shape.word(), growth.instance_size)));
        let mut moves = Vec::new();
        // SAFETY: the caller has stopped the world.
        unsafe {
            scan::tenured_objects(self, |object| {
                if let Some(&size) = sizes.get(&object.shape().word()) {
                    moves.push(Move { object, old_size: object.size(), new_size: size as usize });
                }
            });
        }
        moves
    }

    fn has_room_for(&self, moves: &[Move]) -> bool {
        let freed: usize = moves.iter().map(|one| one.old_size).sum();
        let copied: usize = moves.iter().map(|one| one.new_size).sum();
        // Eden must still be promotable behind the copies.
        self.policy.has_room(self.tenured() - freed, copied)
            && self.promotion_room(self.swept.large.bottom()) >= Some(copied + self.policy.least_free())
    }

    /// Copies the objects and frees them. Gives the new place of each.
    unsafe fn relocate(&mut self, moves: &[Move]) -> FxHashMap<RawRef, RawRef> {
        let mut places = FxHashMap::default();
        self.commit(self.old.top(), moves.iter().map(|one| one.new_size).sum());
        for &Move { object, old_size, new_size } in moves {
            let (from, to) = (object.address(), self.old.raise(new_size).start);
            self.old.add_used(to..to + new_size);
            places.insert(object, RawRef::at(to));
            // SAFETY: the caller has found room, and will update every reference.
            unsafe {
                memory::copy(from, to, old_size);
                (to + old_size).fill(0, new_size - old_size);
                self.starts.record(to, new_size);
                if from < to {
                    self.starts.forget(from..from + old_size);
                    self.old.remove_object(from..from + old_size);
                } else {
                    self.swept.free(object, &self.starts);
                }
            }
        }
        places
    }
}
