//! The page, in headless Chromium.

use tempfile::TempDir;

use crate::{sources, trace};

/// Runs the checks in `tests/trace/<script>` on the page of a run.
fn check(line: &str, script: &str) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("trace.html");
    let outcome = trace(&format!("--html {} {line}", path.display()));
    assert!(outcome.status.success(), "{outcome}");
    bromo_tests::check_page(&path, &sources().join(script), [1400, 900]).unwrap();
}

#[test]
fn keys_lead_through_calls_exceptions_and_threads() {
    check("Frames", "frames.js");
}

#[test]
fn a_trace_at_the_limit_says_so_and_draws_only_what_is_in_view() {
    check("Busy 5000 100000", "busy.js");
}
