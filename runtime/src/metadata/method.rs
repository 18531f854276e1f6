//! A method's identity, which tables and call sites hold. Its body is a [`Code`].

#![expect(unsafe_code)]

use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};

use bromo_classfile::{FieldType, Kind, MethodDescriptor, MethodFlags, Mutf8};
use bromo_linker::MethodIndex;

use super::dispatch::DispatchCell;
use super::metaspace::Uncharged;
use super::{Chore, ClassRef, Dispatch, Entry, Link};
use crate::code::{self, Code, Form, Insn};
use crate::memory::Address;
use crate::object::{Shape, TableEntry};
use crate::stack::transfer;
use crate::{CallForm, Exception, JResult, MethodTraits, Native, Thread};

pub type MethodRef = &'static Method;

#[repr(C)]
pub struct Method {
    /// What compiled code calls.
    pub entry: Entry,
    /// Where the interpreter begins: the first instruction, once the body is decoded.
    start: Link<Insn>,
    code: Link<Code>,
    native: Link<Native>,
    /// The first version, unless this is a stand-in.
    class: ClassRef,
    descriptor: Mutf8<'static>,
    dispatch: DispatchCell,
    index: MethodIndex,
    flags: AtomicU16,
    pub(crate) argument_slots: u16,
    result: Option<Kind>,
    traits: MethodTraits,
    /// Calls begin in the body's observed twin.
    is_observed: AtomicBool,
    /// It was native, and a redefinition has put bytecode in its place.
    is_wrapper: AtomicBool,
    /// It only stands for the bytecode that an earlier version had.
    is_stand_in: bool,
    /// Not `Plain` for a signature polymorphic method at one descriptor.
    form: CallForm,
    /// How many [unloadings](crate::Runtime::unloadings) came before it, wrapped.
    serial: u16,
}

/// A `jmethodID`: a method's address, and above that its serial. A method that is made where an unloaded one has lain
/// has a later serial, so their ids differ. The default is null.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[repr(transparent)]
pub struct MethodId(pub u64);

impl MethodId {
    const SERIAL_SHIFT: u32 = 48;

    pub fn address(self) -> Address {
        Address((self.0 & ((1 << Self::SERIAL_SHIFT) - 1)) as usize)
    }

    pub fn serial(self) -> u16 {
        (self.0 >> Self::SERIAL_SHIFT) as u16
    }

    /// # Safety
    /// It must come from [`Method::id`], and the class stay loaded for as long as the result is used.
    #[inline]
    pub unsafe fn method(self) -> MethodRef {
        // SAFETY: the caller's promise.
        unsafe { &*self.address().as_ptr() }
    }
}

impl Method {
    pub(super) fn declared(class: ClassRef, index: MethodIndex) -> Method {
        let (oldest, linked) = (class.method(index), class.newest().method(index));
        let flags = linked.flags();
        // Decoding refuses a body whose descriptor is malformed.
        let descriptor = MethodDescriptor::parse(linked.descriptor()).ok();
        let traits = class.runtime.library().hints.method_traits(oldest);
        let is_as_loaded = flags.is_native() || std::ptr::eq(class, class.current());
        let is_observed = class
            .runtime
            .active_observer()
            .is_some_and(|by| !flags.is_native() && by.observes(class, linked));
        Method {
            entry: Entry::new(traits.library_intrinsic.filter(|_| !is_observed && is_as_loaded)),
            start: Link::default(),
            code: Link::default(),
            native: Link::default(),
            class,
            descriptor: linked.descriptor(),
            dispatch: Dispatch::of(class, linked).into(),
            index,
            flags: flags.0.into(),
            argument_slots: descriptor.as_ref().map_or(0, |d| d.parameter_slots())
                + u16::from(!flags.is_static()),
            result: descriptor.and_then(|descriptor| descriptor.return_type()).map(FieldType::kind),
            traits,
            is_observed: is_observed.into(),
            is_wrapper: (oldest.flags().is_native() && !flags.is_native()).into(),
            is_stand_in: false,
            form: CallForm::Plain,
            serial: class.runtime.unloadings() as u16,
        }
    }

    /// This signature polymorphic method at one descriptor, as the target of a method handle.
    /// `form` is not `Adapted`; with `Plain` it needs a [native body](Method::set_native).
    /// Each call makes a new method, so keep the result.
    pub fn at_descriptor(
        &self,
        form: CallForm,
        descriptor: Mutf8,
    ) -> Result<MethodRef, bromo_classfile::Error> {
        assert!(form != CallForm::Adapted);
        let parsed = MethodDescriptor::parse(descriptor)?;
        let arenas = &self.class.owner().arenas;
        Ok(arenas.method(Method {
            descriptor: Mutf8::new(arenas.text(descriptor.as_bytes().into())),
            dispatch: Dispatch::Direct.into(),
            argument_slots: parsed.parameter_slots() + u16::from(!self.flags().is_static()),
            result: parsed.return_type().map(FieldType::kind),
            traits: MethodTraits { hidden: true, ..MethodTraits::default() },
            form,
            ..Method::declared(self.class, self.index)
        }))
    }

