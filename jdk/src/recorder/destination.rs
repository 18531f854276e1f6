//! Who may read a recording, and which files it may replace.
//!
//! The JDK's Java code makes every file and folder, for all to read, and empties whatever is there. The VM hears of the
//! repository before that has a chunk. For other files it stands before the native that opens them.

#![expect(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char};
use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use bromo_runtime::{JResult, Thread, throw};

use super::state::LOCAL;
use crate::bind::boxed;
use crate::bind::known::known;
use crate::os::check_maker;

known! {
    dispatcher = "sun/nio/fs/UnixNativeDispatcher" {
        methods {
            OPEN = "open0" "(JII)I",
        }
    }
}

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

/// The constructor of one of these makes each file that a recording is dumped to.
const DESTINATIONS: [&str; 2] = ["jdk/jfr/internal/WriteablePath", "jdk/jfr/internal/WriteableUserPath"];
/// It is no deeper than this below the native.
const DESTINATION_DEPTH: usize = 16;
/// In these, a program has named the file itself.
const API: [&str; 2] = ["jdk/jfr/Recording", "jdk/jfr/internal/management/ManagementSupport"];

fn check_owner(found: &Metadata) -> io::Result<()> {
    if found.uid() != rustix::process::geteuid().as_raw() {
        return Err(io::Error::other("it belongs to another user"));
    }
    Ok(())
}

/// The JDK takes a folder that is there already, and deletes all that it holds at exit.
pub fn claim_repository(path: &Path) -> io::Result<()> {
    let folder =
        OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(path)?;
    check_owner(&folder.metadata()?)?;
    if fs::read_dir(path)?.next().is_some() {
        return Err(io::Error::other("it is not empty"));
    }
    folder.set_permissions(Permissions::from_mode(PRIVATE_FOLDER))
}

fn make_private(file: &File) -> io::Result<()> {
    let found = file.metadata()?;
    if found.is_file() {
        check_owner(&found)?;
    }
    if found.is_file() && found.mode() & 0o077 != 0 {
        file.set_permissions(Permissions::from_mode(PRIVATE_FILE))?;
    }
    Ok(())
}

/// The JDK has made the file, and has resolved its links.
pub fn open_chunk(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    let file =
        options.write(true).create(true).mode(PRIVATE_FILE).custom_flags(libc::O_NOFOLLOW).open(path)?;
    make_private(&file)?;
    Ok(file)
}

/// Whether writing there would destroy something.
pub fn is_occupied(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// Leaves a file that only its owner can read, unless the path is that of a device or a pipe.
fn claim(path: &Path, may_replace: bool) -> io::Result<()> {
    match OpenOptions::new().write(true).create_new(true).mode(PRIVATE_FILE).open(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
        // The JDK meets any other error again, and reports it in its own words.
        _ => return Ok(()),
    }
    check_maker(fs::symlink_metadata(path)?.uid())?;
    if !may_replace && is_occupied(path) {
        return Err(io::Error::other("the file exists, and is replaced only with overwrite=true"));
    }
    match fs::metadata(path) {
        Ok(found) if found.is_file() => make_private(&OpenOptions::new().write(true).open(path)?),
        Ok(_) => Ok(()),
        Err(_) => Err(io::Error::other("it is a link to no file")),
    }
}

/// `None` unless the thread is making the file for a recording. Otherwise, whether that may replace another.
fn may_replace(t: &Thread) -> Option<bool> {
    let methods = t.frames().take(DESTINATION_DEPTH).map(|frame| frame.method());
    let mut callers = methods.skip_while(|method| {
        let class = method.class();
        !(class.loader().is_boot()
            && DESTINATIONS.iter().any(|&name| class.name() == name)
            && method.name() == "<init>")
    });
    callers.next()?;
    let is_named = callers.next().is_some_and(|method| API.iter().any(|&name| method.class().name() == name));
    Some(LOCAL.with(|local| local.command_overwrites.get()).unwrap_or(is_named))
}

/// From now on, each file that the JDK makes for a recording is claimed first.
pub fn guard(t: &Thread) -> JResult<()> {
    let method = dispatcher::OPEN.get(t)?;
    dispatcher::CLASS.initialized(t)?;
    let open = t.library().linkage.bind_native(t, method)?;
    method.set_native(Some(boxed(move |t, args| {
        if args.int(2) & libc::O_CREAT != 0
            && let Some(may_replace) = may_replace(t)
        {
            // SAFETY: the library passes a string that ends with a zero, and keeps it until the call returns.
            let name = unsafe { CStr::from_ptr(args.long(0) as *const c_char) };
            let path = Path::new(OsStr::from_bytes(name.to_bytes()));
            t.blocking(|| claim(path, may_replace)).map_err(|error| {
                throw::named(t, "java/io/IOException", Some(&format!("{}: {error}", path.display())), None)
            })?;
        }
        open(t, args)
    })));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{lchown, symlink};

    use rustix::fs::{CWD, Mode, mkfifoat};

    use super::*;

    #[test]
    fn a_link_or_a_pipe_is_taken_unless_it_is_anothers() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link, pipe] = ["file", "link", "pipe"].map(|name| folder.path().join(name));
        fs::write(&file, "mine").unwrap();
        symlink(&file, &link).unwrap();
        mkfifoat(CWD, &pipe, Mode::RUSR | Mode::WUSR).unwrap();
        assert!(claim(&link, false).is_err() && claim(Path::new("/dev/null"), false).is_ok());
        for path in [link, pipe] {
            claim(&path, true).unwrap();
            // Only root can give a file away.
            if rustix::process::geteuid().is_root() {
                lchown(&path, Some(1), None).unwrap();
                assert_eq!(claim(&path, true).unwrap_err().to_string(), "it belongs to another user");
            }
        }
        assert_eq!(fs::metadata(file).unwrap().mode() & 0o777, PRIVATE_FILE);
    }
}
