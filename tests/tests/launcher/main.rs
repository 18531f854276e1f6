//! The command line: what to run, which JDK to use, and bad input. The programs are in `tests/launcher`.

mod cache;
mod embedding;
mod flags;
mod home;
mod limits;
mod management;
mod options;
mod process;
mod releases;
mod saved;
mod signals;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use bromo_tests::{Jdk, Outcome, files_under, root, target_dir};
use tempfile::TempDir;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap());

/// The folder that Bromo is started in. It holds `classes`, `module` and a few jars.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = target_dir().join("launcher-tests");
    fs::create_dir_all(&folder).unwrap();
    for part in ["classes", "module"] {
        let sources = files_under(&root().join("tests/launcher").join(part), "java").unwrap();
        stdout(JDK.tool("javac").current_dir(&folder).args(["-d", part]).args(sources));
    }
    for arguments in [
        "cfe app.jar Echo -C classes .",
        "cf0 library.jar -C classes .",
        "cfe greeter.jar app.Main -C module .",
    ] {
        stdout(JDK.tool("jar").current_dir(&folder).args(arguments.split(' ')));
    }
    folder
});

fn bromo(arguments: &str) -> Command {
    let mut command = JDK.hosting(bromo_tests::bromo().unwrap());
    command.current_dir(&*BUILT).args(arguments.split_whitespace());
    command
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    Outcome::of_success(command).unwrap().stdout
}

/// Checks for exit code 1 and a message that has each of `causes` in it, ignoring case.
#[track_caller]
fn refused(command: &mut Command, causes: &[&str]) {
    refused_with(1, command, causes);
}

#[track_caller]
fn refused_with(code: i32, command: &mut Command, causes: &[&str]) {
    let outcome = Outcome::of(command).unwrap();
    let message = outcome.stderr.to_lowercase();
    assert_eq!(outcome.status.code(), Some(code), "{outcome}");
    assert!(outcome.stdout.is_empty() && !message.contains("panicked"), "{outcome}");
    for cause in causes {
        assert!(message.contains(&cause.to_lowercase()), "no mention of `{cause}`\n{outcome}");
    }
}

/// Checks that Bromo does what `java` does, both started by `prepare`, and returns the standard output.
#[track_caller]
fn as_java(prepare: impl Fn(&mut Command) -> &mut Command) -> String {
    let expected = Outcome::of_success(prepare(JDK.tool("java").current_dir(&*BUILT))).unwrap();
    let actual = Outcome::of(prepare(&mut bromo(""))).unwrap();
    actual.expect_result_of(&expected).unwrap();
    actual.expect_stderr_of(&expected).unwrap();
    actual.stdout
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn folder_with(name: &str, contents: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), contents).unwrap();
    folder
}

fn echo_class() -> Vec<u8> {
    fs::read(BUILT.join("classes/Echo.class")).unwrap()
}

mod starts {
    use super::*;

    #[test]
    fn a_class_from_a_folder_or_a_jar() {
        for path in ["-cp classes", "-classpath library.jar", "--class-path absent:module:app.jar"] {
            assert_eq!(stdout(&mut bromo(&format!("{path} Echo a b"))), "hello [a, b]\n", "{path}");
        }
    }

    #[test]
    fn a_class_from_the_current_folder() {
        assert_eq!(stdout(bromo("Echo").current_dir(BUILT.join("classes"))), "hello []\n");
    }

    #[test]
    fn a_class_in_a_package() {
        assert!(stdout(&mut bromo("-cp module app.Main")).starts_with("unnamed module"));
    }

    #[test]
    fn a_class_from_a_folder_with_an_awkward_name() {
        let folder = tempfile::Builder::new().prefix("我的 classes").tempdir().unwrap();
        fs::write(folder.path().join("Echo.class"), echo_class()).unwrap();
        assert_eq!(stdout(bromo("-cp").arg(folder.path()).arg("Echo")), "hello []\n");
    }

    #[test]
    fn a_jar() {
        assert_eq!(stdout(&mut bromo("-jar app.jar -cp x")), "hello [-cp, x]\n");
    }

    #[test]
    fn a_module() {
        for arguments in ["--module-path module -m greeter/app.Main x", "-p greeter.jar --module greeter x"] {
            assert_eq!(stdout(&mut bromo(arguments)), "module greeter true [x]\n", "{arguments}");
        }
    }

