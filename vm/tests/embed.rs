//! The embedding API. A process has one VM, so this is one test.

use std::cell::OnceCell;
use std::sync::mpsc;
use std::time::Duration;

use bromo_classfile::{ClassBuilder, MethodFlags};
use bromo_vm::{Class, Exception, Object, Options, Value, Vm};

const NATIVE: &str = "(ZDBLjava/lang/Object;JC)[B";

#[track_caller]
fn assert_throws<T: std::fmt::Debug>(outcome: Result<T, Exception>, class: &str, message: &str) {
    let exception = outcome.unwrap_err();
    assert!(
        exception.class_name() == format!("java.lang.{class}") && exception.to_string().contains(message),
        "{exception}"
    );
}

fn calls_are_checked(vm: Vm) -> Result<(), Exception> {
    let (math, integer) = (vm.class("java.lang.Math")?, vm.class("java.lang.Integer")?);
    assert_eq!(math.call::<i64>("max", "(JJ)J", &[(1i64 << 40).into(), 7i64.into()])?, 1 << 40);
    assert_eq!(math.call::<f32>("abs", "(F)F", &[(-1.5f32).into()])?, 1.5);
    let parse = |argument: Value| integer.call::<i32>("parseInt", "(Ljava/lang/String;)I", &[argument]);
    assert_eq!(parse("-12".into())?, -12);
    assert_throws(parse("x\0😀".into()), "NumberFormatException", "\"x\0😀\"");
    assert_throws(parse(vec![1].into()), "IllegalArgumentException", "needs java.lang.String");
    assert_throws(parse(5.into()), "IllegalArgumentException", "Int(5)");
    assert_throws(
        math.call::<i32>("max", "(II)I", &[1.into()]),
        "IllegalArgumentException",
        "takes 2 arguments",
    );
    assert_throws(
        math.call::<String>("abs", "(I)I", &[1.into()]),
        "IllegalArgumentException",
        "is not a String",
    );
    assert_throws(math.call::<()>("max", "nonsense", &[]), "NoSuchMethodError", "static method maxnonsense");
    assert_throws(math.call::<()>("<clinit>", "()V", &[]), "NoSuchMethodError", "<clinit>");
    assert_throws(integer.call::<()>("intValue", "()I", &[]), "NoSuchMethodError", "static method intValue");
    assert_throws(vm.class("no.Such"), "ClassNotFoundException", "no.Such");
    assert_throws(vm.class("java.lang.Number")?.construct("()V", &[]), "InstantiationException", "Number");
    Ok(())
}

fn objects_serve_any_thread(vm: Vm) -> Result<(), Exception> {
    let list = vm.class("java.util.concurrent.CopyOnWriteArrayList")?.construct("()V", &[])?;
    let system = vm.class("java.lang.System")?;
    let add = |number: i32| {
        system.call::<()>("gc", "()V", &[])?;
        list.call::<bool>("add", "(Ljava/lang/Object;)Z", &[number.to_string().into()])
    };
    for number in 0..3 {
        assert!(std::thread::scope(|scope| scope.spawn(|| add(number)).join().unwrap())?);
    }
    assert_eq!(list.call::<String>("toString", "()Ljava/lang/String;", &[])?, "[0, 1, 2]");
    let class: Class = list.call("getClass", "()Ljava/lang/Class;", &[])?;
    assert_eq!(class.construct("()V", &[])?.call::<i32>("size", "()I", &[])?, 0);
    assert!(
        system
            .call::<Option<Object>>(
                "getProperty",
                "(Ljava/lang/String;)Ljava/lang/String;",
                &["none".into()]
            )?
            .is_none()
    );
    Ok(())
}

fn a_thread_that_calls_as_it_ends_is_gone_afterwards(vm: Vm) -> Result<(), Exception> {
    struct Farewell(Vm, mpsc::Sender<Result<Object, Exception>>);
    impl Drop for Farewell {
        fn drop(&mut self) {
            let current = |class: Class| class.call("currentThread", "()Ljava/lang/Thread;", &[]);
            self.1.send(self.0.class("java.lang.Thread").and_then(current)).unwrap();
        }
    }
    thread_local!(static FAREWELL: OnceCell<Farewell> = const { OnceCell::new() });
    let (sender, receiver) = mpsc::channel();
    let work = move || {
        FAREWELL.with(|farewell| _ = farewell.set(Farewell(vm, sender)));
        vm.class("Host").map(drop)
    };
    std::thread::spawn(work).join().unwrap()?;
    assert!(!receiver.recv().unwrap()?.call::<bool>("isAlive", "()Z", &[])?);
    Ok(())
}

