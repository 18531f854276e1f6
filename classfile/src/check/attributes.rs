//! The constraints on attributes (JVMS 4.7), other than `Code`'s.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Checker, Syntax, flags, locate, require};
use crate::attribute::*;
use crate::model::Place;
use crate::{
    Attribute, ClassFlags, ClassIndex, Constant, ErrorKind, FieldType, Kind, Mutf8, RawAttribute,
    RawAttributes, Result,
};

/// How many attributes of one kind an owner may have.
#[derive(PartialEq)]
pub(super) enum Allowed {
    One,
    Many,
}

impl<'a> Checker<'a> {
    /// Gives each attribute that has a meaning here to `check`, and lists the kinds that may occur only once.
    pub(super) fn attributes(
        &self,
        attributes: RawAttributes<'a>,
        place: Place,
        mut check: impl FnMut(&'static str, RawAttribute<'a>) -> Result<Allowed>,
    ) -> Result<SmallVec<[&'static str; 8]>> {
        let mut found = SmallVec::new();
        for raw in attributes {
            let Some((kind, since)) = Attribute::recognise(raw.name, place) else { continue };
            if self.major < first_checked(kind, since) {
                continue;
            }
            let mut check_one = || {
                if check(kind, raw)? == Allowed::One {
                    require!(!found.contains(&kind), "multiple {kind} attributes");
                    found.push(kind);
                }
                Ok(())
            };
            locate(check_one(), kind, raw.offset())?;
        }
        Ok(found)
    }

    /// Checks an attribute whose rules do not depend on its owner.
    pub(super) fn shared_attribute(&self, kind: &str, raw: RawAttribute<'a>) -> Result<Allowed> {
        match kind {
            "Synthetic" => return raw.decode().map(|Synthetic| Allowed::Many),
            "Deprecated" => return raw.decode().map(|Deprecated| Allowed::Many),
            "Exceptions" => self.classes(raw.decode::<Exceptions>()?.0),
            "Signature" => self.pool.utf8(raw.decode::<Signature>()?.0).map(drop),
            "MethodParameters" => raw.decode::<MethodParameters>().map(drop),
            // Annotations are for reflection to judge, and a source debug extension may be anything.
            _ => Ok(()),
        }?;
        Ok(Allowed::One)
    }

    pub(super) fn classes(&self, classes: impl IntoIterator<Item = ClassIndex>) -> Result<()> {
        classes.into_iter().try_for_each(|class| self.pool.class_name(class).map(drop))
    }

    pub(super) fn constant_value(&self, raw: RawAttribute<'a>, descriptor: Mutf8) -> Result<Allowed> {
        let constant = self.pool.get(raw.decode::<ConstantValue>()?.0)?;
        let suits = match (constant, FieldType::parse(descriptor)?.kind()) {
            (Constant::Integer(_), Kind::Int)
            | (Constant::Long(_), Kind::Long)
            | (Constant::Float(_), Kind::Float)
            | (Constant::Double(_), Kind::Double) => true,
            (Constant::String(_), _) => descriptor == "Ljava/lang/String;",
            _ => false,
        };
        require!(suits, "a field of type {descriptor} has the initial value {constant:?}");
        Ok(Allowed::One)
    }

