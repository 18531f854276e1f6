//! The VM's `-XX:` flags, as a running program sees them. The table of them is in the layer above.

use std::fmt;
use std::num::NonZeroU32;

pub trait VmOptions: Send + Sync {
    /// In the order of their names.
    fn all(&self) -> Vec<VmOption>;

    fn get(&self, name: &str) -> Option<VmOption>;

    /// Fails with the reason if the option cannot be changed, or not to this value.
    fn set(&self, name: &str, value: OptionValue, origin: Origin) -> Result<(), String>;

    /// As [`VmOptions::set`], for a value as an operator types it.
    fn set_from_text(&self, name: &str, text: &str, origin: Origin) -> Result<(), String>;

    /// The flag that would give the option its value.
    fn as_flag(&self, name: &str) -> Option<String>;

    /// What `-XX:+PrintCommandLineFlags` would print now.
    fn changed(&self) -> String;

    /// What `-XX:+PrintFlagsFinal` would print now.
    fn table(&self) -> String;
}

#[derive(Clone, Debug)]
pub struct VmOption {
    pub name: &'static str,
    pub value: OptionValue,
    pub origin: Origin,
    pub is_writable: bool,
}

/// Where an option's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Default,
    /// The VM has chosen it, from the machine or from other options.
    Ergonomic,
    /// `jlink --add-options`.
    Image,
    /// `-XX:Flags=FILE`.
    File,
    Environment,
    CommandLine,
    Management,
    Attach,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    Switch(bool),
    /// It has 64 bits, with or without a sign.
    Number(i128),
    Real(f64),
    Text(String),
}

/// The settings that options can change while the program runs.
#[derive(Clone, Debug, Default)]
pub struct Adjustable {
    pub heap_dump: HeapDump,
    /// A `NullPointerException` does not say what was null.
    pub plain_null_messages: bool,
}

/// A value of another type reads as false, zero or empty.
impl OptionValue {
    pub fn is_on(&self) -> bool {
        *self == OptionValue::Switch(true)
    }

    /// A negative number counts as zero.
    pub fn count(&self) -> usize {
        if let OptionValue::Number(number @ 0..) = *self { number as usize } else { 0 }
    }

    pub fn real(&self) -> f64 {
        match *self {
            OptionValue::Number(number) => number as f64,
            OptionValue::Real(real) => real,
            _ => 0.0,
        }
    }

    pub fn text(&self) -> &str {
        if let OptionValue::Text(text) = self { text } else { "" }
    }
}

impl From<bool> for OptionValue {
    fn from(on: bool) -> OptionValue {
        OptionValue::Switch(on)
    }
}

impl From<usize> for OptionValue {
    fn from(number: usize) -> OptionValue {
        OptionValue::Number(number as i128)
    }
}

impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            OptionValue::Switch(on) => on.fmt(f),
            OptionValue::Number(number) => number.fmt(f),
            OptionValue::Real(real) => write!(f, "{real:.6}"),
            OptionValue::Text(text) => text.fmt(f),
        }
    }
}

#[derive(Clone, Default, Debug)]
pub struct HeapDump {
    pub is_on: bool,
    /// A file or a folder, with `%p` for the id of this process.
    pub path: String,
    pub gzip_level: Option<NonZeroU32>,
}
