//! The start-up cache.

use std::os::unix::fs::PermissionsExt;

use super::*;

fn run(cache: &Path, flags: &str, argument: &str) -> String {
    let mut command = bromo(&format!("-XX:ActiveProcessorCount=2 {flags} -cp classes Ahead {argument}"));
    let outcome = Outcome::of_success(command.env("XDG_CACHE_HOME", cache)).unwrap();
    assert_eq!(outcome.stderr, "");
    outcome.stdout
}

fn plans(cache: &TempDir) -> Vec<PathBuf> {
    let entries = fs::read_dir(cache.path().join("bromo/start-up")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn filled(ending: &str) -> (TempDir, PathBuf) {
    let cache = TempDir::new().unwrap();
    assert_eq!(run(cache.path(), "", ending), "CN=a\n");
    let [plan] = plans(&cache).try_into().unwrap();
    (cache, plan)
}

#[test]
fn a_later_run_loads_what_the_first_has_used() {
    for ending in ["return", "exit"] {
        let (cache, plan) = filled(ending);
        assert_eq!(plan.metadata().unwrap().permissions().mode() & 0o077, 0);
        assert_eq!(run(cache.path(), "", ""), "true\n");
        assert_eq!(run(cache.path(), "", ending), "CN=a\n");
    }
}

#[test]
fn it_is_left_alone_when_it_is_off_or_would_show() {
    let ((full, _), empty) = (filled("return"), TempDir::new().unwrap());
    for flags in ["-Xshare:off", "-XX:ActiveProcessorCount=1", "-verbose:class"] {
        assert!(run(full.path(), flags, "").lines().any(|line| line == "false"), "{flags}");
        run(empty.path(), flags, "return");
        assert!(plans(&empty).is_empty(), "{flags}");
    }
}

#[test]
fn it_works_under_the_debuggers_agent() {
    let (cache, _) = filled("return");
    let agent = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,quiet=y,address=127.0.0.1:0";
    assert_eq!(run(cache.path(), agent, ""), "true\n");
}

#[test]
fn it_ends_where_a_jars_own_agent_starts() {
    let cache = folder_with("manifest", "Main-Class: Ahead\nLauncher-Agent-Class: Ahead\n");
    let jar = cache.path().join("agent.jar");
    let manifest = cache.path().join("manifest");
    stdout(JDK.tool("jar").current_dir(&*BUILT).args([
        "cfm",
        text(&jar),
        text(&manifest),
        "-C",
        "classes",
        ".",
    ]));
    let run = |argument: &str| {
        let mut command = bromo(&format!("-XX:ActiveProcessorCount=2 -jar {} {argument}", text(&jar)));
        stdout(command.env("XDG_CACHE_HOME", cache.path()))
    };
    assert_eq!((run("return"), run("")), ("CN=a\n".into(), "false\n".into()));
    assert_eq!(plans(&cache).len(), 1);
}

#[test]
fn a_damaged_plan_is_replaced() {
    let (cache, plan) = filled("return");
    let whole = fs::read(&plan).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&[], &whole[..5], &whole[..whole.len() - 5], &flipped] {
        fs::write(&plan, damaged).unwrap();
        assert_eq!(run(cache.path(), "", ""), "false\n");
        assert_ne!(fs::read(&plan).unwrap(), damaged);
    }
    fs::remove_file(&plan).unwrap();
    stdout(Command::new("mkfifo").arg(&plan));
    assert_eq!(run(cache.path(), "", ""), "false\n");
    assert!(plan.is_file());
}

#[test]
fn identity_hashes_are_the_same_in_every_run() {
    let cache = TempDir::new().unwrap();
    let hash = || stdout(bromo("-cp classes Ahead$Hash").env("XDG_CACHE_HOME", cache.path()));
    let first = hash();
    (0..20).for_each(|_| assert_eq!(hash(), first));
}

#[test]
fn a_cache_that_cannot_be_written_is_no_error() {
    let folder = folder_with("bromo", "a file in the folder's place");
    assert_eq!(run(folder.path(), "", "return"), "CN=a\n");
    let mut limited = limits::limited("-f 60", "-Xint -cp classes Echo");
    let cache = TempDir::new().unwrap();
    assert_eq!(stdout(limited.env("XDG_CACHE_HOME", cache.path())), "hello []\n");
    assert!(plans(&cache).iter().all(|draft| draft.extension().is_some()));
}
