//! Makes classes for tests and tools.
//!
//! The builder writes what it is told, legal or not. Its methods chain and do not fail: whatever cannot be
//! written at all is reported by [`ClassBuilder::build`].
//!
//! ```
//! use bromo_classfile::builder::FrameType;
//! use bromo_classfile::{ClassBuilder, ClassFile, Kind, MethodFlags, Opcode};
//!
//! let bytes = ClassBuilder::new(61, "demo/Numbers")
//!     .method(MethodFlags::PUBLIC | MethodFlags::STATIC, "abs", "(I)I", |code| {
//!         let done = code.label();
//!         code.load(Kind::Int, 0).op(Opcode::DUP).jump(Opcode::IFGE, done).op(Opcode::INEG);
//!         code.bind(done).frame(&[FrameType::Int], &[FrameType::Int]).op(Opcode::IRETURN);
//!     })
//!     .build()?;
//!
//! let class = ClassFile::parse(&bytes)?;
//! assert_eq!(class.methods[0].code().unwrap().max_stack, 2);
//! # Ok::<(), bromo_classfile::Error>(())
//! ```

mod code;
mod finish;

pub use code::{CodeBuilder, FrameType, Label};

use crate::attribute::{BootstrapMethod, BootstrapMethods};
use crate::wire::Emit;
use crate::{
    Attribute, AttributeInfo, Attributes, ClassFile, ClassFlags, ConstantIndex, ConstantPool, Error,
    ErrorKind, FieldFlags, InvokeKind, Kind, Member, MethodFlags, MethodHandleIndex, Mutf8Buf, Opcode,
    Result, Table, Version,
};

/// A class under construction. See the [module](self) for an example.
#[derive(Clone, Debug)]
pub struct ClassBuilder {
    class: ClassFile<'static>,
    bootstrap_methods: Vec<BootstrapMethod<'static>>,
    /// Whether the member declared last is a field.
    after_field: bool,
    error: Option<Error>,
}

impl ClassBuilder {
    /// Starts a public class of the given major version that extends `java/lang/Object`.
    pub fn new(major: u16, name: impl Into<Mutf8Buf>) -> Self {
        let mut pool = ConstantPool::default();
        let this_class = pool.add_class(name);
        let super_class = Some(pool.add_class("java/lang/Object")).filter(|&object| object != this_class);
        let class = ClassFile {
            version: Version::new(major, if major == 45 { 3 } else { 0 }),
            pool,
            flags: ClassFlags::PUBLIC | ClassFlags::SUPER,
            this_class,
            super_class,
            interfaces: Table::default(),
            fields: Vec::new(),
            methods: Vec::new(),
            attributes: Attributes::default(),
            trailing: &[],
        };
        Self { class, bootstrap_methods: Vec::new(), after_field: false, error: None }
    }

