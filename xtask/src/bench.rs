//! `cargo xtask bench`: runs the same programs on Bromo and on a peer, in turn, and compares them. The peer is
//! `java`, or an earlier Bromo.

mod machine;
mod program;
pub mod table;

use std::num::NonZeroUsize;
use std::path::{self, PathBuf};

use anyhow::{Context, Result, ensure};
use bromo_tests::Jdk;

use crate::measure::Cost;
use machine::Machine;
use program::{Part, Program};
use table::Row;

#[derive(clap::Args)]
pub struct Args {
    /// What to run: a part (workloads, apps, start-up, xint, large, virtual) or a program (Calls, Calls-Xint, kotlin)
    /// [default: every part but `large` and `virtual`]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Runs on each virtual machine; the tables have the medians [default: 21 for start-up, 1 for apps and
    /// xint, 3 for the rest]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Multiplies the work that each workload does
    #[arg(long, value_name = "FACTOR", default_value = "1")]
    scale: f64,
    /// Compare with this other Bromo binary, in place of `java`
    #[arg(long, value_name = "PATH")]
    before: Option<PathBuf>,
    /// Flags for `java` or for the binary of --before, separated by spaces
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_delimiter = ' ')]
    peer_flags: Vec<String>,
    /// Flags for Bromo, separated by spaces
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, value_delimiter = ' ')]
    bromo_flags: Vec<String>,
    /// The binary to measure [default: the one in BROMO, or else build the release binary]
    #[arg(long, value_name = "PATH")]
    bromo: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(args.scale > 0.0 && args.scale.is_finite(), "--scale must be a positive number");
    let jdk = Jdk::find()?;
    let programs = Program::named(&args.names, args.scale)?;
    let binary = match &args.bromo {
        Some(path) => path::absolute(path)?,
        None => bromo_tests::bromo()?.to_owned(),
    };
    for binary in [&binary].into_iter().chain(&args.before) {
        ensure!(binary.is_file(), "there is no binary {}", binary.display());
    }
    program::prepare(&jdk, &programs)?;
    let [peer, bromo] = match &args.before {
        Some(before) => [
            Machine::isolated(&jdk, "old", "before", before, &args.peer_flags)?,
            Machine::isolated(&jdk, "new", "Bromo", &binary, &args.bromo_flags)?,
        ],
        None => [Machine::java(&jdk, &args.peer_flags), Machine::bromo(&jdk, &binary, &args.bromo_flags)?],
    };

    let mut parts = Vec::new();
    let mut failed = 0;
    for group in programs.chunk_by(|left, right| left.part == right.part) {
        let part = group[0].part;
        println!("### {}\n", part.title());
        table::print_heading(peer.title);
        let mut rows = Vec::new();
        for program in group {
            let runs = args.runs.map_or(part.runs(), NonZeroUsize::get);
            match alternate(&jdk, program, [&peer, &bromo], runs) {
                Ok([peer, bromo]) => {
                    let row = Row { name: program.name.clone(), bromo, peer };
                    row.print();
                    rows.push(row);
                }
                Err(error) => {
                    eprintln!("{} failed: {error:#}", program.name);
                    failed += 1;
                }
            }
        }
        if rows.len() == group.len() {
            table::print_means(&rows);
        }
        println!();
        parts.push((part, rows));
    }
    ensure!(failed == 0, "{failed} of {} failed", programs.len());
    if parts.len() > 1 {
        print_summary(&parts, peer.title);
    }
    Ok(())
}

/// The median cost on each machine. Taking turns spreads any other load on the computer over both, and each goes
/// first in every other round, so that neither always finds what the other has left in the caches.
fn alternate(jdk: &Jdk, program: &Program, machines: [&Machine; 2], runs: usize) -> Result<[Cost; 2]> {
    let run = |machine: &Machine| program.run(jdk, machine).with_context(|| format!("on {}", machine.name));
    for machine in machines {
        // Its start-up cache is still empty.
        if machine.cache.is_some() && program.part.depends_on_cache() {
            run(machine)?;
        }
    }
    let mut samples = [Vec::new(), Vec::new()];
    let mut expected = None;
    for round in 0..runs {
        for side in if round.is_multiple_of(2) { [0, 1] } else { [1, 0] } {
            let (cost, product) = run(machines[side])?;
            match &expected {
                Some(first) => product.expect(first).with_context(|| {
                    format!("{} disagrees with the first run on {}", machines[side].name, machines[0].name)
                })?,
                None => expected = Some(product),
            }
            samples[side].push(cost);
        }
    }
    Ok(samples.map(|samples| Cost::median(&samples)))
}

fn print_summary(parts: &[(Part, Vec<Row>)], peer: &str) {
    println!("### Summary\n\n| wall time unless stated | Bromo over {peer} |\n|---|---:|");
    let print = |title: &str, ratio: f64| println!("| {title} | {ratio:.2} |");
    for (part, rows) in parts {
        if matches!(part, Part::StartUp | Part::FirstStart) {
            for row in rows {
                print(&format!("start-up: {}", row.name), row.time());
            }
            continue;
        }
        print(
            &format!("{}, geometric mean", part.title()),
            table::geometric_mean(rows.iter().map(Row::time)),
        );
        let worst = rows.iter().max_by(|left, right| left.time().total_cmp(&right.time()));
        if let Some(worst) = worst.filter(|_| *part == Part::Workloads) {
            print(&format!("the slowest of them: {}", worst.name), worst.time());
        }
    }
    let memory = parts.iter().flat_map(|(_, rows)| rows).map(Row::memory);
    print("peak memory on all these runs, geometric mean", table::geometric_mean(memory));
}
