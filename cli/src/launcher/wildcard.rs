//! `DIR/*` in a class path.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// The flags that a class path follows.
pub const FLAGS: [&str; 3] = ["-cp", "-classpath", "--class-path"];

/// Puts the jars of its folder, in order of name, in the place of each wildcard that has any.
pub fn expand(class_path: &OsStr) -> OsString {
    let entries = class_path.as_bytes().split(|&byte| byte == b':');
    let entries: Vec<_> =
        entries.flat_map(|entry| jars(entry).unwrap_or_else(|| vec![entry.into()])).collect();
    OsString::from_vec(entries.join(&b':'))
}

fn jars(entry: &[u8]) -> Option<Vec<Vec<u8>>> {
    let folder = entry.strip_suffix(b"*").filter(|folder| folder.is_empty() || folder.ends_with(b"/"))?;
    if Path::new(OsStr::from_bytes(entry)).exists() {
        return None;
    }
    let files = fs::read_dir(Path::new(".").join(OsStr::from_bytes(folder))).ok()?;
    let names = files.flatten().map(|file| file.file_name().into_vec());
    let is_jar =
        |name: &Vec<u8>| (name.ends_with(b".jar") || name.ends_with(b".JAR")) && !name.contains(&b':');
    let mut jars: Vec<_> = names.filter(is_jar).map(|name| [folder, &name].concat()).collect();
    jars.sort();
    (!jars.is_empty()).then_some(jars)
}
