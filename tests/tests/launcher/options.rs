//! The table of `-XX:` flags: what is printed, read back, changed and warned of.

use super::*;

fn same(flags: &str, arguments: &str) -> String {
    as_java(|vm| {
        vm.args(flags.split_whitespace()).args(["-cp", "classes", "Options"]).args(arguments.split(' '))
    })
}

#[test]
fn final_flags_have_the_columns_of_java() {
    let flags = "-Xmx64m -Xms64m -XX:+UseG1GC -XX:MaxRAMPercentage=62.5 -XX:OnError=a -XX:OnError=b \
                 -XX:HeapDumpPath=/x -XX:+PrintFlagsFinal -version";
    let names = "flags] MaxHeapSize InitialHeapSize MinHeapSize MaxDirectMemorySize UseG1GC UseSerialGC \
                 MaxRAMPercentage OnError OnOutOfMemoryError HeapDumpPath MaxMetaspaceSize";
    let [ours, theirs] = [bromo(""), JDK.tool("java")].map(|mut vm| {
        let is_chosen = |line: &&str| line.split(' ').any(|word| names.split(' ').any(|name| name == word));
        stdout(vm.args(flags.split(' '))).lines().filter(is_chosen).map(String::from).collect::<Vec<_>>()
    });
    assert_eq!((ours.len(), ours), (13, theirs));
}

#[test]
fn flags_are_printed_in_other_forms() {
    let initial = stdout(&mut bromo("-XX:NewRatio=7 -XX:+PrintFlagsInitial"));
    assert!(initial.lines().any(|line| line.split_whitespace().skip(1).take(3).eq(["NewRatio", "=", "2"])));
    let line = stdout(&mut bromo("-XX:MaxRAM=1g -XX:-Inline -XX:+PrintCommandLineFlags -version"));
    assert!(line.contains(" -XX:MaxHeapSize=268435456 ") && line.contains("-XX:-Inline "), "{line}");
    assert!(!line.contains("NewRatio"), "{line}");
    same("-XX:NewRatio=3 -Xmx32m -XX:+PrintVMOptions", "NewRatio");
    let alone = Outcome::of(&mut bromo("-XX:+PrintFlagsFinal")).unwrap();
    assert!(alone.stdout.contains(" MaxHeapSize ") && alone.stderr.contains("Usage"), "{alone}");
}

#[test]
fn options_read_back_with_their_origins() {
    let folder = folder_with("settings", "# A comment's line\r\n+AlwaysPreTouch # another\r\nNewRatio=5\r\n");
    let flags = "-Xms1g -Xmx1g -Xss2m -XX:+UseG1GC -XX:G1HeapRegionSize=4m -XX:MinRAMPercentage=12.5 -XX:OnError=a \
                 -XX:OnError=b -XX:NewRatio=0x3 -cp classes Options MaxHeapSize InitialHeapSize ThreadStackSize UseG1GC \
                 UseSerialGC G1HeapRegionSize MinRAMPercentage OnError OnOutOfMemoryError NewRatio SurvivorRatio \
                 AlwaysPreTouch MaxMetaspaceSize ObjectAlignmentInBytes Absent";
    as_java(|vm| {
        vm.env("JAVA_TOOL_OPTIONS", "-XX:SurvivorRatio=4")
            .arg(format!("-XX:Flags={}/settings", text(folder.path())))
            .args(flags.split(' '))
    });
    same("-XX:MaxRAM=1g", "MaxHeapSize");
}

#[test]
fn manageable_options_change_while_running() {
    let changes = "null ShowCodeDetailsInExceptionMessages=false null HeapDumpPath=日志 HeapDumpGzipLevel=10 \
                   G1PeriodicGCSystemLoadThreshold=0.5 MaxHeapFreeRatio=80 MaxHeapSize=1";
    assert!(same("", changes).contains("explained false"));
    let writable = stdout(&mut bromo("-cp classes Options writable"));
    assert!(writable.contains("\nHeapDumpPath\n") && !writable.contains("\nMaxHeapSize\n"), "{writable}");

    let folder = TempDir::new().unwrap();
    let mut command =
        bromo("-Xmx16m -cp classes Options HeapDumpOnOutOfMemoryError=true HeapDumpGzipLevel=1");
    stdout(command.arg(format!("HeapDumpPath={}", text(folder.path()))).arg("exhaust"));
    let dump = files_under(folder.path(), "gz").unwrap().remove(0);
    let unpacked = Command::new("gzip").arg("-dc").arg(dump).output().unwrap();
    assert!(unpacked.status.success() && unpacked.stdout.starts_with(b"JAVA PROFILE"));
}

