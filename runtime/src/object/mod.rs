//! Objects: their layout, their shapes, and the handles through which Rust holds them.

#![expect(unsafe_code)]

pub mod allocate;
mod array;
mod global;
mod handle;
pub mod raw;
mod shape;
mod shape_space;

pub(crate) use allocate::HEAP_SPACE;
pub use array::{MAX_ARRAY_LENGTH, copy_array, copy_array_unchecked, copy_checking_unchecked};
pub use global::{Global, OwnedGlobal, WeakGlobal};
pub use handle::{FieldOffset, Obj, identity_hash_unchecked};
pub use raw::{Primitive, RawRef};
pub use shape::{
    DEPTH_OF_INTERFACE, DISPLAY_DEPTH, ItableRow, Layout, Shape, Strength, TableEntry, VTABLE_OFFSET,
    WeakFields,
};
pub use shape_space::{ShapePlan, ShapeSpace};
