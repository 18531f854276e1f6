//! What the class library tells the runtime about methods, fields and calls.

use crate::{
    Args, FieldOffset, FieldRef, Intrinsic, JResult, LibraryIntrinsic, MethodRef, Obj, Thread, Value,
};

/// The body of a native method. The handles that it makes are released when it returns.
pub type Native = Box<dyn for<'t> Fn(&'t Thread, Args<'t>) -> JResult<Value<'t>> + Send + Sync>;

/// What the class library knows of a method beyond its class file.
#[derive(Clone, Copy, Default, Debug)]
pub struct MethodTraits {
    pub intrinsic: Option<Intrinsic>,
    /// What to try in place of a call.
    pub library_intrinsic: Option<&'static LibraryIntrinsic>,
    /// Left out of stack traces.
    pub hidden: bool,
    /// These two go by its name. A throwable's trace leaves out its own such methods.
    pub is_constructor: bool,
    pub fills_in_trace: bool,
    pub caller_sensitive: bool,
    pub inlining: Inlining,
}

impl MethodTraits {
    /// Every call of an observed method must run its bytecode, in a frame of its own.
    pub(crate) fn when_observed(self) -> MethodTraits {
        let inlining = if self.inlining == Inlining::KeepsFrame { self.inlining } else { Inlining::Never };
        MethodTraits { intrinsic: None, library_intrinsic: None, inlining, ..self }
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
    /// Every load must be made, and later loads stay after it.
    Volatile,
    /// As `Volatile`, and the load needs the barrier for weak references.
    Weak,
    /// It is set once, by a constructor or an initialiser.
    Final,
    /// Once it is not zero it stays. So do the elements, if it is an array.
    Stable,
    /// Every load must be made, but the value seldom changes, so a compiler may guess it behind a guard.
    Settled,
}

impl Trust {
    pub fn is_volatile(self) -> bool {
        matches!(self, Trust::Volatile | Trust::Weak)
    }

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
    /// In a member: a `long` that holds [`Method::to_bits`](crate::metadata::Method::to_bits) of its target.
    pub target: FieldOffset,
}

/// A static method of an initialised class, and its last argument.
pub struct LinkedCall<'t> {
    pub adapter: MethodRef,
    /// `None` for a call whose own arguments take every slot that a method can have.
    pub appendix: Option<Obj<'t>>,
}
