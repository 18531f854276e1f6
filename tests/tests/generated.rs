//! Seeded Java programs, made to find faults in the compilers, on Bromo in each configuration and on `java`.
//!
//! `PROGRAMS` is their number (10), `SEED` the seed of the first (1), and `CONFIGURATION` the name of the only
//! configuration to run, or flags to run with instead.

use std::collections::HashSet;
use std::sync::Mutex;
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use bromo_tests::generated::{
    Batch, CHECKERS, CONFIGURATIONS, Configuration, Grammar, Machines, Program, folder,
};
use bromo_tests::{Javac, Jdk, bromo, setting};

/// Enough to repay the start of javac, and far from the time limit of one run.
const PROGRAMS_PER_BATCH: u64 = 50;
/// The test stops once it has found this many.
const MAX_FAILURES: usize = 10;

/// Those that `CONFIGURATION` selects.
fn configurations() -> Result<Vec<Configuration>> {
    let Ok(wanted) = env::var("CONFIGURATION") else { return Ok(CONFIGURATIONS.to_vec()) };
    if wanted.starts_with('-') {
        return Ok(vec![Configuration { name: "given", flags: wanted.leak(), optimised: (0, 100) }]);
    }
    let found = CONFIGURATIONS.into_iter().find(|it| it.name == wanted).with_context(|| {
        let names = CONFIGURATIONS.map(|it| it.name).join(", ");
        format!("no CONFIGURATION `{wanted}`; give flags, or one of {names}")
    })?;
    Ok(vec![found])
}

#[test]
fn programs_print_what_they_print_on_java() -> Result<()> {
    let (count, first) = (setting("PROGRAMS", 10)?, setting("SEED", 1)?);
    ensure!(count > 0, "PROGRAMS must be positive");
    let end =
        first.checked_add(count).filter(|&end| i64::try_from(end).is_ok()).context("SEED is too large")?;
    let (jdk, grammar, configurations) = (Jdk::find()?, Grammar::read(&folder())?, configurations()?);
    let machines = Machines { jdk: &jdk, bromo: bromo()? };

    let starts = Mutex::new((first..end).step_by(PROGRAMS_PER_BATCH as usize));
    let failures = Mutex::new(Vec::new());
    let room = || MAX_FAILURES.saturating_sub(failures.lock().unwrap().len());
    let next = || starts.lock().unwrap().next().filter(|_| room() > 0);
    let work = || -> Result<()> {
        let mut javac = Javac::new(&jdk);
        while let Some(start) = next() {
            let seeds = start..end.min(start + PROGRAMS_PER_BATCH);
            let programs =
                seeds.clone().map(|seed| Program::generate(&grammar, seed)).collect::<Result<_>>()?;
            let batch = Batch::prepare(machines, &mut javac, programs)?;
            for configuration in &configurations {
                let checked = batch.check(&format!("{} {CHECKERS}", configuration.flags), room())?;
                println!("seeds {seeds:?}, {}: {}", configuration.name, checked.calls);
                if checked.failures.is_empty() && room() > 0 {
                    assert_eq!(checked.programs, seeds.end - seeds.start);
                    configuration.expect(checked.calls)?;
                }
                failures.lock().unwrap().extend(checked.failures.into_iter().map(|it| it.report));
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> =
            (0..thread::available_parallelism()?.get()).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().unwrap())
    })?;
    let failures = failures.into_inner()?;
    ensure!(failures.is_empty(), "\n{}", failures.join("\n"));
    Ok(())
}

/// An alternative that misspells a rule is passed over in silence, as if it did not fit.
#[test]
fn every_alternative_of_the_grammar_is_used() -> Result<()> {
    let grammar = Grammar::read(&folder())?;
    let mut unused: HashSet<_> = grammar.ids().collect();
    for seed in 0..2000 {
        for id in Program::generate(&grammar, seed)?.used {
            unused.remove(&id);
        }
        if unused.is_empty() {
            break;
        }
    }
    let places: Vec<_> = unused.iter().map(|&id| grammar.get(id).place.as_str()).collect();
    ensure!(places.is_empty(), "never used:\n{}", places.join("\n"));
    Ok(())
}

#[test]
fn a_seed_gives_one_program() -> Result<()> {
    let grammar = Grammar::read(&folder())?;
    let body = |seed| Program::generate(&grammar, seed).map(|it| it.source.replace(&it.class(), ""));
    assert_eq!(body(7)?, body(7)?);
    assert_ne!(body(7)?, body(8)?);
    Ok(())
}
