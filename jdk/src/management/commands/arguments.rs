//! What follows a command's name: words of the forms `NAME`, `NAME=VALUE` and `VALUE`. A value may be in single or double
//! quotes.

use super::{Kind, Parameter};
use crate::os::with_process_id;

/// Values that have been checked against a command's parameters. Asking for a name that it lacks is a bug.
pub struct Arguments {
    parameters: &'static [Parameter],
    /// One for each parameter.
    given: Vec<Option<String>>,
}

struct Word<'a> {
    /// What stands before any `=`, unless the word begins with a quote.
    name: Option<&'a str>,
    value: Option<&'a str>,
}

impl Word<'_> {
    fn whole(&self) -> String {
        Vec::from_iter(self.name.into_iter().chain(self.value)).join("=")
    }
}

const QUOTES: [char; 2] = ['"', '\''];

/// Splits off the value with which `text` begins.
fn value(text: &str) -> Result<(&str, &str), String> {
    let Some(quote) = text.chars().next().filter(|first| QUOTES.contains(first)) else {
        return Ok(text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())));
    };
    match text[1..].split_once(quote) {
        Some((value, rest)) if rest.chars().next().is_none_or(char::is_whitespace) => Ok((value, rest)),
        Some(_) => Err(format!("a space must follow the closing quote in `{text}`")),
        None => Err(format!("the quote in `{text}` is not closed")),
    }
}

fn words(line: &str) -> Result<Vec<Word<'_>>, String> {
    let (mut words, mut rest) = (Vec::new(), line.trim_start());
    while !rest.is_empty() {
        let name_length = rest.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(rest.len());
        let (name, after) = rest.split_at(name_length);
        let (word, after) = if rest.starts_with(QUOTES) {
            value(rest).map(|(value, after)| (Word { name: None, value: Some(value) }, after))?
        } else if let Some(text) = after.strip_prefix('=') {
            value(text).map(|(value, after)| (Word { name: Some(name), value: Some(value) }, after))?
        } else {
            (Word { name: Some(name), value: None }, after)
        };
        words.push(word);
        rest = after.trim_start();
    }
    Ok(words)
}

fn checked(parameter: &Parameter, value: Option<&str>) -> Result<String, String> {
    let name = parameter.name;
    match (parameter.kind, value) {
        (Kind::Switch, None) => Ok("true".into()),
        (Kind::Switch, Some(value)) => match value.to_lowercase() {
            value if value == "true" || value == "false" => Ok(value),
            _ => Err(format!("{name} needs true or false, not `{value}`")),
        },
        (_, None) => Err(format!("{name} needs a value, as in {name}=VALUE")),
        (Kind::Count, Some(value)) if value.parse::<u64>().is_err() => {
            Err(format!("{name} needs a whole number that is not negative, not `{value}`"))
        }
        (Kind::File, Some("")) => Err(format!("{name} must not be empty")),
        (Kind::File, Some(value)) => Ok(with_process_id(value)),
        (Kind::Count | Kind::Text, Some(value)) => Ok(value.into()),
    }
}

impl Arguments {
    pub(super) fn parse(parameters: &'static [Parameter], line: &str) -> Result<Arguments, String> {
        Arguments::bind(parameters, words(line)?)
    }

    /// From names and values, which need no quotes.
    pub(super) fn of(parameters: &'static [Parameter], pairs: &[(&str, &str)]) -> Result<Arguments, String> {
        let words = pairs.iter().map(|&(name, value)| Word { name: Some(name), value: Some(value) });
        Arguments::bind(parameters, words.collect())
    }

    fn bind(parameters: &'static [Parameter], words: Vec<Word>) -> Result<Arguments, String> {
        let mut arguments = Arguments { parameters, given: vec![None; parameters.len()] };
        words.iter().try_for_each(|word| arguments.take(word))?;
        match parameters.iter().find(|it| it.is_required && !arguments.is_given(it.name)) {
            Some(missing) => Err(format!("<{}> is missing", missing.name)),
            None => Ok(arguments),
        }
    }

