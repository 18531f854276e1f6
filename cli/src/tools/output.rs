//! What the tools' output has in common: colour, columns, JSON and progress.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::LazyLock;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tabwriter::TabWriter;

pub use crate::escape::plain;

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const PLACE: Style = AnsiColor::Cyan.on_default();

/// Of every JSON document. Keys may be added without changing it.
const JSON_VERSION: u32 = 1;

static IS_COLOURED: LazyLock<bool> =
    LazyLock::new(|| AutoStream::choice(&io::stdout()) != ColorChoice::Never);

/// `style`, or none if standard output is not to be coloured.
pub fn if_coloured(style: Style) -> Style {
    if *IS_COLOURED { style } else { Style::new() }
}

/// [`plain`] in a style.
pub fn paint(style: Style, text: impl Display) -> impl Display {
    let (style, text) = (if_coloured(style), plain(text));
    fmt::from_fn(move |f| write!(f, "{style}{text}{style:#}"))
}

/// `1 class`, `2 classes`
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}{}", if noun.ends_with('s') { "es" } else { "s" }),
    }
}

/// A name in internal form, as a user would write it.
pub fn dotted(name: impl Display) -> String {
    name.to_string().replace('/', ".")
}

/// Prints a report as JSON, or as text in which tabs make columns.
pub fn print(format: &str, report: &(impl Display + Serialize), as_json: bool) -> io::Result<()> {
    #[derive(Serialize)]
    struct Document<'a, T> {
        format: &'a str,
        version: u32,
        #[serde(flatten)]
        report: T,
    }
    let mut out = io::BufWriter::new(io::stdout().lock());
    if as_json {
        serde_json::to_writer_pretty(&mut out, &Document { format, version: JSON_VERSION, report })?;
        writeln!(out)?;
        return out.flush();
    }
    let mut columns = TabWriter::new(&mut out).minwidth(0).ansi(true);
    write!(columns, "{report}")?;
    columns.flush()?;
    drop(columns);
    out.flush()
}

/// A bar on standard error if that is a terminal. It leaves nothing behind.
pub fn progress(work: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("the template is valid");
    ProgressBar::new(steps as u64).with_style(style).with_message(work).with_finish(ProgressFinish::AndClear)
}
