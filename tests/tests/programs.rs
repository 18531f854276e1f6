//! Turns each Java case into tests. The documentation of `bromo-tests` says how to write one.

use std::ffi::OsStr;
use std::process::ExitCode;

use anyhow::{Context, Result};
use bromo_tests::{Cache, Case, Jdk, Mode, bromo};
use libtest_mimic::{Arguments, Trial};

fn main() -> Result<ExitCode> {
    let arguments = Arguments::from_args();
    // The tests run on other threads, until the process ends.
    let jdk = &*Box::leak(Box::new(Jdk::find()?));
    let cache = &*Box::leak(Box::new(Cache::open(jdk)?));

    let mut trials = Vec::new();
    let mut selected = Vec::new();
    for case in &*Case::all()?.leak() {
        let mut own = vec![trial(case, "reference", move || cache.reference(case).map(drop))];
        for &mode in &case.modes {
            own.push(trial(case, mode.name(), move || compare(jdk, cache, case, mode)));
        }
        if own.iter().any(|trial| !arguments.is_filtered_out(trial)) {
            selected.push(case);
        }
        trials.extend(own);
    }
    if !arguments.list {
        cache.compile(&selected)?;
    }
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

fn trial(case: &Case, kind: &str, check: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(format!("{}::{kind}", case.name()), || check().map_err(|error| format!("{error:#}").into()))
}

fn compare(jdk: &Jdk, cache: &Cache, case: &Case, mode: Mode) -> Result<()> {
    let expected = cache.reference(case)?;
    let mut vm = jdk.hosting(bromo()?);
    let actual = cache.run(case, vm.args(mode.flags()).args(&case.bromo_flags))?;
    let words: Vec<_> = [vm.get_program()].into_iter().chain(vm.get_args()).collect();
    let rerun = || format!("`{}`", words.join(OsStr::new(" ")).display());
    actual.expect_result_of(&expected).with_context(rerun)?;
    if case.compare_stderr {
        actual.expect_stderr_of(&expected).with_context(rerun)?;
    }
    Ok(())
}
