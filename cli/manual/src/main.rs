//! Writes the manual page and the shell completions of `bromo` into a `share` folder.
//!
//! The tools come from their clap definitions, and the launcher's options from its `--help`. This is a program of
//! its own so that the generators cost `bromo` nothing, at its start or in its build.

mod completions;
mod page;
mod usage;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use usage::Usage;

fn main() -> Result<(), Box<dyn Error>> {
    let share = PathBuf::from(env::args_os().nth(1).ok_or("usage: bromo-manual FOLDER")?);
    let usage = Usage::of_launcher();
    for (name, text) in [
        ("man/man1/bromo.1", page::render(&usage)?),
        ("bash-completion/completions/bromo", completions::bash(&usage)),
        ("zsh/site-functions/_bromo", completions::zsh(&usage)),
        ("fish/vendor_completions.d/bromo.fish", completions::fish(&usage)),
    ] {
        let path = share.join(name);
        fs::create_dir_all(path.parent().expect("each is in a folder"))?;
        fs::write(&path, text).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    Ok(())
}

/// The tools as the binary takes them: a first word `help` is the name of a class.
fn tools() -> clap::Command {
    bromo_cli::tools().subcommand_required(false).disable_help_subcommand(true)
}
