//! `cargo xtask apps`: gives real applications the same work on Bromo and on `java`, and compares the results.
//! `docs/compatibility.md` says what an application's folder holds.

mod app;
mod maven;
mod run;

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, target_dir};

use crate::bench::table::{cell, geometric_mean, print_line};
use crate::measure::Cost;
use app::App;
use run::Run;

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
    /// The binary to run them on [default: build the release binary]
    #[arg(long, value_name = "PATH")]
    bromo: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let jdk = Jdk::find()?;
    let mut apps = App::named(&args.names)?;
    apps.retain(|app| app.quick || !args.quick);
    let binary = match &args.bromo {
        Some(path) => path::absolute(path)?,
        None => bromo_tests::bromo()?.to_owned(),
    };
    maven::build(&jdk, &apps)?;
    let home = folder().join("home");
    run::remove(&home)?;
    Outcome::of_success(jdk.hosting(&binary).arg("home").arg(&home))?;

    print_line("", ["bromo s", "java s", "ratio", "bromo MiB", "java MiB", "ratio"].map(String::from));
    let mut ratios = Vec::new();
    for app in &apps {
        match compare(app, &jdk, &home, args.reuse_java) {
            Ok((bromo, java)) => {
                let (time, memory) = (bromo.seconds / java.seconds, bromo.mebibytes / java.mebibytes);
                let seconds = [(bromo.seconds, 2), (java.seconds, 2), (time, 2)];
                let mebibytes = [(bromo.mebibytes, 0), (java.mebibytes, 0), (memory, 2)];
                let figures = seconds.into_iter().chain(mebibytes);
                print_line(&app.name, figures.map(|(value, decimals)| cell(Some(value), decimals)));
                ratios.push([time, memory]);
            }
            Err(error) => eprintln!("{} failed: {error:#}", app.name),
        }
    }
    let [time, memory] = [0, 1].map(|at| cell(geometric_mean(ratios.iter().map(|row| Some(row[at]))), 2));
    print_line("geometric mean", ["", "", &time, "", "", &memory].map(String::from));
    let failed = apps.len() - ratios.len();
    println!("\napps: {} passed, {failed} failed", ratios.len());
    ensure!(failed == 0, "each run's files are in {}", folder().join("runs").display());
    Ok(())
}

/// Where everything is downloaded, built and run.
fn folder() -> PathBuf {
    target_dir().join("apps")
}

/// The costs on Bromo and on `java`, if the results are the same.
fn compare(app: &App, jdk: &Jdk, bromo_home: &Path, reuse_java: bool) -> Result<(Cost, Cost)> {
    let java = match Run::last(app, "java").filter(|_| reuse_java) {
        Some(run) => run,
        None => Run::new(app, "java", jdk.home()).context("on java")?,
    };
    let bromo = Run::new(app, "bromo", bromo_home)?;
    bromo.expect(&java)?;
    Ok((bromo.cost, java.cost))
}
