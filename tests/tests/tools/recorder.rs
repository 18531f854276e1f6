//! The flight recorder, through its API, its flags and `jcmd`. The JDK's `jfr` reads the files.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, Instant};

use super::*;

#[track_caller]
fn run(command: &mut Command) -> String {
    stdout(command.current_dir(tempfile::tempdir().unwrap().path()))
}

fn newest_jdk() -> &'static Jdk {
    jdks().iter().max_by_key(|jdk| jdk.release()).unwrap()
}

/// For checks that mostly wait for flushes. A failure names its thread, and so its JDK.
fn on_all_jdks_at_once(check: impl Fn(&'static Jdk) + Sync) {
    std::thread::scope(|scope| {
        for jdk in jdks() {
            let thread = std::thread::Builder::new().name(format!("JDK {}", jdk.release()));
            thread.spawn_scoped(scope, || check(jdk)).unwrap();
        }
    });
}

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

/// The customers of the orders in a file, as the JDK's tool prints them.
#[track_caller]
fn customers(jdk: &Jdk, file: &Path) -> Vec<String> {
    let printed = stdout(tool(jdk, "jfr").args(["print", "--events", "shop.Order"]).arg(file));
    let values = printed.lines().filter_map(|line| line.trim().strip_prefix("customer = "));
    values.map(|value| value.trim_matches('"').into()).collect()
}

#[test]
fn a_program_reads_back_its_own_events_and_those_of_the_vm() {
    let flags = ["-Xmx128m", "-Dshop=open", "-XX:FlightRecorderOptions=memorysize=1m,maxchunksize=1m"];
    on_all_jdks_at_once(|jdk| {
        let parts = run(bromo(jdk, "recorder").args(flags).arg("Recorded"));
        assert_eq!(parts, "own\nvm\ntlabs\nsamples\nrotation\nlimits\nstream\nbean\n");
    });
}

#[test]
fn the_events_the_beans_and_the_log_agree_on_pauses_and_cycles() {
    let flags = "-Xmx128m -XX:+ExplicitGCInvokesConcurrent -XX:ConcGCThreads=3 -XX:ParallelGCThreads=2 \
                 -XX:MaxGCPauseMillis=7 -Xlog:gc*:gc.log:none --add-opens=java.rmi/sun.rmi.transport=ALL-UNNAMED Cycles";
    on_all_jdks_at_once(|jdk| {
        assert_eq!(run(bromo(jdk, "recorder").args(flags.split(' '))), "beans\nevents\nlog\n");
    });
}

#[test]
fn virtual_threads_keep_their_events_apart() {
    for jdk in jdks().iter().filter(|jdk| jdk.release() >= 21) {
        assert_eq!(
            run(bromo(jdk, "recorder-21").arg("VirtualEvents")),
            "{VirtualEvents$Step=2000, jdk.JavaMonitorEnter=1, jdk.JavaMonitorWait=1, jdk.VirtualThreadPinned=1, \
             jdk.VirtualThreadStart=201}\n"
        );
    }
}

#[test]
fn an_agent_records_from_its_start_and_changes_instrumented_classes() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = "Premain-Class: Tailor\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n";
    fs::write(folder.path().join("manifest"), manifest).unwrap();
    stdout(tool(newest_jdk(), "jar").args(["-cfm", "agent.jar", "manifest"]).current_dir(&folder));
    on_each_jdk(|jdk| {
        let printed =
            stdout(bromo(jdk, "recorder").args(["-javaagent:agent.jar", "Tailor"]).current_dir(&folder));
        assert_eq!(printed, "[plain 16, fancy 16, frock 77] [1, 2, 3]\n");
    });
}

#[test]
fn samples_show_the_split_of_time_between_two_inlined_methods() {
    // With so many, five points are four standard deviations.
    let printed = run(bromo(newest_jdk(), "recorder").args(["-Xbatch", "Hot", "1400"]));
    let (share, inlined) = printed.trim().split_once(' ').unwrap();
    assert!((65..75).contains(&share.parse().unwrap()), "{printed}");
    assert!(inlined.parse::<u32>().unwrap() > 90, "{printed}");
}

