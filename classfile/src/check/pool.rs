//! The constraints on constants (JVMS 4.4).

use super::{Checker, Syntax, locate, require};
use crate::{Constant, MemberIndex, MemberKind, NameAndType, NameAndTypeIndex, ReferenceKind, Result};

impl<'a> Checker<'a> {
    pub(super) fn constants(&self) -> Result<()> {
        self.pool.iter().try_for_each(|(index, constant)| {
            locate(
                self.constant(constant),
                "the constant pool",
                self.pool.offsets[usize::from(index.0)] as usize,
            )
        })
    }

    fn constant(&self, constant: Constant) -> Result<()> {
        let since = match constant {
            Constant::MethodHandle { .. } | Constant::MethodType(_) | Constant::InvokeDynamic { .. } => 51,
            Constant::Dynamic { .. } => 55,
            _ => 45,
        };
        require!(self.major >= since, "{constant:?} needs class file version {since}");
        match constant {
            Constant::Utf8(text) => {
                require!(
                    text.is_valid() || self.major <= 47 && text.is_decodable(),
                    "illegal UTF-8 string {text:?}"
                );
                Ok(())
            }
            Constant::Integer(_) | Constant::Float(_) | Constant::Long(_) | Constant::Double(_) => Ok(()),
            Constant::Class(name) => self.text(name, Syntax::ClassName).map(drop),
            Constant::String(text) => self.pool.utf8(text).map(drop),
            Constant::Member { kind, class, name_and_type } => {
                self.pool.class_name(class)?;
                let name = self.member_type(name_and_type, kind)?.name;
                require!(
                    kind != MemberKind::Method || name != "<clinit>",
                    "a method reference names <clinit>"
                );
                Ok(())
            }
            Constant::NameAndType { name, descriptor }
                if self.pool.utf8(descriptor)?.as_bytes().starts_with(b"(") =>
            {
                self.method_name_and_type(name, descriptor).map(drop)
            }
            Constant::NameAndType { name, descriptor } => {
                self.text(name, Syntax::FieldName)?;
                self.text(descriptor, Syntax::FieldDescriptor).map(drop)
            }
            Constant::MethodHandle { kind, member } => self.method_handle(kind, member),
            Constant::MethodType(descriptor) => self.text(descriptor, Syntax::MethodDescriptor).map(drop),
            Constant::Dynamic { name_and_type, .. } => {
                self.member_type(name_and_type, MemberKind::Field).map(drop)
            }
            Constant::InvokeDynamic { name_and_type, .. } => {
                self.member_type(name_and_type, MemberKind::Method).map(drop)
            }
            Constant::Module(name) | Constant::Package(name) => {
                require!(self.is_module(), "{constant:?} is in a class that is not a module");
                self.pool.utf8(name).map(drop)
            }
        }
    }

    /// A `NameAndType` that must be a field's or a method's. Its syntax is checked at its own index.
    fn member_type(&self, index: NameAndTypeIndex, kind: MemberKind) -> Result<NameAndType<'a>> {
        let found = self.pool.name_and_type(index)?;
        let suits = found.descriptor.as_bytes().starts_with(b"(") != (kind == MemberKind::Field);
        require!(suits, "{kind:?} {} has illegal descriptor {:?}", found.name, found.descriptor);
        Ok(found)
    }

    fn method_handle(&self, kind: ReferenceKind, member: MemberIndex) -> Result<()> {
        use ReferenceKind::*;
        let member = self.pool.member_ref(member)?;
        let suits = match member.kind {
            MemberKind::Field => matches!(kind, GetField | GetStatic | PutField | PutStatic),
            MemberKind::Method if member.name == "<init>" => kind == NewInvokeSpecial,
            MemberKind::Method => matches!(kind, InvokeVirtual | InvokeStatic | InvokeSpecial),
            MemberKind::InterfaceMethod => {
                kind == InvokeInterface
                    || matches!(kind, InvokeStatic | InvokeSpecial)
                        && self.major >= 52
                        && member.name != "<init>"
            }
        };
        require!(suits, "a method handle of kind {kind:?} refers to {:?} {}", member.kind, member.name);
        Ok(())
    }
}
