//! Run-time modules (§5.3.6): which loader has which package in which module, readability and exports.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::bail;
use crate::table::Table;
use crate::{LinkError, Linker, LoaderId, ModuleId};

const JAVA_BASE: &str = "java.base";

/// What is fixed about a module once it is defined.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Module {
    /// The loader that it is defined to.
    pub loader: LoaderId,
    /// Its name, or `None` for a loader's unnamed module.
    pub name: Option<String>,
    /// Its version.
    pub version: Option<String>,
    /// Where it was found, as a URL.
    pub location: Option<String>,
    /// Whether it exports all its packages to all modules, as open, automatic and unnamed modules do.
    pub open: bool,
}

impl Module {
    /// A named module to pass to [`Linker::define_module`]: not open, with no version or location.
    pub fn named(loader: LoaderId, name: impl Into<String>) -> Self {
        Self { loader, name: Some(name.into()), version: None, location: None, open: false }
    }
}

/// The other end of a read or an export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModuleTarget {
    /// This module.
    One(ModuleId),
    /// The unnamed module of every loader.
    AllUnnamed,
    /// Every module.
    All,
}

/// Why one module may not use a public class of another.
pub(crate) enum Barrier {
    NotRead,
    NotExported,
}

struct Entry {
    module: Arc<Module>,
    reads: FxHashSet<ModuleTarget>,
    /// Stands for an unnamed module in messages.
    identity_hash: u32,
    /// The modules that read it, and the packages that are exported to it.
    named_by: Vec<(ModuleId, Option<Box<str>>)>,
}

impl Entry {
    fn new(module: Module, identity_hash: u32) -> Self {
        Self { module: Arc::new(module), reads: FxHashSet::default(), identity_hash, named_by: Vec::new() }
    }
}

fn unnamed(loader: LoaderId) -> Module {
    Module { loader, name: None, version: None, location: None, open: true }
}

struct Package {
    module: ModuleId,
    exports: FxHashSet<ModuleTarget>,
    has_classes: bool,
}

struct LoaderModules {
    unnamed: ModuleId,
    named: FxHashMap<String, ModuleId>,
    /// Those of its named modules, and those of its unnamed module in which it has defined a class.
    packages: FxHashMap<Box<str>, Package>,
}

impl LoaderModules {
    fn new(unnamed: ModuleId) -> Self {
        Self { unnamed, named: FxHashMap::default(), packages: FxHashMap::default() }
    }
}

/// The module graph.
pub(crate) struct Modules {
    entries: Table<ModuleId, Entry>,
    loaders: Table<LoaderId, LoaderModules>,
}

impl Modules {
    pub(crate) fn new() -> Self {
        let mut modules = Self {
            entries: Table::new(Entry::new(unnamed(LoaderId::BOOT), 0)),
            loaders: Table::new(LoaderModules::new(ModuleId::from_index(u32::MAX as usize))),
        };
        // Until it is defined nobody knows its exports, so it hides nothing.
        modules.push(Module { open: true, ..Module::named(LoaderId::BOOT, JAVA_BASE) });
        modules
    }

    fn push(&mut self, module: Module) -> ModuleId {
        self.entries.add(ModuleId::from_index, |id| Entry::new(module, id.index() as u32))
    }

    /// Loaders are added in the order of their ids.
    pub(crate) fn add_loader(&mut self, loader: LoaderId) {
        let unnamed = self.push(unnamed(loader));
        self.loaders.add(LoaderId::from_index, |_| LoaderModules::new(unnamed));
    }

    pub(crate) fn remove_loader(&mut self, loader: LoaderId) {
        let Some(modules) = self.loaders.remove(loader) else { return };
        for id in modules.named.into_values().chain([modules.unnamed]) {
            let target = ModuleTarget::One(id);
            for (from, package) in self.entries.remove(id).into_iter().flat_map(|entry| entry.named_by) {
                match package {
                    None => self.entries.update(from, |entry| entry.reads.remove(&target)),
                    Some(package) => self.loaders.update(self.get(from).loader, |modules| {
                        modules.packages.get_mut(&package).map(|package| package.exports.remove(&target))
                    }),
                }
            }
        }
    }

