//! Reads the grammar of the generated programs. `tests/generated/README.md` gives its notation.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::files_under;

/// A name such as `value:T`, in which a capital letter stands for what is bound to it.
pub type Name = String;

pub enum Piece {
    Text(String),
    /// `$X`
    Letter(char),
    /// `$name`
    Rule(Name),
    /// `$X=name`
    Bind(char, Name),
    /// `$+name=X`, `$+name=word` or `$+name`
    Offer(Name, String),
}

pub struct Alternative {
    /// The file and line.
    pub place: String,
    pub weight: u32,
    /// Whether it can lead back to its own rule.
    pub nests: bool,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AlternativeId(usize);

/// A letter and its text.
pub type Binding = (char, String);

#[derive(Default)]
pub struct Grammar {
    alternatives: Vec<Alternative>,
    /// With each alternative, the binding that its heading gives it.
    rules: HashMap<Name, Vec<(AlternativeId, Option<Binding>)>>,
}

impl Grammar {
    /// Reads the `.grammar` files in `folder`, in order of name.
    pub fn read(folder: &Path) -> Result<Self> {
        let mut grammar = Self::default();
        for path in files_under(folder, "grammar")? {
            let mut heading = Vec::new();
            for (number, entry) in entries(&fs::read_to_string(&path)?) {
                let place = format!("{}:{number}", path.display());
                match entry.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                    Some(text) => heading = grammar.heading(text).context(place)?,
                    None => grammar.add(&heading, &entry, &place).context(place)?,
                }
            }
        }
        Ok(grammar)
    }

    pub fn get(&self, id: AlternativeId) -> &Alternative {
        &self.alternatives[id.0]
    }

    pub fn ids(&self) -> impl Iterator<Item = AlternativeId> {
        (0..self.alternatives.len()).map(AlternativeId)
    }

    pub fn rule(&self, name: &str) -> &[(AlternativeId, Option<Binding>)] {
        self.rules.get(name).map_or(&[], Vec::as_slice)
    }

    /// The rules that `name`, `name:X in list` or `name:X in some words` stands for.
    fn heading(&self, text: &str) -> Result<Vec<(Name, Option<Binding>)>> {
        let Some((name, list)) = text.split_once(" in ") else { return Ok(vec![(text.to_owned(), None)]) };
        let (family, parameter) = name.split_once(':').context("expected `name:X in list`")?;
        let letter = letter(parameter).context("expected a capital letter after the colon")?;
        let mut words = if list.contains(' ') { list.split(' ').collect() } else { self.words(list)? };
        words.sort_unstable();
        words.dedup();
        Ok(words.iter().map(|&word| (format!("{family}:{word}"), Some((letter, word.to_owned())))).collect())
    }

    fn words(&self, list: &str) -> Result<Vec<&str>> {
        ensure!(!self.rule(list).is_empty(), "no rule `{list}` comes before this");
        let word = |id| match &self.get(id).pieces[..] {
            [Piece::Text(word)] => Ok(word.as_str()),
            _ => bail!("`{list}` is not a list of words"),
        };
        self.rule(list).iter().map(|&(id, _)| word(id)).collect()
    }

    fn add(&mut self, heading: &[(Name, Option<Binding>)], entry: &str, place: &str) -> Result<()> {
        ensure!(!heading.is_empty(), "expected a heading");
        let (mark, text) = entry.split_once(' ').unwrap_or((entry, ""));
        let (weight, texts) = match mark {
            "=" => (1, text.split_whitespace().collect()),
            _ => (mark.trim_end_matches('*').parse().context("expected a weight or `=`")?, vec![text]),
        };
        ensure!(weight > 0, "a weight must be positive");
        for text in texts {
            let id = AlternativeId(self.alternatives.len());
            let (place, nests, pieces) = (place.to_owned(), mark.ends_with('*'), pieces(text)?);
            self.alternatives.push(Alternative { place, weight, nests, pieces });
            for (name, binding) in heading {
                self.rules.entry(name.clone()).or_default().push((id, binding.clone()));
            }
        }
        Ok(())
    }
}

/// The headings and alternatives, each on one line, with the number of the line where it began.
fn entries(text: &str) -> Vec<(usize, String)> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        match entries.last_mut() {
            _ if line.trim().is_empty() || line.starts_with('#') => {}
            Some((_, entry)) if line.starts_with(' ') => entry.extend([" ", line.trim()]),
            _ => entries.push((number, line.trim().to_owned())),
        }
    }
    entries
}

fn pieces(mut text: &str) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once('$') {
        pieces.push(Piece::Text(before.to_owned()));
        let offers = after.starts_with('+');
        let (first, rest) = split_name(&after[usize::from(offers)..])?;
        let (second, rest) = match rest.strip_prefix('=') {
            Some(rest) if !rest.starts_with(' ') => {
                split_name(rest).map(|(name, rest)| (Some(name), rest))?
            }
            _ => (None, rest),
        };
        pieces.push(match second {
            _ if offers => Piece::Offer(first.to_owned(), second.unwrap_or_default().to_owned()),
            Some(rule) => {
                Piece::Bind(letter(first).context("only a capital letter can be bound")?, rule.to_owned())
            }
            None => letter(first).map_or_else(|| Piece::Rule(first.to_owned()), Piece::Letter),
        });
        text = rest;
    }
    pieces.push(Piece::Text(text.to_owned()));
    Ok(pieces)
}

fn split_name(text: &str) -> Result<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != ':').unwrap_or(text.len());
    let name = text[..end].trim_end_matches(':');
    ensure!(!name.is_empty(), "expected a name before `{text}`");
    Ok(text.split_at(name.len()))
}

pub fn letter(name: &str) -> Option<char> {
    name.parse().ok().filter(char::is_ascii_uppercase)
}
