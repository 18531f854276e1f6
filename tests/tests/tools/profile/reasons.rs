//! Each thing that the profiler says of a method or a call, with a program that provokes it.

use std::collections::HashMap;
use std::io::Write;

use serde_json::Value;

use super::*;

/// All that the page has on a method, a line for each note and call.
pub fn said_of(profile: &Value, name: &str) -> String {
    let list = |value: &Value, key: &str| value[key].as_array().unwrap().clone();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut said = String::new();
    for frame in list(profile, "frames").iter().filter(|frame| frame["name"] == name) {
        for note in list(frame, "notes") {
            said += &format!("{}: {}\n", text(&note["label"]), text(&note["text"]));
        }
        for call in list(frame, "calls") {
            said += &format!("calls {}", text(&call["target"]));
            let receivers =
                Vec::from_iter(list(&call, "receivers").iter().map(|receiver| text(&receiver[0])));
            if !receivers.is_empty() {
                said += &format!(": receivers {}", receivers.join(", "));
            }
            for way in list(&call, "ways") {
                let subject = Some(text(&way["subject"]) + ": ").filter(|subject| subject.len() > 2);
                said += &format!(
                    ": {}{}; {}",
                    subject.unwrap_or_default(),
                    text(&way["dispatch"]),
                    text(&way["inlining"])
                );
            }
            said += "\n";
        }
    }
    said
}

/// Of a run with `--alloc`.
fn profile_of(jdk: &Jdk, folder: &Path, line: &str) -> (Outcome, Value) {
    let outcome = run_in(jdk, folder, &format!("--alloc --html page.html --force -Xbatch {line}"));
    assert!(outcome.status.success(), "{outcome}");
    (outcome, data_of(&folder.join("page.html")))
}

#[test]
fn each_reason_is_given_where_it_is_provoked() {
    let folder = TempDir::new().unwrap();
    made::for_reasons(folder.path());
    let mut agent = zip::ZipWriter::new(fs::File::create(folder.path().join("agent.jar")).unwrap());
    agent.start_file("META-INF/MANIFEST.MF", zip::write::SimpleFileOptions::default()).unwrap();
    agent.write_all(b"Premain-Class: Reasons\nCan-Retransform-Classes: true\n").unwrap();
    agent.finish().unwrap();
    let commands = [
        "quiet",
        "dontinline,Reasons::case*",
        "dontinline,*::work",
        "dontinline,Made*::accept",
        "exclude,Reasons::caseExcluded",
    ];
    let commands = commands.map(|command| format!("-XX:CompileCommand={command}")).join(" ");
    let source = fs::read_to_string(root().join("tests/tools/profile/Reasons.java")).unwrap();
    let lines = Vec::from_iter(source.lines().map(str::trim));

    on_each_jdk(|jdk| {
        let line = format!("-javaagent:agent.jar -XX:CompileThreshold=1000 {commands} Reasons .");
        let (outcome, profile) = profile_of(jdk, folder.path(), &line);
        assert_eq!(outcome.stdout, "unloaded\n", "neither the compilers nor the profiler keep a class");
        let (mut count, mut wrong) = (0, String::new());
        for (index, line) in lines.iter().enumerate() {
            let Some((name, wanted)) = line.strip_prefix("// ").and_then(|line| line.split_once(": ")) else {
                continue;
            };
            let code = index + lines[index..].iter().position(|line| !line.starts_with("//")).unwrap();
            let (said, wanted) = (said_of(&profile, name), wanted.replace("LINE", &(code + 1).to_string()));
            if !wanted.strip_prefix("no ").map_or(said.contains(&wanted), |unwanted| !said.contains(unwanted))
            {
                wrong += &format!("{name}: wanted\n  {wanted}\nfound\n{said}\n");
            }
            count += 1;
        }
        assert!(wrong.is_empty() && count >= 50, "of {count}:\n{wrong}");
        if jdk.release() < 25 {
            assert_has(
                &said_of(&profile, "AccessController.executePrivileged"),
                "reads the arguments from its frame",
            );
            assert_has(
                &said_of(&profile, "AccessController.doPrivileged"),
                "wants it to keep a frame of its own",
            );
        }
    });
}

#[test]
fn a_flag_that_holds_the_compilers_back_is_named() {
    let folder = TempDir::new().unwrap();
    let only_caller = "-XX:CompileCommand=compileonly,Work::tasks Work tasks";
    let mut profiles = HashMap::new();
    for (line, method, wanted) in [
        (only_caller, "Work.handle", "through the itable; not inlined: no receiver had been counted here"),
        (
            only_caller,
            "Work.tasks",
            "calls Work.casts: direct; not inlined: it had run too seldom to have counters",
        ),
        ("-Xint Work bytes", "Work.bytes", "not optimised: -Xint turns the compilers off"),
        (
            "-Xint Work bytes",
            "Work.allocate",
            "calls Work.bytes: direct; not inlined: the caller is not running",
        ),
        ("-client Work bytes", "Work.bytes", "not optimised: -client or -XX:TieredStopAtLevel turns"),
        (
            "-XX:CompileCommand=compileonly,No::one Work bytes",
            "Work.bytes",
            "compileonly names only other methods",
        ),
        ("-Xcomp -XX:ReservedCodeCacheSize=64k Work bytes", "Work.bytes", "raise -XX:ReservedCodeCacheSize"),
        (
            "-XX:DeoptStress=10 -XX:CompileThreshold=100 Work bytes",
            "Work.allocate",
            "as -XX:DeoptStress asks for it",
        ),
        ("-XX:ColdCodeAge=100 Work nap", "Work.bytes", "as it had not been called for a while"),
        (
            "-XX:CompileThreshold=8 -XX:CompileCommand=dontinline,*::casts Work fickle",
            "Work.casts",
            "the optimiser gave up on it after 24 failed attempts",
        ),
    ] {
        let profile = profiles.entry(line).or_insert_with(|| profile_of(&jdks()[0], folder.path(), line).1);
        assert_has(&said_of(profile, method), wanted);
    }
}
