//! An explanation as people read it.

use std::fmt::{self, Display};

use super::{Body, Call, Candidate, Explanation, Selection};
use crate::tools::facts::{Failure, Member};
use crate::tools::output::{BAD, FAINT, GOOD, HEADING, NOTABLE, PLACE, paint, plain};

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(failure) = &self.failure {
            writeln!(f, "{}", paint(BAD, "The class cannot be linked, so none of its code runs."))?;
            write_failure(f, failure)?;
            writeln!(f)?;
        }
        for (position, Body { method, has_code, calls }) in self.methods.iter().enumerate() {
            let gap = if position == 0 { "" } else { "\n" };
            writeln!(f, "{gap}{} in {}", paint(HEADING, &method.0), paint(PLACE, &self.origin))?;
            if calls.is_empty() {
                writeln!(f, "  {}", if *has_code { "It makes no calls." } else { "It has no code." })?;
            }
            for call in calls {
                let file = plain(self.file.as_deref().unwrap_or("line"));
                let source = call.line.map(|line| format!(" ({file}:{line})")).unwrap_or_default();
                write!(f, "\n{} at {}{source}\n{call}", paint(NOTABLE, &call.instruction), call.offset)?;
            }
        }
        Ok(())
    }
}

fn row(f: &mut fmt::Formatter<'_>, label: &str, text: impl Display) -> fmt::Result {
    // Wide enough for every label, so that all calls have the same columns.
    writeln!(f, "  {}\t{text}", paint(FAINT, format_args!("{label:11}")))
}

fn write_failure(f: &mut fmt::Formatter<'_>, failure: &Failure) -> fmt::Result {
    row(f, "throws", format_args!("{}: {}", paint(BAD, &failure.error), failure.headline()))?;
    failure.write_rows(f, "  ")
}

impl Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = if self.binding == Some("dynamic") { "bootstrap" } else { "compiled as" };
        self.reference.iter().try_for_each(|reference| row(f, label, reference))?;
        self.handles.iter().try_for_each(|handle| row(f, "given", handle))?;
        if !self.overloads.is_empty() {
            let lists = self.overloads.iter().map(Member::to_string);
            let lists: Vec<_> = lists.filter_map(|text| Some(text[text.rfind('(')?..].to_owned())).collect();
            row(f, "and not as", lists.join(", "))?;
        }
        if let Some((resolved, origin)) = self.resolved.as_ref().zip(self.origin.as_ref()) {
            row(f, "resolves to", format_args!("{resolved} in {}", paint(PLACE, origin)))?;
        }
        if self.binding.is_some() {
            row(f, "binds", plain(&self.because))?;
        }
        if self.resolved.is_some() && self.selections.is_empty() {
            row(f, "selects", "a method of the receiver's class: name one with --receiver")?;
        }
        for Selection { receiver, selected, failure, passed_over } in &self.selections {
            let receiver = receiver
                .as_ref()
                .map(|class| format!(" on an instance of {}", plain(class)))
                .unwrap_or_default();
            match selected {
                Some(method) => row(f, "selects", format_args!("{}{receiver}", paint(GOOD, &method.0)))?,
                None => row(f, "selects", format_args!("nothing{receiver}"))?,
            }
            for Candidate { method, reason } in passed_over {
                row(f, "passes over", format_args!("{method}: {reason}"))?;
            }
            failure.iter().try_for_each(|failure| write_failure(f, failure))?;
        }
        self.failure.iter().try_for_each(|failure| write_failure(f, failure))
    }
}
