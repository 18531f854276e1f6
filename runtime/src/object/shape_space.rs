//! Making shapes, and their memory.

use std::io;
use std::mem::{ManuallyDrop, offset_of};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use parking_lot::Mutex;

use super::raw::OBJECT_ALIGNMENT;
use super::shape::{
    DEPTH_OF_INTERFACE, DEPTH_UNLISTED, DISPLAY_DEPTH, ItableRow, Layout, Shape, TableEntry, VTABLE_OFFSET,
    WeakFields,
};
use crate::Extents;
use crate::memory::{Address, Growing, LOW_ADDRESSES, Limits, Occupancy, Reservation, out_of_native_memory};
use crate::metadata::Owner;

/// What a new [`Shape`] is made from.
pub struct ShapePlan<'a> {
    pub layout: Layout,
    /// Zero for an interface, an array class and a primitive type.
    pub instance_size: usize,
    pub element_shift: u8,
    pub byte_mask: u8,
    pub has_finalizer: bool,
    pub references: &'a [u32],
    pub weak: Option<WeakFields>,
    pub mortal_owner: Option<&'static Owner>,
    pub parent: Option<&'static Shape>,
    pub is_interface: bool,
    pub component: Option<&'static Shape>,
    pub vtable_length: usize,
    /// Every interface, with the number of its itable entries.
    pub interfaces: &'a [(&'static Shape, usize)],
}

impl ShapePlan<'_> {
    pub fn plain(layout: Layout) -> Self {
        ShapePlan {
            layout,
            instance_size: 0,
            element_shift: 0,
            byte_mask: 0xff,
            has_finalizer: false,
            references: &[],
            weak: None,
            mortal_owner: None,
            parent: None,
            is_interface: false,
            component: None,
            vtable_length: 0,
            interfaces: &[],
        }
    }
}

impl Shape {
    /// Its bytes with its tables.
    pub(crate) fn footprint(&self) -> usize {
        self.size as usize
    }

    /// For a redefinition that adds fields.
    ///
    /// # Safety
    /// The world must be stopped, every instance must fit the new layout, and no code may go on with the old size.
    pub unsafe fn grow(&self, instance_size: u32, references: &'static [u32]) {
        let shape = Address::of(self).as_ptr::<Shape>();
        // SAFETY: the space is writable, and no thread keeps what it has read of a shape across a safepoint.
        unsafe {
            (&raw mut (*shape).instance_size).write_volatile(instance_size);
            (&raw mut (*shape).references).write_volatile(references);
        }
    }

    /// # Safety
    /// The world must be stopped.
    pub(crate) unsafe fn set_has_finalizer(&self, has_finalizer: bool) {
        // SAFETY: as for `grow`.
        unsafe {
            (&raw mut (*Address::of(self).as_ptr::<Shape>()).has_finalizer).write_volatile(has_finalizer)
        };
    }
}

/// The memory of all shapes. It is never unmapped, since shapes are handed out as `'static`. What is free is zero.
pub struct ShapeSpace {
    memory: Mutex<ManuallyDrop<Growing>>,
    bound: usize,
    extents: Mutex<Extents>,
}

impl ShapeSpace {
    /// The `reserve` lies beyond the bound. It is for boot classes, array classes and threads that race.
    pub fn new(bound: usize, reserve: usize) -> io::Result<ShapeSpace> {
        let size = Limits::current().share(bound + reserve, 16);
        let bound = bound.min(size - reserve.min(size / 8));
        let memory = Reservation::within(LOW_ADDRESSES, size)?;
        let extents = Mutex::new(Extents::new(memory.start(), size));
        Ok(ShapeSpace { memory: Mutex::new(ManuallyDrop::new(Growing::over(memory))), bound, extents })
    }

