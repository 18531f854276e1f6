//! The table of the hottest methods, each with what the compilers say of it.

use std::cmp::Reverse;

use bromo_jdk::profiler::{Call, Frame, FrameId, Kind, Measure, Profile, TIERS};
use unicode_width::UnicodeWidthStr;

use crate::escape::plain;
use crate::numbers::grouped;

const DEFAULT_ROWS: usize = 10;
/// The least share of the whole, in per cent, for a method and for a call.
const LEAST_ROW: u64 = 1;
const LEAST_CALL: u64 = 2;
const MOST_CALLS: usize = 3;
const MOST_NOTES: usize = 4;
/// So many receivers have a name; a further entry stands for all others.
const TOLD_APART: usize = 4;
const MOST_SHARES: usize = 5;
/// A longer name pushes its tiers to the right.
const WIDEST_NAME: usize = 56;
/// Under the name of the method.
const INDENT: usize = 18;

struct Table<'p> {
    profile: &'p Profile,
    /// With `None`, no line is broken.
    columns: Option<usize>,
    text: String,
}

pub fn render(profile: &Profile, top: Option<u32>, columns: Option<usize>) -> String {
    let mut table = Table { profile, columns, text: "\n".into() };
    table.line(0, &heading(profile));
    let frames = (0..).map(FrameId).zip(&profile.frames);
    let is_hot =
        |frame: &Frame| frame.own > 0 && (top.is_some() || 100 * frame.own >= LEAST_ROW * profile.total);
    let mut rows = Vec::from_iter(frames.filter(|(_, frame)| frame.kind == Kind::Method && frame.own > 0));
    rows.sort_by_key(|(_, frame)| Reverse(frame.own));
    // A flat profile still gets its first rows.
    if rows.first().is_some_and(|(_, frame)| is_hot(frame)) {
        rows.retain(|(_, frame)| is_hot(frame));
    }
    rows.truncate(top.map_or(DEFAULT_ROWS, |top| top as usize));
    if !rows.is_empty() {
        table.rows(&rows);
    }
    for remark in &profile.remarks {
        table.text.push('\n');
        table.line(0, remark);
    }
    table.text
}

fn heading(profile: &Profile) -> String {
    let (total, program, seconds) = (profile.total as f64, &profile.program, profile.seconds);
    let (title, amount, idle) = match profile.measure {
        Measure::Processor => {
            ("Processor time", format!("{:.2} s", total / 1e6), "used next to no processor time")
        }
        Measure::Allocation => (
            "Allocation",
            format!("{} MB", grouped((total / 1048576.0).ceil() as usize)),
            "allocated next to nothing",
        ),
    };
    match profile.samples {
        0 => format!("{title} of {program}: no samples in {seconds:.1} s; its Java threads {idle}"),
        1 => format!("{title} of {program}: {amount} in {seconds:.1} s, from 1 sample"),
        samples => format!(
            "{title} of {program}: {amount} in {seconds:.1} s, from {} samples",
            grouped(samples as usize)
        ),
    }
}

/// `optimised 90%, baseline 10%`
fn shares<'n>(parts: impl IntoIterator<Item = (&'n str, u64)>, whole: u64) -> String {
    let percent = parts.into_iter().map(|(name, part)| (name, 100.0 * part as f64 / whole as f64));
    let words = percent.map(|(name, percent)| match percent.round() {
        0.0 => format!("{name} <1%"),
        percent => format!("{name} {percent}%"),
    });
    Vec::from_iter(words.take(MOST_SHARES)).join(", ")
}

