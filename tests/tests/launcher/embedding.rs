//! `libjvm.so`, which must lie beside the binary under test.

use bromo_tests::command;

use super::*;

fn library_folder() -> &'static Path {
    let folder = bromo_tests::bromo().unwrap().parent().unwrap();
    assert!(folder.join("libjvm.so").exists(), "build bromo-libjvm too");
    folder
}

#[test]
fn a_c_program_that_was_linked_against_the_jdk() {
    let folder = TempDir::new().unwrap();
    let (program, home) = (folder.path().join("embed"), folder.path().canonicalize().unwrap().join("home"));
    let mut cc = command(Path::new("cc"));
    for (flag, part) in [("-I", "include"), ("-I", "include/linux"), ("-L", "lib/server")] {
        cc.arg(flag).arg(JDK.home().join(part));
    }
    stdout(
        cc.arg(root().join("tests/launcher/embed/embed.c"))
            .args(["-ljvm", "-ldl", "-pthread", "-o"])
            .arg(&program),
    );
    stdout(bromo("home").arg(&home));

    let prepare = |libraries: &Path, options: &str| {
        let mut command = JDK.hosting(&program);
        command
            .current_dir(&*BUILT)
            .env("LD_LIBRARY_PATH", libraries)
            .env("JAVA_TOOL_OPTIONS", "-Dwho=variable");
        command.arg("-Djava.class.path=classes").args(options.split(' '));
        command
    };
    let run = |libraries, options| Outcome::of(&mut prepare(libraries, options)).unwrap();
    let (ours, theirs) = (home.join("lib/server"), JDK.home().join("lib/server"));
    for options in ["-Xmx32m -Dshow=who", "-Dshow=exit -Dexit=true"] {
        let (actual, expected) = (run(&ours, options), run(&theirs, options));
        assert!(expected.stdout.contains("C on main"), "{expected}");
        actual.expect_result_of(&expected).unwrap();
        assert!(!actual.stderr.contains("no version information"), "{actual}");
    }
    assert!(run(&ours, "-Dshow=java.home").stdout.contains(&format!("main: {}\n", text(&home))));
    let printed = stdout(prepare(library_folder(), "-Dshow=java.vm.name").env("MISUSE", "1"));
    let steps = "with a typo: -6\nignoring it: 0\nagain: -5\nrunning: 1 VM, ours: 1\nC on main: Bromo";
    assert!(printed.contains(steps), "{printed}");
}

#[test]
fn the_launchers_of_the_jdk() {
    let altjvm = format!("-XXaltjvm={}", text(library_folder()));
    let mut java = JDK.tool("java");
    java.current_dir(&*BUILT).env_remove("JAVA_HOME").env("PATH", "");
    assert!(stdout(java.args([&altjvm, "-cp", "classes", "Show", "java.vm.name"])).starts_with("Bromo"));
    let listed = stdout(JDK.tool("jar").arg(format!("-J{altjvm}")).arg("tf").arg(BUILT.join("app.jar")));
    assert!(listed.contains("Echo.class"), "{listed}");
}