    fn note_use(&mut self, target: ModuleTarget, from: ModuleId, package: Option<&str>) {
        // The boot loader's modules are never removed.
        if let ModuleTarget::One(id) = target
            && let Some(entry) =
                self.entries.get_mut(id).filter(|entry| entry.module.loader != LoaderId::BOOT)
        {
            entry.named_by.push((from, package.map(Box::from)));
        }
    }

    pub(crate) fn get(&self, id: ModuleId) -> &Module {
        &self.entries[id].module
    }

    pub(crate) fn identity_hash(&self, id: ModuleId) -> u32 {
        self.entries[id].identity_hash
    }

    fn is_java_base_defined(&self) -> bool {
        self.loaders[LoaderId::BOOT].named.contains_key(JAVA_BASE)
    }

    /// The module of a class that `loader` defines in `package`.
    pub(crate) fn module_for(&self, loader: LoaderId, package: &str) -> ModuleId {
        let modules = &self.loaders[loader];
        match modules.packages.get(package) {
            Some(package) => package.module,
            None if loader == LoaderId::BOOT && !self.is_java_base_defined() => ModuleId::JAVA_BASE,
            None => modules.unnamed,
        }
    }

    pub(crate) fn note_class(&mut self, loader: LoaderId, package: &str, module: ModuleId) {
        let Some(LoaderModules { packages, .. }) = self.loaders.get_mut(loader) else { return };
        if let Some(package) = packages.get_mut(package) {
            package.has_classes = true;
        } else if !package.is_empty() {
            packages
                .insert(package.into(), Package { module, exports: FxHashSet::default(), has_classes: true });
        }
    }

    fn covers(&self, has: impl Fn(ModuleTarget) -> bool, module: ModuleId) -> bool {
        has(ModuleTarget::All)
            || has(ModuleTarget::One(module))
            || self.get(module).name.is_none() && has(ModuleTarget::AllUnnamed)
    }

    fn reads(&self, from: ModuleId, to: ModuleId) -> bool {
        let entry = &self.entries[from];
        from == to
            || to == ModuleId::JAVA_BASE
            || entry.module.name.is_none()
            || self.covers(|target| entry.reads.contains(&target), to)
    }

    fn exports(&self, from: ModuleId, package: &str, to: ModuleId) -> bool {
        let module = self.get(from);
        let exported = |package: &Package| {
            package.module == from && self.covers(|target| package.exports.contains(&target), to)
        };
        from == to || module.open || self.loaders[module.loader].packages.get(package).is_some_and(exported)
    }

    /// What keeps code in `from` from the public classes of `package` in `to` (§5.4.4).
    pub(crate) fn barrier(&self, from: ModuleId, to: ModuleId, package: &str) -> Option<Barrier> {
        if !self.reads(from, to) {
            Some(Barrier::NotRead)
        } else if !self.exports(to, package, from) {
            Some(Barrier::NotExported)
        } else {
            None
        }
    }

    fn define(&mut self, module: Module, packages: Vec<String>) -> Result<ModuleId, LinkError> {
        let Some(name) = module.name.clone() else { bail!(IllegalArgument, "Module name cannot be null") };
        let (loader, is_java_base) = (module.loader, name == JAVA_BASE);
        if is_java_base && loader != LoaderId::BOOT {
            bail!(IllegalArgument, "Class loader must be the boot class loader");
        }
        let defined = &self.loaders[loader];
        if defined.named.contains_key(&name) {
            bail!(IllegalState, "Module {name} is already defined");
        }
        for package in &packages {
            if package.split('/').any(|part| part.is_empty() || part.contains([';', '['])) {
                bail!(IllegalArgument, "Invalid package name: {package} for module: {name}");
            }
            let Some(owner) = defined.packages.get(&**package).map(|package| package.module) else {
                continue;
            };
            match &self.get(owner).name {
                Some(_) if is_java_base && owner == ModuleId::JAVA_BASE => {}
                Some(other) => bail!(
                    IllegalState,
                    "Package {package} for module {name} is already in another module, {other}, defined to the \
                     class loader"
                ),
                None => bail!(
                    IllegalState,
                    "Package {package} for module {name} is already in the unnamed module defined to the class \
                     loader"
                ),
            }
        }
        let id = if is_java_base {
            self.entries.update(ModuleId::JAVA_BASE, |entry| entry.module = Arc::new(module));
            ModuleId::JAVA_BASE
        } else {
            self.push(module)
        };
        let Some(defined) = self.loaders.get_mut(loader) else {
            bail!(IllegalState, "The loader of module {name} has been unloaded")
        };
        defined.named.insert(name, id);
        for package in packages {
            let entry = Package { module: id, exports: FxHashSet::default(), has_classes: false };
            defined.packages.entry(package.into()).or_insert(entry);
        }
        Ok(id)
    }
}

