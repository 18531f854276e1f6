//! What a debugger can do to compiled frames, and what it leaves alone.

use std::sync::Mutex;

use bromo_classfile::{
    ArrayKind, ClassBuilder, FieldFlags, FieldOp, Instruction, InvokeKind, Kind, MethodFlags, Opcode,
};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::code::Code;
use bromo_runtime::decisions::{CallPlace, Cause, Hindrance, Outcome, Standing};
use bromo_runtime::observe::{self, Activation, Event, Observer, Point, Purpose};
use bromo_runtime::stack::Content;
use bromo_runtime::thread::{Attached, Stopped, World, stop_the_world};
use bromo_runtime::{ClassRef, MethodRef, Thread, Value, gc, heap, monitor, testing};

const THROWABLE: &str = "Ljava/lang/Throwable;";
const STATIC: MethodFlags = MethodFlags::STATIC;

type Action = Box<dyn FnOnce(&World, &Stopped) + Send>;

#[derive(Default)]
struct Debugger {
    breakpoint: Mutex<Option<(MethodRef, u16)>>,
    /// What to do at the next step.
    action: Mutex<Option<Action>>,
    events: Mutex<Vec<String>>,
}

impl Observer for Debugger {
    fn observes(&self, _: ClassRef, method: bromo_linker::Method) -> bool {
        self.breakpoint.lock().unwrap().is_some_and(|(wanted, _)| wanted.name() == method.name())
    }

    fn watches(&self, code: &Code, point: Point, bci: u16) -> bool {
        point == Point::Step && *self.breakpoint.lock().unwrap() == Some((code.method(), bci))
    }

    fn notify(&self, t: &Thread, event: Event) {
        let kind = match event {
            Event::Step => "step",
            Event::Unwind(_) => "unwind",
            Event::Throw(_) => "throw",
            Event::Catch(_) => &format!("catch at {}", t.frames().next().unwrap().bci()),
            _ => return,
        };
        self.events.lock().unwrap().push(format!("{kind} in {}", t.frames().next().unwrap().method().name()));
        let action = self.action.lock().unwrap().take();
        if let Some(action) = action {
            with_own_thread(t, action);
        }
    }
}

fn with_own_thread<R>(t: &Thread, work: impl FnOnce(&World, &Stopped) -> R) -> R {
    stop_the_world(t, |world| work(world, &world.threads().find(|thread| thread.object().is_some()).unwrap()))
}

