//! `VM.native_memory`.

use super::counters::counted;
use super::*;

const KB_IN_MB: i64 = 1024;

/// The size in KB that follows `name=` for a part, and its change.
fn size(report: &str, part: &str, name: &str) -> (i64, i64) {
    let (_, rest) = report
        .split_once("\nTotal:")
        .filter(|_| part == "Total")
        .or(report.split_once(&format!("  {part} (")))
        .expect(report);
    let (_, rest) = rest.split_once(&format!("{name}=")).expect(report);
    let mut sizes = rest.split([',', ')', '\n']).next().unwrap().split(' ');
    let mut next = || sizes.next().map_or(0, |size| size.trim_end_matches("KB").parse().unwrap());
    (next(), next())
}

fn resident_by_kernel(live: &Live) -> i64 {
    let rollup = fs::read_to_string(format!("/proc/{}/smaps_rollup", live.pid())).unwrap();
    let size = rollup.lines().find_map(|line| line.strip_prefix("Rss:")).unwrap();
    size.trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn the_parts_follow_the_program_and_add_up_to_the_resident_size() {
    let jdk = jdks().last().unwrap();
    let mut live = counted(jdk, "-Xmx512m -XX:NativeMemoryTracking=summary");
    live.ask("transient 100");
    assert_eq!(live.jcmd("VM.native_memory baseline"), "Baseline taken\n");
    for request in [
        "keep 64",
        "direct 32",
        "small 16",
        "untouched 256",
        "transient 100",
        "map 8",
        "threads 50",
        "classes 500",
    ] {
        live.ask(request);
    }
    let report = live.jcmd("VM.native_memory detail.diff");
    let kernel = resident_by_kernel(&live);
    let growth = |part, name| size(&report, part, name).1;
    assert!(growth("Java Heap", "resident") >= 60 * KB_IN_MB, "{report}");
    // A huge page may be resident at either end of the untouched block.
    assert!((48..54).contains(&(growth("Unsafe", "resident") / KB_IN_MB)), "{report}");
    assert!((304..307).contains(&(growth("Unsafe", "committed") / KB_IN_MB)), "{report}");
    assert_eq!(growth("Mapped Files", "resident") / KB_IN_MB, 8, "{report}");
    assert!(
        growth("Thread", "resident") > 50 * 24 && growth("Thread", "committed") > 50 * KB_IN_MB,
        "{report}"
    );
    assert!(report.contains("resident=8192KB +8192KB for Mapped Files /"), "{report}");
    assert!(growth("Class", "resident") > 250, "{report}");

    let parts = report.lines().filter_map(|line| Some(line.strip_prefix('-')?.split_once(" (")?.0.trim()));
    let total = size(&report, "Total", "resident").0;
    assert_eq!(parts.map(|part| size(&report, part, "resident").0).sum::<i64>(), total);
    assert!(total.abs_diff(kernel) < total as u64 / 20, "the kernel says {kernel}: {report}");
    assert!(size(&report, "Other", "resident").0 < total / 20, "{report}");
    for part in ["GC", "References", "Decoded Code", "Code", "Compiler", "C Heap", "JDK Image", "Libraries"] {
        assert!(size(&report, part, "resident").0 > 0, "{part}: {report}");
    }
}

#[test]
fn options_choose_the_form_and_mistakes_are_named() {
    let live = counted(&jdks()[0], "");
    let detail = live.jcmd("VM.native_memory detail scale=MB");
    assert!(detail.contains("MB for JDK Image /") && !detail.contains("KB"), "{detail}");
    for (options, cause) in
        [("summary.diff", "no baseline"), ("scale=feet", "feet"), ("summary baseline", "only one")]
    {
        let outcome = live.run("jcmd", &format!("PID VM.native_memory {options}"));
        assert!(format!("{}{}", outcome.stdout, outcome.stderr).contains(cause), "{outcome}");
    }
}
