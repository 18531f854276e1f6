//! The problems gathered into findings, one for each cause. As it is here, it is also the JSON.

mod text;

use std::collections::BTreeMap;

use bromo_linker::{Class, ErrorKind, Method};
use serde::Serialize;

use super::duplicates::Duplicates;
use super::names::{missing_class, package_of};
use super::triage::{Problem, Status, Triage};
use crate::tools::facts::Failure;
use crate::tools::output::dotted;

#[derive(Serialize)]
pub struct Report {
    findings: Vec<Finding>,
    duplicates: Vec<Duplicates>,
    summary: Summary,
    #[serde(skip)]
    shows_all: bool,
}

#[derive(Serialize)]
struct Finding {
    status: Status,
    #[serde(flatten)]
    failure: Failure,
    /// Where the other classes of a missing one's package are.
    package_origins: Vec<String>,
    sites: Vec<Location>,
    /// The calls that lead to the first site, nearest first.
    path: Option<Vec<Location>>,
}

#[derive(Serialize, PartialEq)]
struct Location {
    class: String,
    method: Option<String>,
    descriptor: Option<String>,
    offset: Option<u32>,
    file: Option<String>,
    line: Option<u16>,
    origin: String,
}

#[derive(Serialize)]
struct Summary {
    application: String,
    main: Option<String>,
    classes: usize,
    unchecked_classes: usize,
    entries: usize,
    findings: usize,
    /// These five count sites.
    accepted: usize,
    guarded: usize,
    optional: usize,
    partial: usize,
    unreached: usize,
    optional_libraries: Vec<String>,
    stale_baseline_lines: usize,
}

impl Report {
    pub fn new(
        triage: &Triage,
        problems: &[Problem],
        duplicates: Vec<Duplicates>,
        stale: usize,
        shows_all: bool,
    ) -> Report {
        let mut causes: BTreeMap<_, Vec<&Problem>> = BTreeMap::new();
        for problem in problems.iter().filter(|problem| shows_all || problem.status == Status::Reported) {
            let Problem { status, error, .. } = problem;
            let cause = (
                *status,
                error.kind().class_name(),
                error.message(),
                error.member().map(ToString::to_string),
            );
            causes.entry(cause).or_default().push(problem);
        }
        let mut findings: Vec<_> =
            causes.into_values().map(|problems| Finding::new(triage, problems)).collect();
        // Within a class of errors, those that are fewest calls away come first.
        findings.sort_by_cached_key(|finding| {
            (
                finding.status,
                finding.failure.error.clone(),
                finding.path.as_ref().map_or(usize::MAX, Vec::len),
            )
        });

        let with = |status| problems.iter().filter(move |problem| problem.status == status);
        let optional = with(Status::Optional).filter_map(|problem| missing_class(&problem.error));
        let mut optional_libraries: Vec<_> =
            optional.map(|class| dotted(triage.libraries.of(&class))).collect();
        optional_libraries.sort();
        optional_libraries.dedup();
        let summary = Summary {
            application: triage.scope.application.origin.to_string(),
            main: triage.main.map(|main| dotted(main.name)),
            classes: triage.survey.units.len(),
            unchecked_classes: triage.scope.files.len() - triage.survey.units.len(),
            entries: triage.survey.program.class_path.entries.len(),
            findings: findings.iter().filter(|finding| finding.status == Status::Reported).count(),
            accepted: with(Status::Accepted).count(),
            guarded: with(Status::Guarded).count(),
            optional: with(Status::Optional).count(),
            partial: with(Status::Partial).count(),
            unreached: with(Status::Unreached).count(),
            optional_libraries,
            stale_baseline_lines: stale,
        };
        Report { findings, duplicates, summary, shows_all }
    }
}

impl Finding {
    fn new(triage: &Triage, mut problems: Vec<&Problem>) -> Finding {
        problems.sort_by_key(|problem| {
            (problem.path.as_ref().map_or(usize::MAX, Vec::len), problem.site.is_none())
        });
        let (first, program) = (problems[0], triage.survey.program);
        let mut sites: Vec<_> = problems.iter().map(|problem| Location::of(triage, problem)).collect();
        sites.dedup();
        let call = |site: &super::reach::Site| {
            Location::at(program.linker.class(site.method.class).method(site.method.index), Some(site.offset))
        };
        let homes = missing_class(&first.error).and_then(|class| triage.scope.homes.get(package_of(&class)));
        Finding {
            status: first.status,
            failure: Failure::new(program, &first.error),
            package_origins: homes.into_iter().flatten().map(|entry| entry.origin.to_string()).collect(),
            sites,
            path: first.path.as_ref().map(|path| path.iter().map(call).collect()),
        }
    }
}

impl Location {
    fn at(method: Method, offset: Option<u32>) -> Location {
        Location {
            class: method.class().to_string(),
            method: Some(method.name().to_string()),
            descriptor: Some(method.descriptor().to_string()),
            offset,
            file: method.class().source_file().map(|file| file.to_string()),
            line: offset.and_then(|offset| method.line_at(offset)),
            origin: method.class().origin().to_string(),
        }
    }

    fn of(triage: &Triage, Problem { error, unit, site, .. }: &Problem) -> Location {
        let program = triage.survey.program;
        let unverified = |class: &Class| {
            let report = program.linker.verify(&mut &program.env, class).ok()?;
            let failure = report.failures.first()?;
            Some(Location::at(class.method(failure.method), failure.instruction.map(|(offset, _)| offset)))
        };
        let in_code = match site {
            Some((method, offset)) => Some(Location::at(*method, Some(*offset))),
            None => unit.class.as_deref().filter(|_| error.kind() == ErrorKind::Verify).and_then(unverified),
        };
        let (class, origin) = (dotted(unit.name), unit.entry.origin.to_string());
        in_code.unwrap_or(Location {
            class,
            method: None,
            descriptor: None,
            offset: None,
            file: None,
            line: None,
            origin,
        })
    }
}
