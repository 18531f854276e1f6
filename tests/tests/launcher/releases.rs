//! What the launcher does differently on later JDKs.

use super::*;

/// Runs a source file on each JDK from `first` on, and checks that Bromo prints and exits as `java` does.
fn as_each_java(first: u16, files: &[(&str, &str)], flags: &[&str]) -> Vec<Outcome> {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let run = |mut vm: Command| Outcome::of(vm.current_dir(&folder).args(flags).arg(files[0].0)).unwrap();
    let compare = |jdk: Jdk| {
        let outcome = run(jdk.hosting(bromo_tests::bromo().unwrap()));
        outcome.expect_result_of(&run(jdk.tool("java"))).unwrap();
        outcome
    };
    Jdk::all().unwrap().into_iter().filter(|jdk| jdk.release() >= first).map(compare).collect()
}

#[test]
fn a_source_file_finds_its_neighbours() {
    let files = [
        ("Main.java", "void main() { IO.println(Other.TEXT); }"),
        ("Other.java", "class Other { static String TEXT = \"from another file\"; }"),
    ];
    for outcome in as_each_java(25, &files, &[]) {
        assert_eq!(outcome.stdout, "from another file\n");
    }
}

#[test]
fn memory_access_through_unsafe_can_be_denied() {
    let source = "void main() throws Exception {
        var field = sun.misc.Unsafe.class.getDeclaredField(\"theUnsafe\");
        field.setAccessible(true);
        ((sun.misc.Unsafe) field.get(null)).allocateMemory(8);
    }";
    for outcome in as_each_java(25, &[("Main.java", source)], &["--sun-misc-unsafe-memory-access=deny"]) {
        assert!(outcome.stderr.contains("UnsupportedOperationException: allocateMemory"), "{outcome}");
    }
}

#[test]
fn each_jdk_takes_class_files_up_to_its_own_version() {
    for jdk in Jdk::all().unwrap() {
        let run = |major: u16, minor: u16, flags: &[&str]| {
            let mut bytes = echo_class();
            bytes[4..8].copy_from_slice(&[minor.to_be_bytes(), major.to_be_bytes()].concat());
            let folder = folder_with("Echo.class", bytes);
            let mut vm = jdk.hosting(bromo_tests::bromo().unwrap());
            let outcome = Outcome::of(vm.current_dir(&folder).args(flags).arg("Echo")).unwrap();
            assert_ne!(outcome.status.success(), outcome.stderr.contains("UnsupportedClassVersionError"));
            outcome.status.success()
        };
        let (newest, preview) = (jdk.release() + 44, ["--enable-preview"]);
        assert!(run(newest, 0, &[]) && !run(newest + 1, 0, &[]));
        assert!(run(newest, u16::MAX, &preview) && !run(newest, u16::MAX, &[]));
        assert!(!run(newest - 1, u16::MAX, &preview));
    }
}

#[test]
fn the_folders_of_java_8_are_refused() {
    refused(&mut bromo("-Djava.ext.dirs=lib -cp classes Echo"), &["java.ext.dirs", "class path"]);
    refused(&mut bromo("-Djava.endorsed.dirs=lib -cp classes Echo"), &["java.endorsed.dirs"]);
}

#[test]
fn new_flags_refuse_other_values() {
    refused(&mut bromo("--finalization=off -cp classes Echo"), &["--finalization", "disabled"]);
    refused(&mut bromo("--sun-misc-unsafe-memory-access=no -cp classes Echo"), &["allow", "deny"]);
}
