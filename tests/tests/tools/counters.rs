//! `jps`, `jstat`, `jconsole`'s connection, and the life of the file of counters.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::*;

const KB_IN_MB: f64 = 1024.0;

pub fn counted(jdk: &'static Jdk, flags: &str) -> Live<'static> {
    Live::start(
        jdk,
        bromo(jdk, "counters").args(flags.split_whitespace()).args(["sample.Counted", "one", "two"]),
    )
}

fn file_of(pid: u32) -> PathBuf {
    let user = stdout(Command::new("id").arg("-un"));
    format!("/tmp/hsperfdata_{}/{pid}", user.trim()).into()
}

/// A line of `jstat`, by its headings.
#[derive(Debug)]
struct Row(BTreeMap<String, String>);

impl Row {
    fn number(&self, heading: &str) -> f64 {
        self.0[heading].parse().unwrap_or_else(|_| panic!("{heading} is no number in {self:?}"))
    }
}

fn rows(text: &str) -> Vec<Row> {
    let mut lines = text.lines().map(|line| line.split_whitespace().map(String::from));
    let headings = lines.next().expect("jstat prints headings");
    lines.map(|cells| Row(headings.clone().zip(cells).collect())).collect()
}

fn jstat(live: &Live, options: &str) -> Row {
    rows(&live.output("jstat", &format!("{options} PID"))).remove(0)
}

fn snapshot(live: &Live) -> Row {
    let text = live.output("jstat", "-J-Djstat.showUnsupported=true -snap PID");
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    Row(pairs.map(|(name, value)| (name.into(), value.trim_matches('"').into())).collect())
}

fn line_of(listing: &str, pid: u32) -> Option<&str> {
    listing.lines().find_map(|line| line.strip_prefix(&format!("{pid} ")))
}

#[test]
fn jps_and_jstat_show_what_the_program_has_done() {
    on_each_jdk(|jdk| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "+UseTLAB").unwrap();
        let flags = format!(
            "-XX:Flags={} -Xmx256m -XX:-ExplicitGCInvokesConcurrent -Dcolour=blå",
            file.path().display()
        );
        let mut live = counted(jdk, &flags);
        let listing = live.output("jps", "-lmvV");
        assert_eq!(line_of(&listing, live.pid()), Some(&*format!("sample.Counted one two {flags} +UseTLAB")));

        let class_size: f64 = live.ask("classes 50").parse().unwrap();
        for request in ["threads 7", "churn 40", "keep 20", "collect 3"] {
            live.ask(request);
        }
        let beans: Vec<f64> = live.ask("beans").split(' ').map(|count| count.parse().unwrap()).collect();
        let all = snapshot(&live);
        let counts = "sun.gc.collector.0.invocations sun.gc.collector.1.invocations java.threads.live \
                      java.threads.daemon java.cls.unloadedClasses java.cls.loadedClasses";
        assert_eq!(Vec::from_iter(counts.split(' ').map(|name| all.number(name))), beans);
        assert!(
            beans[0] > 0.0 && beans[1] == 3.0 && beans[2] - beans[3] == 1.0 && beans[3] >= 7.0,
            "{beans:?}"
        );
        assert!(beans[4] >= 50.0 && all.number("sun.cls.unloadedBytes") >= 50.0 * class_size, "{all:?}");
        assert_eq!([&all.0["sun.gc.cause"], &all.0["sun.gc.lastCause"]], ["No GC", "System.gc()"]);
        assert_eq!(all.0["java.property.java.vm.specification.version"], jdk.release().to_string());
        assert!(all.number("sun.rt.safepoints") >= beans[0] + beans[1], "{all:?}");

        // No collection and no other event tells of this allocation, or of the time.
        for request in ["uptime", "collect 1", "churn 2"] {
            live.ask(request);
        }
        let earliest = live.ask("uptime").parse::<f64>().unwrap() / 1000.0;
        let samples = rows(&live.output("jstat", "-gc -t PID 400ms 2"));
        let latest = live.ask("uptime").parse::<f64>().unwrap() / 1000.0;
        let (time, heap) = (samples[1].number("Timestamp"), &samples[1]);
        assert!(
            earliest + 0.1 < time && time < latest + 0.1,
            "{time} is not between {earliest} and {latest}"
        );
        assert!((2.0..3.0).contains(&(heap.number("EU") / KB_IN_MB)), "{heap:?}");
        assert!((20.0..24.0).contains(&(heap.number("OU") / KB_IN_MB)), "{heap:?}");
        assert_eq!([heap.number("S0U"), heap.number("S1U"), heap.number("FGC")], [0.0, 0.0, 4.0]);
        assert!(heap.number("FGCT") > 0.0 && heap.number("MU") > heap.number("CCSU"), "{heap:?}");
    });
}

