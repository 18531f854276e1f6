//! Resolution of symbolic references (§5.4.3). Nothing is cached here: that is the caller's business.

use std::sync::Arc;

use bromo_classfile::{FieldType, MemberKind, MethodDescriptor, Mutf8};

use crate::describe::{self, dotted};
use crate::error::{bail, error};
use crate::facts::Facts;
use crate::text::Signature;
use crate::{Class, Field, LinkError, Linker, Loader, LoaderId, MemberName, Method, Role, lookup};

/// The class file version of the release from which a `NoSuchFieldError` says more than the field's name.
const JAVA_21: u16 = 65;

/// Resolution.
///
/// `from` is the class whose constant pool holds the reference. Where it is optional, `None` skips access
/// control and loader constraints, as JNI needs. `class` is the class that the reference names, already
/// resolved. Strings are in modified UTF-8, so an ASCII `&str` will do.
impl Linker {
    /// Class and interface resolution (§5.4.3.1), of array classes too.
    pub fn resolve_class<L: Loader + ?Sized>(
        &self,
        env: &mut L,
        from: &Class,
        name: impl AsRef<[u8]>,
    ) -> Result<Arc<Class>, L::Error> {
        let name = Mutf8::new(name.as_ref());
        if from.is_hidden && name == from.name_in_pool() {
            return Ok(from.to_arc());
        }
        let class = self.load_for(env, Role::Caller, from, name)?;
        self.check_class_access(from, &class)?;
        Ok(class)
    }

    /// Field resolution (§5.4.3.2).
    pub fn resolve_field<'c, L: Loader + ?Sized>(
        &self,
        env: &mut L,
        from: Option<&Class>,
        class: &'c Class,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> Result<Field<'c>, L::Error> {
        let signature = Signature::new(Mutf8::new(name.as_ref()), Mutf8::new(descriptor.as_ref()));
        let Some(field) = lookup::field(class, signature) else {
            let message = match FieldType::parse(signature.descriptor) {
                Ok(ty) if self.settings().max_version >= JAVA_21 => {
                    format!(
                        "Class {class} does not have member field '{} {}'",
                        ty.java_name(),
                        signature.name
                    )
                }
                _ => signature.name.to_string(),
            };
            bail!(NoSuchField for sought(from, class, signature), "{message}")
        };
        if let Some(from) = from {
            self.check_field_access(env, from, class, field)?;
            self.constrain_field(from, field)?;
        }
        Ok(field)
    }

    /// Method resolution (§5.4.3.3), for a `CONSTANT_Methodref`.
    ///
    /// A [signature polymorphic](Method::is_signature_polymorphic) method is found with any descriptor. The
    /// classes in that descriptor are left for the caller to resolve.
    pub fn resolve_method<'c, L: Loader + ?Sized>(
        &self,
        env: &mut L,
        from: Option<&Class>,
        class: &'c Class,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> Result<Method<'c>, L::Error> {
        let signature = Signature::new(Mutf8::new(name.as_ref()), Mutf8::new(descriptor.as_ref()));
        if class.is_interface() {
            let facts = sought(from, class, signature);
            bail!(IncompatibleClassChange for facts, "Found interface {class}, but class was expected");
        }
        self.finish_method(env, from, class, signature)
    }

    /// Interface method resolution (§5.4.3.4), for a `CONSTANT_InterfaceMethodref`. The result may be a public
    /// method of `Object`.
    pub fn resolve_interface_method<'c, L: Loader + ?Sized>(
        &self,
        env: &mut L,
        from: Option<&Class>,
        class: &'c Class,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> Result<Method<'c>, L::Error> {
        let signature = Signature::new(Mutf8::new(name.as_ref()), Mutf8::new(descriptor.as_ref()));
        if !class.is_interface() {
            let facts = sought(from, class, signature);
            bail!(IncompatibleClassChange for facts, "Found class {class}, but interface was expected");
        }
        self.finish_method(env, from, class, signature)
    }

