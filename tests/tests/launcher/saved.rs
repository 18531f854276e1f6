//! Argument files, manifests, sources and paths, as people save them.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn awkward_folder() -> TempDir {
    tempfile::Builder::new().prefix("我的 files").tempdir().unwrap()
}

fn put(folder: &TempDir, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

fn at(path: &Path) -> String {
    format!("@{}", text(path))
}

#[test]
fn an_argument_file() {
    let folder = awkward_folder();
    let lines = "# a comment\r\n-cp\r\n\t\"clas\\\r\n   ses\" # another\r\n'-Dgreeting=你好 \"you\"'\r\n\r\n\
                 Echo \"\" a\\b \"a\\\\b\\tc\" x\"y z\"w \"in#side\" lost#word\n\"open\r\n@kept last";
    let file = at(&put(&folder, "参数 file", lines));
    let printed = as_java(|vm| vm.args([&file, "@as-typed"]));
    assert!(printed.starts_with("你好 \"you\" [, a\\b, a\\b\tc, xy zw, in#side, open, @kept"), "{printed}");

    let marked = at(&put(&folder, "marked", format!("\u{feff}{lines}")));
    assert_eq!(stdout(bromo("").args([&marked, "@as-typed"])), printed);
}

#[test]
fn argument_files_in_every_place() {
    let folder = awkward_folder();
    let [empty, path] =
        [("empty", ""), ("path", "classes\n")].map(|(name, words)| at(&put(&folder, name, words)));
    as_java(|vm| vm.args([&empty, "-cp", &path, "Echo", &path]));
    as_java(|vm| vm.env("JDK_JAVA_OPTIONS", format!("-cp '{path}'")).arg("Echo"));
    as_java(|vm| vm.args(["-cp", "@@x:classes", "Entries"]));
    refused(&mut bromo("@absent Echo"), &["argument file absent"]);
    refused(&mut bromo("--disable-@files @absent"), &["main class @absent"]);
}

#[test]
fn class_path_wildcards() {
    let folder = awkward_folder();
    for name in ["lib/a b.jar", "lib/库.JAR", "lib/other.zip", "lib/deeper/c.jar", "top.jar", "none/x.txt"] {
        put(&folder, name, fs::read(BUILT.join("library.jar")).unwrap());
    }
    let path = "lib/*:*:none/*:absent/*:lib/*.jar";
    let printed = as_java(|vm| vm.current_dir(&folder).args(["-cp", path, "Entries"]));
    assert_eq!(printed, "[absent/*, lib/*.jar, lib/a b.jar, lib/库.JAR, none/*, top.jar]\n");
    assert_eq!(as_java(|vm| vm.current_dir(&folder).env("CLASSPATH", path).arg("Entries")), printed);
}

#[test]
fn a_manifest() {
    let folder = awkward_folder();
    put(&folder, "库 dir/library.jar", fs::read(BUILT.join("library.jar")).unwrap());
    put(&folder, "in/Packaged.class", fs::read(BUILT.join("classes/Packaged.class")).unwrap());
    for (place, release) in [("", "base"), ("META-INF/versions/11/", "11"), ("META-INF/versions/99/", "99")] {
        put(&folder, &format!("in/{place}release.txt"), release);
    }
    let manifest = "Manifest-Version: 1.0\r\nMain-Class: Packaged \r\nMulti-Release: true\r\n\
                    Class-Path: absent.jar 库%20dir/lib\r\n rary.jar\r\nAdd-Opens: java.base/java.lang\r\n";
    put(&folder, "in/META-INF/MANIFEST.MF", manifest);
    stdout(JDK.tool("jar").current_dir(&folder).args(["cfM", "应用 1.jar", "-C", "in", "."]));
    assert_eq!(as_java(|vm| vm.arg("-jar").arg(folder.path().join("应用 1.jar"))), "hello []\n11\ntrue\n");
}

#[test]
fn a_source_file() {
    let folder = awkward_folder();
    let source = "class Main {\r\n  public static void main(String[] a) { Echo.main(a); }\r\n}\r\n";
    let file = put(&folder, "Main.java", source);
    assert_eq!(as_java(|vm| vm.args(["-cp", "classes"]).arg(&file).arg("世界")), "hello [世界]\n");
    refused(bromo("").arg(&file), &["cannot find symbol", "compilation failed"]);
}

#[test]
fn a_script_with_preview_features() {
    let folder = TempDir::new().unwrap();
    symlink(bromo_tests::bromo().unwrap(), folder.path().join("vm")).unwrap();
    let source = "#!./vm --source 17 --enable-preview\n\
                  class S { public static void main(String[] a) {\n\
                  System.out.print(switch ((Object) a[0]) { case String s -> s; default -> 0; }); } }";
    fs::set_permissions(put(&folder, "text", source), fs::Permissions::from_mode(0o755)).unwrap();
    // A file that another thread's child still holds open for writing cannot be executed, so `cp` writes it.
    let mut shell = JDK.hosting("sh".as_ref());
    assert_eq!(stdout(shell.current_dir(&folder).args(["-c", "cp text script && ./script word"])), "word");
}
