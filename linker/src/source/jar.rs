//! Jars, including multi-release ones.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use parking_lot::Mutex;
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::bytes::LARGEST;
use super::{ClassBytes, ClassSource, FoundClass, Origin, about, class_name_of, sorted};

const VERSIONS: &str = "META-INF/versions/";
/// No real class is compressed better than this.
const USUAL_RATIO: u64 = 100;
/// How many bytes a jar may give beyond that ratio.
const MOST_EXCESS: u64 = 256 << 20;

trait Input: Read + Seek + Send {}
impl<T: Read + Seek + Send> Input for T {}

/// A jar, as one release of Java sees it.
///
/// An entry may expand to 64 MB, or to twice its size in the jar. Together they may expand a hundredfold, plus 256 MB.
pub struct Jar {
    path: Arc<Path>,
    size: u64,
    archive: Mutex<ZipArchive<Box<dyn Input>>>,
    /// The main section of the manifest.
    manifest: Vec<(String, String)>,
    /// The versioned folders that apply, newest first.
    versions: Vec<u16>,
    /// What has been read beyond [`USUAL_RATIO`].
    excess: AtomicU64,
}

impl Jar {
    /// Opens the jar at `path`. If it is multi-release, entries for releases up to `release` (such as 17)
    /// take the place of the plain ones.
    pub fn open(path: impl AsRef<Path>, release: u16) -> io::Result<Self> {
        let path = path.as_ref();
        let file = File::open(path).map_err(|e| about(path, e))?;
        Self::new(path, Box::new(BufReader::new(file)), release)
    }

