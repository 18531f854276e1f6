//! The file of the socket through which tools attach. Every way of ending the process removes it.

use std::path::{Path, PathBuf};
use std::{fs, process};

/// Tools look here whatever `java.io.tmpdir` says.
pub const FOLDER: &str = "/tmp";

pub fn socket_path() -> PathBuf {
    Path::new(FOLDER).join(format!(".java_pid{}", process::id()))
}

/// Also for one that a killed process with the same id has left, to which tools would try to connect.
pub fn remove_socket() {
    let _usually_missing = fs::remove_file(socket_path());
}
