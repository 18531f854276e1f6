//! Compiling a program that is given as a source file. The JDK's source launcher would drop the names of locals.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use bromo_classfile::attribute::LineNumberTable;
use bromo_classfile::{Code, Outline};
use bromo_linker::ClassSource;
use bromo_linker::source::Folder;
use bromo_vm::Program;
use tempfile::TempDir;

use crate::launcher::CommandLine;

const CLASS_PATH: &str = "-Djava.class.path=";

/// Makes `line` run the classes in the folder that is returned. With `None` it is left to the source launcher,
/// which then also reports any errors in the source.
pub fn with_names(line: &mut CommandLine, source: &Path) -> Option<TempDir> {
    let folder = TempDir::with_prefix("bromo-trace-").ok()?;
    let value = |prefix: &str| line.flags.iter().rev().find_map(|flag| flag.strip_prefix(prefix));
    let class_path = value(CLASS_PATH)?;
    let mut javac = Command::new(env::current_exe().ok()?);
    if let Some(home) = &line.java_home {
        javac.arg("--java-home").arg(home);
    }
    javac.args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-g", "-proc:none", "-cp", class_path]);
    javac.args(value("-Djdk.internal.javac.source=").into_iter().flat_map(|release| ["--release", release]));
    javac.args(line.flags.iter().filter(|flag| is_for_javac(flag)));
    javac.arg("-sourcepath").arg(folder.path()).arg("-d").arg(folder.path()).arg(Path::new(".").join(source));
    javac.env_remove("JDK_JAVA_OPTIONS").env_remove("JAVA_TOOL_OPTIONS").env_remove("JDK_JAVAC_OPTIONS");
    let status = javac.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().ok()?;
    let main = main_class(folder.path()).filter(|_| status.success())?;
    let class_path = format!("{CLASS_PATH}{}:{class_path}", folder.path().to_str()?);
    line.flags.push(class_path);
    line.request.program.as_mut()?.0 = Program::Class(main.into());
    Some(folder)
}

fn is_for_javac(flag: &str) -> bool {
    let name = flag.split('=').next().unwrap_or_default();
    matches!(name, "--enable-preview" | "--module-path" | "--add-modules" | "--add-exports")
}

/// The top-level class whose code comes first in the file, if it has a `main`.
fn main_class(folder: &Path) -> Option<String> {
    let classes = Folder::new(folder).class_names().ok()?.into_iter().filter(|name| !name.contains('$'));
    let described = classes.filter_map(|name| {
        let bytes = fs::read(folder.join(format!("{name}.class"))).ok()?;
        let outline = Outline::parse(&bytes).ok()?;
        let pool = outline.pool(&bytes);
        let bodies =
            outline.methods.iter().filter_map(|method| method.attributes(pool).get::<Code>().ok()?);
        let rows = bodies
            .filter_map(|code| code.attributes.get::<LineNumberTable>().ok()?)
            .flat_map(|table| table.0);
        let lacks_main =
            !outline.methods.iter().any(|method| pool.utf8(method.name).is_ok_and(|name| name == "main"));
        Some((rows.map(|row| row.line).min()?, lacks_main, name))
    });
    described.min().filter(|(_, lacks_main, _)| !lacks_main).map(|(.., name)| name.replace('/', "."))
}
