//! `bromo trace`, on the programs in `tests/trace`.

mod page;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use bromo_tests::{Cache, Case, Jdk, Mode, Outcome, bromo, files_under, root, target_dir};
use serde_json::{Value, json};
use tempfile::TempDir;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap());

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, sources) = (target_dir().join("trace-tests"), files_under(&sources(), "java").unwrap());
    Outcome::of_success(JDK.tool("javac").args(["-g", "-d"]).arg(&folder).args(sources)).unwrap();
    folder
});

fn sources() -> PathBuf {
    root().join("tests/trace")
}

fn trace_in(folder: &Path, line: &str) -> Outcome {
    let mut command = JDK.hosting(bromo().unwrap());
    command.current_dir(folder).env("CLASSPATH", &*CLASSES).arg("trace").args(line.split_whitespace());
    Outcome::of(&mut command).unwrap()
}

fn trace(line: &str) -> Outcome {
    trace_in(&sources(), line)
}

/// The lines of a text trace, with no frame rules and with single spaces.
fn lines(outcome: &Outcome) -> String {
    let words = |line: &str| line.replace('│', "").split_whitespace().collect::<Vec<_>>().join(" ");
    outcome.stdout.lines().map(|line| words(line) + "\n").collect()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no\n{wanted}\nin\n{text}");
}

struct Json(Value);

impl Json {
    fn of(line: &str) -> Json {
        let outcome = trace(&format!("--json {line}"));
        Json(serde_json::from_str(&outcome.stdout).unwrap_or_else(|error| panic!("{error}: {outcome}")))
    }

    fn row(&self, table: &str, index: &Value) -> &Value {
        &self.0[table][index.as_u64().unwrap() as usize]
    }

    fn title(&self, frame: &Value) -> &str {
        self.row("methods", &self.row("frames", frame)["method"])["title"].as_str().unwrap()
    }

    fn steps(&self) -> &[Value] {
        self.0["steps"].as_array().unwrap()
    }

    fn first_in(&self, title: &str) -> &Value {
        self.steps().iter().find(|step| self.title(&step["frame"]) == title).unwrap()
    }

    fn texts(&self, slots: &Value) -> Vec<&str> {
        let text =
            |id: &Value| if id.is_null() { "" } else { self.row("values", id)["text"].as_str().unwrap() };
        slots.as_array().unwrap().iter().map(text).collect()
    }
}

#[test]
fn the_text_shows_each_instruction_with_its_operands() {
    let outcome = trace("Frames one two three");
    assert_eq!(outcome.status.code(), Some(3), "{outcome}");
    assert!(!outcome.stdout.contains('\x1b'));
    let text = lines(&outcome);
    for wanted in [
        "┌ Frames.scale(long, int) amount = 5000000000, times = 2\n\
         Frames.java:28 times++;\n\
         0 iinc 2 (times), 1 []\n\
         times = 3\n\
         Frames.java:29 return amount * times;\n\
         3 lload_0 (amount) []\n\
         4 iload_2 (times) [5000000000, ·]\n\
         5 i2l [5000000000, ·, 3]\n\
         6 lmul [5000000000, ·, 3, ·]\n\
         7 lreturn [15000000000, ·]\n\
         └ returns 15000000000 to Frames.main(String[]) at 10\n",
        "second = 'x'\n",
        "third = true\n",
        "resolves to Shape.area(); itable[0] of Tile for Shape is Tile.area()\n",
        "resolves to Square.area(); bound directly\n",
        "] of Tile is Tile.area()\n┌ Tile.area() this = Tile#",
        "38 invokestatic Late.get() []\n┌ Late.<clinit>()\n",
        "2 idiv [1, 0]\n\
         └ Frames.divide(int) has no handler at 2 for java.lang.ArithmeticException: / by zero\n\
         └ Frames.middle() has no handler at 1 for java.lang.ArithmeticException: / by zero\n\
         the handler of ArithmeticException at 7 catches, from 0, java.lang.ArithmeticException: / by zero\n",
        "is PrintStream.println(String)\ncaught\n",
        r#"<!--\u001b[2J\n\ud800汉""#,
        "thread \"<b>worker</b>\"\n┌ Frames.work()\n",
        ", 0, RED]\n",
        ", 1, Integer(5)]\n",
        ", 2, Frames.class]\n",
        ", 3, int[3][]#",
    ] {
        assert_has(&text, wanted);
    }
}