/// All JDKs define these options alike.
#[test]
fn every_option_of_jstat_has_its_values() {
    let mut live = counted(
        &jdks()[0],
        "-Xmx256m -XX:MaxGCPauseMillis=30 -XX:MaxMetaspaceSize=100m -XX:CompressedClassSpaceSize=64m",
    );
    live.ask("keep 1");
    live.ask("churn 12");
    let mut all = Row(BTreeMap::new());
    let options = "-gccapacity -gcmetacapacity -gcnew -gcnewcapacity -gcold -gcoldcapacity -gcutil -class";
    for option in options.split(' ') {
        let row = jstat(&live, option);
        let lacking = row.0.iter().filter(|(_, value)| *value == "-");
        assert_eq!(lacking.count(), 0, "{option}: {row:?}");
        all.0.extend(row.0);
    }
    assert_eq!(
        ["OGCMX", "MCMX", "CCSMX", "ECMX"].map(|name| all.number(name) / KB_IN_MB),
        [256.0, 100.0, 64.0, 64.0]
    );
    assert_eq!(all.number("NGC"), ["EC", "S0C", "S1C"].iter().map(|name| all.number(name)).sum::<f64>());
    assert!(all.number("S0U") + all.number("S1U") + all.number("OU") > KB_IN_MB, "{all:?}");
    assert!(all.number("S0U") == 0.0 || all.number("S1U") == 0.0, "{all:?}");
    assert!((all.number("E") - 100.0 * all.number("EU") / all.number("EC")).abs() < 0.1, "{all:?}");
    assert!(all.number("TT") <= all.number("MTT") && all.number("Loaded") > 300.0, "{all:?}");
    let causes = live.output("jstat", "-gccause PID");
    assert!(causes.contains("Allocation Failure") && causes.contains("No GC"), "{causes}");
    live.jcmd("GC.run");
    assert!(live.output("jstat", "-gccause PID").contains("Diagnostic Command"));
    assert_eq!(line_of(&live.output("jcmd", "-l"), live.pid()), Some("sample.Counted one two"));
}

