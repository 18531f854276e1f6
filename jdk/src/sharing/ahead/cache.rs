//! The files that keep plans between runs. Any of them may be missing or damaged.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rustix::process::geteuid;

use crate::config::Config;

/// The cache is direct-mapped: a program's key chooses one of this many files, so it never needs cleaning.
const SLOTS: u64 = 256;
const MAX_FILE_SIZE: u64 = 2 << 20;
/// Raise it when plans change their meaning.
const FORMAT: u32 = 1;

/// The place of one program's plan. The file is the key, a checksum and the plan.
pub struct Slot {
    folder: PathBuf,
    key: u64,
}

fn is_ours(file: &Metadata) -> bool {
    file.uid() == geteuid().as_raw()
}

/// The user's cache folder, unless another user owns it, as may happen under `sudo`.
fn users_cache() -> Option<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(".cache"))).filter(|path| path.is_absolute())?;
    let nearest = folder.ancestors().take(2).find_map(|folder| folder.metadata().ok())?;
    is_ours(&nearest).then_some(folder)
}

impl Slot {
    pub fn of(config: &Config, main_name: &OsStr) -> Option<Slot> {
        let folder = users_cache()?.join("bromo/start-up");
        let image = config.home.lib().join("modules").metadata().ok()?;
        let image = (image.dev(), image.ino(), image.len(), image.ctime(), image.ctime_nsec());
        let properties = config.settings.properties.iter();
        let class_path = properties.rev().find(|(name, _)| name == "java.class.path").map(|(_, path)| path);
        let is_relative = class_path.is_none_or(|path| Path::new(path).is_relative());
        let working_folder = if is_relative { env::current_dir().ok() } else { None };
        let mut hasher = DefaultHasher::new();
        (FORMAT, env!("CARGO_PKG_VERSION"), image, main_name, class_path, working_folder).hash(&mut hasher);
        Some(Slot { folder, key: hasher.finish() })
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{:02x}", self.key % SLOTS))
    }

    fn header(&self, plan: &[u8]) -> Vec<u8> {
        [&self.key.to_le_bytes()[..], &crc32fast::hash(plan).to_le_bytes()].concat()
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        // A pipe in the file's place must not hold up the program.
        let mut file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(self.path()).ok()?;
        let metadata = file.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE || !is_ours(&metadata) {
            return None;
        }
        let mut contents = Vec::new();
        file.read_to_end(&mut contents).ok()?;
        let (header, plan) = contents.split_at_checked(self.header(&[]).len())?;
        (header == self.header(plan)).then(|| plan.into())
    }

    pub fn write(&self, plan: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        // Each slot has one temporary name, so killed writers cannot pile files up. If two writers race, the checksum
        // rejects a partial file.
        let temporary = self.path().with_extension("new");
        let _usually_absent = fs::remove_file(&temporary);
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&temporary)?;
        file.write_all(&[&self.header(plan), plan].concat())?;
        fs::rename(temporary, self.path())
    }

    pub fn clear(&self) -> io::Result<()> {
        fs::remove_file(self.path())
    }
}
