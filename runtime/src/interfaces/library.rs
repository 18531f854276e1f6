//! What the runtime asks of the class library. Threads may race to the same request; the runtime keeps one answer.

use bromo_classfile::{ConstantIndex, DynamicIndex, MemberIndex, MemberRef, Mutf8};

use super::{CallForm, CodeListener, HandleLayout, LinkedCall, MethodTraits, Native, Trust};
use crate::heap::{Cause, CycleReport, Pause};
use crate::object::WeakFields;
use crate::object::allocate::Supply;
use crate::{ClassRef, Exception, FieldRef, JResult, LoaderRef, MethodRef, Obj, Thread, Value};

/// The VM's half of the class library, with one trait for each part of the runtime that needs it.
#[derive(Clone, Copy)]
pub struct Library {
    pub classes: &'static dyn ClassLoading,
    pub hints: &'static dyn Hints,
    pub throwables: &'static dyn Throwables,
    pub linkage: &'static dyn Linkage,
    pub collector: &'static dyn CollectorListener,
    pub monitors: &'static dyn MonitorListener,
    pub code: &'static dyn CodeListener,
}

impl Library {
    pub fn of<L>(library: &'static L) -> Library
    where
        L: ClassLoading + Hints + Throwables + Linkage + CollectorListener + MonitorListener + CodeListener,
    {
        Library {
            classes: library,
            hints: library,
            throwables: library,
            linkage: library,
            collector: library,
            monitors: library,
            code: library,
        }
    }
}

/// Finds classes, and completes what the runtime makes of them.
pub trait ClassLoading: Sync {
    /// Finds a class or interface that `loader` has not loaded yet, through [`define_class`](crate::metadata::loading::define_class) or
    /// Java code. A missing class is `None`, or a pending `ClassNotFoundException`.
    fn load_class(&self, t: &Thread, loader: LoaderRef, name: Mutf8) -> JResult<Option<ClassRef>>;

    /// May forbid `user` to resolve a reference to a class that has been loaded for it.
    fn check_use(&self, _t: &Thread, _user: ClassRef, _named: ClassRef) -> JResult<()> {
        Ok(())
    }

    /// Fills in a new `java.lang.Class`. This must neither run Java code nor ask for the same mirror.
    fn init_mirror(&self, t: &Thread, class: ClassRef, mirror: Obj) -> JResult<()>;

    /// Another class file for a class that has just been derived and is not hidden, if it is to have more members.
    fn amend(&self, _class: &bromo_linker::Class) -> Option<Vec<u8>> {
        None
    }

    /// A class or interface has been defined, and other threads can find it.
    fn has_defined(&self, _t: &Thread, _class: ClassRef) {}

    /// Follows the linking of each class or interface, once. No other thread initialises it until this returns.
    fn has_prepared(&self, _t: &Thread, _class: ClassRef) {}

    /// Runs as the start of the class's initialiser, even if it has none.
    fn will_initialize(&self, _t: &Thread, _class: ClassRef) -> JResult<()> {
        Ok(())
    }

    /// The class has been initialised without an error.
    fn has_initialized(&self, _t: &Thread, _class: ClassRef) {}

    /// Some of the classes that are about to be freed. Their objects may be gone. Other threads may be running, and this
    /// must pass no safepoint.
    fn has_unloaded(&self, _classes: &[ClassRef]) {}

    /// Follows [`has_unloaded`](Self::has_unloaded) for all classes of the owner, on the same terms.
    fn will_free(&self, _owner: &crate::metadata::Owner) {}

    /// For a class that starts a kind of `java.lang.ref.Reference`. Subclasses inherit the answer.
    fn weak_fields(&self, class: &bromo_linker::Class) -> Option<WeakFields>;

    /// Whether this is the field of `java.lang.ref.Reference` that does not keep its object alive.
    fn is_referent(&self, _field: FieldRef) -> bool {
        false
    }
}

/// What the class library knows of its members beyond their class files.
pub trait Hints: Sync {
    /// Asked once for each method, when it is first needed.
    fn method_traits(&self, method: bromo_linker::Method) -> MethodTraits;

    /// Whether a frame of `method` only passes a call on, and so is nobody's caller.
    fn passes_calls_on(&self, _method: MethodRef) -> bool {
        false
    }

    fn trust(&self, _t: &Thread, field: FieldRef) -> Trust {
        Trust::of(field)
    }
}

/// Makes and describes the exceptions that the runtime throws.
pub trait Throwables: Sync {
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
}

/// Links what a class file names but does not hold: strings, natives, method handles and call sites.
pub trait Linkage: Sync {
    /// The one `String` with these characters.
    fn intern<'t>(&self, t: &'t Thread, text: Mutf8) -> JResult<Obj<'t>>;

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
}

/// Hears what the collector has found.
pub trait CollectorListener: Sync {
    /// Called for an instance of a class with a finaliser, when it is constructed or cloned.
    fn register_finalizer(&self, t: &Thread, object: Obj) -> JResult<()>;

    /// A collection has left references for [`take_pending_references`](crate::gc::take_pending_references).
    fn references_are_pending(&self);

    /// Some [`Owner`](crate::metadata::Owner)s are about to be freed. It follows [`ClassLoading::has_unloaded`] for all
    /// their classes, on the same terms.
    fn forget_dead_classes(&self) {}

    /// A pause or a cycle has ended, and the other threads run. This must neither block nor run Java code.
    fn has_collected(&self) {}

    /// Comes just before [`pause_begins`](Self::pause_begins).
    fn will_collect(&self, _cause: Cause) {}

    /// A collection begins. The world is stopped.
    fn pause_begins(&self) {}

    /// That collection has ended. The world is still stopped.
    fn pause_ends(&self, _pause: &Pause) {}

    /// This comes on any running thread, in a pause or not. It must neither reach a safepoint nor run Java code.
    fn cycle_ends(&self, _cycle: &CycleReport) {}

    /// The mean number of bytes from one sampled allocation to the next, or `None` for no sampling. A thread asks
    /// when its TLAB is used up.
    fn sampling_interval(&self) -> Option<u32> {
        None
    }

    /// The current thread has just made this object. This may run Java code.
    fn has_sampled(&self, _t: &Thread, _object: Obj) {}

    /// Whether [`has_supplied`](Self::has_supplied) must hear of each new TLAB.
    fn watches_supply(&self) -> bool {
        false
    }

    /// The current thread has just made this object on the slow path. This must not reach a safepoint.
    fn has_supplied(&self, _t: &Thread, _object: Obj, _supply: Supply) {}

    /// See [`announce`](crate::object::allocate::announce). This may run Java code.
    fn has_allocated_natively(&self, _t: &Thread, _object: Obj) {}
}

/// Hears of contention, for the states of threads.
pub trait MonitorListener: Sync {
    /// The `java.lang.Thread` given has to wait its turn to enter a monitor, or has got in.
    /// This must neither allocate nor run Java code.
    fn set_blocked(&self, t: &Thread, thread: Obj, blocked: bool);

    /// The current thread is about to wait its turn at a monitor. This may run Java code. Says whether
    /// [`has_entered`](Self::has_entered) is wanted, which it gets unless it pauses.
    fn will_contend(&self, _t: &Thread, _monitor: Obj) -> bool {
        false
    }

    fn has_entered(&self, _t: &Thread, _monitor: Obj) {}

    /// The current thread has notified this one, or has left a monitor and gives it the turn. This must neither allocate nor
    /// run Java code.
    fn will_wake(&self, _t: &Thread, _thread: Obj) {}
}
