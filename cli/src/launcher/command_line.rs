//! The command line of `java`. What the launcher does not act on itself becomes a one-word flag for the VM.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bromo_vm::Program;
use bromo_vm::internal::{Report, Request, decode};

use super::wildcard;
use super::words::{VARIABLE, Words};

/// The VM's flags whose value may be the next word.
const VALUED: [&str; 9] = [
    "--module-path",
    "--upgrade-module-path",
    "--limit-modules",
    "--add-modules",
    "--add-reads",
    "--add-exports",
    "--add-opens",
    "--patch-module",
    "--enable-native-access",
];

#[derive(Default)]
pub struct CommandLine {
    pub java_home: Option<PathBuf>,
    pub flags: Vec<String>,
    pub request: Request,
    pub action: Action,
}

#[derive(Default, PartialEq, Debug)]
pub enum Action {
    Launch,
    Help {
        to_stderr: bool,
    },
    FullVersion {
        to_stderr: bool,
    },
    #[default]
    Nothing,
}

struct Parser {
    words: Words,
    line: CommandLine,
    has_class_path: bool,
    is_jar: bool,
    is_source: bool,
    /// Something was asked for that takes the place of running the program.
    only_reports: bool,
}

/// `class_path` is the value of `CLASSPATH`.
pub fn parse(words: Words, class_path: Option<OsString>) -> Result<CommandLine, String> {
    let line = CommandLine { flags: vec!["-Dsun.java.launcher=SUN_STANDARD".into()], ..Default::default() };
    let mut parser =
        Parser { words, line, has_class_path: false, is_jar: false, is_source: false, only_reports: false };
    if let Some(path) = &class_path {
        parser.set_class_path(path);
    }
    let mut program = None;
    while program.is_none() && parser.line.action == Action::Nothing {
        let Some(word) = parser.words.next()? else { break };
        let in_variable = parser.words.in_variable;
        let before = (parser.is_jar, parser.only_reports, parser.line.request.dry_run);
        program = parser.take(&word)?;
        let after = (parser.is_jar, parser.only_reports, parser.line.request.dry_run);
        if in_variable && (program.is_some() || before != after || parser.line.action != Action::Nothing) {
            return Err(format!("{} is not allowed in {VARIABLE}: it chooses what to run", word.display()));
        }
    }
    let Parser { words, mut line, has_class_path, is_jar, only_reports, .. } = parser;
    match program {
        _ if line.action != Action::Nothing => {}
        _ if only_reports => line.action = Action::Launch,
        Some(program) => {
            if !has_class_path && matches!(program, Program::Class(_) | Program::Source(_)) {
                line.flags.insert(0, "-Djava.class.path=.".into());
            }
            line.action = Action::Launch;
            line.request.program = Some((program, words.rest()));
        }
        None if is_jar => return Err("-jar needs a file".into()),
        // Scripts ask for the settings with no program.
        None if line.request.show_settings.is_some() => line.action = Action::Launch,
        None => {}
    }
    Ok(line)
}

impl Parser {
    fn take(&mut self, word: &OsStr) -> Result<Option<Program>, String> {
        let path = Path::new(word);
        if !word.as_bytes().starts_with(b"-") {
            let is_source = self.is_source || word.as_bytes().ends_with(b".java") && path.exists();
            return match (self.is_jar, is_source) {
                (true, _) if self.is_source => Err("-jar cannot be used with --source".into()),
                (true, _) => Ok(Some(Program::Jar(path.into()))),
                (false, true) => Ok(Some(Program::Source(path.into()))),
                (false, false) => Ok(Some(Program::Class(word.into()))),
            };
        }
        let (name, attached) = split_long_flag(word);
        let name = &*name.to_string_lossy();
        let mut value = || {
            let value = attached.map_or_else(|| self.words.next(), |value| Ok(Some(value.to_owned())))?;
            value.ok_or_else(|| format!("{name} needs a value"))
        };
        match name {
            "-m" | "--module" => return Ok(Some(Program::Module(value()?))),
            "--java-home" => self.line.java_home = Some(value()?.into()),
            "-d" | "--describe-module" => {
                let module = value()?;
                self.only_report(Report::Module(module));
            }
            "--source" => {
                self.line.flags.push(format!("-Djdk.internal.javac.source={}", decode(&value()?)));
                self.is_source = true;
            }
            "-p" => self.line.flags.push(format!("--module-path={}", decode(&value()?))),
            _ if VALUED.contains(&name) => self.line.flags.push(format!("{name}={}", decode(&value()?))),
            _ if wildcard::FLAGS.contains(&name) => {
                let path = value()?;
                self.set_class_path(&path);
            }
            _ => self.take_word(&decode(word)),
        }
        Ok(None)
    }

