//! Where class files come from: folders, jars, the JDK's image and memory.

mod bytes;
mod folder;
mod jar;
mod jimage;
mod memory;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

pub use bytes::ClassBytes;
pub use folder::Folder;
pub use jar::Jar;
pub use jimage::{ImageEntry, JImage};
pub use memory::Memory;

/// Finds class files by name.
///
/// Names are in internal form (`java/lang/String`). Every error names the file that it is about.
pub trait ClassSource: Send + Sync {
    /// The class file stored under `name`, or `None` if there is none.
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>>;

    /// The name of every class, sorted. Module descriptors, hidden files and whatever lies in `META-INF` are left out.
    fn class_names(&self) -> io::Result<Vec<String>>;
}

impl<S: ClassSource + ?Sized> ClassSource for Arc<S> {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        S::find(self, name)
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        S::class_names(self)
    }
}

impl<S: ClassSource + ?Sized> ClassSource for Box<S> {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        S::find(self, name)
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        S::class_names(self)
    }
}

/// A search path: the first source that has a class wins.
impl<S: ClassSource> ClassSource for Vec<S> {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        self.iter().find_map(|source| source.find(name).transpose()).transpose()
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        let lists = self.iter().map(S::class_names).collect::<io::Result<Vec<_>>>()?;
        Ok(sorted(lists.into_iter().flatten()))
    }
}

/// Opens an entry of a class path, a folder or a jar, as Java `release` would see it.
pub fn open(path: impl AsRef<Path>, release: u16) -> io::Result<Box<dyn ClassSource>> {
    let path = path.as_ref();
    Ok(if path.is_dir() { Box::new(Folder::new(path)) } else { Box::new(Jar::open(path, release)?) })
}

/// A class file and where it was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FoundClass {
    /// The class file.
    pub bytes: ClassBytes,
    /// Where it was found.
    pub origin: Origin,
}

impl FoundClass {
    /// What a [`ClassSource`] answers.
    pub fn new(bytes: impl Into<ClassBytes>, origin: Origin) -> Self {
        Self { bytes: bytes.into(), origin }
    }
}

/// Where a class came from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// Made or handed over in memory.
    #[default]
    Memory,
    /// The root of a tree of class files.
    Folder(Arc<Path>),
    /// A jar.
    Jar(Arc<Path>),
    /// The module of this name in the JDK's image.
    Image(Arc<str>),
    /// What a class loader gave as the source, usually a URL.
    Other(Arc<str>),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory => f.write_str("memory"),
            Self::Folder(path) | Self::Jar(path) => path.display().fmt(f),
            Self::Image(module) => write!(f, "jrt:/{module}"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

/// The class that a resource path stands for, if any.
fn class_name_of(resource: &str) -> Option<&str> {
    // macOS leaves a hidden `._A.class` beside `A.class`.
    let file = resource.rsplit('/').next()?;
    let is_class =
        file != "module-info.class" && !file.starts_with('.') && !resource.starts_with("META-INF/");
    resource.strip_suffix(".class").filter(|_| is_class)
}

fn sorted(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn about(path: &Path, error: impl Into<io::Error>) -> io::Error {
    let error = error.into();
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
