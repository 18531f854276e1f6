//! The boot loader (JVMS 5.3.1): the JDK's image, patches to its modules, and the appended class path.

use std::io;
use std::sync::{Arc, OnceLock};

use bromo_classfile::Mutf8;
use bromo_linker::source::{self, FoundClass, JImage};
use bromo_linker::{ClassSource, Definition, Linker, LoaderId};
use bromo_runtime::metadata::{Lifetime, OnDuplicate, loading};
use bromo_runtime::{ClassRef, Exception, JResult, Thread, throw};
use parking_lot::RwLock;

use crate::lang::loader;
use crate::library::jdk;
use crate::{Release, agent, known};

/// Folders and jars, which are opened at the first look-up.
struct SearchPath {
    entries: String,
    sources: OnceLock<Vec<Box<dyn ClassSource>>>,
}

impl SearchPath {
    fn new(entries: &str) -> SearchPath {
        SearchPath { entries: entries.into(), sources: OnceLock::new() }
    }

    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        // As on any class path, an entry that is missing or is no jar holds no classes.
        let release = Release::current().feature();
        let open = || self.entries.split(':').filter_map(|entry| source::open(entry, release).ok()).collect();
        self.sources.get_or_init(open).find(name)
    }
}

pub struct BootClasses {
    image: Arc<JImage>,
    patches: Vec<(String, SearchPath)>,
    appended: SearchPath,
    /// What agents have put after that.
    added: RwLock<Vec<Box<dyn ClassSource>>>,
}

impl BootClasses {
    /// The class library reads `--patch-module` and `-Xbootclasspath/a` from the same properties.
    pub fn open(image: Arc<JImage>, properties: &[(String, String)]) -> BootClasses {
        let patches = properties.iter().filter(|(name, _)| name.starts_with("jdk.module.patch."));
        let patches = patches.filter_map(|(_, patch)| patch.split_once('='));
        let appended = properties.iter().rfind(|(name, _)| name == "jdk.boot.class.path.append");
        BootClasses {
            image,
            patches: patches.map(|(module, path)| (module.into(), SearchPath::new(path))).collect(),
            appended: SearchPath::new(appended.map_or("", |(_, path)| path)),
            added: RwLock::default(),
        }
    }

    pub fn is_patched(&self) -> bool {
        !self.patches.is_empty()
    }

    pub fn append(&self, source: Box<dyn ClassSource>) {
        self.added.write().push(source);
    }

    fn find(&self, linker: &Linker, name: &str) -> io::Result<Option<FoundClass>> {
        let package = name.rsplit_once('/').map_or("", |(package, _)| package);
        let module = linker.module(linker.module_of_package(LoaderId::BOOT, package));
        let Some(module) = &module.name else {
            return self
                .appended
                .find(name)?
                .map_or_else(|| self.added.read().find(name), |found| Ok(Some(found)));
        };
        let mut patches = self.patches.iter().filter(|patch| patch.0 == *module);
        let patched = patches.find_map(|patch| patch.1.find(name).transpose());
        patched.map_or_else(|| self.image.class(module, name), |found| found.map(Some))
    }

    pub fn load(&self, t: &Thread, name: Mutf8) -> JResult<Option<ClassRef>> {
        let found = self.find(t.runtime().linker(), &name.to_str_lossy());
        let found =
            found.map_err(|error| throw::new(t, Exception::NoClassDefFound, format!("{name} ({error})")))?;
        let Some(FoundClass { bytes, origin, .. }) = found else { return Ok(None) };
        let mut definition = Definition::new(LoaderId::BOOT, bytes);
        definition.trusted = !jdk().settings.verify_boot_classes;
        (definition.name, definition.origin) = (Some(name), origin);
        definition.injected_fields = known::injected_fields(name);
        let changes = agent::transform_class(t, &mut definition, None);
        let class =
            loading::define_class(t, definition, OnDuplicate::UseEarlier, Lifetime::Lasting, |class| {
                changes.apply(t, class)
            })?;
        loader::note_loaded(class);
        Ok(Some(class))
    }
}
