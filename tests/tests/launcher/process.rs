//! What the VM does for its process, and how it shares that with native code. The C is in `tests/launcher/native`.

use std::os::unix::process::ExitStatusExt;

use bromo_tests::command;

use super::limits::limited;
use super::*;

fn compile(source: &str, flags: &[&str]) -> PathBuf {
    let (mut cc, output) = (command(Path::new("cc")), BUILT.join(source).with_extension("out"));
    for folder in ["include", "include/linux"] {
        cc.arg("-I").arg(JDK.home().join(folder));
    }
    stdout(cc.arg(root().join("tests/launcher/native").join(source)).args(flags).arg("-o").arg(&output));
    output
}

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| compile("process.c", &["-shared", "-fPIC", "-pthread"]));

fn hosted(what: &str) -> Command {
    bromo(&format!("-Xbatch -cp classes Hosted {} {what}", text(&LIBRARY)))
}

fn numbers(command: &mut Command) -> Vec<u64> {
    stdout(command).lines().map(|line| line.parse().unwrap()).collect()
}

const SUBNORMAL: u64 = (f64::MIN_POSITIVE / 4.0).to_bits();

#[test]
fn the_limit_on_open_files_is_raised_unless_a_flag_forbids_it() {
    assert_eq!(stdout(&mut limited("-Sn 100", "-cp classes Resources files")), "300\n");
    refused(&mut limited("-Sn 100", "-XX:-MaxFDLimit -cp classes Resources files"), &["too many open files"]);
}

#[test]
fn only_memory_that_is_in_use_is_accessible() {
    let megabytes = numbers(&mut bromo("-Xmx8g -cp classes Resources accessible"));
    assert!(megabytes[0] < 128 && megabytes[1] - megabytes[0] < 50 * 4, "{megabytes:?}");
}

#[test]
fn the_default_heap_can_be_filled_under_a_limit() {
    for (limit, megabytes) in [("-v 2097152", 768), ("-d 1048576", 384)] {
        // Each of glibc's arenas takes 64 MB of addresses.
        let mut command = limited(limit, "-XX:MaxRAM=8g -cp classes Resources fill");
        assert_eq!(numbers(command.env("MALLOC_ARENA_MAX", "2")), [megabytes], "{limit}");
    }
}

#[test]
fn a_heap_that_meets_a_limit_names_the_remedy() {
    refused(&mut limited("-v 4000000", "-Xmx20g -cp classes Echo"), &["-Xmx", "ulimit -v"]);
    refused(&mut limited("-d 500000", "-Xmx1g -cp classes Resources fill"), &["-Xmx", "ulimit -d"]);
}

#[test]
fn malloc_adapts_to_large_blocks() {
    let faults = numbers(&mut bromo("-cp classes Resources reads"));
    assert!(faults[0] < 10_000, "{faults:?}");
}

#[test]
fn threads_stop_before_destructors_run() {
    for what in ["return", "exit"] {
        assert_eq!(stdout(&mut hosted(what)), "torn down, with an environment: 0\n", "{what}");
    }
}

#[test]
fn a_forked_child_shares_neither_code_nor_signals() {
    let result = (0..300).fold(1i32, |x, _| x.wrapping_mul(31).wrapping_add(7));
    let printed = stdout(&mut hosted("fork"));
    assert!(printed.starts_with(&format!("{result} {result}, the child's status 0\n")), "{printed}");
}

#[test]
fn a_forked_child_neither_writes_nor_removes_the_counters() {
    assert_eq!(stdout(&mut hosted("counters")), "true\nfalse\ntrue\n");
}

#[test]
fn a_library_cannot_change_arithmetic_as_it_is_loaded() {
    assert_eq!(numbers(&mut hosted("subnormal")), [SUBNORMAL]);
}

#[test]
fn a_thread_attaches_with_a_small_stack_blocked_signals_and_its_own_arithmetic() {
    let expected = format!("caught\nsubnormal {SUBNORMAL}\nstill flushes: 1, blocked again: 1\n");
    assert_eq!(stdout(&mut hosted("attach")), expected);
}

#[test]
fn with_libjsig_a_later_handler_gets_only_its_own_faults() {
    assert_eq!(stdout(hosted("chain").env("LD_PRELOAD", JDK.home().join("lib/libjsig.so"))), "caught\n0\n");
}

#[test]
fn the_handlers_of_a_host_still_run() {
    let library = bromo_tests::bromo().unwrap().with_file_name("libjvm.so");
    let printed = stdout(JDK.hosting(&compile("host.c", &["-w"])).arg(library));
    assert_eq!(printed, "signal 7\nsignal 11\nsignal 13\nsignal 4\n");
}