/// ```text
/// static int outer(int n)  { return 1 + inner(n); }
/// static int inner(int n)  { int dead = 7 * n; int[] box = {n}; int kept = n + 1; stop(); return 1000 * kept + box[0]; }
/// static int locked(int n) { return 1 + leaf(n); }        synchronized, as is leaf
/// static int leaf(int n)   { return 2 * n; }
/// static int safe(int n)   { try { return 1 / n; } catch (any) { return -1; } }
/// static int loose(int n)  { try { synchronized (new int[1]) { return leaf(n); } } catch (any) { return -1; } }
/// static int guarded(int n) { synchronized (new int[1]) { stop(); } return n; }
/// static int keep(int n)   { try { return 1 / n; } catch (any e) { kept = e; return -1; } }
/// static int own(int n)    { stop(); try { throw kept; } catch (any) { return -2; } }
/// static int mixed(int n)  { if (n == 0) { slot1 = null; } else { slot1 = n; } int last = n + 2; stop(); return n; }
/// static int shielded(int n) { try { return middle(n); } catch (any) { return -3; } }
/// static int middle(int n) { return 1 + divide(n); }
/// ```
///
/// No handler of `loose` leaves the monitor.
fn class_file() -> Vec<u8> {
    let mut class = ClassBuilder::new(49, "T");
    class.declare_method(STATIC | MethodFlags::NATIVE, "stop", "()V");
    for (flags, name, callee) in [
        (STATIC, "outer", "inner"),
        (STATIC, "middle", "divide"),
        (STATIC | MethodFlags::SYNCHRONIZED, "locked", "leaf"),
    ] {
        class.method(flags, name, "(I)I", |code| {
            code.int(1).load(Kind::Int, 0).invoke(InvokeKind::Static, "T", callee, "(I)I");
            code.op(Opcode::IADD).op(Opcode::IRETURN);
        });
    }
    class.method(STATIC, "inner", "(I)I", |code| {
        code.int(7).load(Kind::Int, 0).op(Opcode::IMUL).store(Kind::Int, 1);
        code.int(1).emit(Instruction::NewArray(ArrayKind::Int)).store(Kind::Reference, 2);
        code.load(Kind::Reference, 2).int(0).load(Kind::Int, 0).op(Opcode::IASTORE);
        code.load(Kind::Int, 0).int(1).op(Opcode::IADD).store(Kind::Int, 3);
        code.invoke(InvokeKind::Static, "T", "stop", "()V").int(1000).load(Kind::Int, 3).op(Opcode::IMUL);
        code.load(Kind::Reference, 2).int(0).op(Opcode::IALOAD).op(Opcode::IADD).op(Opcode::IRETURN);
    });
    class.method(STATIC | MethodFlags::SYNCHRONIZED, "leaf", "(I)I", |code| {
        code.int(2).load(Kind::Int, 0).op(Opcode::IMUL).op(Opcode::IRETURN);
    });
    class.method(STATIC, "safe", "(I)I", |code| {
        let start = code.here();
        code.int(1).load(Kind::Int, 0).op(Opcode::IDIV).op(Opcode::IRETURN);
        let handler = code.here();
        code.op(Opcode::POP).int(-1).op(Opcode::IRETURN).handler(start, handler, handler, None);
    });
    class.method(STATIC, "loose", "(I)I", |code| {
        let start = code.here();
        code.int(1).emit(Instruction::NewArray(ArrayKind::Int)).op(Opcode::DUP).store(Kind::Reference, 1);
        code.op(Opcode::MONITORENTER).load(Kind::Int, 0).invoke(InvokeKind::Static, "T", "leaf", "(I)I");
        code.load(Kind::Reference, 1).op(Opcode::MONITOREXIT).op(Opcode::IRETURN);
        let handler = code.here();
        code.op(Opcode::POP).int(-1).op(Opcode::IRETURN).handler(start, handler, handler, None);
    });
    class.method(STATIC, "guarded", "(I)I", |code| {
        code.int(1).emit(Instruction::NewArray(ArrayKind::Int)).op(Opcode::DUP).store(Kind::Reference, 1);
        code.op(Opcode::MONITORENTER).invoke(InvokeKind::Static, "T", "stop", "()V");
        code.load(Kind::Reference, 1).op(Opcode::MONITOREXIT).load(Kind::Int, 0).op(Opcode::IRETURN);
    });
    class.field(FieldFlags::STATIC, "kept", THROWABLE);
    class.method(STATIC, "keep", "(I)I", |code| {
        let start = code.here();
        code.int(1).load(Kind::Int, 0).op(Opcode::IDIV).op(Opcode::IRETURN);
        let handler = code.here();
        code.field(FieldOp::PutStatic, "T", "kept", THROWABLE).int(-1).op(Opcode::IRETURN);
        code.handler(start, handler, handler, None);
    });
    class.method(STATIC, "own", "(I)I", |code| {
        let start = code.invoke(InvokeKind::Static, "T", "stop", "()V").here();
        code.field(FieldOp::GetStatic, "T", "kept", THROWABLE).op(Opcode::ATHROW);
        let handler = code.here();
        code.op(Opcode::POP).int(-2).op(Opcode::IRETURN).handler(start, handler, handler, None);
    });
    class.method(STATIC, "mixed", "(I)I", |code| {
        let (number, join) = (code.label(), code.label());
        code.load(Kind::Int, 0).jump(Opcode::IFNE, number).op(Opcode::ACONST_NULL).store(Kind::Reference, 1);
        code.jump(Opcode::GOTO, join).bind(number).load(Kind::Int, 0).store(Kind::Int, 1).bind(join);
        code.load(Kind::Int, 0).int(2).op(Opcode::IADD).store(Kind::Int, 2);
        code.invoke(InvokeKind::Static, "T", "stop", "()V").load(Kind::Int, 0).op(Opcode::IRETURN);
    });
    class.method(STATIC, "divide", "(I)I", |code| {
        code.int(1).load(Kind::Int, 0).op(Opcode::IDIV).op(Opcode::IRETURN);
    });
    class.method(STATIC, "shielded", "(I)I", |code| {
        let start = code.here();
        code.load(Kind::Int, 0).invoke(InvokeKind::Static, "T", "middle", "(I)I").op(Opcode::IRETURN);
        let handler = code.here();
        code.op(Opcode::POP).int(-3).op(Opcode::IRETURN).handler(start, handler, handler, None);
    });
    class.build().unwrap()
}

struct Session {
    t: Attached,
    class: ClassRef,
    debugger: &'static Debugger,
}

