//! The VM's flags, as a launcher or a caller of `JNI_CreateJavaVM` passes them: one word each.

mod advanced;
mod ignored;
pub mod locale;
pub mod words;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::{env, fs};

use locale::decode;

use crate::{Error, Mode, Options};

/// Why a flag is not taken.
#[derive(Debug, PartialEq)]
enum Refusal {
    Unrecognized,
    /// It lacks the thing that is named.
    Needs(&'static str),
    /// It asks for the feature that is named.
    Unsupported(&'static str),
    Invalid(String),
}

type Outcome<T = ()> = Result<T, Refusal>;

/// Properties that a launcher sets for itself. Programs do not see them among the VM's arguments.
const LAUNCHERS_OWN: [&str; 3] = ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

impl Options {
    /// Reads flags as `JNI_CreateJavaVM` does. Each is one word, such as `-Xmx1g` or `--add-modules=java.sql`.
    ///
    /// Those in `JAVA_TOOL_OPTIONS` come before them and those in `_JAVA_OPTIONS` after, and each of these
    /// variables is noted on standard error. `CLASSPATH` is the class path until a flag sets another.
    pub fn from_flags(flags: impl IntoIterator<Item = impl Into<String>>) -> Result<Options, Error> {
        read(flags.into_iter().map(Into::into).collect(), false)
    }

    pub(crate) fn set(&mut self, property: &str, value: &str) {
        self.properties.push((property.into(), value.into()));
    }

    /// Sets the first of `prefix.0`, `prefix.1` and so on that is free.
    fn set_next(&mut self, prefix: &str, value: &str) {
        let count = self.properties.iter().filter(|(name, _)| name.starts_with(prefix)).count();
        self.set(&format!("{prefix}.{count}"), value);
    }

    pub(crate) fn add_module(&mut self, module: &str) {
        self.set_next("jdk.module.addmods", module);
    }

    fn apply(&mut self, flag: &str) -> Outcome {
        if let Some(property) = flag.strip_prefix("-D") {
            self.apply_property(property)?;
        } else if let Some(advanced) = flag.strip_prefix("-XX:") {
            self.apply_advanced(advanced)?;
        } else if let Some(long) = flag.strip_prefix("--") {
            self.apply_long(long)?;
        } else if let Some((name @ ("-Xmx" | "-Xms" | "-Xmn" | "-Xss"), text)) = flag.split_at_checked(4) {
            let size = Some(size(text)?).filter(|&size| size != 0);
            match name {
                "-Xmx" => self.max_heap = Some(size.unwrap_or(0)),
                "-Xms" => self.unstable.heap.initial = size,
                "-Xss" => self.stack_size = size,
                _ => {}
            }
        } else {
            let (name, value) = flag.split_once(':').unwrap_or((flag, ""));
            self.apply_short(name, value)?;
        }
        Ok(())
    }

    fn apply_property(&mut self, property: &str) -> Outcome {
        let (name, value) = property.split_once('=').unwrap_or((property, ""));
        if matches!(name, "java.ext.dirs" | "java.endorsed.dirs") && !matches!(value, "" | "\"\"") {
            return Err(Refusal::Invalid(
                "Java 9 has removed this; use the class path or the module path".into(),
            ));
        }
        // Only the module flags set these, or their numbers could clash.
        let reserved = ["addmods", "addreads", "addexports", "addopens", "patch", "enable.native.access"];
        match name.strip_prefix("jdk.module.") {
            Some(rest) if reserved.iter().any(|prefix| rest.starts_with(prefix)) => {
                eprintln!("bromo: warning: the property {name} is reserved, and is ignored");
            }
            _ => self.set(name, value),
        }
        Ok(())
    }

    fn apply_long(&mut self, flag: &str) -> Outcome {
        let Some((name, value)) = flag.split_once('=') else {
            self.unstable.enable_preview |= flag == "enable-preview";
            return if flag == "enable-preview" { Ok(()) } else { Err(Refusal::Unrecognized) };
        };
        match name {
            "module-path" => self.set("jdk.module.path", value),
            "upgrade-module-path" => self.set("jdk.module.upgrade.path", value),
            "limit-modules" => self.set("jdk.module.limitmods", value),
            "add-modules" => self.add_module(value),
            "add-reads" => self.set_next("jdk.module.addreads", value),
            "add-exports" => self.set_next("jdk.module.addexports", value),
            "add-opens" => self.set_next("jdk.module.addopens", value),
            "patch-module" if !value.contains('=') => return Err(Refusal::Needs("MODULE=PATH")),
            "patch-module" => self.set_next("jdk.module.patch", value),
            "enable-native-access" => self.set_next("jdk.module.enable.native.access", value),
            "illegal-native-access" => self.set("jdk.module.illegal.native.access", value),
            "sun-misc-unsafe-memory-access" if ["allow", "warn", "debug", "deny"].contains(&value) => {
                self.set("sun.misc.unsafe.memory.access", value);
            }
            "sun-misc-unsafe-memory-access" => return Err(Refusal::Needs("allow, warn, debug or deny")),
            "finalization" if value == "enabled" || value == "disabled" => {
                self.unstable.jdk.disable_finalization = value == "disabled";
            }
            "finalization" => return Err(Refusal::Needs("enabled or disabled")),
            "illegal-access" => {}
            _ => return Err(Refusal::Unrecognized),
        }
        Ok(())
    }

    /// Applies `name` or `name:value`.
    fn apply_short(&mut self, name: &str, value: &str) -> Outcome {
        let (jdk, logs) = (&mut self.unstable.jdk, &mut self.unstable.logs);
        match (name, value) {
            ("-ea" | "-enableassertions", target) => jdk.assertions.set(target, true),
            ("-da" | "-disableassertions", target) => jdk.assertions.set(target, false),
            ("-esa" | "-enablesystemassertions", "") => jdk.assertions.system = true,
            ("-dsa" | "-disablesystemassertions", "") => jdk.assertions.system = false,
            ("-Xmixed", "") => self.mode = Mode::Mixed,
            ("-Xint", "") => self.mode = Mode::Interpreted,
            ("-Xcomp", "") => self.mode = Mode::Compiled,
            ("-Xrs", "") => jdk.reduce_signal_usage = true,
            ("-Xverify", "" | "all" | "remote" | "none") => self.unstable.skip_verification = value == "none",
            ("-verbose", "class" | "") => logs.add("class+load,class+unload").map_err(Refusal::Invalid)?,
            ("-verbose", "gc") => logs.add("gc").map_err(Refusal::Invalid)?,
            ("-verbose", "jni") => logs.add("jni+resolve=debug").map_err(Refusal::Invalid)?,
            ("-Xlog", request) => logs.add(request).map_err(Refusal::Invalid)?,
            ("-Xloggc", file) => logs.add(&format!("gc:file=\"{file}\"")).map_err(Refusal::Invalid)?,
            ("-javaagent", "") => return Err(Refusal::Needs("a jar")),
            ("-javaagent", agent) => {
                jdk.java_agents.push(agent.into());
                self.add_module("java.instrument");
            }
            ("-Xbootclasspath/a", path) => {
                const PROPERTY: &str = "jdk.boot.class.path.append";
                match self.properties.iter_mut().rfind(|(name, _)| name == PROPERTY) {
                    Some((_, earlier)) => earlier.extend([":", path]),
                    None => self.set(PROPERTY, path),
                }
            }
            ("-Xrunjdwp", _) => return Err(Refusal::Unsupported("debuggers")),
            ("-agentlib", agent) if agent.starts_with("jdwp") => {
                return Err(Refusal::Unsupported("debuggers"));
            }
            ("-agentlib" | "-agentpath", _) => return Err(Refusal::Unsupported("native agents")),
            ("-Xbatch", "") => self.unstable.jit.foreground = true,
            ("-server" | "-client", "") => self.unstable.jit.optimizes = name == "-server",
            ("-Xshare", choice @ ("auto" | "off" | "on")) => {
                self.unstable.jdk.disable_cache = choice == "off"
            }
            ("-Xcheck", "jni")
            | ("-verbose", "module")
            | ("-Xdebug" | "-Xnoagent" | "-Xnoclassgc" | "-Xfuture", "") => {}
            _ if ["-Xminf", "-Xmaxf", "-Xmaxjitcodesize"].iter().any(|old| name.starts_with(old)) => {}
            _ => return Err(Refusal::Unrecognized),
        }
        Ok(())
    }
}

/// With `lenient`, unrecognised flags that start with `-X` or `_` are left out, as the JNI allows.
pub fn read(given: Vec<String>, lenient: bool) -> Result<Options, Error> {
    let mut flags = Vec::new();
    for flag in [variable("JAVA_TOOL_OPTIONS")?, given, variable("_JAVA_OPTIONS")?].into_iter().flatten() {
        match flag.strip_prefix("-XX:VMOptionsFile=") {
            Some(path) => {
                let file = fs::read(path).map_err(|error| Error(format!("cannot read {path}: {error}")))?;
                flags.extend(split(words::text_of(&file), path)?);
            }
            None => flags.push(flag),
        }
    }
    let mut options = Options::default();
    env::var_os("CLASSPATH").inspect(|path| options.set("java.class.path", &decode(path)));
    apply_all(options, flags, lenient)
}

fn apply_all(mut options: Options, mut flags: Vec<String>, lenient: bool) -> Result<Options, Error> {
    let is_last = |flag: &&String| flag.ends_with("IgnoreUnrecognizedVMOptions");
    let ignore_all = flags.iter().rfind(is_last).is_some_and(|flag| flag.starts_with("-XX:+"));
    for flag in &flags {
        let may_ignore = ignore_all || lenient && (flag.starts_with("-X") || flag.starts_with('_'));
        return Err(Error(match options.apply(flag) {
            Ok(()) => continue,
            Err(Refusal::Unrecognized) if may_ignore => continue,
            Err(Refusal::Unrecognized) => {
                format!("unrecognized option {flag}; `bromo --help` lists the options")
            }
            Err(Refusal::Needs(what)) => format!("{flag} needs {what}"),
            Err(Refusal::Unsupported(what)) => format!("{flag}: Bromo does not support {what}"),
            Err(Refusal::Invalid(why)) => format!("{flag}: {why}"),
        }));
    }
    flags.retain(|flag| !LAUNCHERS_OWN.iter().any(|own| flag.starts_with(own)));
    options.unstable.jdk.arguments = flags;
    Ok(options)
}

#[expect(unsafe_code)]
fn variable(name: &str) -> Result<Vec<String>, Error> {
    // SAFETY: `getauxval` has no precondition.
    let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    let Some(text) = env::var_os(name).filter(|_| !is_privileged) else { return Ok(Vec::new()) };
    eprintln!("Picked up {name}: {}", text.display());
    split(text.as_bytes(), name)
}

fn split(text: &[u8], source: &str) -> Result<Vec<String>, Error> {
    let words = words::split_words(text).ok_or_else(|| Error(format!("{source} has an unmatched quote")))?;
    Ok(words.iter().map(|word| decode(OsStr::from_bytes(word))).collect())
}

/// A number of bytes, which may end with `k`, `m`, `g` or `t` in either case.
pub fn parse_size(text: &str) -> Option<usize> {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let unit =
        ["", "k", "m", "g", "t"].iter().position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]))?;
    digits.parse::<usize>().ok()?.checked_mul(1 << (10 * unit))
}