    /// The constant pool, for the indices that attributes and raw instructions need.
    pub fn pool(&mut self) -> &mut ConstantPool<'static> {
        &mut self.class.pool
    }

    /// The class so far, for changes that have no method here.
    pub fn class_file(&mut self) -> &mut ClassFile<'static> {
        &mut self.class
    }

    /// Replaces the access flags.
    pub fn flags(&mut self, flags: ClassFlags) -> &mut Self {
        self.class.flags = flags;
        self
    }

    /// Replaces the superclass.
    pub fn extends(&mut self, name: impl Into<Mutf8Buf>) -> &mut Self {
        self.class.super_class = Some(self.pool().add_class(name));
        self
    }

    /// Adds a superinterface.
    pub fn implements(&mut self, name: impl Into<Mutf8Buf>) -> &mut Self {
        let interface = self.pool().add_class(name);
        self.class.interfaces.push(interface);
        self
    }

    /// Adds a field.
    pub fn field(
        &mut self,
        flags: FieldFlags,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> &mut Self {
        let field = self.member(flags, name.into(), descriptor.into());
        self.class.fields.push(field);
        self.after_field = true;
        self
    }

    /// Adds a method with no body, as abstract and native ones are.
    pub fn declare_method(
        &mut self,
        flags: MethodFlags,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
    ) -> &mut Self {
        let method = self.member(flags, name.into(), descriptor.into());
        self.class.methods.push(method);
        self.after_field = false;
        self
    }

    /// Adds a method whose code `body` writes.
    pub fn method(
        &mut self,
        flags: MethodFlags,
        name: impl Into<Mutf8Buf>,
        descriptor: impl Into<Mutf8Buf>,
        body: impl FnOnce(&mut CodeBuilder),
    ) -> &mut Self {
        let descriptor = descriptor.into();
        self.declare_method(flags, name, descriptor.clone());
        let mut code = CodeBuilder::new(self);
        body(&mut code);
        let code = code.finish(flags, descriptor.as_mutf8());
        let code = self.or_default(code);
        self.raw_member_attribute("Code", &code)
    }

    /// Adds a public constructor that only calls the superclass's, with no arguments. Call `extends` first.
    pub fn default_constructor(&mut self) -> &mut Self {
        let parent = self.class.super_class.and_then(|parent| self.class.pool.class_name(parent).ok());
        let parent = parent.map(Mutf8Buf::from);
        self.method(MethodFlags::PUBLIC, "<init>", "()V", |code| {
            if let Some(parent) = parent {
                code.load(Kind::Reference, 0).invoke(InvokeKind::Special, parent, "<init>", "()V");
            }
            code.op(Opcode::RETURN);
        })
    }

    /// Adds a standard attribute to the class.
    pub fn attribute<'a>(&mut self, attribute: impl Into<Attribute<'a>>) -> &mut Self {
        let (name, bytes) = self.encode(attribute.into());
        self.raw_attribute(name, &bytes)
    }

    /// Adds any attribute to the class.
    pub fn raw_attribute(&mut self, name: &str, bytes: &[u8]) -> &mut Self {
        let attribute = self.unknown(name, bytes);
        self.class.attributes.0.push(attribute);
        self
    }

    /// Adds a standard attribute to the field or method that was added last.
    pub fn member_attribute<'a>(&mut self, attribute: impl Into<Attribute<'a>>) -> &mut Self {
        let (name, bytes) = self.encode(attribute.into());
        self.raw_member_attribute(name, &bytes)
    }

    /// Adds any attribute to the field or method that was added last.
    pub fn raw_member_attribute(&mut self, name: &str, bytes: &[u8]) -> &mut Self {
        let attribute = self.unknown(name, bytes);
        let attributes = if self.after_field {
            self.class.fields.last_mut().map(|field| &mut field.attributes)
        } else {
            self.class.methods.last_mut().map(|method| &mut method.attributes)
        };
        let added = attributes.map(|attributes| attributes.0.push(attribute));
        self.or_default(added.ok_or_else(|| invalid("a member's attribute comes before any member")));
        self
    }

    /// Adds an entry to the `BootstrapMethods` attribute, and gives its position.
    pub fn bootstrap_method(&mut self, method: MethodHandleIndex, arguments: &[ConstantIndex]) -> u16 {
        self.bootstrap_methods
            .push(BootstrapMethod { method, arguments: arguments.iter().copied().collect() });
        // A table that is too long for this cast is refused when it is written.
        (self.bootstrap_methods.len() - 1) as u16
    }

    /// Writes the class.
    pub fn build(&self) -> Result<Vec<u8>> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let mut class = self.class.clone();
        if !self.bootstrap_methods.is_empty() {
            class.attributes.push(&mut class.pool, BootstrapMethods(self.bootstrap_methods.clone()));
        }
        class.to_bytes()
    }

    fn member<F>(&mut self, flags: F, name: Mutf8Buf, descriptor: Mutf8Buf) -> Member<'static, F> {
        let (name, descriptor) = (self.pool().add_utf8(name), self.pool().add_utf8(descriptor));
        Member { flags, name, descriptor, attributes: Attributes::default() }
    }

    /// An attribute's name and contents, which unlike the attribute borrow nothing.
    fn encode(&mut self, attribute: Attribute) -> (&'static str, Vec<u8>) {
        let mut bytes = Vec::new();
        let name = attribute.name().ok_or_else(|| invalid("an unknown attribute needs a name"));
        (self.or_default(attribute.emit(&mut bytes).and(name)), bytes)
    }

    fn unknown(&mut self, name: &str, bytes: &[u8]) -> AttributeInfo<'static> {
        AttributeInfo { name: self.pool().add_utf8(name), value: Attribute::Unknown(bytes.to_vec().into()) }
    }

    /// Keeps the first error for `build`.
    fn or_default<T: Default>(&mut self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            T::default()
        })
    }
}

fn invalid(reason: &str) -> Error {
    ErrorKind::Invalid(reason.into()).into()
}
