use std::fs;

use bromo_classfile::attribute::SourceFile;
use bromo_classfile::{ClassBuilder, InvokeKind, MethodFlags, Opcode};

use crate::*;

fn messages(outcome: &Outcome) -> Vec<String> {
    items(&outcome.json()["findings"]).iter().map(|finding| text(&finding["message"]).to_owned()).collect()
}

fn manifest(text: &str) -> (String, Vec<u8>) {
    ("META-INF/MANIFEST.MF".into(), text.into())
}

/// A class whose `main` calls a static method.
fn caller(name: &str, class: &str, method: &str) -> (String, Vec<u8>) {
    let mut builder = ClassBuilder::new(61, name);
    builder.method(MethodFlags::PUBLIC | MethodFlags::STATIC, "main", "([Ljava/lang/String;)V", |code| {
        code.op(Opcode::ALOAD_0)
            .invoke(InvokeKind::Static, class, method, "([Ljava/lang/String;)V")
            .op(Opcode::RETURN);
    });
    (format!("{name}.class"), builder.build().unwrap())
}

#[test]
fn the_error_that_ends_a_program_is_found_with_its_stack() {
    for main in ["Field", "Access", "Static", "Missing", "Inherited", "Abstract", "Verify", "Final", "Handle"]
    {
        let run = bromo(&format!("-cp app.jar:old.jar app.App${main}"));
        let check = bromo(&format!("check -cp app.jar:old.jar --main app.App.{main} --json"));
        let report = check.json();
        let reached: Vec<_> =
            items(&report["findings"]).iter().filter(|finding| !finding["path"].is_null()).collect();
        let [finding] = reached[..] else { panic!("{main}: {reached:#?}") };
        let thrown = format!(
            "Exception in thread \"main\" {}: {}",
            text(&finding["error"]),
            text(&finding["message"])
        );
        assert!(check.code == 1 && run.err.starts_with(&thrown), "{thrown}\n{run:?}");

        let frames = [&finding["sites"][0]].into_iter().chain(items(&finding["path"]));
        let frames = frames.map(|at| {
            format!(
                "\tat {}.{}({}:{})",
                text(&at["class"]),
                text(&at["method"]),
                text(&at["file"]),
                at["line"]
            )
        });
        let stack = run.err.lines().filter(|line| line.starts_with("\tat ") && !line.contains("java.base/"));
        assert_eq!(frames.collect::<Vec<_>>(), stack.collect::<Vec<_>>(), "{main}");
    }
}

#[test]
fn a_finding_names_both_jars_and_the_copy_that_would_do() {
    let report = bromo("check -cp app.jar:old.jar:new.jar --main app.App$Method").out;
    let expected = "
  'void lib.Lib.greet(java.lang.String, int)'
    target    lib.Lib in old.jar
    shadowed  lib.Lib in new.jar, which has the member (public static)
    nearest   void lib.Lib.greet(java.lang.String)
    at        app.App$Method.greet(App.java:11) in app.jar
      from    app.App$Method.lambda$main$0(App.java:10) in app.jar
      from    app.App$Method.main(App.java:10) in app.jar
";
    assert!(report.contains(expected), "{report}");
    assert!(
        report.contains("  old.jar shadows 6 classes of new.jar\n    lib.Lib, lib.Lib$Base, "),
        "{report}"
    );
}

#[test]
fn copies_that_differ_are_listed_but_are_no_findings() {
    let folder = scratch();
    fs::copy(folder.path().join("new.jar"), folder.path().join("same.jar")).unwrap();
    let check = bromo_in(&folder, "check app.jar new.jar same.jar old.jar --json");
    let report = check.json();
    assert_eq!((check.code, &report["format"], &report["version"]), (0, &"bromo-check".into(), &1.into()));
    let [pair] = items(&report["duplicates"]) else { panic!("{report}") };
    assert_eq!([text(&pair["used"]), text(&pair["shadowed"])], ["new.jar", "old.jar"]);
}

