use crate::*;

/// The notes that a run prints, without the folder in their paths.
fn notes(line: &str) -> String {
    let err = bromo(line).err.replace(&format!("{}/", BUILT.canonicalize().unwrap().display()), "");
    err.find("bromo: note").map_or(String::new(), |start| err[start..].to_owned())
}

const METHOD: &str = "\
bromo: note on the NoSuchMethodError for void lib.Lib.greet(java.lang.String, int)
  caller    app.App$Method in app.jar
  target    lib.Lib in old.jar
  shadowed  lib.Lib in new.jar, which has the member (public static)
  nearest   void lib.Lib.greet(java.lang.String)
";

#[test]
fn a_note_follows_the_unchanged_stack_trace() {
    let line = "-cp app.jar:old.jar:new.jar app.App$Method";
    assert_eq!(notes(line), METHOD);
    let (with, without) = (bromo(line), bromo(&format!("-XX:LinkageNotes=none {line}")));
    assert!(without.err.contains("NoSuchMethodError: 'void lib.Lib.greet(java.lang.String, int)'\n"));
    assert!(
        with.code == 1
            && with.err.strip_prefix(&without.err).is_some_and(|rest| rest.starts_with("bromo: note"))
    );
}

#[test]
fn each_kind_of_error_names_its_jars() {
    for (main, rows) in [
        ("Field", &["NoSuchFieldError for long lib.Lib.limit", "nearest   int lib.Lib.limit"][..]),
        (
            "Access",
            &["IllegalAccessError", "caller    app.App$Access in app.jar", "has the member (public static)"],
        ),
        ("Static", &["IncompatibleClassChangeError", "target    lib.Lib in old.jar"]),
        ("Inherited", &["shadowed  lib.Lib$Parent in new.jar, which has the member (public)"]),
        ("Handle", &["caller    app.App$Handle in app.jar", "nearest   void lib.Lib.shutdown()"]),
        (
            "Abstract",
            &[
                "caller    lib.Lib in old.jar",
                "receiver  app.App$Abstract in app.jar",
                "Plugin in new.jar, which lacks",
            ],
        ),
        (
            "Verify",
            &[
                "verified  app.App$Drawing in app.jar",
                "target    lib.Lib$Square in old.jar",
                "shadowed  lib.Lib$Square in new.jar",
            ],
        ),
        ("Final", &["subtype   app.App$Derived in app.jar", "target    lib.Lib$Base in old.jar"]),
        // The launcher catches this one, and halts.
        ("Derived", &["subtype   app.App$Derived in app.jar", "shadowed  lib.Lib$Base in new.jar"]),
    ] {
        let note = notes(&format!("-cp app.jar:old.jar:new.jar app.App${main}"));
        assert!(rows.iter().all(|row| note.contains(row)), "{main}:\n{note}");
    }
    let missing = "\
bromo: note on the NoClassDefFoundError
  caller    app.App$Missing in app.jar
  target    lib.Lib$Newer, which loader 'app' does not find
  package   is in old.jar
";
    assert_eq!(notes("-cp app.jar:old.jar app.App$Missing"), missing);
    let constraint = notes("-cp app.jar:new.jar app.App$Constraint");
    for loader in ["'app'", "'plugins'"] {
        assert!(
            constraint.contains(&format!("namesake  lib.Lib$Token in new.jar, by loader {loader}")),
            "{constraint}"
        );
    }
}

#[test]
fn a_caught_error_has_a_note_as_a_cause_or_by_the_flag() {
    let line = "-cp app.jar:old.jar:new.jar app.App$Caught";
    assert_eq!(notes(line), "");
    assert_eq!(notes(&format!("{line} rethrow")), METHOD);
    assert_eq!(notes(&format!("-XX:LinkageNotes=all {line}")), METHOD);
    assert!(bromo(&format!("-XX:LinkageNotes=some {line}")).err.contains("none, uncaught or all"));
}
