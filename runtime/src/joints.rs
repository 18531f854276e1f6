//! The traits through which the layers above take part: the engines and the class library.

#![expect(unsafe_code)]

use std::time::Duration;

use bromo_classfile::{ConstantIndex, DynamicIndex, MemberIndex, MemberRef, Mutf8};

use crate::code::{Code, InsnIndex};
use crate::memory::{Address, Occupancy};
use crate::object::{RawRef, WeakFields};
use crate::stack::{FramePointer, Location, Slot};
use crate::{
    Args, ClassRef, Exception, FieldOffset, FieldRef, Intrinsic, JResult, Leaf, LoaderRef, MethodRef, Obj,
    Thread, Value,
};

/// Runs methods.
pub trait Executor: Sync {
    /// Runs `method` until it returns the contents of a slot, or throws.
    ///
    /// # Safety
    /// `frame` must lie behind an entry frame, with the arguments in place.
    unsafe fn run(&self, thread: &Thread, method: MethodRef, frame: FramePointer) -> JResult<u64>;

    /// The same from the anchored frame, which throws the pending exception if there is one.
    ///
    /// # Safety
    /// That frame must be interpreted.
    unsafe fn resume(&self, t: &Thread) -> JResult<u64>;
}

/// Turns hot methods into machine code.
pub trait Compiler: Sync {
    /// How much [heat](Code::warm) makes a method worth compiling.
    fn threshold(&self) -> i32;

