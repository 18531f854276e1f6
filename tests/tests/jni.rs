//! The JNI, as a library in C sees it. The program and its library are in `tests/jni`.

use std::path::Path;

use bromo_tests::{Jdk, Mode, Outcome, bromo, command, root};
use tempfile::TempDir;

#[test]
fn a_c_library_gets_the_results_that_it_gets_on_java() -> anyhow::Result<()> {
    Jdk::all()?.iter().try_for_each(compare)
}

fn compare(jdk: &Jdk) -> anyhow::Result<()> {
    let (built, sources) = (TempDir::new()?, root().join("tests/jni"));
    let library = built.path().join("libnatives.so");
    let mut cc = command(Path::new("cc"));
    for folder in ["include", "include/linux"] {
        cc.arg("-I").arg(jdk.home().join(folder));
    }
    cc.args(["-shared", "-fPIC", "-pthread", "-o"]).arg(&library).arg(sources.join("natives.c"));
    Outcome::of_success(&mut cc)?;
    Outcome::of_success(jdk.tool("javac").arg("-d").arg(built.path()).arg(sources.join("Natives.java")))?;

    let program = [
        "--enable-native-access=ALL-UNNAMED".as_ref(),
        "-cp".as_ref(),
        built.path(),
        "Natives".as_ref(),
        &library,
    ];
    let expected = Outcome::of_success(jdk.tool("java").args(program))?;
    for mode in Mode::ALL {
        let actual = Outcome::of(jdk.hosting(bromo()?).args(mode.flags()).args(program))?;
        actual.expect_result_of(&expected)?;
        actual.expect_stderr_of(&expected)?;
    }
    Ok(())
}
