//! The names of native methods in C (JNI specification, "Resolving Native Method Names").

use std::fmt::Write;

use bromo_classfile::Mutf8;

/// The short name, and then the long one that tells overloads apart. A method has none if a part of its name
/// starts with a digit that would read as an escape.
pub(super) fn symbols(class: Mutf8, method: Mutf8, descriptor: Mutf8) -> Vec<String> {
    let (Some(class), Some(method)) = (mangle(class), mangle(method)) else { return Vec::new() };
    let short = format!("Java_{class}_{method}");
    let parameters = descriptor.as_bytes()[1..].split(|&byte| byte == b')').next().unwrap_or_default();
    let long = mangle(Mutf8::new(parameters)).map(|parameters| format!("{short}__{parameters}"));
    std::iter::once(short).chain(long).collect()
}

fn mangle(text: Mutf8) -> Option<String> {
    let mut mangled = String::with_capacity(text.len() + 8);
    for unit in text.utf16() {
        match u8::try_from(unit) {
            Ok(b'0'..=b'3') if mangled.is_empty() || mangled.ends_with('_') => return None,
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            _ => write!(mangled, "_0{unit:04x}").ok()?,
        }
    }
    Some(mangled)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(class: &str, method: &str, descriptor: &str, expected: &[&str]) {
        let [class, method, descriptor] = [class, method, descriptor].map(|text| Mutf8::new(text.as_bytes()));
        assert_eq!(symbols(class, method, descriptor), expected);
    }

    #[test]
    fn names_are_escaped() {
        check("p/C", "f", "()V", &["Java_p_C_f", "Java_p_C_f__"]);
        check("C$D", "a_1", "([ILp/S;)J", &["Java_C_00024D_a_11", "Java_C_00024D_a_11___3ILp_S_2"]);
        check("C", "中", "(D)D", &["Java_C__04e2d", "Java_C__04e2d__D"]);
    }

    #[test]
    fn a_name_that_reads_as_an_escape_has_no_symbol() {
        check("p/1C", "f", "()V", &[]);
        check("C", "f", "(Lp/2;)V", &["Java_C_f"]);
    }
}
