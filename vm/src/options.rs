//! How a VM is set up, and what it runs.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use crate::flags::Values;
use crate::log::Logs;
use crate::sizing::HeapFlags;

/// How a VM is set up. Start from the default or from [flags](Options::from_flags), and set the fields that matter.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The JDK to use. By default it is the one in `JAVA_HOME`, or else that of the `java` on the `PATH`.
    pub java_home: Option<PathBuf>,
    /// System properties, such as `java.class.path`. Of two with the same name, the later counts.
    pub properties: Vec<(String, String)>,
    /// The most bytes that the heap may take, as with `-Xmx`. By default, a quarter of the memory of the
    /// machine, or of the container.
    pub max_heap: Option<usize>,
    /// The size of a thread's stack in bytes, as with `-Xss`.
    pub stack_size: Option<usize>,
    /// How methods are executed.
    pub mode: Mode,
    pub(crate) unstable: Unstable,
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

/// What only flags can set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unstable {
    /// What [`Options`] has a field for is added to these at the start.
    pub jdk: bromo_jdk::Settings,
    pub values: Values,
    pub heap: HeapFlags,
    pub logs: Logs,
    pub enable_preview: bool,
    pub skip_verification: bool,
    pub jit: bromo_jit::Options,
    pub explicit_null_checks: bool,
    pub collector_threads: Option<NonZeroU32>,
    pub marking_threads: Option<NonZeroU32>,
    pub verify_reference_maps: bool,
    pub gc_stress: Option<NonZeroU32>,
    pub concurrent_gc_stress: bool,
    pub pause_goal: Option<Duration>,
    pub max_metaspace: Option<usize>,
    pub class_space: Option<usize>,
    pub soft_life_per_mb: Option<Duration>,
    pub heap_verification: bromo_runtime::Verification,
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
    /// A source file, which is compiled in memory. Its first class is run.
    Source(PathBuf),
}
