//! Spells out one program from the grammar and a seed.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::grammar::{AlternativeId, Binding, Grammar, Name, Piece, letter};

/// How deep the rules of one family, such as `value:int` and `value:long`, can nest.
const MAX_NESTING: u32 = 3;
/// How deep all rules together can nest.
const MAX_TOTAL_NESTING: usize = 6;
/// Nothing more is nested in a member of the class once it has this many characters.
const MEMBER_SIZE: usize = 2500;
/// A program multiplies each weight by one of these, and so uses some constructs densely and others hardly.
const TASTES: [u32; 6] = [1, 20, 20, 20, 20, 60];
const OFFER_WEIGHT: u32 = 20 * MAX_NESTING;

pub struct Program {
    pub seed: u64,
    pub source: String,
    /// The alternatives that it is made of.
    pub used: Vec<AlternativeId>,
}

impl Program {
    pub fn generate(grammar: &Grammar, seed: u64) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let tastes = grammar.ids().map(|id| (id, TASTES[random.usize(..TASTES.len())])).collect();
        let class = Offer { rule: "class".to_owned(), text: class_name(seed), depth: 0 };
        let mut writer =
            Writer { grammar, random, tastes, names: 0, open: Vec::new(), draft: Draft::default() };
        writer.draft.offers.push(class);
        ensure!(writer.expand("program").is_some(), "the grammar gives no program for seed {seed}");
        Ok(Self { seed, source: lay_out(&writer.draft.text), used: writer.draft.used })
    }

    pub fn class(&self) -> String {
        class_name(self.seed)
    }
}

fn class_name(seed: u64) -> String {
    format!("P{seed}")
}

/// An alternative that lasts until the enclosing brace is closed, such as a local variable.
struct Offer {
    rule: Name,
    text: String,
    depth: usize,
}

/// What has been written so far.
#[derive(Default)]
struct Draft {
    text: String,
    offers: Vec<Offer>,
    used: Vec<AlternativeId>,
    /// The number of open braces.
    depth: usize,
    member_start: usize,
}

impl Draft {
    fn write(&mut self, text: &str) {
        for c in text.chars() {
            self.text.push(c);
            if c == '{' {
                self.depth += 1;
            } else if c == '}' {
                self.depth -= 1;
                self.offers.retain(|offer| offer.depth <= self.depth);
            }
            if self.depth <= 1 {
                self.member_start = self.text.len();
            }
        }
    }

    /// Gives a function that undoes all that is written from now on.
    fn mark(&self) -> impl Fn(&mut Self) + use<> {
        let (text, offers, used) = (self.text.len(), self.offers.len(), self.used.len());
        let (depth, member_start) = (self.depth, self.member_start);
        move |draft| {
            draft.text.truncate(text);
            draft.offers.truncate(offers);
            draft.used.truncate(used);
            draft.depth = depth;
            draft.member_start = member_start;
        }
    }
}

enum Choice<'a> {
    Offered(String),
    Written(AlternativeId, &'a Option<Binding>),
}

struct Writer<'a> {
    grammar: &'a Grammar,
    random: Rng,
    tastes: HashMap<AlternativeId, u32>,
    /// The number of identifiers made.
    names: u32,
    /// The family of each nesting alternative that is being expanded.
    open: Vec<String>,
    draft: Draft,
}

impl<'a> Writer<'a> {
    /// Writes a random alternative of `rule`, or nothing if none of them can be completed here.
    fn expand(&mut self, rule: &str) -> Option<()> {
        let family = rule.split_once(':').map_or(rule, |(family, _)| family);
        let mut choices = self.choices(rule, family);
        let undo = self.draft.mark();
        loop {
            match self.draw(&mut choices)? {
                Choice::Offered(text) => {
                    self.draft.text.push_str(&text);
                    return Some(());
                }
                Choice::Written(id, binding) => {
                    let (alternative, outer) = (self.grammar.get(id), self.open.len());
                    if alternative.nests {
                        self.open.push(family.to_owned());
                    }
                    let written = self.write(&alternative.pieces, binding.iter().cloned().collect());
                    self.open.truncate(outer);
                    if written.is_some() {
                        self.draft.used.push(id);
                        return written;
                    }
                    undo(&mut self.draft);
                }
            }
        }
    }

