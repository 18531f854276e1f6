//! `bromo profile`.

mod made;
mod process;
mod reasons;

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use super::*;

fn profile(jdk: &Jdk, line: &str) -> Command {
    let mut command = jdk.hosting(bromo_tests::bromo().unwrap());
    command.env("CLASSPATH", classes("profile")).arg("profile").args(line.split_whitespace());
    command
}

fn run_in(jdk: &Jdk, folder: &Path, line: &str) -> Outcome {
    Outcome::of(profile(jdk, line).current_dir(folder)).unwrap()
}

fn run(jdk: &Jdk, line: &str) -> Outcome {
    Outcome::of(&mut profile(jdk, line)).unwrap()
}

fn interrupt(pid: u32) {
    stdout(Command::new("sh").args(["-c", &format!("kill -INT {pid}")]));
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no\n{wanted}\nin\n{text}");
}

/// A method's two shares in the table, and its tiers and the lines below it.
#[track_caller]
fn row(table: &str, method: &str) -> (f64, f64, String) {
    let mut lines = table.lines().skip_while(|line| line.split_whitespace().nth(2) != Some(method));
    let (shares, tiers) =
        lines.next().unwrap_or_else(|| panic!("no {method} in\n{table}")).split_once(method).unwrap();
    let shares = Vec::from_iter(shares.split('%').filter_map(|share| share.trim().parse::<f64>().ok()));
    let below = lines.take_while(|line| line.starts_with("        ")).map(str::trim);
    (shares[0], shares[1], Vec::from_iter([tiers.trim()].into_iter().chain(below)).join("\n"))
}

fn data_of(page: &Path) -> serde_json::Value {
    let page = fs::read_to_string(page).unwrap();
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn the_table_has_the_true_shares_and_tiers() {
    on_each_jdk(|jdk| {
        let table = run(jdk, "--alloc -Xbatch -XX:CompileThreshold=100 Work bytes").stderr;
        let [(bytes, _, said), (longs, ..)] = ["Work.bytes", "Work.longs"].map(|method| row(&table, method));
        assert!((63.0..77.0).contains(&bytes) && (23.0..37.0).contains(&longs), "{table}");
        assert!(said.starts_with("inlined "), "{table}");
        assert_has(&said, "\nallocates byte[] 100%\ncalled by Work.allocate at Work.java:");
        assert!(said.ends_with(": direct; inlined"), "{table}");

        let table = run(jdk, "-Xbatch -XX:CompileCommand=dontinline,Work::hot --top 1 Work time").stderr;
        let (own, _, said) = row(&table, "Work.hot");
        assert!(own > 50.0 && said.starts_with("optimised "), "{table}");
        assert_eq!(table.lines().filter(|line| line.contains("%  ")).count(), 1, "{table}");
    });
}

#[test]
fn the_library_s_work_is_traced_to_the_method_that_asks_for_it() {
    let table = run(&jdks()[0], "--alloc Shop 400").stderr;
    assert_has(&row(&table, "java.util.HashMap.newNode").2, "\nreached from Shop.itemsByCustomer 100%\n");
}

#[test]
fn a_program_ends_in_its_own_way_and_there_is_a_report() {
    let jdk = &jdks()[0];
    for (how, code) in [("exit", 7), ("halt", 8), ("throw", 1), ("close", 0)] {
        let outcome = run(jdk, &format!("--alloc Work {how} --html --pid"));
        assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(code), "ready\n"));
        assert!(row(&outcome.stderr, "Work.bytes").0 > 50.0);
        assert_eq!(outcome.stderr.starts_with("Exception in thread \"main\""), how == "throw");
    }
    let outcome = run(jdk, "Missing");
    assert!(
        outcome.status.code() == Some(1) && outcome.stderr.ends_with("Exception: Missing\n"),
        "{outcome}"
    );
    // Whoever runs the tests in the background may have had the signal ignored.
    let mut command = jdk.hosting("env".as_ref());
    command
        .arg("--default-signal=INT")
        .arg(bromo_tests::bromo().unwrap())
        .args(["profile", "--alloc", "-cp"]);
    let live = Live::start(jdk, command.arg(classes("profile")).args(["Work", "wait"]));
    interrupt(live.pid());
    let outcome = live.end();
    assert_eq!(outcome.status.code(), Some(130));
    assert!(row(&outcome.stderr, "Work.bytes").0 > 50.0);
}

