//! Frames of each tier go to the heap, outlive collections and their code's use, and come back on another thread.

use std::time::Duration;

use bromo_classfile::{ArrayKind, ClassBuilder, Instruction, InvokeKind, Kind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::heap::Goal;
use bromo_runtime::stack::{Continuation, Frozen, Pause, Task, continuation};
use bromo_runtime::{ClassRef, Global, Thread, Value, gc, monitor, testing};

const STATIC: MethodFlags = MethodFlags::STATIC;
const DEPTH: i32 = 6;
const TASK: Task = Task { is_thread: true, takes_monitors: true };

/// `descend(n)` holds its class's monitor and an array of length n across its call, and adds up the lengths.
/// `run` passes that sum to `report`.
fn class(t: &Thread) -> ClassRef {
    let mut class = ClassBuilder::new(49, "T");
    class.declare_method(STATIC | MethodFlags::NATIVE, "pause", "()I");
    class.declare_method(STATIC | MethodFlags::NATIVE, "report", "(I)V");
    class.method(STATIC | MethodFlags::SYNCHRONIZED, "descend", "(I)I", |code| {
        let deeper = code.label();
        code.load(Kind::Int, 0).jump(Opcode::IFNE, deeper);
        code.invoke(InvokeKind::Static, "T", "pause", "()I").op(Opcode::IRETURN).bind(deeper);
        code.load(Kind::Int, 0).emit(Instruction::NewArray(ArrayKind::Int)).store(Kind::Reference, 1);
        code.load(Kind::Reference, 1).int(0).load(Kind::Int, 0).op(Opcode::IASTORE);
        code.load(Kind::Int, 0).int(1).op(Opcode::ISUB).invoke(InvokeKind::Static, "T", "descend", "(I)I");
        code.load(Kind::Reference, 1).int(0).op(Opcode::IALOAD).op(Opcode::IADD).op(Opcode::IRETURN);
    });
    class.method(STATIC, "run", "()V", |code| {
        code.int(DEPTH).invoke(InvokeKind::Static, "T", "descend", "(I)I");
        code.invoke(InvokeKind::Static, "T", "report", "(I)V").op(Opcode::RETURN);
    });
    testing::define(t, &[class.build().unwrap()])[0]
}

#[test]
fn frames_of_each_tier_come_back_on_another_thread() {
    let cold_age = Duration::from_millis(5);
    let options = Options { eager: true, foreground: true, threshold: 20, cold_age, ..Options::default() };
    for options in [None, Some(Options { optimizes: false, ..options.clone() }), Some(options)] {
        let runtime = testing::runtime(&Interpreter);
        if let Some(options) = options {
            Jit::install(runtime, options).unwrap();
        }
        let t = &*testing::attach(runtime);
        let (class, (sender, sums)) = (class(t), std::sync::mpsc::channel());
        testing::method(t, class, "pause").set_native(Some(Box::new(|t, _| match continuation::pinned(t) {
            None => Err(continuation::pause(t, Pause::Yield, None)),
            Some(_) => Ok(100.into()),
        })));
        testing::method(t, class, "report").set_native(Some(Box::new(move |_, args| {
            sender.send(args.int(0)).unwrap();
            Ok(Value::Void)
        })));
        for _ in 0..30 {
            testing::call(t, class, "run", &[]).unwrap();
            assert_eq!(sums.try_recv(), Ok(121));
        }

        // SAFETY: no native method is running.
        let place = unsafe { Continuation::on(t, TASK) };
        assert!(place.start(testing::method(t, class, "run"), &[]) == Ok(Some(Pause::Yield)));
        let frozen = place.freeze(None).unwrap();
        assert!(!monitor::is_held_by(t, class.mirror(t).unwrap()));
        for goal in [Goal::Young, Goal::Full] {
            t.blocking(|| std::thread::sleep(4 * cold_age));
            gc::collect(t, goal);
        }
        assert_eq!(frozen.inspect().frames(t).count(), DEPTH as usize + 3);

        let frames = Global::new(t, frozen.object());
        let other = std::thread::spawn(move || {
            let t = &*testing::attach(runtime);
            // SAFETY: as above, and these are the frozen frames.
            let (place, frozen) = unsafe { (Continuation::on(t, TASK), Frozen::from_object(frames.get(t))) };
            place.thaw(frozen).unwrap();
            assert!(monitor::is_held_by(t, class.mirror(t).unwrap()));
            assert!(place.resume() == Ok(None));
            assert!(!monitor::is_held_by(t, class.mirror(t).unwrap()));
        });
        t.blocking(|| other.join()).unwrap();
        assert_eq!(sums.try_recv(), Ok(21));
    }
}
