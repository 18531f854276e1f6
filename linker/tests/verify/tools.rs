//! What tools get: reports, frames and computed stack maps.

use std::sync::Arc;

use bromo_classfile::{ClassBuilder, CodeBuilder, Kind, MethodFlags, Mutf8, Opcode as Op};
use bromo_linker::verify::Type;
use bromo_linker::{Class, Definition, LinkError, Linker, Loader, LoaderId, SourceLoader};

use crate::rules::{subject, world};

#[test]
fn a_report_has_every_failing_method_and_the_missing_classes() {
    let mut world = world();
    let pass = |code: &mut CodeBuilder| _ = code.line(7).op(Op::ALOAD_0).line(8).op(Op::ARETURN);
    let bytes = ClassBuilder::new(61, "T")
        .method(MethodFlags::STATIC, "wrong", "([LRight;)[LLeft;", pass)
        .method(MethodFlags::STATIC, "unsure", "(LAbsent;)LLeft;", pass)
        .method(MethodFlags::STATIC, "empty", "()J", |code| _ = code.op(Op::LRETURN))
        .build()
        .unwrap();
    let class = world.linker.define(&mut world.env, Definition::new(world.app, bytes)).unwrap();
    let report = world.linker.verify(&mut world.env, &class).unwrap();

    let [wrong, empty] = &report.failures[..] else { panic!("{report:?}") };
    assert_eq!(class.method(wrong.method).name(), "wrong");
    assert_eq!((wrong.instruction, wrong.line), (Some((1, Op::ARETURN)), Some(8)));
    assert_eq!(wrong.expected.as_deref(), Some("Left[]"));
    assert_eq!(wrong.found, Some(Type::Reference("[LRight;".into())));
    assert_eq!((empty.line, empty.expected.as_deref(), &empty.found), (None, Some("long"), &None));
    let missing: Vec<_> = report.missing.iter().map(|class| class.name.to_string()).collect();
    assert_eq!(missing, ["Absent"]);
}

/// Returns its first or its second argument.
fn choose(code: &mut CodeBuilder) {
    let (other, end) = (code.label(), code.label());
    code.load(Kind::Long, 2).op(Op::L2I).jump(Op::IFEQ, other).op(Op::ALOAD_0).jump(Op::GOTO, end);
    code.bind(other).op(Op::ALOAD_1).bind(end).op(Op::ARETURN);
}

#[test]
fn computed_stack_maps_give_the_frames_that_inference_finds() {
    for major in [49, 61] {
        let mut world = world();
        let mut bytes = subject(major, "m", "(LLeft;LRight;J)Lp/Base;", choose);
        if major > 50 {
            bytes = world.linker.add_stack_maps(&mut world.env, world.app, &bytes).unwrap();
        }
        let class = world.linker.define(&mut world.env, Definition::new(world.app, bytes)).unwrap();
        world.linker.link_with_supertypes(&mut world.env, &class).unwrap();

        let frames = world.linker.frames(&mut world.env, class.methods().next().unwrap()).unwrap();
        let show = |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let stacks: Vec<_> =
            frames.iter().map(|frame| format!("{}: {}", frame.offset, show(&frame.stack))).collect();
        assert_eq!(stacks, ["0: ", "1: long, second half", "2: int", "5: ", "6: Left", "9: ", "10: p.Base"]);
        assert_eq!(show(&frames[6].locals), "Left, Right, long, second half");
    }
}

#[test]
fn unreachable_code_cannot_be_mapped() {
    let mut world = world();
    let bytes = subject(61, "m", "()V", |code| _ = code.op(Op::RETURN).op(Op::RETURN));
    let error = world.linker.add_stack_maps(&mut world.env, world.app, &bytes).unwrap_err();
    assert_eq!(
        error.message(),
        "Unreachable code has no frame\nException Details:\n  Location:\n    T.m()V @1: return\n"
    );
}

#[test]
fn linking_gives_the_loader_a_turn_after_each_method() {
    struct Counting<'a>(&'a SourceLoader, usize);

    impl Loader for Counting<'_> {
        type Error = LinkError;

        fn load(
            &mut self,
            linker: &Linker,
            loader: LoaderId,
            name: Mutf8<'_>,
        ) -> Result<Option<Arc<Class>>, LinkError> {
            Loader::load(&mut self.0, linker, loader, name)
        }

        fn between_methods(&mut self) {
            self.1 += 1;
        }
    }

    let mut world = world();
    let pass = |code: &mut CodeBuilder| _ = code.op(Op::ALOAD_0).op(Op::ARETURN);
    let bytes = ClassBuilder::new(61, "T")
        .method(MethodFlags::STATIC, "loads", "(LLeft;)Lp/Base;", pass)
        .method(MethodFlags::STATIC, "plain", "(LT;)LT;", pass)
        .build()
        .unwrap();
    let class = world.linker.define(&mut world.env, Definition::new(world.app, bytes)).unwrap();
    let mut counting = Counting(&world.env, 0);
    world.linker.link(&mut counting, &class).unwrap();
    assert_eq!(counting.1, 2);
}