    /// Resolves a method of the `kind` of reference that a constant pool has: an interface method for
    /// [`MemberKind::InterfaceMethod`], and otherwise a method.
    pub fn resolve_method_ref<'c, L: Loader + ?Sized>(
        &self,
        env: &mut L,
        from: Option<&Class>,
        class: &'c Class,
        reference: &bromo_classfile::MemberRef<'_>,
    ) -> Result<Method<'c>, L::Error> {
        if reference.kind == MemberKind::InterfaceMethod {
            self.resolve_interface_method(env, from, class, reference.name, reference.descriptor)
        } else {
            self.resolve_method(env, from, class, reference.name, reference.descriptor)
        }
    }

    /// The steps that both kinds of method resolution end with.
    fn finish_method<'c, L: Loader + ?Sized>(
        &self,
        env: &mut L,
        from: Option<&Class>,
        class: &'c Class,
        signature: Signature<'_>,
    ) -> Result<Method<'c>, L::Error> {
        let Some(method) = lookup::method(class, signature) else {
            let method = describe::method(Some(class), signature.name, signature.descriptor);
            bail!(NoSuchMethod for sought(from, class, signature), "'{method}'");
        };
        if let Some(from) = from {
            self.check_method_access(env, from, class, method)?;
            self.constrain_method(from, class, method)?;
        }
        Ok(method)
    }

    fn constrain_field(&self, from: &Class, field: Field<'_>) -> Result<(), LinkError> {
        let owner = field.class;
        let Some(name) =
            self.constrain(FieldType::parse(field.descriptor()).ok(), [from.loader, owner.loader])
        else {
            return Ok(());
        };
        Err(error!(
            Linkage for self.with_namesakes(Facts::field(Some(from), field), name),
            "loader constraint violation: when resolving field \"{}\" of type {name}, the class loader {} of the \
             current class, {from}, and the class loader {} for the field's defining {}, {owner}, have different \
             Class objects for type {name} ({})",
            field.name(),
            self.describe_loader(from.loader),
            self.describe_loader(owner.loader),
            owner.sort(),
            self.describe_both_loaders(from, owner),
            name = dotted(if field.descriptor().as_bytes().starts_with(b"[") {
                field.descriptor()
            } else {
                name
            }),
        ))
    }

    fn constrain_method(&self, from: &Class, class: &Class, method: Method<'_>) -> Result<(), LinkError> {
        let owner = method.class;
        let Some(name) = self.constrain_signature(method, [from.loader, owner.loader]) else { return Ok(()) };
        Err(error!(
            Linkage for self.with_namesakes(Facts::method(Some(from), method), name),
            "loader constraint violation: when resolving {} '{}' the class loader {} of the current class, {}, and \
             the class loader {} for the method's defining class, {}, have different Class objects for the type \
             {name} used in the signature ({})",
            if class.is_interface() { "interface method" } else { "method" },
            describe::method(Some(class), method.name(), method.descriptor()),
            self.describe_loader(from.loader),
            from.name(),
            self.describe_loader(owner.loader),
            owner.name(),
            self.describe_both_loaders(from, owner),
        ))
    }

    /// Adds the classes that the loaders of the parties know as `name`.
    pub(crate) fn with_namesakes(&self, facts: Facts, name: Mutf8<'_>) -> Facts {
        let known = facts.parties.iter().filter_map(|party| self.find_loaded(party.loader, name));
        let known: Vec<_> = known.collect();
        facts.with(Role::Namesake, known.iter().map(|class| &**class))
    }

    pub(crate) fn describe_both_loaders(&self, first: &Class, second: &Class) -> String {
        [first, second].map(|class| self.describe_class_and_parent_loader(class)).join("; ")
    }

    /// [`constrain`](Self::constrain) for each type in `method`'s descriptor.
    pub(crate) fn constrain_signature<'c>(
        &self,
        method: Method<'c>,
        loaders: [LoaderId; 2],
    ) -> Option<Mutf8<'c>> {
        if loaders[0] == loaders[1] {
            return None;
        }
        let descriptor = MethodDescriptor::parse(method.descriptor()).ok()?;
        self.constrain(descriptor.parameters().iter().copied().chain(descriptor.return_type()), loaders)
    }

    /// Imposes that both loaders agree on each of `types` (§5.3.4). Returns the first name on which they cannot.
    fn constrain<'a>(
        &self,
        types: impl IntoIterator<Item = FieldType<'a>>,
        loaders: [LoaderId; 2],
    ) -> Option<Mutf8<'a>> {
        if loaders[0] == loaders[1] {
            return None;
        }
        let mut names = types.into_iter().filter_map(|field_type| field_type.element().class_name());
        names.find(|name| !self.registry.write().constrain(name.as_bytes(), loaders))
    }
}

fn sought(from: Option<&Class>, class: &Class, signature: Signature<'_>) -> Facts {
    Facts::reference(from, class).about(MemberName::new(class.name(), signature.name, signature.descriptor))
}
