//! `help`, `VM.*`, `Compiler.codecache` and `jinfo`.

use super::*;

pub fn jcmd(jdk: &Jdk, live: &mut Live) {
    let script = "# A comment\nVM.version\n\n  VM.command_line\nhelp\nVM.uptime\nstop\nVM.flags\n";
    fs::write(live.folder().join("script"), script).unwrap();
    let before: f64 = live.ask("uptime").parse().unwrap();
    let output = live.jcmd("-f script");
    let after: f64 = live.ask("uptime").parse().unwrap();
    let version = format!("{}\nJDK {}", live.ask("version"), jdk.release());
    let class_path = format!("java_class_path (initial): {}\n", classes("commands").display());
    let flags = "jvm_args: -Xmx64m -Djava.rmi.server.hostname=127.0.0.1 \n";
    has(
        &output,
        &[&version, flags, "java_command: Subject an argument\n", &class_path, "\nGC.run\n", "\nhelp\n\n"],
    );
    let uptime: f64 = output.lines().last().unwrap().strip_suffix(" s").unwrap().parse().unwrap();
    assert!((before - 1.0..after + 2.0).contains(&(uptime * 1e3)), "{before} {uptime} {after}");

    let outcome = live.run("jcmd", "PID Nothing");
    assert_eq!(outcome.status.code(), Some(1), "{outcome}");
    has(&outcome.stderr, &["Unknown diagnostic command `Nothing`"]);
    let other = jdks().iter().cycle().skip_while(|it| it.release() != jdk.release()).nth(1).unwrap();
    has(&stdout(tool(other, "jcmd").arg(live.pid().to_string()).arg("VM.version")), &[&version]);

    for name in done(live, "help").lines().skip(1).take_while(|line| !line.is_empty()) {
        assert!(done(live, &format!("help {name}")).starts_with(&format!("{name}\n")));
    }
    has(
        &done(live, "GC.heap_dump -h"),
        &["Impact: High", "Syntax : GC.heap_dump [options] <filename>\n", "\t-gz : "],
    );
    let cache = done(live, "Compiler.codecache");
    let [size, used, free, methods] =
        ["size=", "used=", "free=", "nmethods="].map(|it| number_after(&cache, it));
    assert!(used > 0.0 && methods > 0.0 && (size - used - free).abs() <= 1.0, "{cache}");
    assert_eq!(
        size * 1024.0,
        number_after(&done(live, "VM.flags -all"), " ReservedCodeCacheSize                    =")
    );
}

pub fn jinfo(live: &mut Live) {
    assert_eq!(live.ask("null"), "true");
    live.output("jinfo", "-flag -ShowCodeDetailsInExceptionMessages PID");
    assert_eq!(live.ask("null"), "false");
    live.output("jinfo", "-flag HeapDumpPath=a=b PID");
    assert_eq!(live.output("jinfo", "-flag HeapDumpPath PID"), "-XX:HeapDumpPath=a=b\n");
    // With no option it does what `-sysprops` and `-flags` do.
    let flags =
        ["-XX:HeapDumpPath=a=b ", "-XX:MaxHeapSize=67108864 ", "-XX:-ShowCodeDetailsInExceptionMessages "];
    has(&live.output("jinfo", "PID"), &[&["\nset.later=a\\=\\u00E9\n", "VM Flags:\n"][..], &flags].concat());
    done(live, "VM.set_flag ShowCodeDetailsInExceptionMessages true");
    assert_eq!(live.ask("null"), "true");
    has(
        &done(live, "VM.flags -all"),
        &["[Global flags]\n", " HeapDumpPath ", "= a=b ", "{manageable} {attach}\n"],
    );
}

#[test]
fn logging_changes_while_a_program_runs() {
    let mut live = start(&jdks()[0], "Subject");
    let name = format!("a {}.log", live.pid());
    let path = live.folder().join(&name);
    let read = |suffix| fs::read_to_string(format!("{}{suffix}", path.display())).unwrap();
    done(
        &live,
        "GC.run\nVM.log output='a %p.log' what=gc,class+load decorators=tags output_options=filecount=2",
    );
    let listed = " #2: file=a %p.log all=off,class+load=info,gc=info tags foldmultilines=false,filecount=2,";
    has(&done(&live, "VM.log list"), &[" #0: stdout all=off uptime,level,tags", listed]);
    live.ask("late");
    done(
        &live,
        "GC.run\nVM.log rotate\nVM.log output=#2 what=class+load=off\nVM.log output=#2 decorators=level",
    );
    live.ask("later");
    done(&live, "GC.run");
    refused(&live, "VM.log output=#2 what=gc=off,cg", "`cg`");
    refused(&live, "VM.log output=#2 output_options=filecount=3", "keeps its filecount");
    done(&live, "GC.run\nVM.log disable\nGC.run");
    has(&read(".0"), &["[class,load] Subject$Late source: ", "[gc] GC("]);
    assert_eq!(read(".0").matches("Pause Full").count(), 1);
    assert!(read("").lines().all(|line| line.starts_with("[info] GC(")), "{}", read(""));
    assert_eq!(read("").matches("Pause Full").count(), 2);
    assert!(!done(&live, "VM.log list").contains("#2"));

    has(&done(&live, "VM.log what=safepoint"), &["Warning: nothing is logged under safepoint"]);
    done(&live, "VM.log what=gc\nGC.run");
    has(&live.end().stdout, &["[info][gc] GC(", "Pause Full"]);
}

#[test]
fn a_log_of_the_command_line_can_be_changed() {
    let live = start(&jdks()[0], "-Xint -Xlog:gc:first.log:none Subject");
    done(
        &live,
        "GC.run\nVM.log output=first.log what=all=off\nVM.log output=second.log what=gc\nGC.run\nGC.run",
    );
    let count = |name| fs::read_to_string(live.folder().join(name)).unwrap().matches("Pause Full").count();
    assert_eq!((count("first.log"), count("second.log")), (1, 2));
    has(&done(&live, "Compiler.codecache"), &["used=0Kb", "nmethods=0", "compilation: disabled"]);
}

#[test]
fn the_flags_of_a_file_are_listed_apart() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "+DisableExplicitGC").unwrap();
    let live = start(&jdks()[0], &format!("-XX:Flags={} Subject", file.path().display()));
    has(
        &done(&live, "VM.command_line"),
        &["\njvm_flags: +DisableExplicitGC \njvm_args: -XX:+StartAttachListener "],
    );
}