    fn take(&mut self, word: &Word) -> Result<(), String> {
        let parameters = self.parameters;
        let is_named = |it: &Parameter| Some(it.name) == word.name && (it.is_option || word.value.is_some());
        if let Some(index) = parameters.iter().position(is_named) {
            return self.set(index, word.value);
        }
        // A mistyped option must not become the name of a file.
        let has_dash = |name: &str| name.len() > 1 && name.starts_with('-');
        let is_typo = word.name.is_some_and(has_dash) && parameters.iter().any(|it| has_dash(it.name));
        let free = (0..parameters.len()).find(|&at| !parameters[at].is_option && self.given[at].is_none());
        match free {
            Some(index) if !is_typo => self.set(index, Some(&word.whole())),
            _ => Err(format!("unknown argument `{}`", word.whole())),
        }
    }

    fn set(&mut self, index: usize, value: Option<&str>) -> Result<(), String> {
        let parameter = &self.parameters[index];
        match self.given[index].replace(checked(parameter, value)?) {
            Some(_) => Err(format!("{} is given twice", parameter.name)),
            None => Ok(()),
        }
    }

    fn index(&self, name: &str) -> usize {
        let index = self.parameters.iter().position(|parameter| parameter.name == name);
        index.unwrap_or_else(|| panic!("the command has no parameter {name}"))
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.given[self.index(name)].is_some()
    }

    /// What was given, or else the default.
    pub fn text(&self, name: &str) -> Option<&str> {
        let index = self.index(name);
        self.given[index].as_deref().or(self.parameters[index].default)
    }

    /// For a parameter that is required, or has a default.
    pub fn value(&self, name: &str) -> &str {
        self.text(name).unwrap_or_else(|| panic!("{name} is optional"))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub fn count(&self, name: &str) -> Option<u64> {
        self.text(name)?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::option("-all", Kind::Switch, ""),
        Parameter::option("-gz", Kind::Count, ""),
        Parameter::option("what", Kind::Text, "").default("none"),
        Parameter::argument("file", Kind::File, "").required(),
        Parameter::argument("more", Kind::Text, ""),
    ];

    fn parsed(line: &str) -> Result<String, String> {
        let arguments = Arguments::parse(PARAMETERS, line)?;
        Ok(Vec::from_iter(PARAMETERS.iter().map(|it| arguments.text(it.name).unwrap_or("_"))).join("|"))
    }

    #[test]
    fn options_go_by_name_and_arguments_by_position() {
        for (line, values) in [
            ("a", "_|_|none|a|_"),
            (" a\t-gz=3  b -all ", "true|3|none|a|b"),
            ("-all=FALSE what=gc=debug file", "false|_|gc=debug|file|_"),
            ("'a b' what=\"it's é\" x='y z'", "_|_|it's é|a b|x=y z"),
            ("more=1 file=it's", "_|_|none|it's|1"),
            ("'-all' - what=", "_|_||-all|-"),
            ("%%p %p", "_|_|none|%p|%p"),
        ] {
            assert_eq!(parsed(line).as_deref(), Ok(values), "{line}");
        }
        assert_eq!(parsed("a%p").unwrap(), format!("_|_|none|a{}|_", std::process::id()));
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (line, cause) in [
            ("-all", "<file> is missing"),
            ("-al", "unknown argument `-al`"),
            ("a b c=d", "unknown argument `c=d`"),
            ("a -all=1", "true or false, not `1`"),
            ("a -gz", "-gz needs a value"),
            ("a -gz=-1", "not `-1`"),
            ("a -gz=99999999999999999999", "whole number"),
            ("a -all -all", "-all is given twice"),
            ("''", "file must not be empty"),
            ("'a", "not closed"),
            ("what=\"a\"b", "closing quote"),
        ] {
            assert!(parsed(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
