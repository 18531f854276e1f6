//! The JDK as the tools see it. Any release with an image will do, since no code of it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;

use bromo_classfile::attribute::Module as ModuleAttribute;
use bromo_classfile::{Outline, Version};
use bromo_jdk::Home;
use bromo_linker::source::{FoundClass, JImage};
use bromo_linker::{ClassSource, Linker, LoaderId, Module, ModuleTarget, Settings};

use super::Result;

/// A class file's major version less this is the Java release that introduced it.
const RELEASE_OFFSET: u16 = 44;

/// In a `ModuleResolution` attribute: the module is there only if a flag asks for it, as an incubating one is.
const NOT_BY_DEFAULT: u8 = 1;

pub struct Jdk {
    pub image: JImage,
    major: u16,
}

impl Jdk {
    pub fn open(chosen: Option<&Path>) -> Result<Jdk> {
        let (home, source) = Home::locate(chosen)?;
        let image = JImage::open(home.join("lib/modules")).map_err(|error| {
            format!("{} (from {source}) is not a JDK of release 9 or later: {error}", home.display())
        })?;
        let object = image.find("java/lang/Object")?.ok_or("the JDK has no java.lang.Object")?;
        Ok(Jdk { major: Version::of(&object.bytes)?.major, image })
    }

    pub fn release(&self) -> u16 {
        self.major.saturating_sub(RELEASE_OFFSET)
    }

    pub fn linker(&self) -> Linker {
        let mut settings = Settings::default();
        settings.max_version = self.major;
        settings.enable_preview = true;
        Linker::with_settings(settings)
    }

    /// Defines the modules that a program on the class path sees, with the `added` ones, and gives their classes.
    pub fn define_modules(&self, linker: &Linker, added: &[String]) -> Result<Modules> {
        let mut modules: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for entry in self.image.entries() {
            let entry = entry?;
            let packages = modules.entry(entry.module).or_default();
            if let Some((package, file)) = entry.path.rsplit_once('/')
                && file.ends_with(".class")
                && !packages.contains(package)
            {
                packages.insert(package.to_owned());
            }
        }
        if let Some(unknown) = added.iter().find(|name| !modules.contains_key(&***name)) {
            return Err(format!("the JDK has no module {unknown}").into());
        }
        let (mut defined, mut visible) =
            (Vec::new(), Modules { image: self.image.clone(), owners: BTreeMap::new() });
        for (name, packages) in modules {
            let Some(bytes) = self.image.resource(name, "module-info.class")? else { continue };
            let outline = Outline::parse(&bytes)?;
            let resolution = outline.attributes(&bytes).by_name("ModuleResolution");
            let flags = resolution.and_then(|attribute| attribute.bytes.last().copied()).unwrap_or(0);
            if flags & NOT_BY_DEFAULT == 0 || added.iter().any(|added| added == name) {
                let id = linker.define_module(Module::named(LoaderId::BOOT, name), &packages)?;
                visible.owners.extend(packages.into_iter().map(|package| (package, name.to_owned())));
                defined.push((id, outline, bytes));
            }
        }
        for (id, outline, bytes) in defined {
            let pool = outline.pool(&bytes);
            let module: Option<ModuleAttribute> = outline.attributes(&bytes).get()?;
            // The JDK's modules agree with each other, so only what they keep from a program matters.
            linker.add_reads(id, ModuleTarget::All);
            for exports in module.into_iter().flat_map(|module| module.exports) {
                let package = pool.package_name(exports.package)?.to_str_lossy();
                let friends = exports.to.iter().filter_map(|friend| {
                    linker.find_module(LoaderId::BOOT, &pool.module_name(friend).ok()?.to_str_lossy())
                });
                for target in
                    friends.map(ModuleTarget::One).chain(exports.to.is_empty().then_some(ModuleTarget::All))
                {
                    linker.add_exports(id, &package, target)?;
                }
            }
        }
        Ok(visible)
    }
}

/// The classes of the modules that a program sees.
pub struct Modules {
    image: JImage,
    /// The module of each package.
    owners: BTreeMap<String, String>,
}

impl Modules {
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        self.owners.keys().map(String::as_str)
    }

    /// The module that has a class's package. No class of that package is ever taken from the class path.
    pub fn owner_of(&self, class: &str) -> Option<&str> {
        self.owners.get(class.rsplit_once('/')?.0).map(String::as_str)
    }
}

impl ClassSource for Modules {
    fn find(&self, name: &str) -> io::Result<Option<FoundClass>> {
        self.owner_of(name).map_or(Ok(None), |module| self.image.class(module, name))
    }

    fn class_names(&self) -> io::Result<Vec<String>> {
        Ok(self.image.class_names()?.into_iter().filter(|name| self.owner_of(name).is_some()).collect())
    }
}
