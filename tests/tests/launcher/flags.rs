//! What flags and variables do to the VM.

use super::*;

fn limit(flags: &str, name: &str) -> u64 {
    stdout(&mut bromo(&format!("{flags} -cp classes Limits {name}"))).trim().parse().unwrap()
}

fn same(line: &str) -> String {
    as_java(|vm| vm.args(line.split(' ')))
}

#[test]
fn variables_come_before_and_after_the_command_line() {
    let printed = as_java(|vm| {
        vm.env("JAVA_TOOL_OPTIONS", "-Dwho=tool -Da='b c'")
            .env("JDK_JAVA_OPTIONS", "--add-exports java.base/jdk.internal.misc=ALL-UNNAMED -cp \"classes\"")
            .env("_JAVA_OPTIONS", " -Dwho=last\r\n")
            .args(["-Dwho=line", "-Dempty", "-mx64m", "-p", "module", "Flags"])
    });
    assert!(printed.ends_with("] last\n"), "{printed}");
}

#[test]
fn a_variable_cannot_choose_the_program() {
    for flags in ["-jar app.jar", "Echo", "-version", "-m greeter"] {
        refused(bromo("-cp classes Echo").env("JDK_JAVA_OPTIONS", flags), &["JDK_JAVA_OPTIONS"]);
    }
    for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
        refused(bromo("-cp classes Echo").env(name, "-Da='b"), &["unmatched quote"]);
    }
}

#[test]
fn the_launcher_sets_the_usual_properties() {
    let show = "Show sun.java.command sun.java.launcher java.class.path empty";
    as_java(|vm| vm.current_dir(BUILT.join("classes")).arg("-Dempty").args(show.split(' ')));
}

#[test]
fn modules_are_listed_and_described() {
    same("-p greeter.jar --limit-modules greeter --list-modules");
    // The class library lists what a module requires in a random order.
    let described = stdout(&mut bromo("-p module --describe-module greeter"));
    let mut lines: Vec<_> = described.lines().skip(1).collect();
    lines.sort_unstable();
    assert_eq!(lines, ["contains app", "requires java.base mandated", "requires java.logging"]);
    same("-p module --validate-modules");
    assert_eq!(same("--dry-run -jar app.jar"), "");
}

#[test]
fn the_version_can_come_before_the_program() {
    let outcome = Outcome::of_success(&mut bromo("-showversion -jar app.jar")).unwrap();
    assert!(outcome.stderr.contains("Bromo") && outcome.stdout == "hello []\n", "{outcome}");
    same("--full-version");
}

#[test]
fn settings_are_shown() {
    let outcome = Outcome::of_success(&mut bromo("-XshowSettings:vm -Xmx64m -Xss2m -version")).unwrap();
    assert!(outcome.stderr.contains("Stack Size: 2.00M\n    Max. Heap Size: 64.00M"), "{outcome}");
    let outcome = Outcome::of_success(&mut bromo("-XshowSettings:properties -version")).unwrap();
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("java.vm.name = Bromo"), "{outcome}");
}

#[test]
fn limits_are_set() {
    assert_eq!(limit("-XX:MaxRAM=1g", "max"), 256);
    assert_eq!(limit("-XX:MaxRAM=1g -XX:MaxRAMPercentage=62.5", "max"), 640);
    assert_eq!(limit("-Xmx31g", "max"), 31 << 10);
    assert_eq!(limit("-Xms300m -Xmx300m", "total"), 300);
    assert_eq!(limit("-XX:ActiveProcessorCount=37", "processors"), 37);
    assert_eq!(limit("-XX:MaxDirectMemorySize=3m", "direct"), 3);
    assert!(limit("-Xint -Xss4m", "depth") > 8 * limit("-Xint -XX:ThreadStackSize=256", "depth"));
    same("-cp classes Limits processors");
}