    /// Compiles `code` unless that is done, and sets its method's entry point. Says if there is code now.
    fn compile(&self, code: &'static Code) -> bool;

    /// Where the newest compiled code takes over a frame that is at a loop, at a handler or at its start.
    fn entry(&self, code: &'static Code, index: InsnIndex) -> Option<Address>;

    fn locate(&self, return_address: Address) -> Location;

    /// Where to go on, if the instruction at `pc` has faulted in place of a null check. A signal handler may ask.
    fn after_null_fault(&self, pc: Address) -> Option<Address>;

    /// The method whose code has an instruction at `pc`, and the slot that `rsp` points to there.
    fn frame_at(&self, pc: Address) -> Option<(&'static Code, Slot)>;

    /// For optimised code at this return address: `None` if it has no removed objects, and else the entries into
    /// their monitors.
    fn removed_monitors(&self, pc: Address) -> Option<usize>;

    /// Makes interpreted frames of the anchored one, which is optimised, and of those inlined in it but for
    /// the `popped` newest. Gives the newest that is left. This starts no collection.
    ///
    /// # Safety
    /// The caller must go on in that frame.
    unsafe fn deoptimize(&self, t: &Thread, popped: usize) -> FramePointer;

    /// Gives up the code that counts on there being no instance of `class`, which is linked.
    fn admit(&self, t: &Thread, class: ClassRef);

    /// The objects that the code at a return address names. They live for as long as a frame runs it.
    fn constants(&self, return_address: Address, visit: &mut dyn FnMut(RawRef));

    /// An object that keeps the code at a return address, its classes and what it names, for a frame that leaves the stack.
    fn keeper<'t>(&self, t: &'t Thread, return_address: Address) -> JResult<Obj<'t>>;

    /// Frees the code that names a dead object, and all that is known of dead classes, if there are any.
    ///
    /// # Safety
    /// The world must have been stopped since the full collection that found them dead.
    unsafe fn forget_the_dead(&self, has_classes: bool);

    /// Gives up all code that has inlined from a redefined class. The world is stopped. The runtime sees to
    /// unoptimised frames that wait for a callee; any other must leave its code when it gets back.
    fn discard(&self, is_redefined: &dyn Fn(ClassRef) -> bool);

    /// Gives up all code whose frames may need objects to be made when they deoptimise. The world is stopped.
    fn discard_code_with_removed_objects(&self);

    /// If the code at a return address has inlined from `class`, its frames that are stopped in the runtime must
    /// not go on with what they have loaded from the heap. The code stays in use. The world is stopped.
    fn evict_frames(&self, return_address: Address, class: ClassRef);

    fn is_discarded(&self, return_address: Address) -> bool;

    /// How long all compilations have taken.
    fn time(&self) -> Duration;

    /// The memory of compiled code.
    fn occupancy(&self) -> Occupancy;
}

/// The body of a native method. The handles that it makes are released when it returns.
pub type Native = Box<dyn for<'t> Fn(&'t Thread, Args<'t>) -> JResult<Value<'t>> + Send + Sync>;

/// What the class library knows of a method beyond its class file.
#[derive(Clone, Copy, Default, Debug)]
pub struct MethodTraits {
    pub intrinsic: Option<Intrinsic>,
    /// What to try in place of a call.
    pub leaf: Option<&'static Leaf>,
    /// Left out of stack traces.
    pub hidden: bool,
    pub caller_sensitive: bool,
    pub inlining: Inlining,
    /// The runtime sets this for the methods that its [`Observer`](crate::observe::Observer) chooses.
    pub observed: bool,
}

impl MethodTraits {
    /// Every call of an observed method must run its bytecode, in a frame of its own.
    pub(crate) fn when_observed(self) -> MethodTraits {
        let inlining = if self.inlining == Inlining::KeepsFrame { self.inlining } else { Inlining::Never };
        MethodTraits { intrinsic: None, leaf: None, inlining, observed: true, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Inlining {
    #[default]
    IfWorthwhile,
    Always,
    Never,
    /// Nor is it optimised, since the library reads the arguments from its frame.
    KeepsFrame,
}

/// What an optimiser may assume about the value of a field.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Trust {
    /// It changes only as the memory model allows.
    Plain,
    /// Each read counts, and keeps later reads behind it.
    Volatile,
    /// It is set once, by a constructor or an initialiser.
    Final,
    /// Once it is not zero it stays. So do the elements, if it is an array.
    Stable,
    /// Each read counts, but it changes seldom.
    Settled,
}

impl Trust {
    /// What the class file alone allows. Reflection can set a final field of an instance.
    pub fn of(field: FieldRef) -> Trust {
        match field.flags() {
            flags if flags.is_volatile() => Trust::Volatile,
            flags if flags.is_static() && field.is_set_once() => Trust::Final,
            _ => Trust::Plain,
        }
    }
}

/// How a call is made. All but `Plain` are calls of signature polymorphic methods (JVMS 2.9.3).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum CallForm {
    Plain,
    /// The library links it to a static method that takes one more argument: a [`LinkedCall`].
    Adapted,
    /// Calls the static method that the receiver's [`HandleLayout`] leads to, with the same arguments.
    Basic,
    /// The last argument is a member, and is dropped. Its target is a static method.
    ToStatic,
    /// The same, and its target is called without selection.
    ToSpecial,
    /// The same, and the first argument selects from its target, which may be a method of an interface.
    ToVirtual,
    /// As `ToStatic`, but the last argument is of another class, and so has its own [`HandleLayout`].
    ToNative,
}

/// The way from a method handle to its code.
#[derive(Clone, Copy)]
pub struct HandleLayout {
    /// In a method handle: a reference to its form.
    pub form: FieldOffset,
    /// In a form: a reference to a member.
    pub member: FieldOffset,
    /// In a member: a `long` that holds [`Method::to_bits`](crate::meta::Method::to_bits) of its target.
    pub target: FieldOffset,
}

/// A static method of an initialised class, and its last argument.
pub struct LinkedCall<'t> {
    pub adapter: MethodRef,
    /// `None` for a call whose own arguments take every slot that a method can have.
    pub appendix: Option<Obj<'t>>,
}

/// The VM's half of the class library. Threads may race to the same request; the runtime keeps one answer.
pub trait Library: Sync {
    /// Finds a class or interface that `loader` has not loaded yet, through [`Thread::define_class`] or
    /// Java code. A missing class is `None`, or a pending `ClassNotFoundException`.
    fn load_class(&self, t: &Thread, loader: LoaderRef, name: Mutf8) -> JResult<Option<ClassRef>>;

    /// May forbid `user` to resolve a reference to a class that has been loaded for it.
    fn check_use(&self, _t: &Thread, _user: ClassRef, _named: ClassRef) -> JResult<()> {
        Ok(())
    }

    /// For a class that starts a kind of `java.lang.ref.Reference`. Subclasses inherit the answer.
    fn weak_fields(&self, class: &bromo_linker::Class) -> Option<WeakFields>;

    /// Asked once for each method, when it is first needed.
    fn method_traits(&self, method: bromo_linker::Method) -> MethodTraits;

    /// Whether a frame of `method` only passes a call on, and so is nobody's caller.
    fn passes_calls_on(&self, _method: MethodRef) -> bool {
        false
    }

    fn trust(&self, _t: &Thread, field: FieldRef) -> Trust {
        Trust::of(field)
    }

    /// Fills in a new `java.lang.Class`. This must neither run Java code nor ask for the same mirror.
    fn init_mirror(&self, t: &Thread, class: ClassRef, mirror: Obj) -> JResult<()>;

    /// The one `String` with these characters.
    fn intern<'t>(&self, t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>>;

    /// A throwable of a boot class, named in internal form, with its stack trace filled in.
    fn new_exception<'t>(
        &self,
        t: &'t Thread,
        class: &str,
        message: Option<&str>,
        cause: Option<Obj>,
    ) -> JResult<Obj<'t>>;

    /// A `StackOverflowError` or `OutOfMemoryError` that was made beforehand, for when none can be made.
    fn spare_error<'t>(&self, t: &'t Thread, kind: Exception) -> Obj<'t>;

