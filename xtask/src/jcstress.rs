//! `cargo xtask jcstress`: runs the tests of the memory model in `tests/jcstress`, in each tier.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, bromo, root, target_dir};

use crate::apps;

const TIERS: [(&str, &str); 3] = [
    ("interpreter", "-Xint"),
    ("baseline", "-Xcomp -client"),
    ("optimiser", "-Xbatch -XX:CompileThreshold=500"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A regular expression for the names of the tests
    #[arg(default_value = "bromo")]
    tests: String,
    /// How long each of a test's three rounds takes
    #[arg(long, value_name = "N", default_value = "300")]
    milliseconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    let (jdk, folder) = (Jdk::find()?, target_dir().join("jcstress"));
    let home = apps::bromo_home(&jdk, bromo()?)?;
    let mut maven = jdk.hosting(Path::new("mvn"));
    maven.args(["--batch-mode", "--quiet", "package"]).current_dir(root().join("tests/jcstress"));
    maven.arg(format!("-Dmaven.repo.local={}", apps::repository().display()));
    maven.arg(format!("-Djcstress.build={}", folder.display()));
    ensure!(maven.status().context("cannot start `mvn`: install Maven")?.success(), "Maven has failed");

    for (tier, flags) in TIERS {
        let mut harness = jdk.hosting(&home.join("bin/java"));
        harness.args([
            "-cp",
            "classes:lib/*",
            "org.openjdk.jcstress.Main",
            "-t",
            &args.tests,
            "-r",
            tier,
            "-v",
        ]);
        // The rest would ask for HotSpot's compilers, and for more forks than one.
        harness.args(["-jvmArgs", flags, "-sc", "false", "-f", "1", "-fsm", "1", "-iters", "3"]);
        let output = harness.args(["-time", &args.milliseconds.to_string()]).current_dir(&folder).output()?;
        let log = folder.join(format!("{tier}.txt"));
        fs::write(&log, [&*output.stdout, &output.stderr].concat())?;
        let text = String::from_utf8_lossy(&output.stdout);
        let summary = text.lines().rfind(|line| line.contains("(Results: ")).unwrap_or("no results");
        println!("{tier}: {}", summary.trim());
        let is_clean =
            summary.contains(" 0 failed, 0 soft errs, 0 hard errs") && !summary.contains(" 0 passed");
        ensure!(output.status.success() && is_clean, "see {}", log.display());
    }
    Ok(())
}
