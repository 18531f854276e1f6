//! A stand-in class library, so that the engines can be tested on classes built in memory, with no JDK.
//!
//! Any class named `java/...` is made up with no members. Those whose names end
//! in `Exception` or `Error` extend `Throwable`, which keeps its message as an array of bytes. Two natives
//! exist, in any class: `gc()V` collects fully, and `tiers()J` gives one bit for each caller's frame,
//! set if that is compiled, with the nearest lowest.

use bromo_classfile::{
    ClassBuilder, ClassFlags, ConstantIndex, DynamicIndex, FieldFlags, MemberIndex, MemberRef, Mutf8,
};
use bromo_linker::{Definition, Linker, Primitive};

use crate::heap::Goal;
use crate::memory::MB;
use crate::metadata::{Lifetime, LoaderLifetime, OnDuplicate, loading, new_loader};
use crate::object::{Strength, WeakFields, allocate};
use crate::stack::upcall;
use crate::thread::{Attached, Control};
use crate::{
    CallForm, ClassLoading, ClassRef, CollectorListener, Config, Exception, Executor, FieldOffset, FieldRef,
    HandleLayout, Hints, JResult, Linkage, LinkedCall, LoaderRef, MethodRef, MethodTraits, MonitorListener,
    Native, Obj, Runtime, Thread, Throwables, Trust, Value, gc, throw,
};

const THROWABLE: &str = "java/lang/Throwable";
const MESSAGE: FieldOffset = FieldOffset(8);
const LOADER: &str = "java/lang/ClassLoader";
const LOADER_ID: FieldOffset = FieldOffset(8);
const STACK_SIZE: usize = MB / 4;

struct StandIn;

/// A runtime with a small heap. It is never freed, so share it among many cases.
pub fn runtime(executor: &'static dyn Executor) -> &'static Runtime {
    runtime_with_heap(executor, 4 * MB)
}

pub fn runtime_with_heap(executor: &'static dyn Executor, max_heap: usize) -> &'static Runtime {
    runtime_with(executor, &config(max_heap))
}

pub fn config(max_heap: usize) -> Config {
    Config {
        class_space: 3 * MB,
        class_reserve: MB,
        verify_reference_maps: true,
        ..Config::with_heap(max_heap)
    }
}

pub fn runtime_with(executor: &'static dyn Executor, config: &Config) -> &'static Runtime {
    Runtime::new(config, Linker::new(), crate::Library::of(&StandIn), executor)
        .expect("there is room for a small heap")
}

pub fn attach(runtime: &'static Runtime) -> Attached {
    Thread::attach(runtime, STACK_SIZE, Control::new()).expect("there is room for a small stack")
}

/// Defines classes, supertypes first, in a new loader, so that one runtime can serve many cases.
pub fn define(t: &Thread, classes: &[Vec<u8>]) -> Vec<ClassRef> {
    let loader = new_loader(
        t,
        loading::mirror_class(t).and_then(|class| class.mirror(t)).expect("there is room"),
        LoaderLifetime::Lasting,
    );
    define_all(t, loader, classes)
}

/// As [`define`], in a loader that may die. Its object is kept by a handle in the current scope.
pub fn define_mortal(t: &Thread, classes: &[Vec<u8>]) -> Vec<ClassRef> {
    let object =
        loading::boot_class(t, LOADER).and_then(|class| allocate::instance(t, class)).expect("there is room");
    let loader = new_loader(t, object, LoaderLifetime::WhileReachable { id_field: LOADER_ID });
    object.set(LOADER_ID, loader.id().index() as i32 + 1);
    define_all(t, loader, classes)
}

pub fn define_all(t: &Thread, loader: LoaderRef, classes: &[Vec<u8>]) -> Vec<ClassRef> {
    classes
        .iter()
        .map(|bytes| define_in(t, loader, bytes.clone()).expect("the class can be defined"))
        .collect()
}

fn define_in(t: &Thread, loader: LoaderRef, bytes: Vec<u8>) -> JResult<ClassRef> {
    let mut definition = Definition::new(loader.id(), bytes);
    definition.trusted = true;
    loading::define_class(t, definition, OnDuplicate::UseEarlier, Lifetime::Lasting, |_| Ok(()))
}

/// Does a few slices of the collector's work, and no collection.
pub fn help_collector(t: &Thread) {
    gc::collector::work_under_stress(t);
}

/// The method of that name, whatever its descriptor, with its class initialised.
pub fn method(t: &Thread, class: ClassRef, name: &str) -> MethodRef {
    class.initialize(t).expect("the class can be initialised");
    class.method_at(class.methods().find(|method| method.name() == name).expect("the method exists").index())
}

/// Calls a static method. An exception is given as `SimpleName: message`.
pub fn call<'t>(t: &'t Thread, class: ClassRef, name: &str, args: &[Value]) -> Result<Value<'t>, String> {
    upcall::call(t, method(t, class, name), args).map_err(|_| {
        let exception = t.take_exception().expect("a failure leaves an exception");
        let name = exception.class().java_name().replace("java.lang.", "");
        match exception.get_ref(t, MESSAGE) {
            Some(message) => format!("{name}: {}", String::from_utf8_lossy(&message.to_vec())),
            None => name,
        }
    })
}

fn made_up(name: &str) -> Vec<u8> {
    let mut class = ClassBuilder::new(52, name);
    match name {
        "java/lang/Object" => {
            class.class_file().super_class = None;
            class.method(bromo_classfile::MethodFlags::PUBLIC, "<init>", "()V", |code| {
                code.op(bromo_classfile::Opcode::RETURN);
            })
        }
        "java/lang/Cloneable" | "java/io/Serializable" => {
            class.flags(ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT)
        }
        LOADER => class.field(FieldFlags::PUBLIC, "id", "I"),
        THROWABLE => class.field(FieldFlags::PUBLIC, "message", "[B").default_constructor(),
        _ if name.ends_with("Exception") || name.ends_with("Error") => {
            class.extends(THROWABLE).default_constructor()
        }
        _ => &mut class,
    }
    .build()
    .expect("a made-up class is well formed")
}

fn missing<T>(t: &Thread, what: &str) -> JResult<T> {
    Err(throw::new(t, Exception::Internal, format!("the stand-in library has no {what}")))
}

impl ClassLoading for StandIn {
    fn load_class(&self, t: &Thread, loader: LoaderRef, name: Mutf8) -> JResult<Option<ClassRef>> {
        if !loader.is_boot() {
            return loading::try_load_class(t, t.runtime().boot_loader(), name);
        }
        name.as_bytes()
            .starts_with(b"java/")
            .then(|| define_in(t, loader, made_up(&name.to_str_lossy())))
            .transpose()
    }

    fn init_mirror(&self, _: &Thread, _: ClassRef, _: Obj) -> JResult<()> {
        Ok(())
    }

    /// As in the JDK, the subclasses of the class that has the field are weak. These serve only to be compiled for.
    fn weak_fields(&self, class: &bromo_linker::Class) -> Option<WeakFields> {
        let referent = class.super_class()?.find_field("referent", "Ljava/lang/Object;")?.offset();
        Some(WeakFields {
            strength: Strength::Weak,
            referent,
            next: 0,
            discovered: 0,
            timestamp: 0,
            clock: 0,
        })
    }

    fn is_referent(&self, field: crate::FieldRef) -> bool {
        field.name() == "referent"
    }
}

impl Hints for StandIn {
    fn method_traits(&self, _: bromo_linker::Method) -> MethodTraits {
        MethodTraits::default()
    }

    /// With no reflection, the final fields of instances can be trusted too.
    fn trust(&self, _: &Thread, field: FieldRef) -> Trust {
        if field.is_set_once() { Trust::Final } else { Trust::of(field) }
    }
}

impl Throwables for StandIn {
    fn new_exception<'t>(
        &self,
        t: &'t Thread,
        class: &str,
        message: Option<&str>,
        _: Option<Obj>,
    ) -> JResult<Obj<'t>> {
        let exception = allocate::instance(t, loading::boot_class(t, class)?)?;
        let message = message.map(|message| self.intern(t, Mutf8::new(message.as_bytes()))).transpose()?;
        exception.set_ref(t, MESSAGE, message);
        Ok(exception)
    }

    fn spare_error<'t>(&self, _: &'t Thread, kind: Exception) -> Obj<'t> {
        panic!("the stand-in library has no spare {kind:?} error")
    }

    fn repeat_error<'t>(&self, t: &'t Thread, error: Obj) -> JResult<Obj<'t>> {
        allocate::clone(t, error)
    }

    fn describe_failed_initializer<'t>(&self, t: &'t Thread, exception: Obj) -> JResult<Obj<'t>> {
        Ok(t.local(exception))
    }
}

