//! `bromo profile --pid`.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::*;

fn serve<'a>(jdk: &'a Jdk, flags: &[&str]) -> Live<'a> {
    Live::start(jdk, bromo(jdk, "profile").arg("-Xbatch").args(flags).args(["Work", "serve"]))
}

/// A client that is sampling, and goes on until it is told to stop.
fn client(pid: u32) -> Child {
    let mut command = profile(&jdks()[0], &format!("--pid {pid} --duration 0"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, format!("bromo profile: sampling process {pid} until Ctrl-C\n"));
    child
}

fn table_of(mut client: Child) -> String {
    let mut table = String::new();
    client.stdout.take().unwrap().read_to_string(&mut table).unwrap();
    assert!(client.wait().unwrap().success(), "{table}");
    table
}

fn is_sampling(pid: u32) -> bool {
    let mut threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    threads
        .any(|thread| fs::read_to_string(thread.path().join("comm")).is_ok_and(|name| name == "Profiler\n"))
}

#[track_caller]
fn await_rest(pid: u32) {
    let start = Instant::now();
    while is_sampling(pid) {
        assert!(start.elapsed() < crate::live::time_limit(), "it is still sampling");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn code_that_was_compiled_before_the_client_came_is_explained() {
    on_each_jdk(|jdk| {
        let live = serve(jdk, &["-XX:CompileCommand=dontinline,Work::handle"]);
        let outcome = run_in(
            jdk,
            live.folder(),
            &format!("--pid {} --alloc --duration 300ms --html p.html", live.pid()),
        );
        assert!(outcome.status.success(), "{outcome}");
        assert_has(&outcome.stdout, &format!("Allocation of Work (process {}): ", live.pid()));
        assert_has(&row(&outcome.stdout, "Work.bytes").2, "inlined 100%");
        let said = super::reasons::said_of(&data_of(&live.folder().join("p.html")), "Work.handle");
        assert_has(&said, "deoptimised: once in Work.handle (Work.java:");
        assert_has(&said, "calls Work$Task.run: receivers Work$Bytes, Work$Longs: ");
        await_rest(live.pid());
        let end = live.end();
        assert!(end.status.success() && end.stdout.is_empty() && end.stderr.is_empty(), "{end}");
    });
}

#[test]
fn a_session_ends_by_ctrl_c_with_its_process_or_when_its_client_is_silent() {
    let live = serve(&jdks()[0], &["-Xrs"]);
    let (first, second) = (client(live.pid()), client(live.pid()));
    interrupt(first.id());
    assert_has(&table_of(first), "Processor time of Work");
    assert!(is_sampling(live.pid()));
    assert!(live.end().status.success());
    assert_has(&table_of(second), "The process has ended.");

    let live = serve(&jdks()[0], &[]);
    assert_eq!(live.jcmd("Profiler.start lease=1"), "1\n");
    await_rest(live.pid());
    let outcome = live.run("jcmd", "PID Profiler.report 1");
    assert_has(&(outcome.stdout + &outcome.stderr), "there is no session 1");
}

#[test]
fn a_process_that_is_not_bromo_gets_no_signal() {
    let jdk = &jdks()[0];
    let refusal = |pid: u32| {
        let outcome = run(jdk, &format!("--pid {pid}"));
        assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(2), ""));
        outcome.stderr
    };
    // A signal would end this one, and make the next print its threads.
    let shell = Live::start(jdk, Command::new("sh").args(["-c", "echo ready; read line; echo alive"]));
    assert_has(&refusal(shell.pid()), "(sh) is not a Bromo process");
    let pid = shell.pid();
    assert_eq!(shell.end().stdout, "alive\n");
    assert_has(&refusal(pid), "there is no process");

    let hotspot =
        Live::start(jdk, jdk.tool("java").arg("-cp").arg(classes("profile")).args(["Work", "serve"]));
    assert_has(&refusal(hotspot.pid()), "(java) is not a Bromo process");
    assert_eq!(hotspot.end().stdout, "");

    let deaf = serve(jdk, &["-Xrs", "-XX:+DisableAttachMechanism"]);
    assert_has(&refusal(deaf.pid()), "cannot be attached to");
    assert!(deaf.end().status.success());
}

#[test]
fn a_process_in_a_container_is_reached_from_outside() {
    let (jdk, binary, classes) = (&jdks()[0], bromo_tests::bromo().unwrap(), classes("profile"));
    let contained = |script: &str| {
        let mut command = jdk.hosting("unshare".as_ref());
        command.args(["--map-root-user", "--pid", "--kill-child", "--mount-proc", "sh", "-c"]);
        command.arg(format!("mount -t tmpfs none /tmp && {script}")).arg(binary).arg(&classes);
        command
    };
    if !Outcome::of(&mut contained(r#"test -x "$0" -a -d "$1" -a -d "$JAVA_HOME""#))
        .is_ok_and(|run| run.status.success())
    {
        // No package can supply the right to do this, so `NO_SKIP` does not ask for it.
        return println!("skipped: `unshare` cannot make a container that sees Bromo");
    }
    let live = Live::start(jdk, &mut contained(r#"exec "$0" -cp "$1" Work serve"#));
    let child = fs::read_to_string(format!("/proc/{0}/task/{0}/children", live.pid())).unwrap();
    let outcome = run(jdk, &format!("--pid {child} --duration 100ms"));
    assert!(outcome.stdout.contains("Processor time of Work"), "{outcome}");
}
