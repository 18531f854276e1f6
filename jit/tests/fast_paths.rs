//! Each compiler's use of the macro assembler's fast paths, against what the runtime says of the same objects.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use bromo_classfile::{ClassBuilder, ClassFlags, CodeBuilder, InvokeKind, Kind, MethodFlags, Opcode};
use bromo_interp::Interpreter;
use bromo_jit::{Jit, Options};
use bromo_runtime::heap::Goal;
use bromo_runtime::object::{DISPLAY_DEPTH, allocate};
use bromo_runtime::{ClassRef, Obj, Runtime, Thread, Value, gc, monitor, testing};
use parking_lot::Mutex;

const STATIC: MethodFlags = MethodFlags::STATIC;
const PUBLIC: MethodFlags = MethodFlags::PUBLIC;
const DEEPEST: usize = DISPLAY_DEPTH + 1;
/// Enough for the optimiser to give up its guesses.
const ROUNDS: usize = 40;

/// One for each compiler, with whether it optimises. The tests take turns, since they force collections.
static RUNTIMES: LazyLock<Mutex<[(&Runtime, bool); 2]>> = LazyLock::new(|| {
    Mutex::new([false, true].map(|optimizes| {
        let runtime = testing::runtime(&Interpreter);
        Jit::install(runtime, Options { optimizes, foreground: true, threshold: 2, ..Options::default() })
            .unwrap();
        (runtime, optimizes)
    }))
});

/// `I` declares `level`, and `J` extends it. Then comes a chain of classes, of which `C2` implements `J`.
fn hierarchy() -> Vec<Vec<u8>> {
    let interface = ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT;
    let (mut i, mut j) = (ClassBuilder::new(49, "I"), ClassBuilder::new(49, "J"));
    i.flags(interface).declare_method(PUBLIC | MethodFlags::ABSTRACT, "level", "()I");
    j.flags(interface).implements("I");
    let mut files = vec![i.build().unwrap(), j.build().unwrap()];
    for level in 0..=DEEPEST {
        let mut class = ClassBuilder::new(49, &*format!("C{level}"));
        if level > 0 {
            class.extends(&*format!("C{}", level - 1));
        }
        if level == 2 {
            class.implements("J");
        }
        class.method(PUBLIC, "level", "()I", |code| _ = code.int(level as i32).op(Opcode::IRETURN));
        files.push(class.build().unwrap());
    }
    files
}

struct Subject<'t> {
    t: &'t Thread,
    class: ClassRef,
    /// The classes of [`hierarchy`].
    types: Vec<ClassRef>,
    /// An instance of each class, by level.
    objects: Vec<Obj<'t>>,
}

impl Subject<'_> {
    fn run(&self, first: Option<Obj>, second: Option<Obj>) -> Result<i32, String> {
        let arguments = [Value::Ref(first), Value::Ref(second)];
        self.t.scope(|t| testing::call(t, self.class, "run", &arguments).map(Value::int))
    }

    fn named(&self, name: &str) -> ClassRef {
        self.types.iter().copied().find(|class| class.java_name() == name).unwrap()
    }
}

/// Calls `check` in rounds, with a method of two objects whose `body` leaves an `int`. In the last round that method
/// must get to its end in the code of the compiler under test.
fn in_both_compilers(body: impl Fn(&mut CodeBuilder), check: impl Fn(&Subject)) {
    let mut class = ClassBuilder::new(49, "T");
    class.declare_method(STATIC | MethodFlags::NATIVE, "probe", "()V");
    class.method(STATIC, "run", "(Ljava/lang/Object;Ljava/lang/Object;)I", |code| {
        body(code);
        code.invoke(InvokeKind::Static, "T", "probe", "()V").op(Opcode::IRETURN);
    });
    let files = [hierarchy(), vec![class.build().unwrap()]].concat();
    for &(runtime, optimizes) in RUNTIMES.lock().iter() {
        let t = &*testing::attach(runtime);
        let mut types = testing::define(t, &files);
        let class = types.pop().unwrap();
        let objects = types[2..].iter().map(|&class| allocate::instance(t, class).unwrap()).collect();
        let ends = Arc::new(AtomicUsize::new(0));
        let counted = ends.clone();
        testing::method(t, class, "probe").set_native(Some(Box::new(move |t, _| {
            let caller = t.frames().nth(1).unwrap();
            if caller.is_compiled() && caller.is_optimized() == optimizes {
                counted.fetch_add(1, Relaxed);
            }
            Ok(Value::Void)
        })));
        let subject = Subject { t, class, types, objects };
        for _ in 0..ROUNDS {
            ends.store(0, Relaxed);
            check(&subject);
        }
        assert_ne!(ends.load(Relaxed), 0, "optimised: {optimizes}");
    }
}

