//! Runs cases in another process, since a miscompilation may crash or hang, and a runtime never frees their classes.

use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, process, thread};

use crate::compare;

const VARIABLE: &str = "RANDOM_WORKER";
const PASSED: &str = "passed:";
const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Outcome {
    /// For each case that has passed, what [`compare::check`] gave.
    pub passed: Vec<[bool; 2]>,
    /// What was said of the next one.
    pub failure: Option<String>,
}

pub fn is_this_process() -> bool {
    env::var_os(VARIABLE).is_some()
}

/// Starts the calling test again, which must [`serve`].
pub fn run(test: &str, scripts: &[Vec<u8>]) -> Outcome {
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", test, "--nocapture"])
        .env(VARIABLE, "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    for script in scripts {
        input.write_all(&script.len().to_le_bytes()).and_then(|()| input.write_all(script)).unwrap();
    }
    drop(input);
    let output = child.wait_with_output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    let errors = String::from_utf8_lossy(&output.stderr);
    let reports = said.lines().filter_map(|line| Some(line.split_once(PASSED)?.1));
    let passed: Vec<_> = reports.map(|report| [report.contains("[true"), report.contains("true]")]).collect();
    let failure = (passed.len() < scripts.len()).then(|| format!("{}\n{errors}", output.status));
    Outcome { passed, failure }
}

pub fn serve() {
    // A panic on any thread fails the case.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::exit(1);
    }));
    let (progress, watched) = mpsc::channel();
    thread::spawn(move || {
        loop {
            match watched.recv_timeout(TIMEOUT) {
                Ok(()) => {}
                Err(RecvTimeoutError::Timeout) => panic!("the case has not ended in {TIMEOUT:?}"),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    });
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input).unwrap();
    let mut rest = &input[..];
    while let Some((length, tail)) = rest.split_first_chunk() {
        let script;
        (script, rest) = tail.split_at(usize::from_le_bytes(*length));
        println!("{PASSED} {:?}", compare::check(script));
        progress.send(()).unwrap();
    }
}
