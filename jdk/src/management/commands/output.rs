//! The files that commands write.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};

use super::Failure;

/// A new file that only its owner may read. With `overwrite`, it takes the place of a plain file of that name, so that it
/// inherits no permissions. A pipe or a device is then written to as it is. Nothing else is ever removed.
pub fn create(path: &str, overwrite: bool) -> Result<File, Failure> {
    open(path, overwrite).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            format!("Unable to create {path}: the file exists, and is left as it is").into()
        }
        _ => format!("Unable to create {path}: {error}").into(),
    })
}

fn open(path: &str, overwrite: bool) -> io::Result<File> {
    if overwrite && let Ok(earlier) = fs::symlink_metadata(path) {
        if !earlier.is_file() {
            return open_stream(path, earlier.uid());
        }
        fs::remove_file(path)?;
    }
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Opens a pipe, a device or a link to one, such as `/dev/stdout`. `maker` owns the name.
fn open_stream(path: &str, maker: libc::uid_t) -> io::Result<File> {
    crate::os::check_maker(maker)?;
    let kind = fs::metadata(path)?.file_type();
    if kind.is_dir() {
        return Err(ErrorKind::IsADirectory.into());
    }
    if !kind.is_fifo() && !kind.is_char_device() {
        return Err(io::Error::other("it is a link or a special file, and is left as it is"));
    }
    // Without a reader, opening a pipe then fails where it would wait.
    let file = File::options().write(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::empty())?;
    Ok(file)
}

/// For a message, since the tool's working folder is not the VM's.
pub fn absolute(path: &str) -> String {
    std::path::absolute(path).map_or_else(|_| path.into(), |path| path.display().to_string())
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn only_a_plain_file_is_replaced_and_only_if_asked() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name).display().to_string());
        fs::write(&file, "mine").unwrap();
        symlink(&file, &link).unwrap();
        assert!(create(&file, false).is_err() && create(&link, false).is_err());
        assert!(create(&link, true).is_err() && create(folder.path().to_str().unwrap(), true).is_err());
        assert_eq!(fs::read_to_string(&link).unwrap(), "mine");
        assert!(create(&file, true).is_ok());
        let made = fs::symlink_metadata(file).unwrap();
        assert_eq!((made.len(), made.permissions().mode() & 0o777), (0, 0o600));
    }

    #[test]
    fn a_link_to_a_pipe_is_written_through_unless_it_is_anothers() {
        let (folder, (reader, writer)) = (tempfile::tempdir().unwrap(), io::pipe().unwrap());
        let link = folder.path().join("stdout").display().to_string();
        symlink(format!("/proc/self/fd/{}", writer.as_raw_fd()), &link).unwrap();
        let stranger = rustix::process::geteuid().as_raw() + 1;
        assert!(open_stream(&link, stranger).is_err() && open(&link, false).is_err());
        open(&link, true).unwrap().write_all(b"dump").unwrap();
        drop(writer);
        assert_eq!(io::read_to_string(reader).unwrap(), "dump");
        assert!(fs::symlink_metadata(link).unwrap().is_symlink());
    }
}
