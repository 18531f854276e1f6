//! How error messages name types, methods, modules and loaders.

use bromo_classfile::{FieldType, MethodDescriptor, Mutf8};

use crate::{Class, Linker, LoaderId, Module, ModuleId};

pub(crate) fn dotted(name: Mutf8<'_>) -> String {
    name.to_str_lossy().replace('/', ".")
}

/// `void p.C.name(int, long[])`
pub(crate) fn method(class: Option<&Class>, name: Mutf8<'_>, descriptor: Mutf8<'_>) -> String {
    let class = class.map(|class| format!("{class}.")).unwrap_or_default();
    signature(&format!("{class}{name}"), descriptor)
}

pub(crate) fn signature(name: &str, descriptor: Mutf8<'_>) -> String {
    let Ok(parsed) = MethodDescriptor::parse(descriptor) else { return format!("{name}{descriptor}") };
    let parameters: Vec<_> = parsed.parameters().iter().copied().map(FieldType::java_name).collect();
    let result = parsed.return_type().map_or("void".to_owned(), FieldType::java_name);
    format!("{result} {name}({})", parameters.join(", "))
}

/// The version of one of the JDK's own modules would say nothing.
fn shown_version(module: &Module) -> Option<&str> {
    let location = module.location.as_deref().unwrap_or_default();
    let is_jdk = location.starts_with("jrt:/java.") || location.starts_with("jrt:/jdk.");
    module.version.as_deref().filter(|_| !is_jdk)
}

/// Descriptions for messages.
impl Linker {
    /// Sets how messages name `loader`, quotes included: `'app'`, `com.example.Loader @1b6d3586`.
    pub fn set_loader_description(&self, loader: LoaderId, description: impl Into<String>) {
        self.registry.write().loaders.update(loader, |loader| loader.description = description.into());
    }

    /// Sets the parent that messages give for `loader`; at first it is the boot loader. Loading ignores it.
    /// Messages give none for a loader that is its own parent.
    pub fn set_loader_parent(&self, loader: LoaderId, parent: LoaderId) {
        self.registry.write().loaders.update(loader, |loader| loader.parent = parent);
    }

    /// How messages name `loader`. The boot loader is `'bootstrap'`.
    pub fn describe_loader(&self, loader: LoaderId) -> String {
        self.registry.read().loaders[loader].description.clone()
    }

    /// `p.C is in unnamed module of loader 'app'`
    pub fn describe_class(&self, class: &Class) -> String {
        format!("{class} is in {}", self.describe_home(class))
    }

    /// Says where two classes are, as the end of a `ClassCastException`'s message does:
    /// `A and B are in module java.base of loader 'bootstrap'`.
    pub fn describe_classes(&self, first: &Class, second: &Class) -> String {
        if first.module == second.module {
            format!("{first} and {second} are in {}", self.describe_home(first))
        } else {
            format!("{}; {}", self.describe_class(first), self.describe_class(second))
        }
    }

    pub(crate) fn describe_class_and_parent_loader(&self, class: &Class) -> String {
        let parent = self.registry.read().loaders[class.loader].parent;
        if class.loader == LoaderId::BOOT || parent == class.loader {
            return self.describe_class(class);
        }
        format!("{}, parent loader {}", self.describe_class(class), self.describe_loader(parent))
    }

    fn describe_home(&self, class: &Class) -> String {
        let (module, loader) = (self.module(class.module), self.describe_loader(class.loader));
        match (&module.name, shown_version(&module)) {
            (Some(name), Some(version)) => format!("module {name}@{version} of loader {loader}"),
            (Some(name), None) => format!("module {name} of loader {loader}"),
            (None, _) => format!("unnamed module of loader {loader}"),
        }
    }

    /// `module java.base`, `unnamed module @0x1b6d3586`
    pub(crate) fn describe_module(&self, id: ModuleId) -> String {
        let modules = self.modules.read();
        match &modules.get(id).name {
            Some(name) => format!("module {name}"),
            None => format!("unnamed module @{:#x}", modules.identity_hash(id)),
        }
    }
}