#[test]
fn arguments_are_shared_with_the_caller_unless_the_vm_calls() {
    let json = Json::of("Frames");
    let caller = |title| &json.row("frames", &json.first_in(title)["frame"])["caller"];
    let main = caller("Frames.scale(long, int)");
    assert_eq!(json.texts(&main["stack"]), ["40", "·"]);
    assert_eq!([&main["shared"], &main["pc"], &main["returnPc"], &main["line"]], [3, 7, 10, 64]);
    let waiting = caller("Colour.<clinit>()");
    assert_eq!((&waiting["shared"], &waiting["returnPc"]), (&json!(0), &Value::Null));
    assert_eq!(json.texts(&waiting["stack"]).len(), 3);

    let below = |caller: &&Value| {
        Some(&json.row("frames", &caller["frame"])["caller"]).filter(|next| !next.is_null())
    };
    let callers = std::iter::successors(Some(caller("Frames.lambda$main$0(String)")), below);
    let titles: Vec<_> = callers.map(|caller| json.title(&caller["frame"])).collect();
    assert_eq!(titles[titles.len() - 2..], ["ArrayList.forEach(Consumer)", "Frames.main(String[])"]);
}

#[test]
fn the_trace_is_the_same_in_every_mode_and_when_objects_move() {
    let expected = trace("Busy 30 300").stdout;
    assert_has(&expected, "┌ Busy.last(Object)  kept = Object#2");
    for flags in Mode::ALL.map(|mode| mode.flags().join(" ")).into_iter().chain(["-XX:GCStress=97".into()]) {
        assert!(trace(&format!("{flags} Busy 30 300")).stdout == expected, "with {flags}");
    }
}

#[test]
fn at_the_limit_recording_stops_and_the_program_runs_on() {
    let expected =
        Outcome::of_success(JDK.tool("java").arg("-cp").arg(&*CLASSES).args(["Busy", "9", "3000000"]));
    let outcome = trace("--limit 500 --json Busy 9 3000000");
    assert_has(&outcome.stderr, "recording stopped at its limit of 500 steps");
    assert!(outcome.stderr.ends_with(&expected.unwrap().stdout), "{outcome}");
    let json = Json(serde_json::from_str(&outcome.stdout).unwrap());
    assert_eq!((json.steps().len(), &json.0["truncated"]), (500, &json!(true)));

    let all = Json::of("Busy 1 1").steps().len();
    assert_eq!(Json::of(&format!("--limit={all} Busy 1 1")).0["truncated"], false);
}

#[test]
fn options_choose_the_classes_and_the_start() {
    let late = Json::of("--from Busy.last Busy 3 50");
    assert_eq!(late.title(&late.steps()[0]["frame"]), "Busy.last(Object)");
    let main = &late.row("frames", &late.steps()[0]["frame"])["caller"];
    assert_eq!(late.texts(&main["locals"])[1], late.texts(&late.steps()[0]["locals"])[0]);
    assert_eq!(late.title(&late.steps().last().unwrap()["frame"]), "Busy.main(String[])");

    let more = lines(&trace("--include java.lang.StringBuilder Busy 0 0"));
    assert!(more.starts_with("thread \"main\"\n┌ Busy.main(String[])"), "{more}");
    assert_has(&more, "┌ StringBuilder.append(boolean)");
    let only = lines(&trace("--only *$Tile,*$Square --exclude Frames$Square Frames"));
    assert!(
        only.lines().filter(|line| line.starts_with('┌')).all(|line| line.starts_with("┌ Tile.")),
        "{only}"
    );
    assert_has(&only, "┌ Tile.area()");
    // Behind the program, they are its arguments.
    assert_eq!(trace("-ea --limit 1 Frames --json --help").status.code(), Some(2));
}

