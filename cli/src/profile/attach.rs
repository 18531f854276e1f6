//! The client's end of the Attach API.
//!
//! A VM starts to listen when it gets `SIGQUIT`, which ends most other processes. So that is sent only to a process
//! that has Bromo's code, has Bromo's thread for signals, and catches that signal.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use bromo_jdk::VM_NAME;
use rustix::process::{Pid, Signal, geteuid, kill_process};

use super::Result;

/// For a process that has only just started, and then for it to listen.
const START_TIMEOUT: Duration = Duration::from_secs(2);
const LISTEN_TIMEOUT: Duration = Duration::from_secs(10);
/// A command waits for a pause to end.
const REPLY_TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(20);

/// The kernel keeps 15 bytes of a thread's name.
const SIGNAL_THREAD: &str = "Signal Dispatch";

pub struct Target {
    pid: Pid,
    socket: PathBuf,
}

/// What `/proc/PID/status` says.
struct Status(String);

impl Status {
    fn of(process: &Path) -> io::Result<Status> {
        Ok(Status(String::from_utf8_lossy(&fs::read(process.join("status"))?).into()))
    }

    fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        let line = self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        line.unwrap_or_default().split_whitespace()
    }

    fn catches(&self, signal: Signal) -> bool {
        let mask = self.words("SigCgt").next().and_then(|mask| u64::from_str_radix(mask, 16).ok());
        mask.is_some_and(|mask| mask >> (signal.as_raw() - 1) & 1 != 0)
    }
}

impl Target {
    /// `is_cancelled` cuts the waits short.
    pub fn attach(pid: i32, is_cancelled: impl Fn() -> bool) -> Result<Target> {
        let process = PathBuf::from(format!("/proc/{pid}"));
        let status = Status::of(&process).map_err(|_| format!("there is no process {pid}"))?;
        check(pid, &process, &status)?;
        // In a container it has another id, and a `/tmp` of its own.
        let own_id = status.words("NSpid").last().map_or(pid.to_string(), str::to_owned);
        let folder = Some(process.join("root/tmp")).filter(|folder| folder.is_dir()).unwrap_or("/tmp".into());
        let socket = folder.join(format!(".java_pid{own_id}"));
        let target = Target { pid: Pid::from_raw(pid).ok_or("a process id is positive")?, socket };

        let wait = |timeout, is_done: &dyn Fn() -> bool| {
            let start = Instant::now();
            while !is_done() {
                if start.elapsed() > timeout || is_cancelled() {
                    return false;
                }
                thread::sleep(POLL);
            }
            true
        };
        let listens = || target.connect().is_ok();
        if !wait(START_TIMEOUT, &|| listens() || takes_signal(&process)) {
            let why = "it runs no Java program, or has both -Xrs and -XX:+DisableAttachMechanism";
            return Err(format!("process {pid} cannot be attached to: {why}").into());
        }
        if listens() {
            return Ok(target);
        }
        let name = format!(".attach_pid{own_id}");
        let _request = request_in(&folder, &name)
            .or_else(|_| request_in(&process.join("cwd"), &name))
            .map_err(|error| format!("cannot ask process {pid} to listen: {error}"))?;
        kill_process(target.pid, Signal::QUIT)
            .map_err(|error| format!("cannot signal process {pid}: {error}"))?;
        if !wait(LISTEN_TIMEOUT, &listens) {
            let why = "it may have -XX:+DisableAttachMechanism, or be unable to write to /tmp";
            return Err(format!("process {pid} does not answer: {why}").into());
        }
        Ok(target)
    }

    /// Anyone can make a socket in `/tmp`, so the kernel is asked whose it is.
    fn connect(&self) -> io::Result<UnixStream> {
        let stream = UnixStream::connect(&self.socket)?;
        if rustix::net::sockopt::socket_peercred(&stream)?.pid != self.pid {
            return Err(io::Error::other("its socket belongs to another process"));
        }
        stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
        Ok(stream)
    }

    /// Runs a diagnostic command, as `jcmd` does.
    pub fn command(&self, line: &str) -> Result<String> {
        let exchange = || {
            let (mut stream, mut reply) = (self.connect()?, String::new());
            stream.write_all(format!("1\0jcmd\0{line}\0\0\0").as_bytes())?;
            stream.read_to_string(&mut reply)?;
            io::Result::Ok(reply)
        };
        let pid = self.pid.as_raw_nonzero();
        let reply = exchange().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused | io::ErrorKind::ConnectionReset => {
                format!("process {pid} has ended")
            }
            io::ErrorKind::WouldBlock => format!("process {pid} does not answer"),
            _ => format!("cannot talk to process {pid}: {error}"),
        })?;
        match reply.split_once('\n') {
            Some(("0", text)) => Ok(text.to_owned()),
            Some((_, text)) => Err(format!("process {pid} refuses: {}", text.trim()).into()),
            None => Err(format!("process {pid} has ended").into()),
        }
    }
}

fn check(pid: i32, process: &Path, status: &Status) -> Result<()> {
    let word = |name| status.words(name).next().unwrap_or_default();
    let problem = match word("State") {
        _ if word("Tgid") != pid.to_string() => format!("{pid} is a thread of process {}", word("Tgid")),
        "Z" | "X" => format!("process {pid} has ended"),
        _ if status.words("Uid").nth(1) != Some(&geteuid().as_raw().to_string()) => {
            format!("process {pid} belongs to another user, and only its owner may profile it")
        }
        state => match has_bromo(process) {
            Err(error) => format!("cannot tell whether process {pid} is a Bromo process: {error}"),
            Ok(false) => format!("process {pid} ({}) is not a Bromo process", word("Name")),
            Ok(true) if state == "T" => format!("process {pid} is stopped"),
            Ok(true) => return Ok(()),
        },
    };
    Err(problem.into())
}

/// Whether its executable is Bromo under any name, or it has loaded Bromo's `libjvm.so`.
fn has_bromo(process: &Path) -> io::Result<bool> {
    let maps = fs::read(process.join("maps"))?;
    let maps = String::from_utf8_lossy(&maps);
    let library =
        maps.lines().filter(|line| line.ends_with("/libjvm.so")).find_map(|line| line.split_once(" /"));
    let in_library =
        library.is_some_and(|(_, path)| names_bromo(&process.join("root").join(path)).unwrap_or(false));
    // A kernel thread has no executable.
    Ok(in_library || !maps.is_empty() && names_bromo(&process.join("exe"))?)
}

fn names_bromo(path: &Path) -> io::Result<bool> {
    const STEP: usize = 1 << 20;
    let (file, mut part) = (File::open(path)?, vec![0; STEP + VM_NAME.len()]);
    for offset in (0..file.metadata()?.len()).step_by(STEP) {
        let length = file.read_at(&mut part, offset)?;
        if memchr::memmem::find(&part[..length], VM_NAME.as_bytes()).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn takes_signal(process: &Path) -> bool {
    let mut threads = fs::read_dir(process.join("task")).into_iter().flatten().flatten();
    threads.any(|thread| {
        fs::read_to_string(thread.path().join("comm")).is_ok_and(|name| name.trim() == SIGNAL_THREAD)
    }) && Status::of(process).is_ok_and(|status| status.catches(Signal::QUIT))
}

/// The file that tells a request to attach from one for a thread dump. It is removed when the result is dropped.
fn request_in(folder: &Path, name: &str) -> io::Result<tempfile::TempPath> {
    // Renaming follows no link that is in the way.
    let path = folder.join(name);
    tempfile::NamedTempFile::new_in(folder)?.persist(&path)?;
    tempfile::TempPath::try_from_path(path)
}
