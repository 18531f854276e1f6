//! Which order each access asks of the machine, and which loads the reducer may leave out around it.

use bromo_runtime::stack::Slot;
use bromo_runtime::{Trust, Width};

use crate::opt::constants::Constants;
use crate::opt::ir::Value;
use crate::opt::op::{Access, Alias, Effect, Kind, Op, Order};
use crate::opt::passes::Liveness;
use crate::opt::reduce::Reducer;
use crate::opt::stamp::Stamp;

fn access(width: Width, trust: Trust) -> Access {
    Access { alias: Alias::element(width), width, offset: 16, trust, declared: None, dimensions: 0 }
}

fn with_object(test: impl FnOnce(&mut Reducer, Value)) {
    let t = &*super::attach();
    let mut constants = Constants::default();
    let mut r = Reducer::new(t, &mut constants, false);
    let object = r.append(Op::Param(Slot(0)), Kind::Ref, &[], None, Stamp::any(Kind::Ref));
    test(&mut r, object);
}

#[test]
fn a_known_value_is_loaded_again_only_after_a_node_that_acquires() {
    for (op, order, is_reloaded) in [
        (Op::Load(access(Width::Word, Trust::Plain)), Order::Relaxed, false),
        (Op::Load(access(Width::Word, Trust::Volatile)), Order::Acquire, true),
        (Op::Load(access(Width::Reference, Trust::Weak)), Order::Acquire, true),
        (Op::RawLoad(Width::Word, Trust::Plain), Order::Relaxed, false),
        (Op::RawLoad(Width::Word, Trust::Volatile), Order::Acquire, true),
        (Op::Store(access(Width::Word, Trust::Plain)), Order::Relaxed, false),
        (Op::Store(access(Width::Word, Trust::Volatile)), Order::Release, false),
        (Op::Store(access(Width::Reference, Trust::Plain)), Order::Release, false),
        (Op::RawStore(Width::Word, Effect::Nothing), Order::Release, false),
        (Op::Lock, Order::Acquire, true),
        (Op::Unlock, Order::Release, false),
        (Op::OrderingFence, Order::AcquireRelease, true),
        (Op::FullFence, Order::Sequential, true),
        (Op::GetAndAdd(Width::Word), Order::Sequential, true),
    ] {
        assert_eq!(op.order(), order, "{op:?}");
        with_object(|r, object| {
            let plain = access(Width::Wide, Trust::Plain);
            let first = r.load(plain, object, None);
            r.append(op, Kind::Void, &[], None, Stamp::any(Kind::Void));
            assert_eq!(r.load(plain, object, None) != first, is_reloaded, "{op:?}");
        });
    }
}

#[test]
fn volatile_and_weak_loads_are_neither_forwarded_nor_dropped() {
    for (trust, is_forwarded, is_dropped) in [
        (Trust::Plain, true, true),
        (Trust::Settled, false, true),
        (Trust::Volatile, false, false),
        (Trust::Weak, false, false),
    ] {
        with_object(|r, object| {
            let field = access(Width::Reference, trust);
            let unused = r.load(field, object, None);
            r.store(field, object, None, object);
            assert_eq!(r.load(field, object, None) == object, is_forwarded, "{trust:?}");
            assert_eq!(!Liveness::of(&r.graph).has(unused), is_dropped, "{trust:?}");
        });
    }
}