#[test]
fn stack_traces_and_messages_are_bounded() {
    assert_eq!(same("-XX:MaxJavaStackTraceDepth=7", "depth"), "7\n");
    assert_eq!(same("-XX:MaxJavaStackTraceDepth=0", "depth"), "2002\n");
    assert_eq!(same("-XX:-StackTraceInThrowable", "depth"), "0\n");
    assert_eq!(same("-XX:-ShowCodeDetailsInExceptionMessages", "null"), "explained false\n");
}

#[test]
fn what_is_lacking_is_told_in_one_line_and_does_not_read_back() {
    let run = |flags: &str| {
        let line = format!("{flags} -cp classes Options UseCompressedOops ObjectAlignmentInBytes");
        let outcome = Outcome::of_success(&mut bromo(&line)).unwrap();
        assert_eq!(
            outcome.stdout,
            "UseCompressedOops true DEFAULT false\nObjectAlignmentInBytes 8 DEFAULT false\n"
        );
        outcome.stderr
    };
    let flags = "-XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16 -Xcheck:jni -XX:+PerfDataSaveToFile \
                 -Xlog:safepoint";
    let warnings = run(flags);
    let causes = ["UseCompressedOops", "ObjectAlignmentInBytes=16", "JNI", "PerfDataSaveToFile", "safepoint"];
    assert_eq!(warnings.lines().count(), causes.len(), "{warnings}");
    assert!(warnings.lines().zip(causes).all(|(line, cause)| line.contains(cause)), "{warnings}");
    assert_eq!(run(&format!("{flags} -XX:-PrintWarnings")), "");
    assert_eq!(run("-XX:+UseEpsilonGC -XX:-UseEpsilonGC -XX:ObjectAlignmentInBytes=8 -XX:-UsePerfData"), "");
}

#[test]
fn a_value_of_the_wrong_type_is_refused_even_where_it_has_no_effect() {
    for flag in
        ["-XX:NewRatio=two", "-XX:MaxGCPauseMillis=-1", "-XX:CompileThresholdScaling=nan", "-Xmn", "-Xmaxf2"]
    {
        refused(&mut bromo(&format!("{flag} -version")), &[flag, "needs"]);
    }
}

#[test]
fn boot_classes_are_verified_on_request() {
    // The constructor loses its call of that of `Object`.
    let mut class = echo_class();
    let call = class.windows(5).position(|code| matches!(code, [0x2a, 0xb7, _, _, 0xb1])).unwrap();
    class[call..call + 4].fill(0);
    let folder = folder_with("Echo.class", class);
    let appended = format!("-Xbootclasspath/a:{} Echo", text(folder.path()));
    assert_eq!(stdout(&mut bromo(&format!("-Xverify:remote {appended}"))), "hello []\n");
    for flag in ["-Xverify:all", "-XX:+BytecodeVerificationLocal"] {
        refused(&mut bromo(&format!("{flag} {appended}")), &["VerifyError"]);
    }
    same("-Xverify:all", "MaxJavaStackTraceDepth");
}

#[test]
fn options_in_an_image_come_first() {
    let folder = TempDir::new().unwrap();
    let image = folder.path().join("image");
    let options = "--add-options=-Dwho='the image' --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED \
                   -Xmx100m -XX:NewRatio=5 -XX:SurvivorRatio=5";
    stdout(JDK.tool("jlink").args(["--add-modules", "jdk.management", options, "--output"]).arg(&image));
    for line in ["Flags", "-Dwho=line Flags", "Options MaxHeapSize NewRatio SurvivorRatio"] {
        let [ours, theirs] =
            [bromo(&format!("--java-home {}", text(&image))), Command::new(image.join("bin/java"))].map(
                |mut vm| {
                    vm.current_dir(&*BUILT).env("JAVA_TOOL_OPTIONS", "-XX:SurvivorRatio=4");
                    stdout(vm.args(["-cp", "classes"]).args(line.split(' ')))
                },
            );
        assert_eq!(ours, theirs);
    }
}

