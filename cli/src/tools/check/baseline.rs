//! The file of accepted findings. A line names no jar and no source line, so that it outlasts an upgrade.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;
use std::{fmt, fs};

use bromo_linker::{MemberName, Role};
use bromo_vm::internal::text_of;

use super::triage::Problem;
use crate::tools::Result;
use crate::tools::output::{dotted, plain};

const FORMAT: &str = "bromo-baseline";
const VERSION: &str = "1";
const ARROW: &str = " -> ";

/// `NoSuchMethodError a.B.run()V -> c.D.go(I)V`
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key(String);

impl Key {
    fn new(text: &str) -> Key {
        Key(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn of(problem: &Problem) -> Key {
        let spell = |member: &MemberName| {
            let colon = if member.is_method() { "" } else { ":" };
            format!("{}.{}{colon}{}", dotted(&member.class), member.name, member.descriptor)
        };
        let Problem { error, unit, site, .. } = problem;
        let party =
            |role| error.parties().iter().find(|party| party.role == role).map(|party| dotted(&party.name));
        let place = site.map_or_else(|| dotted(unit.name), |(method, _)| spell(&method.into()));
        let subject =
            error.member().map(spell).or_else(|| party(Role::Target)).or_else(|| party(Role::Verified));
        let receiver = party(Role::Receiver).map(|class| format!(" on {class}")).unwrap_or_default();
        let kind = error.kind().class_name().trim_start_matches("java/lang/");
        let line = format!("{kind} {place}{ARROW}{}{receiver}", subject.as_deref().unwrap_or("-"));
        Key::new(&plain(line).to_string())
    }
}

#[derive(Default)]
pub struct Baseline {
    keys: BTreeSet<Key>,
    /// The file's lines, with its comments.
    lines: Vec<String>,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        let at = |problem: &dyn fmt::Display| format!("{}: {problem}", path.display());
        let bytes = fs::read(path).map_err(|error| at(&error))?;
        let text = str::from_utf8(text_of(&bytes)).map_err(|_| at(&"a baseline must be saved as UTF-8"))?;
        let lines: Vec<String> =
            text.replace("\r\n", "\n").split_terminator(['\n', '\r']).map(str::to_owned).collect();
        let mut entries = lines
            .iter()
            .zip(1..)
            .filter(|(line, _)| !is_comment(line))
            .map(|(line, number)| (Key::new(line), number));
        match entries.next().as_ref().and_then(|(Key(line), _)| line.split_once(' ')) {
            Some((FORMAT, VERSION)) => {}
            Some((FORMAT, other)) => {
                return Err(at(&format_args!(
                    "this Bromo reads baselines of version {VERSION}, and not {other}"
                ))
                .into());
            }
            _ => return Err(at(&format_args!("a baseline must begin with `{FORMAT} {VERSION}`")).into()),
        }
        let checked = entries.map(|(key, number)| {
            if key.0.contains(ARROW) {
                Ok(key)
            } else {
                Err(at(&format_args!("line {number} is not of the form `ERROR PLACE{ARROW}SUBJECT`")))
            }
        });
        Ok(Baseline { keys: checked.collect::<std::result::Result<_, _>>()?, lines })
    }

    /// Makes the file list just these keys. Its comments stay, and any other kind of file is refused.
    pub fn write(path: &Path, keys: &BTreeSet<Key>) -> Result<Baseline> {
        let old = match fs::metadata(path) {
            Ok(file) if file.len() > 0 => Baseline::read(path)?,
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(format!("{}: {error}", path.display()).into());
            }
            _ => Baseline { lines: vec![format!("{FORMAT} {VERSION}")], ..Baseline::default() },
        };
        let mut lines = old.lines;
        lines.retain(|line| !old.keys.contains(&Key::new(line)) || keys.contains(&Key::new(line)));
        lines.extend(keys.difference(&old.keys).map(|Key(line)| line.clone()));
        fs::write(path, lines.join("\n") + "\n").map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Baseline { keys: keys.clone(), lines })
    }

    pub fn accepts(&self, key: &Key) -> bool {
        self.keys.contains(key)
    }

    /// How many of its lines accept none of these.
    pub fn count_stale(&self, found: &BTreeSet<Key>) -> usize {
        self.keys.difference(found).count()
    }
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}
