//! `cargo xtask bench`: runs the same programs on Bromo and on `java`, in turn, and compares them.

mod program;
pub mod table;

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use bromo_tests::Jdk;

use crate::measure::Cost;
use program::{Kind, Program};
use table::Row;

#[derive(clap::Args)]
pub struct Args {
    /// What to run: a class in `benchmarks`, `javac` or `javac-256m` [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Runs on each virtual machine; the table has the medians
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,
    /// Flags for `java`, separated by spaces
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_delimiter = ' ')]
    peer_flags: Vec<String>,
    /// Flags for Bromo, separated by spaces
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_delimiter = ' ')]
    bromo_flags: Vec<String>,
    /// The binary to measure [default: build the release binary]
    #[arg(long, value_name = "PATH")]
    bromo: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let jdk = Jdk::find()?;
    let programs = Program::prepare(&jdk, &args.names)?;
    let binary = match &args.bromo {
        Some(path) => path::absolute(path)?,
        None => bromo_tests::bromo()?.to_owned(),
    };
    let java = || with(jdk.tool("java"), &args.peer_flags);
    let bromo = || with(jdk.hosting(&binary), &args.bromo_flags);
    let interpreter = || with(jdk.tool("java"), &["-Xint".to_owned()]);

    table::print_heading();
    let mut rows = Vec::new();
    for program in &programs {
        let mut machines: Vec<Machine> = vec![("java", &java), ("bromo", &bromo)];
        if program.kind == Kind::Workload {
            machines.push(("java -Xint", &interpreter));
        }
        match alternate(program, &machines, args.runs) {
            Ok(costs) => {
                let row =
                    Row { kind: program.kind, java: costs[0], bromo: costs[1], xint: costs.get(2).copied() };
                row.print(&program.name);
                rows.push(row);
            }
            Err(error) => eprintln!("{} failed: {error:#}", program.name),
        }
    }
    ensure!(rows.len() == programs.len(), "{} of {} failed", programs.len() - rows.len(), programs.len());
    table::print_means(&rows);
    Ok(())
}

/// A virtual machine's name, and how to start it.
type Machine<'a> = (&'a str, &'a dyn Fn() -> Command);

fn with(mut command: Command, flags: &[String]) -> Command {
    command.args(flags);
    command
}

/// The median cost on each machine. Taking turns spreads any other load on the computer over all of them.
fn alternate(program: &Program, machines: &[Machine], runs: NonZeroUsize) -> Result<Vec<Cost>> {
    let mut samples = vec![Vec::new(); machines.len()];
    let mut expected = None;
    for _ in 0..runs.get() {
        for ((name, start), samples) in machines.iter().zip(&mut samples) {
            let (cost, product) = program.run(start()).with_context(|| format!("on {name}"))?;
            match &expected {
                Some(first) => {
                    product.expect(first).with_context(|| format!("{name} disagrees with java"))?
                }
                None => expected = Some(product),
            }
            samples.push(cost);
        }
    }
    Ok(samples.iter().map(|samples| Cost::median(samples)).collect())
}