    #[test]
    fn a_module_of_the_jdk() {
        let version = stdout(&mut bromo("-m jdk.compiler/com.sun.tools.javac.Main --version"));
        assert_eq!(version, stdout(JDK.tool("javac").arg("--version")));
    }

    #[test]
    fn with_properties_and_arguments_unchanged() {
        let printed =
            stdout(bromo("-Dgreeting=你好=1 -cp classes Echo").args(["", "a b", "世界😀", "-Xint"]));
        assert_eq!(printed, "你好=1 [, a b, 世界😀, -Xint]\n");
    }
}

mod boot_loader {
    use super::*;

    fn loader_of(flags: &str, class: &str) -> String {
        stdout(&mut bromo(&format!("{flags} -cp classes Whose {class}")))
    }

    #[test]
    fn takes_appended_classes() {
        assert_eq!(loader_of("", "Echo"), "app null\n");
        assert_eq!(loader_of("-Xbootclasspath/a:absent:library.jar", "Echo"), "boot null\n");
    }

    #[test]
    fn takes_classes_from_a_patch() {
        assert_eq!(loader_of("--patch-module java.sql=module", "app.Main"), "platform java.sql\n");
        assert_eq!(loader_of("--patch-module=java.base=module", "app.Main"), "boot java.base\n");
    }
}

mod prints {
    use super::*;

    #[test]
    fn the_version_as_java_does() {
        let [ours, theirs] =
            [bromo(""), JDK.tool("java")].map(|mut vm| Outcome::of(vm.arg("-version")).unwrap());
        assert_eq!(ours.stderr.lines().next(), theirs.stderr.lines().next());
        assert!(ours.stdout.is_empty() && ours.stderr.contains("Bromo"), "{ours}");
        assert!(stdout(&mut bromo("--version")).contains("Bromo"));
    }

    #[test]
    fn loaded_classes_when_asked() {
        let log = stdout(&mut bromo("-verbose:class -jar app.jar"));
        assert!(log.contains("java.lang.Object source: jrt:/java.base"), "{log}");
        assert!(log.lines().any(|line| line.contains("Echo source: ") && line.ends_with("app.jar")), "{log}");
    }

    #[test]
    fn collections_when_asked() {
        let log = stdout(&mut bromo("-verbose:gc -XX:GCStress=5000 -jar app.jar"));
        assert!(log.contains("GC(0) Pause Young") && !log.contains("source:"), "{log}");
    }
}

mod finds_the_jdk {
    use super::*;

    #[track_caller]
    fn found(command: &mut Command) {
        assert_eq!(Path::new(stdout(command.args(["-cp", "classes", "Home"])).trim_end()), JDK.home());
    }

    #[test]
    fn by_the_flag_first() {
        let empty = TempDir::new().unwrap();
        found(bromo("--java-home").arg(JDK.home()).env("JAVA_HOME", empty.path()).env("PATH", empty.path()));
        refused(bromo("--java-home").arg(empty.path()).arg("Echo"), &[text(empty.path())]);
    }

    #[test]
    fn by_java_home_next() {
        let empty = TempDir::new().unwrap();
        found(bromo("").env("PATH", empty.path()));
        let mut misled = bromo("Echo");
        misled.env("JAVA_HOME", empty.path()).env("PATH", JDK.home().join("bin"));
        refused(&mut misled, &["JAVA_HOME", text(empty.path())]);
    }

    #[test]
    fn by_a_link_on_the_path_last() {
        let bin = TempDir::new().unwrap();
        symlink(JDK.home().join("bin/java"), bin.path().join("java")).unwrap();
        found(bromo("").env_remove("JAVA_HOME").env("PATH", bin.path()));
    }
}

mod prints_compilation {
    use super::*;

    fn compiled(mode: &str) -> String {
        stdout(&mut bromo(&format!("{mode} -XX:+PrintCompilation -cp classes Hot")))
    }

    #[test]
    fn of_hot_methods_and_running_loops() {
        let log = compiled("");
        assert!(log.contains("Hot::often") && log.contains("Hot::main"), "{log}");
        assert!(!log.contains("Hot::once"), "{log}");
    }

