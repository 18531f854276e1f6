//! What the passes may assume of each operation: one row for each, with no default.
//!
//! A new operation takes a variant of [`Op`] and a row here. If it is safe only under some condition, it also takes a
//! row in [needs](super::needs). The verifier states its kinds independently, and does not compile without them.

use bromo_runtime::{Trust, Width};

use super::op::{Access, Effect, Float, Lanes, Op, Order};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purity {
    /// Equal arguments always give an equal result, and nothing else happens.
    Pure,
    /// It may be left out if nothing uses its value.
    Optional,
    Required,
}

/// The point in its instruction that a node's frame state describes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Moment {
    /// The interpreter would execute the instruction.
    Before,
    /// The instruction has taken its operands, and waits for its result.
    Across,
}

#[derive(Clone, Copy)]
struct Behavior {
    purity: Purity,
    writes: Effect,
    order: Order,
    /// `None` if it has no frame state.
    state: Option<Moment>,
    is_call: bool,
}

const PURE: Behavior = Behavior {
    purity: Purity::Pure,
    writes: Effect::Nothing,
    order: Order::Relaxed,
    state: None,
    is_call: false,
};
const OPTIONAL: Behavior = Behavior { purity: Purity::Optional, ..PURE };
const REQUIRED: Behavior = Behavior { purity: Purity::Required, ..PURE };
const BEFORE: Behavior = Behavior { state: Some(Moment::Before), ..REQUIRED };
const ACROSS: Behavior = Behavior { state: Some(Moment::Across), ..REQUIRED };

fn load(trust: Trust) -> Behavior {
    if trust.is_volatile() { Behavior { order: Order::Acquire, ..REQUIRED } } else { OPTIONAL }
}

/// An object can reach another thread only through a store of a reference. So if those release, that thread sees its
/// header, its zeroed fields and its final fields (JLS 17.5), and neither an allocation nor a constructor needs a fence.
/// The builder follows a volatile store with a sequential fence, too.
fn store(access: Access) -> Behavior {
    let releases = access.trust == Trust::Volatile || access.width == Width::Reference;
    let order = if releases { Order::Release } else { Order::Relaxed };
    Behavior { writes: Effect::One(access.alias), order, ..REQUIRED }
}

impl Op {
    /// Inlined, so that each caller computes only the field that it reads.
    #[inline(always)]
    fn behavior(self) -> Behavior {
        match self {
            Op::Float(Float::Rem) | Op::Selection => Behavior { is_call: true, ..PURE },
            Op::Const(_) | Op::Object(_) | Op::Int(_) | Op::Unary(_) | Op::Float(_) => PURE,
            Op::Compare | Op::FloatCompare(_) | Op::Test(_) | Op::Select => PURE,
            Op::Pointer | Op::Length | Op::ShapeOf | Op::Metadata(_) => PURE,
            Op::Lanes(Lanes::Broadcast | Lanes::Int(_) | Lanes::Float(_) | Lanes::Reduce(_), _) => PURE,
            Op::Virtual | Op::Param(_) | Op::Phi | Op::CurrentThread => OPTIONAL,

            Op::Load(access) | Op::Lanes(Lanes::Load(access), _) => load(access.trust),
            Op::RawLoad(_, trust) | Op::RawLoadWeak(trust) => load(trust),
            Op::Store(access) | Op::Lanes(Lanes::Store(access), _) => store(access),
            // One intrinsic stands for the plain, the opaque and the releasing stores of `Unsafe`.
            Op::RawStore(_, writes) => Behavior { writes, order: Order::Release, ..REQUIRED },
            Op::CompareAndExchange(_) | Op::GetAndAdd(_) => {
                Behavior { writes: Effect::Anything, order: Order::Sequential, ..REQUIRED }
            }
            Op::OrderingFence => Behavior { order: Order::AcquireRelease, ..REQUIRED },
            Op::FullFence => Behavior { order: Order::Sequential, ..REQUIRED },

            Op::New(_) => Behavior { purity: Purity::Optional, ..ACROSS },
            Op::NewArray(_) | Op::IdentityHash | Op::Throw => ACROSS,
            Op::Lock => Behavior { order: Order::Acquire, ..ACROSS },
            Op::Unlock => Behavior { order: Order::Release, ..ACROSS },
            Op::Call(_) => Behavior { writes: Effect::Anything, is_call: true, ..ACROSS },
            Op::Guard(..) | Op::Poll | Op::Stress | Op::LoopEntry | Op::Exit(_) => BEFORE,
            Op::EndVectors | Op::Assert(_) | Op::Consume => REQUIRED,
            Op::Goto | Op::If | Op::Switch(_) | Op::Return => REQUIRED,
        }
    }

    /// Whether equal arguments always give an equal result, and nothing else happens. It may still have
    /// [needs](super::needs).
    #[inline]
    pub fn is_pure(self) -> bool {
        self.behavior().purity == Purity::Pure
    }

    /// Whether it may be left out if nothing uses its value.
    #[inline]
    pub fn is_optional(self) -> bool {
        self.behavior().purity != Purity::Required
    }

    /// The memory that may hold something else afterwards: by its own writes, or by those of other threads.
    #[inline]
    pub fn effect(self) -> Effect {
        let Behavior { writes, order, .. } = self.behavior();
        if order.acquires() { Effect::Anything } else { writes }
    }

    /// The order that the machine has to keep. The passes keep it too: they never move or drop an ordered node of an
    /// object that other threads can reach, no access goes down past one, and no load goes up past one that acquires.
    #[inline]
    pub fn order(self) -> Order {
        self.behavior().order
    }

    pub fn state_moment(self) -> Option<Moment> {
        self.behavior().state
    }

    /// Whether it changes every register.
    #[inline]
    pub fn is_call(self) -> bool {
        self.behavior().is_call
    }
}
