//! Nodes in place of the methods that the class library has marked.

use bromo_runtime::object::Layout;
use bromo_runtime::{ClassRef, Intrinsic, Width};

use super::Builder;
use super::objects::element;
use crate::code::sites::{ShapeRef, Trap};
use crate::opt::ir::Value;
use crate::opt::op::{Float, Int, Kind, Meta, Null, Op, Test, Unary};
use crate::opt::stamp::Stamp;

impl Builder<'_, '_> {
    /// Says whether it has completed the call. A receiver is not null.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> bool {
        self.result_of(intrinsic, args).map(|result| self.finish_call(result)).is_some()
    }

    fn class_of(&self, mirror: Value) -> Option<ClassRef> {
        self.r.as_object(mirror)?.as_class()
    }

    /// Completes the call with zero if the object is null, and goes on where it is not.
    fn zero_for_null(&mut self, object: Value) {
        let (is_null, zero) = (self.r.is_zero(object), self.r.word(0));
        let [null, present] = self.r.branch(is_null, 0.01);
        self.r.resume(null);
        self.finish_call(zero);
        self.r.resume(present);
    }

    fn result_of(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        let kind = self.result_kind();
        Some(match intrinsic {
            GetClass => {
                let shape = self.r.shape_of(args[0]);
                let mirror = self.r.meta(Meta::Mirror, shape);
                self.non_zero(mirror)
            }
            IdentityHash => {
                self.zero_for_null(args[0]);
                let state = self.state_across();
                self.r.emit(Op::IdentityHash, kind, args, state, Stamp::range(0, i32::MAX.into()))
            }
            CallerClass => {
                let mut methods = self.frames.iter().rev().map(|frame| frame.body.code.method());
                methods.next().filter(|asking| asking.traits().caller_sensitive)?;
                let caller = methods.find(|&method| !self.r.t.library().hints.passes_calls_on(method))?;
                self.r.object(Some(caller.class().existing_mirror(self.r.t)?))
            }
            CurrentThread => self.r.make(Op::CurrentThread, kind, &[]),
            IsInstance if let Some(class) = self.class_of(args[0]) => {
                let fits = self.r.is(args[1], ShapeRef(class.shape()), false, Null::Fails);
                self.r.boolean(fits)
            }
            IsInstance => {
                self.zero_for_null(args[1]);
                let shapes = [self.r.shape_of(args[1]), self.r.meta(Meta::Subject, args[0])];
                let fits = self.r.test(Test::Subtype, &shapes);
                self.r.boolean(fits)
            }
            IsAssignableFrom => {
                self.non_zero(args[1]);
                let shapes = [args[1], args[0]].map(|mirror| self.r.meta(Meta::Subject, mirror));
                let fits = self.r.test(Test::Subtype, &shapes);
                self.r.boolean(fits)
            }
            IsArray => {
                let shape = self.r.meta(Meta::Subject, args[0]);
                let (layout, least) =
                    (self.r.meta(Meta::Layout, shape), self.r.word(Layout::Primitives as i32));
                let is_other = self.r.less(layout, least);
                self.r.boolean(!is_other)
            }
            IsPrimitive => self.r.word(self.class_of(args[0])?.primitive().is_some().into()),
            AllocateInstance => {
                let is_plain = |class: &ClassRef| {
                    class.is_initialized()
                        && class.is_instantiable()
                        && class.shape().layout != Layout::Mirror
                };
                self.allocate(ShapeRef(self.class_of(args[1]).filter(is_plain)?.shape()), &[])
            }
            AllocateArray => {
                self.allocate(ShapeRef(self.class_of(args[0])?.existing_array_class()?.shape()), &args[1..])
            }
            IsConstant => self.r.word(self.r.as_object(args[0]).is_some().into()),
            ProfileBoolean | SameBits => args[0],
            CheckIndex => {
                let zero = self.r.word(0);
                let is_negative = self.r.less(args[1], zero);
                self.check(!is_negative, Trap::Rare);
                let is_inside = self.r.below(args[0], args[1]);
                self.check(is_inside, Trap::Rare);
                args[0]
            }

            SquareRoot => self.r.float(Float::Sqrt, kind, args),
            FloatingAbs(_) => self.r.float(Float::Abs, kind, args),
            MultiplyAdd(_) => self.r.float(Float::MultiplyAdd, kind, args),
            Round(rounding) => self.r.float(Float::Round(rounding), kind, args),
            MultiplyHigh => self.r.int(Int::MultiplyHigh, args[0], args[1]),
            Min(_) => self.r.int(Int::Min, args[0], args[1]),
            Max(_) => self.r.int(Int::Max, args[0], args[1]),
            BitCount(_) => self.r.unary(Unary::BitCount, args[0]),
            LeadingZeros(_) => self.r.unary(Unary::LeadingZeros, args[0]),
            TrailingZeros(_) => self.r.unary(Unary::TrailingZeros, args[0]),
            ReverseBytes(_) => self.r.unary(Unary::ReverseBytes, args[0]),

            // With no check before them to keep them in place, these are not plain elements.
            GetUtf16 | PutUtf16 => {
                let index = self.r.unary(Unary::WidenUnsigned, args[1]);
                let distance = self.r.int_by(Int::Shl, index, 1);
                let access = element(Width::Byte, Width::Char);
                let offset = self.r.int_by(Int::Add, distance, access.offset.into());
                match args.get(2) {
                    Some(&value) => self.r.make(
                        Op::RawStore(Width::Char, crate::opt::op::Effect::One(access.alias)),
                        Kind::Void,
                        &[args[0], offset, value],
                    ),
                    None => self.r.emit(
                        Op::RawLoad(Width::Char, access.trust),
                        kind,
                        &[args[0], offset],
                        None,
                        Stamp::of_width(Width::Char),
                    ),
                }
            }
            OrderingFence => self.r.make(Op::Acquire, Kind::Void, &[]),
            FullFence => self.r.make(Op::Fence, Kind::Void, &[]),
            _ => self.unsafe_access(intrinsic, args.get(1..)?)?,
        })
    }
}