#[test]
fn tools_attach_although_signals_are_left_alone() {
    assert_eq!(
        stdout(&mut bromo("-Xrs -Djdk.attach.allowAttachSelf -cp classes Resources attach")),
        "true\n"
    );
}

#[test]
fn the_count_of_processors_follows_changes() {
    assert_eq!(numbers(&mut hosted("processors")), [1]);
}

#[test]
fn without_memfd_a_temporary_file_serves() {
    let (bare, folder) = (compile("bare.c", &[]), TempDir::new().unwrap());
    let start = |temporary: &Path| {
        let mut command = JDK.hosting(&bare);
        command.current_dir(&*BUILT).env("TMPDIR", temporary).arg(bromo_tests::bromo().unwrap());
        command.args(["-Xcomp", "-cp", "classes", "Echo"]);
        command
    };
    assert_eq!(stdout(&mut start(folder.path())), "hello []\n");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    refused(&mut start(&folder.path().join("absent")), &["memfd_create", "TMPDIR"]);
}

#[test]
fn a_crash_writes_its_report_and_then_runs_the_commands() {
    let crash = |flags: &[&str]| {
        let (folder, mut command) = (TempDir::new().unwrap(), bromo(""));
        command.current_dir(&folder).args(flags).arg("-cp").arg(BUILT.join("classes")).args(["Crash", "0"]);
        (Outcome::of(&mut command).unwrap(), fs::read_dir(&folder).unwrap().count())
    };
    let (outcome, files) = crash(&[
        "-XX:ErrorFile=%p.log",
        "-XX:OnError=echo 100%%; grep Crash.main %p.log",
        "-XX:OnError=echo last",
    ]);
    assert_eq!((outcome.status.signal(), files), (Some(6), 1), "{outcome}");
    assert!(
        outcome.stdout.starts_with("100%\n\tat Crash.main(") && outcome.stdout.ends_with("\nlast\n"),
        "{outcome}"
    );

    let (outcome, files) = crash(&["-XX:ErrorFile=absent/a.log", "-XX:-CreateCoredumpOnCrash"]);
    assert_eq!((outcome.status.code(), files), (Some(1), 1), "{outcome}");
    assert!(outcome.stderr.contains("/hs_err_pid"), "{outcome}");

    let (outcome, files) = crash(&["-XX:+ErrorFileToStdout"]);
    assert!(files == 0 && outcome.stdout.contains("rip = 0x"), "{outcome}");
}

#[test]
fn a_stack_overflow_in_c_is_reported() {
    let outcome = Outcome::of(&mut hosted("overflow")).unwrap();
    assert!(outcome.stderr.contains("SIGSEGV") && outcome.stderr.contains("at Hosted.recurse"), "{outcome}");
}

#[test]
fn the_constructor_of_a_library_can_collect_or_crash() {
    let library = compile("constructor.c", &["-shared", "-fPIC", "-Wl,-z,now"]);
    let load = || bromo(&format!("-XX:ActiveProcessorCount=2 -cp classes Hosted {} load", text(&library)));
    assert_eq!(stdout(&mut load()), "collected\nanother VM: -5\n");
    let outcome = Outcome::of(load().env("FAULT", "1")).unwrap();
    assert!(outcome.stderr.contains("SIGILL") && outcome.stderr.contains("constructor.out"), "{outcome}");
}

#[test]
fn a_thread_that_is_ending_can_load_classes() {
    assert_eq!(stdout(&mut hosted("ending")), "class Echo\nclass Echo\n");
}

#[test]
fn a_child_can_be_ended_although_the_vm_began_with_signals_blocked() {
    let mut command = JDK.hosting(Path::new("env"));
    command.current_dir(&*BUILT).arg("--block-signal=TERM").arg(bromo_tests::bromo().unwrap());
    assert_eq!(numbers(command.args(["-cp", "classes", "Hosted", text(&LIBRARY), "child"])), [143]);
}

#[test]
fn compressed_images_boot() {
    let folder = TempDir::new().unwrap();
    for level in ["1", "2"] {
        let image = folder.path().join(level);
        stdout(
            JDK.tool("jlink")
                .args(["--add-modules", "java.base", "--compress", level, "--output"])
                .arg(&image),
        );
        let printed = stdout(&mut bromo(&format!("--java-home {} -cp classes Echo", text(&image))));
        assert_eq!(printed, "hello []\n", "{level}");
    }
}
