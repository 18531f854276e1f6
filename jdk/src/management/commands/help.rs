//! `help`.

use bromo_runtime::{JResult, Thread};

use super::{Action, Arguments, Command, Kind, Outcome, Parameter, Source, all, find, prepare_for_java};

pub(super) const COMMANDS: &[Command] =
    &[Command::new("help", "Lists the commands, or describes one.", "Low", help)
        .with(&[
            Parameter::option("-all", Kind::Switch, "Say what each command does."),
            Parameter::argument("command name", Kind::Text, "The command to describe."),
        ])
        .without_java()];

/// Tools take the names from the lines between the first one and the empty one.
fn help(t: &Thread, arguments: &Arguments) -> Outcome {
    if let Some(name) = arguments.text("command name") {
        return Ok(describe(t, find(name, Source::Attach)?)?);
    }
    let commands = all(Source::Attach).into_iter();
    if arguments.is_on("-all") {
        return Ok(commands.map(|it| format!("{}\n\t{}\n\n", it.name, it.description)).collect());
    }
    let names: String = commands.map(|command| format!("{}\n", command.name)).collect();
    Ok(format!("These commands are available:\n{names}\n`help COMMAND` describes one.\n"))
}

pub(super) fn describe(t: &Thread, command: &Command) -> JResult<String> {
    let syntax = match command.action {
        Action::Parsed(_) => syntax(command.name, command.parameters),
        Action::Raw { help, .. } => prepare_for_java(t).and_then(|()| help(t))?,
    };
    Ok(format!("{}\n{}\n\nImpact: {}\n\n{syntax}", command.name, command.description, command.impact))
}

pub(super) fn syntax(name: &str, parameters: &[Parameter]) -> String {
    let (options, arguments): (Vec<&Parameter>, Vec<_>) = parameters.iter().partition(|it| it.is_option);
    let mut text = format!("Syntax : {name}{}", if options.is_empty() { "" } else { " [options]" });
    for Parameter { name, is_required, .. } in &arguments {
        text += &if *is_required { format!(" <{name}>") } else { format!(" [<{name}>]") };
    }
    text.push('\n');
    for (heading, parameters) in [("Arguments:", arguments), ("Options: (as NAME or NAME=VALUE)", options)] {
        if !parameters.is_empty() {
            text += &format!("\n{heading}\n");
            text.extend(parameters.into_iter().map(line));
        }
    }
    text
}

fn line(parameter: &Parameter) -> String {
    let Parameter { name, kind, description, default, is_required, .. } = parameter;
    let optional = if *is_required { "" } else { "[optional] " };
    let default = default.unwrap_or(if *kind == Kind::Switch { "false" } else { "no default value" });
    format!("\t{name} : {optional}{description} ({}, {default})\n", kind.name())
}
