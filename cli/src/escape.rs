//! Text from a class file or a program, made fit to show.

use std::fmt::{self, Display, Write};

/// Escapes what would command a terminal, break a line or a table, or turn the direction of writing.
pub struct Escaping<W>(pub W);

impl<W: Write> Write for Escaping<W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if text.bytes().fold(true, |is_printable, byte| is_printable & (b' '..=b'~').contains(&byte)) {
            return self.0.write_str(text);
        }
        text.chars().try_for_each(|c| match c {
            '\n' | '\r' | '\t' => write!(self.0, "{}", c.escape_default()),
            _ if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
                write!(self.0, "\\u{:04x}", u32::from(c))
            }
            _ => self.0.write_char(c),
        })
    }
}

/// `text` through [`Escaping`].
pub fn plain(text: impl Display) -> impl Display {
    fmt::from_fn(move |f| write!(Escaping(f), "{text}"))
}
