//! `-XX:CompileCommand`, seen through what the compilers print of `tests/optimizer/Commanded.java`.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use bromo_tests::{Jdk, Outcome, bromo, root, target_dir};

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap());

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (folder, source) =
        (target_dir().join("command-tests"), root().join("tests/optimizer/Commanded.java"));
    Outcome::of_success(JDK.tool("javac").arg("-d").arg(&folder).arg(source)).unwrap();
    folder
});

fn on_java(flags: &[&str]) -> String {
    Outcome::of_success(JDK.tool("java").args(flags).arg("-cp").arg(&*CLASSES).arg("Commanded"))
        .unwrap()
        .stdout
}

static RESULT: LazyLock<String> = LazyLock::new(|| on_java(&[]));

/// No command may change the result.
fn run(flags: &[&str], commands: &str) -> Outcome {
    let mut vm = JDK.hosting(bromo().unwrap());
    vm.args(["-Xbatch", "-XX:CompileThreshold=400", "-XX:+VerifyCompilation"]).args(flags);
    vm.args(commands.split_whitespace().map(|command| format!("-XX:CompileCommand={command}")));
    let outcome = Outcome::of_success(vm.arg("-cp").arg(&*CLASSES).arg("Commanded")).unwrap();
    assert!(outcome.stdout.contains(&*RESULT), "{outcome}");
    outcome
}

/// Those of the program's methods that get baseline code, which all optimised code starts from.
fn compiled(commands: &str) -> String {
    let printed = run(&["-XX:+PrintCompilation"], commands).stdout;
    let names =
        printed.lines().filter_map(|line| line.split_once(" Commanded::")?.1.split([' ', ':']).next());
    let mut names: Vec<_> = names.filter(|name| ["large", "small", "subject"].contains(name)).collect();
    names.sort_unstable();
    names.dedup();
    names.join(" ")
}

/// The last graph of `subject`.
fn graph(commands: &str) -> String {
    let printed = run(&["-XX:PrintIR=Commanded::subject"], commands).stdout;
    let lines = printed.rsplit(" after ").next().unwrap().lines().take_while(|line| !line.is_empty());
    lines.flat_map(|line| line.split("  ;").next()).collect::<Vec<_>>().join("\n")
}

fn called(commands: &str) -> String {
    let graph = graph(commands);
    let names = graph
        .split("Commanded::")
        .skip(1)
        .flat_map(|rest| rest.split(|c: char| !c.is_alphabetic() && !"<>".contains(c)).next());
    names.collect::<Vec<_>>().join(" ")
}

#[test]
fn commands_choose_what_is_compiled() {
    assert_eq!(compiled(""), "large small subject");
    assert_eq!(compiled("exclude,Commanded.s*"), "large");
    assert_eq!(compiled("exclude,Commanded.s* exclude,*::small,false"), "large small");
    assert_eq!(compiled("compileonly,*ded::subject"), "subject");
}

#[test]
fn commands_choose_what_is_inlined() {
    assert_eq!(called(""), "large");
    assert_eq!(called("inline,Commanded::large"), "");
    assert_eq!(called("dontinline,Commanded::small"), "small small large");
    assert_eq!(called("dontinline,Commanded::small(J) exclude,Commanded::busy"), "busy small large");
    assert_eq!(called("inline,Commanded::s* dontinline,Commanded::*"), "<init> busy large");
}

#[test]
fn the_baseline_calls_an_empty_method_only_on_command() {
    let size = |commands| {
        let flags = ["-client", "-XX:+PrintCompilation", "-XX:CompileThreshold=100"];
        let printed = run(&flags, commands).stdout;
        printed
            .lines()
            .filter(|line| line.contains(" Commanded::subject"))
            .map(|line| line.rsplit('(').next().unwrap().to_owned())
            .next()
    };
    assert_ne!(size(""), size("dontinline,Commanded::sink"));
    assert_eq!(size(""), size("dontinline,Commanded::large"));
}

#[test]
fn a_blackhole_keeps_its_arguments_and_makes_no_call() {
    let traces = |graph: String| ["Sqrt", "New", "Consume", "::sink"].map(|node| graph.contains(node));
    assert_eq!(traces(graph("")), [false; 4]);
    assert_eq!(
        traces(graph("blackhole,Commanded::sink dontinline,Commanded::sink")),
        [true, true, true, false]
    );

    let outcome = run(&[], "blackhole,Commanded::busy");
    assert!(
        outcome.stderr.lines().count() == 1 && outcome.stderr.contains("busy is no blackhole"),
        "{outcome}"
    );
}

#[test]
fn a_file_of_commands_is_echoed_as_by_java_however_it_was_saved() {
    let lines = "# A comment\n\ndontinline Commanded::small (I)I\nexclude,a/b/C.*\nquiet\ninline,*.large\n";
    let flag = |name: &str, text: &str| {
        fs::write(CLASSES.join(name), text).unwrap();
        format!("-XX:CompileCommandFile={}", CLASSES.join(name).display())
    };
    let expected = on_java(&[&flag("plain", lines)]);
    let saved = run(&[&flag("saved", &format!("\u{feff}{}", lines.replace('\n', "\r\n")))], "");
    assert_eq!((saved.stdout, &*saved.stderr), (expected, ""));

    let warnings = run(&["-XX:CompileCommandFile=absent"], "print,Commanded::small exclude,Commanded").stderr;
    let causes = ["absent", "print,", "needs a method"];
    assert!(
        warnings.lines().count() == 3 && causes.iter().all(|cause| warnings.contains(cause)),
        "{warnings}"
    );
}
