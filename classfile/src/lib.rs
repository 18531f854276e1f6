//! Read, check, build and write Java class files.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

pub mod attribute;
pub mod builder;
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
