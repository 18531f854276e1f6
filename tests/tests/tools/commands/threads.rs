//! `Thread.*` and `jstack`.

use super::*;

pub fn jstack(jdk: &Jdk, live: &Live) {
    let dump = live.output("jstack", "-l -e PID");
    let held = "Locked ownable synchronizers:\n\t- <0x";
    has(&dump, &["\nFull thread dump", "\"main\" #", "\t- None\n", "\"left \"é\"\" #", "\"right\" #", held]);
    has(&dump, &["ReentrantLock$NonfairSync)\n", "which is held by \"right\"", "Found 1 deadlock."]);
    let right = dump.lines().find(|line| line.starts_with("\"right\" #")).unwrap();
    assert!((3072.0..4096.0).contains(&number_after(right, "allocated=")), "{right}");
    assert!(number_after(right, "elapsed=") <= number_after(&done(live, "VM.uptime"), "") + 0.01, "{right}");
    let id = right.split_once("nid=").unwrap().1.split(' ').next().unwrap();
    let id = if jdk.release() == 17 { u32::from_str_radix(&id[2..], 16) } else { id.parse() }.unwrap();
    assert_eq!(fs::read_to_string(format!("/proc/{}/task/{id}/comm", live.pid())).unwrap(), "right\n");

    let plain = done(live, "Thread.print");
    assert!(plain.contains("Found 1 deadlock.") && !plain.contains("allocated=") && !plain.contains(held));
}

pub fn dump_to_file(jdk: &Jdk, live: &Live) {
    let name = format!("threads {}", live.pid());
    has(&done(live, "Thread.dump_to_file \"threads %p\""), &["Created /", &name]);
    let plain = String::from_utf8(private_file(live, &name)).unwrap();
    assert!(plain.starts_with(&format!("{}\n", live.pid())), "{plain}");
    has(
        &plain,
        &[
            if jdk.release() == 17 { "\"parked\"" } else { "\"\" virtual" },
            "Subject.parkWithLocal(Subject.java:",
        ],
    );
    refused(live, "Thread.dump_to_file -format=json 'threads %p'", "the file exists");
    assert_eq!(private_file(live, &name), plain.as_bytes());

    done(live, "Thread.dump_to_file -format=json -overwrite 'threads %p'");
    let json: serde_json::Value = serde_json::from_slice(&private_file(live, &name)).unwrap();
    assert_eq!(json["threadDump"]["processId"], live.pid().to_string());
    let threads = json["threadDump"]["threadContainers"][0]["threads"].as_array().unwrap();
    let left = threads.iter().find(|thread| thread["name"] == "left \"é\"").unwrap();
    has(&left["stack"].to_string(), &["ReentrantLock.lock(", "Subject.lambda$deadlock$"]);
    has(&done(live, "Thread.dump_to_file -"), &["Subject.parkWithLocal("]);
}

#[test]
fn flags_add_to_what_sigquit_prints() {
    let mut live = start(&jdks()[0], "-XX:+PrintExtendedThreadInfo Subject");
    done(&live, "VM.set_flag PrintConcurrentLocks true\nVM.set_flag PrintClassHistogram true");
    stdout(bromo_tests::command("sh".as_ref()).args(["-c", &format!("kill -QUIT {}", live.pid())]));
    let lines = std::iter::repeat_with(|| live.line() + "\n");
    let printed: String = lines.take_while(|line| !line.starts_with("Total ")).collect();
    has(
        &printed,
        &["allocated=", "Locked ownable synchronizers:\n\t- <0x", "Found 1 deadlock.", " Subject$Kept\n"],
    );
}

/// An agent's transformer could not run on the thread that serves the command.
#[test]
fn a_dump_loads_no_class() {
    let live = start(&jdks()[0], "-Xmx8m -Xlog:class+load:classes Full");
    let loaded = || fs::read_to_string(live.folder().join("classes")).unwrap();
    let before = loaded();
    has(&done(&live, "Thread.print -l"), &["at Full.main("]);
    assert_eq!(&loaded()[before.len()..], "");
}
