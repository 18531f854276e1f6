//! The corners in which HotSpot does not follow the specification.

use bromo_classfile::InvokeKind;

use super::{Access, Call, Hierarchy};
use crate::ErrorKind;

impl Hierarchy {
    /// Whether HotSpot 17 may give `call` another outcome than [`run`](Self::run), or crash on it. Leave such
    /// calls out of a comparison with `java`. Each resolves to a method of an interface, and then:
    ///
    /// - a private or static method of a class hides the default that should be selected;
    /// - conflicting defaults raise `AbstractMethodError`, not `IncompatibleClassChangeError`; or
    /// - `invokevirtual` selects a package-private method, which can crash the VM.
    pub fn hotspot_may_differ(&self, call: Call) -> bool {
        let resolved = self.resolve(call.referenced).ok();
        let Some(resolved) =
            resolved.filter(|&ty| self.types[ty].is_interface && self.declares_virtual_method(ty))
        else {
            return false;
        };
        let mut declarers =
            self.superclasses(call.receiver).into_iter().filter(|&class| self.declares(class));
        let is_hidden = declarers.any(|class| !self.declares_virtual_method(class));
        match (call.kind, self.select(call.receiver, resolved)) {
            (InvokeKind::Static, _) => false,
            (InvokeKind::Interface, Err(ErrorKind::IncompatibleClassChange)) => true,
            (InvokeKind::Virtual, Ok(selected)) if self.has_access(selected, Access::Package) => true,
            _ => is_hidden,
        }
    }
}
