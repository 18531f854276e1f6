//! The turns of the generated Java programs.

use std::fmt;
use std::sync::Mutex;

use anyhow::Result;
use bromo_tests::Javac;
use bromo_tests::generated::{
    Batch, CHECKERS, CONFIGURATIONS, Calls, Configuration, Grammar, Program, folder,
};
use clap::builder::PossibleValuesParser;

use super::schedule::Turn;
use super::{Findings, Session, reduce};

/// The first so many configurations run in every turn, and the others in every third.
const ALWAYS: usize = 3;

pub fn configuration_names() -> PossibleValuesParser {
    CONFIGURATIONS.map(|configuration| configuration.name).into()
}

#[derive(Default)]
struct Tally {
    programs: u64,
    calls: Calls,
}

pub struct Programs {
    grammar: Grammar,
    configurations: Vec<(Configuration, Mutex<Tally>)>,
}

impl Programs {
    /// With the configurations of these names, or with all.
    pub fn new(names: &[String]) -> Result<Self> {
        let is_wanted = |it: &Configuration| names.is_empty() || names.iter().any(|name| name == it.name);
        let configurations = CONFIGURATIONS.into_iter().filter(is_wanted).map(|it| (it, Mutex::default()));
        Ok(Self { grammar: Grammar::read(&folder())?, configurations: configurations.collect() })
    }

    /// A turn ends at its first failure, which the other configurations would mostly repeat.
    pub fn take(&self, session: &Session, javac: &mut Javac, turn: &Turn) -> Result<Findings> {
        let seeds = turn.seed..turn.seed + turn.size;
        let programs = seeds.map(|seed| Program::generate(&self.grammar, seed)).collect::<Result<_>>()?;
        let batch = Batch::prepare(session.machines, javac, programs)?;
        let mut findings = Findings::default();
        let count = if turn.number.is_multiple_of(3) { usize::MAX } else { ALWAYS };
        for (configuration, tally) in self.configurations.iter().take(count) {
            let flags = format!("{} {CHECKERS}", configuration.flags);
            let mut checked = batch.check(&flags, 1)?;
            findings.cases = findings.cases.max(checked.programs);
            {
                let mut tally = tally.lock().unwrap();
                tally.programs += checked.programs;
                tally.calls += checked.calls;
            }
            if let Some(failure) = checked.failures.pop() {
                let mut report = failure.report;
                if failure.fails_alone && !session.fail_fast {
                    println!("seed {} fails in `{}`; reducing it", failure.seed, configuration.name);
                    let program = Program::generate(&self.grammar, failure.seed)?;
                    report += &reduce::save(session, javac, &program, &flags)
                        .unwrap_or_else(|error| format!("  not reduced: {error:#}\n"));
                }
                findings.failures.push(report);
                break;
            }
        }
        Ok(findings)
    }

    /// Fails unless optimised code has run where it should.
    pub fn verdict(&self) -> Result<()> {
        for (configuration, tally) in &self.configurations {
            let tally = tally.lock().unwrap();
            if tally.programs > 0 {
                configuration.expect(tally.calls)?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Programs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (configuration, tally) in &self.configurations {
            let Tally { programs, calls } = *tally.lock().unwrap();
            if programs > 0 {
                writeln!(f, "{:12}{programs:>12} programs; {calls}", configuration.name)?;
            }
        }
        Ok(())
    }
}
