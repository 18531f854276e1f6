//! The file `/tmp/hsperfdata_USER/PID`, by which tools find this process and read its counters.
//!
//! Anybody can write `/tmp`, so the folder is used only if it is no link, is ours, and can be written by nobody else.
//! Processes in different namespaces may share it and have the same id. So, as on HotSpot, each holds a `flock` on
//! its file, and only a file that is not locked can be stale.

#![expect(unsafe_code)]

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, IoSlice, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;
use std::{mem, process, ptr};

use bromo_runtime::memory::PAGE;
use memmap2::MmapRaw;
use parking_lot::Mutex;
use rustix::fs::{self, AtFlags, Dir, FileType, FlockOperation, Mode, OFlags, Stat};
use rustix::io::Errno;
use rustix::process::{Pid, geteuid, test_kill_process};

use super::attach_socket::FOLDER;

pub const FOLDER_PREFIX: &str = "hsperfdata_";
/// How long the end of the process waits for a file that is just being made.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct CountersFile {
    pub folder: OwnedFd,
    pub file: File,
    pub memory: MmapRaw,
    name: String,
    identity: Stat,
    process: u32,
}

struct Own {
    /// Whether the process is ending. It is held while the file is made, so that none is made too late to be removed.
    has_ended: Mutex<bool>,
    file: OnceLock<CountersFile>,
}

/// Crashes, exit handlers and forks need it.
static OWN: Own = Own { has_ended: Mutex::new(false), file: OnceLock::new() };

/// Makes the file, with whole pages of zeros, and removes those that dead processes have left. Call it only once.
pub fn create(size: usize) -> io::Result<&'static CountersFile> {
    let path = Path::new(FOLDER).join(format!("{FOLDER_PREFIX}{}", user_name()));
    let folder = open_own_folder(&path)?;
    remove_stale_files(&folder);
    let has_ended = OWN.has_ended.lock();
    if *has_ended {
        return Err(io::Error::other("the process is ending"));
    }
    let made = CountersFile::new(folder, size)?;
    // SAFETY: the handler may run at any time.
    unsafe { libc::pthread_atfork(None, None, Some(leave_to_parent)) };
    Ok(OWN.file.get_or_init(|| made))
}

/// Tools that have the file open can still read it.
pub(super) fn remove() {
    if OWN.file.get().is_some_and(|own| own.process != process::id()) {
        return;
    }
    let had_ended =
        OWN.has_ended.try_lock_for(PATIENCE).is_some_and(|mut flag| mem::replace(&mut flag, true));
    if let Some(own) = OWN.file.get().filter(|_| !had_ended) {
        own.unlink();
    }
}

/// Says whether a `SIGBUS` is for the counters, and the access can be tried again. Somebody has cut the file short, or
/// a file system that copies on writing is full. The counters then go on in memory, where no tool sees them.
pub(super) fn recover(address: usize) -> bool {
    let has_address =
        |own: &&CountersFile| address.wrapping_sub(own.memory.as_ptr().addr()) < own.memory.len();
    let Some(own) = OWN.file.get().filter(has_address) else { return false };
    own.unlink();
    own.move_to_memory()
}

fn is_same(one: &Stat, other: &Stat) -> bool {
    (one.st_dev, one.st_ino) == (other.st_dev, other.st_ino)
}

impl CountersFile {
    fn new(folder: OwnedFd, size: usize) -> io::Result<CountersFile> {
        let (process, name) = (process::id(), process::id().to_string());
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        let file = File::from(fs::openat(&folder, &name, flags, Mode::RUSR | Mode::WUSR)?);
        // Only a process that is about to remove the file can have locked it. Some file systems have no locks.
        if lock(&file) == Err(Errno::WOULDBLOCK) {
            return Err(io::Error::other("another process has taken the file for stale"));
        }
        let mapped = write_zeros(&file, size).and_then(|()| MmapRaw::map_raw(&file));
        let memory = mapped.inspect_err(|_| _ = fs::unlinkat(&folder, &name, AtFlags::empty()))?;
        let identity = fs::fstat(&file)?;
        Ok(CountersFile { folder, file, memory, name, identity, process })
    }

    /// If somebody has removed the file, the name may be another process's by now.
    fn unlink(&self) {
        let now = fs::statat(&self.folder, &self.name, AtFlags::SYMLINK_NOFOLLOW);
        if now.is_ok_and(|now| is_same(&now, &self.identity)) {
            let _nowhere_to_say = fs::unlinkat(&self.folder, &self.name, AtFlags::empty());
        }
    }