#[test]
fn only_the_programs_that_fail_have_findings() {
    let fine = ["FineProbe", "FineUnreached", "FineFlag", "FinePolymorphic"];
    for main in fine.into_iter().chain(["Beside", "Resources", "Library", "Callback", "Internal"]) {
        let run = bromo(&format!("-cp careful.jar:new.jar careful.Careful${main}"));
        let check = bromo(&format!("check -cp careful.jar:new.jar --main careful.Careful${main} --json"));
        let code = i32::from(!fine.contains(&main));
        assert_eq!((run.code, check.code), (code, code), "{main}: {}", check.out);
        for finding in items(&check.json()["findings"]) {
            let is_thrown_at = |site: &Value| run.err.contains(&format!(".java:{})", site["line"]));
            assert!(
                run.err.contains(text(&finding["error"]))
                    && items(&finding["sites"]).iter().all(is_thrown_at),
                "{finding}"
            );
        }
    }
    let internal = "check -cp careful.jar:new.jar --main careful.Careful$Internal --add-exports java.base/";
    assert_eq!(bromo(&format!("{internal}sun.security.util=ALL-UNNAMED")).code, 0);
    bromo(&format!("{internal}nowhere")).assert_refused("java.base/nowhere");
}

#[test]
fn all_shows_what_is_no_finding() {
    let check = bromo("check -cp careful.jar:new.jar --main careful.Careful$FineFlag --all --json");
    let report = check.json();
    let statuses: Vec<_> =
        items(&report["findings"]).iter().map(|finding| text(&finding["status"])).collect();
    assert_eq!((check.code, &*statuses), (0, &["guarded", "optional", "unreached", "unreached"][..]));
    assert_eq!(items(&report["summary"]["optional_libraries"]), ["opt.Extra"]);
}

#[test]
fn a_conflict_counts_if_anything_names_its_class() {
    let folder = scratch();
    let main = caller("Main", "Main", "main");
    write_jar(&folder.path().join("plugin.jar"), vec![caller("x/Plugin", "lib/Lib", "gone")]);
    write_jar(&folder.path().join("bare.jar"), vec![main.clone()]);
    write_jar(
        &folder.path().join("set.jar"),
        vec![main, ("app.properties".into(), b"plugin=x.Plugin\r\n".into())],
    );
    assert_eq!(bromo_in(&folder, "check bare.jar plugin.jar old.jar --main Main").code, 0);
    assert_eq!(bromo_in(&folder, "check bare.jar plugin.jar old.jar --main Main --all").code, 0);
    assert_eq!(bromo_in(&folder, "check set.jar plugin.jar old.jar --main Main").code, 1);
    assert_eq!(bromo_in(&folder, "check bare.jar plugin.jar old.jar").code, 1);
}

#[test]
fn a_member_that_a_supertype_has_lost_names_that_jar() {
    let folder = scratch();
    let heir = ClassBuilder::new(61, "x/Heir").extends("lib/Lib$Child").build().unwrap();
    let files = vec![
        ("x/Heir.class".into(), heir),
        caller("x/User", "x/Heir", "gone"),
        caller("x/Main", "x/Main", "main"),
    ];
    write_jar(&folder.path().join("heir.jar"), files);
    let rows = "target    x.Heir in heir.jar\n    inherits  lib.Lib$Child in old.jar\n";
    let check = bromo_in(&folder, "check heir.jar old.jar --main x.Main");
    assert!(check.code == 1 && check.out.contains(rows), "{check:?}");
    let run = bromo_in(&folder, "-cp heir.jar:old.jar x.User").err;
    let row = run.lines().find(|line| line.starts_with("  inherits  lib.Lib$Child in "));
    assert!(row.is_some_and(|row| row.ends_with("/old.jar")), "{run}");
}

