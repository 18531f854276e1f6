//! Self-contained pages, in headless Chromium. A script is added to one that presses keys and reads what is shown.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use crate::{Outcome, command, root, skip};

/// Runs the checks in the file `script` on a page, in a window of this size. Without Chromium it is a [`skip`].
pub fn check_page(page: &Path, script: &Path, [width, height]: [u32; 2]) -> Result<()> {
    if command("chromium".as_ref()).arg("--version").output().is_err() {
        return skip(&format!("{} needs `chromium` on the PATH", script.display()));
    }
    let (driver, checks) =
        (fs::read_to_string(root().join("tests/src/driver.js"))?, fs::read_to_string(script)?);
    let added = format!("<script>{{{driver}\nreport(() => {{{checks}}});}}</script></body>");
    let folder = TempDir::new()?;
    let path = folder.path().join("page.html");
    fs::write(&path, fs::read_to_string(page)?.replace("</body>", &added))?;

    let mut chromium = command("chromium".as_ref());
    // Its sandbox does not start for root, as which containers run.
    chromium.args(["--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]);
    chromium.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    chromium.arg(format!("--window-size={width},{height}"));
    chromium.arg(format!("--user-data-dir={}", folder.path().join("profile").display())).arg(&path);
    let shown = Outcome::of_success(&mut chromium)?.stdout;
    ensure!(shown.contains("<body>all checks passed"), "{}", shown.chars().take(2000).collect::<String>());
    Ok(())
}