    /// Native code that makes a daemon closes all descriptors, and their numbers are then used for its own files.
    fn is_open(&self) -> bool {
        fs::fstat(&self.file).is_ok_and(|now| is_same(&now, &self.identity))
    }

    /// Puts a private copy in the place of the mapping, and says whether it could. A signal handler may call this.
    fn move_to_memory(&self) -> bool {
        let (start, size) = (self.memory.as_mut_ptr(), self.memory.len());
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the copy takes the mapping's place at once, with the same size and access, and any bytes are valid.
        unsafe {
            let copy = libc::mmap(ptr::null_mut(), size, access, flags, -1, 0);
            if copy == libc::MAP_FAILED {
                return false;
            }
            if self.is_open() {
                libc::pread(self.file.as_raw_fd(), copy, size, 0);
            }
            libc::mremap(copy, size, size, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED, start)
                != libc::MAP_FAILED
        }
    }
}

/// A store to a page for which a full disk has no room would be a `SIGBUS`. A write fails at once.
fn write_zeros(mut file: &File, size: usize) -> io::Result<()> {
    // A buffer of the whole size would cost the start a fault for each page.
    let written = file.write_vectored(&vec![IoSlice::new(&[0; PAGE]); size / PAGE])?;
    if written == size { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
}

fn lock(file: impl std::os::fd::AsFd) -> rustix::io::Result<()> {
    fs::flock(file, FlockOperation::NonBlockingLockExclusive)
}

/// Tools search all such folders, so a user with no name, as in many containers, can go by number.
fn user_name() -> String {
    let user = geteuid().as_raw();
    let (mut buffer, mut found) = ([0; 4096], ptr::null_mut());
    // SAFETY: zero is a valid record, which the call fills in with strings that lie in the buffer.
    let name = unsafe {
        let mut record = mem::zeroed();
        libc::getpwuid_r(user, &mut record, buffer.as_mut_ptr(), buffer.len(), &mut found);
        (!found.is_null()).then(|| CStr::from_ptr(record.pw_name).to_string_lossy().into_owned())
    };
    name.filter(|name| !name.is_empty() && !name.contains('/')).unwrap_or_else(|| user.to_string())
}

/// Opens a folder of counters, and gives its owner. It must be no link, and nobody else may be able to write it.
pub fn open_folder(path: &Path) -> io::Result<(OwnedFd, u32)> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = fs::open(path, flags, Mode::empty())?;
    let status = fs::fstat(&folder)?;
    if Mode::from_raw_mode(status.st_mode).intersects(Mode::WGRP | Mode::WOTH) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "others can write the folder"));
    }
    Ok((folder, status.st_uid))
}

fn open_own_folder(path: &Path) -> io::Result<OwnedFd> {
    let (folder, owner) = open_folder(path).or_else(|_| {
        let _may_exist = fs::mkdir(path, Mode::from_raw_mode(0o755));
        open_folder(path)
    })?;
    if owner != geteuid().as_raw() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the folder is another user's"));
    }
    Ok(folder)
}

fn remove_stale_files(folder: &OwnedFd) {
    let Ok(entries) = Dir::read_from(folder) else { return };
    for entry in entries.map_while(Result::ok) {
        let name = entry.file_name();
        let id = name.to_str().ok().and_then(|name| name.parse::<i32>().ok());
        let id = id.filter(|&id| id > 0 && id.to_string().as_bytes() == name.to_bytes());
        // Older VMs take no lock. A process that we may not signal is another user's, and has no file here.
        let is_gone = |id| id == rustix::process::getpid() || test_kill_process(id).is_err();
        if id.and_then(Pid::from_raw).is_some_and(is_gone) {
            let _stays = remove_unless_locked(folder, name);
        }
    }
}

fn remove_unless_locked(folder: &OwnedFd, name: &CStr) -> rustix::io::Result<()> {
    let status = || fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW);
    let remove = || fs::unlinkat(folder, name, AtFlags::empty());
    if FileType::from_raw_mode(status()?.st_mode) != FileType::RegularFile {
        return remove();
    }
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = fs::openat(folder, name, flags, Mode::empty())?;
    // Another process may have been first, and a third may have taken the name since.
    if lock(&file) != Err(Errno::WOULDBLOCK) && is_same(&fs::fstat(&file)?, &status()?) {
        remove()?;
    }
    Ok(())
}