    /// Takes a flag that is one word.
    fn take_word(&mut self, flag: &str) {
        let to_stderr = !flag.starts_with("--");
        let (flags, request) = (&mut self.line.flags, &mut self.line.request);
        match flag {
            "-jar" => self.is_jar = true,
            "-h" | "-?" | "-help" | "--help" | "-X" | "--help-extra" => {
                self.line.action = Action::Help { to_stderr }
            }
            "-fullversion" | "--full-version" => self.line.action = Action::FullVersion { to_stderr },
            "-version" | "--version" => {
                request.reports.retain(|report| !matches!(report, Report::Version { .. }));
                self.only_report(Report::Version { to_stderr });
                self.line.action = Action::Launch;
            }
            "-showversion" | "--show-version" => request.reports.push(Report::Version { to_stderr }),
            "--list-modules" => self.only_report(Report::ObservableModules),
            "--validate-modules" => {
                flags.push("-Djdk.module.validation=true".into());
                self.only_reports = true;
            }
            "--show-module-resolution" => flags.push("-Djdk.module.showModuleResolution=true".into()),
            "--dry-run" => request.dry_run = true,
            "--disable-@files" => self.words.reads_files = false,
            "-Xdiag" => flags.push("-Dsun.java.launcher.diag=true".into()),
            "-verbosegc" => flags.push("-verbose:gc".into()),
            "-noverify" => flags.push("-Xverify:none".into()),
            "-verify" => flags.push("-Xverify:all".into()),
            "-verifyremote" => flags.push("-Xverify:remote".into()),
            "-noclassgc" => flags.push("-Xnoclassgc".into()),
            _ if flag.starts_with("-splash:") => {
                bromo_runtime::complain!("bromo: warning: {flag} has no effect: no splash screen is shown")
            }
            _ if flag.split(':').next() == Some("-XshowSettings") => {
                request.show_settings = Some(flag.into())
            }
            _ if ["-ms", "-mx", "-ss"].iter().any(|old| flag.starts_with(old)) => {
                flags.push(format!("-X{}", &flag[1..]))
            }
            // The kernel passes all that follows the program on a `#!` line as one word.
            _ if flag.starts_with("--source ") => {
                self.words.insert(flag.split_whitespace().map(OsString::from))
            }
            _ => {
                self.has_class_path |= flag.starts_with("-Djava.class.path=");
                flags.push(flag.into());
            }
        }
    }

    fn only_report(&mut self, report: Report) {
        self.line.request.reports.push(report);
        self.only_reports = true;
    }

    fn set_class_path(&mut self, path: &OsStr) {
        self.line.flags.push(format!("-Djava.class.path={}", decode(&wildcard::expand(path))));
        self.has_class_path = true;
    }
}

/// Splits `--name=value`.
fn split_long_flag(word: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let bytes = word.as_bytes();
    match bytes.iter().position(|&byte| byte == b'=').filter(|_| bytes.starts_with(b"--")) {
        Some(at) => (OsStr::from_bytes(&bytes[..at]), Some(OsStr::from_bytes(&bytes[at + 1..]))),
        None => (word, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> CommandLine {
        parse(Words::new(text.split(' ').map(OsString::from).collect()), Some("inherited".into())).unwrap()
    }

    #[test]
    fn a_class_path_flag_overrides_the_variable() {
        assert_eq!(parsed("Main").flags.pop().unwrap(), "-Djava.class.path=inherited");
        assert_eq!(parsed("-cp a --class-path=b=c Main -cp d").flags.pop().unwrap(), "-Djava.class.path=b=c");
    }

    #[test]
    fn flags_end_at_the_program() {
        let program = |text| parsed(text).request.program.unwrap();
        assert_eq!(program("-jar -ea a.jar -Xint"), (Program::Jar("a.jar".into()), vec!["-Xint".into()]));
        assert_eq!(program("--module=m/C @file"), (Program::Module("m/C".into()), vec!["@file".into()]));
    }
}
