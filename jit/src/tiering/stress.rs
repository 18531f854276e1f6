//! `-XX:DeoptStress`: optimised code counts down as it goes, and is left when the count runs out.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::code::profile::{Cell, ProfileSpace};

#[derive(Default)]
pub struct Stress {
    countdown: Option<(&'static Cell, NonZeroU32)>,
    turn: AtomicU32,
}

impl Stress {
    pub fn new(period: Option<NonZeroU32>, space: Option<&mut ProfileSpace>) -> Stress {
        let countdown = period.and_then(|period| Some((&space?.take(1)?[0], period)));
        Stress { countdown, ..Stress::default() }
    }

    pub fn countdown(&self) -> Option<&'static Cell> {
        self.countdown.map(|(cell, _)| cell)
    }

    /// The counts vary, some of them widely, so that every place gets its turn.
    pub fn rearm(&self) {
        if let Some((cell, period)) = self.countdown {
            let random = self.turn.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b9);
            let range = u64::from(period.get()) << (random >> 29);
            cell.set((u64::from(random >> 4) % range).min(i32::MAX as u64) as u32);
        }
    }
}
