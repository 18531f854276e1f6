//! The command line of a tool that runs a program, on which the tool's own options mix with those of `java`.

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;

use super::command_line;
use super::words::Words;

/// Gives the words that are left for the launcher, too. Ends the process for `--help` or a mistake.
pub fn parse<A: Parser>(mut words: impl Iterator<Item = OsString>) -> (A, Vec<OsString>) {
    let mut command = A::command();
    command.build();
    let (mut own, mut java) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        let (name, is_whole) = text.split_once('=').map_or((&*text, false), |(name, _)| (name, true));
        let option = command.get_arguments().find(|option| {
            option.get_long().is_some_and(|long| name == format!("--{long}"))
                || option.get_short().is_some_and(|short| name == format!("-{short}"))
        });
        match option.filter(|_| expects_option(&java)) {
            Some(option) => {
                own.push(word);
                own.extend((option.get_action().takes_values() && !is_whole).then(|| words.next()).flatten());
            }
            None => java.push(word),
        }
    }
    (A::parse_from(own), java)
}

/// Whether the launcher would take the next word for an option, and not for a value or a program's argument.
fn expects_option(before: &[OsString]) -> bool {
    // With a word behind them, `-jar` is complete, and an option that lacks its value takes that word.
    let words = before.iter().cloned().chain(["Probe".into()]).collect();
    let line = command_line::parse(Words::new(words), None);
    line.is_ok_and(|line| {
        line.request.program.is_some_and(|(program, arguments)| {
            arguments.is_empty() && !matches!(program, bromo_vm::Program::Module(_))
        })
    })
}

/// `--html Main.java Other` is a slip that would cost the user a file.
pub fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["java", "class", "jar"].iter().any(|known| extension == *known))
}