#[test]
fn dead_code_within_one_package_of_a_jar_is_no_conflict() {
    let folder = scratch();
    let check = |user: &str, main: &str| {
        let files = vec![caller("x/Main", "x/Main", "main"), caller(user, "x/Main", "gone")];
        write_jar(&folder.path().join("one.jar"), files);
        bromo_in(&folder, &format!("check one.jar --main {main}")).code
    };
    assert_eq!([check("x/User", "x.Main"), check("x/User", "x.User"), check("y/User", "x.Main")], [0, 1, 1]);
}

#[test]
fn another_language_may_leave_a_method_out() {
    let folder = scratch();
    let check = |source: &str, is_one_jar: bool| {
        let mut class = ClassBuilder::new(61, "x/Half");
        let file = class.pool().add_utf8(source);
        class.implements("lib/Lib$Plugin").default_constructor().attribute(SourceFile(file));
        let library = package_files(&BUILT.join("old"), "lib", "").into_iter().filter(|_| is_one_jar);
        let files = library.chain([("x/Half.class".into(), class.build().unwrap())]).collect();
        write_jar(&folder.path().join("half.jar"), files);
        let check = bromo_in(&folder, "check half.jar old.jar --json");
        (check.code, check.json()["summary"]["partial"].as_u64().unwrap())
    };
    assert_eq!(
        [check("half.clj", true), check("half.clj", false), check("Half.java", true)],
        [(0, 1), (1, 0), (1, 0)]
    );
}

#[test]
fn only_the_annotations_of_a_library_make_a_class_a_start() {
    let folder = scratch();
    let check = |annotation: &str| {
        let mut class = ClassBuilder::new(61, "Bean");
        class.method(MethodFlags::STATIC, "go", "()V", |code| {
            code.invoke(InvokeKind::Static, "absent/Library", "go", "()V").op(Opcode::RETURN);
        });
        let [high, low] = class.pool().add_utf8(annotation).0.to_be_bytes();
        class.raw_attribute("RuntimeVisibleAnnotations", &[0, 1, high, low, 0, 0]);
        let files = vec![("Bean.class".into(), class.build().unwrap()), caller("Main", "Main", "main")];
        write_jar(&folder.path().join("bean.jar"), files);
        bromo_in(&folder, "check bean.jar old.jar --main Main").code
    };
    assert_eq!(["Llib/Lib$Plugin;", "LMain;", "Ljava/lang/Deprecated;"].map(check), [1, 0, 0]);
}

#[test]
fn jars_are_read_as_java_reads_them() {
    let (folder, app) = (scratch(), || package_files(&BUILT.join("classes"), "app", ""));
    let check = |line: &str| bromo_in(&folder, &format!("check --json {line}"));
    let conflicts = messages(&check("app.jar old.jar"));
    assert_eq!(conflicts.len(), 12, "{conflicts:#?}");

    let versions = |release: u16| {
        let mut files = package_files(&BUILT.join("old"), "lib", "");
        files.extend(package_files(&BUILT.join("classes"), "lib", &format!("META-INF/versions/{release}/")));
        write_jar(&folder.path().join("both.jar"), [files, vec![manifest("Multi-Release: true\n")]].concat());
        messages(&check("app.jar both.jar"))
    };
    assert_eq!((versions(11), versions(99)), (Vec::new(), conflicts.clone()));

    fs::rename(folder.path().join("old.jar"), folder.path().join("old lib.jar")).unwrap();
    write_jar(
        &folder.path().join("thin.jar"),
        [app(), vec![manifest("Class-Path: no.jar old%20lib.jar thin.jar\n")]].concat(),
    );
    assert_eq!(messages(&check("thin.jar")), conflicts);

    let mut fat = package_files(&BUILT.join("classes"), "app", "BOOT-INF/classes/");
    fat.push(manifest("Spring-Boot-Classes: BOOT-INF/classes/\nSpring-Boot-Lib: BOOT-INF/lib/\n"));
    fat.push(("BOOT-INF/lib/old.jar".into(), fs::read(BUILT.join("old.jar")).unwrap()));
    write_jar(&folder.path().join("fat.jar"), fat);
    let report = check("fat.jar");
    assert_eq!(messages(&report), conflicts);
    assert!(
        report.out.contains("fat.jar!/BOOT-INF/lib/old.jar")
            && report.out.contains("fat.jar!/BOOT-INF/classes")
    );
}

