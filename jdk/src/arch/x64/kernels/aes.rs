//! The rounds of AES (FIPS 197).

use std::arch::x86_64::*;

use super::block::{Block, Instructions, to_block};

pub const ENCRYPT: bool = true;
pub const DECRYPT: bool = false;

/// The round keys of one direction, in the order of their use.
pub struct Aes<const DIRECTION: bool> {
    keys: [Block; 15],
    rounds: usize,
}

impl<const DIRECTION: bool> Aes<DIRECTION> {
    /// `key` gives the key of each round from 0 to `rounds`, as four numbers whose highest byte is the first. For
    /// decrypting they are those of the equivalent inverse cipher. `None` if AES has no such number of rounds.
    #[inline(always)]
    pub fn new(_: Instructions, rounds: usize, key: impl Fn(usize) -> Block) -> Option<Self> {
        if !(10..=14).contains(&rounds) {
            return None;
        }
        let swap_within_words = to_block(0x0c0d0e0f_08090a0b_04050607_00010203);
        let mut keys = [to_block(0); 15];
        for (round, swapped) in keys[..=rounds].iter_mut().enumerate() {
            // SAFETY: the processor has the instruction.
            *swapped = unsafe { _mm_shuffle_epi8(key(round), swap_within_words) };
        }
        Some(Aes { keys, rounds })
    }

    /// Encrypts or decrypts each block. Several at once hide the latency of a round.
    #[inline(always)]
    pub fn apply<const N: usize>(&self, mut blocks: [Block; N]) -> [Block; N] {
        // SAFETY: there is an `Aes` only if the processor has the instructions.
        unsafe {
            for block in &mut blocks {
                *block = _mm_xor_si128(*block, self.keys[0]);
            }
            for &key in &self.keys[1..self.rounds] {
                for block in &mut blocks {
                    *block = if DIRECTION == ENCRYPT {
                        _mm_aesenc_si128(*block, key)
                    } else {
                        _mm_aesdec_si128(*block, key)
                    };
                }
            }
            let key = self.keys[self.rounds];
            for block in &mut blocks {
                *block = if DIRECTION == ENCRYPT {
                    _mm_aesenclast_si128(*block, key)
                } else {
                    _mm_aesdeclast_si128(*block, key)
                };
            }
        }
        blocks
    }
}
