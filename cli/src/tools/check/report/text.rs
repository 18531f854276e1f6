//! The report as people read it.

use std::fmt::{self, Display};

use super::{Duplicates, Finding, Location, Report, Status, Summary};
use crate::tools::output::{BAD, FAINT, GOOD, HEADING, NOTABLE, PLACE, count, paint, plain};

/// Without `--all`, the text has no more than these.
const FULL_FINDINGS: usize = 8;
const SHORT_FINDINGS: usize = 20;
const SITES: usize = 3;
const CALLS: usize = 8;
const NAMES: usize = 5;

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
    /// As many of `items` as are to be shown, and the number of the others.
    fn some<'a, T>(&self, items: &'a [T], limit: usize) -> (&'a [T], usize) {
        let shown = if self.shows_all || items.len() <= limit + 1 { items.len() } else { limit };
        (&items[..shown], items.len() - shown)
    }

    fn write_finding(&self, f: &mut fmt::Formatter<'_>, finding: &Finding) -> fmt::Result {
        writeln!(f, "\n  {}", paint(HEADING, finding.failure.headline()))?;
        finding.failure.write_rows(f, "    ")?;
        if !finding.package_origins.is_empty() {
            row(f, "package", format_args!("is in {}", paint(PLACE, finding.package_origins.join(", "))))?;
        }
        // One source line may have several sites.
        let mut sites: Vec<_> = finding.sites.iter().map(Location::to_string).collect();
        sites.dedup();
        let (sites, more) = self.some(&sites, SITES);
        row(f, "at", &sites[0])?;
        if let Some(path) = &finding.path {
            let (near, skipped) = self.some(&path[..path.len().saturating_sub(1)], CALLS);
            near.iter().try_for_each(|call| row(f, "  from", call))?;
            if skipped > 0 {
                row(f, "", format_args!("... {skipped} more calls"))?;
            }
            if let Some(call) = path.last() {
                row(f, "  from", call)?;
            }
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
            Status::Partial => (NOTABLE, ", left out by its compiler"),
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
            (self.summary.partial, "call a method that a class's compiler has left out".into()),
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
