//! `java.lang.Module`: telling the linker of the module graph, and finding a class's module object.

use std::collections::BTreeMap;

use bromo_linker::{LoaderId, Module, ModuleId, ModuleTarget, Origin};
use bromo_runtime::metadata::Owned;
use bromo_runtime::{ClassRef, Exception, JResult, LoaderRef, Obj, Thread, throw};
use parking_lot::RwLock;

use super::loader::{is_privileged, loader_of};
use crate::bind::known::{class, class_loader, module, string};
use crate::bind::{Natives, natives, text};
use crate::natives::state::STATE;

pub(super) static NATIVES: Natives = natives! {
    class "java/lang/Module" {
        static "defineModule0" "(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V"
            => define;
        static "addReads0" "(Ljava/lang/Module;Ljava/lang/Module;)V" => add_reads;
        static "addExports0" "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V" => export_to_one;
        static "addExportsToAll0" "(Ljava/lang/Module;Ljava/lang/String;)V" => export_to_all;
        static "addExportsToAllUnnamed0" "(Ljava/lang/Module;Ljava/lang/String;)V" => export_to_unnamed;
    }
    class "jdk/internal/loader/BootLoader" {
        static "setBootLoaderUnnamedModule0" "(Ljava/lang/Module;)V" => set_boot_unnamed_module;
        static "getSystemPackageNames" "()[Ljava/lang/String;" => boot_packages;
        static "getSystemPackageLocation" "(Ljava/lang/String;)Ljava/lang/String;" => boot_package_location;
    }
    export JVM_DefineModule => define;
    export JVM_AddReadsModule => add_reads;
    export JVM_AddModuleExports => export_to_one;
    export JVM_AddModuleExportsToAll => export_to_all;
    export JVM_AddModuleExportsToAllUnnamed => export_to_unnamed;
    export JVM_SetBootLoaderUnnamedModule => set_boot_unnamed_module;
    export JVM_GetSystemPackages => boot_packages;
    export JVM_GetSystemPackage => boot_package_location;
};

/// The `java.lang.Module` of each module.
pub(crate) struct ModuleObjects {
    /// The named modules, and the boot loader's unnamed one. Every other loader holds its own.
    objects: RwLock<BTreeMap<ModuleId, (Owned, LoaderRef)>>,
}

impl ModuleObjects {
    pub const fn new() -> ModuleObjects {
        ModuleObjects { objects: RwLock::new(BTreeMap::new()) }
    }
}

/// The `java.lang.Module` of a class, which is null until the module system starts.
pub fn object_of(t: &Thread, class: ClassRef) -> Option<Obj<'_>> {
    let named = STATE.modules.objects.read().get(&class.module()).map(|(object, _)| object.get(t));
    named.or_else(|| class_loader::UNNAMED_MODULE.get(t, class.loader().object(t)?))
}

/// The object of a module that has a name.
pub fn named_object(t: &Thread, id: ModuleId) -> Option<Obj<'_>> {
    let entry = STATE.modules.objects.read().get(&id).copied().filter(is_alive);
    entry.map(|(object, _)| object.get(t)).filter(|&object| module::NAME.get(t, object).is_some())
}

/// The named modules and the boot loader's unnamed one, each with its loader.
pub fn all(t: &Thread) -> Vec<(Obj<'_>, LoaderRef)> {
    let objects = STATE.modules.objects.read();
    objects.values().copied().filter(is_alive).map(|(object, loader)| (object.get(t), loader)).collect()
}

fn is_alive((_, loader): &(Owned, LoaderRef)) -> bool {
    !loader.owner().is_dead()
}

pub fn id_of(t: &Thread, object: Obj) -> ModuleId {
    match (module::ID.get(t, object) as usize).checked_sub(1) {
        Some(index) => ModuleId::from_index(index),
        None => t.runtime().linker().unnamed_module(loader_of(t, module::LOADER.get(t, object)).id()),
    }
}

