//! GHASH, which authenticates AES-GCM.

use bromo_runtime::Thread;

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::pieces;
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
    t: &Thread,
    bytes: Array<u8>,
    start: usize,
    count: usize,
    state: Option<Object>,
    key: Option<Object>,
) -> Option<()> {
    let blocks = bytes.run().part(start, count * size_of::<Block>())?.cast();
    pieces::each(t, (blocks, (state, key)), |(blocks, (state, key))| {
        process_piece(blocks, state?.as_array()?.span(0, 2)?, key?.as_array()?.span(0, 2)?)
    })
}

fn process_piece(blocks: Span<Block>, state: Span<u64>, key: Span<u64>) -> Option<()> {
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
