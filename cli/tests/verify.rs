//! `bromo verify`, on classes made by the builder.

use std::fs;
use std::path::Path;
use std::process::Command;

use bromo_classfile::attribute::SourceFile;
use bromo_classfile::{ClassBuilder, MethodFlags, Opcode};
use tempfile::TempDir;

/// A folder with `good/p/{Parent, Child}`, and with `bad/Broken`, of which two methods fail.
fn classes() -> TempDir {
    let mut broken = ClassBuilder::new(61, "Broken");
    let file = broken.pool().add_utf8("Broken.java");
    broken
        .attribute(SourceFile(file))
        .method(MethodFlags::STATIC, "zero", "()I", |code| _ = code.line(3).float(0.0).op(Opcode::IRETURN))
        .method(MethodFlags::STATIC, "fine", "()V", |code| _ = code.op(Opcode::RETURN))
        .method(MethodFlags::STATIC, "cast", "(Ljava/lang/Object;)Ljava/lang/String;", |code| {
            code.op(Opcode::ALOAD_0).op(Opcode::ARETURN);
        });
    let folder = TempDir::new().unwrap();
    put(&folder, "bad/Broken.class", &broken);
    put(&folder, "good/p/Parent.class", ClassBuilder::new(61, "p/Parent").default_constructor());
    put(&folder, "good/p/Child.class", &child());
    folder
}

fn child() -> ClassBuilder {
    ClassBuilder::new(61, "p/Child").extends("p/Parent").default_constructor().clone()
}

fn put(folder: &TempDir, name: &str, class: &ClassBuilder) {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, class.build().unwrap()).unwrap();
}

fn jar(folder: &TempDir, name: &str, contents: &str) {
    let tool = std::env::var_os("JAVA_HOME").map_or("jar".into(), |home| Path::new(&home).join("bin/jar"));
    assert!(
        Command::new(tool)
            .args(["cfM", name, "-C", contents, "."])
            .current_dir(folder)
            .status()
            .unwrap()
            .success()
    );
}

/// The exit code, standard output and standard error.
fn bromo(folder: &TempDir, line: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bromo"));
    let output = command.args(line.split(' ')).current_dir(folder).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

fn clean(count: usize) -> (i32, String, String) {
    (0, format!("classes checked: {count}, skipped: 0, findings: 0\n"), String::new())
}

#[test]
fn every_failing_method_is_reported() {
    let expected = "\
bad/Broken.class: int Broken.zero(): Bad type on operand stack
    at 1: ireturn (Broken.java:3)
    expected int, found float
bad/Broken.class: java.lang.String Broken.cast(java.lang.Object): Bad return type
    at 1: areturn
    expected java.lang.String, found java.lang.Object
classes checked: 3, skipped: 0, findings: 2
";
    assert_eq!(bromo(&classes(), "verify good bad"), (1, expected.into(), String::new()));
}

#[test]
fn a_class_is_found_wherever_it_lies() {
    let folder = classes();
    assert_eq!(bromo(&folder, "verify good/p"), clean(2));
    assert_eq!(bromo(&folder, "verify good/p/Child.class"), clean(1));
}

#[test]
fn jars_are_verified_and_searched() {
    let folder = classes();
    jar(&folder, "good.jar", "good");
    jar(&folder, "bad.jar", "bad");
    put(&folder, "Alone.class", &child());
    assert_eq!(bromo(&folder, "verify -cp * Alone.class"), clean(1));
    let (code, out, _) = bromo(&folder, "verify bad.jar");
    assert!(code == 1 && out.starts_with("bad.jar!/Broken.class: int Broken.zero()"), "{out}");
}

#[test]
fn a_finding_in_a_multi_release_jar_names_the_versioned_entry() {
    let folder = classes();
    fs::create_dir_all(folder.path().join("good/META-INF/versions")).unwrap();
    fs::rename(folder.path().join("bad"), folder.path().join("good/META-INF/versions/11")).unwrap();
    fs::write(folder.path().join("good/META-INF/MANIFEST.MF"), "Multi-Release: true\n").unwrap();
    jar(&folder, "app.jar", "good");
    let (code, out, _) = bromo(&folder, "verify app.jar");
    assert!(code == 1 && out.starts_with("app.jar!/META-INF/versions/11/Broken.class: "), "{out}");
}

#[test]
fn a_missing_class_is_a_warning() {
    let folder = classes();
    put(&folder, "alone/p/Child.class", &child());
    let mut user = ClassBuilder::new(61, "User");
    user.method(MethodFlags::STATIC, "up", "(Lp/Child;)Lp/Parent;", |code| {
        code.op(Opcode::ALOAD_0).op(Opcode::ARETURN);
    });
    put(&folder, "alone/User.class", &user);
    let (code, out, err) = bromo(&folder, "verify alone");
    assert_eq!((code, &*out), (0, "classes checked: 1, skipped: 1, findings: 0\n"));
    assert_eq!(
        err,
        "warning: alone/p/Child.class was not verified: its supertype p.Parent is not on the class path\n\
         warning: p.Parent is not on the class path, so some checks of User were left out\n"
    );
    assert_eq!(bromo(&folder, "verify -cp good alone"), clean(2));
}

#[test]
fn each_of_two_files_with_one_class_name_is_verified() {
    let folder = classes();
    put(&folder, "fixed/Broken.class", &ClassBuilder::new(61, "Broken"));
    assert_eq!(bromo(&folder, "verify fixed bad").0, 1);
}

#[test]
fn a_class_that_cannot_be_defined_is_a_finding() {
    let folder = classes();
    put(&folder, "Text.class", ClassBuilder::new(61, "Text").extends("java/lang/String"));
    let (code, out, _) = bromo(&folder, "verify Text.class");
    assert!(code == 1 && out.contains("cannot inherit from final class java.lang.String"), "{out}");
}

#[test]
fn unusable_input_is_named() {
    let folder = classes();
    fs::create_dir(folder.path().join("empty")).unwrap();
    for name in ["text.jar", "Text.class"] {
        fs::write(folder.path().join(name), "some text").unwrap();
    }
    put(&folder, "Future.class", &ClassBuilder::new(200, "Future"));
    for name in ["nowhere", "empty", "text.jar", "Text.class", "Future.class"] {
        let (code, _, err) = bromo(&folder, &format!("verify good {name}"));
        assert!(code == 2 && err.starts_with(&format!("bromo: {name}")), "{name}: {code} {err}");
    }
    assert_eq!(bromo(&folder, "verify").0, 2);
}

#[test]
fn the_name_is_a_tools_only_as_the_first_argument() {
    let folder = classes();
    let (code, out, _) = bromo(&folder, "verify --help");
    assert!(code == 0 && out.contains("Usage: bromo verify") && out.contains("Example:"), "{out}");
    let (code, _, err) = bromo(&folder, "-cp good verify bad");
    assert!(code == 1 && err.contains("Could not find or load main class verify"), "{err}");
}
