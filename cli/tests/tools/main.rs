//! The tools that explain linking, and the VM's notes on linkage errors.

mod check;
mod disasm;
mod explain;
mod generated;
mod notes;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// The sources in `java`, compiled: `old.jar`, `new.jar`, `app.jar`, `careful.jar`, and the folder `classes`.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools");
    let _absent = fs::remove_dir_all(&built);
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/java");
    let javac = |folder: &str, line: &str| {
        let mut javac = jdk_tool("javac");
        javac.current_dir(&sources).args(["-g", "-encoding", "UTF-8", "-d"]).arg(built.join(folder));
        let outcome = Outcome::of(javac.args(line.split(' ')));
        assert_eq!(outcome.code, 0, "{}", outcome.err);
    };
    javac("old", "old/lib/Lib.java");
    javac(
        "classes",
        "--add-exports java.base/sun.security.util=ALL-UNNAMED new/lib/Lib.java app/App.java careful/Careful.java \
         opt/Extra.java Zoo.java ../../../../linker/tests/Dispatch.java",
    );
    for (jar, root, package) in [
        ("old", "old", "lib"),
        ("new", "classes", "lib"),
        ("app", "classes", "app"),
        ("careful", "classes", "careful"),
    ] {
        write_jar(&built.join(format!("{jar}.jar")), package_files(&built.join(root), package, ""));
    }
    built
});

type Files = Vec<(String, Vec<u8>)>;

/// A package's folder and its files, with `prefix` before their names.
fn package_files(root: &Path, package: &str, prefix: &str) -> Files {
    let files = fs::read_dir(root.join(package)).unwrap().map(Result::unwrap);
    let read = |file: fs::DirEntry| {
        (format!("{prefix}{package}/{}", file.file_name().display()), fs::read(file.path()).unwrap())
    };
    files.map(read).chain([(format!("{prefix}{package}/"), Vec::new())]).collect()
}

fn write_jar(path: &Path, files: Files) {
    let mut jar = ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in files {
        jar.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored))
            .unwrap();
        jar.write_all(&bytes).unwrap();
    }
    jar.finish().unwrap();
}

/// A folder of a test's own, with the jars.
fn scratch() -> TempDir {
    let folder = TempDir::new().unwrap();
    for jar in ["old.jar", "new.jar", "app.jar", "careful.jar"] {
        fs::copy(BUILT.join(jar), folder.path().join(jar)).unwrap();
    }
    folder
}

fn jdk_tool(name: &str) -> Command {
    let path =
        std::env::var_os("JAVA_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name));
    let mut command = Command::new(path);
    command.arg("-J-XX:TieredStopAtLevel=1");
    command
}

#[derive(Debug)]
struct Outcome {
    code: i32,
    out: String,
    err: String,
}

impl Outcome {
    fn of(command: &mut Command) -> Outcome {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    #[track_caller]
    fn assert_refused(&self, reason: &str) {
        assert!(self.code == 2 && self.err.contains(reason), "{self:?}");
    }
}

fn bromo_in(folder: impl AsRef<Path>, line: &str) -> Outcome {
    Outcome::of(Command::new(env!("CARGO_BIN_EXE_bromo")).args(line.split(' ')).current_dir(folder))
}

fn bromo(line: &str) -> Outcome {
    bromo_in(&*BUILT, line)
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn each_tool_has_help_with_an_example() {
    for tool in ["check", "disasm", "explain", "tables"] {
        let help = bromo(&format!("{tool} --help"));
        assert!(help.code == 0 && help.out.contains(&format!("Example:\n  bromo {tool} ")), "{help:?}");
    }
}