    pub(super) fn class_attributes(&self) -> Result<()> {
        let mut bootstrap_methods = 0;
        let found = self.attributes(self.class.attributes(self.pool.file), Place::Class, |kind, raw| {
            match kind {
                "SourceFile" => self.pool.utf8(raw.decode::<SourceFile>()?.0).map(drop),
                "InnerClasses" => self.inner_classes(raw),
                "EnclosingMethod" => {
                    let EnclosingMethod { class, method } = raw.decode()?;
                    method.map(|method| self.pool.name_and_type(method)).transpose()?;
                    self.classes([class])
                }
                "BootstrapMethods" => self.bootstrap_methods(raw).map(|count| bootstrap_methods = count),
                "NestHost" => self.classes([raw.decode::<NestHost>()?.0]),
                "NestMembers" => self.classes(raw.decode::<NestMembers>()?.0),
                "PermittedSubclasses" => {
                    require!(!self.class.flags.is_final(), "a final class has permitted subclasses");
                    self.classes(raw.decode::<PermittedSubclasses>()?.0)
                }
                "Record" => raw
                    .decode::<RawRecord>()?
                    .0
                    .into_iter()
                    .try_for_each(|component| self.component(component)),
                "Module" | "ModulePackages" | "ModuleMainClass" if !self.is_module() => {
                    return Ok(Allowed::Many);
                }
                "Module" => self.module(&raw.decode()?),
                "ModulePackages" => raw
                    .decode::<ModulePackages>()?
                    .0
                    .iter()
                    .try_for_each(|package| self.pool.package_name(package).map(drop)),
                "ModuleMainClass" => self.classes([raw.decode::<ModuleMainClass>()?.0]),
                _ => return self.shared_attribute(kind, raw),
            }?;
            Ok(Allowed::One)
        })?;
        let has = |kind| found.contains(&kind);
        require!(!has("NestHost") || !has("NestMembers"), "conflicting NestHost and NestMembers attributes");
        require!(has("Module") || !self.is_module(), "a module has no Module attribute");
        for (index, bootstrap_method) in self.pool.dynamics() {
            let exists = usize::from(bootstrap_method) < bootstrap_methods;
            require!(exists, "constant {index} needs bootstrap method {bootstrap_method}, which is missing");
        }
        Ok(())
    }

    fn inner_classes(&self, raw: RawAttribute<'a>) -> Result<()> {
        let InnerClasses(entries) = match raw.decode() {
            Err(error) if self.major < 49 && *error.kind() == ErrorKind::TrailingBytes => raw.decode_start(),
            other => other,
        }?;
        let mut seen = FxHashSet::default();
        for entry in entries {
            let name = self.pool.class_name(entry.inner_class)?;
            entry.outer_class.map(|outer| self.plain_class(outer)).transpose()?;
            entry.name.map(|name| self.pool.utf8(name)).transpose()?;
            require!(entry.outer_class != Some(entry.inner_class), "{name} is its own outer class");
            let flags = ClassFlags(entry.flags.0);
            let is_legal =
                flags::is_legal_class(flags, self.major) && !(self.major >= 53 && flags.is_module());
            require!(is_legal, "nested class {name} has illegal modifiers {:?}", entry.flags);
            require!(self.major < 49 || seen.insert(entry), "duplicate entry for nested class {name}");
        }
        Ok(())
    }

    fn bootstrap_methods(&self, raw: RawAttribute<'a>) -> Result<usize> {
        use Constant::*;
        let BootstrapMethods(entries) = raw.decode()?;
        for entry in &entries {
            self.pool.method_handle(entry.method)?;
            for index in &entry.arguments {
                let is_loadable = matches!(
                    self.pool.get(index)?,
                    Integer(_)
                        | Float(_)
                        | Long(_)
                        | Double(_)
                        | Class(_)
                        | String(_)
                        | MethodHandle { .. }
                        | MethodType(_)
                        | Dynamic { .. }
                );
                require!(is_loadable, "bootstrap argument {index} is not a loadable constant");
            }
        }
        Ok(entries.len())
    }

    fn component(&self, component: RecordComponent<RawAttributes<'a>>) -> Result<()> {
        self.text(component.name, Syntax::FieldName)?;
        self.text(component.descriptor, Syntax::FieldDescriptor)?;
        self.attributes(component.attributes, Place::Component, |kind, raw| self.shared_attribute(kind, raw))
            .map(drop)
    }

    fn module(&self, module: &Module) -> Result<()> {
        let pool = self.pool;
        let requires = module.requires.iter().map(|requires| (requires.module, requires.version));
        for (name, version) in requires.chain([(module.name, module.version)]) {
            pool.module_name(name)?;
            version.map(|version| pool.utf8(version)).transpose()?;
        }
        for exports in module.exports.iter().chain(&module.opens) {
            pool.package_name(exports.package)?;
            exports.to.iter().try_for_each(|to| pool.module_name(to).map(drop))?;
        }
        self.classes(&module.uses)?;
        module
            .provides
            .iter()
            .try_for_each(|provides| self.classes(provides.with.iter().chain([provides.service])))
    }
}

/// The first version in which HotSpot looks at an attribute, which for a few is before the one that defines it.
fn first_checked(kind: &str, since: u16) -> u16 {
    match kind {
        "MethodParameters" | "SourceDebugExtension" => 45,
        "RuntimeVisibleTypeAnnotations" | "RuntimeInvisibleTypeAnnotations" => 49,
        _ => since,
    }
}
