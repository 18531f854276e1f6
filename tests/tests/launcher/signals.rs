//! Signals from another process.

use super::*;

fn signalled(signals: &str) -> Outcome {
    // A process that is started in the background inherits SIGINT as ignored.
    let mut command = JDK.hosting(Path::new("env"));
    command.current_dir(&*BUILT).arg("--default-signal=INT,HUP").arg(bromo_tests::bromo().unwrap());
    Outcome::of(command.args(["-cp", "classes", "Signalled"]).args(signals.split(' '))).unwrap()
}

#[test]
fn those_that_end_the_process_run_the_hooks() {
    for (signal, code) in [("HUP", 129), ("INT", 130), ("TERM", 143)] {
        let outcome = signalled(signal);
        assert_eq!((outcome.status.code(), outcome.stdout.as_str()), (Some(code), "hook\n"), "{outcome}");
    }
}

#[test]
fn sigquit_prints_the_threads_and_the_program_goes_on() {
    let outcome = signalled("QUIT TERM");
    assert_eq!(outcome.status.code(), Some(143), "{outcome}");
    let mut rest = outcome.stdout.as_str();
    for part in [
        "Full thread dump",
        "\"main\" #1 ",
        "prio=5",
        "\"blocked\" #",
        "java.lang.Thread.State: BLOCKED (on object monitor)\n\tat Signalled.lambda$main$1(Signalled.java:14)",
        "\t- waiting to lock <0x",
        "(a java.lang.Class for Signalled)",
        "\"parked\" #",
        "\t- parking to wait for  <0x",
        "(Signalled.java:19)\n\t- locked <0x",
        "Found one Java-level deadlock:",
        "which is held by \"parked\"",
        "Found 1 deadlock.",
        "hook",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no `{part}`\n{outcome}")).1;
    }
}

#[test]
fn a_fault_is_reported_with_the_java_stack_in_every_tier() {
    for writes in [0, 1000, 100_000] {
        let outcome = Outcome::of(&mut bromo(&format!("-Xbatch -cp classes Crash {writes}"))).unwrap();
        assert!(!outcome.status.success(), "{outcome}");
        for wanted in [
            "fatal error: SIGSEGV at address 0x8",
            "Java stack of thread \"main\"",
            "at Crash.main(Crash.java:",
        ] {
            assert!(outcome.stderr.contains(wanted), "{outcome}");
        }
    }
}

#[test]
fn a_bus_error_outside_an_access_of_unsafe_is_a_crash() {
    let outcome = Outcome::of(&mut bromo("-cp classes BadFree")).unwrap();
    assert!(!outcome.status.success(), "{outcome}");
    for wanted in ["fatal error: SIGBUS at address", "at BadFree.main(BadFree.java:"] {
        assert!(outcome.stderr.contains(wanted), "{outcome}");
    }
}
