//! The command line of `java`, whose forms (`-Xmx1g`, `-ea:p...`, `-cp PATH`) no argument parser has.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bromo_vm::{Mode, Options, Program};

pub struct CommandLine {
    pub options: Options,
    /// The targets to log.
    pub logs: Vec<&'static str>,
    pub action: Action,
}

#[derive(PartialEq, Debug)]
pub enum Action {
    Run(Program, Vec<OsString>),
    Version { to_stderr: bool },
    Help,
    Nothing,
}

/// What a flag does with the value that follows it.
#[derive(Clone, Copy)]
enum Valued {
    JavaHome,
    MainModule,
    ClassPath,
    Property(&'static str),
    /// Each use sets another property, with the next number after this prefix.
    Numbered(&'static str),
}

impl Valued {
    fn of(flag: &[u8]) -> Option<Valued> {
        Some(match flag {
            b"--java-home" => Valued::JavaHome,
            b"-m" | b"--module" => Valued::MainModule,
            b"-cp" | b"-classpath" | b"--class-path" => Valued::ClassPath,
            b"-p" | b"--module-path" => Valued::Property("jdk.module.path"),
            b"--upgrade-module-path" => Valued::Property("jdk.module.upgrade.path"),
            b"--limit-modules" => Valued::Property("jdk.module.limitmods"),
            b"--add-modules" => Valued::Numbered("jdk.module.addmods."),
            b"--add-reads" => Valued::Numbered("jdk.module.addreads."),
            b"--add-exports" => Valued::Numbered("jdk.module.addexports."),
            b"--add-opens" => Valued::Numbered("jdk.module.addopens."),
            b"--patch-module" => Valued::Numbered("jdk.module.patch."),
            _ => return None,
        })
    }
}

/// `class_path` is the value of `CLASSPATH`.
pub fn parse(
    mut words: impl Iterator<Item = OsString>,
    class_path: Option<OsString>,
) -> Result<CommandLine, String> {
    let mut line = CommandLine { options: Options::default(), logs: Vec::new(), action: Action::Nothing };
    line.set("sun.java.launcher", "SUN_STANDARD");
    line.set("java.class.path", &class_path.unwrap_or_default().to_string_lossy());
    let mut is_jar = false;
    line.action = loop {
        let Some(word) = words.next() else {
            if is_jar {
                return Err("-jar needs a file".into());
            }
            break Action::Nothing;
        };
        let (name, attached) = split_long_flag(&word);
        if let Some(valued) = Valued::of(name.as_bytes()) {
            let value = attached.map(OsStr::to_owned).or_else(|| words.next());
            let value = value.ok_or_else(|| format!("{} needs a value", name.display()))?;
            match valued {
                Valued::MainModule => break Action::Run(Program::Module(value), words.collect()),
                Valued::JavaHome => line.options.java_home = Some(value.into()),
                Valued::ClassPath => line.set("java.class.path", &value.to_string_lossy()),
                Valued::Property(property) => line.set_for_flag(name, property, &value),
                Valued::Numbered(prefix) => {
                    let count =
                        line.options.properties.iter().filter(|(name, _)| name.starts_with(prefix)).count();
                    line.set_for_flag(name, &format!("{prefix}{count}"), &value);
                }
            }
            continue;
        }
        match &*word.to_string_lossy() {
            "-jar" => is_jar = true,
            "-version" => break Action::Version { to_stderr: true },
            "--version" => break Action::Version { to_stderr: false },
            "-h" | "-?" | "-help" | "--help" => break Action::Help,
            flag if flag.starts_with('-') => {
                line.apply(flag)?;
                line.options.unstable.arguments.push(flag.into());
            }
            _ if is_jar => break Action::Run(Program::Jar(word.into()), words.collect()),
            _ => break Action::Run(Program::Class(word), words.collect()),
        }
    };
    Ok(line)
}

/// Splits `--name=value`.
fn split_long_flag(word: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let bytes = word.as_bytes();
    match bytes.iter().position(|&byte| byte == b'=').filter(|_| bytes.starts_with(b"--")) {
        Some(at) => (OsStr::from_bytes(&bytes[..at]), Some(OsStr::from_bytes(&bytes[at + 1..]))),
        None => (word, None),
    }
}

impl CommandLine {
    fn set(&mut self, property: &str, value: &str) {
        self.options.properties.push((property.into(), value.into()));
    }

    fn set_for_flag(&mut self, flag: &OsStr, property: &str, value: &OsStr) {
        self.set(property, &value.to_string_lossy());
        self.options.unstable.arguments.push(format!("{}={}", flag.display(), value.display()));
    }

    /// Applies a flag that is one word.
    fn apply(&mut self, flag: &str) -> Result<(), String> {
        let options = &mut self.options;
        let size =
            |text| parse_size(text).ok_or_else(|| format!("{flag} has no valid size, such as 512m or 2g"));
        if let Some(property) = flag.strip_prefix("-D") {
            let (name, value) = property.split_once('=').unwrap_or((property, ""));
            self.set(name, value);
        } else if let Some(text) = flag.strip_prefix("-Xmx") {
            options.max_heap = Some(size(text)?);
        } else if let Some(text) = flag.strip_prefix("-Xms") {
            options.unstable.initial_heap = size(text)?;
        } else if let Some(text) = flag.strip_prefix("-Xss") {
            options.stack_size = Some(size(text)?).filter(|&size| size != 0);
        } else if let Some(text) = flag.strip_prefix("-XX:GCStress=") {
            options.unstable.gc_stress =
                Some(text.parse().map_err(|_| format!("{flag} needs a positive number"))?);
        } else if let Some(path) = flag.strip_prefix("-Xbootclasspath/a:") {
            const PROPERTY: &str = "jdk.boot.class.path.append";
            match options.properties.iter_mut().rfind(|(name, _)| name == PROPERTY) {
                Some((_, earlier)) => earlier.extend([":", path]),
                None => self.set(PROPERTY, path),
            }
        } else {
            let assertions = &mut options.unstable.assertions;
            match flag.split_once(':').unwrap_or((flag, "")) {
                ("-ea" | "-enableassertions", target) => assertions.set(target, true),
                ("-da" | "-disableassertions", target) => assertions.set(target, false),
                ("-esa" | "-enablesystemassertions", "") => assertions.system = true,
                ("-dsa" | "-disablesystemassertions", "") => assertions.system = false,
                ("-Xmixed", "") => options.mode = Mode::Mixed,
                ("-Xint", "") => options.mode = Mode::Interpreted,
                ("-Xcomp", "") => options.mode = Mode::Compiled,
                ("-XX", "+PrintCompilation") => options.unstable.print_compilation = true,
                ("-XX", "-PrintCompilation") => options.unstable.print_compilation = false,
                ("-verbose", "class" | "") => self.logs.push("class"),
                ("-verbose", "gc") => self.logs.push("gc"),
                _ => return Err(format!("unrecognized option {flag}; `bromo --help` lists the options")),
            }
        }
        Ok(())
    }
}

/// A number of bytes, which may end with `k`, `m`, `g` or `t` in either case.
fn parse_size(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit =
        ["", "k", "m", "g", "t"].iter().position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> CommandLine {
        parse(text.split(' ').map(OsString::from), Some("inherited".into())).unwrap()
    }

    fn property(text: &str, name: &str) -> Option<String> {
        parsed(text)
            .options
            .properties
            .into_iter()
            .rfind(|property| property.0 == name)
            .map(|(_, value)| value)
    }

    #[test]
    fn sizes_take_a_unit() {
        assert_eq!(["12", "1k", "3M", "2g"].map(parse_size), [12, 1 << 10, 3 << 20, 2 << 30].map(Some));
        assert_eq!(["", "m", "1mb", "1.5g", "-1", "99999999999t"].map(parse_size), [None; 6]);
    }

    #[test]
    fn a_class_path_flag_overrides_the_variable() {
        assert_eq!(property("Main", "java.class.path").unwrap(), "inherited");
        assert_eq!(property("-cp a --class-path=b=c Main -cp d", "java.class.path").unwrap(), "b=c");
    }

    #[test]
    fn repeated_flags_add_up() {
        let flags =
            "--add-opens m/p=a --add-reads=m=b --add-opens=m/q=c -Xbootclasspath/a:x -Xbootclasspath/a:y M";
        assert_eq!(property(flags, "jdk.module.addopens.1").unwrap(), "m/q=c");
        assert_eq!(property(flags, "jdk.module.addreads.0").unwrap(), "m=b");
        assert_eq!(property(flags, "jdk.boot.class.path.append").unwrap(), "x:y");
    }

    #[test]
    fn flags_end_at_the_program() {
        let arguments = || vec!["-Xint".into()];
        assert_eq!(
            parsed("-jar -ea a.jar -Xint").action,
            Action::Run(Program::Jar("a.jar".into()), arguments())
        );
        assert_eq!(
            parsed("--module=m/C -Xint").action,
            Action::Run(Program::Module("m/C".into()), arguments())
        );
    }
}