fn size(text: &str) -> Outcome<usize> {
    parse_size(text).ok_or(Refusal::Needs("a size, such as 512m or 2g"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str, lenient: bool) -> Result<Options, Error> {
        apply_all(Options::default(), text.split(' ').map(String::from).collect(), lenient)
    }

    #[test]
    fn sizes_take_a_unit() {
        assert_eq!(["12", "1k", "3M", "2g"].map(parse_size), [12, 1 << 10, 3 << 20, 2 << 30].map(Some));
        assert_eq!(["", "m", "1mb", "1.5g", "-1", "99999999999t"].map(parse_size), [None; 6]);
    }

    #[test]
    fn repeated_flags_add_up() {
        let flags = "--add-opens=m/p=a --add-modules=m --add-opens=m/q=c -Xbootclasspath/a:x -Xbootclasspath/a:y \
                     -javaagent:a.jar=x:y -javaagent:b.jar";
        let options = parsed(flags, false).unwrap();
        let property = |name| &options.properties.iter().rfind(|property| property.0 == name).unwrap().1;
        assert_eq!(property("jdk.module.addopens.1"), "m/q=c");
        assert_eq!(property("jdk.module.addmods.1"), "java.instrument");
        assert_eq!(property("jdk.boot.class.path.append"), "x:y");
        assert_eq!(options.unstable.jdk.java_agents, ["a.jar=x:y", "b.jar"]);
    }

    #[test]
    fn only_unrecognized_flags_can_be_ignored() {
        let ignore = "-XX:+IgnoreUnrecognizedVMOptions";
        assert!(parsed(&format!("-XX:+Typo --typo -Xtypo {ignore}"), false).is_ok());
        assert!(parsed(&format!("{ignore} -XX:+Typo -XX:-IgnoreUnrecognizedVMOptions"), false).is_err());
        assert!(parsed(&format!("{ignore} -Xmxlots"), false).is_err());
        assert!(parsed("-Xtypo _typo", true).is_ok() && parsed("-typo", true).is_err());
    }
}
