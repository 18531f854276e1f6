use bromo_classfile::{ClassBuilder, ClassFlags, MethodFlags, Opcode};
use bromo_linker::Primitive;
use bromo_runtime::metadata::Dispatch;
use bromo_runtime::object::DISPLAY_DEPTH;

use super::*;
use crate::arch::x64::asm::operands::Operand;
use crate::arch::x64::masm::{OnNull, SupertypeSearch};

const INTERFACES: [&str; 3] = ["I", "J", "Unused"];

/// The interfaces, and then a chain of classes that is deeper than the display. Its second class implements `I`, and
/// its third `J`. The last class is a sibling of the deepest.
fn classes(t: &Thread) -> Vec<ClassRef> {
    let mut files = Vec::new();
    for name in INTERFACES {
        let mut interface = ClassBuilder::new(52, name);
        interface.flags(ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT);
        for method in ["first", "second"] {
            interface.declare_method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, method, "()V");
        }
        files.push(interface.build().unwrap());
    }
    let deepest = DISPLAY_DEPTH + 1;
    for level in 0..=deepest + 1 {
        let mut class = ClassBuilder::new(52, &*format!("C{level}"));
        if level > 0 {
            class.extends(&*format!("C{}", level.min(deepest) - 1));
        }
        if let 1 | 2 = level {
            class.implements(INTERFACES[level - 1]);
        }
        for method in ["first", "second"] {
            class.method(MethodFlags::PUBLIC, method, "()V", |code| _ = code.op(Opcode::RETURN));
        }
        files.push(class.build().unwrap());
    }
    testing::define(t, &files)
}

/// Those classes, `Object` and `Cloneable`, their arrays of one and two dimensions, and two arrays of `int`.
fn types(rig: &Rig) -> Vec<ClassRef> {
    let t = &*rig.t;
    let mut types = classes(t);
    let ints = t.runtime().primitive(Primitive::Int).array_class(t).unwrap();
    types.extend([rig.root(), loading::boot_class(t, "java/lang/Cloneable").unwrap(), ints]);
    let arrays =
        |types: &[ClassRef]| types.iter().map(|class| class.array_class(t).unwrap()).collect::<Vec<_>>();
    let one_dimension = arrays(&types);
    [types, arrays(&one_dimension), one_dimension].concat()
}

fn instances<'t>(t: &'t Thread, types: &[ClassRef]) -> Vec<Obj<'t>> {
    let instance = |&class: &ClassRef| match class.shape().component() {
        Some(_) => allocate::array(t, class, 1).unwrap(),
        None => allocate::instance(t, class).unwrap(),
    };
    let has_instances = |class: &&ClassRef| !class.flags().contains(ClassFlags::INTERFACE);
    types.iter().filter(has_instances).map(instance).collect()
}

fn searches(rig: &Rig) -> [SupertypeSearch<'static>; 2] {
    [SupertypeSearch::Compact(rig.jit.stubs()), SupertypeSearch::Preserving(rig.jit.stubs())]
}

#[test]
fn every_form_of_instance_test_agrees_with_the_shapes() {
    let rig = Rig::new();
    let types = types(&rig);
    let objects = instances(&rig.t, &types);
    let mut outcomes = [0, 0];
    for class in types {
        let target = class.shape();
        let mirror = class.mirror(&rig.t).unwrap();
        let by_mirror =
            rig.predicate(|asm| asm.test_instance_of_mirror(ARGUMENTS[0], ARGUMENTS[1], rig.jit.stubs()));
        assert!(!by_mirror.holds(&[0, reference(mirror)]));
        for &object in &objects {
            assert_eq!(
                by_mirror.holds(&[reference(object), reference(mirror)]),
                object.is_instance_of(class)
            );
        }
        for (search, exact) in searches(&rig).into_iter().flat_map(|search| [(search, false), (search, true)])
        {
            for on_null in [OnNull::Absent, OnNull::Passes, OnNull::Fails] {
                let test =
                    rig.predicate(|asm| asm.test_instance(ARGUMENTS[0], target, exact, on_null, search));
                if on_null != OnNull::Absent {
                    assert_eq!(test.holds(&[0]), on_null == OnNull::Passes);
                }
                for &object in &objects {
                    let expected =
                        if exact { object.class() == class } else { object.shape().is_subtype_of(target) };
                    assert_eq!(test.holds(&[reference(object)]), expected, "{} as {class}", object.class());
                    outcomes[usize::from(expected)] += 1;
                }
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 1000), "{outcomes:?}");
}

#[test]
fn a_subtype_test_of_two_shapes_agrees_with_them() {
    let rig = Rig::new();
    let types = types(&rig);
    for search in searches(&rig) {
        let test = rig.predicate(|asm| asm.test_subtype(ARGUMENTS[0].into(), ARGUMENTS[1].into(), search));
        for sub in &types {
            for of in &types {
                let found = test.holds(&[sub.shape().word(), of.shape().word()]);
                assert_eq!(found, sub.shape().is_subtype_of(of.shape()), "{sub} as {of}");
            }
        }
    }
}

#[test]
fn a_preserving_search_keeps_the_registers_of_the_stub() {
    let rig = Rig::new();
    let types = types(&rig);
    for kept in [RCX, RDX] {
        let routine = rig.routine(|asm, _| {
            asm.copy(kept, ARGUMENTS[2]);
            asm.test_subtype(ARGUMENTS[0].into(), ARGUMENTS[1].into(), searches(&rig)[1]);
            asm.copy(RAX, kept);
        });
        assert_eq!(routine.run(&[types[0].shape().word(), types[1].shape().word(), 77]), Some(77));
    }
}

#[test]
fn an_array_takes_null_and_the_instances_of_its_component() {
    let rig = Rig::new();
    let objects = instances(&rig.t, &types(&rig));
    let check = rig.routine(|asm, failed| {
        asm.check_array_store(ARGUMENTS[0], ARGUMENTS[1], rig.root().shape().word(), rig.jit.stubs(), failed);
        asm.load_constant(RAX, 1);
    });
    let mut outcomes = [0, 0];
    for &array in &objects {
        let Some(component) = array.shape().component() else { continue };
        assert!(check.holds(&[reference(array), 0]));
        for &value in &objects {
            let fits = value.shape().is_subtype_of(component);
            assert_eq!(check.holds(&[reference(array), reference(value)]), fits);
            outcomes[usize::from(fits)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}

#[test]
fn the_itable_search_finds_the_entry_that_the_shape_does() {
    let rig = Rig::new();
    let classes = classes(&rig.t);
    let (interfaces, receivers) = classes.split_at(INTERFACES.len());
    let mut outcomes = [0, 0];
    for &interface in interfaces {
        for name in ["first", "second"] {
            let Dispatch::Interface(index) = testing::method(&rig.t, interface, name).dispatch() else {
                panic!("{name} has no itable index")
            };
            for &receiver in receivers {
                let entry = receiver.shape().itable_entry(interface.shape(), index);
                let method = testing::method(&rig.t, receiver, name);
                if let Some(entry) = entry {
                    entry.set(method);
                }
                let word = receiver.shape().word();
                for shape in [Operand::from(ARGUMENTS[0]), (word as i32).into()] {
                    let load = rig.routine(|asm, _| {
                        asm.load_interface_method(ARGUMENTS[0], shape, interface.shape(), index as usize);
                        asm.copy(RAX, ARGUMENTS[0]);
                    });
                    assert_eq!(load.run(&[word]), Some(entry.map_or(0, |_| method.to_bits())));
                }
                outcomes[usize::from(entry.is_some())] += 1;
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 10), "{outcomes:?}");
}
