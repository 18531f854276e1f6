//! Every `-XX:` flag. Parsing, printing and management all read this table, and a test holds `docs/flags.md` to it.

mod lacking;
mod tuning;
mod working;

use bromo_jdk::{Adjustable, OptionValue as Value};

use super::{Outcome, Refusal};
use crate::Options;

/// What can be set while the program runs, besides those that [adjust](Effect::Adjusts) the class library.
const ALSO_MANAGEABLE: &str = "G1PeriodicGCInterval G1PeriodicGCSystemLoadThreshold MaxHeapFreeRatio \
    MinHeapFreeRatio SoftMaxHeapSize FullGCHeapDumpLimit HeapDumpAfterFullGC HeapDumpBeforeFullGC \
    PrintClassHistogram PrintConcurrentLocks";

/// HotSpot's types, whose names scripts search for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Int,
    Uint,
    Intx,
    Uintx,
    Uint64,
    Size,
    Double,
    Text,
    /// Text, to which each use of the flag adds a line.
    List,
}

#[derive(Clone, Copy, Debug)]
pub enum Effect {
    Sets(fn(&mut Options, &Value)),
    /// It may refuse a value of the right type.
    Tries(fn(&mut Options, &Value) -> Outcome),
    /// It can be set again while the program runs.
    Adjusts(fn(&mut Adjustable, &Value)),
    /// Whoever acts on it asks for it by name, once all flags are known.
    IsAsked,
    /// Any value but the default asks for what Bromo lacks, and gets this warning. The default stays.
    Lacks(&'static str),
    Tunes,
}

/// Flags that have a type and an effect in common.
#[derive(Debug)]
pub struct Row {
    kind: Kind,
    /// `NAME[=DEFAULT]` for each. With no default it is false, zero or empty.
    flags: &'static str,
    effect: Effect,
    range: Option<(i32, i32)>,
}

const fn row(kind: Kind, flags: &'static str, effect: Effect) -> Row {
    Row { kind, flags, effect, range: None }
}

const fn tunes(kind: Kind, flags: &'static str) -> Row {
    row(kind, flags, Effect::Tunes)
}

impl Row {
    const fn within(self, least: i32, most: i32) -> Row {
        Row { range: Some((least, most)), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Flag {
    pub name: &'static str,
    default: Option<&'static str>,
    row: &'static Row,
}

/// Those that work come first, so that the usual ones are found soonest.
pub fn all() -> impl Iterator<Item = Flag> {
    [working::WORKING, lacking::LACKING, tuning::TUNING].into_iter().flatten().flat_map(|row| {
        row.flags.split(' ').map(move |flag| match flag.split_once('=') {
            Some((name, default)) => Flag { name, default: Some(default), row },
            None => Flag { name: flag, default: None, row },
        })
    })
}

pub fn find(name: &str) -> Option<Flag> {
    all().find(|flag| flag.name == name)
}

/// For a name in Bromo's own source.
pub fn named(name: &str) -> Flag {
    find(name).unwrap_or_else(|| panic!("the table has no flag {name}"))
}

impl Flag {
    pub fn kind(self) -> Kind {
        self.row.kind
    }

    pub fn effect(self) -> Effect {
        self.row.effect
    }

    pub fn is_manageable(self) -> bool {
        matches!(self.effect(), Effect::Adjusts(_))
            || ALSO_MANAGEABLE.split(' ').any(|name| name == self.name)
    }

    pub fn default(self) -> Value {
        let zero = match self.kind() {
            Kind::Bool => "false",
            Kind::Text | Kind::List => "",
            _ => "0",
        };
        self.kind().parse(self.default.unwrap_or(zero)).expect("a test checks each default")
    }

    pub(super) fn parse(self, text: &str) -> Outcome<Value> {
        let value = self.kind().parse(text).ok_or_else(|| self.kind().refusal())?;
        self.check(&value).map(|()| value)
    }

    pub(super) fn check(self, value: &Value) -> Outcome {
        match self.row.range {
            _ if !self.kind().holds(value) => Err(self.kind().refusal()),
            Some((least, most)) if !(least.into()..=most.into()).contains(&value.real()) => {
                Err(Refusal::OutOfRange(least, most))
            }
            _ => Ok(()),
        }
    }
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Bool => "bool",
            Kind::Int => "int",
            Kind::Uint => "uint",
            Kind::Intx => "intx",
            Kind::Uintx => "uintx",
            Kind::Uint64 => "uint64_t",
            Kind::Size => "size_t",
            Kind::Double => "double",
            Kind::Text => "ccstr",
            Kind::List => "ccstrlist",
        }
    }

    fn parse(self, text: &str) -> Option<Value> {
        Some(match self {
            Kind::Bool => Value::Switch(text.parse().ok()?),
            Kind::Text | Kind::List => Value::Text(text.into()),
            Kind::Double => Value::Real(text.parse().ok().or_else(|| Some(integer(text)? as f64))?),
            _ => Value::Number(integer(text)?),
        })
    }

    fn holds(self, value: &Value) -> bool {
        match (self, value) {
            (Kind::Bool, Value::Switch(_)) | (Kind::Text | Kind::List, Value::Text(_)) => true,
            (Kind::Double, Value::Real(real)) => real.is_finite(),
            (Kind::Int, &Value::Number(number)) => i32::try_from(number).is_ok(),
            (Kind::Uint, &Value::Number(number)) => u32::try_from(number).is_ok(),
            (Kind::Intx, &Value::Number(number)) => i64::try_from(number).is_ok(),
            (Kind::Uintx | Kind::Uint64 | Kind::Size, &Value::Number(number)) => {
                u64::try_from(number).is_ok()
            }
            _ => false,
        }
    }

    fn refusal(self) -> Refusal {
        Refusal::Needs(match self {
            Kind::Bool => "true or false",
            Kind::Int => "a whole number of 32 bits",
            Kind::Intx => "a whole number",
            Kind::Uint => "a whole number of 32 bits that is not negative",
            Kind::Uintx => "a whole number that is not negative",
            Kind::Uint64 | Kind::Size => super::A_SIZE,
            Kind::Double => "a number",
            Kind::Text | Kind::List => "a text",
        })
    }
}

/// Any whole number may have a unit, as a size has.
fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    Some(sign * super::parse_size(digits)? as i128)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_flag_comes_once_and_has_a_default_of_its_type() {
        let mut names = BTreeSet::new();
        for flag in all() {
            assert!(names.insert(flag.name), "{} comes twice", flag.name);
            assert!(flag.kind().holds(&flag.default()), "{}", flag.name);
        }
        assert!(ALSO_MANAGEABLE.split(' ').all(|name| names.contains(name)));
    }

