//! Diagnostic commands. Each tool is run for each of its operations. Further cases go straight through the socket, since
//! a tool takes a while to start.

mod agents;
mod heap;
mod hprof;
mod threads;
mod vm;

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;

use super::*;

/// With its socket open.
fn start(jdk: &'static Jdk, arguments: &str) -> Live<'static> {
    Live::start(jdk, bromo(jdk, "commands").arg("-XX:+StartAttachListener").args(arguments.split(' ')))
}

fn connect(live: &Live) -> UnixStream {
    let socket = UnixStream::connect(format!("/tmp/.java_pid{}", live.pid())).unwrap();
    socket.set_read_timeout(Some(live::time_limit())).unwrap();
    socket
}

fn send(live: &Live, command: &str) -> UnixStream {
    let mut socket = connect(live);
    socket.write_all(["1", "jcmd", command, "", "", ""].join("\0").as_bytes()).unwrap();
    socket
}

#[track_caller]
fn reply(socket: UnixStream, status: &str) -> String {
    let reply = io::read_to_string(socket).unwrap();
    let (actual, text) = reply.split_once('\n').unwrap();
    assert_eq!(actual, status, "{text}");
    text.into()
}

#[track_caller]
fn done(live: &Live, command: &str) -> String {
    reply(send(live, command), "0")
}

#[track_caller]
fn refused(live: &Live, command: &str, cause: &str) {
    has(&reply(send(live, command), "-1"), &[cause]);
}

/// Checks that the parts come in this order.
#[track_caller]
fn has(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { panic!("no `{part}` in its place:\n{text}") };
        rest = after;
    }
}

/// The number that follows the first `label`.
#[track_caller]
fn number_after(text: &str, label: &str) -> f64 {
    let Some((_, rest)) = text.split_once(label) else { panic!("no `{label}`:\n{text}") };
    rest.trim_start().split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap().parse().unwrap()
}

/// The contents of a file that only its owner may read.
#[track_caller]
fn private_file(live: &Live, name: &str) -> Vec<u8> {
    let path = live.folder().join(name);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    fs::read(path).unwrap()
}

fn use_each_tool(jdk: &Jdk) {
    let flags = "-Xmx64m -Djava.rmi.server.hostname=127.0.0.1 Subject an argument";
    let mut live = Live::start(jdk, bromo(jdk, "commands").args(flags.split(' ')));
    vm::jcmd(jdk, &mut live);
    vm::jinfo(&mut live);
    threads::jstack(jdk, &live);
    threads::dump_to_file(jdk, &live);
    heap::jmap(&mut live);
    heap::finalizers(&mut live);
    agents::jvmti(jdk, &mut live);
    agents::management(&mut live);
    assert!(live.end().status.success());
}

/// Side by side, since this starts a dozen tools for each.
#[test]
fn the_tools_work_on_each_jdk() {
    std::thread::scope(|scope| {
        for jdk in jdks() {
            let thread = std::thread::Builder::new().name(format!("JDK {}", jdk.release()));
            thread.spawn_scoped(scope, || use_each_tool(jdk)).unwrap();
        }
    });
}

#[test]
fn the_bean_has_the_commands_and_logging_can_be_switched() {
    on_each_jdk(|jdk| {
        let output = stdout(bromo(jdk, "commands").arg("Bean"));
        let permission = if jdk.release() < 25 { "control" } else { "null" };
        let expected = format!(
            "gcRun 0\nthreadPrint 1\nvmSetFlag 1\ngcHeapDump absent\nmanagementAgentStart absent\n\
             [Thread.print, true] true\n[{permission}]\n[BOOLEAN, true, -1]\n[STRING, false, 0]\n[STRING, false, 1]\n\
             true\ntrue\ntrue\na b\njava.lang.IllegalArgumentException true\n"
        );
        assert!(output.starts_with(&expected), "{output}");
        has(
            &output,
            &["[class,load] Bean$Logged ", "Pause Full", "verbose true true\n", "verbose false false\n"],
        );
        assert!(output.matches("Pause Full").count() == 1 && !output.contains("Unlogged"), "{output}");
    });
}

