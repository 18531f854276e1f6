//! A class path as `java` would search it: with wildcards, manifests' `Class-Path`, and the jars in a fat jar.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fs, io};

use bromo_linker::source::{Folder, FoundClass, Jar};
use bromo_linker::{ClassBytes, ClassSource, Origin};
use percent_encoding::percent_decode_str;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use crate::launcher::wildcard;

/// A folder or a jar.
pub struct Entry {
    /// What the classes that it holds give as theirs.
    pub origin: Origin,
    store: Store,
}

enum Store {
    Folder(PathBuf),
    Jar(Arc<Jar>),
    /// The folder in a fat jar that holds the application's classes.
    Inside(Arc<Jar>, String),
}

pub struct ClassPath {
    pub entries: Vec<Entry>,
    release: u16,
    opened: FxHashSet<PathBuf>,
    /// The positions of the entries that have each class.
    index: OnceLock<FxHashMap<String, Vec<usize>>>,
}

impl ClassPath {
    pub fn new(release: u16) -> Self {
        Self { entries: Vec::new(), release, opened: FxHashSet::default(), index: OnceLock::new() }
    }

    /// Appends the value of `-cp`. As for `java`, an empty entry is the current folder, and one that does not
    /// exist is nothing.
    pub fn extend(&mut self, class_path: &OsStr) -> io::Result<()> {
        for path in env::split_paths(&wildcard::expand(class_path)) {
            let path = if path.as_os_str().is_empty() { ".".into() } else { path };
            if path.exists() {
                self.push(&path)?;
            } else if !(path.ends_with("*") && Path::new(".").join(&path).parent().is_some_and(Path::is_dir))
            {
                eprintln!("warning: {} on the class path does not exist", path.display());
            }
        }
        Ok(())
    }

    /// Appends a folder or a jar, and then what the jar brings along.
    pub fn push(&mut self, path: &Path) -> io::Result<()> {
        if !self.opened.insert(path.canonicalize().unwrap_or_else(|_| path.into())) {
            return Ok(());
        }
        if path.is_dir() {
            self.entries
                .push(Entry { origin: Origin::Folder(path.into()), store: Store::Folder(path.into()) });
            return Ok(());
        }
        let jar = Arc::new(Jar::open(path, self.release)?);
        self.entries.push(Entry::of_jar(jar.clone()));
        for url in jar.manifest_attribute("Class-Path").unwrap_or_default().split_whitespace() {
            let relative = percent_decode_str(url.strip_prefix("file:").unwrap_or(url)).collect();
            let other = path.parent().unwrap_or(path).join(OsString::from_vec(relative));
            // `java` passes over those that it cannot open, and many a jar names some.
            if other.exists()
                && let Err(error) = self.push(&other)
            {
                eprintln!("warning: {error}, in the Class-Path of {}", path.display());
            }
        }
        self.push_nested(&jar)
    }

    fn push_nested(&mut self, jar: &Arc<Jar>) -> io::Result<()> {
        let inside = |name: &str| PathBuf::from(format!("{}!/{name}", jar.path().display()));
        if let Some(folder) = classes_folder(jar) {
            let origin = Origin::Folder(inside(folder.trim_end_matches('/')).into());
            self.entries.push(Entry { origin, store: Store::Inside(jar.clone(), folder) });
        }
        let Some(folder) = jar.manifest_attribute("Spring-Boot-Lib") else { return Ok(()) };
        // A war keeps the libraries that a container would provide in a folder beside the others.
        let folders = [folder.to_owned(), format!("{}-provided/", folder.trim_end_matches('/'))];
        let mut names = jar.entry_names();
        names.retain(|name| name.ends_with(".jar") && folders.iter().any(|folder| name.starts_with(folder)));
        let open = |name: &String| {
            let nested = |bytes| Jar::from_bytes(inside(name), bytes, self.release).map(Arc::new);
            jar.resource(name).transpose().map(|bytes| bytes.and_then(nested).map(Entry::of_jar))
        };
        let nested: io::Result<Vec<Entry>> = names.par_iter().filter_map(open).collect();
        self.entries.extend(nested?);
        Ok(())
    }

