//! The command line of `bromo profile`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;

/// Find the hottest methods, and see what the compilers have made of them and why
#[derive(Parser)]
#[command(name = "bromo profile", no_binary_name = true)]
#[command(override_usage = "\
bromo profile [OPTIONS] [JAVA OPTIONS] <CLASS | FILE.java | -jar JAR | -m MODULE> [ARGUMENTS]
       bromo profile [OPTIONS] --pid <PID>")]
#[command(after_help = "\
Options come before the program, and all those of `java` work, such as -cp. The table goes to standard error when the
program ends, also by Ctrl-C, and the exit code is the program's. With --pid it goes to standard output, and the process
runs on. The exit code is 2 if there is no profile.

Examples:
  bromo profile -jar app.jar
  bromo profile --alloc --html profile.html -cp classes com.example.Main
  bromo profile --pid 4242 --duration 30")]
pub struct Arguments {
    /// Profile a running Bromo process of yours
    #[arg(long, value_parser = clap::value_parser!(i32).range(1..))]
    pub pid: Option<i32>,
    /// With --pid: how long, as 30, 1.5s or 2m; 0 is until Ctrl-C, which may also end it sooner [default: 10]
    #[arg(long, value_name = "SECONDS", requires = "pid", value_parser = duration)]
    pub duration: Option<Duration>,
    /// Measure allocated bytes in place of processor time
    #[arg(long)]
    pub alloc: bool,
    /// Also write one self-contained page with a flame graph, which only you can read
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Replace the page if it exists
    #[arg(long, requires = "html")]
    pub force: bool,
    /// List so many methods [default: 10, and none below 1%]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(1..))]
    pub top: Option<u32>,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let with_unit = units.into_iter().find_map(|(name, seconds)| Some((text.strip_suffix(name)?, seconds)));
    let (number, unit) = with_unit.unwrap_or((text, 1.0));
    let seconds = number.parse().ok().and_then(|number: f64| Duration::try_from_secs_f64(number * unit).ok());
    seconds.ok_or("it must be a number of seconds, or a number with ms, s, m or h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_may_have_a_unit() {
        let millis = |text| duration(text).ok().map(|time| time.as_millis());
        assert_eq!(["0", "30", "1.5s", "250ms", "2m"].map(millis), [0, 30_000, 1500, 250, 120_000].map(Some));
        assert_eq!(["", "-1", "s", "NaN", "inf", "3 days"].map(millis), [None; 6]);
    }
}
