//! Redundant load elimination. A load whose value is known is left out; stores stay as they are, and in order.
//!
//! Each path remembers what its recent loads have found and its stores have left. A later load of the same place reuses
//! that value, unless it is volatile or otherwise has to be made. A place is forgotten at
//!
//! - a store with the same alias, unless the offsets or the objects are sure to differ, and
//! - a call, or any node that acquires, after which the writes of other threads may be seen.
//!
//! A final field that has been stored to outlasts the second, since it is not written again. A load from a constant object
//! becomes a constant if the field is trusted never to change.

#![expect(unsafe_code)]

use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use bromo_runtime::{Trust, Width, slow_path};
use smallvec::smallvec;

use super::Reducer;
use crate::code::sites::ShapeRef;
use crate::opt::ir::{Args, Node, Value};
use crate::opt::needs;
use crate::opt::op::{Access, Alias, Effect, Int, Kind, Op, Unary};
use crate::opt::stamp::Stamp;

/// Every branch copies the cells, and every access searches them.
const MAX_CELLS: usize = 32;
/// The largest index that is made part of an offset. Scaled by any element size, it still fits in 32 bits.
const MAX_FOLDED_INDEX: i64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
struct Place {
    alias: Alias,
    object: Value,
    index: Option<Value>,
    offset: i32,
    width: Width,
}

#[derive(Clone, Copy, PartialEq)]
struct Cell {
    place: Place,
    value: Value,
    /// A final field has been given its value.
    is_final: bool,
}

/// The places whose contents are known.
#[derive(Clone, Default)]
pub struct Memory(Vec<Cell>);

impl Memory {
    pub fn common<'m>(mut all: impl Iterator<Item = &'m Memory>) -> Memory {
        let mut common = all.next().cloned().unwrap_or_default();
        for other in all {
            common.0.retain(|cell| other.0.contains(cell));
        }
        common
    }

    fn remember(&mut self, cell: Cell) {
        if self.0.len() == MAX_CELLS {
            self.0.remove(self.0.iter().position(|cell| !cell.is_final).unwrap_or(0));
        }
        self.0.push(cell);
    }
}

impl Reducer<'_, '_> {
    pub fn forget(&mut self, effect: Effect) {
        match (&mut self.path, effect) {
            (None, _) | (_, Effect::Nothing) => {}
            (Some(path), Effect::One(alias)) => path.memory.0.retain(|cell| cell.place.alias != alias),
            (Some(path), Effect::Anything) => path.memory.0.retain(|cell| cell.is_final),
        }
    }

    /// Moves what is constant in an index into the offset.
    fn place(&mut self, access: Access, object: Value, index: Option<Value>) -> Place {
        let is_small =
            |part: &i64| (-MAX_FOLDED_INDEX..MAX_FOLDED_INDEX).contains(&(part + i64::from(access.offset)));
        if let Some(index) = index {
            self.learn(index, Stamp::range(0, i64::MAX));
        }
        let (index, part) = match index {
            Some(index) if let Some(known) = self.only(index).filter(is_small) => (None, known),
            Some(index)
                if let Some((rest, part)) = self.by_constant(Int::Add, index)
                    && is_small(&part)
                    && self.stamp(rest).low >= 0 =>
            {
                (Some(rest), part)
            }
            _ => (index, 0),
        };
        let offset = access.offset + ((part as i32) << access.width.shift());
        Place { alias: access.alias, object, index, offset, width: access.width }
    }

    fn address(&mut self, place: Place) -> Args {
        match place.index {
            Some(index) => smallvec![self.make(Op::Pointer, Kind::Pointer, &[place.object]), index],
            None => smallvec![place.object],
        }
    }

    pub fn load(&mut self, access: Access, object: Value, index: Option<Value>) -> Value {
        let proof = self.find_proof(|_| needs::of_access(access, object, index));
        let place = self.place(access, object, index);
        let kind = Kind::of(access.width);
        if let Some(constant) = self.constant_contents(access, place) {
            return constant;
        }
        if access.may_reuse_value()
            && let Some(path) = &self.path
            && let Some(cell) = path.memory.0.iter().find(|cell| cell.place == place)
        {
            return cell.value;
        }
        let stamp = match (access.alias, self.stamp(object).shape) {
            _ if kind != Kind::Ref => Stamp::of_width(access.width),
            (Alias::Element(_), Some(array)) => Stamp::declared(array.component().map(ShapeRef)),
            _ => Stamp::declared(access.declared),
        };
        let args = self.address(place);
        let op = Op::Load(Access { offset: place.offset, ..access });
        let value = self.append_node(Node { proof, ..Node::new(op, kind, &args, stamp) });
        if access.may_reuse_value()
            && let Some(path) = &mut self.path
        {
            path.memory.remember(Cell { place, value, is_final: false });
        }
        value
    }