#[test]
fn a_package_of_the_jdk_is_never_taken_from_a_jar() {
    let folder = scratch();
    let files =
        vec![caller("Main", "org/w3c/dom/Extra", "main"), caller("org/w3c/dom/Extra", "Main", "main")];
    write_jar(&folder.path().join("split.jar"), files);
    assert_eq!(messages(&bromo_in(&folder, "check split.jar --json")), ["org/w3c/dom/Extra"]);
    assert!(bromo_in(&folder, "-cp split.jar Main").err.contains("NoClassDefFoundError: org/w3c/dom/Extra"));
}

#[test]
fn a_baseline_accepts_what_it_lists() {
    let folder = scratch();
    let (path, check) = (folder.path().join("known"), |flag: &str| {
        bromo_in(&folder, &format!("check app.jar old.jar {flag} known"))
    });
    assert_eq!(check("--write-baseline").code, 0);
    let written = fs::read_to_string(&path).unwrap();
    let line = "NoSuchFieldError app.App$Field.main([Ljava/lang/String;)V -> lib.Lib.limit:J\n";
    assert!(written.starts_with("bromo-baseline 1\n") && written.contains(line), "{written}");

    let edited = format!("\u{feff}# Why\n{}\n\nVerifyError a.B -> a.C", written.replace(' ', "\t "))
        .replace('\n', " \r\n");
    fs::write(&path, edited).unwrap();
    let accepted = check("--baseline");
    assert!(
        accepted.code == 0 && accepted.out.contains("The baseline has 1 line that nothing matches"),
        "{accepted:?}"
    );
    check("--write-baseline");
    let rewritten = fs::read_to_string(&path).unwrap();
    assert!(rewritten.starts_with("# Why") && !rewritten.contains("a.B"), "{rewritten}");

    fs::write(&path, written.replace(line, "")).unwrap();
    let left = check("--baseline").out;
    assert!(left.contains("\n  'long lib.Lib.limit'\n") && left.contains("\n1 finding in "), "{left}");
    for (contents, reason) in [
        ("bromo-baseline 2\n", "not 2"),
        ("bromo-baseline 1\n\nnonsense\n", "line 3"),
        ("notes", "must begin"),
    ] {
        fs::write(&path, contents).unwrap();
        check("--baseline").assert_refused(reason);
        check("--write-baseline").assert_refused(reason);
        assert_eq!(fs::read_to_string(&path).unwrap(), contents);
    }
}

#[test]
fn unusable_input_is_named() {
    let folder = scratch();
    fs::write(folder.path().join("text.jar"), "some text").unwrap();
    let mut damaged = fs::read(BUILT.join("app.jar")).unwrap();
    let magic = damaged.windows(4).position(|bytes| bytes == [0xca, 0xfe, 0xba, 0xbe]).unwrap();
    damaged[magic + 20] ^= 1;
    fs::write(folder.path().join("damaged.jar"), damaged).unwrap();
    for (line, reason) in [
        ("check", "Usage"),
        ("check nowhere.jar", "nowhere.jar"),
        ("check -cp nowhere.jar", "holds no classes"),
        ("check -cp app.jar:text.jar", "text.jar"),
        ("check damaged.jar new.jar", "damaged.jar!/app/"),
        ("check app.jar --main app.Absent", "no class app.Absent"),
        ("check app.jar --main app.App", "app.App has no main method"),
        ("check app.jar --baseline absent", "absent"),
    ] {
        bromo_in(&folder, line).assert_refused(reason);
    }
}
