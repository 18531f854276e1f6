//! What a diagnostic command is: a row of a table.

use bromo_runtime::{JResult, Thread, Thrown};

use super::Arguments;

/// What a command prints.
pub type Outcome = Result<String, Failure>;

pub enum Failure {
    /// One line, since the JDK's tools join the lines of an error.
    Refused(String),
    Thrown(Thrown),
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Failure {
        Failure::Thrown(thrown)
    }
}

impl From<String> for Failure {
    fn from(reason: String) -> Failure {
        Failure::Refused(reason)
    }
}

impl From<&str> for Failure {
    fn from(reason: &str) -> Failure {
        Failure::Refused(reason.into())
    }
}

/// Who asks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Attach,
    Bean,
}

/// What a security manager must grant to a caller of the bean.
#[derive(Clone, Copy)]
pub enum Permission {
    Monitor,
    Control,
    ReadProperties,
}

#[derive(Clone, Copy)]
pub struct Command {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    /// `Low`, `Medium` or `High`, and perhaps a colon and the reason.
    pub(super) impact: &'static str,
    pub(super) parameters: &'static [Parameter],
    pub(super) action: Action,
    pub(super) runs_java: bool,
    pub(super) is_in_bean: bool,
    pub(super) permission: Permission,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Parsed(fn(&Thread, &Arguments) -> Outcome),
    Raw { run: fn(&Thread, &str, Source) -> Outcome, help: fn(&Thread) -> JResult<String> },
}

impl Command {
    pub const fn new(
        name: &'static str,
        description: &'static str,
        impact: &'static str,
        run: fn(&Thread, &Arguments) -> Outcome,
    ) -> Command {
        Command::of(name, description, impact, Action::Parsed(run))
    }

    /// A command that parses all that follows its name, and says how. Its parameters only describe it to the bean, which
    /// passes arguments only to a command that has some.
    pub const fn raw(
        name: &'static str,
        description: &'static str,
        impact: &'static str,
        run: fn(&Thread, &str, Source) -> Outcome,
        help: fn(&Thread) -> JResult<String>,
    ) -> Command {
        Command::of(name, description, impact, Action::Raw { run, help })
    }

    const fn of(
        name: &'static str,
        description: &'static str,
        impact: &'static str,
        action: Action,
    ) -> Command {
        let permission = Permission::Monitor;
        Command {
            name,
            description,
            impact,
            parameters: &[],
            action,
            runs_java: true,
            is_in_bean: true,
            permission,
        }
    }

    pub const fn with(self, parameters: &'static [Parameter]) -> Command {
        Command { parameters, ..self }
    }

    /// For a command that neither calls Java code nor allocates. An attached tool's thread then gets no object, so the
    /// command works when the heap is full.
    pub const fn without_java(self) -> Command {
        Command { runs_java: false, ..self }
    }

    pub const fn for_attach_only(self) -> Command {
        Command { is_in_bean: false, ..self }
    }

    pub const fn needs(self, permission: Permission) -> Command {
        Command { permission, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    pub(super) description: &'static str,
    pub(super) default: Option<&'static str>,
    /// An option is known by its name, and an argument by its position.
    pub(super) is_option: bool,
    pub(super) is_required: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Switch,
    /// A whole number that is not negative.
    Count,
    Text,
    /// A text in which `%p` stands for the id of the process.
    File,
}

impl Kind {
    /// As the bean's clients know it.
    pub(super) fn name(self) -> &'static str {
        match self {
            Kind::Switch => "BOOLEAN",
            Kind::Count => "INT",
            Kind::Text | Kind::File => "STRING",
        }
    }
}

impl Parameter {
    pub const fn option(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
        Parameter { name, kind, description, default: None, is_option: true, is_required: false }
    }

    pub const fn argument(name: &'static str, kind: Kind, description: &'static str) -> Parameter {
        Parameter { is_option: false, ..Parameter::option(name, kind, description) }
    }

    pub const fn default(self, value: &'static str) -> Parameter {
        Parameter { default: Some(value), ..self }
    }

    pub const fn required(self) -> Parameter {
        Parameter { is_required: true, ..self }
    }
}