impl Linkage for StandIn {
    fn intern<'t>(&self, t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>> {
        allocate::array_of(t, t.runtime().primitive(Primitive::Byte).array_class(t)?, text.as_bytes())
    }

    fn bind_native(&self, t: &Thread, method: MethodRef) -> JResult<Native> {
        match method.name().as_bytes() {
            b"gc" => Ok(Box::new(|t, _| {
                gc::collect(t, Goal::Full);
                Ok(Value::Void)
            })),
            b"tiers" => Ok(Box::new(|t, _| {
                let frames = t.frames().skip(1).take(63).enumerate();
                Ok(frames.map(|(depth, frame)| i64::from(frame.is_compiled()) << depth).sum::<i64>().into())
            })),
            _ => missing(t, &method.to_string()),
        }
    }

    fn call_form(&self, _: &MemberRef) -> CallForm {
        CallForm::Plain
    }

    fn handle_layout(&self, _: &Thread, _: CallForm) -> HandleLayout {
        unreachable!("every call is plain")
    }

    fn link_adapted<'t>(
        &self,
        t: &'t Thread,
        _: ClassRef,
        _: MemberIndex,
        _: MethodRef,
    ) -> JResult<LinkedCall<'t>> {
        missing(t, "method handles")
    }

    fn link_call_site<'t>(&self, t: &'t Thread, _: ClassRef, _: DynamicIndex) -> JResult<LinkedCall<'t>> {
        missing(t, "call sites")
    }

    fn resolve_constant<'t>(&self, t: &'t Thread, _: ClassRef, _: ConstantIndex) -> JResult<Value<'t>> {
        missing(t, "dynamic constants")
    }
}

impl CollectorListener for StandIn {
    fn register_finalizer(&self, t: &Thread, _: Obj) -> JResult<()> {
        missing(t, "finalisation")
    }

    fn references_are_pending(&self) {}
}

impl crate::CodeListener for StandIn {}

impl MonitorListener for StandIn {
    fn set_blocked(&self, _: &Thread, _: Obj, _: bool) {}
}
