//! The settings that are derived from the VM's flags.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use super::{Adjustable, Agent, Assertions, Installation, ProcessSettings};

/// What the class library is started with.
#[derive(Clone, Default, Debug)]
pub struct Settings {
    /// With `None`, it is looked for in `JAVA_HOME` and then on the `PATH`.
    pub java_home: Option<PathBuf>,
    /// The JDK of `java_home`, if it has been opened already.
    pub installation: Option<Installation>,
    /// They take the place of the VM's own, and of earlier ones of the same name.
    pub properties: Vec<(String, String)>,
    /// `-Xss`.
    pub stack_size: Option<usize>,
    pub assertions: Assertions,
    /// The VM's flags as they were given, for the program to read.
    pub arguments: Vec<String>,
    /// How many of the first of those come from `-XX:Flags=FILE`.
    pub file_arguments: usize,
    pub counters: CounterSettings,
    /// In the order of their flags.
    pub agents: Vec<Agent>,
    /// The options of each `-XX:StartFlightRecording`.
    pub recordings: Vec<String>,
    /// `-XX:FlightRecorderOptions`.
    pub recorder_options: String,
    /// `-XX:+DisableAttachMechanism`.
    pub disable_attach: bool,
    pub late_agents: LateAgents,
    /// `-XX:+AllowEnhancedClassRedefinition`, which the debugger's agent implies.
    pub enhanced_redefinition: bool,
    /// `-XX:+AllowRedefinitionToAddDeleteMethods`.
    pub redefinition_adds_and_deletes_methods: bool,
    /// `--finalization=disabled`.
    pub disable_finalization: bool,
    /// `-XX:+DisableExplicitGC`.
    pub disable_explicit_gc: bool,
    /// `-XX:+ExplicitGCInvokesConcurrent` or its opposite. With neither, the size of the heap decides.
    pub concurrent_explicit_gc: Option<bool>,
    /// `-XX:-UseIntrinsics`: no method is replaced for the sake of speed.
    pub disable_intrinsics: bool,
    /// `-XX:-VMContinuations`: each virtual thread is bound to an OS thread of its own.
    pub disable_continuations: bool,
    /// `-Xshare:off`: the start-up cache is neither read nor written.
    pub disable_cache: bool,
    /// `-XX:-UseContainerSupport`.
    pub ignore_container: bool,
    /// Whether a container limits the process.
    pub is_contained: bool,
    /// `-Xrs`: the signals that end a process, and `SIGQUIT`, are left alone.
    pub reduce_signal_usage: bool,
    /// `-XX:ActiveProcessorCount`.
    pub processors: Option<NonZeroU32>,
    /// `-Xverify:all`.
    pub verify_boot_classes: bool,
    pub traces: Traces,
    /// As they are at the start.
    pub adjustable: Adjustable,
    pub on_exhaustion: OnExhaustion,
    pub process: ProcessSettings,
    pub linkage_notes: LinkageNotes,
    /// What a program that embeds the VM wants called before the VM ends the process.
    pub exit_hook: Option<extern "C" fn(i32)>,
}

/// The counters for `jps` and `jstat`.
#[derive(Clone, Debug)]
pub struct CounterSettings {
    /// `-XX:+UsePerfData`.
    pub is_on: bool,
    /// `-XX:-PerfDisableSharedMem`: they are kept in a file.
    pub is_shared: bool,
    /// `-XX:PerfDataMemorySize`.
    pub size: usize,
    /// `-XX:PerfMaxStringConstLength`.
    pub longest_text: usize,
    /// `-XX:PerfDataSamplingInterval`.
    pub interval: Duration,
}

impl Default for CounterSettings {
    fn default() -> CounterSettings {
        let interval = Duration::from_millis(50);
        CounterSettings { is_on: true, is_shared: true, size: 32 << 10, longest_text: 1024, interval }
    }
}

/// What becomes of an agent that is loaded into a running VM.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub enum LateAgents {
    /// It is loaded, and from JDK 21 the library warns of it.
    #[default]
    Warn,
    /// `-XX:+EnableDynamicAgentLoading`.
    Allow,
    /// `-XX:-EnableDynamicAgentLoading`.
    Refuse,
}

/// Which linkage errors get a note that names the jars involved.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub enum LinkageNotes {
    None,
    /// Those that end a thread or the launch, also as a cause.
    #[default]
    Uncaught,
    /// Each one, when it is thrown.
    All,
}

/// The default limit on the frames of a stack trace.
pub const MAX_DEPTH: usize = 1024;

/// How much stack traces hold.
#[derive(Clone, Copy, Debug)]
pub struct Traces {
    /// `-XX:MaxJavaStackTraceDepth`.
    pub depth: usize,
    /// `-XX:+StackTraceInThrowable`.
    pub in_throwables: bool,
}

impl Default for Traces {
    fn default() -> Traces {
        Traces { depth: MAX_DEPTH, in_throwables: true }
    }
}

/// What is done, besides throwing, when the VM runs out of memory.
#[derive(Clone, Default, Debug)]
pub struct OnExhaustion {
    /// For the shell, separated by `;`, with `%p` for the id of this process.
    pub commands: String,
    pub ending: Option<Ending>,
}

/// How the process ends. No shutdown hook is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit,
    Abort,
}
