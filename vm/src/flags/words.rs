//! Flags that come as one text: from a variable, or from a file.

/// The text of a file, without the mark that some editors put first.
pub fn text_of(file: &[u8]) -> &[u8] {
    file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file)
}

/// Splits at white space that is not within `'` or `"`, and drops the quotes. Fails if one is left open.
pub fn split_words(text: &[u8]) -> Option<Vec<Vec<u8>>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<Vec<u8>>, None);
    for &byte in text {
        match quote {
            Some(open) if byte == open => quote = None,
            None if byte.is_ascii_whitespace() => words.extend(word.take()),
            None if byte == b'"' || byte == b'\'' => {
                quote = Some(byte);
                word.get_or_insert_default();
            }
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_keep_spaces() {
        let words = split_words(b" -Da='b \"c'\r\n\t\"\" d\\e ").unwrap();
        assert_eq!(words, [&b"-Da=b \"c"[..], b"", b"d\\e"]);
        assert_eq!(split_words(b"-Da='b"), None);
    }
}