    /// What the frames show that still run the bytecode of `version`. It cannot be called.
    pub(super) fn obsolete_in(&self, version: ClassRef) -> MethodRef {
        self.class.owner().arenas.method(Method {
            entry: Entry::new(None),
            class: version,
            dispatch: Dispatch::Direct.into(),
            flags: version.method(self.index).flags().0.into(),
            is_stand_in: true,
            ..Method::declared(self.class, self.index)
        })
    }

    /// Whether its class no longer has it: a redefinition has removed it, or has changed the bytecode that it stands for.
    pub fn is_obsolete(&self) -> bool {
        self.is_stand_in || self.linked().is_removed()
    }

    /// Whether a redefinition has left nothing for a call to run.
    pub(crate) fn is_gone(&self) -> bool {
        self.is_obsolete() && (self.is_stand_in || !self.linked().is_retained())
    }

    /// The class that declares it.
    #[inline]
    pub fn class(&self) -> ClassRef {
        self.class
    }

    /// As the newest version of its class knows it, even if that has removed it.
    #[inline]
    pub fn linked(&self) -> bromo_linker::Method<'static> {
        if self.is_stand_in { self.class.method(self.index) } else { self.class.newest().method(self.index) }
    }

    /// The version of its class that has its attributes and its body. That is the newest, unless it is obsolete.
    pub fn version(&self) -> ClassRef {
        match self.class {
            class if self.is_stand_in => class,
            class if self.linked().is_removed() => class.last_with(self.index),
            class => class.current(),
        }
    }

    /// As that [version](Method::version) has it.
    pub fn current(&self) -> bromo_linker::Method<'static> {
        self.version().method(self.index)
    }

    /// Takes the flags and the place in the tables that a redefinition has given it. The world must be stopped.
    pub(super) fn follow_its_class(&self) {
        let linked = self.linked();
        if self.flags().is_native() && !linked.flags().is_native() {
            self.is_wrapper.store(true, Ordering::Relaxed);
        }
        if self.is_wrapper.load(Ordering::Relaxed) || linked.is_removed() {
            self.entry.forget_library_intrinsic();
        }
        self.flags.store(linked.flags().0, Ordering::Relaxed);
        self.dispatch.set(Dispatch::of(self.class, linked));
    }

    /// The next call decodes the body anew. The world must be stopped.
    pub(super) fn forget_body(&self) {
        self.code.set(None);
        self.start.set(None);
        if !self.flags().is_native() {
            self.entry.forget_library_intrinsic();
        }
        self.forget_compiled_code();
    }

    pub fn forget_compiled_code(&self) {
        self.entry.store(transfer::interpreter_entry().0, Ordering::Release);
    }

    pub fn index(&self) -> MethodIndex {
        self.index
    }

    pub fn name(&self) -> Mutf8<'static> {
        self.linked().name()
    }

    pub fn descriptor(&self) -> Mutf8<'static> {
        self.descriptor
    }

    #[inline]
    pub fn flags(&self) -> MethodFlags {
        MethodFlags(self.flags.load(Ordering::Relaxed))
    }

    #[inline]
    pub fn traits(&self) -> MethodTraits {
        if self.is_observed() {
            return self.traits.when_observed();
        }
        MethodTraits {
            intrinsic: self.traits.intrinsic.filter(|_| !self.is_wrapper.load(Ordering::Relaxed)),
            library_intrinsic: self.traits.library_intrinsic.filter(|_| self.entry.has_library_intrinsic()),
            ..self.traits
        }
    }

    /// Whether every call is [observed](crate::observe). It is then neither compiled nor inlined.
    #[inline]
    pub fn is_observed(&self) -> bool {
        self.is_observed.load(Ordering::Relaxed)
    }

    /// To begin, the world must be stopped.
    pub(crate) fn set_observed(&self, is_observed: bool) {
        self.is_observed.store(is_observed, Ordering::Relaxed);
        self.start.set(None);
        if is_observed {
            self.entry.forget_library_intrinsic();
            self.forget_compiled_code();
        }
    }

    pub(crate) fn form(&self) -> CallForm {
        self.form
    }

    #[inline]
    pub fn dispatch(&self) -> Dispatch {
        self.dispatch.get()
    }

    /// With the receiver's.
    #[inline(always)]
    pub fn argument_slots(&self) -> u16 {
        self.argument_slots
    }

    #[inline]
    pub fn result_kind(&self) -> Option<Kind> {
        self.result
    }

    /// It is never null. A signal handler may ask.
    pub fn id(&self) -> MethodId {
        MethodId(Address::of(self).0 as u64 | u64::from(self.serial) << MethodId::SERIAL_SHIFT)
    }

    /// For keeping a method in a `long` field. It is never zero.
    #[inline(always)]
    pub fn to_bits(&'static self) -> u64 {
        Address::of(self).0 as u64
    }

    /// # Safety
    /// `bits` must come from [`Method::to_bits`], and the class stay loaded for as long as the result is used.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u64) -> MethodRef {
        // SAFETY: the caller's promise.
        unsafe { &*Address(bits as usize).as_ptr() }
    }

    #[inline]
    pub(super) fn entry_in(&self, receiver: &'static Shape) -> Option<&'static TableEntry> {
        match self.dispatch() {
            Dispatch::Direct | Dispatch::Overflow => None,
            Dispatch::Virtual(index) => receiver.vtable().get(index as usize),
            Dispatch::Interface(index) => receiver.itable_entry(self.class.shape(), index),
        }
    }

    /// What [`Class::select`](super::Class::select) gives, if its answer is in the tables already.
    #[inline]
    pub fn cached_selection(&'static self, receiver: &'static Shape) -> Option<MethodRef> {
        match self.dispatch() {
            Dispatch::Direct => Some(self),
            Dispatch::Overflow => receiver.class().overflow_selection(self),
            _ => self.entry_in(receiver)?.get(),
        }
    }

    /// Whether a call begins in machine code, which may be a library intrinsic.
    #[inline(always)]
    pub fn is_compiled(&self) -> bool {
        self.entry.load(Ordering::Relaxed) != transfer::interpreter_entry().0
    }

    /// The first instruction. A body that cannot be decoded is replaced by one that throws the error.
    #[inline(always)]
    pub fn start(&'static self) -> *const Insn {
        self.start.get().unwrap_or_else(|| self.find_start())
    }

    /// The same in the observed twin.
    pub fn observed_start(&'static self) -> *const Insn {
        self.decode().ok().and_then(Code::twin).map_or_else(|| self.start(), |twin| twin.first())
    }

    /// The body, if it has been decoded.
    #[inline]
    pub fn decoded(&self) -> Option<&'static Code> {
        self.code.get()
    }

    /// Decodes the body. That loads no class and makes no object. The error says what is wrong with it.
    pub fn decode(&'static self) -> Result<&'static Code, (Exception, String)> {
        if let Some(code) = self.code.get() {
            return Ok(code);
        }
        if self.is_gone() {
            return Err((Exception::NoSuchMethod, format!("'{}'", self.linked())));
        }
        let code = self.code.offer(self.keep(code::decode(self, self.version(), Form::Plain)?));
        if !self.is_observed() {
            self.start.set(Some(code.first()));
        }
        if self.form == CallForm::Plain {
            self.class.note(Chore::Decode(self.index), self.class);
        }
        Ok(code)
    }

    /// Gives a body its final address.
    pub(crate) fn keep(&self, code: Code) -> &'static Code {
        let code = self.class.owner().arenas.code(code);
        self.class.owner().arenas.account.note(Uncharged::DecodedCode, code.footprint());
        code.seal();
        if self.class.runtime.verifies_reference_maps
            && let Err(error) = code.check_references()
        {
            panic!("{error}");
        }
        code
    }

    #[cold]
    #[inline(never)]
    fn find_start(&'static self) -> &'static Insn {
        let code = match self.decode() {
            Ok(code) if self.is_observed() => code.twin().unwrap_or(code),
            Ok(code) => code,
            Err(_) => {
                let code = self.class.owner().arenas.code(code::failing(self));
                code.seal();
                code
            }
        };
        self.start.set(Some(code.first()));
        code.first()
    }

    /// Replaces the body of a native method, as `RegisterNatives` does. With `None` it is bound anew.
    pub fn set_native(&self, native: Option<Native>) {
        self.native.set(native.map(|native| self.class.owner().arenas.native(native)));
    }

    /// The body that it has been bound to, if it is or has been native.
    pub fn bound_native(&self) -> Option<&'static Native> {
        self.native.get()
    }

    #[inline]
    pub(crate) fn native(&'static self, t: &Thread) -> JResult<&'static Native> {
        match self.native.get() {
            Some(native) => Ok(native),
            None => Ok(self
                .native
                .offer(self.class.owner().arenas.native(t.library().linkage.bind_native(t, self)?))),
        }
    }

    /// The source line of the instruction at `bci`, if the class file tells.
    pub fn line_number(&self, bci: u16) -> Option<u16> {
        self.current().line_at(bci.into())
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.class, self.name(), self.descriptor)
    }
}

impl fmt::Debug for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
