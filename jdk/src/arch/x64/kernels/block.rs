//! Blocks of 16 bytes, and the instructions that AES and GHASH need for them.

use std::arch::x86_64::*;
use std::mem::transmute;

pub type Block = __m128i;

/// The lowest byte of the number is the first of the block.
#[inline(always)]
pub fn to_block(number: u128) -> Block {
    // SAFETY: both are any 16 bytes.
    unsafe { transmute(number) }
}

/// The inverse of [`to_block`].
#[inline(always)]
pub fn to_number(block: Block) -> u128 {
    // SAFETY: both are any 16 bytes.
    unsafe { transmute(block) }
}

#[inline(always)]
pub fn xor(a: Block, b: Block) -> Block {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { _mm_xor_si128(a, b) }
}

/// Proves that the processor has the instructions for AES and for carry-less multiplication.
#[derive(Clone, Copy)]
pub struct Instructions(());

/// Runs `work` if the processor has the instructions. They are inlined only in code that is inlined here, so `work` and
/// all that it calls on the way to them must be `#[inline(always)]`.
#[inline(always)]
pub fn accelerated<R>(work: impl FnOnce(Instructions) -> Option<R>) -> Option<R> {
    #[target_feature(enable = "aes,pclmulqdq,sse4.1")]
    fn run<R>(work: impl FnOnce(Instructions) -> R) -> R {
        work(Instructions(()))
    }
    let present = is_x86_feature_detected!("aes")
        && is_x86_feature_detected!("pclmulqdq")
        && is_x86_feature_detected!("sse4.1");
    if !present {
        return None;
    }
    // SAFETY: the processor has them.
    unsafe { run(work) }
}
