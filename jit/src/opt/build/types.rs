//! What descriptors say about values. No class is loaded for this.

use bromo_classfile::FieldType;
use bromo_runtime::{ClassRef, FieldRef, Width};

use super::Builder;
use crate::code::sites::ShapeRef;
use crate::opt::op::{Access, Alias};
use crate::opt::stamp::Stamp;

/// Verification lets any object pass for an interface.
pub fn trusted(class: ClassRef) -> Option<ShapeRef> {
    (!class.element().is_interface()).then(|| ShapeRef(class.shape()))
}

impl Builder<'_, '_> {
    /// What a result or a field of a type that `user` names can hold.
    pub(super) fn declared(&self, user: ClassRef, declared: FieldType) -> Stamp {
        match declared {
            FieldType::Object(_) | FieldType::Array(_) => {
                Stamp::declared(self.class_named(user, declared).and_then(trusted))
            }
            _ => Stamp::of_width(Width::of(declared)),
        }
    }

    fn class_named(&self, user: ClassRef, name: FieldType) -> Option<ClassRef> {
        let runtime = self.r.t.runtime();
        match name {
            FieldType::Array(array) if array.as_bytes().len() == 2 => {
                let primitive = bromo_linker::Primitive::from_descriptor(array.as_bytes()[1])?;
                runtime.primitive(primitive).existing_array_class()
            }
            FieldType::Array(_) => self.class_named(user, name.component()?)?.existing_array_class(),
            FieldType::Object(name) => {
                let mut found = runtime.linker().find_loaded(user.loader().id(), name.as_bytes());
                // Only the boot loader defines a class of the package `java.lang`.
                let is_core =
                    name.as_bytes().strip_prefix(b"java/lang/").is_some_and(|rest| !rest.contains(&b'/'));
                if found.is_none() && is_core {
                    found = runtime.linker().find_loaded(runtime.boot_loader().id(), name.as_bytes());
                }
                found.filter(|class| class.is_linked()).map(|class| runtime.class_of(&class))
            }
            _ => None,
        }
    }

    pub(super) fn access_to(&mut self, field: FieldRef) -> Option<Access> {
        let holder = ShapeRef(field.class().shape());
        let offset = field.offset().0 as i32;
        let alias = if field.flags().is_static() {
            Alias::Static(holder, offset)
        } else {
            Alias::Field(holder, offset)
        };
        if !self.fields.contains_key(&alias) {
            let declared = FieldType::parse(field.descriptor()).ok()?;
            let access = Access {
                alias,
                width: Width::of(declared),
                offset,
                trust: self.r.t.library().hints.trust(self.r.t, field),
                declared: self.declared(field.class(), declared).shape,
                dimensions: declared.dimensions() as u8,
            };
            self.fields.insert(alias, access);
        }
        Some(self.fields[&alias])
    }
}
