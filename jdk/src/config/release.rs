//! The releases of the JDK that Bromo runs on.
//!
//! Natives and `known` rows are found by name at their first use, so the tables hold those of all releases. Code
//! asks for the release only where one name means different things, or where the VM chooses what to call.

use std::fmt;

/// A supported feature release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    Jdk17 = 17,
    Jdk21 = 21,
    Jdk25 = 25,
}

impl Release {
    pub const ALL: [Release; 3] = [Release::Jdk17, Release::Jdk21, Release::Jdk25];

    /// For messages.
    pub const LIST: &str = "17, 21 or 25";

    /// That of the JDK that this process runs on.
    #[inline]
    pub(crate) fn current() -> Release {
        super::config().home.release()
    }

    /// From a version such as `21.0.4` or `25-ea`.
    pub(crate) fn of_version(version: &str) -> Option<Release> {
        let feature = version.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u16>().ok()?;
        Release::ALL.into_iter().find(|release| release.feature() == feature)
    }

    pub fn feature(self) -> u16 {
        self as u16
    }

    /// The newest major version of class files.
    pub fn class_version(self) -> u16 {
        self.feature() + 44
    }

    /// The module and the class that compile and run a source file.
    pub fn source_launcher(self) -> &'static str {
        match self {
            Release::Jdk17 | Release::Jdk21 => "jdk.compiler/com.sun.tools.javac.launcher.Main",
            Release::Jdk25 => "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher",
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.feature().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_feature_number_counts() {
        let found = ["17.0.15", "21", "25-ea", "1.8.0_402", "22.0.1", "170", ""].map(Release::of_version);
        assert_eq!(found[..3], Release::ALL.map(Some));
        assert_eq!(found[3..], [None; 4]);
    }
}