#[test]
fn a_jar_a_module_and_a_source_file_are_profiled() {
    let (jdk, folder) = (jdks().last().unwrap(), TempDir::new().unwrap());
    let source = "package p; public class Main { static Object o; \
        public static void main(String[] a) { for (int i = 0; i < 999; i++) o = new byte[99999]; } }";
    fs::write(folder.path().join("Main.java"), source.replace("package p;", "")).unwrap();
    fs::create_dir(folder.path().join("p")).unwrap();
    fs::write(folder.path().join("p/Main.java"), source).unwrap();
    stdout(tool(jdk, "javac").arg("p/Main.java").current_dir(&folder));
    stdout(tool(jdk, "jar").args(["cfe", "app.jar", "p.Main", "p/Main.class"]).current_dir(&folder));
    for (line, program, method) in [
        ("-jar app.jar", "app.jar", "p.Main.main"),
        ("-p app.jar -m app/p.Main", "app/p.Main", "p.Main.main"),
        ("Main.java", "Main.java", "Main.main"),
    ] {
        let table = run_in(jdk, folder.path(), &format!("--alloc {line}")).stderr;
        assert_has(&table, &format!("Allocation of {program}: "));
        assert!(row(&table, method).0 > 95.0, "{table}");
    }
}

#[test]
fn mistakes_are_found_before_the_program_runs_and_cost_no_file() {
    let (jdk, folder) = (&jdks()[0], TempDir::new().unwrap());
    let old = folder.path().join("old.html");
    fs::write(&old, "precious").unwrap();
    std::os::unix::fs::symlink("old.html", folder.path().join("link.html")).unwrap();
    for (line, wanted) in [
        ("--html old.html Work close", "old.html exists; --force replaces it"),
        ("--html link.html --force Work close", "link.html exists, and is not a regular file"),
        ("--html no/page.html Work close", "cannot write no/page.html: entity not found"),
        ("--html Work.java Work close", "Work.java looks like a program"),
        ("--html old.html --force -Xnothing Work close", "unrecognized option -Xnothing"),
        ("--html new.html", "name a program to profile"),
        ("--pid 1 Work close", "--pid takes no program"),
        ("--pid 0", "invalid value '0'"),
        ("--duration 3 Work close", "--pid"),
    ] {
        let outcome = run_in(jdk, folder.path(), line);
        assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(2), ""), "{line}");
        assert_has(&outcome.stderr, wanted);
    }
    assert_eq!(
        (fs::read_to_string(&old).unwrap(), fs::read_dir(&folder).unwrap().count()),
        ("precious".into(), 2)
    );

    assert_has(&run_in(jdk, folder.path(), "--html old.html --force Work close").stderr, "wrote old.html");
    assert_eq!(data_of(&old)["program"], "Work");
    assert_eq!(old.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_page_copes_with_deep_and_many_stacks_and_names_stay_text() {
    let folder = TempDir::new().unwrap();
    made::with_odd_names(folder.path());
    let table = run_in(&jdks()[0], folder.path(), "--alloc --html page.html Work page .").stderr;
    assert_has(&table, "<.script><img src=x onerror=alert(2)>.\\u001b]0:\u{fffd}");
    assert!(!table.contains('\x1b'), "{table:?}");
    let page = folder.path().join("page.html");
    assert!(data_of(&page)["nodes"].as_array().unwrap().len() > 100_000);
    bromo_tests::check_page(&page, &root().join("tests/tools/profile/page.js"), [1280, 720]).unwrap();
}
