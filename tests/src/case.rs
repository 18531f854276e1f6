//! A Java program to test with, and what its headers ask for.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::{files_under, root};

/// A way for Bromo to execute bytecode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Interpreted,
    Mixed,
    Compiled,
    /// The optimiser takes whatever is a little warm, at once.
    Optimized,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Interpreted, Self::Mixed, Self::Compiled, Self::Optimized];

    /// The word for this mode in headers and in the names of tests.
    pub fn name(self) -> &'static str {
        match self {
            Self::Interpreted => "interpreted",
            Self::Mixed => "mixed",
            Self::Compiled => "compiled",
            Self::Optimized => "optimised",
        }
    }

    /// The flags that select this mode.
    pub fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Interpreted => &["-Xint"],
            Self::Mixed => &[],
            Self::Compiled => &["-Xcomp", "-XX:+VerifyCompilation", "-XX:+VerifyReferenceMaps"],
            Self::Optimized => {
                &["-Xbatch", "-XX:CompileThreshold=20", "-XX:+VerifyCompilation", "-XX:+VerifyAssumptions"]
            }
        }
    }
}

/// One source file. The crate's documentation lists the headers.
#[derive(Debug, Default)]
pub struct Case {
    pub path: PathBuf,
    pub source: String,
    pub flags: Vec<String>,
    pub bromo_flags: Vec<String>,
    pub javac_flags: Vec<String>,
    pub modes: Vec<Mode>,
    pub compare_stderr: bool,
    pub shuns_stress: bool,
    pub exit_code: i32,
    /// The first and the last feature release of the JDK that it is for.
    pub releases: (Option<u16>, Option<u16>),
    /// The release in which what it uses is a preview.
    pub preview: Option<u16>,
}

impl Case {
    /// Every case in the repository.
    pub fn all() -> Result<Vec<Self>> {
        let mut paths = files_under(&root().join("examples"), "java")?;
        paths.extend(files_under(&root().join("tests/java"), "java")?);
        let read = |path: &Path| Self::parse(path, fs::read_to_string(path)?);
        paths.iter().map(|path| read(path).with_context(|| format!("in {}", path.display()))).collect()
    }

    fn parse(path: &Path, source: String) -> Result<Self> {
        let mut case = Self { path: path.to_owned(), modes: Mode::ALL.to_vec(), ..Self::default() };
        let comments = source.lines().map_while(|line| line.strip_prefix("//"));
        for (key, value) in comments.filter_map(|comment| comment.trim().split_once(": ")) {
            let words = value.split_whitespace().map(String::from);
            match key {
                "flags" => case.flags.extend(words),
                "bromo-flags" => case.bromo_flags.extend(words),
                "javac-flags" => case.javac_flags.extend(words),
                "modes" => case.modes = parse_modes(value)?,
                "compare" if value == "stderr" => case.compare_stderr = true,
                "no-stress" => case.shuns_stress = true,
                "release" => case.releases = parse_releases(value)?,
                "preview" => case.preview = Some(value.parse().context("`preview` takes a release")?),
                "exit" => case.exit_code = value.parse().context("the exit code is not a number")?,
                // One lower-case word before the colon is meant as a header; anything else is prose.
                _ if key.chars().all(|c| c.is_ascii_lowercase() || c == '-') => {
                    bail!("unknown header `{key}: {value}`")
                }
                _ => {}
            }
        }
        Ok(Self { source, ..case })
    }

    pub fn runs_on(&self, release: u16) -> bool {
        let (first, last) = self.releases;
        (first.unwrap_or(0)..=last.unwrap_or(u16::MAX)).contains(&release)
    }

    /// The class whose `main` is run.
    pub fn class(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The area and the class, as in `gc/Churn`.
    pub fn name(&self) -> String {
        let area = self.path.parent().and_then(Path::file_name).unwrap_or_default();
        format!("{}/{}", area.display(), self.class())
    }
}

fn parse_releases(value: &str) -> Result<(Option<u16>, Option<u16>)> {
    let number = |text: &str| text.trim().parse().map(Some).context("`release` takes `21` or `17 to 21`");
    match value.split('(').next().unwrap_or_default().split_once(" to ") {
        Some((first, last)) => Ok((number(first)?, number(last)?)),
        None => Ok((number(value.split('(').next().unwrap_or_default())?, None)),
    }
}

fn parse_modes(value: &str) -> Result<Vec<Mode>> {
    let (names, _reason) = value.split_once('(').context("`modes` needs a reason, in parentheses")?;
    let mode = |name| {
        Mode::ALL.into_iter().find(|mode| mode.name() == name).with_context(|| format!("no mode `{name}`"))
    };
    names.split_whitespace().map(mode).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(source: &str) -> Result<Case> {
        Case::parse(Path::new("tests/java/gc/Churn.java"), source.to_owned())
    }

    #[test]
    fn headers_are_read_from_the_opening_comment_only() {
        let case = parse("// Some prose: yes\r\n// flags: -a -b\r\n// modes: mixed (why)\r\n\r\n// exit: 3")
            .unwrap();
        assert_eq!(case.name(), "gc/Churn");
        assert_eq!(case.flags, ["-a", "-b"]);
        assert_eq!(case.modes, [Mode::Mixed]);
        assert_eq!(case.exit_code, 0);
    }

    #[test]
    fn a_case_is_for_a_release_and_later_ones_or_for_a_range() {
        let releases = |source| [17, 21, 25].map(|release| parse(source).unwrap().runs_on(release));
        assert_eq!(releases("// prose"), [true; 3]);
        assert_eq!(releases("// release: 21"), [false, true, true]);
        assert_eq!(releases("// release: 17 to 21 (why)"), [true, true, false]);
    }

    #[test]
    fn mistakes_in_headers_are_refused() {
        let complaint = |source| parse(source).unwrap_err().to_string();
        assert!(complaint("// flag: -a").contains("unknown header"));
        assert!(complaint("// modes: mixed").contains("needs a reason"));
        assert!(complaint("// modes: fast (why)").contains("no mode `fast`"));
    }
}
