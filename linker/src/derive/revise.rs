//! A new version of a class, for agents that redefine one while it runs.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bromo_classfile::attribute::RawRecord;

use super::{Definition, add_fields, add_methods, malformed};
use crate::source::ClassBytes;
use crate::{Class, LinkError, Linker};

/// Why a class file cannot be a new version of a class. Only code and most attributes may change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum RevisionError {
    /// The class file is malformed, too new, or has another name.
    Invalid(LinkError),
    /// The class is an array class, a primitive type or hidden.
    Unmodifiable,
    /// The superclass or the interfaces differ.
    SupertypesChanged,
    /// The flags of the class differ.
    FlagsChanged,
    /// The nest, the record components or the permitted subclasses differ.
    AttributeChanged,
    /// The fields, their order or their flags differ.
    FieldsChanged,
    /// There is a method that the class does not have.
    MethodAdded,
    /// A method of the class is missing.
    MethodRemoved,
    /// The flags of a method differ.
    MethodFlagsChanged,
}

impl Linker {
    /// A version of `class` with another class file. It equals `class`, and has the same layout and the same
    /// member indices, but no dictionary has it. It is verified when it is [linked](Self::link).
    pub fn revise(&self, class: &Class, bytes: impl Into<ClassBytes>) -> Result<Arc<Class>, RevisionError> {
        use RevisionError::*;
        if class.bytes().is_none() || class.is_hidden {
            return Err(Unmodifiable);
        }
        let definition = Definition {
            name: Some(class.name()),
            origin: class.origin.clone(),
            ..Definition::new(class.loader, bytes)
        };
        let mut new = self.parse(definition).map_err(Invalid)?;
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        require(supertype_names(&new).eq(supertype_names(class)), SupertypesChanged)?;
        require(new.flags == class.flags, FlagsChanged)?;
        require(fixed_attributes(&new) == fixed_attributes(class), AttributeChanged)?;

        if let Some(parent) = &class.super_class {
            new.set_supertypes(parent.clone(), class.interfaces.to_vec());
        }
        let injected: Vec<_> = class.fields().filter(|field| field.is_injected()).collect();
        let injected: Vec<_> = injected
            .iter()
            .map(|field| (field.name().to_str_lossy(), field.descriptor().to_str_lossy()))
            .collect();
        let injected: Vec<_> = injected.iter().map(|(name, descriptor)| (&**name, &**descriptor)).collect();
        add_fields(&mut new, &injected).map_err(Invalid)?;
        let [ours, theirs] = [&new, class]
            .map(|class| class.fields().map(|field| (field.name(), field.descriptor(), field.flags())));
        require(ours.eq(theirs), FieldsChanged)?;

        let mut methods = std::mem::take(&mut new.text.outline.methods);
        let index_of = |method: &bromo_classfile::MethodOutline| {
            let [name, descriptor] =
                [method.name, method.descriptor].map(|index| new.pool().utf8(index).ok());
            Some(class.find_method(name?, descriptor?)?.index())
        };
        require(methods.iter().all(|method| index_of(method).is_some()), MethodAdded)?;
        require(methods.len() == class.methods().len(), MethodRemoved)?;
        methods.sort_by_cached_key(index_of);
        new.text.outline.methods = methods;
        add_methods(&mut new).map_err(|error| Invalid(malformed(&error, Some(class.name()))))?;
        require(
            new.methods().zip(class.methods()).all(|(ours, theirs)| ours.flags() == theirs.flags()),
            MethodFlagsChanged,
        )?;

        // An agent's bytes are checked even where the first version was trusted.
        Ok(Arc::new_cyclic(|this| Class {
            this: this.clone(),
            id: class.id,
            module: class.module,
            skips_access_checks: class.skips_access_checks,
            is_linked: AtomicBool::new(false),
            ..new
        }))
    }
}

fn supertype_names(class: &Class) -> impl Iterator<Item = Option<bromo_classfile::Mutf8<'_>>> {
    let outline = &class.text.outline;
    outline.super_class.iter().chain(&outline.interfaces).map(|&index| class.pool().class_name(index).ok())
}

/// The attributes that the linker or the program may already have relied on. Only a record's order matters.
fn fixed_attributes(class: &Class) -> [Vec<bromo_classfile::Mutf8<'_>>; 4] {
    let record = class.attributes().get::<RawRecord>().ok().flatten();
    let components = record
        .iter()
        .flat_map(|record| &record.0)
        .flat_map(|component| [component.name, component.descriptor]);
    let mut names = [
        components.filter_map(|index| class.pool().utf8(index).ok()).collect(),
        class.nest_host_name().into_iter().collect(),
        class.nest_member_names().collect(),
        class.permitted_subclass_names().into_iter().flatten().collect::<Vec<_>>(),
    ];
    for names in &mut names[1..] {
        names.sort();
    }
    names
}