    /// Whether `word` can be that of a shape which has not been removed.
    pub fn contains(&self, word: u32) -> bool {
        let at = Address(word as usize);
        let committed = self.memory.lock().committed();
        let lies_within = committed.start <= at && at + size_of::<Shape>() <= committed.end;
        // SAFETY: these bytes are committed and aligned, and any bits will do.
        lies_within
            && at.0.is_multiple_of(align_of::<Shape>())
            && unsafe { (at + offset_of!(Shape, itable)).read::<u32>() } > word
    }

    /// Past its bound it reads as full.
    pub fn occupancy(&self) -> Occupancy {
        let (Occupancy { used, capacity, .. }, max) = (self.extents.lock().occupancy(), self.bound);
        Occupancy { used: used.min(max), capacity: capacity.min(max), max }
    }

    pub(crate) fn addresses(&self) -> std::ops::Range<Address> {
        self.memory.lock().addresses()
    }

    /// Whether to refuse more classes.
    pub fn is_full(&self) -> bool {
        self.occupancy().used == self.bound
    }

    /// # Safety
    /// The shape must be of this space, and is never used again.
    pub(crate) unsafe fn remove(&self, shape: *const Shape) {
        // SAFETY: the caller's promise.
        unsafe {
            let (at, size) = (Address::of(shape), (*shape).footprint());
            at.fill(0, size);
            self.extents.lock().give_back(at, size);
        }
    }

    /// `None` if the space is full.
    pub fn add(&self, plan: &ShapePlan) -> Option<&'static Shape> {
        let entry = size_of::<TableEntry>();
        let rows_offset = VTABLE_OFFSET + plan.vtable_length * entry;
        let entries_offset = rows_offset + (plan.interfaces.len() + 1) * size_of::<ItableRow>();
        let references_offset =
            entries_offset + plan.interfaces.iter().map(|&(_, count)| count * entry).sum::<usize>();
        let size = (references_offset + size_of_val(plan.references)).next_multiple_of(align_of::<Shape>());
        let at = self.extents.lock().take(size)?;
        self.memory
            .lock()
            .grow_to(at + size)
            .unwrap_or_else(|error| out_of_native_memory("the class space", &error));

        // SAFETY: these bytes were just taken, are aligned, and stay mapped.
        let references = unsafe {
            std::slice::from_raw_parts_mut((at + references_offset).as_ptr(), plan.references.len())
        };
        references.copy_from_slice(plan.references);
        let mut display = plan.parent.map_or([0; DISPLAY_DEPTH], |parent| parent.display);
        let depth = display.iter().position(|&word| word == 0).filter(|_| plan.instance_size != 0);
        if let Some(depth) = depth {
            display[depth] = at.0 as u32;
        }
        let shape = Shape {
            layout: plan.layout,
            element_shift: plan.element_shift,
            byte_mask: plan.byte_mask,
            has_finalizer: plan.has_finalizer,
            depth: depth
                .map_or(if plan.is_interface { DEPTH_OF_INTERFACE } else { DEPTH_UNLISTED }, |depth| {
                    depth as u8
                }),
            instance_size: plan.instance_size.next_multiple_of(OBJECT_ALIGNMENT) as u32,
            size: size as u32,
            references,
            display,
            parent: plan.parent,
            component: plan.component.map_or(0, Shape::word),
            itable: (at + rows_offset).0 as u32,
            mirror: AtomicU32::new(0),
            weak: plan.weak,
            mortal_owner: plan.mortal_owner,
            loader_field: 0.into(),
            vtable_length: plan.vtable_length as u32,
            itable_end: (at + references_offset).0 as u32,
            class: AtomicPtr::default(),
        };
        let mut entries = at + entries_offset;
        // SAFETY: the `size` zeroed bytes at `at` were just taken, are aligned, and stay mapped.
        unsafe {
            for (index, &(interface, count)) in plan.interfaces.iter().enumerate() {
                let row = ItableRow { interface: interface.word(), entries: entries.0 as u32 };
                (at + rows_offset).as_ptr::<ItableRow>().add(index).write(row);
                entries = entries + count * entry;
            }
            at.as_ptr::<Shape>().write(shape);
            Some(&*at.as_ptr())
        }
    }
}
