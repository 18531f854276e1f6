//! What `-Xlog` writes, as a running VM changes it. The logs are in the layer above.

/// Its methods may wait for a file, so a thread calls them while it counts as stopped.
pub trait VmLogs: Send + Sync {
    /// Applies a change, after ending all logging if it is to start `afresh`. If that fails, nothing has changed. Gives
    /// warnings.
    fn change(&self, afresh: bool, change: Option<LogChange>) -> Result<Vec<String>, String>;

    /// Sets each file aside, if it is one that rotates.
    fn rotate(&self) -> Result<(), String>;

    /// What can be logged, and what is.
    fn describe(&self) -> String;

    /// Whether it is logged on standard output. This does not wait.
    fn is_verbose(&self, topic: Verbose) -> bool;

    fn set_verbose(&self, topic: Verbose, on: bool) -> Result<(), String>;
}

/// The four parts of an `-Xlog` flag. One that is empty is left out.
#[derive(Clone, Copy, Default)]
pub struct LogChange<'a> {
    pub selections: &'a str,
    pub output: &'a str,
    pub decorators: &'a str,
    pub options: &'a str,
}

/// The topics of `-verbose`.
#[derive(Clone, Copy)]
pub enum Verbose {
    Gc,
    Class,
    Jni,
}
