//! GHASH, which authenticates AES-GCM.

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::Array;
use crate::arch::kernels::block::{Block, accelerated};
use crate::arch::kernels::ghash;
use crate::span::Span;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "com/sun/crypto/provider/GHASH" {
        "processBlocks" "([BII[J[J)V" => process_blocks, writes Arrays;
    }
};

/// The JDK keeps the state and the key as two `long`s each, the high one first.
fn process_blocks(
    bytes: Array<u8>,
    start: usize,
    count: usize,
    state: Array<u64>,
    key: Array<u64>,
) -> Option<()> {
    let blocks = bytes.span(start, count * size_of::<Block>())?.cast();
    let (state, key) = (state.span(0, 2)?, key.span(0, 2)?);
    accelerated(
        #[inline(always)]
        |instructions| {
            let hash = ghash::update(instructions, join(state), join(key), blocks);
            state.set(0, (hash >> 64) as u64);
            state.set(1, hash as u64);
            Some(())
        },
    )
}

#[inline(always)]
fn join(halves: Span<u64>) -> u128 {
    u128::from(halves.get(0)) << 64 | u128::from(halves.get(1))
}
