//! `cargo xtask apps`: gives real applications the same work on Bromo and on `java`, and compares the results.
//! `docs/compatibility.md` says what an application's folder holds.

mod app;
mod maven;
mod platform;
mod run;

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, target_dir};

use crate::bench::table::{self, Row};
pub use app::App;
pub use maven::{build, repository};
pub use run::Run;

#[derive(clap::Args)]
pub struct Args {
    /// What to run: a folder in `apps` [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Run the subset that takes under a minute
    #[arg(long, conflicts_with = "names")]
    quick: bool,
    /// Compare with the last run on `java`, where there is one
    #[arg(long)]
    reuse_java: bool,
    /// The binary to run them on [default: the one in BROMO, or else build the release binary]
    #[arg(long, value_name = "PATH")]
    bromo: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let jdk = Jdk::find()?;
    let mut apps = App::named(&args.names)?;
    apps.retain(|app| app.quick || !args.quick);
    apps.retain(|app| {
        let last = app.last_release.filter(|&last| last < jdk.release());
        if let Some(last) = last {
            eprintln!("note: {} is left out, since it does not run on a JDK after {last}", app.name);
        }
        last.is_none()
    });
    let binary = match &args.bromo {
        Some(path) => path::absolute(path)?,
        None => bromo_tests::bromo()?.to_owned(),
    };
    build(&jdk, &apps)?;
    let home = bromo_home(&jdk, &binary)?;

    table::print_heading("`java`");
    let mut rows = Vec::new();
    for app in &apps {
        match compare(app, &jdk, &home, args.reuse_java) {
            Ok(row) => {
                row.print();
                rows.push(row);
            }
            Err(error) => eprintln!("{} failed: {error:#}", app.name),
        }
    }
    table::print_means(&rows);
    let failed = apps.len() - rows.len();
    println!("\napps: {} passed, {failed} failed", rows.len());
    ensure!(failed == 0, "each run's files are in {}", folder().join("runs").display());
    Ok(())
}

/// Makes a JDK whose tools run on `binary`.
pub fn bromo_home(jdk: &Jdk, binary: &Path) -> Result<PathBuf> {
    let home = folder().join("home");
    fs::create_dir_all(folder())?;
    run::remove(&home)?;
    Outcome::of_success(jdk.hosting(binary).arg("home").arg(&home))?;
    Ok(home)
}

/// Where everything is downloaded, built and run.
fn folder() -> PathBuf {
    target_dir().join("apps")
}

/// The costs on Bromo and on `java`, if the results are the same.
fn compare(app: &App, jdk: &Jdk, bromo_home: &Path, reuse_java: bool) -> Result<Row> {
    let java = match Run::last(app, "java").filter(|_| reuse_java) {
        Some(run) => run,
        None => Run::new(app, "java", jdk.home(), &[], None).context("on java")?,
    };
    let bromo = Run::new(app, "bromo", bromo_home, &[], None)?;
    bromo.product()?.expect(&java.product()?)?;
    Ok(Row { name: app.name.clone(), bromo: bromo.cost, peer: java.cost })
}