/// From the start scripts of Kafka, Cassandra, OpenSearch, Elasticsearch, Spark, Flink, Neo4j, Hazelcast and Gradle.
#[test]
fn the_tuning_of_servers_is_accepted_in_silence() {
    let folder = TempDir::new().unwrap();
    let flags = "-XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35 -XX:MaxInlineLevel=15 \
        -XX:+ExplicitGCInvokesConcurrent -XX:MetaspaceSize=96m -XX:MinMetaspaceFreeRatio=50 -XX:G1HeapRegionSize=16M \
        -XX:+UseThreadPriorities -XX:StringTableSize=1000003 -XX:+AlwaysPreTouch -XX:-UseBiasedLocking -XX:+UseTLAB \
        -XX:+ResizeTLAB -XX:+UseNUMA -XX:+PerfDisableSharedMem -XX:+ParallelRefProcEnabled -XX:MaxTenuringThreshold=1 \
        -XX:G1RSetUpdatingPauseTimePercent=5 -XX:+UnlockExperimentalVMOptions -XX:G1NewSizePercent=50 \
        -XX:+UseCondCardMark -XX:-RestrictContended -XX:G1ReservePercent=25 -XX:-OmitStackTraceInFastThrow \
        -XX:+ShowCodeDetailsInExceptionMessages -XX:+UnlockDiagnosticVMOptions -XX:G1NumCollectionsKeepPinned=10000000 \
        -XX:ReplayDataFile=logs/replay_pid%p.log -XX:+TrustFinalNonStaticFields -XX:+DebugNonSafepoints \
        -XX:FlightRecorderOptions=stackdepth=256 -XX:GCLockerRetryAllocationCount=100 -XX:-UseDynamicNumberOfGCThreads \
        -Xlog:disable -Xlog:all=warning:stderr:utctime,level,tags -Xlog:async:stall -Xlog:jni+resolve=off \
        -Xlog:gc*,gc+age=trace,safepoint,continuations:file=gc-%hn.log:utctime,pid,tags:filecount=32,filesize=64m,foldmultilines=true";
    let outcome =
        Outcome::of_success(bromo(flags).current_dir(&folder).arg("-jar").arg(BUILT.join("app.jar")))
            .unwrap();
    assert_eq!((&*outcome.stdout, &*outcome.stderr), ("hello []\n", ""));
    assert!(!text(&files_under(folder.path(), "log").unwrap()[0]).contains('%'));
    assert!(stdout(&mut bromo("-Xlog:help")).contains("safepoint"));
}

#[test]
fn a_known_flag_in_the_wrong_form_is_never_ignored() {
    for (flag, cause) in
        [("ExitOnOutOfMemoryError", "+ or -"), ("UseG1GC=true", "+ or -"), ("+MaxHeapSize", "=VALUE")]
    {
        refused(&mut bromo(&format!("-XX:+IgnoreUnrecognizedVMOptions -XX:{flag} -version")), &[cause]);
    }
    refused(&mut bromo("-Xlog:gc:fiel=a.log -version"), &["fiel", "output"]);
}

#[test]
fn flags_for_one_thing_have_a_rank_whatever_their_order() {
    let run = |flags: &str, what| {
        Outcome::of(&mut bromo(&format!("{flags} -cp classes Resources {what}"))).unwrap()
    };
    let (exit, crash) = ("-Xmx16m -XX:+ExitOnOutOfMemoryError", "-XX:+CrashOnOutOfMemoryError");
    assert!(run(&format!("{crash} {exit}"), "huge").stdout.starts_with("Aborting"));
    assert_eq!(run(&format!("{exit} {crash} -XX:-CrashOnOutOfMemoryError"), "huge").status.code(), Some(3));
    let direct = run("-XX:MaxDirectMemorySize=8m -Dsun.nio.MaxDirectMemorySize=1000000000", "direct");
    assert!(direct.stderr.contains("OutOfMemoryError"), "{direct}");
    let printed = stdout(&mut bromo(
        "-XX:MaxRAM=1g -XX:MaxRAMPercentage=75 -XX:MaxRAMFraction=4 -cp classes Options MaxHeapSize",
    ));
    assert!(printed.starts_with("MaxHeapSize 805306368 "), "{printed}");
    assert!(
        stdout(&mut bromo("-XX:TieredStopAtLevel=0 -XX:TieredStopAtLevel=4 --version"))
            .contains("mixed mode")
    );
}

#[test]
fn the_heap_tells_its_initial_size() {
    assert_eq!(as_java(|vm| vm.args(["-Xms64m", "-cp", "classes", "Resources", "initial"])), "67108864\n");
}

#[test]
fn a_warning_that_cannot_be_written_does_no_harm() {
    let flags = "-Xmx32g -XX:+PerfDataSaveToFile --illegal-access=permit -cp classes Echo 2>/dev/full";
    assert_eq!(stdout(limits::limited("-c 0", flags).env("JAVA_TOOL_OPTIONS", "-Dx")), "hello []\n");
}
