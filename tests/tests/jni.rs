//! The JNI, as a library in C sees it. The programs and their libraries are in `tests/jni`.

use std::ffi::OsString;
use std::path::Path;

use bromo_tests::{Jdk, Mode, Outcome, bromo, command, root};
use tempfile::TempDir;

/// A class, and the library whose source has its name in lower case.
struct Program {
    arguments: [OsString; 5],
    _built: TempDir,
}

impl Program {
    fn build(jdk: &Jdk, class: &str) -> anyhow::Result<Program> {
        let (built, sources) = (TempDir::new()?, root().join("tests/jni"));
        let library = built.path().join("libnatives.so");
        let mut cc = command(Path::new("cc"));
        for folder in ["include", "include/linux"] {
            cc.arg("-I").arg(jdk.home().join(folder));
        }
        cc.args(["-shared", "-fPIC", "-pthread", "-o"]).arg(&library);
        Outcome::of_success(cc.arg(sources.join(class.to_lowercase()).with_extension("c")))?;
        let source = sources.join(class).with_extension("java");
        Outcome::of_success(jdk.tool("javac").arg("-d").arg(built.path()).arg(source))?;
        let access = "--enable-native-access=ALL-UNNAMED";
        let arguments = [access.into(), "-cp".into(), built.path().into(), class.into(), library.into()];
        Ok(Program { arguments, _built: built })
    }

    fn on_bromo(&self, jdk: &Jdk, flags: &[&str]) -> anyhow::Result<Outcome> {
        Outcome::of(jdk.hosting(bromo()?).args(flags).args(&self.arguments))
    }
}

/// For what HotSpot does otherwise, or not in every release.
fn expect_output(class: &str, flags: &[&str], expected: &str) -> anyhow::Result<()> {
    for jdk in Jdk::all()? {
        let outcome = Program::build(&jdk, class)?.on_bromo(&jdk, flags)?;
        assert_eq!(outcome.stdout, expected, "{}", outcome.stderr);
    }
    Ok(())
}

#[test]
fn a_c_library_gets_the_results_that_it_gets_on_java() -> anyhow::Result<()> {
    for jdk in Jdk::all()? {
        let program = Program::build(&jdk, "Natives")?;
        let expected = Outcome::of_success(jdk.tool("java").args(&program.arguments))?;
        for mode in Mode::ALL {
            let actual = program.on_bromo(&jdk, mode.flags())?;
            actual.expect_result_of(&expected)?;
            actual.expect_stderr_of(&expected)?;
        }
    }
    Ok(())
}

#[test]
fn a_critical_section_holds_up_nothing_but_the_moving_of_its_array() -> anyhow::Result<()> {
    let flags = ["-Xmx32m", "-XX:+VerifyBeforeGC", "-XX:+VerifyAfterGC"];
    expect_output("Sections", &flags, "wrong 0, text [true, true]\nreleased true\nno deadlock\n")
}

#[test]
fn each_function_costs_what_it_is_asked_for() -> anyhow::Result<()> {
    let rest = "few globals true true\nshuffled true\n19700000\n4022400000\n400000\n";
    expect_output("Costs", &["-Xmx256m"], &("few locals true\n".repeat(4) + rest))
}

#[test]
fn long_copies_let_collections_in() -> anyhow::Result<()> {
    let jdk = Jdk::find()?;
    let outcome = Program::build(&jdk, "Pieces")?.on_bromo(&jdk, &["-XX:GCStress=1000"])?;
    let passed = outcome.stdout.lines().filter(|line| line.ends_with(" true true")).count();
    assert_eq!(passed, 11, "{}{}", outcome.stdout, outcome.stderr);
    Ok(())
}
