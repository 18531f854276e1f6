//! The `Class` objects for the types in a descriptor.

use super::OrMalformed;
use bromo_classfile::{FieldType, MethodDescriptor, Mutf8};
use bromo_linker::Primitive;
use bromo_runtime::metadata::loading;
use bromo_runtime::{ClassRef, JResult, Obj, Thread};

/// How the names in a descriptor become classes.
#[derive(Clone, Copy)]
pub enum Types {
    /// They are loaded by this class's loader, and need not be accessible.
    LoadedFor(ClassRef),
    /// They are resolved as if this class's constant pool named them (JVMS 5.4.3.5).
    ResolvedBy(ClassRef),
}

impl Types {
    pub fn named(self, t: &Thread, name: Mutf8) -> JResult<ClassRef> {
        match self {
            Types::LoadedFor(class) => loading::load_class(t, class.loader(), name),
            Types::ResolvedBy(class) => {
                let resolved = loading::with_linker(t, |linker, env| linker.resolve_class(env, class, name))?;
                Ok(t.runtime().class_of(&resolved))
            }
        }
    }

    /// `None` stands for `void`.
    pub fn class(self, t: &Thread, field_type: Option<FieldType>) -> JResult<ClassRef> {
        Ok(t.runtime().primitive(match field_type {
            Some(FieldType::Object(name) | FieldType::Array(name)) => return self.named(t, name),
            Some(FieldType::Boolean) => Primitive::Boolean,
            Some(FieldType::Byte) => Primitive::Byte,
            Some(FieldType::Char) => Primitive::Char,
            Some(FieldType::Short) => Primitive::Short,
            Some(FieldType::Int) => Primitive::Int,
            Some(FieldType::Long) => Primitive::Long,
            Some(FieldType::Float) => Primitive::Float,
            Some(FieldType::Double) => Primitive::Double,
            None => Primitive::Void,
        }))
    }

    /// The `Class` for a field descriptor.
    pub fn of_field<'t>(self, t: &'t Thread, descriptor: Mutf8) -> JResult<Obj<'t>> {
        self.class(t, Some(FieldType::parse(descriptor).or_malformed(t)?))?.mirror(t)
    }

    /// The `Class[]` of the parameters and the `Class` of the result, for a method descriptor.
    pub fn of_method<'t>(self, t: &'t Thread, descriptor: Mutf8) -> JResult<(Obj<'t>, Obj<'t>)> {
        let descriptor = MethodDescriptor::parse(descriptor).or_malformed(t)?;
        let parameters =
            crate::bind::known::class::CLASS.array_of(t, descriptor.parameters(), |t, &parameter| {
                self.class(t, Some(parameter))?.mirror(t)
            })?;
        Ok((parameters, self.class(t, descriptor.return_type())?.mirror(t)?))
    }
}
