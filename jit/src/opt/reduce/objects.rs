//! What never changes in an object or a class: lengths, shapes and metadata.
//!
//! Such loads are pure nodes, which no store or call invalidates. They fold if the object or its exact class is known.

#![expect(unsafe_code)]

use bromo_runtime::object::{Layout, MAX_ARRAY_LENGTH, Shape};

use super::Reducer;
use crate::code::sites::ShapeRef;
use crate::opt::ir::Value;
use crate::opt::op::{Kind, Metadata, Op};
use crate::opt::stamp::{Stamp, is_interface};

impl Reducer<'_, '_> {
    pub fn length(&mut self, array: Value) -> Value {
        match (self.as_object(array), self.parts(array)) {
            (Some(array), _) if array.shape().component != 0 => self.word(array.length() as i32),
            (_, (Op::NewArray(_), length, _)) => length,
            _ => self.pure(Op::Length, Kind::Word, &[array], Stamp::range(0, MAX_ARRAY_LENGTH as i64)),
        }
    }

    pub fn shape_of(&mut self, object: Value) -> Value {
        match self.stamp(object).exact_shape() {
            Some(shape) => self.word(shape.word() as i32),
            None => self.make_shape(Op::ShapeOf, object),
        }
    }

    /// Whether it may be a `java.lang.ref.Reference`.
    pub(super) fn may_have_referent(&self, object: Value) -> bool {
        let Some(shape) = self.stamp(object).shape else { return true };
        let class = shape.class();
        match shape.layout {
            Layout::Weak => true,
            Layout::Mirror | Layout::Primitives | Layout::References => false,
            // Only the subclasses of `Reference` have that layout.
            Layout::Instance => {
                let mut fields = class.fields().map(|field| class.field_at(field.index()));
                is_interface(&shape)
                    || class.super_class().is_none()
                    || fields.any(|field| self.t.library().classes.is_referent(field))
            }
        }
    }

    fn make_shape(&mut self, op: Op, of: Value) -> Value {
        self.pure(op, Kind::Word, &[of], Stamp::range(0, i32::MAX.into()))
    }

    /// `value` must be one that stands for a shape.
    pub(super) fn as_shape(&self, value: Value) -> Option<ShapeRef> {
        // SAFETY: a constant in the place of a shape was folded from one, or is zero in code that is dead.
        self.graph
            .constant(value)
            .filter(|&word| word != 0)
            .map(|word| ShapeRef(unsafe { Shape::from_word(word as u32) }))
    }

    pub fn metadata(&mut self, metadata: Metadata, of: Value) -> Value {
        let shape = match (metadata, self.parts(of)) {
            (Metadata::ShapeOfMirror, _) => None,
            // The subtypes of an array type are laid out as it is.
            (Metadata::Layout | Metadata::ElementShift, (Op::ShapeOf, object, _)) => {
                self.stamp(object).shape.filter(|shape| shape.component != 0)
            }
            _ => self.as_shape(of),
        };
        match (metadata, shape) {
            (Metadata::ShapeOfMirror, _) => {
                match (self.as_object(of).and_then(|mirror| mirror.as_class()), self.parts(of)) {
                    (Some(class), _) => self.word(class.shape().word() as i32),
                    (_, (Op::Metadata(Metadata::Mirror), shape, _)) => shape,
                    _ => self.make_shape(Op::Metadata(metadata), of),
                }
            }
            (Metadata::Layout, Some(shape)) => self.word(shape.layout as i32),
            (Metadata::ElementShift, Some(shape)) => self.word(shape.element_shift.into()),
            (Metadata::Component, Some(shape)) => self.word(shape.component as i32),
            (Metadata::HasFinalizer, Some(shape)) => self.word(shape.has_finalizer.into()),
            (Metadata::ByteMask, Some(shape)) => self.word(shape.byte_mask.into()),
            (Metadata::Mirror, Some(shape)) if let Some(mirror) = shape.class().existing_mirror(self.t) => {
                self.object(Some(mirror))
            }
            (Metadata::Mirror, _) => {
                self.pure(Op::Metadata(metadata), Kind::Ref, &[of], Stamp::any(Kind::Ref))
            }
            (Metadata::Virtual(_) | Metadata::Interface(..), _) => {
                self.pure(Op::Metadata(metadata), Kind::Wide, &[of], Stamp::any(Kind::Wide))
            }
            _ => self.make_shape(Op::Metadata(metadata), of),
        }
    }
}
