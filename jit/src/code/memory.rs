//! The memory of compiled code. It is mapped twice, so that no address is both writable and executable.
//!
//! Two views need shared memory, which `fork` does not copy. So a child is given a copy of its own.

#![expect(unsafe_code)]

use std::cell::Cell;
use std::io;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use bromo_runtime::memory::{Address, MB, PAGE};

const STEP: usize = MB;

/// It is never unmapped.
pub struct CodeMemory {
    /// Its place in [`ALL`].
    index: usize,
    start: Address,
}

#[derive(Clone, Copy)]
struct Views {
    writable: Address,
    executable: Address,
    size: usize,
    committed: usize,
    /// Nothing from here on has been written.
    written: usize,
}

/// It is held for each write, and across a `fork`. Unlike `parking_lot`'s, a child can release it whoever was waiting.
static ALL: Mutex<Vec<Views>> = Mutex::new(Vec::new());

fn all() -> MutexGuard<'static, Vec<Views>> {
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl CodeMemory {
    pub fn new(size: usize) -> io::Result<CodeMemory> {
        static HANDLERS: Once = Once::new();
        HANDLERS.call_once(|| {
            // SAFETY: the handlers may run at any time.
            _ = unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) }
        });
        let size = size.next_multiple_of(PAGE);
        let writable = map_shared(size)?;
        // SAFETY: with an old size of zero, this maps the same pages once more, where nothing is yet.
        let executable = mapped(unsafe { libc::mremap(writable.as_ptr(), 0, size, libc::MREMAP_MAYMOVE) })?;
        let views = Views { writable, executable, size, committed: 0, written: 0 };
        views.keep_from_children();
        let mut all = all();
        all.push(views);
        Ok(CodeMemory { index: all.len() - 1, start: executable })
    }

    /// Where the code runs.
    pub fn start(&self) -> Address {
        self.start
    }

    pub fn views(&self) -> [std::ops::Range<Address>; 2] {
        let Views { writable, executable, size, .. } = all()[self.index];
        [writable, executable].map(|start| start..start + size)
    }

    /// Lets all before `end` be written and run.
    pub fn commit(&mut self, end: Address) -> io::Result<()> {
        let views = &mut all()[self.index];
        if end - self.start > views.committed {
            let committed = (end - self.start).next_multiple_of(STEP).min(views.size);
            Views { committed, ..*views }.protect()?;
            views.committed = committed;
        }
        Ok(())
    }

    pub fn write(&mut self, at: Address, bytes: &[u8]) {
        let (views, offset) = (&mut all()[self.index], at - self.start);
        assert!(offset + bytes.len() <= views.committed, "code is written where it has room");
        views.written = views.written.max(offset + bytes.len());
        // SAFETY: these bytes are committed, and nothing else writes them.
        unsafe {
            (views.writable + offset).as_ptr::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
    }
}

impl Views {
    fn protect(&self) -> io::Result<()> {
        // SAFETY: both views are ours, and no access is taken away.
        unsafe {
            allow(self.writable, self.committed, libc::PROT_WRITE)?;
            allow(self.executable, self.committed, libc::PROT_EXEC)
        }
    }

    /// A child for which no handler has run, as after a raw `clone`, has no way to write the parent's code.
    fn keep_from_children(&self) {
        // SAFETY: the view is ours, and this advice changes nothing in this process.
        unsafe { libc::madvise(self.writable.as_ptr(), self.size, libc::MADV_DONTFORK) };
    }

    fn copy(&self) -> io::Result<Snapshot> {
        let copy = Snapshot { start: map_shared(self.size)?, size: self.size };
        // SAFETY: the copy is new, and what has been written is committed.
        unsafe {
            allow(copy.start, self.written, libc::PROT_WRITE)?;
            copy.start.as_ptr::<u8>().copy_from_nonoverlapping(self.writable.as_ptr(), self.written);
        }
        Ok(copy)
    }

    /// # Safety
    /// The copy must be of these views as they are, and no other thread may exist.
    unsafe fn replace_by(&self, copy: &Snapshot) -> io::Result<()> {
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        // SAFETY: the caller's promise. A new view takes the access of the old, and so begins with none.
        unsafe {
            libc::mprotect(copy.start.as_ptr(), copy.size, libc::PROT_NONE);
            for view in [self.writable, self.executable] {
                mapped(libc::mremap(
                    copy.start.as_ptr(),
                    0,
                    self.size,
                    flags,
                    view.as_ptr::<libc::c_void>(),
                ))?;
            }
        }
        self.keep_from_children();
        self.protect()
    }
}

fn mapped(result: *mut libc::c_void) -> io::Result<Address> {
    if result == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Address::of(result)) }
}

/// It has no access yet.
fn map_shared(size: usize) -> io::Result<Address> {
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without MAP_FIXED no existing mapping is replaced.
    mapped(unsafe { libc::mmap(std::ptr::null_mut(), size, libc::PROT_NONE, flags, -1, 0) })
}

/// # Safety
/// The pages must be the caller's, and nobody may need another access to them than reading and `access`.
unsafe fn allow(start: Address, size: usize, access: libc::c_int) -> io::Result<()> {
    // SAFETY: the caller's promise.
    match unsafe { libc::mprotect(start.as_ptr(), size, libc::PROT_READ | access) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

struct Snapshot {
    start: Address,
    size: usize,
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        // SAFETY: only its owner knows these addresses.
        unsafe { libc::munmap(self.start.as_ptr(), self.size) };
    }
}

/// The copies are made before the child exists, since the parent goes on writing as soon as it does.
struct Fork {
    views: MutexGuard<'static, Vec<Views>>,
    copies: Vec<io::Result<Snapshot>>,
}

thread_local! {
    static FORK: Cell<Option<Fork>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    let views = all();
    let copies = views.iter().map(Views::copy).collect();
    // A thread that is ending runs no more Java code.
    let _ending = FORK.try_with(|fork| fork.set(Some(Fork { views, copies })));
}

extern "C" fn in_parent() {
    let _ending = FORK.try_with(Cell::take);
}

/// Without a copy the child can still `exec`, and it crashes if it compiles.
extern "C" fn in_child() {
    let Ok(Some(Fork { views, copies })) = FORK.try_with(Cell::take) else { return };
    for (views, copy) in views.iter().zip(copies) {
        // SAFETY: nothing was written since the copy was made, and a child has one thread.
        let _nowhere_to_say = copy.and_then(|copy| unsafe { views.replace_by(&copy) });
    }
}