fn define(
    t: &Thread,
    object: Obj,
    open: bool,
    version: Option<Obj>,
    location: Option<Obj>,
    names: Option<Obj>,
) -> JResult<()> {
    let refuse = |message: &str| throw::new(t, Exception::IllegalArgument, message);
    let name = module::NAME.get(t, object).ok_or_else(|| refuse("Module name cannot be null"))?;
    let loader = loader_of(t, module::LOADER.get(t, object));
    let name = text::to_string(t, name);
    let mut packages = Vec::new();
    if let Some(names) = names {
        for index in 0..names.length() {
            let package = names.ref_element(t, index).filter(|package| string::CLASS.is(package.class()));
            let package = text::to_string(t, package.ok_or_else(|| refuse("Bad package name"))?);
            if package.split('.').next() == Some("java") && !is_privileged(t, loader) {
                return Err(refuse(&format!(
                    "Module {name} may not define the prohibited package {package}"
                )));
            }
            packages.push(package);
        }
    }
    let mut module = Module::named(loader.id(), name);
    module.open = open;
    module.version = version.map(|version| text::to_string(t, version));
    module.location = location.map(|location| text::to_string(t, location));
    let id =
        t.runtime().linker().define_module(module, packages).map_err(|error| throw::link_error(t, &error))?;
    module::ID.set(t, object, id.index() as i32 + 1);
    STATE.modules.objects.write().insert(id, (loader.owner().keep(t, object), loader));
    if id == ModuleId::JAVA_BASE {
        for mirror in t.runtime().loaded_classes().iter().filter_map(|class| class.existing_mirror(t)) {
            class::MODULE.set(t, mirror, Some(object));
        }
    }
    Ok(())
}

fn add_reads(t: &Thread, from: Obj, to: Option<Obj>) {
    let to = to.map_or(ModuleTarget::AllUnnamed, |to| ModuleTarget::One(id_of(t, to)));
    t.runtime().linker().add_reads(id_of(t, from), to);
}

fn export(t: &Thread, from: Obj, package: Obj, to: ModuleTarget) -> JResult<()> {
    let exported = t.runtime().linker().add_exports(id_of(t, from), &text::to_string(t, package), to);
    exported.map_err(|error| throw::link_error(t, &error))
}

fn export_to_one(t: &Thread, from: Obj, package: Obj, to: Obj) -> JResult<()> {
    export(t, from, package, ModuleTarget::One(id_of(t, to)))
}

fn export_to_all(t: &Thread, from: Obj, package: Obj) -> JResult<()> {
    export(t, from, package, ModuleTarget::All)
}

fn export_to_unnamed(t: &Thread, from: Obj, package: Obj) -> JResult<()> {
    export(t, from, package, ModuleTarget::AllUnnamed)
}

fn set_boot_unnamed_module(t: &Thread, object: Obj) {
    let linker = t.runtime().linker();
    let id = linker.unnamed_module(LoaderId::BOOT);
    linker.set_module_hash(id, object.identity_hash(t) as u32);
    let loader = t.runtime().boot_loader();
    STATE.modules.objects.write().insert(id, (loader.owner().keep(t, object), loader));
}

pub fn remove_unloaded() {
    STATE.modules.objects.write().retain(|_, entry| is_alive(entry));
}

fn boot_packages(t: &Thread) -> JResult<Obj<'_>> {
    let packages = t.runtime().linker().loaded_packages(LoaderId::BOOT);
    string::CLASS.array_of(t, packages, |t, package| text::new_string(t, &package))
}

/// The location of a loaded package's module, or else the entry of the boot class path that has it.
fn boot_package_location<'t>(t: &'t Thread, package: Obj) -> JResult<Option<Obj<'t>>> {
    let linker = t.runtime().linker();
    let package = text::to_string(t, package);
    if !linker.is_package_loaded(LoaderId::BOOT, &package) {
        return Ok(None);
    }
    let location =
        linker.module(linker.module_of_package(LoaderId::BOOT, &package)).location.clone().or_else(|| {
            let classes = linker.initiated_classes(LoaderId::BOOT);
            let mut origins =
                classes.iter().filter(|class| class.package() == *package).map(|class| class.origin());
            origins.find(|&origin| *origin != Origin::Memory).map(Origin::to_string)
        });
    location.map(|location| text::new_string(t, &location)).transpose()
}