fn internal_form(package: &str) -> Cow<'_, str> {
    if package.contains('.') { package.replace('.', "/").into() } else { package.into() }
}

/// Modules. A package may be named with dots or with slashes.
impl Linker {
    /// Defines a named module that holds `packages`.
    ///
    /// `java.base` gets the id [`ModuleId::JAVA_BASE`]. Until it is defined, it is open and holds every class
    /// of the boot loader, so a tool that does not care about modules need not define any.
    pub fn define_module(
        &self,
        module: Module,
        packages: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<ModuleId, LinkError> {
        let packages = packages.into_iter().map(|package| package.as_ref().replace('.', "/")).collect();
        self.modules.write().define(module, packages)
    }

    /// A module's name, version and loader.
    pub fn module(&self, id: ModuleId) -> Arc<Module> {
        self.modules.read().entries[id].module.clone()
    }

    /// The module called `name` that is defined to `loader`.
    pub fn find_module(&self, loader: LoaderId, name: &str) -> Option<ModuleId> {
        self.modules.read().loaders[loader].named.get(name).copied()
    }

    /// The module of all `loader`'s classes that are in no named module.
    pub fn unnamed_module(&self, loader: LoaderId) -> ModuleId {
        self.modules.read().loaders[loader].unnamed
    }

    /// Sets the number by which messages tell an unnamed module from others: `unnamed module @0x1b6d3586`.
    pub fn set_module_hash(&self, module: ModuleId, identity_hash: u32) {
        self.modules.write().entries.update(module, |entry| entry.identity_hash = identity_hash);
    }

    /// The module that a class would be in if `loader` defined it in `package`.
    pub fn module_of_package(&self, loader: LoaderId, package: &str) -> ModuleId {
        self.modules.read().module_for(loader, &internal_form(package))
    }

    /// The packages, in internal form, in which `loader` has defined a class.
    pub fn loaded_packages(&self, loader: LoaderId) -> Vec<String> {
        let modules = self.modules.read();
        let packages = modules.loaders[loader].packages.iter();
        packages.filter(|(_, package)| package.has_classes).map(|(name, _)| name.to_string()).collect()
    }

    /// Whether `package` is one of [`loaded_packages`](Self::loaded_packages).
    pub fn is_package_loaded(&self, loader: LoaderId, package: &str) -> bool {
        let modules = self.modules.read();
        modules.loaders[loader].packages.get(&*internal_form(package)).is_some_and(|p| p.has_classes)
    }

    /// Lets `from` read `to`. Every module reads itself and `java.base`; an unnamed one reads all.
    pub fn add_reads(&self, from: ModuleId, to: ModuleTarget) {
        let mut modules = self.modules.write();
        if modules.entries.get_mut(from).is_some_and(|entry| entry.reads.insert(to)) {
            modules.note_use(to, from, None);
        }
    }

    /// Exports `from`'s `package` to `to`. An open or unnamed module needs no exports.
    pub fn add_exports(&self, from: ModuleId, package: &str, to: ModuleTarget) -> Result<(), LinkError> {
        let modules = &mut *self.modules.write();
        let module = &modules.entries[from].module;
        let Some(name) = module.name.as_ref().filter(|_| !module.open) else { return Ok(()) };
        let package = internal_form(package);
        match modules.loaders.get_mut(module.loader).and_then(|loader| loader.packages.get_mut(&*package)) {
            Some(entry) if entry.module == from => {
                if entry.exports.insert(to) {
                    modules.note_use(to, from, Some(&package));
                }
                Ok(())
            }
            _ => bail!(IllegalArgument, "Package {package} not found in from_module {name}"),
        }
    }

    /// Whether `from` reads `to`.
    pub fn reads(&self, from: ModuleId, to: ModuleId) -> bool {
        self.modules.read().reads(from, to)
    }

    /// Whether `from` exports `package` to `to`.
    pub fn exports(&self, from: ModuleId, package: &str, to: ModuleId) -> bool {
        self.modules.read().exports(from, &internal_form(package), to)
    }
}
