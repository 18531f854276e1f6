//! Members and errors, as more than one tool reports them.

use std::fmt::{self, Display};

use bromo_linker::{LinkError, MemberName};
use serde::{Serialize, Serializer};

use super::output::{FAINT, PLACE, dotted, paint, plain};
use super::program::Program;

/// A field or method.
#[derive(Clone)]
pub struct Member(pub MemberName);

impl Member {
    pub fn of(member: impl Into<MemberName>) -> Member {
        Member(member.into())
    }

    /// Without its class: `void run(int)`.
    pub fn bare(&self) -> String {
        let qualified = format!(" {}.", dotted(&self.0.class));
        self.0.to_string().replacen(&qualified, " ", 1)
    }
}

impl Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        plain(&self.0).fmt(f)
    }
}

impl Serialize for Member {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let MemberName { class, name, descriptor, .. } = &self.0;
        serializer.collect_map([
            ("class", dotted(class)),
            ("name", name.to_string()),
            ("descriptor", descriptor.to_string()),
        ])
    }
}

/// An error that the VM would throw, and what lies behind it.
#[derive(Serialize)]
pub struct Failure {
    pub error: String,
    pub message: String,
    member: Option<Member>,
    classes: Vec<Party>,
    shadowed: Vec<Shadowed>,
    nearest: Option<Member>,
}

#[derive(Serialize)]
struct Party {
    role: String,
    name: String,
    origin: Option<String>,
}

#[derive(Serialize)]
struct Shadowed {
    class: String,
    origin: String,
    has_member: Option<bool>,
    #[serde(skip)]
    phrase: String,
}

impl Failure {
    pub fn new(program: &Program, error: &LinkError) -> Failure {
        let diagnosis = program.diagnose(error);
        let classes = error.parties().iter().chain(&diagnosis.supertypes).map(|party| Party {
            role: party.role.to_string(),
            name: dotted(&party.name),
            origin: party.origin.as_ref().map(ToString::to_string),
        });
        let shadowed = diagnosis.shadowed.iter().map(|copy| Shadowed {
            class: dotted(&copy.name),
            origin: copy.origin.to_string(),
            has_member: copy.has_member,
            phrase: copy.to_string(),
        });
        Failure {
            error: error.kind().to_string(),
            message: error.message().to_owned(),
            member: error.member().cloned().map(Member),
            classes: classes.collect(),
            shadowed: shadowed.collect(),
            nearest: diagnosis.nearest.map(Member),
        }
    }

    /// The message in one line. That of a `VerifyError` has several, and that of a `NoSuchFieldError` may be a bare name.
    pub fn headline(&self) -> String {
        if let Some(member) = self
            .member
            .as_ref()
            .filter(|member| !member.0.is_method() && self.error.ends_with("NoSuchFieldError"))
        {
            return format!("'{member}'");
        }
        let lines = self.message.lines().map(str::trim).filter(|line| !line.ends_with(':'));
        plain(lines.collect::<Vec<_>>().join("; ")).to_string()
    }

    /// Labelled rows about all but the caller, whom each tool names in its own way.
    pub fn write_rows(&self, f: &mut fmt::Formatter<'_>, indent: &str) -> fmt::Result {
        for Party { role, name, origin } in self.classes.iter().filter(|party| party.role != "caller") {
            let (role, name) = (paint(FAINT, role), plain(name));
            match origin {
                Some(origin) => writeln!(f, "{indent}{role}\t{name} in {}", paint(PLACE, origin))?,
                None => writeln!(f, "{indent}{role}\t{name}, which was not found")?,
            }
        }
        for copy in &self.shadowed {
            writeln!(f, "{indent}{}\t{}", paint(FAINT, "shadowed"), plain(&copy.phrase))?;
        }
        if let Some(nearest) = &self.nearest {
            writeln!(f, "{indent}{}\t{nearest}", paint(FAINT, "nearest"))?;
        }
        Ok(())
    }
}