impl Session {
    fn start(is_debuggable: bool) -> Session {
        let (runtime, debugger) = (testing::runtime(&Interpreter), &*Box::leak(Box::<Debugger>::default()));
        assert!(!is_debuggable || runtime.set_observer(debugger, Purpose::Debugger));
        Jit::install(
            runtime,
            Options { verify: true, foreground: true, threshold: 20, ..Options::default() },
        )
        .unwrap();
        let t = testing::attach(runtime);
        let class = testing::define(&t, &[class_file()])[0];
        t.set_object(class.mirror(&t).ok());
        let session = Session { t, class, debugger };
        session.on_stop(|_| {});
        session
    }

    fn method(&self, name: &str) -> MethodRef {
        testing::method(&self.t, self.class, name)
    }

    fn on_stop(&self, work: impl Fn(&Thread) + Send + Sync + 'static) {
        self.method("stop").set_native(Some(Box::new(move |t, _| {
            work(t);
            Ok(Value::Void)
        })));
    }

    fn call(&self, name: &str, argument: i32) -> i32 {
        self.t.scope(|t| testing::call(t, self.class, name, &[argument.into()]).unwrap().int())
    }

    fn warm(&self, name: &str, argument: i32) {
        for _ in 0..400 {
            self.call(name, argument);
        }
        assert!(self.method(name).is_compiled());
    }

    /// `None` clears the breakpoint.
    fn break_at(&self, name: &str, bci: Option<u16>) {
        let method = self.method(name);
        *self.debugger.breakpoint.lock().unwrap() = bci.map(|bci| (method, bci));
        stop_the_world(&self.t, |world| observe::refresh(world, [method]));
    }

    fn events(&self) -> Vec<String> {
        std::mem::take(&mut self.debugger.events.lock().unwrap())
    }
}

/// Shows the frame of `inner`, which must be optimised.
fn with_inner<R>(t: &Thread, work: impl FnOnce(&Activation) -> R) -> R {
    with_own_thread(t, |world, thread| {
        let frames = Vec::from_iter(thread.frames());
        assert!(frames[1].is_optimized() && frames[1].is_inlined());
        work(&Activation::all(world, thread.object().unwrap(), &frames)[1])
    })
}

#[test]
fn a_dead_local_is_kept_only_for_a_debugger() {
    for (is_debuggable, expected) in [(true, 35), (false, 0)] {
        let session = Session::start(is_debuggable);
        session.warm("outer", 5);
        session.on_stop(move |t| {
            let found = with_inner(
                t,
                |inner| matches!(inner.get(1), Some(Content::Bits(bits)) if bits as i32 == expected),
            );
            assert!(found);
        });
        assert_eq!(session.call("outer", 5), 6006);
    }
}

#[test]
fn an_optimised_frame_takes_new_values_and_keeps_the_objects_that_were_made_for_it() {
    let session = Session::start(true);
    session.warm("outer", 5);
    session.on_stop(|t| {
        with_inner(t, |inner| {
            let Some(Content::Reference(Some(array))) = inner.get(2) else { panic!("no array") };
            assert_eq!(array.to_vec::<i32>(), [5]);
            array.set_element(0, 42);
            // SAFETY: the local is an `int`.
            unsafe { assert!(inner.set(3, 9.into()) && !inner.set(2, 9.into()) && !inner.set(4, 9.into())) };
        });
        gc::collect(t, heap::Goal::Full);
        let is_same = |inner: &Activation| {
            matches!(inner.get(2), Some(Content::Reference(Some(array))) if array.to_vec::<i32>() == [42])
        };
        assert!(with_inner(t, is_same));
    });
    assert_eq!(session.call("outer", 5), 9043);
    session.on_stop(|_| {});
    assert_eq!(session.call("outer", 5), 6006);
}

#[test]
fn a_breakpoint_reaches_inlined_code_and_leaves_no_trace() {
    let session = Session::start(true);
    session.warm("outer", 5);
    session.break_at("inner", Some(0));
    session.warm("outer", 5);
    assert_eq!(session.events(), vec!["step in inner"; 400]);
    assert!(!session.method("inner").is_compiled());
    let compiler = session.t.runtime().compiler().unwrap();
    let [outer, inner] = ["outer", "inner"].map(|name| session.method(name).decoded().unwrap());
    assert_eq!(compiler.method_history(inner).standing, Standing::Observed);
    assert_eq!(compiler.method_history(outer).setbacks[0].cause, Cause::Debugger);
    let call = compiler.call_history(CallPlace { path: &[(outer, 2)], is_optimized: true, inlines: false });
    assert_eq!(call.unwrap().ways[0].outcome, Outcome::Called(Hindrance::Observed));

    session.break_at("inner", None);
    session.warm("inner", 5);
    assert_eq!(session.events(), [""; 0]);
}