#[test]
fn jcmd_starts_dumps_and_stops_a_recording() {
    on_all_jdks_at_once(|jdk| {
        let mut live = Live::start(jdk, bromo(jdk, "recorder").arg("Shop"));
        let file = live.folder().join("shop.jfr");
        live.ask("too early");
        assert!(live.jcmd("JFR.start name=shop settings=profile").starts_with("Started recording 1."));
        assert_eq!(mode(live.ask("Ada")), 0o700);
        let ordered = Instant::now();

        fs::write(&file, "precious").unwrap();
        let refused = live.run("jcmd", "PID JFR.dump name=shop filename=shop.jfr");
        assert!(!refused.status.success() && refused.to_string().contains("overwrite=true"), "{refused}");
        assert_eq!(fs::read_to_string(&file).unwrap(), "precious");

        let view = if jdk.release() >= 21 { "JFR.view width=200 shop.Order\n" } else { "" };
        if !view.is_empty() {
            // A view leaves out the last second.
            std::thread::sleep(Duration::from_secs(1).saturating_sub(ordered.elapsed()));
        }
        let script = format!(
            "JFR.configure stackdepth=99\nJFR.check\n{view}JFR.stop name=shop filename=shop.jfr overwrite=true\n"
        );
        fs::write(live.folder().join("script"), script).unwrap();
        let printed = live.jcmd("-f script");
        for part in ["Stack depth: 99", "name=shop", "(running)", "Stopped recording \"shop\""] {
            assert!(printed.contains(part), "{part}: {printed}");
        }
        assert_eq!(printed.contains("Ada"), !view.is_empty(), "{printed}");
        assert_eq!((mode(&file), customers(jdk, &file)), (0o600, vec!["Ada".into()]));
        assert_eq!(live.end().stderr, "");
    });
}

#[test]
fn each_flag_starts_a_recording_that_is_dumped_at_exit_and_replaces_nothing() {
    on_each_jdk(|jdk| {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("shop.jfr"), "precious").unwrap();
        let flags = [
            format!("-XX:StartFlightRecording:settings=none,filename={}", path("plain.jfr").display()),
            format!("-XX:StartFlightRecording=filename={}", path("shop.jfr").display()),
        ];
        let mut live = Live::start(jdk, bromo(jdk, "recorder").args(flags).arg("Shop"));
        let repository = live.ask("Ada");
        let outcome = live.end();
        assert!(outcome.status.success() && outcome.stderr.contains("shop.1.jfr"), "{outcome}");
        assert!(!Path::new(&repository).exists());
        assert_eq!(fs::read_to_string(path("shop.jfr")).unwrap(), "precious");
        assert_eq!([mode(path("shop.1.jfr")), mode(path("plain.jfr"))], [0o600; 2]);
        // Recordings can be joined.
        let both = [fs::read(path("shop.1.jfr")).unwrap(), fs::read(path("plain.jfr")).unwrap()].concat();
        fs::write(path("both.jfr"), both).unwrap();
        assert_eq!(customers(jdk, &path("both.jfr")), ["Ada", "Ada"]);
    });
}

#[test]
fn the_finished_chunks_of_a_killed_process_can_be_read() {
    let (jdk, base) = (newest_jdk(), tempfile::tempdir().unwrap());
    let option = format!("-XX:FlightRecorderOptions:repository={}", base.path().display());
    let mut command = bromo(jdk, "recorder");
    let flags = [&option, "-XX:StartFlightRecording", "-XX:-UsePerfData", "Shop"];
    let mut live = Live::start(jdk, command.args(flags));
    live.ask("Ada");
    let repository = PathBuf::from(live.ask("rotate"));
    stdout(Command::new("kill").args(["-KILL", &live.pid().to_string()]));
    assert!(!live.end().status.success() && repository.starts_with(base.path().canonicalize().unwrap()));
    let mut chunks = files_under(&repository, "jfr").unwrap();
    chunks.sort();
    assert_eq!((mode(&chunks[0]), customers(jdk, &chunks[0])), (0o600, vec!["Ada".into(), "rotate".into()]));
    let summary = stdout(tool(jdk, "jfr").arg("summary").arg(&chunks[0]));
    assert!(summary.lines().any(|line| line.split_whitespace().take(2).eq(["shop.Order", "2"])), "{summary}");
}

#[test]
fn bad_options_are_named() {
    let folder = tempfile::tempdir().unwrap();
    symlink("elsewhere", folder.path().join("link.jfr")).unwrap();
    for (flag, cause) in [
        ("-XX:FlightRecorderOptions=stackdepht=9", "no option `stackdepht`"),
        ("-XX:FlightRecorderOptions=memorysize=lots", "memorysize needs a number"),
        ("-XX:StartFlightRecording=settings=absent", "absent"),
        ("-XX:StartFlightRecording=settings=none,filename=link.jfr", "a link to no file"),
    ] {
        let outcome =
            Outcome::of(bromo(newest_jdk(), "recorder").args([flag, "Shop"]).current_dir(&folder)).unwrap();
        assert!(outcome.status.code() == Some(1) && outcome.stderr.contains(cause), "{outcome}");
    }
    assert!(!folder.path().join("elsewhere").exists());
}
