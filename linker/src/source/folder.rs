//! A tree of class files.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use super::{ClassBytes, ClassSource, FoundClass, Origin, about, class_name_of, sorted};

/// A folder in which class `a/b/C` is the file `a/b/C.class`.
#[derive(Clone, Debug)]
pub struct Folder {
    root: Arc<Path>,
}

impl Folder {
    /// The classes below `root`, which is not read until one is asked for.
    pub fn new(root: impl AsRef<Path>) -> Self {
        Self { root: root.as_ref().into() }
    }

    /// `ancestors` holds the real paths of the folders above, so that a cycle of links ends.
    fn walk(dir: &Path, prefix: &str, ancestors: &[&Path], names: &mut Vec<String>) -> io::Result<()> {
        let real = dir.canonicalize().map_err(|e| about(dir, e))?;
        if ancestors.contains(&&*real) {
            return Ok(());
        }
        let ancestors = [ancestors, &[&real]].concat();
        for entry in fs::read_dir(dir).map_err(|e| about(dir, e))? {
            let entry = entry.map_err(|e| about(dir, e))?;
            let Ok(file_name) = entry.file_name().into_string() else { continue };
            if entry.path().is_dir() {
                Self::walk(&entry.path(), &format!("{prefix}{file_name}/"), &ancestors, names)?;
            } else if let Some(name) = class_name_of(&format!("{prefix}{file_name}")) {
                names.push(name.to_owned());
            }
        }
        Ok(())
    }
}

impl ClassSource for Folder {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        // No such name is a class's, and it could lead out of the folder.
        if name.contains('\0') || name.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Ok(None);
        }
        let path = self.root.join(format!("{name}.class"));
        match ClassBytes::read(&path) {
            Ok(bytes) => Ok(Some(FoundClass { bytes, origin: Origin::Folder(self.root.clone()) })),
            Err(error) => match error.kind() {
                ErrorKind::NotFound
                | ErrorKind::NotADirectory
                | ErrorKind::IsADirectory
                | ErrorKind::InvalidFilename => Ok(None),
                _ => Err(about(&path, error)),
            },
        }
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        Self::walk(&self.root, "", &[], &mut names)?;
        Ok(sorted(names.into_iter()))
    }
}
