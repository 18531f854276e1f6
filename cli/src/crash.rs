//! What the user sees of a bug in Bromo itself.

use std::backtrace::{Backtrace, BacktraceStatus};

/// `EX_SOFTWARE` of `sysexits.h`.
const INTERNAL_ERROR: i32 = 70;

/// Makes a panic on any thread print one line and the Java stack, and end the process. `RUST_BACKTRACE=1` adds
/// the native stack.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let backtrace =
            Some(Backtrace::capture()).filter(|trace| trace.status() == BacktraceStatus::Captured);
        let backtrace = backtrace.map(|trace| trace.to_string()).unwrap_or_default();
        let report = format!("bromo: internal error{place}: {message}\n{backtrace}");
        bromo_vm::internal::report_internal_error(report.trim_end(), INTERNAL_ERROR)
    }));
}
