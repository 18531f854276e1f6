//! How the graph's nodes lie in the heap.

use std::sync::LazyLock;

use bromo_runtime::heap::MirrorPrefix;
use bromo_runtime::memory::{Address, MB};
use bromo_runtime::object::raw::{
    AGE_MASK, ELEMENTS_OFFSET, HASH_SHIFT, LENGTH_OFFSET, MARK_OFFSET, REF_SIZE,
};
use bromo_runtime::object::{Layout, RawRef, Shape, ShapePlan, ShapeSpace, Strength, WeakFields};

use super::graph::{Id, Kind};

/// Where every object has its number. In an array it is the padding behind the length.
const ID_OFFSET: usize = 12;
pub const REFERENT_OFFSET: usize = 16;
pub const NEXT_OFFSET: usize = 28;
/// Only the collector writes the last.
const FIELDS: [u32; 4] = [8, 20, 24, NEXT_OFFSET as u32];
const INSTANCE_SIZE: usize = 32;
/// A reference has these fields more.
pub const TIMESTAMP_OFFSET: usize = INSTANCE_SIZE;
pub const DISCOVERED_OFFSET: usize = TIMESTAMP_OFFSET + 8;
const REFERENCE_SIZE: usize = DISCOVERED_OFFSET + 8;
/// The time of soft references, at which one with a stamp of zero is stale in any heap.
pub const NOW: i64 = 1 << 40;
pub const STRENGTHS: [Strength; 4] = [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom];

pub struct Shapes {
    pub space: ShapeSpace,
    instance: &'static Shape,
    references: [&'static Shape; 4],
    array: &'static Shape,
    bytes: &'static Shape,
    mirror: &'static Shape,
}

pub static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let space = ShapeSpace::new(MB, 0).unwrap();
    let add = |plan: ShapePlan| space.add(&plan).unwrap();
    let instance =
        |layout| ShapePlan { instance_size: INSTANCE_SIZE, references: &FIELDS, ..ShapePlan::plain(layout) };
    let [referent, next, timestamp, discovered] =
        [REFERENT_OFFSET, NEXT_OFFSET, TIMESTAMP_OFFSET, DISCOVERED_OFFSET].map(|offset| offset as u32);
    let weak = |strength| Some(WeakFields { strength, referent, next, discovered, timestamp, clock: 0 });
    let references = &[&FIELDS[..], &[discovered]].concat();
    Shapes {
        instance: add(instance(Layout::Instance)),
        references: STRENGTHS.map(|strength| {
            let plan = ShapePlan::plain(Layout::Weak);
            add(ShapePlan { weak: weak(strength), instance_size: REFERENCE_SIZE, references, ..plan })
        }),
        array: add(ShapePlan { element_shift: 2, ..ShapePlan::plain(Layout::References) }),
        bytes: add(ShapePlan::plain(Layout::Primitives)),
        mirror: add(instance(Layout::Mirror)),
        space,
    }
});

pub fn read<T: Copy>(object: RawRef, offset: usize) -> T {
    // SAFETY: the model reads only fields of objects that it has just reached from a root.
    unsafe { (object.address() + offset).read() }
}

pub fn id(object: RawRef) -> Option<Id> {
    (!object.is_null()).then(|| read(object, ID_OFFSET))
}

/// # Safety
/// The bytes must be readable.
unsafe fn is_filled_with(at: Address, size: usize, value: u8) -> bool {
    // SAFETY: the caller's promise.
    let bytes = unsafe { std::slice::from_raw_parts(at.as_ptr::<u8>(), size) };
    size == 0 || bytes[0] == value && bytes[1..] == bytes[..size - 1]
}

fn filling(id: Id) -> u8 {
    (id % 255 + 1) as u8
}

/// A hash, and both lock bits.
fn mark(id: Id) -> u32 {
    id.wrapping_mul(0x9e37_79b9) << HASH_SHIFT | id & 3
}

pub fn mirror_prefix(statics: usize) -> MirrorPrefix {
    MirrorPrefix {
        subject: SHAPES.instance.word(),
        first_static: INSTANCE_SIZE as u32,
        static_references: statics as u32,
    }
}

impl Kind {
    fn shape(self) -> &'static Shape {
        match self {
            Kind::Instance => SHAPES.instance,
            Kind::Reference(strength) => SHAPES.references[strength as usize],
            Kind::Array(_) => SHAPES.array,
            Kind::Bytes(_) => SHAPES.bytes,
            Kind::Mirror(_) => SHAPES.mirror,
        }
    }

    pub fn size(self) -> usize {
        match self {
            Kind::Instance => INSTANCE_SIZE,
            Kind::Reference(_) => REFERENCE_SIZE,
            Kind::Array(length) | Kind::Bytes(length) => self.shape().array_size(length),
            Kind::Mirror(statics) => INSTANCE_SIZE + (statics * REF_SIZE).next_multiple_of(8),
        }
    }

    /// The offset of one of the strong references. The first and the last element are chosen most often.
    pub fn edge(self, choice: u8) -> Option<usize> {
        let among = |count: usize| usize::from(choice.clamp(32, 224) - 32) * (count - 1) / 192 * REF_SIZE;
        match self {
            Kind::Bytes(_) | Kind::Array(0) => None,
            Kind::Array(length) => Some(ELEMENTS_OFFSET + among(length)),
            Kind::Mirror(statics @ 1..) if !choice.is_multiple_of(4) => Some(INSTANCE_SIZE + among(statics)),
            _ => Some(FIELDS[usize::from(choice) % 3] as usize),
        }
    }

    /// # Safety
    /// The memory must have just been taken, for an object of this kind.
    pub unsafe fn initialize(self, at: Address, id: Id) -> RawRef {
        // SAFETY: the caller's promise.
        unsafe {
            assert!(is_filled_with(at, self.size(), 0), "a new object is not zero");
            at.write(self.shape().word());
            (at + MARK_OFFSET).write(mark(id));
            (at + ID_OFFSET).write(id);
            if let Kind::Array(length) | Kind::Bytes(length) = self {
                (at + LENGTH_OFFSET).write(length as u32);
            }
            if let Kind::Bytes(length) = self {
                (at + ELEMENTS_OFFSET).fill(filling(id), length);
            }
        }
        RawRef::at(at)
    }

    /// Checks all but the references.
    pub fn check(self, object: RawRef, id: Id) {
        assert_eq!(read::<u32>(object, 0), self.shape().word(), "the shape of object {id}");
        assert_eq!(read::<u32>(object, MARK_OFFSET) & !AGE_MASK, mark(id), "the mark of object {id}");
        if let Kind::Array(length) | Kind::Bytes(length) = self {
            assert_eq!(read::<u32>(object, LENGTH_OFFSET) as usize, length, "the length of object {id}");
        }
        if let Kind::Bytes(length) = self {
            // SAFETY: the array has that length.
            let is_intact =
                unsafe { is_filled_with(object.address() + ELEMENTS_OFFSET, length, filling(id)) };
            assert!(is_intact, "the bytes of object {id} have changed");
        }
    }
}
