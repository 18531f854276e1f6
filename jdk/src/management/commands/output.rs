//! The files that commands write.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};

use super::Failure;

/// A new file that only its owner may read. With `overwrite`, it takes the place of a file or a link of that name, so
/// that it inherits no permissions and follows no link. A pipe or a device is then written to as it is.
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
        if earlier.file_type().is_fifo() || earlier.file_type().is_char_device() {
            // Without a reader, opening a pipe then fails where it would wait.
            let file =
                File::options().write(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
            rustix::fs::fcntl_setfl(&file, rustix::fs::OFlags::empty())?;
            return Ok(file);
        }
        fs::remove_file(path)?;
    }
    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// For a message, since the tool's working folder is not the VM's.
pub fn absolute(path: &str) -> String {
    std::path::absolute(path).map_or_else(|_| path.into(), |path| path.display().to_string())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn nothing_is_replaced_unless_asked_and_no_link_is_followed() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name).display().to_string());
        fs::write(&file, "mine").unwrap();
        symlink(&file, &link).unwrap();
        assert!(create(&file, false).is_err() && create(&link, false).is_err());
        assert!(create(&link, true).is_ok() && create(folder.path().to_str().unwrap(), true).is_err());
        assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
        assert!(create(&file, true).is_ok());
        for path in [file, link] {
            let made = fs::symlink_metadata(path).unwrap();
            assert_eq!((made.len(), made.permissions().mode() & 0o777), (0, 0o600));
        }
    }
}
