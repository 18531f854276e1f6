//! The text of one class's listing, a line at a time.

use std::fmt::{Display, Write};

use anstyle::Style;
use bromo_classfile::{ClassFile, Pool};

use crate::escape::Escaping;
use crate::tools::output::{FAINT, if_coloured};

/// How far to the right of its line's indentation a comment starts.
const COMMENT_COLUMN: usize = 40;

pub struct Listing<'a> {
    pub file: &'a ClassFile<'a>,
    pub pool: Pool<'a>,
    text: String,
    /// Where the line would start if its colours took no bytes.
    line_start: usize,
    indent: usize,
}

impl<'a> Listing<'a> {
    pub fn new(file: &'a ClassFile<'a>, capacity: usize) -> Self {
        Self { file, pool: file.pool.view(), text: String::with_capacity(capacity), line_start: 0, indent: 0 }
    }

    pub fn finish(self) -> String {
        self.text + "\n"
    }

    /// Starts a line.
    pub fn line(&mut self, indent: usize, text: impl Display) -> &mut Self {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.line_start = self.text.len();
        self.indent = indent;
        self.spaces(indent).put(text)
    }

    /// An empty line, unless this is the first thing within braces.
    pub fn gap(&mut self) {
        if !self.text.ends_with("\n{") {
            self.text.push('\n');
        }
    }

    pub fn put(&mut self, text: impl Display) -> &mut Self {
        write!(Escaping(&mut self.text), "{text}").expect("a string takes any text");
        self
    }

    pub fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        let style = if_coloured(style);
        if style.is_plain() {
            return self.put(text);
        }
        self.unseen(&style.to_string()).put(text).unseen(&format!("{style:#}"))
    }

    fn unseen(&mut self, code: &str) -> &mut Self {
        self.line_start += code.len();
        self.text.push_str(code);
        self
    }

    /// Goes on at `column`, counted from the indentation, or else after a space.
    pub fn tab(&mut self, column: usize) -> &mut Self {
        self.spaces((self.line_start + self.indent + column).saturating_sub(self.text.len()).max(1))
    }

    pub fn comment(&mut self, text: impl Display) -> &mut Self {
        self.tab(COMMENT_COLUMN).styled(FAINT, format_args!("// {text}"))
    }

    fn spaces(&mut self, count: usize) -> &mut Self {
        const SPACES: &str = "                                                                ";
        self.text.push_str(&SPACES[..count.min(SPACES.len())]);
        self
    }
}
