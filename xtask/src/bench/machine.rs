//! The virtual machines that are compared.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bromo_tests::{Jdk, Outcome};

use super::program::folder;
use crate::apps;

pub struct Machine<'a> {
    /// In messages and in the names of folders.
    pub name: &'static str,
    /// In tables.
    pub title: &'static str,
    pub binary: PathBuf,
    /// A JDK whose tools run on it.
    pub home: PathBuf,
    /// Its `XDG_CACHE_HOME`, unless it has the user's.
    pub cache: Option<PathBuf>,
    pub flags: &'a [String],
}

impl<'a> Machine<'a> {
    pub fn java(jdk: &Jdk, flags: &'a [String]) -> Self {
        let home = jdk.home().to_owned();
        Self { name: "java", title: "`java`", binary: home.join("bin/java"), home, cache: None, flags }
    }

    pub fn bromo(jdk: &Jdk, binary: &Path, flags: &'a [String]) -> Result<Self> {
        let home = apps::bromo_home(jdk, binary)?;
        Ok(Self { name: "bromo", title: "Bromo", binary: binary.to_owned(), home, cache: None, flags })
    }

    /// A copy of a Bromo binary, with a home and an empty start-up cache of its own. Two copies differ only in their
    /// contents: they lie on one file system, were written in the same way, and outlast a rebuild of the original.
    /// Their names should be equally long, since the length of a path moves the stack.
    pub fn isolated(
        jdk: &Jdk,
        name: &'static str,
        title: &'static str,
        original: &Path,
        flags: &'a [String],
    ) -> Result<Self> {
        let own = folder().join(name);
        let [binary, home, cache] = ["bromo", "home", "cache"].map(|part| own.join(part));
        fs::create_dir_all(&cache)?;
        fs::copy(original, &binary)?;
        let library = original.canonicalize()?.with_file_name("libjvm.so");
        if library.exists() {
            fs::copy(library, own.join("libjvm.so"))?;
        }
        Outcome::of_success(jdk.hosting(&binary).arg("home").arg(&home))?;
        Ok(Self { name, title, binary, home, cache: Some(cache), flags })
    }
}