impl Table<'_> {
    fn rows(&mut self, rows: &[(FrameId, &Frame)]) {
        let name = |frame: &Frame| {
            let same = rows
                .iter()
                .filter(|(_, other)| (&other.package, &other.name) == (&frame.package, &frame.name));
            let parameters =
                frame.signature.rfind('(').filter(|_| same.count() > 1).map(|at| &frame.signature[at..]);
            plain(format_args!("{}{}{}", frame.package, frame.name, parameters.unwrap_or_default()))
                .to_string()
        };
        let names = Vec::from_iter(rows.iter().map(|(_, frame)| name(frame)));
        let width =
            names.iter().map(|name| name.width()).filter(|&width| width <= WIDEST_NAME).fold(6, usize::max);
        self.text += &format!("\n  self   total  {:width$}  tier\n", "method");
        for (&(id, frame), name) in rows.iter().zip(names) {
            let whole: u64 = frame.tiers.iter().sum();
            let mut tiers =
                Vec::from_iter(TIERS.into_iter().zip(frame.tiers).filter(|tier| 200 * tier.1 >= whole));
            tiers.sort_by_key(|tier| Reverse(tier.1));
            let (own, total) = (self.percent(frame.own), self.percent(frame.total));
            let gap = " ".repeat(width.saturating_sub(name.width()));
            self.text += &format!("{own:>6}  {total:>6}  {name}{gap}  {}\n", shares(tiers, whole));
            self.explain(id, frame, rows);
        }
    }

    fn explain(&mut self, id: FrameId, frame: &Frame, rows: &[(FrameId, &Frame)]) {
        if !frame.allocates.is_empty() {
            self.line(INDENT, &format!("allocates {}", self.shares_of(&frame.allocates, frame.own)));
        }
        if !frame.users.is_empty() {
            self.line(INDENT, &format!("reached from {}", self.shares_of(&frame.users, frame.own)));
        }
        for note in frame.notes.iter().take(MOST_NOTES) {
            self.line(INDENT, &format!("{}: {}", note.label, note.text));
        }
        let profile = self.profile;
        let is_hot = |weight: u64| 100 * weight >= LEAST_CALL * profile.total;
        let hot_calls =
            |frame: &'_ Frame| frame.calls.iter().take(MOST_CALLS).filter(|call| is_hot(call.weight)).count();
        for call in &frame.calls[..hot_calls(frame)] {
            self.call(
                format!("calls {} at {} ({})", call.target, call.place, self.percent(call.weight)),
                call,
            );
        }
        let is_native = matches!(frame.tiers, [0, 0, 0, 0, _]);
        // Its hottest caller may have no row that tells why it is not inlined there.
        let calls = (0..).map(FrameId).zip(&profile.frames).flat_map(|(caller, frame)| {
            frame.calls.iter().enumerate().filter_map(move |(rank, call)| {
                let (_, weight) = call.callees.iter().find(|callee| callee.0 == id)?;
                Some((*weight, caller, frame, rank, call))
            })
        });
        if let Some((weight, caller, frame, rank, call)) = calls.max_by_key(|found| found.0)
            && is_hot(weight)
            && !is_native
            && !(rows.iter().any(|row| row.0 == caller) && rank < hot_calls(frame))
        {
            self.call(format!("called by {} at {}", frame.name, call.place), call);
        }
    }

    fn call(&mut self, title: String, call: &Call) {
        let ways = call.ways.iter().map(|way| match &*way.subject {
            "" => format!("{}; {}", way.dispatch, way.inlining),
            subject => format!("{subject}: {}; {}", way.dispatch, way.inlining),
        });
        let mut lines = Vec::new();
        if !call.receivers.is_empty() {
            let whole = call.receivers.iter().map(|receiver| receiver.1).sum();
            let receivers = call.receivers.iter().map(|(name, count)| (&**name, *count));
            lines.push(format!("receivers: {}", shares(receivers, whole)));
        }
        // The samples tell what the counts do not.
        if call.receivers.len() > TOLD_APART || call.receivers.is_empty() && call.callees.len() > 1 {
            lines.push(format!("targets: {}", self.shares_of(&call.callees, call.weight)));
        }
        lines.extend(ways);
        match (&*call.receivers, &*lines) {
            (_, [way]) => return self.line(INDENT, &format!("{title}: {way}")),
            ([(class, _)], [_, way]) => {
                return self.line(INDENT, &format!("{title}: receiver {class}; {way}"));
            }
            _ => {}
        }
        self.line(INDENT, &title);
        for line in lines {
            self.line(INDENT + 2, &line);
        }
    }

    fn shares_of(&self, parts: &[(FrameId, u64)], whole: u64) -> String {
        shares(
            parts
                .iter()
                .filter_map(|&(id, weight)| Some((&*self.profile.frames.get(id.0 as usize)?.name, weight))),
            whole,
        )
    }

    fn percent(&self, weight: u64) -> String {
        format!("{:.1}%", 100.0 * weight as f64 / self.profile.total as f64)
    }

    /// It is escaped, and broken between words.
    fn line(&mut self, indent: usize, text: &str) {
        let mut line = " ".repeat(indent);
        for (index, word) in plain(text).to_string().split(' ').enumerate() {
            if index > 0 && self.columns.is_some_and(|columns| line.width() + 1 + word.width() > columns) {
                self.text += &(line + "\n");
                line = " ".repeat(indent + 4);
            } else if index > 0 {
                line.push(' ');
            }
            line += word;
        }
        self.text += &(line + "\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_lines_that_fit() {
        let (frames, nodes, remarks) = (Vec::new(), Vec::new(), vec!["one two three four".into()]);
        let (measure, program) = (Measure::Processor, "Main".into());
        let profile =
            Profile { measure, program, seconds: 1.0, samples: 0, total: 0, remarks, frames, nodes };
        assert!(render(&profile, None, Some(13)).ends_with("\none two three\n    four\n"));
        assert!(render(&profile, None, None).ends_with("processor time\n\none two three four\n"));
    }
}