    fn choices(&self, rule: &str, family: &str) -> Vec<(u32, Choice<'a>)> {
        let is_full = self.draft.text.len() > self.draft.member_start + MEMBER_SIZE;
        let nesting = self.open.iter().filter(|open| *open == family).count() as u32;
        let room = if is_full || self.open.len() == MAX_TOTAL_NESTING { 0 } else { MAX_NESTING - nesting };
        let written = self.grammar.rule(rule).iter().map(|(id, binding)| {
            let alternative = self.grammar.get(*id);
            let factor = self.tastes[id] * if alternative.nests { room } else { MAX_NESTING };
            (alternative.weight * factor, Choice::Written(*id, binding))
        });
        let offered = self.draft.offers.iter().filter(|offer| offer.rule == rule);
        written.chain(offered.map(|offer| (OFFER_WEIGHT, Choice::Offered(offer.text.clone())))).collect()
    }

    /// Takes one out, by weight.
    fn draw(&mut self, choices: &mut Vec<(u32, Choice<'a>)>) -> Option<Choice<'a>> {
        let point = self.random.choice(0..choices.iter().map(|(weight, _)| weight).sum())?;
        let mut sum = 0;
        let index = choices.iter().position(|(weight, _)| {
            sum += weight;
            point < sum
        })?;
        Some(choices.swap_remove(index).1)
    }

    fn write(&mut self, pieces: &[Piece], mut bound: HashMap<char, String>) -> Option<()> {
        for piece in pieces {
            match piece {
                Piece::Text(text) => self.draft.write(text),
                Piece::Letter(letter) => {
                    let text = self.text_of(*letter, &mut bound);
                    self.draft.text.push_str(&text);
                }
                Piece::Rule(name) => self.expand(&resolve(name, &bound))?,
                Piece::Bind(letter, name) => {
                    let start = self.draft.text.len();
                    self.expand(&resolve(name, &bound))?;
                    bound.insert(*letter, self.draft.text.split_off(start).trim().to_owned());
                }
                Piece::Offer(name, word) => {
                    let text =
                        letter(word).map_or_else(|| word.clone(), |letter| self.text_of(letter, &mut bound));
                    self.draft.offers.push(Offer {
                        rule: resolve(name, &bound),
                        text,
                        depth: self.draft.depth,
                    });
                }
            }
        }
        Some(())
    }

    /// A letter that is not bound becomes a new identifier.
    fn text_of(&mut self, letter: char, bound: &mut HashMap<char, String>) -> String {
        let fresh = || {
            self.names += 1;
            format!("{}{}", letter.to_ascii_lowercase(), self.names)
        };
        bound.entry(letter).or_insert_with(fresh).clone()
    }
}

fn resolve(name: &str, bound: &HashMap<char, String>) -> Name {
    let word = |part| letter(part).and_then(|letter| bound.get(&letter)).map_or(part, String::as_str);
    name.split(':').map(word).collect::<Vec<_>>().join(":")
}

/// Gives each statement a line, so that a stack trace tells statements apart.
pub fn lay_out(text: &str) -> String {
    let (mut source, mut line) = (String::new(), Vec::new());
    let (mut depth, mut parentheses) = (0, 0);
    let mut words = text.split_whitespace().peekable();
    while let Some(word) = words.next() {
        line.push(word);
        parentheses += word.matches('(').count();
        parentheses -= word.matches(')').count();
        let goes_on = matches!(words.peek(), Some(&("else" | "catch" | "finally")));
        if parentheses == 0 && (word.ends_with(';') || word == "{" || word == "}" && !goes_on) {
            if line[0].starts_with('}') {
                depth -= 1;
            }
            source.extend(["    ".repeat(depth), line.join(" "), "\n".to_owned()]);
            if word == "{" {
                depth += 1;
            }
            line.clear();
        }
    }
    source + &line.join(" ")
}
