//! How the 32 GB that references can name are shared out.
//!
//! ```text
//! | the host | shapes, cards, owned handles, profiles | nursery | old and large objects | non-moving |
//! ```
//!
//! The first 2 GB are usually left to what machine code names by 31 bits. A heap above [`ROOMY_HEAP`] needs some of them.
//! The shapes, eden and the non-moving space then each get a [`share`] of what that heap leaves.

use crate::memory::{GB, HUGE_PAGE, LOW_ADDRESSES, MB, Reservation};

/// A reference is an address divided by eight, in 32 bits.
pub(super) const END: usize = 32 * GB;
pub const MAX_HEAP: usize = 31 * GB;
/// Beside a heap up to this size, all else has its usual room.
pub const ROOMY_HEAP: usize = 28 * GB;
/// The low addresses beyond the shapes' share: their reserve and the owned handles (32 MB each), the card table (66 MB),
/// the profiles (128 MB), and the gaps between those.
const LOW_TABLES: usize = 288 * MB;
/// Added to addresses that are sized by the heap's maximum, so that a small heap can afford some holes too.
const EXTRA_ADDRESSES: usize = 32 * MB;
const STEP: usize = 16 * MB;

/// The most addresses for the shapes, for eden, and for the non-moving space.
pub fn share(max: usize) -> usize {
    if max <= ROOMY_HEAP { GB } else { (END - max) / 8 / STEP * STEP }
}

pub(super) fn non_moving_size(max: usize) -> usize {
    (max + EXTRA_ADDRESSES).min(share(max))
}

/// Where a heap above [`ROOMY_HEAP`] can begin. A program that is not position-independent has its data down there.
fn free_floor(max: usize) -> Option<usize> {
    let low = Reservation::within(LOW_ADDRESSES, LOW_TABLES + share(max)).ok()?;
    // The survivor spaces add a half to eden.
    let highest = END.checked_sub(max.next_multiple_of(HUGE_PAGE) + share(max) / 2 * 3 + share(max))?;
    let mut floors = (low.end().0..=highest.min(LOW_ADDRESSES.end)).step_by(STEP);
    floors.find(|&floor| Reservation::within(floor..END, END - floor).is_ok())
}

/// The largest maximum, up to `wanted`, that this process has the addresses for.
pub fn largest_heap(wanted: usize) -> usize {
    let mut sizes = (ROOMY_HEAP + 1..=wanted.min(MAX_HEAP)).rev().step_by(2 * STEP);
    sizes.find(|&max| free_floor(max).is_some()).unwrap_or(wanted.min(ROOMY_HEAP))
}

/// Which addresses a heap reserves beyond those that it must have.
#[derive(Clone, Copy)]
pub struct Addresses {
    /// The old and the large objects get up to so many more than the heap has bytes. Eden gets some too.
    pub spare: usize,
    /// For the [owned](super::Handles::owned) handles.
    pub owned_handles: usize,
    /// The heap begins no lower.
    pub floor: usize,
}

impl Addresses {
    /// With so many to spare, large objects seldom have to move. Call this before the shapes have their addresses.
    pub fn usual(max: usize) -> Addresses {
        let floor = if max > ROOMY_HEAP { free_floor(max) } else { None }.unwrap_or(LOW_ADDRESSES.end);
        Addresses { spare: max + EXTRA_ADDRESSES, owned_handles: MB, floor }
    }
}