    /// Lists the classes of each entry, and makes every later search quick.
    pub fn list(&self) -> io::Result<Vec<Vec<String>>> {
        let lists: Vec<_> = self.entries.par_iter().map(Entry::class_names).collect::<io::Result<_>>()?;
        self.index.get_or_init(|| {
            let mut index: FxHashMap<String, Vec<usize>> = FxHashMap::default();
            for (position, names) in lists.iter().enumerate() {
                for name in names.iter() {
                    index.entry(name.clone()).or_default().push(position);
                }
            }
            index
        });
        Ok(lists)
    }

    /// The entries that may have a class, in the order of search. After [`list`](Self::list), they all have it.
    pub fn holders(&self, name: &str) -> impl Iterator<Item = &Entry> {
        let listed = self.index.get().map(|index| index.get(name).map_or(&[][..], Vec::as_slice));
        let all = if listed.is_some() { 0..0 } else { 0..self.entries.len() };
        listed.into_iter().flatten().copied().chain(all).map(|position| &self.entries[position])
    }
}

impl ClassSource for ClassPath {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        self.holders(name).find_map(|entry| entry.find(name).transpose()).transpose()
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        let mut names = self.list()?.concat();
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}

fn classes_folder(jar: &Jar) -> Option<String> {
    Some(format!("{}/", jar.manifest_attribute("Spring-Boot-Classes")?.trim_end_matches('/')))
}

impl Entry {
    fn of_jar(jar: Arc<Jar>) -> Entry {
        Entry { origin: Origin::Jar(jar.path().into()), store: Store::Jar(jar) }
    }

    pub fn is_fat_jar(&self) -> bool {
        matches!(&self.store, Store::Jar(jar) if classes_folder(jar).is_some())
    }

    pub fn manifest_attribute(&self, name: &str) -> Option<&str> {
        if let Store::Jar(jar) = &self.store { jar.manifest_attribute(name) } else { None }
    }

    pub fn resource(&self, path: &str) -> io::Result<Option<ClassBytes>> {
        match &self.store {
            Store::Folder(root) => Ok(fs::read(root.join(path)).ok().map(Into::into)),
            Store::Jar(jar) => jar.resource(path),
            Store::Inside(jar, folder) => jar.resource(&format!("{folder}{path}")),
        }
    }

    /// The path of every file that is not a class.
    pub fn resource_names(&self) -> Vec<String> {
        let mut names: Vec<String> = match &self.store {
            Store::Folder(root) => {
                let files =
                    WalkDir::new(root).into_iter().flatten().filter(|file| file.file_type().is_file());
                files
                    .filter_map(|file| Some(file.path().strip_prefix(root).ok()?.to_str()?.to_owned()))
                    .collect()
            }
            Store::Jar(jar) => jar.entry_names(),
            Store::Inside(jar, folder) => jar
                .entry_names()
                .iter()
                .filter_map(|name| name.strip_prefix(folder))
                .map(str::to_owned)
                .collect(),
        };
        names.retain(|name| !name.ends_with(".class") && !name.ends_with('/'));
        names
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Entry) -> bool {
        std::ptr::eq(self, other)
    }
}

impl ClassSource for Entry {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        if let Store::Folder(root) = &self.store {
            return Folder::new(root).find(name);
        }
        Ok(self.resource(&format!("{name}.class"))?.map(|bytes| FoundClass::new(bytes, self.origin.clone())))
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        match &self.store {
            Store::Folder(root) => Folder::new(root).class_names(),
            Store::Jar(jar) => {
                let (mut names, inside) = (jar.class_names()?, classes_folder(jar));
                names.retain(|name| inside.as_ref().is_none_or(|folder| !name.starts_with(folder)));
                Ok(names)
            }
            Store::Inside(jar, folder) => {
                let names = jar.class_names()?;
                Ok(names.iter().filter_map(|name| name.strip_prefix(folder)).map(str::to_owned).collect())
            }
        }
    }
}
