//! A javac that stays warm between compilations.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{Jdk, root};

/// Its process starts at the first compilation.
pub struct Javac<'a> {
    jdk: &'a Jdk,
    process: Option<Child>,
}

impl<'a> Javac<'a> {
    pub fn new(jdk: &'a Jdk) -> Self {
        Self { jdk, process: None }
    }

    /// Compiles into the folder `classes`, which is also the class path. Gives javac's messages if it refuses.
    pub fn compile(&mut self, classes: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<Option<String>> {
        fs::create_dir_all(classes)?;
        let process = match &mut self.process {
            Some(process) => process,
            absent => {
                let mut java = self.jdk.tool("java");
                java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]);
                java.arg(root().join("tests/src/Javac.java")).stdin(Stdio::piped()).stdout(Stdio::piped());
                absent.insert(java.spawn().context("cannot start javac")?)
            }
        };
        let mut words = ["-encoding", "UTF-8"].map(OsStr::new).to_vec();
        words.extend([OsStr::new("-cp"), classes.as_os_str(), OsStr::new("-d"), classes.as_os_str()]);
        words.extend(arguments.iter().map(AsRef::as_ref));
        let mut request = words.join(OsStr::new("\0"));
        request.push("\n");
        process.stdin.as_mut().expect("it is piped").write_all(request.as_bytes())?;

        // Nothing follows the answer, so the buffer can be dropped.
        let mut answer = String::new();
        BufReader::new(process.stdout.as_mut().expect("it is piped")).read_line(&mut answer)?;
        ensure!(answer.ends_with('\n'), "javac has died");
        Ok((answer != "\n").then(|| answer.replace('\0', "\n")))
    }
}

impl Drop for Javac<'_> {
    fn drop(&mut self) {
        // Waiting closes its input, at which it ends.
        if let Some(process) = &mut self.process {
            let _already_gone = process.wait();
        }
    }
}
