//! Where flags come from, and in what order.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, fs};

use bromo_jdk::{Installation, Origin};

use super::locale::decode;
use super::{Refusal, print, words};
use crate::{Error, Options, failed};

/// Properties that a launcher sets for itself. Programs do not see them among the VM's arguments.
const LAUNCHERS_OWN: [&str; 3] = ["-Djava.class.path", "-Dsun.java.command", "-Dsun.java.launcher"];

/// Reads the flags of a VM on the JDK in `java_home`, beginning with those in its image.
///
/// With `lenient`, unrecognised flags that start with `-X` or `_` are left out, as the JNI allows.
pub fn read_for(java_home: Option<PathBuf>, given: Vec<String>, lenient: bool) -> Result<Options, Error> {
    // An error in the flags is told first. The lack of a JDK is found again when the VM is made.
    let installation = Installation::open(java_home.as_deref()).ok();
    let linked = installation.as_ref().map(Installation::options).transpose().map_err(failed)?;
    let mut options = read(split(&linked.unwrap_or_default(), "the image's options")?, given, lenient)?;
    (options.java_home, options.unstable.jdk.installation) = (java_home, installation);
    Ok(options)
}

pub(super) fn read(linked: Vec<String>, given: Vec<String>, lenient: bool) -> Result<Options, Error> {
    let sources = [
        (linked, Origin::Image),
        (variable("JAVA_TOOL_OPTIONS")?, Origin::Environment),
        (given, Origin::CommandLine),
        (variable("_JAVA_OPTIONS")?, Origin::Environment),
    ];
    let mut flags = Vec::new();
    for (source, origin) in sources {
        for flag in source {
            match flag.strip_prefix("-XX:VMOptionsFile=") {
                Some(path) => {
                    flags.extend(
                        split(words::text_of(&contents(path)?), path)?.into_iter().map(|flag| (flag, origin)),
                    );
                }
                None => flags.push((flag, origin)),
            }
        }
    }
    if let Some(path) = flags.iter().rev().find_map(|(flag, _)| flag.strip_prefix("-XX:Flags=")) {
        flags.splice(..0, settings_file(path)?.into_iter().map(|flag| (format!("-XX:{flag}"), Origin::File)));
    }
    let mut options = Options::default();
    if let Some(path) = env::var_os("CLASSPATH") {
        options.set("java.class.path", &decode(&path));
    }
    apply_all(options, flags, lenient)
}

pub(super) fn apply_all(
    mut options: Options,
    flags: Vec<(String, Origin)>,
    lenient: bool,
) -> Result<Options, Error> {
    // These two also act on the flags before them.
    let is_on = |name: &str| {
        let sign = flags.iter().rev().find_map(|(flag, _)| flag.strip_prefix("-XX:")?.strip_suffix(name));
        sign == Some("+")
    };
    let (ignores_all, echoes) = (is_on("IgnoreUnrecognizedVMOptions"), is_on("PrintVMOptions"));
    for (flag, origin) in flags {
        let may_ignore = ignores_all || lenient && (flag.starts_with("-X") || flag.starts_with('_'));
        let advanced = flag.strip_prefix("-XX:");
        let outcome = if flag.starts_with("-XX:Flags=") { Ok(()) } else { options.apply(&flag, origin) };
        match (outcome, advanced) {
            (Ok(()), Some(advanced)) if echoes => print(&format!("VM option '{advanced}'\n")),
            (Ok(()), _) => {}
            (Err(Refusal::Unrecognized), _) if may_ignore => {}
            (Err(refusal), _) => return Err(Error(refusal.explain(&flag))),
        }
        match advanced {
            Some(as_written) if origin == Origin::File => {
                options.unstable.jdk.file_arguments += 1;
                options.unstable.jdk.arguments.push(as_written.into())
            }
            _ if LAUNCHERS_OWN.iter().any(|own| flag.starts_with(own)) => {}
            _ => options.unstable.jdk.arguments.push(flag),
        }
    }
    // `-Xloggc` says where these print.
    let has_file = options.unstable.jdk.arguments.iter().any(|flag| flag.starts_with("-Xloggc:"));
    if !has_file && ["PrintGC", "PrintGCDetails"].iter().any(|name| options.unstable.values.is_on(name)) {
        options.unstable.logs.add("gc").map_err(Error)?;
    }
    Ok(options)
}

#[expect(unsafe_code)]
fn variable(name: &str) -> Result<Vec<String>, Error> {
    // SAFETY: `getauxval` has no precondition.
    let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    let Some(text) = env::var_os(name).filter(|_| !is_privileged) else { return Ok(Vec::new()) };
    bromo_runtime::complain!("Picked up {name}: {}", text.display());
    split(text.as_bytes(), name)
}

fn contents(path: &str) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|error| Error(format!("cannot read {path}: {error}")))
}

/// The file of `-XX:Flags=`, in which flags lack their `-XX:` and a word that starts with `#` ends its line.
fn settings_file(path: &str) -> Result<Vec<String>, Error> {
    let (file, mut flags) = (contents(path)?, Vec::new());
    for line in words::text_of(&file).split(|&byte| byte == b'\n') {
        let starts_comment =
            |&at: &usize| line[at] == b'#' && (at == 0 || line[at - 1].is_ascii_whitespace());
        flags.extend(split(&line[..(0..line.len()).find(starts_comment).unwrap_or(line.len())], path)?);
    }
    Ok(flags)
}

fn split(text: &[u8], source: &str) -> Result<Vec<String>, Error> {
    let words = words::split_words(text).ok_or_else(|| Error(format!("{source} has an unmatched quote")))?;
    Ok(words.iter().map(|word| decode(OsStr::from_bytes(word))).collect())
}
