//! Where the words of a command line come from: `JDK_JAVA_OPTIONS`, the arguments, and `@files` among them.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::{env, fs};

use super::argument_file;

pub const VARIABLE: &str = "JDK_JAVA_OPTIONS";

pub struct Words {
    /// What is left of the newest file. An `@` in it means nothing.
    from_file: VecDeque<OsString>,
    from_variable: VecDeque<OsString>,
    given: VecDeque<OsString>,
    /// Whether the last word came from the variable, or from a file that it names.
    pub in_variable: bool,
    pub reads_files: bool,
}

impl Words {
    pub fn new(given: Vec<OsString>) -> Words {
        Words {
            from_file: VecDeque::new(),
            from_variable: VecDeque::new(),
            given: given.into(),
            in_variable: false,
            reads_files: true,
        }
    }

    pub fn after_variable(given: Vec<OsString>) -> Result<Words, String> {
        let mut words = Words::new(given);
        if let Some(text) = env::var_os(VARIABLE) {
            bromo_runtime::complain!("NOTE: Picked up {VARIABLE}: {}", text.display());
            let split = bromo_vm::internal::split_words(text.as_bytes());
            let split = split.ok_or_else(|| format!("{VARIABLE} has an unmatched quote"))?;
            words.from_variable = split.into_iter().map(OsString::from_vec).collect();
        }
        Ok(words)
    }

    pub fn next(&mut self) -> Result<Option<OsString>, String> {
        while self.from_file.is_empty() {
            self.in_variable = !self.from_variable.is_empty();
            let word = self.from_variable.pop_front().or_else(|| self.given.pop_front());
            match word.as_ref().filter(|_| self.reads_files).map(|word| word.as_bytes()) {
                Some([b'@', escaped @ ..]) if escaped.starts_with(b"@") => {
                    return Ok(Some(OsStr::from_bytes(escaped).into()));
                }
                Some([b'@', path @ ..]) if !path.is_empty() => {
                    let path = OsStr::from_bytes(path);
                    let file = fs::read(path).map_err(|error| {
                        format!("cannot read the argument file {}: {error}", path.display())
                    })?;
                    self.from_file =
                        argument_file::words(&file).into_iter().map(OsString::from_vec).collect();
                }
                _ => return Ok(word),
            }
        }
        Ok(self.from_file.pop_front())
    }

    /// Makes these the next words.
    pub fn insert(&mut self, words: impl DoubleEndedIterator<Item = OsString>) {
        for word in words.rev() {
            self.from_file.push_front(word);
        }
    }

    /// The program's arguments, in which no file is read.
    pub fn rest(self) -> Vec<OsString> {
        self.from_file.into_iter().chain(self.given).collect()
    }
}
