//! The constant pool, and constants as the comments elsewhere show them. A bad index shows in its place.

use std::fmt::{self, Display, Formatter, Write};

use bromo_classfile::{Constant, ConstantIndex, MemberKind, Mutf8, Pool, ReferenceKind, Utf8Index};

use super::listing::Listing;
use crate::tools::output::HEADING;

impl<'a> Listing<'a> {
    pub fn constant_pool(&mut self) {
        self.line(0, "").styled(HEADING, "Constant pool:");
        let (pool, width) = (self.pool, self.pool.count().max(1).ilog10() as usize);
        for (index, constant) in pool.iter() {
            let padding = &"    "[..width.saturating_sub(index.0.ilog10() as usize)];
            self.line(2, format_args!("{padding}{index} = {}", tag_name(constant))).tab(width + 24);
            match constant {
                Constant::Class(name)
                | Constant::String(name)
                | Constant::MethodType(name)
                | Constant::Module(name)
                | Constant::Package(name) => self.put(name),
                Constant::Member { class, name_and_type, .. } => {
                    self.put(format_args!("{class}.{name_and_type}"))
                }
                Constant::NameAndType { name, descriptor } => self.put(format_args!("{name}:{descriptor}")),
                Constant::MethodHandle { kind, member } => self.put(format_args!("{}:{member}", kind as u8)),
                Constant::Dynamic { bootstrap_method, name_and_type }
                | Constant::InvokeDynamic { bootstrap_method, name_and_type } => {
                    self.put(format_args!("#{bootstrap_method}:{name_and_type}"))
                }
                _ => {
                    self.put(value(pool, index));
                    continue;
                }
            };
            self.comment(value(pool, index));
        }
    }

    /// A constant with its sort before it, and without the class of a member of this one.
    pub fn described<I: Into<ConstantIndex>>(&self, index: I) -> impl Display + use<'a, I> {
        described(self.pool, self.file.this_class.into(), index.into())
    }
}

fn described(pool: Pool<'_>, this: ConstantIndex, index: ConstantIndex) -> impl Display {
    fmt::from_fn(move |f| {
        let Ok(constant) = pool.get(index) else { return value(pool, index).fmt(f) };
        let sort = match constant {
            Constant::Integer(_) => "int",
            Constant::Float(_) => "float",
            Constant::Long(_) => "long",
            Constant::Double(_) => "double",
            Constant::Class(_) => "class",
            Constant::Member { .. } => tag_name(constant).trim_end_matches("ref"),
            _ => tag_name(constant),
        };
        let shown = match constant {
            Constant::Member { class, name_and_type, .. } if this == class.into() => name_and_type.into(),
            _ => index,
        };
        write!(f, "{sort} {}", value(pool, shown))
    })
}

fn tag_name(constant: Constant) -> &'static str {
    match constant {
        Constant::Utf8(_) => "Utf8",
        Constant::Integer(_) => "Integer",
        Constant::Float(_) => "Float",
        Constant::Long(_) => "Long",
        Constant::Double(_) => "Double",
        Constant::Class(_) => "Class",
        Constant::String(_) => "String",
        Constant::Member { kind: MemberKind::Field, .. } => "Fieldref",
        Constant::Member { kind: MemberKind::Method, .. } => "Methodref",
        Constant::Member { kind: MemberKind::InterfaceMethod, .. } => "InterfaceMethodref",
        Constant::NameAndType { .. } => "NameAndType",
        Constant::MethodHandle { .. } => "MethodHandle",
        Constant::MethodType(_) => "MethodType",
        Constant::Dynamic { .. } => "Dynamic",
        Constant::InvokeDynamic { .. } => "InvokeDynamic",
        Constant::Module(_) => "Module",
        Constant::Package(_) => "Package",
        _ => "Unknown",
    }
}

