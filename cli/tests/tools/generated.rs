//! `check` and `explain` against the VM, on seeded hierarchies, including those that javac refuses.
//!
//! `HIERARCHIES` is their number (25) and `SEED` the seed (1).

use std::collections::BTreeMap;
use std::fmt::Write as _;

use bromo_classfile::InvokeKind;
use bromo_linker::model::{Call, Hierarchy, hierarchies};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::*;

/// The class of an object is not known before it is there, and verification lets any pass for an interface.
const NOT_IMPLEMENTED: &str = "does not implement the requested interface";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// A class path has one loader.
fn generate() -> Vec<Hierarchy> {
    let mut runner =
        TestRunner::new(Config { rng_seed: RngSeed::Fixed(setting("SEED", 1)), ..Config::default() });
    let generated = std::iter::repeat_with(|| {
        let mut hierarchy = hierarchies(7).new_tree(&mut runner).unwrap().current();
        for ty in &mut hierarchy.types {
            ty.loader = 0;
        }
        hierarchy
    });
    let usable = generated.filter(|hierarchy| hierarchy.types.len() > 3 && hierarchy.load().is_ok());
    usable.take(setting("HIERARCHIES", 25) as usize).collect()
}

/// As `Dispatch.java` prints it.
fn thrown(failure: &Value) -> String {
    format!("{}: {}", text(&failure["error"]), text(&failure["message"])).replace("'app'", "'loader0'")
}

#[test]
fn check_and_explain_agree_with_the_vm() {
    let (folder, all, mut script) = (TempDir::new().unwrap(), generate(), String::new());
    for (number, hierarchy) in all.iter().enumerate() {
        let calls = hierarchy.calls();
        let files: Files = (0..hierarchy.types.len())
            .map(|ty| (hierarchy.name(ty) + ".class", hierarchy.class_file(ty, &calls)))
            .collect();
        script += "hierarchy\n";
        for (_, bytes) in &files {
            writeln!(script, "type 0 {}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
                .unwrap();
        }
        for (number, call) in calls.iter().enumerate() {
            writeln!(script, "call{number} {} {}", call.caller, call.receiver).unwrap();
        }
        write_jar(&folder.path().join(format!("{number}.jar")), files);
    }
    fs::write(folder.path().join("script"), script).unwrap();
    let mut vm = Command::new(env!("CARGO_BIN_EXE_bromo"));
    let run = Outcome::of(
        vm.arg("-cp").arg(BUILT.join("classes")).args(["Dispatch", "script", "1"]).current_dir(&folder),
    );
    assert_eq!(run.code, 0, "{}", run.err);

    let (mut outcomes, mut kinds) = (run.out.lines(), BTreeMap::new());
    for (number, hierarchy) in all.iter().enumerate() {
        let tools = Tools::ask(folder.path(), number, hierarchy);
        for (number, call) in hierarchy.calls().into_iter().enumerate() {
            let (method, outcome) = (format!("call{number}"), outcomes.next().unwrap());
            let foreseeable = Some(outcome).filter(|outcome| !outcome.contains(NOT_IMPLEMENTED));
            let error = foreseeable.filter(|outcome| outcome.starts_with("java."));
            assert_eq!(
                tools.explained(&method, call).as_deref(),
                foreseeable,
                "explain: {call:?} in {hierarchy:?}"
            );
            assert_eq!(tools.found(&method, call), Vec::from_iter(error), "check: {call:?} in {hierarchy:?}");
            *kinds.entry(error.and_then(|error| error.split(':').next())).or_insert(0) += 1;
        }
        // Nothing else fails in a run, so nothing else may be reported.
        let mut sites = items(&tools.report["findings"]).iter().flat_map(|finding| items(&finding["sites"]));
        assert!(sites.all(|site| text(&site["method"]).starts_with("call")), "{hierarchy:?}");
    }
    println!("calls by their errors: {kinds:?}");
    assert_eq!((outcomes.next(), kinds.len()), (None, 5), "{kinds:?}");
}

struct Tools<'h> {
    hierarchy: &'h Hierarchy,
    report: Value,
    /// One for each type.
    explanations: Vec<Value>,
}

impl<'h> Tools<'h> {
    fn ask(folder: &Path, jar: usize, hierarchy: &'h Hierarchy) -> Self {
        let types = 0..hierarchy.types.len();
        let classes = types.clone().filter(|&ty| !hierarchy.types[ty].is_interface);
        let receivers: String = classes.map(|ty| format!(" --receiver {}", hierarchy.name(ty))).collect();
        let explain = |ty| {
            bromo_in(folder, &format!("explain -cp {jar}.jar --json {}.*{receivers}", hierarchy.name(ty)))
                .json()
        };
        let report = bromo_in(folder, &format!("check --json {jar}.jar")).json();
        Tools { hierarchy, report, explanations: types.map(explain).collect() }
    }

    fn name(&self, ty: usize) -> String {
        self.hierarchy.name(ty).replace('/', ".")
    }

    /// The error, or the position of the type whose method runs.
    fn explained(&self, method: &str, call: Call) -> Option<String> {
        let body = items(&self.explanations[call.caller]["methods"])
            .iter()
            .find(|body| body["method"]["name"] == method);
        let [site] = items(&body.unwrap()["calls"]) else { panic!("{body:?}") };
        if !site["failure"].is_null() {
            return Some(thrown(&site["failure"]));
        }
        let is_it = |selection: &&Value| {
            call.kind == InvokeKind::Static || selection["receiver"] == self.name(call.receiver)
        };
        let selection = items(&site["selections"]).iter().find(is_it)?;
        let owner =
            (0..self.hierarchy.types.len()).find(|&ty| selection["selected"]["class"] == self.name(ty));
        Some(owner.map_or_else(|| thrown(&selection["failure"]), |owner| owner.to_string()))
    }

    fn found(&self, method: &str, call: Call) -> Vec<String> {
        let is_by_receiver = matches!(call.kind, InvokeKind::Virtual | InvokeKind::Interface);
        let is_other = |class: &Value| {
            is_by_receiver && class["role"] == "receiver" && class["name"] != self.name(call.receiver)
        };
        let applies = |finding: &&Value| {
            items(&finding["sites"]).iter().any(|site| site["method"] == method)
                && !items(&finding["classes"]).iter().any(is_other)
        };
        items(&self.report["findings"]).iter().filter(applies).map(thrown).collect()
    }
}
