//! Limits that the system sets, and Bromo's own. Input past those is refused in little memory and time.

use std::io::Write;

use bromo_classfile::{ClassBuilder, ClassFlags, MethodFlags};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;

const MB: usize = 1 << 20;
/// A gigabyte of data, and twenty seconds of a processor.
const CAP: &str = "-d 1000000 && ulimit -t 20";
const TOOLS: [&str; 3] = ["verify", "disasm", "check -cp"];

pub fn limited(limit: &str, arguments: &str) -> Command {
    let mut command = JDK.hosting(Path::new("sh"));
    command.current_dir(&*BUILT).arg("-c").arg(format!("ulimit {limit} && exec \"$0\" {arguments}"));
    command.arg(bromo_tests::bromo().unwrap());
    command
}

#[track_caller]
fn refused_quickly(arguments: &str, cause: &str) {
    let outcome = Outcome::of(&mut limited(CAP, arguments)).unwrap();
    assert!(matches!(outcome.status.code(), Some(1 | 2)), "{arguments}: {outcome}");
    assert!(outcome.stdout.contains(cause) || outcome.stderr.contains(cause), "{arguments}: {outcome}");
}

/// A jar with so many classes that are nothing but zeroes.
fn bomb(folder: &TempDir, copies: usize, size: usize) -> String {
    let path = folder.path().join("bomb.jar");
    let mut options = fs::File::options();
    let mut jar = ZipWriter::new(options.read(true).write(true).create_new(true).open(&path).unwrap());
    jar.start_file("Big.class", SimpleFileOptions::default()).unwrap();
    jar.write_all(&vec![0; size]).unwrap();
    (1..copies).for_each(|copy| jar.deep_copy_file("Big.class", &format!("Big{copy}.class")).unwrap());
    jar.finish().unwrap();
    path.display().to_string()
}

#[test]
fn a_limit_on_file_size_does_not_count_compiled_code() {
    assert_eq!(stdout(&mut limited("-f 200", "-Xcomp -cp classes Echo")), "hello []\n");
    refused(&mut limited("-f 1", "-cp classes Echo"), &["File too large"]);
}

#[test]
fn a_thread_that_cannot_start_is_an_error_to_catch() {
    // A thread takes two mappings, and either may be the one that fails.
    for kilobytes in [8_000_000, 8_300_000, 8_600_000] {
        let printed = stdout(&mut limited(&format!("-v {kilobytes}"), "-Xmx32m -cp classes Crowd"));
        assert!(printed.starts_with("unable to create native thread"), "{printed}");
    }
}

#[test]
fn the_largest_heap_holds_all_but_a_fiftieth_of_its_size() {
    let printed = stdout(&mut bromo("-Xmx31g -cp classes Fill untouched"));
    let held: f64 = printed.trim().parse().unwrap();
    assert!((0.98..1.0).contains(&(held / (31 << 10) as f64)), "{printed}");
}

/// The limit is a made-up one, which only a private tree of mounts shows.
#[test]
fn a_program_that_takes_all_it_can_stays_within_its_container() {
    const LIMIT: usize = 96;
    let folder = folder_with("cgroup", "0::/\n");
    let mounts = format!("1 0 0:1 / {} rw - cgroup2 cgroup2 rw\n", text(folder.path()));
    fs::write(folder.path().join("mountinfo"), mounts).unwrap();
    fs::write(folder.path().join("memory.max"), (LIMIT * MB).to_string()).unwrap();
    let contained = || {
        let script = r#"for name in cgroup mountinfo; do mount --bind "$0/$name" /proc/$$/$name || exit; done; exec "$@""#;
        let mut command = JDK.hosting(Path::new("unshare"));
        command.current_dir(&*BUILT).args(["-rm", "sh", "-c", script]).arg(folder.path());
        command
    };
    if Outcome::of_success(contained().arg("true")).is_err() {
        return println!("skipped: `unshare` cannot make a container");
    }
    for (share, other) in
        [(50, "direct"), (100, "direct"), (100, "unsafe"), (100, "classes"), (100, "threads")]
    {
        let arguments =
            format!("-XX:MinRAMPercentage={share} -XX:MaxRAMPercentage={share} -cp classes Fill {other}");
        let printed = stdout(contained().arg(bromo_tests::bromo().unwrap()).args(arguments.split(' ')));
        assert!((LIMIT / 3..LIMIT).contains(&printed.trim().parse().unwrap()), "{arguments}: {printed}");
    }
}

#[test]
fn a_full_code_cache_only_costs_speed() {
    assert_eq!(stdout(&mut bromo("-Xcomp -XX:ReservedCodeCacheSize=64k -cp classes Echo")), "hello []\n");
}