/// A constant with its indices followed.
pub fn value<I: Into<ConstantIndex>>(pool: Pool<'_>, index: I) -> impl Display + use<'_, I> {
    let index = index.into();
    fmt::from_fn(move |f| write_value(f, pool, index).unwrap_or_else(|_| write!(f, "<bad constant {index}>")))
}

/// The text of a `CONSTANT_Utf8`, with nothing escaped.
pub fn text(pool: Pool<'_>, index: Utf8Index) -> Mutf8<'_> {
    pool.utf8(index).unwrap_or(Mutf8::new(b"<bad constant>"))
}

fn write_value(f: &mut Formatter, pool: Pool, index: ConstantIndex) -> bromo_classfile::Result<fmt::Result> {
    let member = |f: &mut Formatter, index| {
        let member = pool.member_ref(index)?;
        Ok(write!(f, "{}.{}:{}", name(member.class_name), name(member.name), member.descriptor))
    };
    Ok(match pool.get(index)? {
        Constant::Utf8(text) => write_string(f, text),
        Constant::String(text) | Constant::MethodType(text) => write_string(f, pool.utf8(text)?),
        Constant::Integer(number) => number.fmt(f),
        Constant::Long(number) => write!(f, "{number}l"),
        Constant::Float(number) => write!(f, "{}f", floating(number)),
        Constant::Double(number) => write!(f, "{}d", floating(number)),
        Constant::Class(text) | Constant::Module(text) | Constant::Package(text) => {
            name(pool.utf8(text)?).fmt(f)
        }
        Constant::Member { .. } => return member(f, bromo_classfile::MemberIndex(index.0)),
        Constant::NameAndType { name: text, descriptor } => {
            write!(f, "{}:{}", name(pool.utf8(text)?), pool.utf8(descriptor)?)
        }
        Constant::MethodHandle { kind, member: index } => {
            pool.member_ref(index)?;
            let written = write!(f, "{} ", reference_name(kind));
            written.and(member(f, index)?)
        }
        Constant::Dynamic { bootstrap_method, name_and_type }
        | Constant::InvokeDynamic { bootstrap_method, name_and_type } => {
            let named = pool.name_and_type(name_and_type)?;
            write!(f, "#{bootstrap_method}:{}:{}", name(named.name), named.descriptor)
        }
        other => write!(f, "{other:?}"),
    })
}

fn reference_name(kind: ReferenceKind) -> String {
    let name = format!("{kind:?}");
    format!("REF_{}{}", name[..1].to_lowercase(), &name[1..])
}

/// In quotes, unless it is made of identifiers.
fn name(text: Mutf8<'_>) -> impl Display {
    fmt::from_fn(move |f| {
        let is_identifier = |part: &[u8]| {
            part.first().is_some_and(|first| !first.is_ascii_digit())
                && part
                    .iter()
                    .all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..))
        };
        let quote = if text.as_bytes().split(|&byte| byte == b'/').all(is_identifier) { "" } else { "\"" };
        f.write_str(quote).and(text.fmt(f)).and(f.write_str(quote))
    })
}

/// Escapes what would be ambiguous or lost. The listing escapes the other control characters.
fn write_string(f: &mut Formatter, text: Mutf8) -> fmt::Result {
    if text
        .as_bytes()
        .iter()
        .fold(true, |is_plain, byte| is_plain & !matches!(byte, b'\\' | b'"' | b'\'' | 8 | 12 | 0x80..))
    {
        return text.fmt(f);
    }
    char::decode_utf16(text.utf16()).try_for_each(|decoded| match decoded {
        Ok(special @ ('\\' | '"' | '\'')) => write!(f, "\\{special}"),
        Ok('\u{8}') => f.write_str("\\b"),
        Ok('\u{c}') => f.write_str("\\f"),
        Ok(character) => f.write_char(character),
        Err(lone) => write!(f, "\\u{:04x}", lone.unpaired_surrogate()),
    })
}

/// As Java prints a `float` or a `double`.
fn floating<T: Into<f64> + Copy + fmt::Debug + fmt::UpperExp>(number: T) -> String {
    let size = number.into().abs();
    match format!("{number:E}") {
        text if size.is_infinite() => text.replace("inf", "Infinity"),
        _ if size == 0.0 || (1e-3..1e7).contains(&size) => format!("{number:?}"),
        text if text.contains('.') => text,
        // Java prints two digits at least, and the nearest ones: 4.9E-324.
        _ => format!("{number:.1E}"),
    }
}
