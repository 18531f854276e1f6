//! Completion for three shells. clap's script completes the tools, and a few lines in each shell's own language add
//! the launcher's options and keep the names of files.

#[cfg(test)]
mod tests;

use clap::{Arg, Command};
use clap_complete::Shell;

use crate::usage::Usage;

pub fn bash(usage: &Usage) -> String {
    generate(Shell::Bash, crate::tools()) + &fill(include_str!("launcher.bash"), usage)
}

/// The launcher's function takes the name of clap's, which the end of the script calls.
pub fn zsh(usage: &Usage) -> String {
    let functions = fill(include_str!("launcher.zsh"), usage) + "\n_bromo_tools() {";
    generate(Shell::Zsh, crate::tools()).replacen("_bromo() {", &functions, 1)
}

/// Without a positional argument, clap would forbid a file as the first word.
pub fn fish(usage: &Usage) -> String {
    generate(Shell::Fish, crate::tools().arg(Arg::new("program")))
        + &fill(include_str!("launcher.fish"), usage)
}

fn generate(shell: Shell, mut command: Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "bromo", &mut script);
    String::from_utf8(script).expect("it is made of strings")
}

fn fill(template: &str, usage: &Usage) -> String {
    let tools = crate::tools();
    let names = Vec::from_iter(tools.get_subcommands().map(Command::get_name));
    template
        .replace("@TOOLS@", &names.join(" "))
        .replace("@OPTIONS@", &Vec::from_iter(usage.options()).join(" "))
}
