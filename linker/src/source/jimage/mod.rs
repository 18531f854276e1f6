//! The JDK's run-time image, `lib/modules`.
//!
//! The file is a header, two tables that form a perfect hash of the resources' names, the resources'
//! locations, a table of strings, and then the resources. A resource's name is `/MODULE/PARENT/BASE.EXT`.

mod compression;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{ClassBytes, ClassSource, FoundClass, Origin, about, class_name_of, sorted};

const MAGIC: u32 = 0xCAFE_DADA;
const HEADER_SIZE: usize = 28;
const HASH_PRIME: u32 = 0x0100_0193;

/// A JDK's `lib/modules`, mapped into memory. What it finds borrows from the mapping, unless `jlink` has compressed it.
#[derive(Clone, Debug)]
pub struct JImage {
    path: Arc<Path>,
    bytes: ClassBytes,
    table_length: usize,
    locations: Range<usize>,
    strings: Range<usize>,
}

/// The name of a resource in a [`JImage`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageEntry<'a> {
    /// The module, such as `java.base`.
    pub module: &'a str,
    /// The path within the module, such as `java/lang/Object.class`.
    pub path: String,
}

struct Location<'a> {
    module: &'a [u8],
    parent: &'a [u8],
    base: &'a [u8],
    extension: &'a [u8],
    offset: u64,
    compressed_size: u64,
    size: u64,
}

type Name = SmallVec<[u8; 160]>;

impl Location<'_> {
    fn append_path(&self, name: &mut Name) {
        if !self.parent.is_empty() {
            name.extend_from_slice(self.parent);
            name.push(b'/');
        }
        name.extend_from_slice(self.base);
        if !self.extension.is_empty() {
            name.push(b'.');
            name.extend_from_slice(self.extension);
        }
    }
}

