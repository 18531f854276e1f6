//! The accessors of `Unsafe`, which method handles and VarHandles come down to.

use bromo_runtime::object::Layout;
use bromo_runtime::{Intrinsic, Trust, Width};

use super::Builder;
use crate::opt::ir::Value;
use crate::opt::op::{Access, Alias, Effect, Kind, Op};
use crate::opt::stamp::Stamp;

impl Builder<'_, '_> {
    /// The arguments are an object, an offset, and any values.
    pub(super) fn unsafe_access(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        Some(match intrinsic {
            UnsafeGet(width) => self.unsafe_load(width, Trust::Plain, args),
            UnsafeGetOrdered(width) => self.unsafe_load(width, Trust::Volatile, args),
            UnsafeGetBoolean => {
                let byte = self.unsafe_load(Width::Byte, Trust::Volatile, args);
                let is_zero = self.r.is_zero(byte);
                self.r.boolean(!is_zero)
            }
            UnsafePut(width) | UnsafePutVolatile(width) => {
                let store = match self.field_behind(width, args) {
                    Some(access) => {
                        self.r.store(Access { trust: Trust::Plain, ..access }, args[0], None, args[2])
                    }
                    None => self.r.make(Op::RawStore(width, self.reach_of(args[0])), Kind::Void, args),
                };
                if intrinsic == UnsafePutVolatile(width) {
                    self.r.act(Op::Fence, &[], None);
                }
                store
            }
            UnsafeCompareAndExchange(width) => {
                self.r.make(Op::CompareAndExchange(width), Kind::of(width), args)
            }
            UnsafeCompareAndSet(width) => {
                let found = self.r.make(Op::CompareAndExchange(width), Kind::of(width), args);
                let succeeded = self.r.equal(found, args[2]);
                self.r.boolean(succeeded)
            }
            UnsafeGetAndAdd(width) => self.r.make(Op::GetAndAdd(width), Kind::of(width), args),
            _ => return None,
        })
    }

    fn unsafe_load(&mut self, width: Width, order: Trust, args: &[Value]) -> Value {
        match self.field_behind(width, args) {
            Some(access) if order == Trust::Plain || access.trust == Trust::Weak => {
                self.load_field(access, args[0])
            }
            Some(access) if access.trust == Trust::Settled => {
                let value = self.load_field(access, args[0]);
                self.r.act(Op::Acquire, &[], None);
                value
            }
            Some(access) => self.r.load(Access { trust: order, ..access }, args[0], None),
            None => {
                self.r.emit(Op::RawLoad(width, order), Kind::of(width), args, None, Stamp::of_width(width))
            }
        }
    }

    /// The field that an access is to, if that can be told.
    fn field_behind(&mut self, width: Width, args: &[Value]) -> Option<Access> {
        let (stamp, offset) = (self.r.stamp(args[0]), self.r.only(args[1])?);
        let class = stamp.shape.filter(|_| stamp.low == 1)?.class();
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
