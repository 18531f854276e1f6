//! Surviving a panic where nothing unwinds: the thread that has it stays in the panic hook for ever.

use std::cell::RefCell;
use std::panic::{self, PanicHookInfo};
use std::sync::Once;

type Rescue = Box<dyn FnOnce(&PanicHookInfo) -> bool>;

thread_local! {
    static RESCUE: RefCell<Option<Rescue>> = const { RefCell::new(None) };
}

/// If `work` panics, `rescue` says whether the process can go on without this thread and all that it holds.
pub fn attempt<R>(work: impl FnOnce() -> R, rescue: impl FnOnce(&PanicHookInfo) -> bool + 'static) -> R {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if RESCUE.try_with(RefCell::take).ok().flatten().is_some_and(|rescue| rescue(panic)) {
                loop {
                    std::thread::park();
                }
            }
            earlier(panic)
        }));
    });
    RESCUE.set(Some(Box::new(rescue)));
    let result = work();
    RESCUE.set(None);
    result
}

#[cfg(test)]
mod tests {
    use std::env;
    use std::process::{Command, exit};
    use std::sync::mpsc;
    use std::thread::spawn;

    use super::*;

    const PASSED: i32 = 42;

    #[test]
    fn only_a_panic_that_is_rescued_stops_short() {
        // The harness replaces the hook when it ends, which it cannot while a thread is in there.
        if env::var_os("IS_CHILD").is_none() {
            let child =
                Command::new(env::current_exe().unwrap()).env("IS_CHILD", "").arg("is_rescued").output();
            return assert_eq!(child.as_ref().unwrap().status.code(), Some(PASSED), "{child:?}");
        }
        let (sender, receiver) = mpsc::channel();
        let report =
            move |panic: &PanicHookInfo| sender.send(panic.payload_as_str().map(str::to_owned)).is_ok();
        let rescued = spawn(|| attempt(|| panic!("within"), report));
        assert_eq!(receiver.recv().unwrap().as_deref(), Some("within"));
        assert!(spawn(|| attempt(|| panic!("declined"), |_| false)).join().is_err());
        assert!(spawn(|| assert_eq!(attempt(|| 1, |_| true), 2)).join().is_err());
        assert!(!rescued.is_finished());
        exit(PASSED)
    }
}
