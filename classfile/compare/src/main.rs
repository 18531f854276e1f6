//! Times four parsers on the classes under a folder. The README of `bromo-classfile` gives the method.

mod bromo;
mod eager;
mod noak;

use std::error::Error;
use std::time::Duration;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Does the work on one class, and counts what it has seen: members, or instructions.
type Parser = fn(&[u8]) -> Result<usize>;

const NAMES: [&str; 4] = ["bromo-classfile", "noak", "cafebabe", "ristretto_classfile"];
const WORKS: [(&str, &str, [Parser; 4]); 2] = [
    (
        "Headers and members",
        "members",
        [bromo::members, noak::members, eager::cafebabe_members, eager::ristretto_members],
    ),
    (
        "Everything",
        "instructions",
        [bromo::everything, noak::everything, eager::cafebabe_everything, eager::ristretto_everything],
    ),
];

/// The parsers take turns this often, so that all meet the same load on the machine.
const CLASSES_PER_TURN: usize = 500;

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, rounds] = &arguments[..] else { return Err("the arguments are FOLDER ROUNDS".into()) };
    let rounds = rounds.parse()?;
    let mut classes = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "class") {
            classes.push(std::fs::read(path)?);
        }
    }
    for (index, name) in NAMES.iter().enumerate() {
        let mut errors = Vec::new();
        classes.retain(|class| WORKS[1].2[index](class).map_err(|error| errors.push(error)).is_ok());
        if let Some(first) = errors.first() {
            println!("Left out: {} classes that {name} refuses. The first: {first}", errors.len());
        }
    }
    let megabytes = classes.iter().map(Vec::len).sum::<usize>() as f64 / 1e6;
    println!("{} classes, {megabytes:.0} MB", classes.len());

    for (title, unit, parsers) in WORKS {
        let (mut times, mut counts) = ([Duration::ZERO; 4], [0; 4]);
        for batch in classes.chunks(CLASSES_PER_TURN) {
            let mut best = [Duration::MAX; 4];
            for round in 0..rounds {
                for index in (0..4).map(|turn| (turn + round) % 4) {
                    let start = thread_time();
                    let count: usize = batch.iter().map(|class| parsers[index](class)).sum::<Result<_>>()?;
                    best[index] = best[index].min(thread_time() - start);
                    counts[index] += count;
                }
            }
            times.iter_mut().zip(best).for_each(|(total, best)| *total += best);
        }
        assert_eq!(counts, [counts[0]; 4], "the parsers saw different numbers of {unit}");
        println!("\n{title} ({} {unit})", counts[0] / rounds);
        for (name, time) in NAMES.iter().zip(times) {
            let (seconds, ratio) = (time.as_secs_f64(), time.div_duration_f64(times[0]));
            println!("  {name:20} {:7.1} ms {:6.0} MB/s {ratio:6.2}x", seconds * 1e3, megabytes / seconds);
        }
    }
    Ok(())
}

/// Keeps a decoded value from being optimised away.
#[inline(always)]
fn see<T>(value: T) {
    std::hint::black_box(&value);
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
