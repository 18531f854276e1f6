//! The flags that concern the process.

#[derive(Clone, Default, Debug)]
pub struct ProcessSettings {
    /// `-XX:-MaxFDLimit`: the soft limit on open files is not raised.
    pub keep_file_limit: bool,
    /// `-XX:-UseSignalChaining`: a signal that is not the VM's own is not passed on to an earlier handler.
    pub disable_signal_chaining: bool,
    /// `-XX:+StartAttachListener`: tools can attach without sending a signal first.
    pub listen_from_start: bool,
    pub on_crash: OnCrash,
}

/// What is done after a fatal signal or an internal error.
#[derive(Clone, Default, Debug)]
pub struct OnCrash {
    /// Each `-XX:OnError=`, for the shell, with `%p` for the id of this process.
    pub commands: Vec<String>,
    /// `-XX:ErrorFile=`, with `%p` for the id of this process.
    pub file: Option<String>,
    pub report: CrashReport,
    /// `-XX:-CreateCoredumpOnCrash`: the process exits with 1, where it would abort.
    pub disable_core_dump: bool,
}

/// Where the full report goes.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub enum CrashReport {
    #[default]
    File,
    /// `-XX:+ErrorFileToStdout`.
    Stdout,
    /// `-XX:+ErrorFileToStderr`.
    Stderr,
    /// `-XX:+SuppressFatalErrorMessage`.
    Nowhere,
}
