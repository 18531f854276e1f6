//! The syntax of names (JVMS 4.2) and of the names within descriptors.

use super::{Checker, require};
use crate::{FieldType, MethodDescriptor, Mutf8, Result, Utf8Index};

#[derive(Clone, Copy)]
pub(super) enum Syntax {
    ClassName,
    FieldName,
    MethodName,
    FieldDescriptor,
    MethodDescriptor,
}

impl Syntax {
    fn noun(self) -> &'static str {
        match self {
            Self::ClassName => "class name",
            Self::FieldName => "field name",
            Self::MethodName => "method name",
            Self::FieldDescriptor => "field descriptor",
            Self::MethodDescriptor => "method descriptor",
        }
    }
}

fn is_unqualified(name: &[u8]) -> bool {
    !name.is_empty() && !name.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
}

impl<'a> Checker<'a> {
    /// The text at `index`, which must have the given syntax.
    pub(super) fn text(&self, index: Utf8Index, syntax: Syntax) -> Result<Mutf8<'a>> {
        let text = self.pool.utf8(index)?;
        let (known, bit) = (&self.known_syntax[usize::from(index.0)], 1 << syntax as u8);
        if known.get() & bit == 0 {
            require!(self.has_syntax(text, syntax), "illegal {} {text:?}", syntax.noun());
            known.set(known.get() | bit);
        }
        Ok(text)
    }

    /// A method's name and descriptor, which must suit each other (JVMS 2.9).
    pub(super) fn method_name_and_type(
        &self,
        name: Utf8Index,
        descriptor: Utf8Index,
    ) -> Result<(Mutf8<'a>, Mutf8<'a>)> {
        let name = self.text(name, Syntax::MethodName)?;
        let descriptor = self.text(descriptor, Syntax::MethodDescriptor)?;
        let suits = match name.as_bytes() {
            b"<clinit>" if self.major >= 51 => descriptor == "()V",
            b"<init>" | b"<clinit>" => descriptor.as_bytes().ends_with(b")V"),
            _ => true,
        };
        require!(suits, "method {name} has illegal descriptor {descriptor:?}");
        Ok((name, descriptor))
    }

    fn has_syntax(&self, text: Mutf8, syntax: Syntax) -> bool {
        let bytes = text.as_bytes();
        match syntax {
            Syntax::ClassName if bytes.starts_with(b"[") => self.has_syntax(text, Syntax::FieldDescriptor),
            Syntax::ClassName => self.is_binary_name(bytes),
            Syntax::FieldName => is_unqualified(bytes),
            Syntax::MethodName => {
                matches!(bytes, b"<init>" | b"<clinit>")
                    || is_unqualified(bytes) && !bytes.iter().any(|byte| matches!(byte, b'<' | b'>'))
            }
            Syntax::FieldDescriptor => FieldType::parse(text).is_ok_and(|parsed| self.is_well_named(parsed)),
            Syntax::MethodDescriptor => MethodDescriptor::parse(text).is_ok_and(|parsed| {
                parsed
                    .parameters()
                    .iter()
                    .copied()
                    .chain(parsed.return_type())
                    .all(|ty| self.is_well_named(ty))
            }),
        }
    }

    fn is_well_named(&self, ty: FieldType) -> bool {
        ty.element().class_name().is_none_or(|name| self.is_binary_name(name.as_bytes()))
    }

    fn is_binary_name(&self, mut name: &[u8]) -> bool {
        // In old classes HotSpot lets a slash stand at either end.
        if self.major < 49 {
            name = name.strip_prefix(b"/").unwrap_or(name);
            name = name.strip_suffix(b"/").unwrap_or(name);
        }
        // Neither loop ends early, so that both can take many bytes at a time.
        let has_illegal =
            name.iter().fold(false, |found, &byte| found | (byte == b'.') | (byte == b';') | (byte == b'['));
        let pairs = name.iter().zip(name.get(1..).unwrap_or_default());
        let has_empty_part =
            pairs.fold(false, |found, (&left, &right)| found | (left == b'/') & (right == b'/'));
        !(has_illegal || has_empty_part || matches!(name, [] | [b'/', ..] | [.., b'/']))
    }
}