#[test]
fn a_frame_that_leaves_early_gives_up_its_monitor() {
    let session = Session::start(true);
    let leave = |action: Action| {
        session.break_at("leaf", None);
        session.warm("locked", 5);
        session.break_at("leaf", Some(0));
        session.warm("locked", 5);
        session.events();
        *session.debugger.action.lock().unwrap() = Some(action);
        let result = session.call("locked", 5);
        assert!(!monitor::is_held_by(&session.t, session.class.mirror(&session.t).unwrap()));
        (result, session.events().len())
    };
    assert_eq!(
        leave(Box::new(|world, thread| observe::force_return(world, thread, 70.into()).unwrap())),
        (71, 1)
    );
    let change_and_pop = |world: &World, thread: &Stopped| {
        let frames = Vec::from_iter(thread.frames());
        assert!(frames[1].is_optimized());
        // SAFETY: the parameter is an `int`.
        assert!(unsafe { Activation::all(world, thread.object().unwrap(), &frames)[0].set(0, 8.into()) });
        observe::pop_frame(world, thread).unwrap();
        assert_eq!(observe::pop_frame(world, thread), Err(observe::Refusal::Pending));
    };
    assert_eq!(leave(Box::new(change_and_pop)), (17, 2));
}

#[test]
fn an_exception_that_was_never_made_is_thrown_once_it_is_to_be_reported() {
    let session = Session::start(true);
    session.warm("safe", 0);
    session.warm("outer", 5);
    assert_eq!(session.events(), [""; 0]);
    stop_the_world(&session.t, |world| observe::report_exceptions(world, true));
    // Code without a handler stays.
    session.on_stop(|t| with_inner(t, |_| {}));
    assert_eq!(session.call("outer", 5), 6006);
    session.warm("safe", 0);
    assert_eq!(session.events(), ["throw in safe", "catch at 4 in safe"].repeat(400));
}

#[test]
fn a_monitor_is_given_up_although_a_handler_would_keep_it() {
    const OF_THE_CALL: u16 = 7;
    let session = Session::start(true);
    session.break_at("loose", Some(OF_THE_CALL));
    let held = || with_own_thread(&session.t, |_, thread| thread.monitors().len());
    *session.debugger.action.lock().unwrap() = Some(Box::new(|world, thread| {
        assert_eq!(thread.monitors().len(), 1);
        observe::force_return(world, thread, 3.into()).unwrap();
    }));
    assert_eq!((session.call("loose", 5), held()), (3, 0));
}

#[test]
fn the_lock_of_a_local_object_is_taken_only_for_a_debugger() {
    for is_debuggable in [true, false] {
        let session = Session::start(is_debuggable);
        session.warm("guarded", 5);
        session.on_stop(move |t| {
            assert!(t.frames().nth(1).unwrap().is_optimized());
            assert_eq!(with_own_thread(t, |_, thread| thread.monitors().len()), usize::from(is_debuggable));
        });
        assert_eq!(session.call("guarded", 5), 5);
    }
}

#[test]
fn a_throw_to_the_methods_own_handler_is_reported() {
    let session = Session::start(true);
    session.call("keep", 0);
    session.warm("own", 0);
    assert_eq!(session.events(), [""; 0]);
    stop_the_world(&session.t, |world| observe::report_exceptions(world, true));
    session.warm("own", 0);
    session.on_stop(|t| assert!(t.frames().nth(1).unwrap().is_optimized()));
    assert_eq!(session.call("own", 0), -2);
    assert_eq!(session.events(), ["throw in own", "catch at 7 in own"].repeat(401));
}

#[test]
fn a_local_is_kept_only_if_every_path_gives_it_one_kind() {
    let session = Session::start(true);
    for round in 0..400 {
        session.call("mixed", round % 2);
    }
    session.on_stop(|t| {
        with_own_thread(t, |world, thread| {
            let frames = Vec::from_iter(thread.frames());
            assert!(frames[1].is_optimized());
            let mixed = &Activation::all(world, thread.object().unwrap(), &frames)[1];
            let int =
                |number| if let Some(Content::Bits(bits)) = mixed.get(number) { bits as i32 } else { -1 };
            assert_eq!([1, 2].map(int), [0, 9]);
        })
    });
    assert_eq!(session.call("mixed", 7), 7);
}

#[test]
fn an_exception_reports_only_the_observed_frames_that_it_leaves() {
    let session = Session::start(true);
    session.warm("shielded", 0);
    session.break_at("middle", Some(0));
    assert_eq!(session.call("shielded", 0), -3);
    assert_eq!(session.events(), ["step in middle", "unwind in middle"]);
}
