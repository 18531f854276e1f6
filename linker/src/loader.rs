//! The linker's way out to class loaders, and a ready-made one over class sources.

use std::sync::Arc;

use bromo_classfile::Mutf8;
use rustc_hash::FxHashMap;

use crate::error::error;
use crate::source::ClassSource;
use crate::{Class, Definition, LinkError, Linker, LoaderId};

/// Runs class loaders for a [`Linker`]. One value speaks for all [`LoaderId`]s.
pub trait Loader {
    /// How loading fails. In a VM this is a thrown exception.
    type Error: From<LinkError>;

    /// Has `loader` find the class or interface `name`, by defining it or by asking another loader, and gives
    /// `None` if there is none.
    ///
    /// The linker asks only for a name that `loader` has not recorded, never for an array class, and with no
    /// lock held. It records the answer itself, and takes a class of another name as `None`.
    fn load(
        &mut self,
        linker: &Linker,
        loader: LoaderId,
        name: Mutf8<'_>,
    ) -> Result<Option<Arc<Class>>, Self::Error>;

    /// The error for a class that is needed and was not found. A VM overrides this to give the
    /// `NoClassDefFoundError` its cause.
    fn not_found(&mut self, loader: LoaderId, name: Mutf8<'_>) -> Self::Error {
        let _ = loader;
        error!(NoClassDefFound, "{name}").into()
    }

    /// [`not_found`](Self::not_found), when it is known which class needs the missing one. `error` is the
    /// `NoClassDefFoundError` with both as its [parties](LinkError::parties).
    fn not_found_for(&mut self, loader: LoaderId, name: Mutf8<'_>, error: LinkError) -> Self::Error {
        drop(error);
        self.not_found(loader, name)
    }

    /// Drops an error that the specification says to ignore, as in finding a nest host (§5.4.4), and returns a
    /// description of it for later messages. A VM overrides this to pass a `VirtualMachineError` on.
    fn ignore(&mut self, error: Self::Error) -> Result<String, Self::Error> {
        drop(error);
        Ok(String::new())
    }

    /// Comes between the methods of a class that is being verified for linking, with no lock held. A VM overrides this
    /// to let other threads stop this one.
    fn between_methods(&mut self) {}
}

/// Class loaders that ask their parent first and then their own source, for tools and tests.
///
/// The boot loader's classes are trusted. A source that cannot be read gives a `NoClassDefFoundError` with
/// the reason. A shared reference is a [`Loader`] too, so threads may share one.
pub struct SourceLoader {
    loaders: FxHashMap<LoaderId, Entry>,
}

struct Entry {
    parent: Option<LoaderId>,
    source: Box<dyn ClassSource>,
}

impl SourceLoader {
    /// A boot loader over `boot`.
    pub fn new(boot: impl ClassSource + 'static) -> Self {
        let entry = Entry { parent: None, source: Box::new(boot) };
        Self { loaders: [(LoaderId::BOOT, entry)].into_iter().collect() }
    }

    /// Adds a loader over `source` to `linker`. Messages call it `'name'`.
    pub fn add(
        &mut self,
        linker: &Linker,
        name: &str,
        parent: LoaderId,
        source: impl ClassSource + 'static,
    ) -> LoaderId {
        let loader = linker.new_loader();
        linker.set_loader_description(loader, format!("'{name}'"));
        linker.set_loader_parent(loader, parent);
        self.loaders.insert(loader, Entry { parent: Some(parent), source: Box::new(source) });
        loader
    }
}

impl Loader for &SourceLoader {
    type Error = LinkError;

    fn load(
        &mut self,
        linker: &Linker,
        loader: LoaderId,
        name: Mutf8<'_>,
    ) -> Result<Option<Arc<Class>>, LinkError> {
        let Some(entry) = self.loaders.get(&loader) else { return Ok(None) };
        if let Some(parent) = entry.parent
            && let Some(class) = linker.try_load(self, parent, name)?
        {
            return Ok(Some(class));
        }
        let found = entry.source.find(&name.to_str_lossy());
        let Some(found) = found.map_err(|error| error!(NoClassDefFound, "{name} ({error})"))? else {
            return Ok(None);
        };
        let mut definition = Definition::new(loader, found.bytes);
        definition.name = Some(name);
        definition.origin = found.origin;
        definition.trusted = loader == LoaderId::BOOT;
        // Another thread may have been quicker.
        linker
            .define(self, definition)
            .or_else(|error| linker.find_loaded(loader, name).ok_or(error))
            .map(Some)
    }

    fn not_found_for(&mut self, _: LoaderId, _: Mutf8<'_>, error: LinkError) -> LinkError {
        error
    }

    fn ignore(&mut self, error: LinkError) -> Result<String, LinkError> {
        Ok(error.to_string())
    }
}

impl Loader for SourceLoader {
    type Error = LinkError;

    fn load(
        &mut self,
        linker: &Linker,
        loader: LoaderId,
        name: Mutf8<'_>,
    ) -> Result<Option<Arc<Class>>, LinkError> {
        Loader::load(&mut &*self, linker, loader, name)
    }

    fn not_found_for(&mut self, _: LoaderId, _: Mutf8<'_>, error: LinkError) -> LinkError {
        error
    }

    fn ignore(&mut self, error: LinkError) -> Result<String, LinkError> {
        Loader::ignore(&mut &*self, error)
    }
}

impl std::fmt::Debug for SourceLoader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.loaders.keys()).finish()
    }
}
