//! What the VM was started with: its settings, its options and its JDK.

mod agent;
mod assertions;
mod home;
mod installation;
mod logs;
mod options;
mod process;
mod release;
mod settings;

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

pub use agent::{Agent, AgentLibrary};
pub use assertions::Assertions;
use bromo_linker::source::JImage;
pub use home::Home;
pub use installation::Installation;
pub use logs::{LogChange, Verbose, VmLogs};
pub use options::{Adjustable, HeapDump, OptionValue, Origin, VmOption, VmOptions};
use parking_lot::RwLock;
pub use process::{CrashReport, OnCrash, ProcessSettings};
pub use release::Release;
pub use settings::{Ending, LateAgents, LinkageNotes, MAX_DEPTH, OnExhaustion, Settings, Traces};

/// Programs look for `OpenJDK` in it before they use `Unsafe`'s offsets, the diagnostic bean or compile commands,
/// and for `Server VM` to find `lib/server/libjvm.so`.
pub const VM_NAME: &str = "Bromo for OpenJDK 64-Bit Server VM";

/// Every floor may read it. Only `boot` sets it, and only the layer above changes the adjustable settings.
pub(crate) struct Config {
    pub settings: Settings,
    pub home: Home,
    pub image: Arc<JImage>,
    pub start: StartTime,
    adjustable: RwLock<Adjustable>,
    options: OnceLock<Box<dyn VmOptions>>,
    logs: OnceLock<Box<dyn VmLogs>>,
}

/// A process has one VM, and signal handlers and C code need this with no pointer to it.
static CONFIG: OnceLock<Config> = OnceLock::new();

#[inline]
pub(crate) fn config() -> &'static Config {
    try_config().expect("no Java code runs without a JDK")
}

#[inline]
pub(crate) fn try_config() -> Option<&'static Config> {
    CONFIG.get()
}

impl Config {
    /// Only the first call in a process has an effect.
    pub fn install(settings: Settings, installation: Installation, start: StartTime) -> &'static Config {
        let Installation { home, image } = installation;
        let adjustable = RwLock::new(settings.adjustable.clone());
        let (options, logs) = (OnceLock::new(), OnceLock::new());
        CONFIG.get_or_init(|| Config { settings, home, image, start, adjustable, options, logs })
    }

    pub fn set_options(&self, options: Box<dyn VmOptions>) {
        self.options.get_or_init(|| options);
    }

    pub fn options(&self) -> &dyn VmOptions {
        self.options.get().expect("they are set before any Java code runs").as_ref()
    }

    pub fn set_logs(&self, logs: Box<dyn VmLogs>) {
        self.logs.get_or_init(|| logs);
    }

    pub fn logs(&self) -> &dyn VmLogs {
        self.logs.get().expect("they are set before any agent or Java code runs").as_ref()
    }

    pub fn adjustable(&self) -> impl std::ops::Deref<Target = Adjustable> {
        self.adjustable.read()
    }

    pub fn adjust(&self, change: impl FnOnce(&mut Adjustable)) {
        change(&mut self.adjustable.write());
    }

    /// It begins with the JDK's version, since programs read it as a `Runtime.Version`.
    pub fn vm_version(&self) -> String {
        format!("{}-bromo-{}", self.home.runtime_version(), env!("CARGO_PKG_VERSION"))
    }
}

/// When the VM began, by both clocks.
#[derive(Clone, Copy)]
pub(crate) struct StartTime {
    instant: Instant,
    /// The same moment in nanoseconds, which are faster to subtract.
    nanos: i64,
    date: SystemTime,
}

impl StartTime {
    /// `read_nanos` reads the clock behind `Instant`.
    pub fn now(read_nanos: fn() -> i64) -> StartTime {
        let (instant, date) = (Instant::now(), SystemTime::now());
        // Each estimate is early by the time between its two readings, in which the thread may be preempted.
        let estimate = || read_nanos() - instant.elapsed().as_nanos() as i64;
        StartTime { instant, nanos: estimate().max(estimate()).max(estimate()), date }
    }

    pub fn nanos(self) -> i64 {
        self.nanos
    }

    pub fn instant(self) -> Instant {
        self.instant
    }

    pub fn uptime_at(self, time: Instant) -> Duration {
        time - self.instant
    }

    /// Since the epoch.
    pub fn date_at(self, time: Instant) -> Duration {
        (self.date + self.uptime_at(time)).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
    }
}
