//! A program that runs while tools look at it. It prints `ready` when they may, and ends at the end of its input.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use bromo_tests::{Jdk, Outcome, setting};
use tempfile::TempDir;
use wait_timeout::ChildExt;

pub struct Live<'a> {
    jdk: &'a Jdk,
    child: Child,
    folder: TempDir,
    lines: Receiver<String>,
    stderr: File,
}

pub fn time_limit() -> Duration {
    Duration::from_secs(setting("BROMO_TEST_TIMEOUT", 120).unwrap())
}

impl<'a> Live<'a> {
    /// Starts it in an empty folder, and drops what it prints before `ready`. The tools are to be those of `jdk`.
    #[track_caller]
    pub fn start(jdk: &'a Jdk, command: &mut Command) -> Self {
        let (folder, stderr) = (TempDir::new().unwrap(), tempfile::tempfile().unwrap());
        command.current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        let (stdout, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            let mut lines = stdout.split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
        });
        let mut live = Live { jdk, child, folder, lines, stderr };
        while live.line() != "ready" {}
        live
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The working folder of the program and of the tools.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The next line that it prints.
    #[track_caller]
    pub fn line(&mut self) -> String {
        match self.lines.recv_timeout(time_limit()) {
            Ok(line) => line,
            Err(error) => panic!("the program prints no line ({error}): {:?}", self.child.try_wait()),
        }
    }

    /// Sends it a line, and gives the one that it answers with.
    #[track_caller]
    pub fn ask(&mut self, line: &str) -> String {
        writeln!(self.child.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.line()
    }

    fn tool(&self, name: &str, arguments: &str) -> Command {
        let pid = self.pid().to_string();
        let mut command = crate::tool(self.jdk, name);
        command.args(arguments.split(' ').map(|word| if word == "PID" { &pid } else { word }));
        command.current_dir(&self.folder);
        command
    }

    /// Runs a tool. The arguments are split at spaces, and `PID` stands for the program's id.
    #[track_caller]
    pub fn run(&self, tool: &str, arguments: &str) -> Outcome {
        Outcome::of(&mut self.tool(tool, arguments)).unwrap()
    }

    /// As [`Live::run`], for a tool that must succeed.
    #[track_caller]
    pub fn output(&self, tool: &str, arguments: &str) -> String {
        crate::stdout(&mut self.tool(tool, arguments))
    }

    /// What a command that must succeed prints.
    #[track_caller]
    pub fn jcmd(&self, command: &str) -> String {
        let output = self.output("jcmd", &format!("PID {command}"));
        output.strip_prefix(&format!("{}:\n", self.pid())).unwrap().into()
    }

    /// Closes its input, and waits for its end. The outcome has the lines that were not read.
    #[track_caller]
    pub fn end(mut self) -> Outcome {
        drop(self.child.stdin.take());
        let status = self.child.wait_timeout(time_limit()).unwrap().expect("the program does not end");
        Outcome { status, stdout: self.lines.iter().map(|line| line + "\n").collect(), stderr: self.errors() }
    }

    fn errors(&mut self) -> String {
        self.stderr.rewind().and_then(|()| io::read_to_string(&self.stderr)).unwrap_or_default()
    }
}

impl Drop for Live<'_> {
    /// A program that ends by itself removes its files in `/tmp`, so it is given a moment.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        if !matches!(self.child.wait_timeout(Duration::from_secs(2)), Ok(Some(_))) {
            let _already_gone = self.child.kill().and_then(|()| self.child.wait());
        }
        if thread::panicking() {
            println!("the program's stderr:\n{}", self.errors());
        }
    }
}
