//! The system properties that come from the VM. The class library adds those of the platform.

use std::env;

use crate::Jdk;

/// Where the JDKs of Linux distributions look for the native libraries of programs.
const LIBRARY_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
                            /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

impl Jdk {
    /// Of two with the same name, the later counts.
    pub(crate) fn properties(&self) -> Vec<(String, String)> {
        let inherited = env::var("LD_LIBRARY_PATH").map(|path| path + ":").unwrap_or_default();
        let own = [
            ("java.home", &*self.home.path().to_string_lossy()),
            ("java.class.path", ""),
            ("java.library.path", &(inherited + LIBRARY_PATH)),
            ("sun.boot.library.path", &self.home.lib().to_string_lossy()),
            ("java.vm.name", "Bromo 64-Bit VM"),
            ("java.vm.vendor", "Bromo"),
            ("java.vm.version", env!("CARGO_PKG_VERSION")),
            ("java.vm.specification.name", "Java Virtual Machine Specification"),
            ("java.vm.specification.vendor", "Oracle Corporation"),
            ("java.vm.specification.version", &self.home.release().to_string()),
            ("jdk.debug", "release"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        own.into_iter()
            .chain(self.settings.properties.iter().cloned())
            .chain(crate::agent::changed_properties())
            .collect()
    }
}
