//! GHASH (NIST SP 800-38D), by carry-less multiplication.

use std::arch::x86_64::*;

use super::block::{Block, Instructions, to_block, to_number, xor};
use crate::span::Span;

/// An unreduced product in GF(2¹²⁸), by the halves of its factors: low, crossed and high.
#[derive(Clone, Copy)]
struct Product([Block; 3]);

/// Elements are blocks read as big-endian numbers, so their bits are reflected. As RFC 8452 (appendix A) shows,
/// they then multiply by Montgomery's method, if one factor is multiplied by x beforehand.
impl Product {
    const POLYNOMIAL: u128 = 0xc2 << 120 | 1;

    #[inline(always)]
    fn add(self, _: Instructions, a: Block, b: Block) -> Product {
        let [low, crossed, high] = self.0;
        // SAFETY: the processor has the instruction.
        unsafe {
            let both = xor(_mm_clmulepi64_si128::<0x01>(a, b), _mm_clmulepi64_si128::<0x10>(a, b));
            Product([
                xor(low, _mm_clmulepi64_si128::<0x00>(a, b)),
                xor(crossed, both),
                xor(high, _mm_clmulepi64_si128::<0x11>(a, b)),
            ])
        }
    }

    #[inline(always)]
    fn reduce(self, _: Instructions) -> Block {
        let [mut folded, crossed, high] = self.0;
        // SAFETY: the processor has the instructions.
        unsafe {
            for above in [crossed, high] {
                let multiple = _mm_clmulepi64_si128::<0x10>(folded, to_block(Product::POLYNOMIAL));
                folded = xor(xor(_mm_shuffle_epi32::<0x4e>(folded), multiple), above);
            }
        }
        folded
    }
}

/// The hash after the blocks. It and the key are blocks read as big-endian numbers.
///
/// Each block is added to the hash, which is then multiplied by the key. So four blocks can be multiplied by the fourth
/// to the first power of the key instead, and share one reduction.
#[inline(always)]
pub fn update(instructions: Instructions, hash: u128, key: u128, blocks: Span<Block>) -> u128 {
    // The mask spares a branch on a secret bit.
    let key = to_block(key << 1 ^ (key >> 127).wrapping_neg() & Product::POLYNOMIAL);
    let zero = Product([to_block(0); 3]);
    // The highest power is the first. Only those that a group will use are computed.
    let mut powers = [key; 4];
    for index in (0..3).rev().take(blocks.len().saturating_sub(1)) {
        powers[index] = zero.add(instructions, powers[index + 1], key).reduce(instructions);
    }
    let reverse = to_block(0x00010203_04050607_08090a0b_0c0d0e0f);
    let mut hash = to_block(hash);
    let mut rest = blocks;
    while rest.len() > 0 {
        let group;
        (group, rest) = rest.split_at(rest.len().min(powers.len()));
        let mut sum = zero;
        for (block, &power) in group.iter().zip(&powers[powers.len() - group.len()..]) {
            // SAFETY: the processor has the instruction.
            let block = unsafe { _mm_shuffle_epi8(block, reverse) };
            sum = sum.add(instructions, xor(block, hash), power);
            // The hash so far joins only the first block of a group.
            hash = to_block(0);
        }
        hash = sum.reduce(instructions);
    }
    to_number(hash)
}
