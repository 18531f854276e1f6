//! Finding the source file of a class.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bromo_classfile::attribute::SourceFile;
use bromo_linker::{Class, Origin};
use rustc_hash::FxHashMap;
use zip::ZipArchive;

use super::model::{Source, SourceId, Trace};

/// Where projects keep their sources.
const USUAL_FOLDERS: [&str; 4] = ["", "src", "src/main/java", "src/test/java"];
/// How far above its classes a project's folder may be, as it is above `build/classes/java/main`.
const PROJECT_HEIGHT: usize = 4;

#[derive(Default)]
pub struct Sources {
    /// The folders and archives that the user has named.
    path: Vec<PathBuf>,
    archives: FxHashMap<PathBuf, Option<ZipArchive<File>>>,
    known: FxHashMap<(Origin, String), Option<SourceId>>,
}

/// The name in a class's `SourceFile`, which must not lead to other folders.
pub fn file_name(class: &Class) -> Option<String> {
    let SourceFile(name) = class.attributes().get().ok()??;
    let name = class.pool().utf8(name).ok()?.to_string();
    name.rsplit(['/', '\\']).next().map(str::to_owned)
}

impl Sources {
    pub fn new(path: Vec<PathBuf>) -> Sources {
        Sources { path, ..Sources::default() }
    }

    pub fn find(&mut self, trace: &mut Trace, class: &Class) -> Option<SourceId> {
        let name = file_name(class)?;
        let in_package = format!("{}/{name}", class.package()).trim_start_matches('/').to_owned();
        let key = (class.origin().clone(), in_package);
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let found = self.search(&key.0, &key.1, &name).map(|bytes| {
            let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n");
            let lines = text.trim_start_matches('\u{feff}').lines().map(|line| line.replace('\t', "    "));
            Source { lines: lines.collect() }.add_to(trace)
        });
        *self.known.entry(key).or_insert(found)
    }

    fn search(&mut self, origin: &Origin, in_package: &str, name: &str) -> Option<Vec<u8>> {
        // The JDK's `src.zip` has a folder for each module.
        let module = origin.to_string().strip_prefix("jrt:/").map(|module| format!("{module}/{in_package}"));
        let entries: Vec<&str> = module.as_deref().into_iter().chain([in_package]).collect();
        let named = self.path.clone();
        let roots = named.iter().cloned().chain(usual_roots(origin));
        let mut places: Vec<_> =
            roots.flat_map(|root| entries.iter().map(move |&entry| (root.clone(), entry))).collect();
        // A file need not lie in the folder of its package.
        places.extend(named.into_iter().map(|root| (root, name)));
        places.into_iter().find_map(|(root, entry)| self.read(root, entry))
    }

    fn read(&mut self, root: PathBuf, entry: &str) -> Option<Vec<u8>> {
        if !root.is_file() {
            return Some(root.join(entry)).filter(|path| path.is_file()).and_then(|path| fs::read(path).ok());
        }
        let archive =
            self.archives.entry(root).or_insert_with_key(|path| ZipArchive::new(File::open(path).ok()?).ok());
        let mut bytes = Vec::new();
        archive.as_mut()?.by_name(entry).ok()?.read_to_end(&mut bytes).ok().map(|_| bytes)
    }
}

fn usual_roots(origin: &Origin) -> Vec<PathBuf> {
    let url = origin.to_string();
    let place = url.strip_prefix("file:").map(|path| {
        PathBuf::from(OsStr::from_bytes(&percent_encoding::percent_decode_str(path).collect::<Vec<_>>()))
    });
    let jar = place.as_ref().and_then(|place| place.to_str()?.strip_suffix(".jar"));
    let sources_jar = jar.map(|jar| PathBuf::from(format!("{jar}-sources.jar")));
    let above = place.iter().flat_map(|place| place.ancestors().take(PROJECT_HEIGHT + 1));
    let projects = above.filter(|folder| folder.is_dir()).chain([Path::new(".")]);
    sources_jar
        .into_iter()
        .chain(projects.flat_map(|project| USUAL_FOLDERS.map(|folder| project.join(folder))))
        .collect()
}
