//! What stamps say of references, for every pair of them over a small hierarchy, against every object of it.

use bromo_classfile::{ClassBuilder, ClassFlags, FieldFlags};
use bromo_linker::Primitive;
use bromo_runtime::metadata::loading;
use bromo_runtime::stack::Slot;
use bromo_runtime::{Thread, Trust, testing};

use crate::code::sites::ShapeRef;
use crate::opt::constants::Constants;
use crate::opt::op::{Kind, Null, Op};
use crate::opt::reduce::{Condition, Reducer};
use crate::opt::stamp::{Stamp, is_interface};

/// The class of an object, or `None` for null.
type Reference = Option<ShapeRef>;

fn shapes(t: &Thread) -> Vec<ShapeRef> {
    let interface = ClassFlags::INTERFACE | ClassFlags::ABSTRACT;
    let files = [
        ClassBuilder::new(49, "I").flags(interface).build(),
        ClassBuilder::new(49, "J").flags(interface).build(),
        ClassBuilder::new(49, "A").build(),
        ClassBuilder::new(49, "B").extends("A").implements("I").build(),
        ClassBuilder::new(49, "C").extends("A").build(),
        ClassBuilder::new(49, "D").extends("B").implements("J").flags(ClassFlags::FINAL).build(),
        ClassBuilder::new(49, "E").implements("I").flags(ClassFlags::FINAL).build(),
    ];
    let mut classes = testing::define(t, &files.map(Result::unwrap));
    for class in classes.iter() {
        class.initialize(t).unwrap();
    }
    classes.extend(
        ["java/lang/Object", "java/lang/Cloneable"].map(|name| loading::boot_class(t, name).unwrap()),
    );
    classes.push(t.runtime().primitive(Primitive::Int).array_class(t).unwrap());
    let arrays: Vec<_> = classes.iter().map(|class| class.array_class(t).unwrap()).collect();
    classes.into_iter().chain(arrays).map(|class| ShapeRef(class.shape())).collect()
}

fn stamps(shapes: &[ShapeRef]) -> Vec<Stamp> {
    let mut stamps = vec![Stamp::any(Kind::Ref), Stamp::range(0, 0), Stamp::range(1, 1)];
    for &shape in shapes {
        stamps.extend([Stamp::declared(Some(shape)), Stamp::declared(Some(shape)).non_null()]);
        if !is_interface(&shape) {
            stamps.extend([Stamp::exactly(shape), Stamp { low: 0, ..Stamp::exactly(shape) }]);
        }
    }
    stamps
}

fn references(shapes: &[ShapeRef]) -> Vec<Reference> {
    shapes.iter().copied().filter(|shape| !is_interface(shape)).map(Some).chain([None]).collect()
}

fn is(class: ShapeRef, shape: ShapeRef, exact: bool) -> bool {
    if exact { class == shape } else { class.class().is_subtype_of(shape.class()) }
}

fn admits(stamp: Stamp, reference: Reference) -> bool {
    stamp.contains(reference.is_some().into())
        && reference.zip(stamp.shape).is_none_or(|(class, shape)| is(class, shape, stamp.exact))
}

#[test]
fn a_raw_load_stays_weak_unless_its_object_is_known_to_be_no_reference() {
    let t = &*super::attach();
    let mut reference = ClassBuilder::new(49, "Reference");
    reference.field(FieldFlags::PRIVATE, "referent", "Ljava/lang/Object;");
    let files = [reference.build(), ClassBuilder::new(49, "Weak").extends("Reference").build()];
    let references = testing::define(t, &files.map(Result::unwrap));
    let mut all = shapes(t);
    all.extend(references.iter().map(|class| ShapeRef(class.shape())));
    let open = ["I", "J", "java/lang/Object", "java/lang/Cloneable", "Reference", "Weak"];
    let mut counts = [0, 0];
    for stamp in stamps(&all) {
        let mut constants = Constants::default();
        let mut r = Reducer::new(t, &mut constants, false);
        let object = r.append(Op::Param(Slot(0)), Kind::Ref, &[], None, stamp);
        let offset = r.constant(Kind::Wide, 8);
        let load = r.make(Op::RawLoadWeak(Trust::Plain), Kind::Ref, &[object, offset]);
        let is_weak = matches!(r.graph[load].op, Op::RawLoadWeak(_));
        let name = stamp.shape.map(|shape| shape.class().name().to_string());
        assert_eq!(is_weak, name.is_none_or(|name| open.contains(&&*name)), "{stamp:?}");
        counts[usize::from(is_weak)] += 1;
    }
    assert_eq!(counts, [64, 21]);
}

#[test]
fn stamps_that_meet_admit_what_they_should() {
    let t = &*super::attach();
    let shapes = shapes(t);
    let mut checks = 0;
    let stamps = stamps(&shapes);
    let references = references(&shapes);
    for (a, b) in stamps.iter().flat_map(|&a| stamps.iter().map(move |&b| (a, b))) {
        let mut constants = Constants::default();
        let mut r = Reducer::new(t, &mut constants, false);
        let [x, y] = [a, b].map(|stamp| r.append(Op::Param(Slot(0)), Kind::Ref, &[], None, stamp));
        let differ = r.equal(x, y) == Condition::Known(false);
        for &reference in references.iter().filter(|&&reference| admits(a, reference)) {
            let either = a.or(b, Kind::Ref);
            let both = a.and(b);
            assert!(admits(either, reference) && admits(b.or(a, Kind::Ref), reference), "{a:?} or {b:?}");
            assert!(!admits(b, reference) || admits(both, reference) && !differ, "{a:?} and {b:?}");
            checks += 1;
        }
    }
    assert!(checks > 10_000, "{checks}");
}

#[test]
fn type_tests_give_and_teach_what_they_should() {
    let t = &*super::attach();
    let shapes = shapes(t);
    let mut checks = 0;
    let forms = [Null::Passes, Null::Fails].map(|null| [(null, false), (null, true)]).concat();
    for (stamp, &shape) in stamps(&shapes).into_iter().flat_map(|a| shapes.iter().map(move |b| (a, b))) {
        for &(null, exact) in &forms {
            for reference in references(&shapes).into_iter().filter(|&reference| admits(stamp, reference)) {
                let mut constants = Constants::default();
                let mut r = Reducer::new(t, &mut constants, false);
                let object = r.append(Op::Param(Slot(0)), Kind::Ref, &[], None, stamp);
                let passes = |shape, exact, null| match reference {
                    Some(class) => is(class, shape, exact),
                    None if null == Null::Absent => panic!("null is not absent from {stamp:?}"),
                    None => null == Null::Passes,
                };
                let actual = match r.is(object, shape, exact, null) {
                    Condition::Known(holds) => holds,
                    Condition::Open(test, sense) => {
                        let holds = match r.graph[test].op {
                            Op::Test(crate::opt::op::Test::Is { shape, exact, null }) => {
                                passes(shape, exact, null)
                            }
                            _ => reference.is_none(),
                        };
                        r.assume(test, holds);
                        holds == sense
                    }
                };
                let story = format!("{reference:?} in {stamp:?}, tested for {shape:?} {exact} {null:?}");
                assert_eq!(actual, passes(shape, exact, null), "{story}");
                assert!(admits(r.stamp(object), reference), "{story}");
                checks += 1;
            }
        }
    }
    assert!(checks > 10_000, "{checks}");
}
