//! The words of an `@file`.

use std::iter::Peekable;

/// White space and line ends separate words, and `#` starts a comment. Within quotes, which a line's end also
/// closes, a backslash escapes the next character or joins the next line.
pub fn words(file: &[u8]) -> Vec<Vec<u8>> {
    let mut bytes = bromo_vm::internal::text_of(file).iter().copied().peekable();
    let (mut words, mut word) = (Vec::new(), None::<Vec<u8>>);
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' | b'\'' => quoted(&mut bytes, byte, word.get_or_insert_default()),
            // As with `java`, a word that runs into a comment is a part of it.
            b'#' => {
                word = None;
                while bytes.next_if(|byte| !is_line_end(byte)).is_some() {}
            }
            _ if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    words
}

fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn quoted(bytes: &mut Peekable<impl Iterator<Item = u8>>, quote: u8, word: &mut Vec<u8>) {
    while let Some(byte) = bytes.next_if(|byte| !is_line_end(byte)).filter(|&byte| byte != quote) {
        if byte != b'\\' {
            word.push(byte);
            continue;
        }
        match bytes.next() {
            Some(b'\n' | b'\r') => while bytes.next_if(u8::is_ascii_whitespace).is_some() {},
            Some(b'n') => word.push(b'\n'),
            Some(b'r') => word.push(b'\r'),
            Some(b't') => word.push(b'\t'),
            Some(b'f') => word.push(b'\x0c'),
            other => word.extend(other),
        }
    }
}
