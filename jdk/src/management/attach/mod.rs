//! The VM's end of the Attach API, for the owner of the process alone.
//!
//! A tool makes the file `.attach_pid<pid>` and sends `SIGQUIT`. Only then, unless signals are left alone, does the VM
//! listen on the socket `/tmp/.java_pid<pid>`, where each connection carries one request and has a thread of its own.

mod operations;
mod properties;
mod protocol;

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process;
use std::sync::Arc;
use std::time::Duration;

use bromo_runtime::Runtime;

pub(super) use self::properties::NATIVES;
use self::protocol::{Reply, Request};
use super::commands::THREAD_NAME;
use crate::config::config;
use crate::jvmti::phase;
use crate::os::attach_socket::{FOLDER, remove_socket, socket_path};
use crate::os::thread::{DEFAULT_STACK, os_thread};

/// A tool that sends nothing must not hold a thread for ever. Reading the reply may take any time, as under a pager.
const READ_TIMEOUT: Duration = Duration::from_secs(10);
/// Too short for an operator to notice.
const SHORTAGE_PAUSE: Duration = Duration::from_millis(50);

fn owner() -> libc::uid_t {
    rustix::process::geteuid().as_raw()
}

fn is_owned(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|file| file.uid() == owner())
}

/// Says whether a `SIGQUIT` is a tool's request to attach, and if so starts listening.
pub fn answer_signal(runtime: &'static Runtime) -> bool {
    let name = format!(".attach_pid{}", process::id());
    let is_in = |folder: &str| is_owned(&Path::new(folder).join(&name));
    let requested = !config().settings.disable_attach && (is_in(".") || is_in(FOLDER));
    if requested && !is_owned(&socket_path()) {
        start_listener(runtime);
    }
    requested
}

pub fn start_listener(runtime: &'static Runtime) {
    if !config().settings.disable_attach
        && let Err(error) = listen(runtime)
    {
        bromo_runtime::complain!("bromo: tools cannot attach through {}: {error}", socket_path().display());
    }
}

fn listen(runtime: &'static Runtime) -> io::Result<()> {
    // A tool takes the socket to be ready, and checks its permissions and its group, as soon as it is there.
    let temporary = socket_path().with_added_extension("tmp");
    let _usually_missing = fs::remove_file(&temporary);
    let listener = UnixListener::bind(&temporary)?;
    fs::set_permissions(&temporary, Permissions::from_mode(0o600))?;
    lchown(&temporary, None, Some(rustix::process::getegid().as_raw()))?;
    fs::rename(&temporary, socket_path())?;
    let accept = move || {
        phase::await_live();
        while let Ok(stream) = next_tool(&listener) {
            hand_over(runtime, stream);
        }
        // The next tool will ask for a new one.
        remove_socket();
    };
    os_thread(DEFAULT_STACK).name(THREAD_NAME.into()).spawn(accept).map(drop)
}

/// Waits out a shortage, since that is when an operator needs the tools, and under `-Xrs` none can ask for a new socket.
fn next_tool(listener: &UnixListener) -> io::Result<UnixStream> {
    let is_shortage = |error: &io::Error| {
        matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOBUFS | libc::ENOMEM))
    };
    loop {
        match listener.accept() {
            Err(error) if is_shortage(&error) => std::thread::sleep(SHORTAGE_PAUSE),
            outcome => return outcome.map(|(stream, _)| stream),
        }
    }
}

/// Neither a slow command nor a stalled tool keeps the next one waiting, unless the process is out of threads.
fn hand_over(runtime: &'static Runtime, stream: UnixStream) {
    let stream = Arc::new(stream);
    let work = move || {
        // A connection that fails is the tool's to report.
        let _ = serve(&stream, owner(), |request| operations::perform(runtime, request));
    };
    if os_thread(DEFAULT_STACK).name(THREAD_NAME.into()).spawn(work.clone()).is_err() {
        work();
    }
}

fn serve(
    mut stream: &UnixStream,
    owner: libc::uid_t,
    perform: impl FnOnce(&Request) -> Reply,
) -> io::Result<()> {
    if peer(stream)? != owner {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    stream.set_read_timeout(Some(READ_TIMEOUT))?;
    let reply = match Request::read(stream) {
        Ok(request) => perform(&request),
        Err(refusal) => refusal,
    };
    stream.write_all(&reply.into_bytes())
}

/// The user at the other end, as the kernel knows it. A tool outside the container has the process id zero, which `rustix`
/// cannot return.
#[expect(unsafe_code)]
fn peer(stream: &UnixStream) -> io::Result<libc::uid_t> {
    let mut peer = libc::ucred { pid: 0, uid: libc::uid_t::MAX, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the call writes at most `size` bytes to `peer`.
    let status = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut size,
        )
    };
    if status == 0 { Ok(peer.uid) } else { Err(io::Error::last_os_error()) }
}

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::net::Shutdown;

    use super::*;

    /// What a VM of `owner` that echoes its requests says to the current user.
    fn exchange(owner: libc::uid_t, request: &[u8]) -> (io::Result<()>, String) {
        let (mut tool, vm) = UnixStream::pair().unwrap();
        let (mut sender, request) = (tool.try_clone().unwrap(), request.to_vec());
        std::thread::spawn(move || {
            sender.write_all(&request).and_then(|()| sender.shutdown(Shutdown::Write))
        });
        let served =
            serve(&vm, owner, |request| Reply::done([&request.name[..], request.argument(2)].concat()));
        drop(vm);
        let mut reply = String::new();
        let _reset_if_unread = tool.read_to_string(&mut reply);
        (served, reply)
    }

    #[test]
    fn only_the_owner_is_served() {
        let request = b"1\0load\0a\0\0c\0";
        assert_eq!(exchange(owner(), request).1, "0\nloadc");
        let (served, reply) = exchange(owner() + 1, request);
        assert_eq!((served.unwrap_err().kind(), &*reply), (io::ErrorKind::PermissionDenied, ""));
    }

    #[test]
    fn version_2_has_options_and_any_number_of_arguments() {
        assert_eq!(exchange(owner(), b"2\x0024\0load streaming=1\0a\0\0c\0d\0").1, "0\nloadc");
        assert_eq!(exchange(owner(), b"2\x005\0load\0").1, "0\nload");
    }

    #[test]
    fn a_bad_request_is_refused_with_its_cause() {
        let reply = |request: &[u8]| exchange(owner(), request).1;
        assert_eq!(reply(b"3\0load\0\0\0\0"), "101\nonly versions 1 and 2 of the protocol are known\n");
        let long = [b"1\0jcmd\0".as_slice(), &vec![b'a'; 1 << 20], b"\0\0\0"].concat();
        let sized = [&b"2\0x\0load\0"[..], b"2\x009\0load\0", b"2\x003\0load\0", b"2\x009999999\0load\0"];
        for request in [&b""[..], b"1\0load\0a\0b\0c", &long].into_iter().chain(sized) {
            assert_eq!(reply(request), "-1\nthe request is incomplete or too long\n");
        }
    }
}
