//! Names and literals as people read them.

use bromo_classfile::{FieldType, MethodDescriptor, Mutf8};
use bromo_linker::Primitive;

use crate::escape::plain;

/// A longer string is cut after so many UTF-16 units.
const LONGEST_STRING: usize = 200;

/// From the internal name of a class or an array class to its simple name: `Entry[]`.
pub fn class(name: Mutf8) -> String {
    match FieldType::parse(name) {
        Ok(array @ FieldType::Array(_)) => field_type(array),
        _ => {
            let name = name.to_str_lossy();
            let name = name.rsplit('/').next().unwrap_or_default();
            // Anonymous and generated classes have no name of their own.
            let is_member = |(outer, inner): &(&str, &str)| {
                !outer.is_empty() && !outer.ends_with('$') && inner.starts_with(char::is_alphabetic)
            };
            name.rsplit_once('$').filter(is_member).map_or(name, |(_, inner)| inner).to_owned()
        }
    }
}

pub fn field_type(ty: FieldType) -> String {
    let element = match ty.element() {
        FieldType::Object(name) => class(name),
        primitive => {
            let letter = primitive.to_string().as_bytes()[0];
            Primitive::from_descriptor(letter).map_or("", Primitive::name).to_owned()
        }
    };
    element + &"[]".repeat(ty.dimensions())
}

/// `bark(int, String)`
pub fn signature(name: Mutf8, descriptor: Mutf8) -> String {
    let Ok(parsed) = MethodDescriptor::parse(descriptor) else { return format!("{name}{descriptor}") };
    let parameters: Vec<_> = parsed.parameters().iter().copied().map(field_type).collect();
    format!("{name}({})", parameters.join(", "))
}

/// A `float` or a `double`, which always has a point or an exponent.
pub fn real(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").replace("inf", "Infinity")
}

/// A string or a `char` as source code would have it.
pub fn literal(quote: char, units: &[u16]) -> String {
    let shown = &units[..units.len().min(LONGEST_STRING)];
    let mut text = String::from(quote);
    for decoded in char::decode_utf16(shown.iter().copied()) {
        match decoded {
            Ok(c) if c == quote || c == '\\' => text.extend(['\\', c]),
            Ok(c) => text += &plain(c).to_string(),
            Err(lone) => text += &format!("\\u{:04x}", lone.unpaired_surrogate()),
        }
    }
    text.push(quote);
    if shown.len() < units.len() { format!("{text}… ({} chars)", units.len()) } else { text }
}

/// A message, cut to the length of a string.
pub fn shortened(text: &str) -> String {
    text.char_indices()
        .nth(LONGEST_STRING)
        .map_or_else(|| plain(text).to_string(), |(end, _)| format!("{}…", plain(&text[..end])))
}