#[test]
fn a_source_file_gets_names_however_it_was_saved() {
    let folder = TempDir::new().unwrap();
    let source = "package p;\r\nclass First {\r\n\tpublic static void main(String[] a) {\r\n\
                  \t\tint größe = 1;\r\n\t\tAnother.main(a);\r\n\t}\r\n}\r\n\
                  class Another { public static void main(String[] b) {} }\r\n";
    fs::write(folder.path().join("Any.java"), source).unwrap();
    let text = lines(&trace_in(folder.path(), "Any.java"));
    assert_has(&text, "thread \"main\"\n┌ First.main(String[]) a = String[0]#1\nAny.java:4 int größe = 1;\n");
    assert_has(&text, "größe = 1\n");

    fs::write(folder.path().join("Any.java"), "class Any { int }").unwrap();
    let broken = trace_in(folder.path(), "Any.java");
    assert_eq!(broken.status.code(), Some(2));
    assert_has(&broken.stderr, "Any.java:1: error");
}

#[test]
fn sources_are_found_in_folders_and_archives() {
    let folder = TempDir::new().unwrap();
    let has_source = |options: &str| {
        trace_in(folder.path(), &format!("{options} Busy 0 0")).stdout.contains("new Object();")
    };
    assert!(!has_source(""));
    let jar = |name: &str, contents: &Path| {
        Outcome::of_success(
            JDK.tool("jar").args(["cf", name, "-C"]).args([contents, ".".as_ref()]).current_dir(&folder),
        )
    };
    jar("my lib.jar", &CLASSES)
        .and(jar("my lib-sources.jar", &sources()))
        .and(jar("all.zip", &sources()))
        .unwrap();
    assert!(has_source("--source-path all.zip"));
    assert!(has_source("-cp *"));
}

#[test]
fn unusable_input_is_named_and_costs_no_file() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("old.html"), "old").unwrap();
    for (line, wanted) in [
        ("", "name a program to trace"),
        ("--html old.html Absent", "Could not find or load main class Absent"),
        ("--html new.html --only Absent Busy 0 0", "nothing was recorded: no class ran that --only"),
        ("--from absent -o old.html Busy 0 0", "no method that matches --from absent was called"),
        ("--html no/such.html Busy", "cannot write no/such.html: No such file"),
        ("-o /dev/full Busy 0 0", "cannot write /dev/full: No space left"),
        ("--html Busy.java Busy", "Busy.java looks like a program"),
        ("--limit 0 Busy", "--limit"),
        ("--html new.html --json Busy", "cannot be used with"),
        ("--html new.html -jar absent.jar", "unable to access jarfile"),
        ("--source-path absent Busy", "absent, which does not exist"),
        ("--htlm Busy", "--htlm"),
    ] {
        let outcome = trace_in(folder.path(), line);
        assert_eq!(outcome.status.code(), Some(2), "{line}: {outcome}");
        assert_has(&outcome.stderr, wanted);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path().join("old.html")).unwrap(), "old");
    assert_has(&trace("--help").stdout, "bromo trace --html trace.html");
}

/// Past the limit, the same code goes through both compilers.
#[test]
fn traced_programs_do_what_they_do_on_java() {
    let (cache, cases) = (Cache::open(&JDK).unwrap(), Case::all().unwrap());
    let is_chosen = |case: &&Case| {
        ["opcodes/", "exceptions/Handlers", "exceptions/NullMessages", "exceptions/StackTraces", "examples/"]
            .iter()
            .any(|area| case.name().starts_with(area))
    };
    let cases: Vec<_> = cases.iter().filter(is_chosen).collect();
    cache.compile(&cases).unwrap();
    for case in cases {
        let mut vm = JDK.hosting(bromo().unwrap());
        vm.args(["trace", "--limit", "20000", "-o", "/dev/null"])
            .args(Mode::Optimized.flags())
            .args(&case.bromo_flags);
        let outcome = cache.run(case, &mut vm).unwrap();
        outcome
            .expect_result_of(&cache.reference(case).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", case.name()));
    }
}
