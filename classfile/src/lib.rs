//! Read, check, build and write Java class files of versions 45 to 69 (Java 1.0 to 25).
//!
//! | To | Use |
//! |---|---|
//! | read or change a whole class | [`ClassFile`] |
//! | look at a little of many classes | [`Outline`] |
//! | know whether a class is well formed | [`Outline::check_format`] |
//! | make a class | [`ClassBuilder`] |
//!
//! Names follow *The Java Virtual Machine Specification* (JVMS), chapters 4 and 6. Strings are [`Mutf8`] and
//! borrow from the input. No input causes a panic, memory grows in proportion to the input, and recursion stops
//! at [`attribute::MAX_NESTING`].
//!
//! # Make a class
//!
//! ```
//! use bromo_classfile::{ClassBuilder, FieldOp, InvokeKind, MethodFlags, Opcode};
//!
//! let bytes = ClassBuilder::new(61, "Hello")
//!     .method(MethodFlags::PUBLIC | MethodFlags::STATIC, "main", "([Ljava/lang/String;)V", |code| {
//!         code.field(FieldOp::GetStatic, "java/lang/System", "out", "Ljava/io/PrintStream;")
//!             .string("Hello")
//!             .invoke(InvokeKind::Virtual, "java/io/PrintStream", "println", "(Ljava/lang/String;)V")
//!             .op(Opcode::RETURN);
//!     })
//!     .build()?;
//! assert!(bytes.starts_with(&[0xca, 0xfe, 0xba, 0xbe]));
//! # Ok::<(), bromo_classfile::Error>(())
//! ```
//!
//! # Read its code
//!
//! [`ClassFile::parse`] decodes every attribute. Instructions come in families to match on.
//!
//! ```
//! use bromo_classfile::{ClassFile, Instruction};
//! # let bytes = bromo_classfile::ClassBuilder::new(61, "Hello").default_constructor().build()?;
//!
//! let class = ClassFile::parse(&bytes)?;
//! let mut calls = Vec::new();
//! for code in class.methods.iter().filter_map(|method| method.code()) {
//!     for decoded in code.instructions() {
//!         if let (_pc, Instruction::Invoke { index, .. }) = decoded? {
//!             let callee = class.pool.member_ref(index)?;
//!             calls.push(format!("{}.{}", callee.class_name, callee.name));
//!         }
//!     }
//! }
//! assert_eq!(calls, ["java/lang/Object.<init>"]);
//! # Ok::<(), bromo_classfile::Error>(())
//! ```
//!
//! # Change it
//!
//! What you leave alone is written back byte for byte.
//!
//! ```
//! use bromo_classfile::ClassFile;
//! use bromo_classfile::attribute::SourceFile;
//! # let bytes = bromo_classfile::ClassBuilder::new(61, "Hello").default_constructor().build()?;
//!
//! let mut class = ClassFile::parse(&bytes)?;
//! assert_eq!(class.to_bytes()?, bytes);
//!
//! let name = class.pool.add_utf8("Hello.java");
//! class.attributes.push(&mut class.pool, SourceFile(name));
//! let changed = class.to_bytes()?;
//! assert_eq!(ClassFile::parse(&changed)?.attributes.get(), Some(&SourceFile(name)));
//! # Ok::<(), bromo_classfile::Error>(())
//! ```
//!
//! # Decode only what you need
//!
//! An [`Outline`] notes where things are. It borrows nothing, so it can be kept beside the bytes.
//!
//! ```
//! use bromo_classfile::{Code, Outline};
//! # let bytes = bromo_classfile::ClassBuilder::new(61, "Hello").default_constructor().build()?;
//!
//! let outline = Outline::parse(&bytes)?;
//! let pool = outline.pool(&bytes);
//! assert_eq!(pool.class_name(outline.this_class)?, "Hello");
//! let code = outline.methods[0].attributes(pool).get::<Code>()?;
//! assert_eq!(code.map(|code| code.max_locals), Some(1));
//! # Ok::<(), bromo_classfile::Error>(())
//! ```
//!
//! # Check it
//!
//! Parsing accepts whatever it can make out. The format check is a pass of its own.
//!
//! ```
//! use bromo_classfile::{ClassBuilder, FieldFlags, Outline};
//!
//! let bytes = ClassBuilder::new(61, "Odd").field(FieldFlags::PUBLIC, "a.b", "I").build()?;
//! let error = Outline::parse(&bytes)?.check_format(&bytes).unwrap_err();
//! assert_eq!(error.to_string(), r#"illegal field name "a.b" (reading a field at byte 61)"#);
//! # Ok::<(), bromo_classfile::Error>(())
//! ```

#![forbid(unsafe_code)]
#![deny(missing_docs)]

pub mod attribute;
pub mod builder;
mod check;
mod code;
mod constant;
mod descriptor;
mod error;
mod flags;
mod index;
mod instruction;
mod model;
mod mutf8;
mod opcode;
mod outline;
mod pool;
mod raw;
mod table;
mod version;
mod wire;

pub use builder::{ClassBuilder, CodeBuilder, Label};
pub use code::{Code, Handler};
pub use constant::{Constant, MemberKind, ReferenceKind};
pub use descriptor::{FieldType, Kind, MethodDescriptor};
pub use error::{Error, ErrorKind, Result};
pub use flags::{
    ClassFlags, ExportFlags, FieldFlags, InnerClassFlags, MethodFlags, ModuleFlags, ParameterFlags,
    RequiresFlags,
};
pub use index::{
    ClassIndex, ConstantIndex, DynamicIndex, MemberIndex, MethodHandleIndex, ModuleIndex, NameAndTypeIndex,
    PackageIndex, Utf8Index,
};
pub use instruction::{
    ArithmeticOp, ArrayKind, CompareOp, Condition, FieldOp, Instruction, Instructions, InvokeKind, Relation,
    StackOp, Switch,
};
pub use model::{Attribute, AttributeInfo, Attributes, ClassFile, ConstantPool, Field, Member, Method};
pub use mutf8::{Mutf8, Mutf8Buf, Utf16Units};
pub use opcode::Opcode;
pub use outline::{FieldOutline, MemberOutline, MethodOutline, Outline};
pub use pool::{DynamicRef, MemberRef, NameAndType, Pool};
pub use raw::{RawAttribute, RawAttributes, StandardAttribute};
pub use table::{Row, Rows, Table};
pub use version::Version;
