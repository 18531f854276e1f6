//! Classes, and their methods, packages, modules and loaders. Describing them reads no object, so that it can be done
//! for a class that has died.

use bromo_classfile::ClassFlags;
use bromo_classfile::attribute::InnerClasses;
use bromo_linker::{LoaderId, ModuleId};
use bromo_runtime::{ClassRef, LoaderRef, MethodRef, Thread};

use super::{Constants, Lasting, OfCode, fields};
use crate::bind::known::class_loader;
use crate::bind::text;

/// What was read from a loader's object.
pub(super) struct Loader {
    entry: Lasting,
    class: Option<ClassRef>,
    name: Option<String>,
}

/// As the source had them.
fn modifiers(class: ClassRef) -> u16 {
    let entries = class.attributes().get::<InnerClasses>().ok().flatten().into_iter().flat_map(|it| it.0);
    let mut own =
        entries.filter(|entry| class.pool().class_name(entry.inner_class).ok() == Some(class.name_in_pool()));
    own.next().map_or(class.flags().0 & !ClassFlags::SUPER.0, |entry| entry.flags.0)
}

impl Constants {
    /// This does not describe the class.
    pub fn class_id(&mut self, class: ClassRef) -> u64 {
        self.class_entry(class).id
    }

    fn class_entry(&mut self, class: ClassRef) -> &mut Lasting {
        self.classes.entry(class.shape().word()).or_insert_with(|| {
            self.next_id += 1;
            Lasting { id: self.next_id, described_in: 0 }
        })
    }

    #[inline]
    pub fn known_class(&self, class: ClassRef) -> Option<u64> {
        let entry = self.classes.get(&class.shape().word())?;
        (entry.described_in == self.epoch).then_some(entry.id)
    }

    pub fn class(&mut self, class: ClassRef) -> u64 {
        let epoch = self.epoch;
        let entry = self.class_entry(class);
        let id = entry.id;
        if std::mem::replace(&mut entry.described_in, epoch) != epoch {
            let name = class.name().to_str_lossy();
            let values = fields![
                "classLoader": class.loader(),
                "name": &*name,
                "package": self.package(class),
                "modifiers": modifiers(class),
                "hidden": class.is_hidden(),
            ];
            self.add("java.lang.Class", id, &values);
        }
        id
    }

    pub(super) fn method(&mut self, method: MethodRef) -> u64 {
        if let Some(&id) = self.of_code.methods.get(&method.to_bits()) {
            return id;
        }
        let (name, descriptor) = (method.name().to_str_lossy(), method.descriptor().to_str_lossy());
        let values = fields![
            "type": method.class(),
            "name": &*name,
            "descriptor": &*descriptor,
            "modifiers": method.flags().0,
            "hidden": method.traits().hidden,
        ];
        let id = self.add_new("jdk.types.Method", &values);
        self.of_code.methods.insert(method.to_bits(), id);
        id
    }

    fn package(&mut self, class: ClassRef) -> u64 {
        let (module, name) = (class.module(), class.element().package().to_str_lossy());
        if name.is_empty() {
            return 0;
        }
        let key = (module, name.to_string());
        if let Some(&id) = self.of_code.packages.get(&key) {
            return id;
        }
        let id = self.new_id();
        self.of_code.packages.insert(key, id);
        let linker = self.runtime.linker();
        let is_exported = linker.exports(module, &name, linker.unnamed_module(LoaderId::BOOT));
        let values = fields!["name": &*name, "module": self.module(module), "exported": is_exported];
        self.add("jdk.types.Package", id, &values);
        id
    }

    fn module(&mut self, key: ModuleId) -> u64 {
        if let Some(&id) = self.of_code.modules.get(&key) {
            return id;
        }
        let id = self.new_id();
        self.of_code.modules.insert(key, id);
        let module = self.runtime.linker().module(key);
        let values = fields![
            "name": module.name.as_deref(),
            "version": module.version.as_deref(),
            "location": module.location.as_deref(),
            "classLoader": self.runtime.try_loader(module.loader),
        ];
        self.add("jdk.types.Module", id, &values);
        id
    }

    pub fn has_met(&self, loader: LoaderRef) -> bool {
        self.loaders.contains_key(&loader.id())
    }

    /// Until this is called, a loader is written as null.
    pub fn meet(&mut self, t: &Thread, loader: LoaderRef) {
        if self.has_met(loader) {
            return;
        }
        let (class, name) = t.scope(|t| match loader.object(t) {
            Some(object) => {
                (Some(object.class()), class_loader::NAME.get(t, object).map(|name| text::to_string(t, name)))
            }
            None => (None, Some("bootstrap".to_owned())),
        });
        let entry = Lasting { id: self.new_id(), described_in: 0 };
        self.loaders.insert(loader.id(), Loader { entry, class, name });
    }

    pub(super) fn loader(&mut self, loader: LoaderRef) -> u64 {
        let Some(known) = self.loaders.get_mut(&loader.id()) else { return 0 };
        let (id, class) = (known.entry.id, known.class);
        if std::mem::replace(&mut known.entry.described_in, self.epoch) != self.epoch {
            let name = known.name.clone();
            self.add("jdk.types.ClassLoader", id, &fields!["type": class, "name": name.as_deref()]);
        }
        id
    }

    /// Their addresses may now come to mean others.
    pub fn forget_unloaded(&mut self, classes: &[ClassRef]) {
        for class in classes {
            self.classes.remove(&class.shape().word());
        }
        self.of_code = OfCode::default();
    }

    pub fn forget_loader(&mut self, loader: LoaderId) {
        self.loaders.remove(&loader);
    }
}
