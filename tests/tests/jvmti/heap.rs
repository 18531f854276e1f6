use anyhow::{Result, ensure};
use bromo_tests::{Jdk, Mode};

use crate::program::{Program, expect_as_on_java};

#[test]
fn tags_and_walks_show_the_heap_as_the_language_sees_it() -> Result<()> {
    expect_as_on_java("HeapWalk", 17, &[Mode::Mixed, Mode::Optimized])
}

/// `java` is no peer here: it loses some of these events, and accepts a tag of zero.
#[test]
fn agents_hear_of_collections_and_allocations_in_every_tier() -> Result<()> {
    const EXPECTED: &str = "\
GetObjectsWithTags(1, &zero, &count, NULL, NULL): 103
collected: 1, unpaired: 0
the freed tags add up to 7
SetHeapSamplingInterval(-1): 103
all are sampled: 50000
SetHeapSamplingInterval(-1): 103
one in 16 is sampled: yes
none is sampled: 0
by bytecode: 0
by natives: 201
arrays: 100
exhausted, with flags 3: Java heap space
Java heap space
";
    let mut modes = &[Mode::Interpreted, Mode::Mixed, Mode::Optimized][..];
    for jdk in Jdk::all()?.iter() {
        let program = Program::build(jdk, "HeapEvents")?;
        for mode in modes {
            let outcome = program.on_bromo(&[mode.flags(), &["-Xmx64m"]].concat(), &[])?;
            let is_right = outcome.status.success() && outcome.stdout == EXPECTED;
            ensure!(is_right, "JDK {}, {}\n{outcome}", jdk.release(), mode.name());
        }
        // The collector's own thread, which Java does not know, leads most of these pauses.
        let outcome = program.on_bromo(&["-Xmx64m", "-XX:+ConcurrentGCStress"], &[])?;
        ensure!(outcome.status.success() && outcome.stdout == EXPECTED, "JDK {}\n{outcome}", jdk.release());
        modes = &[Mode::Mixed];
    }
    Ok(())
}

/// `java` has no limit but the machine's memory.
#[test]
fn an_agent_that_has_no_room_for_more_references_gets_an_error() -> Result<()> {
    const EXPECTED: &str = "\
GetObjectsWithTags ends with 110, after millions: 1
GetLoadedClasses ends with 110
they can be counted: 2000
the newest is a root: 1
GetObjectsWithTags(1, &tag, &count, &list, NULL): 0
";
    let jdks = Jdk::all()?;
    let outcome = Program::build(&jdks[0], "HeapEvents")?.on_bromo(&[], &["references"])?;
    ensure!(outcome.status.success() && outcome.stdout == EXPECTED, "{outcome}");
    Ok(())
}

#[test]
fn agents_hear_of_machine_code() -> Result<()> {
    expect_as_on_java("CompiledCode", 17, &[Mode::Mixed])
}
