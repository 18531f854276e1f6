//! The `Module` attribute (JVMS 4.7.25).

use crate::wire::{row, structure};
use crate::{
    ClassIndex, ExportFlags, ModuleFlags, ModuleIndex, PackageIndex, RequiresFlags, Table, Utf8Index,
};

structure! {
    /// A module's declaration (JVMS 4.7.25).
    Module<'a> {
        /// The name.
        name: ModuleIndex,
        /// The flags.
        flags: ModuleFlags,
        /// The version, if it has one.
        version: Option<Utf8Index>,
        /// The modules on which it depends.
        requires: Table<'a, Requires>,
        /// The packages that it exports.
        exports: Vec<Exports<'a>>,
        /// The packages that it opens to reflection.
        opens: Vec<Exports<'a>>,
        /// The services that it may look up.
        uses: Table<'a, ClassIndex>,
        /// The services that it implements.
        provides: Vec<Provides<'a>>,
    }
}

row! {
    /// A dependence of a [`Module`].
    Requires {
        /// The other module.
        module: ModuleIndex,
        /// The flags.
        flags: RequiresFlags,
        /// The other module's version at compile time.
        version: Option<Utf8Index>,
    }
}

structure! {
    /// A package that a [`Module`] exports or opens.
    Exports<'a> {
        /// The package.
        package: PackageIndex,
        /// The flags.
        flags: ExportFlags,
        /// The modules that may use it; if none is listed, all may.
        to: Table<'a, ModuleIndex>,
    }
}

structure! {
    /// A service that a [`Module`] implements.
    Provides<'a> {
        /// The service's interface.
        service: ClassIndex,
        /// The implementations.
        with: Table<'a, ClassIndex>,
    }
}