#[test]
fn the_tools_of_a_home_work() {
    let (jdk, home) = (&jdks()[0], tempfile::tempdir().unwrap());
    stdout(jdk.hosting(bromo_tests::bromo().unwrap()).arg("home").arg(home.path()));
    let program = |name| jdk.hosting(&home.path().join("bin").join(name));
    let mut live = Live::start(jdk, program("java").arg("-cp").arg(classes("commands")).arg("Subject"));
    let pid = live.pid().to_string();
    has(&stdout(program("jcmd").args([&pid, "VM.version"])), &[&live.ask("version")]);
    has(&stdout(program("jmap").args(["-histo", &pid])), &[" 1234 ", "Subject$Kept"]);
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let mut live = start(&jdks()[0], "Subject");
    for (command, cause) in [
        ("GC.nothing", "Unknown diagnostic command `GC.nothing`"),
        ("gc.run", "did you mean GC.run?"),
        ("help Nothing", "`Nothing`"),
        ("GC.run now", "GC.run: unknown argument `now`"),
        ("GC.heap_dump", "<filename> is missing"),
        ("GC.heap_dump -overwite", "`-overwite`"),
        ("GC.heap_dump -gz=10 dump", "from 1 to 9"),
        ("GC.heap_dump 'dump", "not closed"),
        ("GC.heap_dump missing/dump", "No such file or directory"),
        ("GC.heap_dump -overwrite .", "directory"),
        ("Thread.dump_to_file -format=xml dump", "`xml`"),
        ("VM.set_flag Nothing 1", "no flag Nothing"),
        ("VM.set_flag MaxHeapSize 1g", "cannot be changed"),
        ("VM.set_flag HeapDumpOnOutOfMemoryError perhaps", "true or false"),
        ("VM.set_flag HeapDumpGzipLevel -1", "from 0 to 9"),
        ("VM.log", "needs what="),
        ("VM.log output=log what=gc,cg", "no tag `cg`"),
        ("VM.log output=#2", "no output #2"),
        ("VM.log output=missing/log", "cannot write the log missing/log"),
        ("JVMTI.agent_load /missing.so", "/missing.so"),
        ("ManagementAgent.start", "No port specified"),
        ("ManagementAgent.start jmxremote.port=many", "many"),
    ] {
        refused(&live, command, cause);
    }
    assert_eq!(fs::read_dir(live.folder()).unwrap().count(), 0);
    assert_eq!(live.ask("late"), "done");
}

#[test]
fn no_client_keeps_another_waiting() {
    let mut live = start(&jdks()[0], "Subject");
    let mut silent = connect(&live);
    silent.write_all(b"1\0jc").unwrap();
    live.ask("huge");
    let unread = send(&live, "VM.system_properties");
    drop(send(&live, "VM.system_properties"));
    drop(connect(&live));
    agents::make_jar(&live);
    let slow = send(&live, "JVMTI.agent_load agent.jar slow");
    assert_eq!(live.ask("agent"), "agent slow");
    has(&done(&live, "GC.run\nThread.print"), &["\"Attach Listener\"", "at Subject.agentmain"]);
    live.ask("release");
    assert_eq!(reply(slow, "0"), "return code: 0\n");
    assert!(reply(unread, "0").contains(&format!("\nhuge={}\n", "x".repeat(2_000_000))));
    assert!(live.end().status.success());
}

#[test]
fn a_process_with_no_descriptor_left_is_still_served() {
    let mut command = jdks()[0].hosting("sh".as_ref());
    command.args(["-c", "ulimit -n 64; exec \"$@\"", "sh"]).arg(bromo_tests::bromo().unwrap());
    let mut live =
        Live::start(&jdks()[0], command.args(["-Xrs", "-cp"]).arg(classes("commands")).arg("Subject"));
    // The listener then waits for the next tool, and for that the kernel has set a descriptor aside.
    done(&live, "VM.uptime");
    has(&live.ask("descriptors"), &["Too many open files"]);
    for _ in 0..3 {
        has(&done(&live, "Thread.print"), &["at Subject.main("]);
    }
}
