//! Markdown tables of the figures, and of Bromo's ratios. Lower is better in all.

use anyhow::Result;

use super::{Collector, Run, Series, Shape};
use crate::bench::table::geometric_mean;
use crate::measure::median;

/// The medians of a series that served requests.
struct Served<'a> {
    series: &'a Series,
    gap: f64,
    gap_after_set_up: f64,
    seconds: f64,
    mebibytes: f64,
}

impl Series {
    fn median(&self, figure: impl Fn(&Run) -> Result<f64>) -> Result<f64> {
        Ok(median(self.runs.iter().map(figure).collect::<Result<_>>()?))
    }

    fn served(&self) -> Result<Served<'_>> {
        Ok(Served {
            series: self,
            gap: self.median(|run| run.number("longest gap, ms"))?,
            gap_after_set_up: self.median(|run| run.number("longest gap after set-up, ms"))?,
            seconds: self.median(|run| Ok(run.seconds))?,
            mebibytes: self.median(|run| Ok(run.peak_mebibytes))?,
        })
    }
}

/// `all` is in order of size. A table for which nothing was run is left out.
pub fn tables(all: &[Series]) -> Result<String> {
    let (shrunk, served): (Vec<_>, Vec<_>) = all.iter().partition(|series| series.shape == Shape::Shrink);
    let served: Vec<_> = served.into_iter().map(Series::served).collect::<Result<_>>()?;
    Ok([figures(&served), against_g1(&served), growth(&served), after_dropping(&shrunk)?].concat())
}

fn figures(served: &[Served]) -> String {
    let row = |&Served { series, gap, gap_after_set_up, seconds, mebibytes }: &Served| {
        let (size, shape, title) = (series.size, series.shape, series.collector.title());
        format!(
            "{size} MB | {shape} | {title} | {gap:.1} | {gap_after_set_up:.1} | {seconds:.2} | {mebibytes:.0}"
        )
    };
    table(
        "live data | shape | collector | longest gap, ms | after set-up, ms | time, s | peak memory, MiB",
        "---:|---|---|---:|---:|---:|---:",
        served.iter().map(row).collect(),
    )
}

fn against_g1(served: &[Served]) -> String {
    let mut rows = Vec::new();
    for of_size in served.chunk_by(|left, right| left.series.size == right.series.size) {
        let size = of_size[0].series.size;
        let (mut times, mut memories) = (Vec::new(), Vec::new());
        for bromo in on(Collector::Bromo, of_size) {
            let shape = bromo.series.shape;
            let Some(g1) = on(Collector::G1, of_size).find(|g1| g1.series.shape == shape) else { continue };
            let (time, memory) = (bromo.seconds / g1.seconds, bromo.mebibytes / g1.mebibytes);
            rows.push(format!("{size} MB | {shape} | {:.2} | {time:.2} | {memory:.2}", bromo.gap / g1.gap));
            times.push(time);
            memories.push(memory);
        }
        if times.len() > 1 {
            let [time, memory] = [times, memories].map(|ratios| geometric_mean(ratios.into_iter()));
            rows.push(format!("{size} MB | **geometric mean** | | **{time:.2}** | **{memory:.2}**"));
        }
    }
    table("live data | Bromo over G1 | longest gap | time | peak memory", "---:|---|---:|---:|---:", rows)
}

fn growth(served: &[Served]) -> String {
    let mut rows = Vec::new();
    for &shape in <Shape as clap::ValueEnum>::value_variants() {
        let of_shape: Vec<_> = on(Collector::Bromo, served).filter(|it| it.series.shape == shape).collect();
        if let [smallest, .., largest] = of_shape[..] {
            let (large, small) = (largest.series.size, smallest.series.size);
            rows.push(format!("{shape} | {large} MB over {small} MB | {:.2}", largest.gap / smallest.gap));
        }
    }
    table("shape | live data | Bromo's longest gap", "---|---|---:", rows)
}

fn after_dropping(shrunk: &[&Series]) -> Result<String> {
    let row = |series: &&Series| {
        let resident = series.median(|run| run.number("resident, MiB"))?;
        let busy = series.median(|run| run.number("processor time, ms"))?;
        Ok(format!("{} MB | {} | {resident:.0} | {busy:.0}", series.size, series.collector.title()))
    };
    Ok(table(
        "dropped data | collector | resident after 30 s, MiB | processor time in the last 10 s, ms",
        "---:|---|---:|---:",
        shrunk.iter().map(row).collect::<Result<_>>()?,
    ))
}

fn on<'a>(collector: Collector, served: &'a [Served<'a>]) -> impl Iterator<Item = &'a Served<'a>> {
    served.iter().filter(move |it| it.series.collector == collector)
}

fn table(heading: &str, alignment: &str, rows: Vec<String>) -> String {
    if rows.is_empty() {
        return String::new();
    }
    format!("| {heading} |\n|{alignment}|\n| {} |\n\n", rows.join(" |\n| "))
}
