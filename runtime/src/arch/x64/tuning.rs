//! Instructions that only make the collector faster.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

use crate::memory::Address;

/// Starts to load the cache line of any address.
#[inline(always)]
pub fn prefetch(at: Address) {
    // SAFETY: it is only a hint, and never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(at.as_ptr()) }
}

/// Calls an `#[inline(always)]` unsafe function so that `count_ones` in it is one instruction, if the processor has
/// `popcnt`. The first x86-64 processors lack it, so the function is compiled twice.
///
/// It takes arguments and no closure, since only for arguments does the compiler know that references do not alias.
macro_rules! call_with_fast_bit_count {
    ($function:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?) => {{
        #[target_feature(enable = "popcnt")]
        unsafe fn with_popcnt($($argument: $type),*) $(-> $result)? {
            // SAFETY: the caller's promise.
            unsafe { $function($($argument),*) }
        }
        if is_x86_feature_detected!("popcnt") { with_popcnt($($argument),*) } else { $function($($argument),*) }
    }};
}
pub(crate) use call_with_fast_bit_count;
