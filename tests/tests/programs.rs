//! Turns each Java case into tests. The documentation of `bromo-tests` says how to write one.

use std::ffi::OsStr;
use std::process::ExitCode;
use std::{fs, thread};

use anyhow::{Context, Result};
use bromo_tests::{Cache, Case, Jdk, Mode, bromo, setting};
use libtest_mimic::{Arguments, Trial};

fn main() -> Result<ExitCode> {
    let mut arguments = Arguments::from_args();
    // Many cases wait for a time, or use one thread while the others end.
    arguments.test_threads.get_or_insert(thread::available_parallelism()?.get() + 1);
    // The tests run on other threads, until the process ends.
    let (jdks, cases) = (&*Jdk::all()?.leak(), &*Case::all()?.leak());
    let all_modes = setting("ALL_MODES", 0)? != 0;

    let mut trials = Vec::new();
    let mut compilations = Vec::new();
    for (index, jdk) in jdks.iter().enumerate() {
        let cache = &*Box::leak(Box::new(Cache::open(jdk)?));
        let mut selected = Vec::new();
        for case in cases.iter().filter(|case| case.runs_on(jdk.release())) {
            let is_first = !jdks[..index].iter().any(|earlier| case.runs_on(earlier.release()));
            let mut own = Vec::new();
            if is_first {
                own.push(trial(case, "reference", move || cache.reference(case).map(drop)));
            }
            let usual = case.modes.iter().find(|&&mode| mode == Mode::Mixed).or(case.modes.first());
            for &mode in case.modes.iter().filter(|&mode| is_first || all_modes || Some(mode) == usual) {
                let prefix = if is_first { String::new() } else { format!("jdk{}::", jdk.release()) };
                own.push(trial(case, &(prefix + mode.name()), move || compare(jdk, cache, case, mode)));
            }
            if own.iter().any(|trial| !arguments.is_filtered_out(trial)) {
                selected.push(case);
            }
            trials.extend(own);
        }
        if !arguments.list {
            compilations.push(thread::spawn(move || cache.compile(&selected)));
        }
    }
    for compilation in compilations {
        compilation.join().expect("compiling does not panic")?;
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn trial(case: &Case, kind: &str, check: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(format!("{}::{kind}", case.name()), || check().map_err(|error| format!("{error:#}").into()))
}

fn compare(jdk: &Jdk, cache: &Cache, case: &Case, mode: Mode) -> Result<()> {
    let wanted = setting("STRESS", 0)? as usize;
    if wanted == 0 || case.shuns_stress {
        return compare_with(jdk, cache, case, mode, &[]);
    }
    // Cases differ a millionfold in what they allocate, so each gets the period that suits it.
    for period in [10_000_019, 1_000_003, 100_003, 10_007, 1009, 101, 11] {
        let folder = tempfile::tempdir()?;
        let log = folder.path().join("gc.log");
        let flags = [format!("-XX:GCStress={period}"), format!("-Xlog:gc:{}", log.display())];
        compare_with(jdk, cache, case, mode, &flags)?;
        if fs::read_to_string(log)?.lines().count() >= wanted {
            break;
        }
    }
    Ok(())
}

fn compare_with(jdk: &Jdk, cache: &Cache, case: &Case, mode: Mode, flags: &[String]) -> Result<()> {
    let expected = cache.reference(case)?;
    let mut vm = jdk.hosting(bromo()?);
    let actual = cache.run(case, vm.args(mode.flags()).args(flags).args(&case.bromo_flags))?;
    let words: Vec<_> = [vm.get_program()].into_iter().chain(vm.get_args()).collect();
    let rerun = || format!("`{}`", words.join(OsStr::new(" ")).display());
    actual.expect_result_of(&expected).with_context(rerun)?;
    if case.compare_stderr {
        actual.expect_stderr_of(&expected).with_context(rerun)?;
    }
    Ok(())
}