fn throws(result: Result<i32, String>, exception: &str) -> bool {
    result.is_err_and(|message| message.starts_with(exception))
}

#[test]
fn instanceof_and_checkcast_agree_with_the_shapes() {
    for target in ["I".into(), "C3".into(), format!("C{}", DEEPEST - 1)] {
        let target: &String = &target;
        let load =
            |code: &mut CodeBuilder, opcode| _ = code.load(Kind::Reference, 0).class_op(opcode, &**target);
        in_both_compilers(
            |code| load(code, Opcode::INSTANCEOF),
            |s| {
                assert_eq!(s.run(None, None), Ok(0));
                for &object in &s.objects {
                    assert_eq!(s.run(Some(object), None), Ok(object.is_instance_of(s.named(target)).into()));
                }
            },
        );
        in_both_compilers(
            |code| {
                load(code, Opcode::CHECKCAST);
                code.op(Opcode::POP).int(0);
            },
            |s| {
                assert_eq!(s.run(None, None), Ok(0));
                for &object in &s.objects {
                    let fails = throws(s.run(Some(object), None), "ClassCastException");
                    assert_eq!(fails, !object.is_instance_of(s.named(target)));
                }
            },
        );
    }
}

#[test]
fn an_interface_call_selects_for_more_receivers_than_its_cache_holds() {
    for named in ["I", "J"] {
        in_both_compilers(
            |code| _ = code.load(Kind::Reference, 0).invoke(InvokeKind::Interface, named, "level", "()I"),
            |s| {
                for (level, &object) in (0..).zip(&s.objects) {
                    match level {
                        0 | 1 => assert!(throws(s.run(Some(object), None), "IncompatibleClassChangeError")),
                        _ => assert_eq!(s.run(Some(object), None), Ok(level)),
                    }
                }
            },
        );
    }
}

#[test]
fn a_young_object_is_stored_in_an_old_array_if_it_fits_and_is_then_found_by_the_collector() {
    let body = |code: &mut CodeBuilder| {
        code.load(Kind::Reference, 0).class_op(Opcode::CHECKCAST, "[Ljava/lang/Object;");
        code.int(0).load(Kind::Reference, 1).op(Opcode::AASTORE).int(0);
    };
    in_both_compilers(body, |s| {
        for component in ["I", "C3"].map(|name| s.named(name)) {
            let array = allocate::array(s.t, component.array_class(s.t).unwrap(), 1).unwrap();
            gc::collect(s.t, Goal::Full);
            for class in ["C1", "C3", "C4"].map(|name| s.named(name)) {
                let young = allocate::instance(s.t, class).unwrap();
                let result = s.run(Some(array), Some(young));
                if !young.is_instance_of(component) {
                    assert!(throws(result, "ArrayStoreException"));
                    continue;
                }
                gc::collect(s.t, Goal::Young);
                assert_eq!(Obj::raw_or_null(array.ref_element(s.t, 0)), young.raw_unchecked());
                gc::collect(s.t, Goal::Full);
            }
        }
    });
}

#[test]
fn a_monitor_that_is_entered_again_below_the_top_stays_held() {
    let body = |code: &mut CodeBuilder| {
        for local in [0, 1] {
            code.load(Kind::Reference, local).op(Opcode::MONITORENTER);
        }
        for local in [1, 0] {
            code.load(Kind::Reference, local).op(Opcode::MONITOREXIT);
        }
        code.int(0);
    };
    in_both_compilers(body, |s| {
        let (held, free) = (s.objects[0], s.objects[1]);
        monitor::enter(s.t, held);
        for (first, second) in [(free, held), (held, free), (held, held), (free, free)] {
            assert_eq!(s.run(Some(first), Some(second)), Ok(0));
            assert!(monitor::is_held_by(s.t, held) && !monitor::is_held_by(s.t, free));
        }
        monitor::exit(s.t, held).unwrap();
        assert!(!monitor::is_held_by(s.t, held));
    });
}