    /// What a constant object holds, if that will not change.
    fn constant_contents(&mut self, access: Access, place: Place) -> Option<Value> {
        let Op::Object(id) = self.graph[place.object].op else { return None };
        let object = self.constants.object(id);
        // In code that is dead, an access need not fit its object.
        let of_field = if access.trust == Trust::Stable { access.dimensions } else { 0 };
        let (dimensions, may_be_zero) = match (access.alias, access.trust) {
            (Alias::Element(_), _) => {
                let below = self.constants.stable_dimensions(id).checked_sub(1)?;
                let array = object.class().component().filter(|_| place.index.is_none())?;
                let end = ELEMENTS_OFFSET + (object.length() << object.shape().element_shift);
                let fits = (ELEMENTS_OFFSET..end).contains(&(place.offset as usize))
                    && array.primitive().is_none() == (access.width == Width::Reference);
                if !fits {
                    return None;
                }
                (below, false)
            }
            (Alias::Static(holder, _), Trust::Final | Trust::Stable) if holder.class().is_initialized() => {
                (of_field, access.trust == Trust::Final)
            }
            (Alias::Field(holder, _), Trust::Final | Trust::Stable)
                if object.shape().is_subtype_of(&holder) =>
            {
                // Only the library is trusted not to show an object before its fields are set.
                (of_field, access.trust == Trust::Final && holder.class().loader().is_boot())
            }
            _ => return None,
        };
        let value = self.contents(place.object, place.offset, access.width)?;
        if let Op::Object(found) = self.graph[value].op {
            let known = self.constants.stable_dimensions(found);
            *known = dimensions.max(*known);
        }
        (may_be_zero || self.graph.constant(value) != Some(0)).then_some(value)
    }

    /// What a constant object holds now. It must have such a field.
    pub fn contents(&mut self, object: Value, offset: i32, width: Width) -> Option<Value> {
        let object = self.as_object(object)?;
        if width == Width::Reference {
            let found = object.get_ref(self.t, bromo_runtime::FieldOffset(offset as u32));
            return Some(self.object(found));
        }
        // SAFETY: the handle is current, and the field is in the object.
        let bits = unsafe { slow_path::read(object.raw_unchecked().address() + offset as usize, width) };
        Some(self.constant(Kind::of(width), bits as i64))
    }

    pub fn store(&mut self, access: Access, object: Value, index: Option<Value>, mut value: Value) -> Value {
        let proof = self.find_proof(|_| needs::of_access(access, object, index));
        let place = self.place(access, object, index);
        let loaded = self.as_loaded(access.width, value);
        // The store itself cuts the value down.
        if let (Op::Unary(Unary::Narrow(cut)), whole, _) = self.parts(value)
            && cut.shift() >= access.width.shift()
        {
            value = whole;
        }
        let mut args = self.address(place);
        args.push(value);
        // The memory is set aside, or adding the node would forget its whole alias.
        let mut memory = self.path.as_mut().map(|path| std::mem::take(&mut path.memory)).unwrap_or_default();
        memory.0.retain(|Cell { place: other, .. }| {
            let end = |place: &Place| place.offset + (1 << place.width.shift());
            let is_beside =
                other.index == place.index && (end(other) <= place.offset || end(&place) <= other.offset);
            other.alias != place.alias || is_beside || self.are_distinct(other.object, object)
        });
        memory.remember(Cell { place, value: loaded, is_final: access.trust == Trust::Final });
        let op = Op::Store(Access { offset: place.offset, ..access });
        let store =
            self.append_node(Node { proof, ..Node::new(op, Kind::Void, &args, Stamp::any(Kind::Void)) });
        if let Some(path) = &mut self.path {
            path.memory = memory;
        }
        store
    }

    /// What a load gives once `value` has been stored.
    pub fn as_loaded(&mut self, width: Width, value: Value) -> Value {
        if width.shift() < 2 { self.unary(Unary::Narrow(width), value) } else { value }
    }
}