impl JImage {
    /// Maps the image at `path`.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let bytes = File::open(path).and_then(|file| ClassBytes::map(&file)).map_err(|e| about(path, e))?;
        Self::from_bytes(path, bytes)
    }

    /// Reads an image that is in memory. `path` only names it.
    pub fn from_bytes(path: impl AsRef<Path>, bytes: ClassBytes) -> io::Result<Self> {
        let path = path.as_ref();
        let header =
            |word: usize| u32_at(&bytes, word * 4).ok_or_else(|| invalid(path, "the image is truncated"));
        if header(0)? != MAGIC {
            return Err(invalid(path, "not a JDK image"));
        }
        let major = header(1)? >> 16;
        if major != 1 {
            return Err(invalid(path, &format!("image format {major} is not supported")));
        }
        let [table_length, locations_size, strings_size] =
            [header(4)?, header(5)?, header(6)?].map(u64::from);
        let locations = HEADER_SIZE as u64 + 8 * table_length;
        let strings = locations + locations_size;
        let end = strings + strings_size;
        if end > bytes.len() as u64 {
            return Err(invalid(path, "the image is truncated"));
        }
        Ok(Self {
            path: path.into(),
            bytes,
            table_length: table_length as usize,
            locations: locations as usize..strings as usize,
            strings: strings as usize..end as usize,
        })
    }

    /// The whole file.
    pub fn bytes(&self) -> &ClassBytes {
        &self.bytes
    }

    /// The resource at `path` (`java/lang/Object.class`) in `module` (`java.base`).
    pub fn resource(&self, module: &str, path: &str) -> io::Result<Option<ClassBytes>> {
        self.look_up(module, &[path.as_bytes()])?.map(|location| self.content(&location)).transpose()
    }

    /// The class `name` in `module`. This is quicker than [`ClassSource::find`], which must first find the
    /// module.
    pub fn class(&self, module: &str, name: &str) -> io::Result<Option<FoundClass>> {
        let Some(location) = self.look_up(module, &[name.as_bytes(), b".class"])? else { return Ok(None) };
        Ok(Some(FoundClass { bytes: self.content(&location)?, origin: Origin::Image(module.into()) }))
    }

    /// The module that holds `package`, given in internal form (`java/lang`).
    pub fn module_of_package(&self, package: &str) -> io::Result<Option<&str>> {
        let dotted: Name = package.bytes().map(|byte| if byte == b'/' { b'.' } else { byte }).collect();
        let Some(location) = self.look_up("packages", &[&dotted])? else { return Ok(None) };
        // One pair for each module with a folder of this name: whether it is empty, and the module.
        let pairs = self.content(&location)?;
        let pair = pairs.chunks_exact(8).find(|pair| u32_at(pair, 0) == Some(0));
        let module = |pair| str::from_utf8(self.string(u32_at(pair, 4)?.into())?).ok();
        pair.map(|pair| module(pair).ok_or_else(|| self.damaged())).transpose()
    }

    /// Every resource of every module, in no particular order.
    pub fn entries(&self) -> impl Iterator<Item = io::Result<ImageEntry<'_>>> {
        let entry = |slot| {
            let location = self.location(slot)?;
            let mut path = Name::new();
            location.append_path(&mut path);
            let path = String::from_utf8_lossy(&path).into_owned();
            Some(ImageEntry { module: str::from_utf8(location.module).ok()?, path })
        };
        // The image keeps its own directories under these names.
        let is_directory = |entry: &ImageEntry<'_>| matches!(entry.module, "" | "modules" | "packages");
        let entries = (0..self.table_length).map(move |slot| entry(slot).ok_or_else(|| self.damaged()));
        entries.filter(move |entry| !entry.as_ref().is_ok_and(is_directory))
    }

    fn look_up(&self, module: &str, path: &[&[u8]]) -> io::Result<Option<Location<'_>>> {
        if self.table_length == 0 {
            return Ok(None);
        }
        let mut name = Name::new();
        for part in [b"/", module.as_bytes(), b"/"].iter().chain(path) {
            name.extend_from_slice(part);
        }
        let hash = |seed: u32| {
            let hash = name.iter().fold(seed, |hash, &byte| hash.wrapping_mul(HASH_PRIME) ^ u32::from(byte));
            (hash & 0x7FFF_FFFF) as usize % self.table_length
        };
        let redirect =
            u32_at(&self.bytes, HEADER_SIZE + 4 * hash(HASH_PRIME)).ok_or_else(|| self.damaged())?;
        let slot = match redirect.cast_signed() {
            0 => return Ok(None),
            ..0 => !redirect as usize,
            1.. => hash(redirect),
        };
        // The hash is perfect only for names that are present: any other lands on a stranger.
        let location = self.location(slot).ok_or_else(|| self.damaged())?;
        let mut found = Name::new();
        location.append_path(&mut found);
        Ok((location.module == module.as_bytes() && found[..] == name[module.len() + 2..])
            .then_some(location))
    }

    fn location(&self, slot: usize) -> Option<Location<'_>> {
        let offsets = &self.bytes[HEADER_SIZE + 4 * self.table_length..self.locations.start];
        let mut stream =
            self.bytes[self.locations.clone()].get(u32_at(offsets, slot.checked_mul(4)?)? as usize..)?;
        // Each attribute is a byte of kind and length, then a big-endian value. Kind 0 ends the list.
        let mut values = [0u64; 32];
        loop {
            let (&head, rest) = stream.split_first()?;
            if head >> 3 == 0 {
                break;
            }
            let (value, rest) = rest.split_at_checked(usize::from(head & 7) + 1)?;
            values[usize::from(head >> 3)] = value.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
            stream = rest;
        }
        Some(Location {
            module: self.string(values[1])?,
            parent: self.string(values[2])?,
            base: self.string(values[3])?,
            extension: self.string(values[4])?,
            offset: values[5],
            compressed_size: values[6],
            size: values[7],
        })
    }

    fn string(&self, offset: u64) -> Option<&[u8]> {
        let rest = self.bytes[self.strings.clone()].get(usize::try_from(offset).ok()?..)?;
        Some(std::ffi::CStr::from_bytes_until_nul(rest).ok()?.to_bytes())
    }

    fn content(&self, location: &Location<'_>) -> io::Result<ClassBytes> {
        let is_compressed = location.compressed_size != 0;
        let size = if is_compressed { location.compressed_size } else { location.size };
        let slice = || {
            let start = self.strings.end.checked_add(location.offset.try_into().ok()?)?;
            self.bytes.slice(start..start.checked_add(size.try_into().ok()?)?)
        };
        let stored = slice().ok_or_else(|| invalid(&self.path, "the image is truncated"))?;
        if !is_compressed {
            return Ok(stored);
        }
        let content = compression::unpack(stored, &|offset| self.string(offset.into()));
        let content = content.map_err(|error| about(&self.path, error))?;
        if content.len() as u64 != location.size {
            return Err(invalid(&self.path, "a compressed resource is damaged"));
        }
        Ok(content)
    }

    fn damaged(&self) -> io::Error {
        invalid(&self.path, "the image's index is damaged")
    }
}

impl ClassSource for JImage {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        let Some((package, _)) = name.rsplit_once('/') else { return Ok(None) };
        self.module_of_package(package)?.map_or(Ok(None), |module| self.class(module, name))
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        let entries = self.entries().collect::<io::Result<Vec<_>>>()?;
        Ok(sorted(entries.iter().filter_map(|entry| class_name_of(&entry.path)).map(str::to_owned)))
    }
}

/// An image has the byte order of the machine that it is for.
fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_ne_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn invalid(path: &Path, text: &str) -> io::Error {
    about(path, io::Error::new(ErrorKind::InvalidData, text))
}
