//! Hints to glibc's allocator, which holds the metadata of classes. None changes what a program sees.
//!
//! Left alone, it grows a thread's heap by one system call and one fault for each page, thousands of times
//! while classes load.

#![expect(unsafe_code)]

use crate::memory::{Address, HUGE_PAGE, KB, MB};

/// glibc reserves each part of a thread's heap at a multiple of this size.
const THREAD_HEAP: usize = 64 * MB;
const USUAL_STEP: usize = 4 * MB;

fn set(option: libc::c_int, bytes: usize) {
    // SAFETY: `mallopt` has no precondition.
    unsafe { libc::mallopt(option, bytes as libc::c_int) };
}

/// Makes the heaps of new threads writable all at once, until [`prefer_huge_pages`].
pub fn grow_in_large_steps() {
    set(libc::M_TOP_PAD, THREAD_HEAP);
}

/// For the thread that will load most classes, when it has just begun.
pub fn prefer_huge_pages() {
    // Too large for the cache that passes blocks between threads.
    let block = std::hint::black_box(Vec::<u8>::with_capacity(64 * KB));
    let heap = Address::of(block.as_ptr()).align_down(THREAD_HEAP).as_ptr();
    // Freeing it now cuts the heap's spare end down to size, and leaves the rest writable.
    set(libc::M_TOP_PAD, USUAL_STEP);
    drop(block);
    // SAFETY: such advice changes no contents, wherever it is given, and a refusal is ignored.
    unsafe {
        libc::madvise(heap, THREAD_HEAP, libc::MADV_HUGEPAGE);
        libc::madvise(heap, HUGE_PAGE, libc::MADV_COLLAPSE);
    }
}
