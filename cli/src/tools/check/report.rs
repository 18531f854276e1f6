//! The problems gathered into findings, one for each cause, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use bromo_linker::{Class, ErrorKind, Method};
use serde::Serialize;

use super::duplicates::Duplicates;
use super::optional::package_of;
use super::triage::{Problem, Status, Triage, missing_class};
use crate::tools::facts::Failure;
use crate::tools::output::{BAD, FAINT, GOOD, HEADING, NOTABLE, PLACE, count, dotted, paint, plain};

/// Without `--all`, the text has no more than these.
const FULL_FINDINGS: usize = 8;
const SHORT_FINDINGS: usize = 20;
const SITES: usize = 3;
const CALLS: usize = 8;
const NAMES: usize = 5;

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
    /// These four count sites.
    accepted: usize,
    guarded: usize,
    optional: usize,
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
            unreached: with(Status::Unreached).count(),
            optional_libraries,
            stale_baseline_lines: stale,
        };
        Report { findings, duplicates, summary, shows_all }
    }

    /// As many of `items` as are to be shown, and the number of the others.
    fn some<'a, T>(&self, items: &'a [T], limit: usize) -> (&'a [T], usize) {
        let shown = if self.shows_all || items.len() <= limit + 1 { items.len() } else { limit };
        (&items[..shown], items.len() - shown)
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

/// As a line of a stack trace, and then the jar.
impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = match (&self.file, self.line, self.offset) {
            (Some(file), Some(line), _) => format!("{file}:{line}"),
            (None, Some(line), _) => format!("line {line}"),
            (_, None, Some(offset)) => format!("offset {offset}"),
            (_, None, None) => String::new(),
        };
        let code = self.method.as_ref().map(|method| format!(".{method}({source})")).unwrap_or_default();
        write!(f, "{}{} in {}", plain(&self.class), plain(code), paint(PLACE, &self.origin))
    }
}

fn row(f: &mut fmt::Formatter<'_>, label: &str, text: impl Display) -> fmt::Result {
    writeln!(f, "    {}\t{text}", paint(FAINT, format_args!("{label:8}")))
}

impl Report {
    fn write_finding(&self, f: &mut fmt::Formatter<'_>, finding: &Finding) -> fmt::Result {
        writeln!(f, "\n  {}", paint(HEADING, finding.failure.headline()))?;
        finding.failure.write_rows(f, "    ")?;
        if !finding.package_origins.is_empty() {
            row(f, "package", format_args!("is in {}", paint(PLACE, finding.package_origins.join(", "))))?;
        }
        let (sites, more) = self.some(&finding.sites, SITES);
        row(f, "at", &sites[0])?;
        if let Some(path) = &finding.path {
            let (near, skipped) = self.some(&path[..path.len().saturating_sub(1)], CALLS);
            near.iter().try_for_each(|call| row(f, "  from", call))?;
            if skipped > 0 {
                row(f, "", format_args!("... {skipped} more calls"))?;
            }
            path.last().into_iter().try_for_each(|call| row(f, "  from", call))?;
        } else if let Some(main) = self.summary.main.as_ref().filter(|_| finding.status == Status::Reported) {
            row(f, "  from", format_args!("no call that was found from {}", plain(main)))?;
        }
        sites[1..].iter().try_for_each(|site| row(f, "at", site))?;
        if more > 0 { row(f, "", format_args!("and at {more} more sites")) } else { Ok(()) }
    }

    fn write_group(&self, f: &mut fmt::Formatter<'_>, findings: &[Finding]) -> fmt::Result {
        let name = findings[0].failure.error.trim_start_matches("java.lang.");
        let (style, remark) = match findings[0].status {
            Status::Reported => (BAD, ""),
            Status::Accepted => (NOTABLE, ", accepted by the baseline"),
            Status::Guarded => (NOTABLE, ", caught at the site"),
            Status::Optional => (NOTABLE, ", in an optional library"),
            Status::Unreached => (NOTABLE, ", not reached"),
        };
        writeln!(f, "{}", paint(style, format_args!("{name}{remark}: {}", findings.len())))?;
        let (full, _) = self.some(findings, FULL_FINDINGS);
        full.iter().try_for_each(|finding| self.write_finding(f, finding))?;
        writeln!(f)?;
        let (short, more) = self.some(&findings[full.len()..], SHORT_FINDINGS);
        short.iter().try_for_each(|finding| writeln!(f, "  {}", finding.failure.headline()))?;
        if more > 0 {
            writeln!(f, "  and {more} more")?;
        }
        if short.is_empty() { Ok(()) } else { writeln!(f) }
    }

    fn list(&self, names: &[String]) -> String {
        let (shown, more) = self.some(names, NAMES);
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        plain(shown.join(", ") + &rest).to_string()
    }

    fn write_summary(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Summary { application, classes, entries, findings, stale_baseline_lines: stale, .. } =
            &self.summary;
        let optional = format!(
            "behind a condition, need an optional library: {}",
            self.list(&self.summary.optional_libraries)
        );
        let others = [
            (self.summary.accepted, "are in the baseline".to_owned()),
            (self.summary.guarded, "catch their error".into()),
            (self.summary.optional, optional),
            (
                self.summary.unreached,
                format!("are not reached from {}", plain(self.summary.main.as_ref().unwrap_or(application))),
            ),
        ];
        if let Some(most) = others.iter().map(|(number, _)| *number).max().filter(|&most| most > 0) {
            writeln!(
                f,
                "Sites that are not findings{}:",
                if self.shows_all { "" } else { " (--all shows them)" }
            )?;
            for (number, what) in others.iter().filter(|(number, _)| *number > 0) {
                writeln!(f, "  {number:>0$}  {what}", most.to_string().len())?;
            }
        }
        if self.summary.unchecked_classes > 0 {
            let unchecked = count(self.summary.unchecked_classes, "class");
            writeln!(f, "Left out, since nothing names them (--all checks them): {unchecked}")?;
        }
        if *stale > 0 {
            writeln!(f, "The baseline has {} that nothing matches.", count(*stale, "line"))?;
        }
        let verdict = match findings {
            0 => paint(GOOD, "No findings".to_owned()),
            _ => paint(BAD, count(*findings, "finding")),
        };
        writeln!(f, "{verdict} in {} from {}.", count(*classes, "class"), count(*entries, "class path entry"))
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let groups =
            self.findings.chunk_by(|a, b| a.status == b.status && a.failure.error == b.failure.error);
        groups.into_iter().try_for_each(|group| self.write_group(f, group))?;
        if !self.duplicates.is_empty() {
            writeln!(f, "{}", paint(NOTABLE, "Classes that differ between jars"))?;
            for Duplicates { used, shadowed, classes } in &self.duplicates {
                let (used, shadowed) = (paint(PLACE, used), paint(PLACE, shadowed));
                writeln!(
                    f,
                    "  {used} shadows {} of {shadowed}\n    {}",
                    count(classes.len(), "class"),
                    self.list(classes)
                )?;
            }
            writeln!(f)?;
        }
        self.write_summary(f)
    }
}
