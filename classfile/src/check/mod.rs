//! Format checking (JVMS 4.8).

mod attributes;
mod code;
mod flags;
mod names;
mod pool;

use std::cell::Cell;

use rustc_hash::FxHashSet;

use crate::model::Place;
use crate::{
    ClassFile, ClassIndex, ErrorKind, FieldOutline, MemberOutline, MethodDescriptor, MethodOutline, Mutf8,
    Outline, Pool, Result, Utf8Index, Version,
};
use names::Syntax;

/// Fails with a formatted reason unless the condition holds.
macro_rules! require {
    ($condition:expr, $($reason:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::ErrorKind::Invalid(format!($($reason)+)).into()),
        }
    };
}
use require;

const OBJECT: &str = "java/lang/Object";

impl Outline {
    /// Checks the format (JVMS 4.8) of the `bytes` that were parsed, and reports the first violation.
    ///
    /// This covers the version (45 to 69), constants, names, descriptors, flags, duplicates, the attributes that a
    /// virtual machine reads, and trailing bytes. Instructions and stack maps are left to a verifier, and
    /// annotations to reflection. What HotSpot forgives, above all in old versions, is accepted. So is a
    /// well-formed `module-info`, which a virtual machine must still refuse to load.
    pub fn check_format(&self, bytes: &[u8]) -> Result<()> {
        let Version { major, minor } = self.version;
        if !(45..=69).contains(&major) || (major >= 56 && minor != 0 && !self.version.is_preview()) {
            return Err(crate::Error::from(ErrorKind::UnsupportedVersion(self.version)).at(4));
        }
        let pool = self.pool(bytes);
        Checker { class: self, pool, major, known_syntax: vec![Cell::new(0); pool.count().into()] }.class()
    }
}

impl ClassFile<'_> {
    /// Checks the format of the class as it would be written. See [`Outline::check_format`].
    pub fn check_format(&self) -> Result<()> {
        let bytes = self.to_bytes()?;
        Outline::parse(&bytes)?.check_format(&bytes)
    }
}

struct Checker<'a> {
    class: &'a Outline,
    pool: Pool<'a>,
    major: u16,
    /// For each `Utf8`, the set of [`Syntax`]es that it has passed, since most are used many times.
    known_syntax: Vec<Cell<u8>>,
}

/// Gives a place to an error that has none.
fn locate<T>(result: Result<T>, context: &'static str, offset: usize) -> Result<T> {
    result.map_err(|error| error.at(offset).within(context))
}

impl<'a> Checker<'a> {
    fn class(&self) -> Result<()> {
        self.constants()?;
        locate(self.header(), "the class's header", self.class.header_offset())?;
        self.members(&self.class.fields, "a field", |field| self.field(field))?;
        self.members(&self.class.methods, "a method", |method| self.method(method))?;
        let range = self.class.attribute_range();
        locate(self.class_attributes(), "the class's attributes", range.start - 2)?;
        if range.end == self.pool.file.len() {
            Ok(())
        } else {
            locate(Err(ErrorKind::TrailingBytes.into()), "the class", range.end)
        }
    }

    fn is_module(&self) -> bool {
        self.major >= 53 && self.class.flags.is_module()
    }

    /// The name of a class that is not an array.
    fn plain_class(&self, index: ClassIndex) -> Result<Mutf8<'a>> {
        let name = self.pool.class_name(index)?;
        require!(!name.as_bytes().starts_with(b"["), "{name:?} is an array, where a class is needed");
        Ok(name)
    }

    fn header(&self) -> Result<()> {
        let class = self.class;
        let name = self.plain_class(class.this_class)?;
        if self.is_module() {
            require!(
                class.flags & crate::ClassFlags::ALL == crate::ClassFlags::MODULE,
                "illegal module flags {:?}",
                class.flags
            );
            require!(name == "module-info", "a module is declared by {name:?}, not module-info");
            let members = class.interfaces.len() + class.fields.len() + class.methods.len();
            require!(class.super_class.is_none() && members == 0, "a module has supertypes or members");
            return Ok(());
        }
        require!(flags::is_legal_class(class.flags, self.major), "illegal class modifiers {:?}", class.flags);
        match class.super_class.map(|index| self.plain_class(index)).transpose()? {
            None => require!(name == OBJECT && class.interfaces.is_empty(), "{name} has no superclass"),
            Some(parent) => require!(
                !class.flags.is_interface() || parent == OBJECT,
                "the superclass of interface {name} is not {OBJECT}"
            ),
        }
        let mut seen = FxHashSet::default();
        for &interface in &class.interfaces {
            let interface = self.plain_class(interface)?;
            require!(seen.insert(interface), "duplicate interface {interface}");
        }
        Ok(())
    }

    fn members<F>(
        &self,
        members: &[MemberOutline<F>],
        context: &'static str,
        check: impl Fn(&MemberOutline<F>) -> Result<()>,
    ) -> Result<()> {
        let mut seen = FxHashSet::with_capacity_and_hasher(members.len(), Default::default());
        let mut is_new = |name: Utf8Index, descriptor: Utf8Index| {
            let (name, descriptor) = (self.pool.utf8(name)?, self.pool.utf8(descriptor)?);
            require!(seen.insert((name, descriptor)), "duplicate member {name} with descriptor {descriptor}");
            Ok(())
        };
        members.iter().try_for_each(|member| {
            locate(
                check(member).and_then(|()| is_new(member.name, member.descriptor)),
                context,
                member.offset(),
            )
        })
    }

    fn field(&self, field: &FieldOutline) -> Result<()> {
        let name = self.text(field.name, Syntax::FieldName)?;
        let descriptor = self.text(field.descriptor, Syntax::FieldDescriptor)?;
        let is_legal = flags::is_legal_field(field.flags, self.class.flags, self.major);
        require!(is_legal, "field {name} has illegal modifiers {:?}", field.flags);
        self.attributes(field.attributes(self.pool), Place::Field, |kind, raw| match kind {
            "ConstantValue" if field.flags.is_static() => self.constant_value(raw, descriptor),
            "ConstantValue" => Ok(attributes::Allowed::Many),
            _ => self.shared_attribute(kind, raw),
        })?;
        Ok(())
    }

    fn method(&self, method: &MethodOutline) -> Result<()> {
        let (name, descriptor) = self.method_name_and_type(method.name, method.descriptor)?;
        let flags = flags::effective(method.flags, name, self.major);
        let is_legal = flags::is_legal_method(flags, name, self.class.flags, self.major);
        require!(is_legal, "method {name}{descriptor} has illegal modifiers {:?}", method.flags);
        require!(!self.class.flags.is_interface() || name != "<init>", "an interface has a constructor");
        let arguments = MethodDescriptor::parse(descriptor)?
            .parameter_slots()
            .saturating_add((!flags.is_static()).into());
        require!(arguments <= 255, "method {name} has too many arguments: {arguments} slots");
        let found = self.attributes(method.attributes(self.pool), Place::Method, |kind, raw| match kind {
            "Code" => self.code(raw, arguments),
            _ => self.shared_attribute(kind, raw),
        })?;
        if flags.is_native() || flags.is_abstract() {
            require!(
                !found.contains(&"Code"),
                "native or abstract method {name}{descriptor} has a Code attribute"
            )
        } else {
            require!(found.contains(&"Code"), "method {name}{descriptor} has no Code attribute")
        }
        Ok(())
    }
}
