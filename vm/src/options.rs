//! How a VM is set up, and what it runs.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;

/// How a VM is set up. Start from the default, and set the fields that matter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The JDK to use. By default it is the one in `JAVA_HOME`, or else that of the `java` on the `PATH`.
    pub java_home: Option<PathBuf>,
    /// System properties, such as `java.class.path`. Of two with the same name, the later counts.
    pub properties: Vec<(String, String)>,
    /// The most bytes that the heap may take, as with `-Xmx`. By default, a quarter of the machine's memory.
    pub max_heap: Option<usize>,
    /// The size of a thread's stack in bytes, as with `-Xss`.
    pub stack_size: Option<usize>,
    /// How methods are executed.
    pub mode: Mode,
    #[doc(hidden)]
    pub unstable: Unstable,
}

/// How methods are executed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Methods are interpreted, and compiled once they are hot.
    #[default]
    Mixed,
    /// Nothing is compiled, as with `-Xint`.
    Interpreted,
    /// Each method is compiled at its first call, as with `-Xcomp`.
    Compiled,
}

/// For Bromo's own launcher. This may change in any release.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Unstable {
    pub initial_heap: usize,
    pub assertions: bromo_jdk::Assertions,
    pub print_compilation: bool,
    pub gc_stress: Option<NonZeroU32>,
    /// The flags as they were given.
    pub arguments: Vec<String>,
}

/// Where the `main` method is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Program {
    /// A class on the class path, by its binary name.
    Class(OsString),
    /// The `Main-Class` of a jar, which is then the whole class path.
    Jar(PathBuf),
    /// `module`, or `module/class`.
    Module(OsString),
}
