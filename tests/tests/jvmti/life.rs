//! Loading agents, and the phases from the VM's start to its end.

use anyhow::Result;
use bromo_tests::{Jdk, Outcome, bromo};

use crate::program::Program;

fn compare(program: &Program, flags: &[&str], arguments: &[&str]) -> Result<String> {
    let expected = program.on_java(flags, arguments)?;
    program.on_bromo(flags, arguments)?.expect_result_of(&expected)?;
    Ok(expected.stdout)
}

#[test]
fn each_phase_begins_with_its_event() -> Result<()> {
    for jdk in Jdk::all()? {
        let said = compare(&Program::build(&jdk, "Life")?, &[], &["return"])?;
        assert!(said.contains("early start in phases 2 and 6") && said.contains("unload"), "{said}");
    }
    Ok(())
}

#[test]
fn agents_hear_of_each_kind_of_end() -> Result<()> {
    let jdk = Jdk::find()?;
    let program = Program::build(&jdk, "Life")?;
    for ending in ["exit", "halt", "throw", "signal"] {
        assert!(compare(&program, &[], &[ending])?.contains("death in phases 4 and 4\nunload"), "{ending}");
    }
    Ok(())
}

#[test]
fn the_quit_signal_asks_agents_for_their_data() -> Result<()> {
    let jdk = Jdk::find()?;
    let outcome = Program::build(&jdk, "Life")?.on_bromo(&[], &["quit"])?;
    assert!(outcome.stdout.contains("data dump in phases 4 and 4\nhook\n"), "{outcome}");
    Ok(())
}

#[test]
fn an_agent_switches_logging_from_its_first_moment() -> Result<()> {
    let jdk = Jdk::find()?;
    let program = Program::build(&jdk, "Life")?;
    let flag = format!("-agentpath:{}=verbose", program.library().display());
    for outcome in [program.on_java(&[&flag], &["verbose"])?, program.on_bromo(&[&flag], &["verbose"])?] {
        // The flag 3 does not exist.
        let parts = outcome.stdout.split_once("true 0 0 0 103 0\n");
        let parts = parts.and_then(|(early, rest)| Some((early, rest.split_once("false 0 0 0 103 0\n")?)));
        let Some((early, (on, off))) = parts else { panic!("{outcome}") };
        assert!(early.contains("[class,load] java.lang.Object source: "), "{outcome}");
        for line in ["Life$Logged source: ", "native method Life.linked", "Pause Full"] {
            assert!(on.contains(line), "{line}: {outcome}");
        }
        for line in ["Life$Silent", "linkedSilently", "Pause Full"] {
            assert!(!off.contains(line), "{line}: {outcome}");
        }
    }
    Ok(())
}

#[test]
fn agents_load_in_the_order_of_their_flags_and_by_attach() -> Result<()> {
    let jdk = Jdk::find()?;
    let program = Program::build(&jdk, "Life")?;
    let library = program.library().display().to_string();
    let (path, empty) = (format!("-agentpath:{library}=a=b,c"), format!("-agentpath:{library}="));
    let flags =
        ["-agentlib:agent=by:name", &path, &empty, "-Xrunagent:old=style", "-Djdk.attach.allowAttachSelf"];
    let said = compare(&program, &flags, &["attach", &library])?;
    assert_eq!(said.matches("load with").count(), 5, "{said}");
    assert!(said.contains("attach with late in phase 4; breakpoints: 0"), "{said}");
    Ok(())
}

#[test]
fn an_agent_that_cannot_be_loaded_ends_the_vm_with_the_cause() -> Result<()> {
    let jdk = Jdk::find()?;
    let failing = format!("-agentpath:{}=fail", Program::build(&jdk, "Life")?.library().display());
    let cases = [
        ("-agentpath:/no/such.so", "Could not find agent library /no/such.so"),
        ("-agentlib:nosuch=x", "libnosuch.so: cannot open"),
        ("-Xrunnosuch", "Could not find agent library nosuch"),
        ("-agentlib:zip", "it has no function Agent_OnLoad"),
        ("-agentlib:jdwp=typo=1", "typo=1"),
        (&failing, "Agent_OnLoad returned -1"),
    ];
    for (flag, cause) in cases {
        let outcome = Outcome::of(jdk.hosting(bromo()?).args([flag, "-version"]))?;
        assert!(outcome.status.code() == Some(1) && outcome.stderr.contains(cause), "{flag}: {outcome}");
    }
    Ok(())
}

#[test]
fn an_agent_gives_its_help_with_no_program() -> Result<()> {
    let jdk = Jdk::find()?;
    let expected = Outcome::of_success(jdk.tool("java").arg("-agentlib:jdwp=help"))?;
    Outcome::of(jdk.hosting(bromo()?).arg("-agentlib:jdwp=help"))?.expect_result_of(&expected)
}
