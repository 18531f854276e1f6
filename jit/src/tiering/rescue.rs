//! Surviving a panic of the optimiser.
//!
//! That is sound only if the thread holds no lock and has left nothing half changed that others use. The compilers'
//! own shared state lies behind [`crate::lock`], which knows what is held. The runtime's and the linker's locks are
//! held only within their calls, and never around the optimiser's code. So a panic is survived only if that code
//! has raised it, with none of its own locks held. Any other panic ends the process.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::path::Path;
use std::sync::Once;

use crate::lock;

/// If not, the thread that is rescued stays in the panic hook for ever.
pub const UNWINDS: bool = cfg!(panic = "unwind");

/// The folders of the optimiser and its back end, in this crate's sources.
const OPTIMIZER: [&str; 3] = ["opt", "backend", "arch"];

type Rescue = Box<dyn FnOnce(&PanicHookInfo) -> bool>;

thread_local! {
    static RESCUE: RefCell<Option<Rescue>> = const { RefCell::new(None) };
    static IS_RESCUED: Cell<bool> = const { Cell::new(false) };
}

fn sources() -> &'static Path {
    Path::new(file!()).ancestors().nth(2).expect("this file lies in a folder of the sources")
}

fn is_survivable(panic: &PanicHookInfo) -> bool {
    let Some(file) = panic.location().map(|place| Path::new(place.file())) else { return false };
    let is_optimizer = OPTIMIZER.iter().any(|folder| file.starts_with(sources().join(folder)));
    let is_test = cfg!(test) && file == Path::new(file!());
    (is_optimizer || is_test) && !lock::holds_any()
}

fn install_hook() {
    let earlier = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let rescue = RESCUE.try_with(RefCell::take).ok().flatten();
        if !rescue.is_some_and(|rescue| is_survivable(panic) && rescue(panic)) {
            earlier(panic);
            return;
        }
        if UNWINDS {
            IS_RESCUED.set(true);
            return;
        }
        loop {
            std::thread::park();
        }
    }));
}

/// If `work` panics where that can be survived, `rescue` says whether it is to be. The result is then `None`, unless
/// nothing [unwinds](UNWINDS).
pub fn attempt<R>(
    work: impl FnOnce() -> R,
    rescue: impl FnOnce(&PanicHookInfo) -> bool + 'static,
) -> Option<R> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    RESCUE.set(Some(Box::new(rescue)));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    RESCUE.set(None);
    // The launcher's hook has ended the process by now, but a host's need not have.
    if let Err(payload) = &result
        && !IS_RESCUED.take()
    {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        bromo_runtime::complain!(
            "bromo: internal error in the optimiser: {}",
            message.unwrap_or("no message")
        );
        std::process::abort();
    }
    result.ok()
}

#[cfg(test)]
mod tests {
    use std::env;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    const SIGABRT: i32 = 6;

    #[test]
    fn the_folders_that_are_named_exist() {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        for folder in OPTIMIZER {
            assert!(workspace.join(sources()).join(folder).is_dir(), "{folder}");
        }
    }

    #[test]
    fn a_rescued_thread_goes_on() {
        let shared = lock::Mutex::new(1);
        let work = || {
            let value = *shared.lock();
            panic!("with {value}")
        };
        assert_eq!(attempt(work, |panic| panic.payload_as_str() == Some("with 1")), None::<()>);
        assert_eq!(attempt(|| *shared.lock(), |_| true), Some(1));
    }

    #[test]
    fn other_panics_end_the_process() {
        let shared = lock::Mutex::new(());
        let locked = || {
            let _guard = shared.lock();
            panic!("locked")
        };
        match env::var("PANIC").as_deref() {
            Ok("declined") => _ = attempt(|| panic!("declined"), |_| false),
            Ok("locked") => _ = attempt(locked, |_| true),
            Ok(_) => _ = attempt(|| bromo_runtime::Value::Void.int(), |_| true),
            Err(_) => {
                for case in ["declined", "locked", "is not an int"] {
                    let mut child = Command::new(env::current_exe().unwrap());
                    let child = child.env("PANIC", case).arg("other_panics").output().unwrap();
                    assert_eq!(child.status.signal(), Some(SIGABRT), "{child:?}");
                    assert!(String::from_utf8_lossy(&child.stderr).contains(case), "{child:?}");
                }
            }
        }
    }
}