fn closures_are_native_methods(vm: Vm) -> Result<(), Exception> {
    let class = vm.class("Host")?;
    class.define_native("work", NATIVE, move |arguments| match &arguments[..] {
        [
            Value::Object(this),
            Value::Boolean(true),
            Value::Double(2.5),
            Value::Byte(-3),
            text,
            Value::Long(mode),
            Value::Char(0xffff),
        ] => {
            vm.class("java.lang.System")?.call::<()>("gc", "()V", &[])?;
            match mode {
                0 => Ok(format!("{this:?} {}", String::try_from(text.clone())?).into_bytes().into()),
                1 => Ok("not bytes".into()),
                2 => Err(Exception::new("java.lang.ArithmeticException", "from Rust")),
                3 => Err(Exception::new("java.lang.String", "no throwable")),
                4 => this.call("wait", "()V", &[]),
                5 => Ok(vm.shut_down().unwrap_err().to_string().into_bytes().into()),
                _ => panic!("this panic is part of the test"),
            }
        }
        _ => unreachable!("{arguments:?}"),
    })?;
    let host = class.construct("()V", &[])?;
    let work = |mode: i64| {
        host.call::<Vec<u8>>(
            "work",
            NATIVE,
            &[true.into(), 2.5.into(), (-3i8).into(), "é".into(), mode.into(), 0xffffu16.into()],
        )
    };
    assert_eq!(work(0)?, "Object(Host) é".as_bytes());
    assert_throws(work(1), "IllegalArgumentException", "needs byte[]");
    assert_throws(work(2), "ArithmeticException", "from Rust");
    assert_throws(work(3), "IllegalArgumentException", "cannot be thrown");
    assert_throws(work(4), "IllegalMonitorStateException", "not owner");
    assert!(work(5)?.ends_with(b"on this thread"));
    assert_throws(work(6), "Error", "has panicked: this panic is");
    assert_throws(
        class.define_native("<init>", "()V", |_| Ok(Value::Void)),
        "NoSuchMethodError",
        "native method",
    );
    Ok(())
}

fn the_internals_of_the_jdk_are_out_of_reach(vm: Vm) -> Result<(), Exception> {
    let refused =
        |outcome: Result<(), Exception>| assert_throws(outcome, "IllegalAccessException", "public API");
    refused(vm.class("jdk.internal.misc.Unsafe")?.call("getUnsafe", "()Ljdk/internal/misc/Unsafe;", &[]));
    refused(vm.class("java.lang.StringUTF16")?.call("getChar", "([BI)C", &[vec![0].into(), i32::MAX.into()]));
    refused(vm.class("java.lang.String")?.construct("([BB)V", &[vec![0].into(), 1i8.into()]).map(drop));
    let list = vm.class("java.util.ArrayList")?.construct("()V", &[])?;
    refused(list.call("grow", "()[Ljava/lang/Object;", &[]));
    let iterator: Object = list.call("iterator", "()Ljava/util/Iterator;", &[])?;
    assert!(!iterator.call::<bool>("hasNext", "()Z", &[])?);
    let array: Object = list.call("toArray", "()[Ljava/lang/Object;", &[])?;
    assert_eq!(
        format!("{:?}", array.call::<Object>("clone", "()Ljava/lang/Object;", &[])?),
        format!("{array:?}")
    );
    Ok(())
}

fn a_closure_is_dropped_with_its_class(vm: Vm, folder: &std::path::Path) -> Result<(), Exception> {
    struct CallsJava(Vm, mpsc::Sender<Result<Class, Exception>>);
    impl Drop for CallsJava {
        fn drop(&mut self) {
            self.1.send(self.0.class("Host")).unwrap();
        }
    }
    let (sender, dropped) = mpsc::channel();
    {
        let url = vm.class("java.net.URL")?;
        let place =
            url.construct("(Ljava/lang/String;)V", &[format!("file:{}/", folder.display()).into()])?;
        let arrays = vm.class("java.lang.reflect.Array")?;
        let places: Value = arrays.call(
            "newInstance",
            "(Ljava/lang/Class;I)Ljava/lang/Object;",
            &[(&url).into(), 1.into()],
        )?;
        arrays.call::<()>(
            "set",
            "(Ljava/lang/Object;ILjava/lang/Object;)V",
            &[places.clone(), 0.into(), place.into()],
        )?;
        let loaders = vm.class("java.net.URLClassLoader")?;
        let loader =
            loaders.construct("([Ljava/net/URL;Ljava/lang/ClassLoader;)V", &[places, Value::Null])?;
        let class: Class =
            loader.call("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &["Host".into()])?;
        let captured = CallsJava(vm, sender);
        class.define_native("work", NATIVE, move |_| captured.0.class("Host").map(|_| Value::Null))?;
    }
    vm.class("java.lang.System")?.call::<()>("gc", "()V", &[])?;
    dropped.recv_timeout(Duration::from_secs(60)).unwrap().map(drop)
}

#[test]
fn a_rust_program_holds_one_vm() -> Result<(), Box<dyn std::error::Error>> {
    let (classes, mut host) = (tempfile::tempdir()?, ClassBuilder::new(52, "Host"));
    host.default_constructor().declare_method(MethodFlags::NATIVE, "work", NATIVE);
    std::fs::write(classes.path().join("Host.class"), host.build()?)?;
    let vm = Vm::start(Options::from_flags([format!("-Djava.class.path={}", classes.path().display())])?)?;
    assert_eq!(Vm::start(Options::default()).unwrap_err().to_string(), "a process can hold only one VM");
    calls_are_checked(vm)?;
    objects_serve_any_thread(vm)?;
    a_thread_that_calls_as_it_ends_is_gone_afterwards(vm)?;
    closures_are_native_methods(vm)?;
    the_internals_of_the_jdk_are_out_of_reach(vm)?;
    a_closure_is_dropped_with_its_class(vm, classes.path())?;
    vm.shut_down()?;
    assert_throws(vm.class("Host"), "IllegalStateException", "shut down");
    Ok(())
}
