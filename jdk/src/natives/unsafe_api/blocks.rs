//! The account of the blocks that `Unsafe` has taken from the C heap: direct buffers, arenas and programs' own.
//!
//! Java code may pass C's blocks to `freeMemory`, and C may free Java's. The account is then off by those.

#![expect(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use bromo_runtime::memory::{Address, KB, MB};
use parking_lot::Mutex;

use crate::natives::state::STATE;

/// Much of such a block may never be touched, so its place is kept, for asking the kernel.
const LARGE: usize = 128 * KB;
/// glibc gives threads their blocks from different parts of this size. With a sum for each, they do not contend.
const THREAD_HEAP: usize = 64 * MB;
const SUMS: usize = 16;

#[repr(align(64))]
struct Sum(AtomicIsize);

pub(crate) struct Blocks {
    small: [Sum; SUMS],
    large: Mutex<BTreeMap<Address, usize>>,
}

impl Blocks {
    pub const fn new() -> Blocks {
        Blocks { small: [const { Sum(AtomicIsize::new(0)) }; SUMS], large: Mutex::new(BTreeMap::new()) }
    }
}

fn sum_for(start: Address) -> &'static AtomicIsize {
    &STATE.blocks.small[start.0 / THREAD_HEAP % SUMS].0
}

/// # Safety
/// `block` must be null or a live block of the C heap.
pub(super) unsafe fn add(block: *mut c_void) {
    // SAFETY: the caller's promise.
    match (Address::of(block), unsafe { libc::malloc_usable_size(block) }) {
        (start, size @ LARGE..) => _ = STATE.blocks.large.lock().insert(start, size),
        (start, size) => _ = sum_for(start).fetch_add(size as isize, Relaxed),
    }
}

/// Gives the block's size.
///
/// # Safety
/// As for [`add`].
pub(super) unsafe fn remove(block: *mut c_void) -> usize {
    // SAFETY: the caller's promise.
    let (start, size) = (Address::of(block), unsafe { libc::malloc_usable_size(block) });
    match size {
        LARGE.. => _ = STATE.blocks.large.lock().remove(&start),
        _ => _ = sum_for(start).fetch_sub(size as isize, Relaxed),
    }
    size
}

/// The bytes of all small blocks, and the addresses of each large one.
pub fn in_use() -> (usize, Vec<Range<Address>>) {
    let small: isize = STATE.blocks.small.iter().map(|sum| sum.0.load(Relaxed)).sum();
    let large = STATE.blocks.large.lock().iter().map(|(&start, &size)| start..start + size).collect();
    (small.max(0) as usize, large)
}
