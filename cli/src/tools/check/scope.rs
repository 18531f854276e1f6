//! Which classes an application could come to use, by any means: those that it names, and those that they name.
//!
//! Reflection gets its names from somewhere, so strings, annotations and configuration files count. This is far
//! wider than what calls reach, and still leaves out a library's support for versions that are not there.

use std::io;

use bromo_classfile::Constant;
use bromo_linker::{Class, Origin};
use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::names::package_of;
use crate::tools::Result;
use crate::tools::class_path::Entry;
use crate::tools::output::dotted;
use crate::tools::program::Program;

/// Outside `META-INF`, these are the files that may name classes.
const CONFIGURATION: [&str; 5] = [".properties", ".xml", ".yml", ".yaml", ".conf"];

/// A position in [`Scope::files`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileIndex(pub usize);

/// A class file that is not shadowed.
#[derive(Clone, Copy)]
pub struct File<'p> {
    pub name: &'p str,
    pub entry: &'p Entry,
}

pub struct Scope<'p> {
    pub program: &'p Program,
    /// By name, in the order of the class path.
    pub files: IndexMap<&'p [u8], File<'p>, FxBuildHasher>,
    pub application: &'p Entry,
    pub main: Option<&'p str>,
    /// The jars and folders that have each package.
    pub homes: FxHashMap<&'p str, Vec<&'p Entry>>,
}

impl<'p> Scope<'p> {
    /// `lists` has the classes of each entry.
    pub fn new(program: &'p Program, lists: &'p [Vec<String>], main: Option<&str>) -> Result<Self> {
        let mut files = IndexMap::default();
        let mut homes: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (entry, names) in program.class_path.entries.iter().zip(lists) {
            for name in names.iter().filter(|name| program.modules.owner_of(name).is_none()) {
                files.entry(name.as_bytes()).or_insert(File { name, entry });
                let entries = homes.entry(package_of(name)).or_default();
                if entries.last() != Some(&entry) {
                    entries.push(entry);
                }
            }
        }
        let find = |name: &str| {
            let file = files.get(name.as_bytes()).copied();
            file.ok_or_else(|| format!("the main class {} is not on the class path", dotted(name)))
        };
        let main = main.map(find).transpose()?;
        // The classes at the root of a fat jar only launch the application.
        let first = files.values().find(|file| !file.entry.is_fat_jar()).copied();
        let application = main.or(first).ok_or("the class path holds no classes")?.entry;
        Ok(Scope { program, files, application, main: main.map(|main| main.name), homes })
    }

    /// Where naming starts. With no main class, a jar that comes first may be any library, and all must count.
    pub fn roots(&self) -> io::Result<Vec<FileIndex>> {
        let is_folder = |entry: &Entry| matches!(entry.origin, Origin::Folder(_));
        let takes_all = self.main.is_none() && !is_folder(self.application);
        // A framework scans the application's packages, in whichever jars they are.
        let own = self.files.values().filter(|file| file.entry == self.application);
        let mut owners: Vec<_> =
            own.map(|file| owner_of(file.name)).filter(|owner| !owner.is_empty()).collect();
        owners.dedup();
        let is_root = |file: &File| {
            takes_all
                || file.entry == self.application
                || is_folder(file.entry)
                || owners.contains(&owner_of(file.name))
        };
        let mut roots: Vec<_> =
            (0..self.files.len()).filter(|&index| is_root(&self.files[index])).map(FileIndex).collect();
        if !takes_all {
            let entries = self.program.class_path.entries.par_iter();
            roots.extend(
                entries.map(|entry| self.configured_in(entry)).collect::<io::Result<Vec<_>>>()?.concat(),
            );
        }
        Ok(roots)
    }

    fn configured_in(&self, entry: &Entry) -> io::Result<Vec<FileIndex>> {
        let is_configuration = |path: &&String| {
            path.starts_with("META-INF/") && !path.starts_with("META-INF/maven/")
                || CONFIGURATION.iter().any(|ending| path.ends_with(ending))
        };
        let mut named = Vec::new();
        for path in entry.resource_names().iter().filter(is_configuration) {
            let Some(bytes) = entry.resource(path)? else { continue };
            let words = bytes.split(|byte| !byte.is_ascii_alphanumeric() && !b"._$".contains(byte));
            named.extend(words.filter_map(|word| self.find_dotted(word)));
        }
        Ok(named)
    }

    /// The classes in its constant pool: as classes, as the types of fields and annotations, or in strings.
    pub fn named_by(&self, class: &Class) -> Vec<FileIndex> {
        let has_unnamed_package = self.homes.contains_key("");
        let named = |(_, constant)| {
            let Constant::Utf8(text) = constant else { return None };
            match text.as_bytes() {
                [b'(', ..] => None,
                [b'L', name @ .., b';'] => self.find(name),
                // Most are the names of members.
                name => match memchr::memchr2(b'/', b'.', name) {
                    None if !has_unnamed_package => None,
                    Some(at) if name[at] == b'.' => self.find_dotted(name),
                    _ => self.find(name),
                },
            }
        };
        class.pool().iter().filter_map(named).collect()
    }

    fn find(&self, name: &[u8]) -> Option<FileIndex> {
        self.files.get_index_of(name).map(FileIndex)
    }

    fn find_dotted(&self, name: &[u8]) -> Option<FileIndex> {
        if !name.contains(&b'.') {
            return None;
        }
        let slashed: Vec<u8> = name.iter().map(|&byte| if byte == b'.' { b'/' } else { byte }).collect();
        self.find(&slashed)
    }
}

/// The first two parts of a class's package: `com/example`.
fn owner_of(class: &str) -> &str {
    class.match_indices('/').nth(1).map_or(package_of(class), |(end, _)| &class[..end])
}