#[test]
fn jstat_counts_the_pauses_of_cycles_apart_and_an_idle_heap_shrinks() {
    let mut live = counted(&jdks()[0], "-Xmx256m -XX:+ExplicitGCInvokesConcurrent");
    for request in ["keep 40", "collect 2", "drop"] {
        live.ask(request);
    }
    let row = jstat(&live, "-gc");
    assert!(row.number("CGC") >= 4.0 && row.number("FGC") == 0.0 && row.number("YGC") > 0.0, "{row:?}");
    assert!((row.number("YGCT") + row.number("CGCT") - row.number("GCT")).abs() < 0.002, "{row:?}");
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(100);
    while live.ask("committed").parse::<u32>().unwrap() > 32 {
        assert!(std::time::Instant::now() < deadline, "the heap has kept its size");
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    assert!(jstat(&live, "-gc").number("OC") < 32.0 * KB_IN_MB);
}

#[test]
fn jstat_names_the_last_compilation() {
    let only_one = "-XX:CompileCommand=quiet -XX:CompileCommand=compileonly,sample.Counted::hot";
    let mut live = counted(&jdks()[0], only_one);
    live.ask("compile");
    let last = live.output("jstat", "-printcompilation PID");
    assert!(last.split_whitespace().skip(4).eq(["1", "4", "1", "sample/Counted", "hot"]), "{last}");
    let totals = jstat(&live, "-compiler");
    assert_eq!(["Compiled", "Failed", "Invalid"].map(|name| totals.number(name)), [1.0, 0.0, 0.0]);
}

/// Other tests find a process, and start its agent, on each JDK.
#[test]
fn jconsole_finds_a_process_and_connects() {
    let jdk = jdks().last().unwrap();
    let live = counted(jdk, "");
    let mut console = jdk.tool("java");
    console.args(["-XX:TieredStopAtLevel=1", "-Dsun.tools.attach.attachTimeout=100000"]);
    console.arg("--add-exports=jdk.management.agent/jdk.internal.agent=ALL-UNNAMED");
    console.arg("-cp").arg(classes("counters")).args(["Console", &live.pid().to_string()]);
    assert_eq!(stdout(&mut console), format!("sample.Counted one two\nnull\ntrue\n{}\n", live.pid()));
}

#[test]
fn the_pools_add_up_for_exporters_and_the_tools_run_on_bromo_too() {
    on_each_jdk(|jdk| {
        let mut live = counted(jdk, "-Xms200m -Xmx200m");
        assert_eq!(live.ask("pools"), "200 200 0");
        live.ask("collect 2");
        let mut jstat = bromo(jdk, "counters");
        jstat.args(["-m", "jdk.jcmd/sun.tools.jstat.Jstat", "-gc", &live.pid().to_string()]);
        assert_eq!(rows(&stdout(&mut jstat))[0].number("FGC"), 2.0);
    });
}

#[test]
fn flags_take_away_the_file_or_all_counters() {
    let check = |jdk, flag, has_file, is_visible| {
        let export = "--add-exports=java.base/jdk.internal.perf=ALL-UNNAMED";
        let refusals = "twice IllegalArgumentException, invalid IllegalArgumentException";
        assert_eq!(
            stdout(bromo(jdk, "counters").args([export, flag, "Own"])),
            format!("file {has_file}\ncounts 42\n{refusals}\nvisible {is_visible}\nsum 82000\n")
        );
    };
    on_each_jdk(|jdk| check(jdk, "-XX:+UsePerfData", true, true));
    check(&jdks()[0], "-XX:+PerfDisableSharedMem", false, true);
    check(&jdks()[0], "-XX:-UsePerfData", false, false);
}

fn signal(name: &str, live: &Live) {
    stdout(Command::new("sh").arg("-c").arg(format!("kill {name} {}", live.pid())));
}

#[test]
fn the_file_is_private_and_goes_with_its_process() {
    for (flags, ending) in [
        ("", ""),
        ("", "exit 3"),
        ("", "halt 3"),
        ("", "throw"),
        ("", "-TERM"),
        ("-Xmx16m -XX:+ExitOnOutOfMemoryError", "keep 100"),
        ("-Xmx16m -XX:+CrashOnOutOfMemoryError -XX:-CreateCoredumpOnCrash", "keep 100"),
    ] {
        let mut live = counted(&jdks()[0], flags);
        let file = file_of(live.pid());
        assert_eq!(fs::metadata(&file).unwrap().mode() & 0o777, 0o600);
        if ending.starts_with('-') {
            signal(ending, &live);
        } else if !ending.is_empty() {
            live.ask(&format!("last {ending}"));
        }
        live.end();
        assert!(!file.exists(), "{flags} {ending}");
    }
    let live = counted(&jdks()[0], "");
    let file = file_of(live.pid());
    signal("-KILL", &live);
    live.end();
    counted(&jdks()[0], "").end();
    assert!(!file.exists());
}

#[test]
fn a_file_that_is_cut_short_does_not_end_the_program() {
    let mut live = counted(&jdks()[0], "");
    let file = file_of(live.pid());
    fs::File::create(&file).unwrap();
    assert_eq!(live.ask("collect 1"), "done");
    assert!(!file.exists());
}

/// Runs a script with a `/tmp` of its own, and with `"$@"` for Bromo. `None` where the system does not allow that.
fn with_own_tmp(mount_options: &str, script: &str) -> Option<Outcome> {
    let unshare = || {
        let mut command = bromo_tests::command(Path::new("unshare"));
        command.args(["--map-root-user", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]);
        command
    };
    let vm = bromo(&jdks()[0], "counters");
    let is_hidden =
        Path::new(vm.get_program()).starts_with("/tmp") || classes("counters").starts_with("/tmp");
    if is_hidden || Outcome::of_success(unshare().arg("true")).is_err() {
        println!("skipped: there can be no other /tmp here");
        return None;
    }
    let mut command = unshare();
    command.args([
        "sh",
        "-c",
        &format!("mount -t tmpfs -o {mount_options} none /tmp || exit\n{script}"),
        "sh",
    ]);
    command.arg(vm.get_program()).args(vm.get_args());
    command.envs(vm.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Some(Outcome::of_success(&mut command).unwrap())
}

#[test]
fn a_read_only_or_full_tmp_is_no_error() {
    for options in ["ro", "size=8k"] {
        let script = r#"echo 'collect 1' | "$@" sample.Counted && find /tmp -type f"#;
        let Some(outcome) = with_own_tmp(options, script) else { return };
        assert_eq!([outcome.stdout, outcome.stderr], ["ready\ndone\n", ""], "{options}");
    }
}

/// Both have the id 1. The second must neither take nor remove the first one's file.
#[test]
fn namespaces_can_share_tmp() {
    let script = r#"
        mkfifo /tmp/in /tmp/out
        unshare --pid --fork "$@" sample.Counted first </tmp/in >/tmp/out &
        exec 3>/tmp/in 4</tmp/out
        read ready <&4
        unshare --pid --fork "$@" sample.Counted second
        grep -ao 'Counted [a-z]*' /tmp/hsperfdata_*/1 | head -1
        exec 3>&-
        wait
        find /tmp -type f"#;
    let Some(outcome) = with_own_tmp("rw", script) else { return };
    assert_eq!([outcome.stdout, outcome.stderr], ["ready\nCounted first\n", ""]);
}

/// It has a `/tmp` of its own, since any VM that starts would visit the folder. A failure is a loop that never ends.
#[test]
fn the_counters_are_sampled_only_while_somebody_reads() {
    let script = r#"
        mkfifo /tmp/in /tmp/out
        "$@" sample.Counted </tmp/in >/tmp/out &
        exec 3>/tmp/in 4</tmp/out
        read ready <&4
        status=$(grep -l Counters /proc/$!/task/*/status)
        wakes() { grep ^voluntary $status; }
        settle() { until before=$(wakes); sleep 0.3; test "$before" = "$(wakes)"; do :; done; }
        settle
        exec 5</tmp/hsperfdata_root/$!
        ls /tmp/hsperfdata_root >/dev/null
        for round in 1 2 3 4 5; do before=$(wakes); while test "$before" = "$(wakes)"; do sleep 0.02; done; done
        echo sampled
        exec 5<&-
        settle
        echo asleep"#;
    let Some(outcome) = with_own_tmp("rw", script) else { return };
    assert_eq!(outcome.stdout, "sampled\nasleep\n");
}
