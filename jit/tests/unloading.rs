//! Unloading classes beside the program. The test's own thread does each slice and each pause, so nothing is timed.

use std::num::NonZeroU32;

use bromo_classfile::{ClassBuilder, ClassFlags, FieldFlags, InvokeKind, Kind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_linker::Latitude;
use bromo_runtime::decisions::Standing;
use bromo_runtime::heap::{Cause, Effort, Goal, Phase};
use bromo_runtime::memory::MB;
use bromo_runtime::metadata::redefine_classes;
use bromo_runtime::object::allocate;
use bromo_runtime::thread::Attached;
use bromo_runtime::{ClassRef, Config, Global, Thread, WeakGlobal, gc, testing};

/// More than one pause may retire.
const CALLERS: usize = 200;

fn start(optimizes: bool) -> Attached {
    // Under stress no collector's thread starts.
    let config = Config { stress: NonZeroU32::new(u32::MAX), ..testing::config(16 * MB) };
    let runtime = testing::runtime_with(&Interpreter, &config);
    Jit::install(runtime, Options { optimizes, foreground: true, threshold: 2, ..Options::default() })
        .unwrap();
    testing::attach(runtime)
}

fn base(fields: usize) -> ClassBuilder {
    let mut class = ClassBuilder::new(52, "Base");
    class.flags(ClassFlags::PUBLIC | ClassFlags::ABSTRACT).default_constructor();
    class.declare_method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, "get", "()I");
    for index in 0..fields {
        class.field(FieldFlags::PUBLIC, &*format!("field{index}"), "J");
    }
    class
}

/// Defines `Base` and `Source`, and gives a class whose methods call `get` through each in turn.
fn define_callers(t: &Thread) -> (ClassRef, ClassRef) {
    let mut source = ClassBuilder::new(52, "Source");
    source.flags(ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT);
    source.declare_method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, "get", "()I");
    let mut callers = ClassBuilder::new(52, "Callers");
    for index in 0..CALLERS {
        let (kind, class) = [(InvokeKind::Virtual, "Base"), (InvokeKind::Interface, "Source")][index % 2];
        callers.method(MethodFlags::STATIC, &*format!("call{index}"), "(LBase;)I", |code| {
            code.load(Kind::Reference, 0).invoke(kind, class, "get", "()I").op(Opcode::IRETURN);
        });
    }
    let files = [base(0), source, callers].map(|class| class.build().unwrap());
    let classes = testing::define_all(t, t.runtime().boot_loader(), &files);
    (classes[0], classes[2])
}

fn define_guest(t: &Thread, value: i32) -> ClassRef {
    let mut class = ClassBuilder::new(52, "Guest");
    class.extends("Base").implements("Source").method(MethodFlags::PUBLIC, "get", "()I", |code| {
        code.int(value).op(Opcode::IRETURN);
    });
    let class = testing::define_mortal(t, &[class.build().unwrap()])[0];
    class.initialize(t).unwrap();
    class
}

/// Has each caller compiled for a new class, which nothing keeps.
fn run_guest(t: &Thread, callers: ClassRef, value: i32) -> ClassRef {
    t.scope(|t| {
        let guest = define_guest(t, value);
        let object = allocate::instance(t, guest).unwrap();
        for index in (0..CALLERS).flat_map(|index| [index; 12]) {
            assert_eq!(
                testing::call(t, callers, &format!("call{index}"), &[object.into()]),
                Ok(value.into())
            );
        }
        guest
    })
}

fn count_optimized(t: &Thread, callers: ClassRef) -> usize {
    let is_optimized = |index: &usize| {
        let code = testing::method(t, callers, &format!("call{index}")).decode().unwrap();
        t.runtime().compiler().unwrap().method_history(code).standing == Standing::Optimized
    };
    (0..CALLERS).filter(is_optimized).count()
}

fn begin_cycle(t: &Thread) {
    t.runtime().heap().request_cycle(Cause::Metadata, Effort::Thorough);
    gc::collect(t, Goal::Young);
    assert_eq!(t.runtime().heap().phase(), Phase::Marking);
}

/// Stops right after the pause that ends it.
fn end_marking(t: &Thread, mut pause: impl FnMut()) {
    while !t.runtime().is_unloading() {
        testing::help_collector(t);
        pause();
    }
}

fn finish_cycle(t: &Thread) {
    while t.runtime().is_unloading() || t.runtime().heap().phase() != Phase::Idle {
        gc::collect_under_stress(t, Goal::Young);
    }
}