#[test]
fn a_full_class_space_is_an_error_to_catch_and_dead_classes_do_not_fill_it() {
    let (folder, mut parent, mut child) =
        (TempDir::new().unwrap(), ClassBuilder::new(52, "Parent"), ClassBuilder::new(52, "Child"));
    parent.flags(ClassFlags::PUBLIC | ClassFlags::ABSTRACT);
    for index in 0..60_000 {
        parent.declare_method(MethodFlags::PUBLIC | MethodFlags::ABSTRACT, &*format!("m{index}"), "()V");
    }
    fs::write(folder.path().join("Parent.class"), parent.build().unwrap()).unwrap();
    fs::write(folder.path().join("Child.class"), child.extends("Parent").build().unwrap()).unwrap();
    let arguments = format!("-cp classes:{0} Wide {0}/Child.class", folder.path().display());
    assert_eq!(stdout(&mut bromo(&arguments)), "true\n[Compressed class space]\nclass Child\n");
}

#[test]
fn a_huge_class_file_is_refused() {
    let folder = TempDir::new().unwrap();
    let (shown, file) = (folder.path().display(), folder.path().join("Big.class"));
    fs::File::create(&file).unwrap().set_len(1500 * MB as u64).unwrap();
    TOOLS.iter().for_each(|tool| refused_quickly(&format!("{tool} {shown}"), "limit of 64 MB"));
    refused_quickly(&format!("verify {}", file.display()), "limit of 64 MB");
    let refusal = |arguments: String, cause| refused(&mut limited("-t 20", &arguments), &[cause]);
    refusal(format!("-Xbootclasspath/a:{shown} Big"), "limit of 64 MB");
    refusal(format!("-Xmx32m -cp {shown} Big"), "OutOfMemoryError");
}

#[test]
fn a_huge_entry_of_a_jar_is_refused() {
    let folder = TempDir::new().unwrap();
    let jar = bomb(&folder, 1, 65 * MB);
    TOOLS.iter().for_each(|tool| refused_quickly(&format!("{tool} {jar}"), "limit of 64 MB"));
    refused(&mut limited("-t 20", &format!("-Xmx32m -cp {jar} Big")), &["OutOfMemoryError"]);
}

#[test]
fn a_jar_that_expands_without_end_is_refused() {
    let folder = TempDir::new().unwrap();
    let jar = bomb(&folder, 2000, 20 * MB);
    TOOLS.iter().for_each(|tool| refused_quickly(&format!("{tool} {jar}"), "limit of 100 times its size"));
}

#[test]
fn a_hierarchy_that_is_too_deep_is_refused() {
    for flags in [ClassFlags::PUBLIC, ClassFlags::INTERFACE | ClassFlags::ABSTRACT] {
        let folder = TempDir::new().unwrap();
        // The first to be read is the deepest.
        for index in 0..1010 {
            let (mut class, parent) =
                (ClassBuilder::new(52, &*format!("C{index}")), format!("C{}", index + 1));
            match class.flags(flags) {
                _ if index == 1009 => {}
                class if flags.is_interface() => _ = class.implements(&*parent),
                class => _ = class.extends(&*parent),
            }
            fs::write(folder.path().join(format!("C{index}.class")), class.build().unwrap()).unwrap();
        }
        let shown = folder.path().display();
        for arguments in
            [format!("verify {shown}"), format!("check -cp {shown}"), format!("tables -cp {shown} C0")]
        {
            refused_quickly(&arguments, "deeper than the limit of 1000");
        }
        refused(
            &mut limited("-t 20", &format!("-Xss64m -cp {shown} C0")),
            &["deeper than the limit of 1000"],
        );
    }
}

#[test]
fn annotations_that_nest_too_deep_are_refused() {
    let (folder, mut class) = (TempDir::new().unwrap(), ClassBuilder::new(52, "Nested"));
    let [high, low] = class.pool().add_utf8("LNested;").0.to_be_bytes();
    let annotation =
        [&[0, 1, high, low, 0, 1, high, low][..], &b"[\0\x01".repeat(100_000), b"[\0\0"].concat();
    class.raw_attribute("RuntimeVisibleAnnotations", &annotation);
    fs::write(folder.path().join("Nested.class"), class.build().unwrap()).unwrap();
    refused_quickly(&format!("disasm {}", folder.path().display()), "nest");
}

#[test]
fn a_daemon_that_exits_while_main_returns_never_hangs() {
    for spins in 0..40 {
        let outcome =
            Outcome::of(&mut bromo(&format!("-cp classes ExitRace {}", spins * spins * 20))).unwrap();
        assert!(
            matches!(outcome.status.code(), Some(0 | 5)) && outcome.stdout == "the hook ran\n",
            "{outcome}"
        );
    }
}