#[test]
fn running_out_of_memory_can_end_the_process() {
    let run = |flag| Outcome::of(bromo("-Xmx16m").arg(flag).args(["-cp", "classes", "Exhaust"])).unwrap();
    let ended = run("-XX:+ExitOnOutOfMemoryError");
    assert_eq!(ended.stdout, "thrown\nTerminating due to java.lang.OutOfMemoryError: Java heap space\n");
    assert_eq!(ended.status.code(), Some(3));
    assert_eq!(run("-XX:-ExitOnOutOfMemoryError").stdout, "thrown\ncaught\nhook\n");
    let command = "-XX:OnOutOfMemoryError=test %p = $PPID && echo told";
    assert_eq!(run(command).stdout, "thrown\ntold\ncaught\nhook\n");
    let several = ["=echo lost", ":=echo a; exit 1; echo b", "=echo c"]
        .map(|rest| format!("-XX:OnOutOfMemoryError{rest}"));
    let printed = stdout(bromo("-Xmx16m").args(several).args(["-cp", "classes", "Exhaust"]));
    assert_eq!(printed, "thrown\na\nb\nc\ncaught\nhook\n");
}

#[test]
fn tuning_flags_are_accepted_in_silence() {
    let flags = "-server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:MaxMetaspaceSize=384m -XX:TieredStopAtLevel=1 \
                 -XX:-OmitStackTraceInFastThrow -XX:+HeapDumpOnOutOfMemoryError -Xshare:auto -Xmn8m \
                 -XX:-DontCompileHugeMethods -XX:-RestrictContended -XX:G1ConcRefinementThreads=2 -Xmaxf0.6 -noclassgc";
    let outcome = Outcome::of_success(&mut bromo(&format!("{flags} -jar app.jar"))).unwrap();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("hello []\n", ""));
}

#[test]
fn a_typo_is_refused_unless_that_is_turned_off() {
    for typo in ["-XX:+UseG1", "-XX:MaxMetaspace=1g", "-Xshared"] {
        refused(&mut bromo(&format!("{typo} -version")), &[typo]);
        let ignored = format!("{typo} -XX:+IgnoreUnrecognizedVMOptions -jar app.jar");
        assert_eq!(stdout(&mut bromo(&ignored)), "hello []\n");
    }
    refused(&mut bromo("-XX:MaxRAMPercentage=150 -version"), &["0 to 100"]);
    refused(&mut bromo("-XX:MaxGCPauseMillis=0 -version"), &["MaxGCPauseMillis", "1 to"]);
    refused(&mut bromo("-agentlib: -version"), &["needs a library"]);
}

#[test]
fn logs_go_where_they_are_sent() {
    let folder = TempDir::new().unwrap();
    let (gc, classes) = (folder.path().join("gc 日志.log"), folder.path().join("classes.log"));
    let mut command = bromo("");
    command.arg(format!("-Xlog:gc*:file={}:tags,time:filecount=2,filesize=1m", text(&gc)));
    command.arg(format!("-Xlog:class+load:{}:none", text(&classes)));
    assert_eq!(stdout(command.args(["-cp", "classes", "Collect"])), "");
    let [gc, classes] = [gc, classes].map(|path| fs::read_to_string(path).unwrap());
    assert!(gc.starts_with("[2") && gc.contains("][gc] GC(0) Pause Full"), "{gc}");
    assert!(classes.starts_with("java.lang.Object source: ") && classes.contains("\nCollect "), "{classes}");

    assert!(stdout(&mut bromo("-Xlog:gc -cp classes Collect")).contains("s][info][gc] GC(0)"));
    assert_eq!(stdout(&mut bromo("-Xlog:gc -XX:+DisableExplicitGC -cp classes Collect")), "");
    assert!(stdout(&mut bromo("-XX:+PrintGCDetails -cp classes Collect")).contains("GC(0)"));
    assert_eq!(stdout(&mut bromo("-XX:+PrintGCDetails -Xloggc:/dev/null -cp classes Collect")), "");
    refused(&mut bromo("-Xlog:gc:absent/gc.log -version"), &["absent/gc.log"]);
}
