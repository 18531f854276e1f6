//! Keeping the process below a limit at which the kernel would kill it.
//!
//! The heap's size leaves an allowance for all else. Where the program takes more than that, the heap gives way at each
//! pause. Classes, threads and native blocks are refused a little later, so that a handler of the heap's error can run.

use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use crate::heap::{Cause, Goal};
use crate::memory::{HUGE_PAGE, KB, MB};
use crate::thread::stop_the_world;
use crate::{Runtime, Thread, c_heap};

/// What is kept free for growth that nobody asks for, such as the compiler's: one part in so many, or so many bytes.
const MARGIN_SHARE: usize = 64;
const LEAST_MARGIN: usize = 2 * MB;
/// Each space of the heap may touch a new huge page at any time. A tiny limit gives one part in so many for that.
const HUGE_PAGES: usize = 5 * HUGE_PAGE;
const HUGE_PAGE_SHARE: usize = 10;
/// The heap keeps so many margins free.
const HEAP_MARGINS: isize = 3;
/// One part in this many of the room is handed out before it is measured again, since the sizes are only guesses.
const CREDIT_SHARE: isize = 8;
/// The kernel's stack and records for a thread.
const KERNEL_THREAD: usize = 24 * KB;

pub(crate) struct Ceiling {
    limit: usize,
    credit: AtomicIsize,
}

impl Ceiling {
    pub fn at(limit: usize) -> Ceiling {
        Ceiling { limit, credit: AtomicIsize::new(0) }
    }

    fn margin(&self) -> isize {
        (self.limit / MARGIN_SHARE).max(LEAST_MARGIN) as isize
    }

    /// What is left of the limit, less a margin. `None` if the system does not tell.
    fn measure(&self) -> Option<isize> {
        let charged = charged(&String::from_utf8_lossy(&std::fs::read("/proc/self/status").ok()?))?;
        let usable = self.limit - HUGE_PAGES.min(self.limit / HUGE_PAGE_SHARE);
        let room = usable as isize - charged as isize - self.margin();
        self.credit.store(room / CREDIT_SHARE, Relaxed);
        Some(room)
    }

    fn has_room(&self, bytes: isize) -> bool {
        self.measure().is_none_or(|room| room >= bytes)
    }
}

/// The memory that the kernel cannot take back, from the text of `/proc/self/status`.
fn charged(status: &str) -> Option<usize> {
    let number = |name| {
        let rest = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'))?;
        rest.split_whitespace().next()?.parse::<usize>().ok()
    };
    // The shared memory is the code cache, which is mapped twice.
    let kilobytes = number("RssAnon")? + number("RssShmem")? / 2 + number("VmPTE").unwrap_or(0);
    Some(kilobytes * KB + number("Threads")? * KERNEL_THREAD)
}

/// Begins a collection.
pub(crate) fn fit_heap(runtime: &Runtime) {
    if let Some(ceiling) = &runtime.ceiling
        && let Some(room) = ceiling.measure()
    {
        runtime.heap().fit_into(room - (HEAP_MARGINS - 1) * ceiling.margin());
    }
}

/// Whether the process can take about so many more bytes outside the heap. This may collect.
#[inline]
pub fn admits(t: &Thread, bytes: usize) -> bool {
    let Some(ceiling) = &t.runtime().ceiling else { return true };
    let Some(bytes) = isize::try_from(bytes).ok().filter(|_| bytes < ceiling.limit) else { return false };
    ceiling.credit.fetch_sub(bytes, Relaxed) >= bytes || make_room(t, ceiling, bytes)
}

#[cold]
fn make_room(t: &Thread, ceiling: &Ceiling, bytes: isize) -> bool {
    if !ceiling.has_room(bytes) {
        stop_the_world(t, |world| {
            world.collect_for(Cause::Container, Goal::LastResort);
            t.runtime().heap().release_spare();
        });
        t.blocking(c_heap::trim);
        // With less to spare, the program would do little but collect.
        if !ceiling.has_room(bytes + ceiling.margin() / 2) {
            return false;
        }
    }
    ceiling.credit.fetch_sub(bytes, Relaxed);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_of_files_are_not_charged() {
        let status = "VmRSS:\t 9000 kB\nRssAnon:\t 1000 kB\nRssFile:\t 7800 kB\nRssShmem:\t 200 kB\nVmPTE:\t 52 kB\nThreads:\t2\n";
        assert_eq!([charged(status), charged("Threads:\t2\n")], [Some(1200 * KB), None]);
    }
}
