//! The class and its members, each declared as in source code and then as in the class file.

use bromo_classfile::attribute::{self, Exceptions, SourceFile};
use bromo_classfile::{Attribute, Attributes, ClassIndex, Field, Method, Utf8Index};
use bromo_linker::verify::Frame;

use super::constants::{text, value};
use super::listing::Listing;
use super::signature::Signature;
use crate::tools::output::{HEADING, PLACE, dotted};

/// The flags that are keywords too, but for `STRICT`.
const KEYWORDS: [&str; 10] = [
    "PUBLIC",
    "PRIVATE",
    "PROTECTED",
    "STATIC",
    "FINAL",
    "SYNCHRONIZED",
    "VOLATILE",
    "TRANSIENT",
    "NATIVE",
    "ABSTRACT",
];

/// Each with a space after it. An interface's `abstract` goes without saying.
pub fn modifiers(flags: impl Iterator<Item = &'static str>) -> String {
    let flags: Vec<_> = flags.collect();
    let word = |&flag: &&str| match flag {
        "STRICT" => Some("strictfp ".to_owned()),
        "ABSTRACT" if flags.contains(&"INTERFACE") => None,
        _ => KEYWORDS.contains(&flag).then(|| flag.to_lowercase() + " "),
    };
    flags.iter().filter_map(word).collect()
}

fn clause(keyword: &str, items: &[String]) -> String {
    if items.is_empty() { String::new() } else { format!(" {keyword} {}", items.join(", ")) }
}

impl Listing<'_> {
    pub fn header(&mut self, place: &str, size: usize) {
        let (file, pool) = (self.file, self.pool);
        self.line(0, "Classfile ").styled(PLACE, place).line(2, format_args!("size {size} bytes"));
        if let Some(&SourceFile(name)) = file.attributes.get() {
            self.line(2, format_args!("Compiled from \"{}\"", value(pool, name)));
        }
        let Signature { type_parameters, types, .. } = self.generic(&file.attributes).unwrap_or_else(|| {
            let supertypes = file.super_class.into_iter().chain(&file.interfaces);
            Signature {
                types: supertypes.map(|index| self.class_name(index)).collect(),
                ..Signature::default()
            }
        });
        let (parent, interfaces) = types.split_at(types.len().min(1));
        let (sort, supertypes) = match file.flags {
            flags if flags.is_module() => ("module", String::new()),
            flags if flags.is_interface() => ("interface", clause("extends", interfaces)),
            _ if parent == ["java.lang.Object"] => ("class", clause("implements", interfaces)),
            _ => ("class", clause("extends", parent) + &clause("implements", interfaces)),
        };
        let name = match file.attributes.get::<attribute::Module>() {
            Some(module) => pool.module_name(module.name).map_or_else(|error| error.to_string(), dotted),
            None => self.class_name(file.this_class),
        };
        let modifiers = modifiers(file.flags.names());
        self.line(0, "")
            .styled(HEADING, format_args!("{modifiers}{sort} {name}{type_parameters}{supertypes}"));
    }

    pub fn version_and_pool(&mut self) {
        let (file, pool) = (self.file, self.pool);
        self.line(2, "minor version: ")
            .put(file.version.minor)
            .line(2, "major version: ")
            .put(file.version.major);
        self.flags(2, file.flags.0, file.flags.names());
        self.line(2, "this_class: ").put(file.this_class).comment(value(pool, file.this_class));
        match file.super_class {
            Some(index) => self.line(2, "super_class: ").put(index).comment(value(pool, index)),
            None => self.line(2, "super_class: #0"),
        };
        self.line(2, "interfaces: ").put(file.interfaces.len()).put(", fields: ").put(file.fields.len());
        self.put(", methods: ").put(file.methods.len()).put(", attributes: ").put(file.attributes.0.len());
        self.constant_pool();
    }

    pub fn field(&mut self, field: &Field) {
        self.gap();
        self.variable(&modifiers(field.flags.names()), field.name, field.descriptor, &field.attributes);
        self.flags(4, field.flags.0, field.flags.names());
        self.attributes(4, &field.attributes);
    }

    /// A field or a record's component.
    pub fn variable(
        &mut self,
        modifiers: &str,
        name: Utf8Index,
        descriptor: Utf8Index,
        attributes: &Attributes,
    ) {
        let (name, declared) = (text(self.pool, name), self.signature(attributes, descriptor).types.concat());
        let descriptor = text(self.pool, descriptor);
        self.line(2, "").styled(HEADING, format_args!("{modifiers}{declared} {name};"));
        self.line(4, "descriptor: ").put(descriptor);
    }

    pub fn method(&mut self, method: &Method, frames: &[Frame]) {
        let (name, descriptor) = (text(self.pool, method.name), text(self.pool, method.descriptor));
        let Signature { mut type_parameters, parameters, types, mut throws } =
            self.signature(&method.attributes, method.descriptor);
        let mut parameters = parameters.unwrap_or_default().join(", ");
        if let Some(rest) = parameters.strip_suffix("[]").filter(|_| method.flags.is_varargs()) {
            parameters = format!("{rest}...");
        }
        if let Some(Exceptions(classes)) = method.attributes.get().filter(|_| throws.is_empty()) {
            throws = classes.iter().map(|class| self.class_name(class)).collect();
        }
        let mut modifiers = modifiers(method.flags.names());
        if self.file.flags.is_interface() && modifiers == "public " {
            modifiers += "default ";
        }
        if !type_parameters.is_empty() {
            type_parameters.push(' ');
        }
        let declaration = match name.as_bytes() {
            b"<clinit>" => "{}".into(),
            b"<init>" => format!("{}({parameters})", self.class_name(self.file.this_class)),
            _ => format!("{} {name}({parameters})", types.concat()),
        };
        self.gap();
        self.line(2, "");
        self.styled(
            HEADING,
            format_args!("{modifiers}{type_parameters}{declaration}{};", clause("throws", &throws)),
        );
        self.line(4, "descriptor: ").put(descriptor).flags(4, method.flags.0, method.flags.names());
        for attribute in &method.attributes.0 {
            match &attribute.value {
                Attribute::Code(code) => self.code(method, code, frames),
                _ => self.attribute(4, attribute),
            }
        }
    }

    pub fn class_name(&self, index: ClassIndex) -> String {
        self.pool.class_name(index).map_or_else(|_| value(self.pool, index).to_string(), dotted)
    }

    fn flags(&mut self, indent: usize, bits: u16, names: impl Iterator<Item = &'static str>) {
        self.line(indent, format_args!("flags: ({bits:#06x})"));
        for (position, name) in names.enumerate() {
            self.put(if position == 0 { " ACC_" } else { ", ACC_" }).put(name);
        }
    }

    fn generic(&self, attributes: &Attributes) -> Option<Signature> {
        let &attribute::Signature(index) = attributes.get()?;
        Signature::parse(self.pool.utf8(index).ok()?)
    }

    fn signature(&self, attributes: &Attributes, descriptor: Utf8Index) -> Signature {
        let plain = || Signature::parse(text(self.pool, descriptor));
        self.generic(attributes)
            .or_else(plain)
            .unwrap_or(Signature { types: vec!["?".into()], ..Signature::default() })
    }
}
