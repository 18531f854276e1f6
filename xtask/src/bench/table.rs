//! The table of results. Every ratio is Bromo's figure over `java`'s, so lower is better.

use super::program::Kind;
use crate::measure::Cost;

pub struct Row {
    pub kind: Kind,
    pub bromo: Cost,
    pub java: Cost,
    /// The cost on `java -Xint`.
    pub xint: Option<Cost>,
}

impl Row {
    fn time(&self) -> Option<f64> {
        Some(self.bromo.seconds / self.java.seconds)
    }

    fn time_over_xint(&self) -> Option<f64> {
        Some(self.bromo.seconds / self.xint?.seconds)
    }

    fn memory(&self) -> Option<f64> {
        Some(self.bromo.mebibytes / self.java.mebibytes)
    }

    pub fn print(&self, name: &str) {
        let cells = [
            cell(Some(self.bromo.seconds), 3),
            cell(Some(self.java.seconds), 3),
            cell(self.time(), 2),
            cell(self.xint.map(|cost| cost.seconds), 3),
            cell(self.time_over_xint(), 2),
            cell(Some(self.bromo.mebibytes), 0),
            cell(Some(self.java.mebibytes), 0),
            cell(self.memory(), 2),
        ];
        print_line(name, cells);
    }
}

pub fn print_heading() {
    let titles = ["bromo s", "java s", "ratio", "-Xint s", "ratio", "bromo MiB", "java MiB", "ratio"];
    print_line("", titles.map(String::from));
}

pub fn print_means(rows: &[Row]) {
    println!("\ngeometric means");
    for (name, kind) in [("workloads", Some(Kind::Workload)), ("all", None)] {
        let group = rows.iter().filter(|row| kind.is_none_or(|kind| row.kind == kind));
        let mean = |ratio: fn(&Row) -> Option<f64>| cell(geometric_mean(group.clone().map(ratio)), 2);
        let gap = String::new;
        let cells = [
            gap(),
            gap(),
            mean(Row::time),
            gap(),
            mean(Row::time_over_xint),
            gap(),
            gap(),
            mean(Row::memory),
        ];
        print_line(name, cells);
    }
}

/// There is no mean of no values, nor when a value is missing.
pub fn geometric_mean(values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let logarithms: Vec<_> = values.map(|value| value.map(f64::ln)).collect::<Option<_>>()?;
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

pub fn cell(value: Option<f64>, decimals: usize) -> String {
    value.map_or_else(|| "-".to_owned(), |value| format!("{value:.decimals$}"))
}

pub fn print_line(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("{name:<14}{}", cells.into_iter().map(|cell| format!("{cell:>10}")).collect::<String>());
}
