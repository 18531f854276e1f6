//! The flags that print flags. Start scripts parse these lines, so they have HotSpot's columns.

use std::io::{self, Write};

use bromo_jdk::{OptionValue as Value, Origin};

use super::table::{self, Flag, Kind};
use super::values::Values;

/// As it would be given.
pub(super) fn as_flag(flag: Flag, value: &Value) -> String {
    match value {
        Value::Switch(on) => format!("-XX:{}{}", if *on { '+' } else { '-' }, flag.name),
        Value::Text(lines) if flag.kind() == Kind::List => {
            lines.split('\n').map(|line| format!("-XX:{}={line}", flag.name)).collect::<Vec<_>>().join(" ")
        }
        _ => format!("-XX:{}={value}", flag.name),
    }
}

fn sorted() -> Vec<Flag> {
    let mut flags: Vec<_> = table::all().collect();
    flags.sort_unstable_by_key(|flag| flag.name);
    flags
}

/// A closed pipe is no error: `grep -m1` has what it wants.
pub fn print(text: &str) {
    let _lost = io::stdout().write_all(text.as_bytes());
}

impl Values {
    /// Whether flags are to be printed, even with no program.
    pub fn are_printed(&self) -> bool {
        ["PrintFlagsFinal", "PrintFlagsInitial", "PrintCommandLineFlags"].iter().any(|name| self.is_on(name))
    }

    /// What the flags ask to be printed once the VM has made its choices.
    pub fn print_final(&self) {
        if self.is_on("PrintCommandLineFlags") {
            print(&self.changed());
        }
        if self.is_on("PrintFlagsFinal") {
            print(&self.table());
        }
    }

    /// One line of the flags that do not have their defaults.
    pub(super) fn changed(&self) -> String {
        let values = sorted().into_iter().map(|flag| (flag, self.get(flag)));
        let changed = values.filter(|(_, (_, origin))| *origin != Origin::Default);
        changed.map(|(flag, (value, _))| as_flag(flag, &value) + " ").chain(["\n".into()]).collect()
    }

    pub fn table(&self) -> String {
        format!("[Global flags]\n{}", sorted().into_iter().map(|flag| self.line(flag)).collect::<String>())
    }

    fn line(&self, flag: Flag) -> String {
        let (value, origin) = self.get(flag);
        let is_changed = self.given(flag.name).is_some_and(|(given, _)| *given != value);
        let origin = match origin {
            Origin::Default => "default",
            Origin::CommandLine if is_changed => "command line, ergonomic",
            Origin::CommandLine => "command line",
            Origin::Environment => "environment",
            Origin::File => "config file",
            Origin::Image => "jimage",
            Origin::Ergonomic => "ergonomic",
            Origin::Management => "management",
            Origin::Attach => "attach",
        };
        let (name, text) = (flag.name, value.to_string());
        let mut lines = text.split('\n');
        let (mut earlier, mut start) = (String::new(), format!("{:>9} {name:<40} =", flag.kind().name()));
        let mut last = lines.next().unwrap_or_default();
        for line in lines {
            earlier += &format!("{start} {last}\n");
            (start, last) = (format!("{:>9} {name:<39} +=", ""), line);
        }
        let category = if flag.is_manageable() { "{manageable}" } else { "{product}" };
        format!("{earlier}{start} {last:<30} {category:>20} {{{origin}}}\n")
    }
}