#[test]
fn dying_code_is_retired_before_the_marking_ends_and_all_else_after() {
    let t = &*start(true);
    let (runtime, (_, callers)) = (t.runtime(), define_callers(t));
    let guest = run_guest(t, callers, 1);
    assert_eq!(count_optimized(t, callers), CALLERS);
    let (code, listed) = (runtime.code_map().unwrap(), runtime.ever_loaded_class_count());
    let occupied = runtime.compiler().unwrap().occupancy().used;

    begin_cycle(t);
    end_marking(t, || {
        let before = count_optimized(t, callers);
        gc::collect(t, Goal::Young);
        assert!(before - count_optimized(t, callers) <= CALLERS / 3, "one pause has retired too much");
    });
    assert!(guest.owner().is_dead());
    assert_eq!(count_optimized(t, callers), 0);
    assert!(!runtime.loaded_classes().contains(&guest));
    assert!(code.compiled_methods().iter().all(|code| code.method.class() != guest));
    assert_eq!((runtime.unloaded_class_count(), runtime.ever_loaded_class_count()), (0, listed));
    assert_eq!(runtime.compiler().unwrap().occupancy().used, occupied, "the pause has freed code");

    finish_cycle(t);
    assert_eq!((runtime.unloaded_class_count(), runtime.ever_loaded_class_count()), (1, listed));
    assert!(runtime.compiler().unwrap().occupancy().used < occupied);
}

#[test]
fn code_stays_in_use_if_its_class_is_found_late() {
    let t = &*start(true);
    let (_, callers) = define_callers(t);
    let guest = run_guest(t, callers, 1);
    let loader = t.scope(|t| WeakGlobal::new(t, guest.keeper(t).unwrap()));
    begin_cycle(t);
    (0..20).for_each(|_| testing::help_collector(t));
    let _kept = loader.get(t).unwrap();
    finish_cycle(t);
    assert_eq!((t.runtime().unloaded_class_count(), count_optimized(t, callers)), (0, CALLERS));
}

#[test]
fn no_cache_or_profile_gives_out_a_dead_class_before_or_after_it_is_freed() {
    for optimizes in [false, true] {
        let t = &*start(optimizes);
        let (_, callers) = define_callers(t);
        let mut shapes = Vec::new();
        for round in 0..3 {
            shapes.push(run_guest(t, callers, 2 * round).shape().word());
            begin_cycle(t);
            end_marking(t, || gc::collect(t, Goal::Young));
            // Code that named the dead class would be refused.
            shapes.push(run_guest(t, callers, 2 * round + 1).shape().word());
            finish_cycle(t);
            assert_eq!(t.runtime().unloaded_class_count(), 2 * round as u64 + 1);
        }
        assert!(shapes[2..].iter().any(|shape| shapes[..2].contains(shape)), "no address was used again");
    }
}

#[test]
fn a_loader_is_kept_by_its_object_whenever_it_is_made() {
    let t = &*start(false);
    define_callers(t);
    let new_loader = || t.scope(|t| Global::new(t, define_guest(t, 0).keeper(t).unwrap()));
    let mut loaders = vec![new_loader()];
    begin_cycle(t);
    loaders.push(new_loader());
    (0..20).for_each(|_| testing::help_collector(t));
    loaders.push(new_loader());
    finish_cycle(t);
    // This one is young as the marking begins.
    loaders.push(new_loader());
    t.runtime().heap().request_cycle(Cause::Metadata, Effort::Usual);
    gc::collect(t, Goal::Young);
    finish_cycle(t);
    gc::collect(t, Goal::Full);
    assert_eq!(t.runtime().unloaded_class_count(), 0);
    drop(loaders);
    begin_cycle(t);
    finish_cycle(t);
    assert_eq!(t.runtime().unloaded_class_count(), 4);
}

#[test]
fn a_full_collection_or_a_redefinition_may_come_at_any_slice() {
    let t = &*start(false);
    let (base_class, _) = define_callers(t);
    for slices in 0..12 {
        t.scope(|t| _ = define_guest(t, 0));
        begin_cycle(t);
        for _ in 0..slices / 2 {
            gc::collect_under_stress(t, Goal::Young);
        }
        t.scope(|t| _ = define_guest(t, 0));
        if slices % 2 == 0 {
            let version = [(base_class, base(slices + 1).build().unwrap())];
            assert!(redefine_classes(t, &version, Latitude::Members).is_ok());
        }
        gc::collect(t, Goal::Full);
        assert!(!t.runtime().is_unloading());
        assert_eq!(t.runtime().unloaded_class_count(), 2 * slices as u64 + 2);
    }
}
