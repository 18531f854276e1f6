//! Linking and initialising a class (JVMS 5.4 and 5.5).

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use bromo_classfile::FieldType;
use bromo_classfile::attribute::ConstantValue;

use super::{Class, ClassRef, FieldRef, Owned};
use crate::memory::Address;
use crate::metadata::loading;
use crate::stack::upcall;
use crate::{Exception, JResult, Obj, Thread, Value, Width, throw};

const NOT_BEGUN: usize = 0;
const DONE: usize = 1;
const FAILED: usize = 2;

#[derive(Default)]
pub struct Initialization {
    /// One of the constants, or the address of the thread that is initialising the class.
    state: AtomicUsize,
    /// Likewise, for telling the class library that the class is prepared. A debugger sets its breakpoints then.
    announcement: AtomicUsize,
    failure: OnceLock<Owned>,
}

impl Class {
    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.first().initialization.state.load(Ordering::Acquire) == DONE
    }

    /// Whether its initialisation has failed.
    pub fn is_erroneous(&self) -> bool {
        self.first().initialization.state.load(Ordering::Acquire) == FAILED
    }

    /// Verifies and prepares this class and its supertypes.
    pub fn link(&'static self, t: &Thread) -> JResult<()> {
        if self.first().initialization.announcement.load(Ordering::Acquire) == NOT_BEGUN {
            self.first().link_slowly(t)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn link_slowly(&'static self, t: &Thread) -> JResult<()> {
        if !self.is_linked() {
            for supertype in self.super_class().into_iter().chain(self.interfaces()) {
                supertype.link(t)?;
            }
            loading::with_linker(t, |linker, env| linker.link(env, self))?;
        }
        let (classes, announcement) = (&self.runtime.classes, &self.initialization.announcement);
        if announcement
            .compare_exchange(NOT_BEGUN, Address::of(t).0, Ordering::AcqRel, Ordering::Acquire)
            .is_ok()
        {
            if self.bytes().is_some() {
                t.library().classes.has_prepared(t, self);
            }
            let _guard = classes.initialization.lock();
            announcement.store(DONE, Ordering::Release);
            classes.initialized.notify_all();
        }
        Ok(())
    }

    /// Returns once the class is initialised, or is being initialised by this very thread.
    #[inline]
    pub fn initialize(&'static self, t: &Thread) -> JResult<()> {
        let state = self.first().initialization.state.load(Ordering::Acquire);
        if state == DONE || state == Address::of(t).0 {
            Ok(())
        } else {
            t.scope(|t| self.first().initialize_slowly(t))
        }
    }

    #[cold]
    fn initialize_slowly(&'static self, t: &Thread) -> JResult<()> {
        if t.native_stack_overflows() {
            return Err(throw::stack_overflow(t));
        }
        self.link(t)?;
        self.mirror(t)?;
        if let Some(invalidation) = self.runtime.invalidation() {
            invalidation.admit(t, self);
        }
        let (classes, state, us) = (&self.runtime.classes, &self.initialization.state, Address::of(t).0);

        // Steps 1 to 6: wait for another thread, or take the class.
        let found = t.suspendable(|| {
            let mut guard = classes.initialization.lock();
            let announcement = &self.initialization.announcement;
            classes
                .initialized
                .wait_while(&mut guard, |()| ![DONE, us].contains(&announcement.load(Ordering::Acquire)));
            loop {
                match state.compare_exchange(NOT_BEGUN, us, Ordering::Acquire, Ordering::Acquire) {
                    Ok(found) | Err(found @ (DONE | FAILED)) => return found,
                    Err(_) => classes.initialized.wait(&mut guard),
                }
            }
        });
        match found {
            DONE => return Ok(()),
            FAILED => {
                let message = format!("Could not initialize class {self}");
                let cause = self.initialization.failure.get().map(|cause| cause.get(t));
                return Err(throw::named(t, Exception::NoClassDefFound.class_name(), Some(&message), cause));
            }
            _ => {}
        }

        let prepared = self.set_constant_fields(t).and_then(|()| self.initialize_supertypes(t));
        let from_initializer = prepared.is_ok();
        let prepared = prepared.and_then(|()| t.library().classes.will_initialize(t, self));
        let outcome = prepared.and_then(|()| match self.initializer() {
            Some(initializer) => upcall::call(t, self.method_at(initializer.index()), &[]).map(drop),
            None => Ok(()),
        });
        let exception = outcome.err().and_then(|_| t.take_exception());
        if let Some(exception) = exception {
            match t.library().throwables.describe_failed_initializer(t, exception) {
                Ok(cause) => _ = self.initialization.failure.set(self.owner().keep(t, cause)),
                Err(_) => drop(t.take_exception()),
            }
        }
        {
            let _guard = classes.initialization.lock();
            state.store(if exception.is_none() { DONE } else { FAILED }, Ordering::Release);
            classes.initialized.notify_all();
        }
        match exception {
            None => {
                t.library().classes.has_initialized(t, self);
                Ok(())
            }
            // Step 11.
            Some(exception)
                if from_initializer && !exception.class().extends_boot_class("java/lang/Error") =>
            {
                Err(throw::named(t, Exception::ExceptionInInitializer.class_name(), None, Some(exception)))
            }
            Some(exception) => Err(t.throw(exception)),
        }
    }

    /// Step 7.
    fn initialize_supertypes(&'static self, t: &Thread) -> JResult<()> {
        // An interface can be reached on very many paths.
        fn with_defaults(t: &Thread, class: ClassRef, seen: &mut Vec<ClassRef>) -> JResult<()> {
            for interface in class.interfaces() {
                if !seen.contains(&interface) {
                    seen.push(interface);
                    with_defaults(t, interface, seen)?;
                    if interface.declares_default_methods() {
                        interface.initialize(t)?;
                    }
                }
            }
            Ok(())
        }
        if self.is_interface() {
            return Ok(());
        }
        self.super_class().map_or(Ok(()), |parent| parent.initialize(t))?;
        let is_due = |interface: &bromo_linker::Class| {
            interface.declares_default_methods() && !self.runtime.class_of(interface).is_initialized()
        };
        if self.all_interfaces().iter().any(|interface| is_due(interface)) {
            with_defaults(t, self, &mut Vec::new())
        } else {
            Ok(())
        }
    }

    /// Step 6: the static fields that have a `ConstantValue`.
    fn set_constant_fields(&'static self, t: &Thread) -> JResult<()> {
        let mirror = self.mirror(t)?;
        for index in self.fields().filter(|field| field.flags().is_static()).map(|field| field.index()) {
            // A redefinition changes no field's value, and has set those that it has added.
            let field = self.field(index);
            if std::ptr::eq(field.class(), &**self) {
                self.set_constant_field(t, FieldRef::new(self, field), mirror)?;
            }
        }
        Ok(())
    }

    /// `field` must be as this version has it.
    pub(super) fn set_constant_field(&'static self, t: &Thread, field: FieldRef, holder: Obj) -> JResult<()> {
        let constant =
            field.attributes().get::<ConstantValue>().map_err(|error| throw::malformed(t, error))?;
        let Some(ConstantValue(index)) = constant else { return Ok(()) };
        let field_type = FieldType::parse(field.descriptor()).map_err(|error| throw::malformed(t, error))?;
        let offset = field.offset();
        match (Width::of(field_type), self.resolve_constant(t, index)?) {
            (Width::Byte, Value::Int(value)) if field_type == FieldType::Boolean => {
                holder.set(offset, value as u8 & 1)
            }
            (Width::Byte, Value::Int(value)) => holder.set(offset, value as u8),
            (Width::Char | Width::Short, Value::Int(value)) => holder.set(offset, value as u16),
            (Width::Word, value @ (Value::Int(_) | Value::Float(_))) => {
                holder.set(offset, value.bits_unchecked() as u32)
            }
            (Width::Wide, value @ (Value::Long(_) | Value::Double(_))) => {
                holder.set(offset, value.bits_unchecked())
            }
            (Width::Reference, Value::Ref(value)) => holder.set_ref(t, offset, value),
            _ => {
                return Err(throw::new(
                    t,
                    Exception::ClassFormat,
                    format!("Inconsistent constant value type in class file {self}"),
                ));
            }
        }
        Ok(())
    }
}
