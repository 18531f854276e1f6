//! The page, in headless Chromium. A script is added to it that presses keys and reads what is shown.

use std::fs;

use bromo_tests::{Outcome, command};
use tempfile::TempDir;

use crate::{assert_has, sources, trace};

/// Runs the checks in `tests/trace/<script>` on the page of a run.
fn check(line: &str, script: &str) {
    if command("chromium".as_ref()).arg("--version").output().is_err() {
        bromo_tests::skip(&format!("{script} needs `chromium` on the PATH")).unwrap();
        return;
    }
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("trace.html");
    let outcome = trace(&format!("--html {} {line}", path.display()));
    assert!(outcome.status.success(), "{outcome}");
    let [driver, checks] =
        ["driver.js", script].map(|name| fs::read_to_string(sources().join(name)).unwrap());
    let added = format!("<script>{{{driver}\nreport(() => {{{checks}}});}}</script></body>");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("</body>", &added)).unwrap();

    let mut chromium = command("chromium".as_ref());
    // Its sandbox does not start for root, as which containers run.
    chromium.args(["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1400,900", "--dump-dom"]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display())).arg(&path);
    assert_has(&Outcome::of_success(&mut chromium).unwrap().stdout, "<body>all checks passed");
}

#[test]
fn keys_lead_through_calls_exceptions_and_threads() {
    check("Frames", "frames.js");
}

#[test]
fn a_trace_at_the_limit_says_so_and_draws_only_what_is_in_view() {
    check("Busy 5000 100000", "busy.js");
}
