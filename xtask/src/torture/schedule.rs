//! Whose turn it is, and what each part has done so far.

use std::fmt;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::{Findings, Part};

/// More failures than these are likely to be the same ones again.
const MOST_FAILURES: usize = 10;

/// A part's share of the time, and the cases in one of its turns, which should take some seconds.
fn ration(part: Part) -> (u32, u64) {
    match part {
        Part::Programs => (10, 12),
        Part::Random => (3, 100),
        Part::Properties => (1, 2000),
        Part::Heap => (2, 50),
        Part::Pressure => (2, 1),
        Part::Cycles => (3, 1),
        Part::Intrinsics => (1, 1),
        Part::Dispatch => (1, 500),
    }
}

/// The cases of a turn depend only on the run's seed and the turn's number, so a second run finds them cached.
pub struct Turn {
    pub part: Part,
    /// Among the turns of its part.
    pub number: u64,
    pub seed: u64,
    pub size: u64,
    started: Instant,
}

struct Account {
    part: Part,
    started: u64,
    finished: u32,
    time: Duration,
    cases: u64,
    failures: usize,
}

impl Account {
    /// The time that it has had for each unit of its share. A running turn is taken to be like the others.
    fn served(&self) -> Duration {
        let usual = self.time.checked_div(self.finished).unwrap_or(Duration::from_secs(10));
        usual * self.started as u32 / ration(self.part).0
    }
}

pub struct Schedule {
    accounts: Vec<Account>,
    seed: u64,
    started: Instant,
    time: Duration,
    most_failures: usize,
}

impl Schedule {
    pub fn new(parts: &[Part], seed: u64, time: Duration, fail_fast: bool) -> Self {
        let open =
            |&part| Account { part, started: 0, finished: 0, time: Duration::ZERO, cases: 0, failures: 0 };
        let most_failures = if fail_fast { 1 } else { MOST_FAILURES };
        Self {
            accounts: parts.iter().map(open).collect(),
            seed,
            started: Instant::now(),
            time,
            most_failures,
        }
    }

    fn failures(&self) -> usize {
        self.accounts.iter().map(|account| account.failures).sum()
    }

    pub fn next(&mut self) -> Option<Turn> {
        if self.failures() >= self.most_failures {
            return None;
        }
        let has_time = self.started.elapsed() < self.time;
        let waiting = self.accounts.iter_mut().filter(|account| has_time || account.started == 0);
        let account = waiting.min_by_key(|account| account.served())?;
        let (part, number, size) = (account.part, account.started, ration(account.part).1);
        account.started += 1;
        Some(Turn { part, number, seed: self.seed + number * size, size, started: Instant::now() })
    }

    pub fn finish(&mut self, turn: &Turn, findings: &Findings) {
        let account =
            self.accounts.iter_mut().find(|it| it.part == turn.part).expect("the turn is from here");
        account.finished += 1;
        account.time += turn.started.elapsed();
        account.cases += findings.cases;
        account.failures += findings.failures.len();
    }

    pub fn verdict(&self) -> Result<()> {
        ensure!(self.failures() == 0, "failures with seed {}: {}", self.seed, self.failures());
        for account in &self.accounts {
            ensure!(account.cases > 0, "`{}` ran no case", account.part.name());
        }
        Ok(())
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:12}{:>12}{:>9}{:>10}", "part", "cases", "seconds", "failures")?;
        for Account { part, cases, time, failures, .. } in &self.accounts {
            writeln!(f, "{:12}{cases:>12}{:>9}{failures:>10}", part.name(), time.as_secs())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARTS: [Part; 2] = [Part::Programs, Part::Heap];

    fn run(mut schedule: Schedule, findings: impl Fn(Part) -> Findings) -> (Vec<Part>, Result<()>) {
        let mut taken = Vec::new();
        while let Some(turn) = schedule.next() {
            taken.push(turn.part);
            schedule.finish(&turn, &findings(turn.part));
        }
        (taken, schedule.verdict())
    }

    #[test]
    fn each_part_has_a_turn_and_must_run_a_case() {
        let schedule = || Schedule::new(&PARTS, 1, Duration::ZERO, false);
        let (taken, verdict) = run(schedule(), |_| Findings { cases: 1, failures: Vec::new() });
        assert!(taken == PARTS && verdict.is_ok());
        let idle = |part| Findings { cases: u64::from(part != Part::Heap), failures: Vec::new() };
        assert_eq!(run(schedule(), idle).1.unwrap_err().to_string(), "`heap` ran no case");
    }

    #[test]
    fn failures_end_the_run() {
        for (fail_fast, turns) in [(true, 1), (false, MOST_FAILURES)] {
            let schedule = Schedule::new(&PARTS, 1, Duration::MAX, fail_fast);
            let (taken, verdict) = run(schedule, |_| Findings { cases: 1, failures: vec![String::new()] });
            assert!(taken.len() == turns && verdict.is_err());
        }
    }
}