    /// Hears that a class is about to keep `error` for a resolution that has failed. No exception is pending.
    fn will_keep_error(&self, _t: &Thread, _error: Obj) {}

    /// A new error of the same class, message and cause, for a resolution that failed before (JVMS 5.4.3).
    fn repeat_error<'t>(&self, t: &'t Thread, error: Obj) -> JResult<Obj<'t>>;

    /// Hears that the pending exception has just been made for `error`.
    fn has_thrown(&self, _t: &Thread, _error: &bromo_linker::LinkError) {}

    /// An exception's class and message, found without running Java.
    fn describe_exception(&self, _t: &Thread, exception: Obj) -> String {
        exception.class().java_name()
    }

    /// The cause for the `NoClassDefFoundError`s of a class whose initialiser threw `exception`.
    fn describe_failed_initializer<'t>(&self, t: &'t Thread, exception: Obj) -> JResult<Obj<'t>>;

    /// Finds the body of a native method, or throws `UnsatisfiedLinkError`.
    fn bind_native(&self, t: &Thread, method: MethodRef) -> JResult<Native>;

    /// Decided from the names alone, since a method is decoded before its calls are resolved.
    fn call_form(&self, reference: &MemberRef) -> CallForm;

    fn handle_layout(&self, t: &Thread, form: CallForm) -> HandleLayout;

    /// Links a call of the form [`CallForm::Adapted`] in `caller`'s pool, which resolved to `method`.
    fn link_adapted<'t>(
        &self,
        t: &'t Thread,
        caller: ClassRef,
        index: MemberIndex,
        method: MethodRef,
    ) -> JResult<LinkedCall<'t>>;

    /// Links one `invokedynamic` instruction of `caller` (JVMS 5.4.3.6).
    fn link_call_site<'t>(
        &self,
        t: &'t Thread,
        caller: ClassRef,
        index: DynamicIndex,
    ) -> JResult<LinkedCall<'t>>;

    /// Resolves a method type, a method handle or a dynamic constant of `caller`. A primitive comes unboxed.
    fn resolve_constant<'t>(
        &self,
        t: &'t Thread,
        caller: ClassRef,
        index: ConstantIndex,
    ) -> JResult<Value<'t>>;

    /// Called for an instance of a class with a finaliser, when it is constructed or cloned.
    fn register_finalizer(&self, t: &Thread, object: Obj) -> JResult<()>;

    /// A collection has left references for [`Thread::take_pending_references`].
    fn references_are_pending(&self);

    /// Some [`Owner`](crate::meta::Owner)s are dead, and about to be freed. The world is stopped.
    fn forget_dead_classes(&self) {}

    /// A collection has ended, and the other threads run again. This must neither block nor run Java code.
    fn has_collected(&self) {}

    /// The `java.lang.Thread` given has to wait its turn to enter a monitor, or has got in.
    /// This must neither allocate nor run Java code.
    fn set_blocked(&self, t: &Thread, thread: Obj, blocked: bool);
}
