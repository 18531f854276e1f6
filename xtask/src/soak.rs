//! `cargo xtask soak`: holds the Spring Boot service under `wrk`, on Bromo and then on `java`.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, bail, ensure};
use bromo_tests::{Jdk, Outcome, bromo, command, root};

use crate::apps::{self, App};

const ROUND_SECONDS: u32 = 30;
/// How much the peak of the second half may exceed that of the first.
const TOLERATED_GROWTH: f64 = 1.03;

#[derive(clap::Args)]
pub struct Args {
    /// How long Bromo serves
    #[arg(long, value_name = "N", default_value = "20", value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
    /// How long `java` serves; with 0, it does not
    #[arg(long, value_name = "N", default_value = "4")]
    java_minutes: u32,
}

struct Round {
    requests: f64,
    failed: f64,
    per_second: f64,
    /// The 99th percentile, in milliseconds.
    latency: f64,
    mebibytes: f64,
}

/// Ends the service on every way out.
struct Service(Child);

impl Drop for Service {
    fn drop(&mut self) {
        let _already_ended = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (jdk, apps) = (Jdk::find()?, App::named(&["spring".into()])?);
    let (binary, jar) = (bromo()?, apps[0].built().join("shop.jar"));
    apps::build(&jdk, &apps)?;
    let ours = serve(&jdk, binary, &jar, args.minutes)?;
    let theirs = serve(&jdk, &jdk.home().join("bin/java"), &jar, args.java_minutes)?;

    println!(
        "| | requests | failed | per second | 99th percentile, ms | MiB, first half | MiB, second half |"
    );
    println!("|---|---:|---:|---:|---:|---:|---:|");
    let growth = report("Bromo", &ours);
    if !theirs.is_empty() {
        report("`java`", &theirs);
    }
    ensure!(ours.iter().all(|round| round.failed == 0.0), "requests have failed");
    ensure!(growth <= TOLERATED_GROWTH, "the memory has grown by a factor of {growth:.2}");
    Ok(())
}

fn serve(jdk: &Jdk, binary: &Path, jar: &Path, minutes: u32) -> Result<Vec<Round>> {
    if minutes == 0 {
        return Ok(Vec::new());
    }
    let mut vm = jdk.hosting(binary);
    vm.args(["-Xmx256m", "-Dshop.stays=true", "-jar"]).arg(jar);
    vm.args(["--server.address=127.0.0.1", "--server.port=0", "--logging.threshold.console=off"]);
    let mut service = Service(vm.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    let mut lines =
        BufReader::new(service.0.stdout.take().context("no output")?).lines().map_while(Result::ok);
    let address = lines.find_map(|line| Some(line.strip_prefix("serving ")?.to_owned()));
    let address = address.context("the service did not start")?;
    (0..minutes * 60 / ROUND_SECONDS).map(|_| round(&address, &service.0)).collect()
}

fn round(address: &str, service: &Child) -> Result<Round> {
    let mut wrk = command(Path::new("wrk"));
    wrk.args(["--threads=1", "--connections=16", "--timeout=10s", &format!("--duration={ROUND_SECONDS}s")]);
    wrk.arg("--script").arg(root().join("xtask/src/soak/requests.lua")).arg(address);
    let output = Outcome::of_success(&mut wrk).context("this needs `wrk` (Debian: wrk)")?.stdout;
    let figures = output.lines().last().into_iter().flat_map(str::split_whitespace).map(str::parse);
    let Ok(&[requests, failed, micros, latency]) = figures.collect::<Result<Vec<f64>, _>>().as_deref() else {
        bail!("wrk gave no figures:\n{output}")
    };
    let status = fs::read_to_string(format!("/proc/{}/status", service.id()))?;
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    let mebibytes = resident.context("the service has ended")?.trim().parse::<f64>()? / 1024.0;
    let (per_second, latency) = (requests / micros * 1e6, latency / 1e3);
    eprintln!("{per_second:.0} requests a second, {failed} failed, {latency:.1} ms, {mebibytes:.0} MiB");
    Ok(Round { requests, failed, per_second, latency, mebibytes })
}

/// Speed is the median of the rounds in the second half. Gives the growth of the memory.
fn report(name: &str, rounds: &[Round]) -> f64 {
    let (first, second) = rounds.split_at(rounds.len() / 2);
    let total = |figure: fn(&Round) -> f64| rounds.iter().map(figure).sum::<f64>();
    let median = |figure: fn(&Round) -> f64| {
        let mut values = Vec::from_iter(second.iter().map(figure));
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    let [before, after] =
        [first, second].map(|half| half.iter().map(|round| round.mebibytes).fold(0.0, f64::max));
    println!(
        "| {name} | {} | {} | {:.0} | {:.1} | {before:.0} | {after:.0} |",
        total(|round| round.requests),
        total(|round| round.failed),
        median(|round| round.per_second),
        median(|round| round.latency),
    );
    after / before
}
