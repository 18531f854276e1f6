//! The system properties that come from the VM. The class library adds those of the platform.

use std::env;

use bromo_runtime::{JResult, Thread};

use super::management_agent;
use crate::known::system;
use crate::library::jdk;
use crate::{Home, Jdk, text};

/// Programs look for `OpenJDK` in it before they use `Unsafe`'s offsets, the diagnostic bean or compile commands,
/// and for `Server VM` to find `lib/server/libjvm.so`.
pub(crate) const VM_NAME: &str = "Bromo for OpenJDK 64-Bit Server VM";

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
            ("java.vm.name", VM_NAME),
            ("java.vm.vendor", Home::IMPLEMENTOR),
            ("java.vm.version", &self.vm_version()),
            ("java.vm.compressedOopsMode", "Zero based"),
            ("java.vm.specification.name", "Java Virtual Machine Specification"),
            ("java.vm.specification.vendor", "Oracle Corporation"),
            ("java.vm.specification.version", &self.home.release().to_string()),
            ("jdk.debug", "release"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        own.into_iter()
            .chain(self.settings.properties.iter().cloned())
            .chain(management_agent::module_property(&self.settings.properties))
            .chain(crate::agent::changed_properties())
            .collect()
    }

    /// It begins with the JDK's version, since programs read it as a `Runtime.Version`.
    pub(crate) fn vm_version(&self) -> String {
        format!("{}-bromo-{}", self.home.runtime_version(), env!("CARGO_PKG_VERSION"))
    }
}

/// Makes `java.vendor`, by which Gradle tells toolchains apart, agree with the `release` file of a home.
/// The class library always sets that of the JDK.
pub(super) fn set_vendor(t: &Thread) -> JResult<()> {
    if jdk().home.is_bromos() {
        let (name, value) = (text::new_string(t, "java.vendor")?, text::new_string(t, Home::IMPLEMENTOR)?);
        system::SET_PROPERTY.call(t, &[name.into(), value.into()])?;
    }
    Ok(())
}
