//! What the optimiser makes of small methods, and what becomes of its code.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bromo_tests::{Jdk, Outcome, bromo, files_under, root};
use similar::TextDiff;
use tempfile::TempDir;

const OPENING: &str = "/* after ";

fn compile(jdk: &Jdk, folder: &str) -> Result<TempDir> {
    let (classes, sources) = (TempDir::new()?, files_under(&root().join(folder), "java")?);
    Outcome::of_success(jdk.tool("javac").arg("-d").arg(classes.path()).args(sources))?;
    Ok(classes)
}

fn run(jdk: &Jdk, classes: &Path, arguments: &str) -> Result<String> {
    Ok(Outcome::of_success(jdk.hosting(bromo()?).arg("-cp").arg(classes).args(arguments.split(' ')))?.stdout)
}

/// Each file in `tests/passes` ends with the graph of its method `subject` after a pass. `BLESS=1` rewrites those.
#[test]
fn passes_give_the_graphs_beside_their_sources() -> Result<()> {
    let jdk = Jdk::find()?;
    let (classes, mut differences) = (compile(&jdk, "tests/passes")?, String::new());
    for path in files_under(&root().join("tests/passes"), "java")? {
        let (text, class) = (fs::read_to_string(&path)?, path.file_stem().unwrap_or_default().display());
        let (source, expected) = text.split_once(OPENING).with_context(|| format!("{class} has no graph"))?;
        let pass = expected.lines().next().unwrap_or_default();
        let printed = run(
            &jdk,
            classes.path(),
            &format!("-Xbatch -XX:CompileThreshold=400 -XX:PrintIR={class}::subject {class}"),
        )?;
        let (_, graph) = printed
            .split_once(&format!(" after {pass}\n"))
            .with_context(|| format!("{class}: no {pass} in\n{printed}"))?;
        let lines =
            graph.lines().take_while(|line| !line.is_empty()).flat_map(|line| line.split("  ;").next());
        let actual = format!("{source}{OPENING}{pass}\n{}\n*/\n", lines.collect::<Vec<_>>().join("\n"));
        if env::var_os("BLESS").is_some() {
            fs::write(&path, actual)?;
        } else if actual != text {
            differences += &format!("{class}:\n{}", TextDiff::from_lines(&text, &actual).unified_diff());
        }
    }
    ensure!(differences.is_empty(), "\n{differences}");
    Ok(())
}

/// What `-XX:+PrintCompilation` says of the method `Phases::work`, without times, numbers and sizes.
fn events(flags: &str) -> Result<Vec<String>> {
    let jdk = Jdk::find()?;
    let printed =
        run(&jdk, compile(&jdk, "tests/optimizer")?.path(), &format!("-XX:+PrintCompilation {flags}"))?;
    let event = |line: &str| {
        let (before, after) = line.split_once(" Phases::work")?;
        Some(format!(
            "{}{}",
            before.split_whitespace().last()?,
            if after.starts_with(':') { after } else { "" }
        ))
    };
    Ok(printed.lines().filter_map(event).collect())
}

#[test]
fn cold_code_is_freed_and_can_become_hot_again() -> Result<()> {
    let events = events("-Xbatch -XX:ColdCodeAge=100 Phases 20000 1500 20000")?;
    let mut rest = events.iter();
    for wanted in ["baseline", "optimised", "optimised: cold", "optimised: freed", "baseline", "optimised"] {
        ensure!(rest.any(|event| event == wanted), "no `{wanted}` in its turn among {events:?}");
    }
    Ok(())
}

#[test]
fn flags_choose_the_tiers() -> Result<()> {
    assert_eq!(events("-Xbatch Phases 20000")?, ["baseline", "optimised"]);
    assert_eq!(events("-Xbatch -client -server Phases 20000")?, ["baseline", "optimised"]);
    assert_eq!(events("-Xbatch -client Phases 20000")?, ["baseline"]);
    assert_eq!(events("-Xbatch -XX:TieredStopAtLevel=1 Phases 20000")?, ["baseline"]);
    assert_eq!(events("-Xbatch -XX:CompileThreshold=30000 Phases 20000")?, ["baseline"]);
    assert_eq!(events("-Xint Phases 20000")?, [""; 0]);
    Ok(())
}

#[test]
fn rebuilt_objects_are_collected_where_nothing_polls() -> Result<()> {
    let jdk = Jdk::find()?;
    let (classes, depth) = (compile(&jdk, "tests/optimizer")?, 200_000i64);
    let sum = depth * (depth + 1) / 2;
    for (way, result) in [
        ("trapping", 2 * sum + depth),
        ("discarded", sum + depth),
        ("unwinding", 2 * sum),
        ("keeping", -1),
        ("hoarding", -1),
    ] {
        let arguments = format!("-Xmx8m -Xbatch -XX:CompileThreshold=100 RebuiltInDepth {way}");
        assert_eq!(run(&jdk, classes.path(), &arguments)?, format!("{result}\n"), "{way}");
    }
    Ok(())
}

#[test]
fn a_heap_that_rebuilt_objects_overfill_leaves_the_program_sound() -> Result<()> {
    let jdk = Jdk::find()?;
    let classes = compile(&jdk, "tests/optimizer")?;
    for way in ["swallows", "locks"] {
        let arguments = format!("-Xmx8m -Xbatch -XX:CompileThreshold=100 Overfull {way}");
        assert_eq!(run(&jdk, classes.path(), &arguments)?, "true\n", "{way}");
    }
    Ok(())
}

#[test]
fn a_program_goes_on_when_the_code_cache_is_full() -> Result<()> {
    let jdk = Jdk::find()?;
    let classes = compile(&jdk, "tests/optimizer")?;
    let flags = "-Xcomp -XX:CompileThreshold=10 -XX:ReservedCodeCacheSize=64k";
    assert_eq!(run(&jdk, classes.path(), &format!("{flags} Phases 1000 500 1000"))?, "999000\n");
    Ok(())
}
