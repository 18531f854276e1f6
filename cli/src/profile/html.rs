//! The page, and its file.

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use bromo_jdk::profiler::Profile;
use tempfile::NamedTempFile;

use crate::launcher::mixed;
use crate::page;

/// The page is written beside its place and then renamed, so it is private from the start, no link is followed, and a
/// run that is killed leaves things as they were.
pub struct Destination {
    given: PathBuf,
    /// Native code may change the working directory.
    absolute: PathBuf,
    replaces: bool,
}

impl Destination {
    /// Finds out what can be known before the program runs.
    pub fn check(path: &Path, replaces: bool) -> Result<Destination, String> {
        let name = path.display();
        if mixed::is_program(path) {
            return Err(format!("{name} looks like a program; name the file for the page first"));
        }
        let cannot_write = |error: io::Error| format!("cannot write {name}: {}", error.kind());
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => return Err(format!("{name} exists, and is not a regular file")),
            Ok(_) if !replaces => return Err(format!("{name} exists; --force replaces it")),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(cannot_write(error)),
            _ if path.to_string_lossy().ends_with('/') => return Err(format!("{name} names a folder")),
            _ => {}
        }
        let absolute = path::absolute(path).map_err(cannot_write)?;
        let destination = Destination { given: path.into(), absolute, replaces };
        destination.temporary().map_err(cannot_write)?;
        Ok(destination)
    }

    fn temporary(&self) -> io::Result<NamedTempFile> {
        let folder = self.absolute.parent().ok_or(io::ErrorKind::IsADirectory)?;
        tempfile::Builder::new().prefix("bromo-profile-").suffix(".html").tempfile_in(folder)
    }

    /// Gives what to tell the user.
    pub fn write(&self, profile: &Profile) -> Result<String, String> {
        let name = self.given.display();
        let cannot_write = |error: &io::Error| format!("cannot write {name}: {}", error.kind());
        let mut file = self.temporary().map_err(|error| cannot_write(&error))?;
        html(profile)
            .and_then(|text| file.write_all(text.as_bytes()))
            .map_err(|error| cannot_write(&error))?;
        let renamed =
            if self.replaces { file.persist(&self.absolute) } else { file.persist_noclobber(&self.absolute) };
        let Err(failure) = renamed else { return Ok(format!("wrote {name}")) };
        let kept = failure.file.keep().map(|(_, path)| format!("; the page is {}", path.display()));
        Err(cannot_write(&failure.error) + &kept.unwrap_or_default())
    }
}

fn html(profile: &Profile) -> io::Result<String> {
    Ok(format!(
        include_str!("page/page.html"),
        theme = page::THEME,
        style = include_str!("page/page.css"),
        profile = page::data(profile)?,
        elements = page::ELEMENTS,
        script = concat!(
            include_str!("page/profile.js"),
            include_str!("page/graph.js"),
            include_str!("page/methods.js"),
            include_str!("page/controls.js")
        ),
    ))
}
