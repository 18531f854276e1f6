//! The loads and stores of `Unsafe`, which method handles and VarHandles come down to.
//!
//! If the object's class and the offset are known and name a field of that width, the access is one to that field, with
//! its alias. Any other is raw: it never moves, its value is never reused, and a store may change whatever the object's
//! class allows. The arguments are an object, an offset, and for a store the value.

use bromo_runtime::object::Layout;
use bromo_runtime::{Trust, Width};

use super::Builder;
use crate::opt::ir::Value;
use crate::opt::op::{Access, Alias, Effect, Kind, Op};
use crate::opt::stamp::Stamp;

impl Builder<'_, '_> {
    /// The store releases, since the intrinsic does not say whether it has to.
    pub(super) fn unsafe_store(&mut self, width: Width, args: &[Value]) -> Value {
        match self.field_behind(width, args) {
            Some(access) => self.r.store(Access { trust: Trust::Volatile, ..access }, args[0], None, args[2]),
            None => self.r.make(Op::RawStore(width, self.reach_of(args[0])), Kind::Void, args),
        }
    }

    /// `order` is `Plain` or `Volatile`.
    pub(super) fn unsafe_load(&mut self, width: Width, order: Trust, args: &[Value]) -> Value {
        match self.field_behind(width, args) {
            Some(access) if order == Trust::Plain || access.trust == Trust::Weak => {
                self.load_field(access, args[0])
            }
            Some(access) if access.trust == Trust::Settled => {
                let value = self.load_field(access, args[0]);
                self.r.act(Op::OrderingFence, &[], None);
                value
            }
            Some(access) => self.r.load(Access { trust: order, ..access }, args[0], None),
            None => {
                let load = if width == Width::Reference {
                    Op::RawLoadWeak(order)
                } else {
                    Op::RawLoad(width, order)
                };
                self.r.emit(load, Kind::of(width), args, None, Stamp::of_width(width))
            }
        }
    }

    /// The field that an access is to, if that can be told.
    fn field_behind(&mut self, width: Width, args: &[Value]) -> Option<Access> {
        let offset = self.r.only(args[1])?;
        let stamp = self.r.stamp(args[0]);
        if stamp.low == 0 {
            return None;
        }
        let class = stamp.shape?.class();
        let subject = self.r.as_object(args[0]).and_then(|mirror| mirror.as_class());
        let own = class.superclasses().map(|class| (class, false));
        let field = own.chain(subject.map(|class| (class, true))).find_map(|(class, is_static)| {
            let fields = class.fields().filter(|field| field.flags().is_static() == is_static);
            fields
                .map(|field| class.field_at(field.index()))
                .find(|field| i64::from(field.offset().0) == offset)
        });
        self.access_to(field?).filter(|access| access.width == width)
    }

    /// What a store through this object may change.
    fn reach_of(&self, object: Value) -> Effect {
        let stamp = self.r.stamp(object);
        match stamp.shape.map(|shape| (shape.layout, shape.element_shift)) {
            _ if stamp.high == 0 => Effect::Nothing,
            Some((Layout::References, _)) => Effect::One(Alias::Element(Width::Reference)),
            Some((Layout::Primitives, shift)) => Effect::One(Alias::Element(
                [Width::Byte, Width::Short, Width::Word, Width::Wide][usize::from(shift)],
            )),
            _ => Effect::Anything,
        }
    }
}
