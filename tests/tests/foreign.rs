//! The foreign linker, as a library in C sees it. The programs and their library are in `tests/foreign`.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use anyhow::Result;
use bromo_tests::{Jdk, Mode, Outcome, bromo, command, root};
use tempfile::TempDir;

const SIGABRT: i32 = 6;

#[test]
fn c_and_java_call_each_other_as_on_java_and_misuse_is_named() -> Result<()> {
    let (built, sources) = (TempDir::new()?, root().join("tests/foreign"));
    let library = built.path().join("libshapes.so");
    let mut cc = command(Path::new("cc"));
    Outcome::of_success(
        cc.args(["-shared", "-fPIC", "-pthread", "-o"]).arg(&library).arg(sources.join("shapes.c")),
    )?;

    for jdk in Jdk::all()?.iter().filter(|jdk| jdk.release() >= 21) {
        let mut javac = jdk.tool("javac");
        javac.args(["--enable-preview", "--release", &jdk.release().to_string(), "-d"]).arg(built.path());
        Outcome::of_success(javac.arg(sources.join("Shapes.java")))?;

        let flags = ["--enable-preview", "--enable-native-access=ALL-UNNAMED", "-cp"];
        let program = [built.path(), "Shapes".as_ref(), &library];
        let expected = Outcome::of_success(jdk.tool("java").args(flags).args(program))?;
        for mode in Mode::ALL {
            let actual = Outcome::of(jdk.hosting(bromo()?).args(mode.flags()).args(flags).args(program))?;
            actual.expect_result_of(&expected)?;
        }
        for (misuse, complaint) in
            [("closed", "arena of its stub is closed"), ("critical", "critical function")]
        {
            let outcome =
                Outcome::of(jdk.hosting(bromo()?).current_dir(&built).args(flags).args(program).arg(misuse))?;
            assert!(
                outcome.status.signal() == Some(SIGABRT) && outcome.stderr.contains(complaint),
                "{outcome}"
            );
        }
    }
    Ok(())
}

#[test]
fn the_incubating_linker_is_refused_by_name() -> Result<()> {
    let Some(jdk) = Jdk::all()?.into_iter().find(|jdk| jdk.release() == 17) else { return Ok(()) };
    let flags = ["--add-modules=jdk.incubator.foreign", "--enable-native-access=ALL-UNNAMED"];
    let source = root().join("tests/foreign/Incubating.java");
    let outcome = Outcome::of(jdk.hosting(bromo()?).args(flags).arg(source))?;
    let is_named = |line: &str| line.contains("UnsupportedOperationException") && line.contains("CLinker");
    assert!(!outcome.status.success() && outcome.stderr.lines().any(is_named), "{outcome}");
    Ok(())
}
