//! Where the lines of a log go.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use bromo_jdk::{Zone, calendar};

use super::decorate::host;
use super::{Output, Rotation};

pub enum Sink {
    Stdout,
    Stderr,
    File(Mutex<LogFile>),
}

fn lock(file: &Mutex<LogFile>) -> MutexGuard<'_, LogFile> {
    file.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sink {
    pub fn open(output: &Output, rotation: Rotation) -> Result<Sink, String> {
        Ok(match output {
            Output::Stdout => Sink::Stdout,
            Output::Stderr => Sink::Stderr,
            Output::File(pattern) => {
                let path =
                    file_name(pattern, &host(), &calendar(SystemTime::now(), Zone::Local, c"%F_%H-%M-%S"));
                let file = LogFile::open(path.clone(), rotation);
                Sink::File(file.map_err(|error| format!("cannot write the log {path}: {error}"))?.into())
            }
        })
    }

    pub fn write(&self, line: &[u8]) -> io::Result<()> {
        match self {
            Sink::Stdout => io::stdout().write_all(line),
            Sink::Stderr => io::stderr().write_all(line),
            Sink::File(file) => lock(file).write(line),
        }
    }

    pub fn rotate(&self) -> Result<(), String> {
        let Sink::File(file) = self else { return Ok(()) };
        let mut file = lock(file);
        file.rotate().map_err(|error| format!("cannot rotate the log {}: {error}", file.path))
    }
}

/// Expands `%p`, `%hn` and `%t`. The pattern is split at each `%%` first, so that the `%` it stands for starts nothing.
fn file_name(pattern: &str, host: &str, time: &str) -> String {
    let expand = |part| bromo_jdk::with_process_id(part).replace("%t", time).replace("%hn", host);
    pattern.split("%%").map(expand).collect::<Vec<_>>().join("%")
}

pub struct LogFile {
    path: String,
    rotation: Rotation,
    file: File,
    written: usize,
    /// The number after the name of the next file to be set aside.
    next: usize,
}

impl LogFile {
    /// What an earlier run left is set aside, over the oldest file if all numbers are taken.
    fn open(path: String, mut rotation: Rotation) -> io::Result<LogFile> {
        let earlier = fs::symlink_metadata(&path).ok();
        // A pipe, a device or a link to one, such as `/dev/stdout`, must stay where it is.
        if earlier.as_ref().is_some_and(|earlier| !earlier.is_file()) {
            rotation.count = 0;
        }
        let age = |&number: &usize| {
            fs::metadata(numbered(&path, number, rotation)).and_then(|file| file.modified()).ok()
        };
        let mut next = (0..rotation.count).min_by_key(age).unwrap_or(0);
        if earlier.is_some() && rotation.count > 0 {
            next = set_aside(&path, next, rotation)?;
        }
        Ok(LogFile {
            file: File::options().create(true).append(true).open(&path)?,
            path,
            rotation,
            written: 0,
            next,
        })
    }

    fn write(&mut self, line: &[u8]) -> io::Result<()> {
        if (1..=self.written).contains(&self.rotation.size) {
            self.rotate()?;
        }
        self.written += line.len();
        self.file.write_all(line)
    }

    fn rotate(&mut self) -> io::Result<()> {
        if self.rotation.count == 0 {
            return Ok(());
        }
        self.written = 0;
        match set_aside(&self.path, self.next, self.rotation) {
            Ok(next) => self.next = next,
            // A tool such as `logrotate` has moved it away.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        self.file = File::create(&self.path)?;
        Ok(())
    }
}

fn numbered(path: &str, number: usize, rotation: Rotation) -> String {
    format!("{path}.{number:0width$}", width = (rotation.count - 1).to_string().len())
}

/// Returns the number to use after this one.
fn set_aside(path: &str, number: usize, rotation: Rotation) -> io::Result<usize> {
    fs::rename(path, numbered(path, number, rotation)).map(|()| (number + 1) % rotation.count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_doubled_percent_sign_starts_no_pattern() {
        let id = std::process::id();
        let name = |pattern| file_name(pattern, "host", "noon");
        assert_eq!(name("%p-%t-%hn-%p"), format!("{id}-noon-host-{id}"));
        assert_eq!(name("%%p-%%t-%%hn"), "%p-%t-%hn");
        assert_eq!(name("%%%p-%%%t-%%%hn"), format!("%{id}-%noon-%host"));
        assert_eq!(name("%%%%-%h-%"), "%%-%h-%");
    }

    #[test]
    fn full_files_are_set_aside_in_turn() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log").display().to_string();
        fs::write(&path, "earlier").unwrap();
        let mut log = LogFile::open(path.clone(), Rotation { count: 3, size: 2 }).unwrap();
        let read = |suffix| fs::read_to_string(format!("{path}{suffix}")).unwrap();
        assert_eq!(read(".0"), "earlier");
        for line in b"abcdefg".chunks(1) {
            log.write(line).unwrap();
        }
        assert_eq!([".1", ".2", ".0", ""].map(read), ["ab", "cd", "ef", "g"]);
    }
}