    /// The names in a section of the manual: in the first column of its tables, or in its blocks of text.
    fn documented(heading: &str) -> BTreeSet<&'static str> {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/flags.md"));
        let mut sections = manual.unwrap().leak().split("\n## ");
        let section = sections.find(|section| section.starts_with(heading)).unwrap();
        let cells = section.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next());
        let in_tables = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
        let blocks = section.split("```text").skip(1).filter_map(|block| block.split("```").next());
        let name = |word: &'static str| word.trim_start_matches(['+', '-']).split('=').next().unwrap();
        in_tables.chain(blocks.flat_map(str::split_whitespace)).map(name).collect()
    }

    #[test]
    fn the_manual_has_each_flag_under_its_effect() {
        let heading_of = |flag: &Flag| match flag.effect() {
            Effect::Lacks(_) => "Flags that give a warning",
            Effect::Tunes => "Flags with no effect",
            _ => "Flags that work",
        };
        for heading in all().map(|flag| heading_of(&flag)).collect::<BTreeSet<_>>() {
            let names: BTreeSet<_> =
                all().filter(|flag| heading_of(flag) == heading).map(|flag| flag.name).collect();
            let documented = documented(heading);
            let differing: Vec<_> = names.symmetric_difference(&documented).collect();
            assert!(differing.is_empty(), "{heading}: {differing:?}");
        }
    }
}
