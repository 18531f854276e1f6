//! Finding the counters of another VM, for the JDK's tools when they run on Bromo.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, geteuid, test_kill_process};

use crate::os::attach_socket::FOLDER;
use crate::os::counters_file::{FOLDER_PREFIX, open_folder};

/// Of the files that the process may have in several users' folders, this takes the newest.
pub fn map(process: i32) -> io::Result<MmapRaw> {
    let missing = || io::Error::new(io::ErrorKind::NotFound, "Process not found");
    let id = Pid::from_raw(process.max(0)).ok_or_else(missing)?;
    test_kill_process(id).map_err(|error| if error == Errno::SRCH { missing() } else { error.into() })?;
    let (tmp, name) = place_of(process);
    let folders = fs::read_dir(tmp)?.map_while(Result::ok);
    let folders =
        folders.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(FOLDER_PREFIX.as_bytes()));
    let files = folders.filter_map(|folder| open_in(&folder.path(), &name).ok());
    let newest = files.max_by_key(|(_, status)| (status.ctime(), status.ctime_nsec()));
    let (file, status) = newest.ok_or_else(missing)?;
    if status.len() == 0 || status.len() > i32::MAX as u64 {
        return Err(io::Error::other("the file of counters has no valid size"));
    }
    MmapOptions::new().map_raw_read_only(&file)
}

/// The `/tmp` of a process, and the id by which it knows itself. In a container both differ from ours.
fn place_of(process: i32) -> (PathBuf, String) {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let ids = status.lines().find_map(|line| line.strip_prefix("NSpid:"));
    let own_id = ids.and_then(|ids| ids.split_whitespace().last()).map_or(process.to_string(), String::from);
    let tmp = PathBuf::from(format!("/proc/{process}/root{FOLDER}"));
    (if tmp.is_dir() { tmp } else { FOLDER.into() }, own_id)
}

fn open_in(folder: &Path, name: &str) -> io::Result<(File, fs::Metadata)> {
    /// A VM holds a lease on its file for a moment, during which it cannot be opened without waiting.
    const ATTEMPTS: usize = 1000;
    let (folder, owner) = open_folder(folder)?;
    if !geteuid().is_root() && owner != geteuid().as_raw() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    for _ in 0..ATTEMPTS {
        let file = match rustix::fs::openat(&folder, name, flags, Mode::empty()) {
            Err(Errno::WOULDBLOCK) => {
                std::thread::sleep(Duration::from_millis(1));
                continue;
            }
            opened => File::from(opened?),
        };
        let status = file.metadata()?;
        let is_plain = status.is_file() && status.nlink() == 1;
        return if is_plain { Ok((file, status)) } else { Err(io::ErrorKind::InvalidData.into()) };
    }
    Err(io::ErrorKind::WouldBlock.into())
}
