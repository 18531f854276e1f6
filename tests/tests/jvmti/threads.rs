//! Threads, their stacks and their monitors.

use anyhow::{Result, ensure};
use bromo_tests::{Jdk, Mode};

use crate::program::{Program, expect_as_on_java};

#[test]
fn threads_look_as_they_do_on_java() -> Result<()> {
    expect_as_on_java("Threads", 17, &[Mode::Optimized])
}

#[test]
fn so_do_virtual_threads_without_continuations() -> Result<()> {
    let flags = ["-XX:+UnlockExperimentalVMOptions", "-XX:-VMContinuations", "-Dbound=true"];
    for jdk in Jdk::all()?.iter().filter(|jdk| jdk.release() >= 25) {
        let program = Program::build(jdk, "Threads")?;
        let expected = program.on_java(&flags, &[])?;
        ensure!(expected.status.success(), "on java\n{expected}");
        program.on_bromo(&flags, &[])?.expect_result_of(&expected)?;
    }
    Ok(())
}

#[test]
fn a_suspended_thread_leaves_its_turn_at_a_monitor_to_the_next() -> Result<()> {
    for jdk in Jdk::all()?.iter() {
        let outcome = Program::build(jdk, "Threads")?.on_bromo(&[], &["turns"])?;
        let expected = "entries 2 0 \nentries 3 \n".repeat(3);
        ensure!(outcome.status.success() && outcome.stdout == expected, "JDK {}\n{outcome}", jdk.release());
    }
    Ok(())
}

#[test]
fn polling_leaves_no_local_references_behind() -> Result<()> {
    let outcome = Program::build(&Jdk::find()?, "Threads")?.on_bromo(&[], &["polls"])?;
    ensure!(outcome.stdout.parse::<u64>().is_ok_and(|bytes| bytes < 1000), "{outcome}");
    Ok(())
}
