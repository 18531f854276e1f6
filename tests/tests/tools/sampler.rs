//! What sampling does to a process, and the names of compiled code for `perf`. `tests/jvmti` has the walker's tests.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use super::*;

const OPTIMIZING: [&str; 3] =
    ["-Xbatch", "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Spinning::spin"];

fn hexadecimal(text: &str) -> usize {
    usize::from_str_radix(text, 16).unwrap()
}

#[test]
fn the_perf_map_names_code_in_a_mapping_that_perf_takes_for_a_compiler_s() {
    let jdk = &jdks()[0];
    let live = Live::start(jdk, bromo(jdk, "sampler").args(OPTIMIZING).args(["Spinning", "200"]));
    let (path, planted) = (format!("/tmp/perf-{}.map", live.pid()), live.folder().join("planted"));
    fs::write(&planted, "mine").unwrap();
    let _absent = fs::remove_file(&path);
    symlink(&planted, &path).unwrap();
    live.jcmd("Compiler.perfmap");
    let (map, mode) =
        (fs::read_to_string(&path).unwrap(), fs::symlink_metadata(&path).unwrap().permissions().mode());
    fs::remove_file(&path).unwrap();
    assert_eq!(mode & 0o777, 0o600);
    for name in [" stub act\n", " baseline  Spinning::spin\n", " optimised Spinning::spin"] {
        assert!(map.contains(name), "{name} in\n{map}");
    }

    // `perf` looks in the map only for an executable mapping that is anonymous, or has this name.
    let mappings = fs::read_to_string(format!("/proc/{}/maps", live.pid())).unwrap();
    assert!(!mappings.contains(" rwx"), "{mappings}");
    let shared = mappings.lines().filter(|line| line.contains(" r-x") && line.contains(" /dev/zero"));
    let bounds = shared.map(|line| line.split_once(' ').unwrap().0.split_once('-').unwrap());
    let ranges = Vec::from_iter(bounds.map(|(start, end)| hexadecimal(start)..hexadecimal(end)));
    for line in map.lines() {
        let start = hexadecimal(line.split_once(' ').unwrap().0);
        assert!(ranges.iter().any(|range| range.contains(&start)), "{line} in\n{mappings}");
    }

    let refused = live.run("jcmd", "PID Compiler.perfmap planted");
    assert!(!refused.status.success() && refused.to_string().contains("the file exists"), "{refused}");
    assert_eq!(fs::read_to_string(&planted).unwrap(), "mine");
    live.jcmd("Compiler.perfmap -overwrite planted");
    assert!(fs::read_to_string(&planted).unwrap().contains("Spinning::spin"));
}

#[test]
fn perf_names_the_hottest_method() {
    let folder = tempfile::tempdir().unwrap();
    let perf = |arguments: &str| {
        let mut perf = Command::new("perf");
        perf.args(arguments.split(' ')).current_dir(&folder).stdin(Stdio::null());
        perf
    };
    const RECORD: &str = "record --quiet --no-buildid-cache --no-bpf-event --event cpu-clock:u";
    if !perf(RECORD).arg("true").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("note: a test is left out, since perf is not installed or may not record");
    }
    let mut program = bromo(&jdks()[0], "sampler");
    program.args(OPTIMIZING).args(["-XX:+DumpPerfMapAtExit", "Spinning", "40000"]);
    let variables = program.get_envs().filter_map(|(name, value)| Some((name, value?)));
    stdout(perf(RECORD).arg(program.get_program()).args(program.get_args()).envs(variables));
    let report = stdout(&mut perf("report --stdio --quiet --sort dso,symbol"));
    let hottest = report.lines().next().unwrap_or_default();
    assert!(hottest.contains("optimised Spinning::spin"), "{report}");
    let pid = hottest.split_whitespace().skip_while(|&word| word != "tid").nth(1).unwrap();
    fs::remove_file(format!("/tmp/perf-{pid}.map")).unwrap();
}

#[test]
fn only_threads_that_run_are_sampled_and_only_while_someone_asks() {
    let folder = tempfile::tempdir().unwrap();
    let said = stdout(bromo(&jdks()[0], "sampler").arg("Subscribed").current_dir(&folder));
    assert_eq!(said.matches(": true\n").count(), 7, "{said}");
}
