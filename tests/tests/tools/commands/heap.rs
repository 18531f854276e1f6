//! `GC.*` and `jmap`.

use std::thread;
use std::time::{Duration, Instant};

use super::hprof::Dump;
use super::*;

/// The numbers in each line that ends with `name`.
fn rows(table: &str, name: &str) -> Vec<Vec<usize>> {
    let lines = table.lines().filter(|line| line.ends_with(name));
    lines.map(|line| line.split_whitespace().filter_map(|word| word.parse().ok()).collect()).collect()
}

pub fn jmap(live: &mut Live) {
    live.ask("garbage");
    let all = live.output("jmap", "-histo PID");
    assert_eq!(rows(&all, " Subject$Kept"), [[1234, 1234 * 24]], "{all}");
    assert_eq!(rows(&all, " Subject$Dropped")[0][0], 500);
    let (table, total) = all.trim_end().rsplit_once('\n').unwrap();
    let sums = [0, 1].map(|column| rows(table, "").iter().skip(2).map(|row| row[column]).sum::<usize>());
    assert_eq!(rows(total, ""), [sums]);
    has(
        &all,
        &[" num     #instances         #bytes  class name (module)\n", "---\n   1: ", "  [B (java.base@"],
    );

    let created = live.output("jmap", "-dump:format=b,file=100%p.hprof PID");
    let file = private_file(live, "100%p.hprof");
    has(&created, &[&format!("Heap dump file created [{} bytes in ", file.len())]);
    let counts = |dump: Dump| {
        // A false root would hide what keeps a virtual thread alive.
        assert!(dump.count_globals("java/lang/Thread") > 0);
        assert_eq!(dump.count_globals("java/lang/VirtualThread"), 0);
        [dump.count("Subject$Kept"), dump.count("Subject$Dropped"), dump.count_locals("Subject$OnStack")]
    };
    assert_eq!(counts(Dump::read(&file)), [1234, 500, 1]);

    live.output("jmap", "-histo:live,file=live PID");
    let reachable = String::from_utf8(private_file(live, "live")).unwrap();
    assert!(reachable.contains(" Subject$Kept\n") && !reachable.contains("Dropped"), "{reachable}");
    refused(live, "GC.heap_dump live", "the file exists");
    assert_eq!(private_file(live, "live"), reachable.as_bytes());
    live.ask("garbage");
    done(live, "GC.heap_dump -overwrite live");
    assert_eq!(counts(Dump::read(&private_file(live, "live"))), [1234, 0, 1]);

    let loaders = live.output("jmap", "-clstats PID");
    let own = &rows(&loaders, " Subject$Loader")[0];
    assert!(own[0] == 1 && (100..10_000).contains(&own[1]), "{loaders}");
    let words = |name| loaders.lines().find(|line| line.ends_with(name)).unwrap().split_whitespace();
    assert_eq!(words("Subject$Loader").nth(1), words("$AppClassLoader").next(), "{loaders}");
    assert!(rows(&loaders, "<boot class loader>")[0][0] > 400, "{loaders}");
}

pub fn finalizers(live: &mut Live) {
    has(&done(live, "GC.finalizer_info"), &["No instances waiting for finalization"]);
    live.ask("finalizable");
    let start = Instant::now();
    while rows(&done(live, "GC.run\nGC.finalizer_info"), " Subject$Finalizable") != [[7]] {
        assert!(start.elapsed() < live::time_limit());
        thread::sleep(Duration::from_millis(10));
    }
    has(
        &live.output("jmap", "-finalizerinfo PID"),
        &["#instances  class name\n", " 7  Subject$Finalizable\n"],
    );
    assert_eq!(live.ask("finalized"), "0");
    done(live, "GC.run_finalization");
    assert_eq!(live.ask("finalized"), "7");
}

#[test]
fn an_operator_can_collect_and_compress_a_dump() {
    let mut live = start(&jdks()[0], "-XX:+DisableExplicitGC Subject");
    let before: u32 = live.ask("collections").parse().unwrap();
    let info = done(&live, "GC.run\nGC.heap_info");
    assert_eq!(live.ask("collections"), (before + 1).to_string());
    let tenured = number_after(info.split_once("tenured generation").unwrap().1, "used");
    let objects = rows(done(&live, "GC.class_histogram").lines().last().unwrap(), "")[0][1] as f64 / 1024.0;
    assert!(objects > 3072.0 && (0.8..1.25).contains(&(tenured / objects)), "{objects}K\n{info}");

    done(&live, "GC.heap_dump -gz=1 filename=dump.gz");
    stdout(bromo_tests::command("gzip".as_ref()).args(["-d", "dump.gz"]).current_dir(live.folder()));
    assert_eq!(Dump::read(&private_file(&live, "dump")).count("Subject$Kept"), 1234);
}

#[test]
fn a_leak_can_be_found_when_the_heap_is_full() {
    let live = start(&jdks()[0], "-Xmx8m Full");
    let histogram = done(&live, "GC.class_histogram");
    assert!(histogram.lines().nth(2).unwrap().ends_with(" Full$Leak"), "{histogram}");
    done(&live, "GC.heap_dump dump");
    assert_eq!(
        Dump::read(&private_file(&live, "dump")).count("Full$Leak"),
        rows(&histogram, " Full$Leak")[0][0]
    );
    has(&done(&live, "Thread.print -l\nGC.heap_info"), &["at Full.main(", "tenured generation"]);
    assert!(live.end().status.success());
}