    #[test]
    fn of_every_method_under_xcomp() {
        assert_eq!(compiled("-Xcomp").lines().filter(|line| line.contains("Hot::once")).count(), 1);
    }

    #[test]
    fn of_nothing_under_xint() {
        assert_eq!(compiled("-Xint"), stdout(&mut bromo("-cp classes Hot")));
    }
}

mod refuses {
    use super::*;

    #[track_caller]
    fn class_file(bytes: &[u8], causes: &[&str]) {
        let folder = folder_with("Echo.class", bytes);
        refused(bromo("Echo").current_dir(&folder), causes);
    }

    #[test]
    fn to_run_without_a_jdk() {
        let empty = TempDir::new().unwrap();
        let places = ["--java-home", "JAVA_HOME", "PATH"];
        refused(bromo("Echo").env_remove("JAVA_HOME").env("PATH", empty.path()), &places);
    }

    #[test]
    fn an_unsupported_jdk() {
        let home = folder_with("release", "JAVA_VERSION=\"11.0.2\"\n");
        symlink(JDK.home().join("lib"), home.path().join("lib")).unwrap();
        refused(
            bromo("--java-home").arg(home.path()).arg("Echo"),
            &[text(home.path()), "11", "17, 21 or 25"],
        );
    }

    #[test]
    fn to_run_nothing() {
        let outcome = Outcome::of(&mut bromo("")).unwrap();
        assert_eq!(outcome.status.code(), Some(1), "{outcome}");
        assert!(outcome.stderr.to_lowercase().contains("usage"), "{outcome}");
    }

    #[test]
    fn a_missing_class() {
        refused(&mut bromo("-cp classes Absent"), &["Absent"]);
    }

    #[test]
    fn a_class_without_main() {
        refused(&mut bromo("-cp classes NoEntry"), &["NoEntry", "main"]);
        refused(&mut bromo("-cp classes NotStatic"), &["NotStatic", "main", "static"]);
    }

    #[test]
    fn a_truncated_class_file() {
        let bytes = echo_class();
        for length in [0, 9, bytes.len() / 2, bytes.len() - 1] {
            class_file(&bytes[..length], &["Echo", "ClassFormatError"]);
        }
    }

    #[test]
    fn a_file_that_is_no_class() {
        class_file(b"public class Echo {}", &["Echo", "magic"]);
    }

    #[test]
    fn a_class_file_that_is_too_new() {
        let mut bytes = echo_class();
        bytes[6..8].copy_from_slice(&99u16.to_be_bytes());
        class_file(&bytes, &["Echo", "UnsupportedClassVersionError", "99"]);
    }

    #[test]
    fn a_class_file_under_another_name() {
        let folder = folder_with("Other.class", echo_class());
        refused(bromo("Other").current_dir(&folder), &["Other", "Echo"]);
    }

    #[test]
    fn a_bad_jar() {
        refused(&mut bromo("-jar absent.jar"), &["absent.jar"]);
        refused(&mut bromo("-jar library.jar"), &["library.jar", "manifest"]);
        let folder = folder_with("broken.jar", "not a zip file");
        refused(bromo("-jar broken.jar").current_dir(&folder), &["broken.jar"]);
    }

    #[test]
    fn a_missing_module() {
        // The class library reports this one, and chooses the stream.
        let outcome = Outcome::of(&mut bromo("-m absent/app.Main")).unwrap();
        assert_eq!(outcome.status.code(), Some(1), "{outcome}");
        assert!((outcome.stdout.clone() + &outcome.stderr).contains("Module absent not found"), "{outcome}");
    }

    #[test]
    fn an_unknown_flag() {
        refused(&mut bromo("--frobnicate -cp classes Echo"), &["--frobnicate"]);
        refused(&mut bromo("-XX:+Frobnicate -cp classes Echo"), &["Frobnicate"]);
    }

    #[test]
    fn a_flag_with_a_bad_value() {
        refused(&mut bromo("-Xmxlots -cp classes Echo"), &["-Xmxlots"]);
        refused(&mut bromo("-cp"), &["-cp"]);
        refused(&mut bromo("-Xmx1k -cp classes Echo"), &["heap size"]);
        refused(&mut bromo("-Xms64m -Xmx32m -cp classes Echo"), &["heap size"]);
    }
}
