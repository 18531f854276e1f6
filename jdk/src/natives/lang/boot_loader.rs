//! The boot loader (JVMS 5.3.1): the JDK's image, patches to its modules, and the appended class path.

use std::io;
use std::sync::{LazyLock, OnceLock};

use bromo_classfile::Mutf8;
use bromo_linker::source::{self, FoundClass};
use bromo_linker::{ClassSource, Definition, Linker, LoaderId};
use bromo_runtime::metadata::{Lifetime, OnDuplicate, loading};
use bromo_runtime::{ClassRef, Exception, JResult, Thread, throw};
use parking_lot::RwLock;

use super::{continuation, loader, transform};
use crate::bind::known;
use crate::config::{Release, config};
use crate::natives::invoke;
use crate::natives::state::STATE;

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

/// What the command line puts before and after the JDK's image.
struct Paths {
    patches: Vec<(String, SearchPath)>,
    appended: SearchPath,
}

impl Paths {
    /// The class library reads `--patch-module` and `-Xbootclasspath/a` from the same properties.
    fn from_settings() -> Paths {
        let properties = &config().settings.properties;
        let patches = properties.iter().filter(|(name, _)| name.starts_with("jdk.module.patch."));
        let patches = patches.filter_map(|(_, patch)| patch.split_once('='));
        let appended = properties.iter().rfind(|(name, _)| name == "jdk.boot.class.path.append");
        Paths {
            patches: patches.map(|(module, path)| (module.into(), SearchPath::new(path))).collect(),
            appended: SearchPath::new(appended.map_or("", |(_, path)| path)),
        }
    }
}

pub(crate) struct BootLoader {
    paths: LazyLock<Paths>,
    /// What agents have put after the appended path.
    added: RwLock<Vec<Box<dyn ClassSource>>>,
}

pub fn boot_loader() -> &'static BootLoader {
    &STATE.boot_loader
}

impl BootLoader {
    pub const fn new() -> BootLoader {
        BootLoader { paths: LazyLock::new(Paths::from_settings), added: RwLock::new(Vec::new()) }
    }

    pub fn is_patched(&self) -> bool {
        !self.paths.patches.is_empty()
    }

    pub fn append(&self, source: Box<dyn ClassSource>) {
        self.added.write().push(source);
    }

    /// A class in a package of a boot module comes from that module's patches, or else from the image. Any other comes
    /// from `-Xbootclasspath/a`, or else from what agents have added.
    fn find(&self, linker: &Linker, name: &str) -> io::Result<Option<FoundClass>> {
        let package = name.rsplit_once('/').map_or("", |(package, _)| package);
        let module = linker.module(linker.module_of_package(LoaderId::BOOT, package));
        let Some(module) = &module.name else {
            if let Some(found) = self.paths.appended.find(name)? {
                return Ok(Some(found));
            }
            return self.added.read().find(name);
        };
        for (patched_module, path) in &self.paths.patches {
            if patched_module == module
                && let Some(found) = path.find(name)?
            {
                return Ok(Some(found));
            }
        }
        config().image.class(module, name)
    }

    pub fn load(&self, t: &Thread, name: Mutf8) -> JResult<Option<ClassRef>> {
        let found = self.find(t.runtime().linker(), &name.to_str_lossy());
        let found =
            found.map_err(|error| throw::new(t, Exception::NoClassDefFound, format!("{name} ({error})")))?;
        let Some(FoundClass { bytes, origin, .. }) = found else { return Ok(None) };
        let mut definition = Definition::new(LoaderId::BOOT, bytes);
        definition.trusted = !config().settings.verify_boot_classes;
        definition.name = Some(name);
        definition.origin = origin;
        definition.injected_fields = injected_fields(name);
        let changes = transform::on_load(t, &mut definition, None);
        let class =
            loading::define_class(t, definition, OnDuplicate::UseEarlier, Lifetime::Lasting, |class| {
                changes.apply(t, class)
            })?;
        loader::log_loaded(class);
        Ok(Some(class))
    }
}

/// The name and descriptor of each field that the VM adds to the boot class `name`.
fn injected_fields(name: Mutf8) -> &'static [(&'static str, &'static str)] {
    // Every `known!` table that has an `injected` section.
    let mut classes = [known::CLASSES, invoke::CLASSES, continuation::CLASSES].into_iter().flatten();
    let class = classes
        .find(|class| !class.injected_fields().is_empty() && class.name().as_bytes() == name.as_bytes());
    class.map_or(&[], |class| class.injected_fields())
}
