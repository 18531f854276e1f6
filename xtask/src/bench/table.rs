//! Markdown tables of results. Every ratio is Bromo's figure over its peer's, so lower is better.

use crate::measure::Cost;

/// They set the widths of the columns, so a peer's title should be as long as this one.
const TITLES: [&str; 7] =
    ["Bromo, s", "`java`, s", "time", "CPU time", "Bromo, MiB", "`java`, MiB", "memory"];

pub struct Row {
    pub name: String,
    pub bromo: Cost,
    pub peer: Cost,
}

impl Row {
    pub fn time(&self) -> f64 {
        self.bromo.seconds / self.peer.seconds
    }

    fn cpu_time(&self) -> f64 {
        self.bromo.cpu_seconds / self.peer.cpu_seconds
    }

    pub fn memory(&self) -> f64 {
        self.bromo.mebibytes / self.peer.mebibytes
    }

    pub fn print(&self) {
        let figures = [
            (self.bromo.seconds, 3),
            (self.peer.seconds, 3),
            (self.time(), 2),
            (self.cpu_time(), 2),
            (self.bromo.mebibytes, 0),
            (self.peer.mebibytes, 0),
            (self.memory(), 2),
        ];
        print_line(&self.name, figures.map(|(value, decimals)| format!("{value:.decimals$}")));
    }
}

pub fn print_heading(peer: &str) {
    print_line("program", TITLES.map(|title| title.replace("`java`", peer)));
    print_line("---", TITLES.map(|_| "---:".to_owned()));
}

/// Prints nothing for fewer than two rows.
pub fn print_means(rows: &[Row]) {
    if rows.len() > 1 {
        let mean = |ratio: fn(&Row) -> f64| format!("**{:.2}**", geometric_mean(rows.iter().map(ratio)));
        let gap = String::new;
        let cells = [gap(), gap(), mean(Row::time), mean(Row::cpu_time), gap(), gap(), mean(Row::memory)];
        print_line("**geometric mean**", cells);
    }
}

/// There must be at least one value.
pub fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}

/// Padded, so that the table can be read in a terminal too.
fn print_line(name: &str, cells: [String; TITLES.len()]) {
    let padded = |(cell, title): (&String, &str)| format!(" {cell:>0$} |", title.len().max(8));
    println!("| {name:<18} |{}", cells.iter().zip(TITLES).map(padded).collect::<String>());
}