/// A forked child counts in a copy, and lets go of the lock.
extern "C" fn leave_to_parent() {
    let Some(own) = OWN.file.get() else { return };
    own.move_to_memory();
    if own.is_open() {
        // SAFETY: the descriptor stays open, for something else.
        unsafe { libc::dup3(own.folder.as_raw_fd(), own.file.as_raw_fd(), libc::O_CLOEXEC) };
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{Permissions, read_dir, read_to_string, set_permissions, write};
    use std::os::unix::fs::{PermissionsExt, chown, symlink};

    use super::*;

    /// Larger than any id of a process.
    const DEAD: u32 = 1 << 30;

    fn names(folder: &Path) -> Vec<String> {
        let names = read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names = Vec::from_iter(names);
        names.sort();
        names
    }

    fn create_in(path: &Path) -> io::Result<CountersFile> {
        let folder = open_own_folder(path)?;
        remove_stale_files(&folder);
        CountersFile::new(folder, 4096)
    }

    #[test]
    fn a_folder_that_others_could_have_planted_is_not_used() {
        let tmp = tempfile::tempdir().unwrap();
        let [own, link, open, foreign] = ["own", "link", "open", "foreign"].map(|name| tmp.path().join(name));
        for folder in [&own, &open, &foreign] {
            open_own_folder(folder).unwrap();
        }
        symlink(&own, &link).unwrap();
        assert!(create_in(&link).is_err());
        for mode in [0o775, 0o757, 0o1777] {
            set_permissions(&open, Permissions::from_mode(mode)).unwrap();
            assert!(create_in(&open).is_err());
        }
        // Only root can give a folder away.
        if chown(&foreign, Some(geteuid().as_raw() + 1), None).is_ok() {
            assert!(create_in(&foreign).is_err());
        }
        assert!([&own, &open, &foreign].iter().all(|folder| names(folder).is_empty()));
        assert_eq!(create_in(&own).unwrap().identity.st_mode & 0o777, 0o600);
    }

    #[test]
    fn a_link_in_the_place_of_the_file_is_not_followed() {
        let tmp = tempfile::tempdir().unwrap();
        let (folder, victim) = (tmp.path().join("own"), tmp.path().join("victim"));
        let name = folder.join(process::id().to_string());
        open_own_folder(&folder).unwrap();
        write(&victim, "precious").unwrap();
        for plant in [symlink::<&Path, &Path>, std::fs::hard_link::<&Path, &Path>] {
            plant(&victim, &name).unwrap();
            create_in(&folder).unwrap();
            assert_eq!(read_to_string(&victim).unwrap(), "precious");
            std::fs::remove_file(&name).unwrap();
        }
    }

    #[test]
    fn only_the_unlocked_files_of_dead_processes_are_stale() {
        let tmp = tempfile::tempdir().unwrap();
        let folder = tmp.path().join("own");
        open_own_folder(&folder).unwrap();
        let parent = std::os::unix::process::parent_id();
        let mut kept = vec![parent.to_string(), (DEAD + 1).to_string(), "notes".into(), "-1".into()];
        kept.extend([format!("0{DEAD}"), format!("+{DEAD}")]);
        for name in kept.iter().chain([&DEAD.to_string()]) {
            write(folder.join(name), "").unwrap();
        }
        // This stands for a process in another namespace.
        let living = File::open(folder.join((DEAD + 1).to_string())).unwrap();
        lock(&living).unwrap();
        let first = create_in(&folder).unwrap();
        kept.push(process::id().to_string());
        kept.sort();
        assert_eq!(names(&folder), kept);
        // So does the first file now, for a second process with the same id.
        assert_eq!(create_in(&folder).err().unwrap().kind(), io::ErrorKind::AlreadyExists);
        assert!(is_same(&fs::lstat(folder.join(&first.name)).unwrap(), &first.identity));
    }

    #[test]
    fn the_file_is_removed_from_the_folder_that_was_checked() {
        let tmp = tempfile::tempdir().unwrap();
        let (folder, moved) = (tmp.path().join("own"), tmp.path().join("moved"));
        let own = create_in(&folder).unwrap();
        std::fs::rename(&folder, &moved).unwrap();
        std::fs::create_dir(&folder).unwrap();
        std::fs::hard_link(moved.join(&own.name), folder.join(&own.name)).unwrap();
        own.unlink();
        assert_eq!([names(&moved).len(), names(&folder).len()], [0, 1]);
    }

    #[test]
    fn a_descriptor_that_is_now_another_file_is_known() {
        let tmp = tempfile::tempdir().unwrap();
        let mut own = create_in(&tmp.path().join("own")).unwrap();
        assert!(own.is_open());
        own.file = tempfile::tempfile().unwrap();
        assert!(!own.is_open());
    }
}