    /// Reads a jar that is in memory, such as one inside another. `path` only names it.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: ClassBytes, release: u16) -> io::Result<Self> {
        Self::new(path.as_ref(), Box::new(Cursor::new(bytes)), release)
    }

    fn new(path: &Path, mut input: Box<dyn Input>, release: u16) -> io::Result<Self> {
        let explain = |error| match error {
            ZipError::Io(error) => about(path, error),
            _ => {
                about(path, io::Error::new(io::ErrorKind::InvalidData, format!("not a whole jar ({error})")))
            }
        };
        let size = input.seek(io::SeekFrom::End(0)).map_err(|error| about(path, error))?;
        let archive = Mutex::new(ZipArchive::new(input).map_err(explain)?);
        let mut jar = Self {
            path: path.into(),
            size,
            archive,
            manifest: Vec::new(),
            versions: Vec::new(),
            excess: 0.into(),
        };
        if let Some(manifest) = jar.entry("META-INF/MANIFEST.MF")? {
            jar.manifest = main_section(&manifest);
        }
        if jar.manifest_attribute("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            let names = jar.entry_names();
            let versions = names.iter().filter_map(|name| Some(split_version(name)?.0));
            jar.versions = versions.filter(|version| (8..=release).contains(version)).collect();
            jar.versions.sort_unstable_by(|a, b| b.cmp(a));
            jar.versions.dedup();
        }
        Ok(jar)
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An attribute of the manifest's main section, such as `Main-Class`.
    pub fn manifest_attribute(&self, name: &str) -> Option<&str> {
        self.manifest.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    /// The name of every entry, in the archive's order.
    pub fn entry_names(&self) -> Vec<String> {
        self.archive.lock().file_names().flatten().map(String::from).collect()
    }

    /// The resource at `path`, in the newest version that applies.
    pub fn resource(&self, path: &str) -> io::Result<Option<ClassBytes>> {
        self.entry(&self.entry_name(path))
    }

    /// The name of the entry that [`resource`](Self::resource) reads for `path`: a versioned one, or else `path`.
    pub fn entry_name(&self, path: &str) -> String {
        let versions = self.versions.iter().filter(|_| !path.starts_with("META-INF/"));
        let mut names = versions.map(|version| format!("{VERSIONS}{version}/{path}"));
        names
            .find(|name| self.archive.lock().index_for_name(name).is_some())
            .unwrap_or_else(|| path.to_owned())
    }

    fn entry(&self, name: &str) -> io::Result<Option<ClassBytes>> {
        match self.read(name) {
            Ok(bytes) => Ok(Some(bytes)),
            Err(ZipError::FileNotFound) => Ok(None),
            Err(error) => Err(about(Path::new(&format!("{}!/{name}", self.path.display())), error)),
        }
    }

    fn read(&self, name: &str) -> Result<ClassBytes, ZipError> {
        let mut archive = self.archive.lock();
        let index = archive.index_for_name(name).ok_or(ZipError::FileNotFound)?;
        let raw = archive.by_index_raw(index)?;
        let (packed, size, crc) = (raw.compressed_size().min(self.size), raw.size(), raw.crc32());
        if raw.compression() != CompressionMethod::Deflated || raw.encrypted() {
            drop(raw);
            return Ok(self.expand(archive.by_index(index)?, packed, size)?);
        }
        let deflated = ClassBytes::read_at_most(self.size, packed, raw)?;
        // Other threads can read on while this one inflates.
        drop(archive);
        // A thread that is ending has lost its own.
        let kept = INFLATER.try_with(Cell::take).ok().flatten();
        let mut inflater = kept.unwrap_or_else(|| DeflateDecoder::new(Cursor::new(Vec::new().into())));
        inflater.reset(Cursor::new(deflated));
        let mut checked = CrcReader::new(&mut inflater);
        let (bytes, sum) = (self.expand(&mut checked, packed, size), checked.crc().sum());
        let _ending = INFLATER.try_with(|kept| kept.set(Some(inflater)));
        match bytes? {
            bytes if sum == crc => Ok(bytes),
            _ => Err(io::Error::new(io::ErrorKind::InvalidData, "Invalid checksum").into()),
        }
    }

    /// Reads an entry that takes `packed` bytes of the jar and claims to have `size`, within the limits.
    fn expand(&self, entry: impl Read, packed: u64, size: u64) -> io::Result<ClassBytes> {
        if self.excess.load(Relaxed) > MOST_EXCESS {
            let message = format!("the jar expands past the limit of {USUAL_RATIO} times its size");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let mut input = entry.take(u64::MAX);
        let bytes = ClassBytes::read_at_most(LARGEST.max(2 * packed), size, &mut input);
        self.excess.fetch_add((u64::MAX - input.limit()).saturating_sub(USUAL_RATIO * packed), Relaxed);
        bytes
    }
}

thread_local! {
    /// `zip` would make one for each entry, and those large aligned blocks leave most of the C heap in holes.
    static INFLATER: Cell<Option<DeflateDecoder<Cursor<ClassBytes>>>> = const { Cell::new(None) };
}

impl ClassSource for Jar {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        let bytes = self.resource(&format!("{name}.class"))?;
        Ok(bytes.map(|bytes| FoundClass { bytes, origin: Origin::Jar(self.path.clone()) }))
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        let entries = self.entry_names();
        let paths = entries.iter().map(|entry| match split_version(entry) {
            Some((version, path)) if self.versions.contains(&version) => path,
            _ => entry,
        });
        Ok(sorted(paths.filter_map(class_name_of).map(str::to_owned)))
    }
}

impl std::fmt::Debug for Jar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Jar").field(&self.path).finish()
    }
}

fn split_version(entry: &str) -> Option<(u16, &str)> {
    let (version, path) = entry.strip_prefix(VERSIONS)?.split_once('/')?;
    Some((version.parse().ok()?, path))
}

/// Lines are joined before they are decoded, because a line may break inside a character.
fn main_section(manifest: &[u8]) -> Vec<(String, String)> {
    let mut headers: Vec<Vec<u8>> = Vec::new();
    let lines = manifest.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    for line in lines.flat_map(|line| line.split(|&byte| byte == b'\r')) {
        match (line, headers.last_mut()) {
            ([], _) => break,
            ([b' ', rest @ ..], Some(header)) => header.extend(rest),
            _ => headers.push(line.to_vec()),
        }
    }
    let parse = |header: &Vec<u8>| {
        let header = String::from_utf8_lossy(header);
        let (name, value) = header.split_once(':')?;
        Some((name.to_owned(), value.trim().to_owned()))
    };
    headers.iter().filter_map(parse).collect()
}
