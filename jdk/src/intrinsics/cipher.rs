//! AES with its modes, and GHASH, on processors that have instructions for them.
//!
//! Crates for these derive their own round keys, and here the JDK's have to be used.

use std::arch::x86_64::*;
use std::mem::transmute;

use bromo_runtime::shared::Portable;

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::span::Span;
use crate::bind::known::{Field, Ref, known};

known! {
    aes_crypt = "com/sun/crypto/provider/AESCrypt" {
        fields {
            KEYS: Ref = "K",
        }
    }
    feedback_cipher = "com/sun/crypto/provider/FeedbackCipher" {
        fields {
            CIPHER: Ref = "embeddedCipher",
        }
    }
    chaining = "com/sun/crypto/provider/CipherBlockChaining" {
        fields {
            PREVIOUS: Ref = "r",
        }
    }
    counter_mode = "com/sun/crypto/provider/CounterMode" {
        fields {
            COUNTER: Ref = "counter",
            KEY_STREAM: Ref = "encryptedCounter",
            USED: i32 = "used",
        }
    }
}

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "com/sun/crypto/provider/AESCrypt" {
        "implEncryptBlock" "([BI[BI)V" => one_block::<ENCRYPT>, writes Arrays;
        "implDecryptBlock" "([BI[BI)V" => one_block::<DECRYPT>, writes Arrays;
    }
    class "com/sun/crypto/provider/ElectronicCodeBook" {
        "implECBEncrypt" "([BII[BI)I" => code_book::<ENCRYPT>, writes Arrays;
        "implECBDecrypt" "([BII[BI)I" => code_book::<DECRYPT>, writes Arrays;
    }
    class "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt" "([BII[BI)I" => chain::<ENCRYPT>, writes Arrays;
        "implDecrypt" "([BII[BI)I" => chain::<DECRYPT>, writes Arrays;
    }
    class "com/sun/crypto/provider/CounterMode" {
        "implCrypt" "([BII[BI)I" => count, writes Any;
    }
    class "com/sun/crypto/provider/GHASH" {
        "processBlocks" "([BII[J[J)V" => ghash, writes Arrays;
    }
};

const ENCRYPT: bool = true;
const DECRYPT: bool = false;
const BLOCK: usize = 16;

/// Its bytes in the order of memory.
type Block = u128;

fn vector(block: Block) -> __m128i {
    // SAFETY: both are any 16 bytes.
    unsafe { transmute(block) }
}

fn scalar(vector: __m128i) -> Block {
    // SAFETY: both are any 16 bytes.
    unsafe { transmute(vector) }
}

/// Runs `work` with the instructions of this file, if the processor has them.
#[inline(always)]
fn accelerated<R>(work: impl FnOnce(Instructions) -> Option<R>) -> Option<R> {
    #[target_feature(enable = "aes,pclmulqdq,sse4.1")]
    fn run<R>(work: impl FnOnce(Instructions) -> R) -> R {
        work(Instructions(()))
    }
    let present = is_x86_feature_detected!("aes")
        && is_x86_feature_detected!("pclmulqdq")
        && is_x86_feature_detected!("sse4.1");
    // SAFETY: the processor has them.
    present.then(|| unsafe { run(work) })?
}

/// Shows that the processor has them.
#[derive(Clone, Copy)]
struct Instructions(());

/// The round keys of one direction, in the order of their use.
struct Aes<const DIRECTION: bool> {
    keys: [__m128i; 15],
    rounds: usize,
}

impl<const DIRECTION: bool> Aes<DIRECTION> {
    /// The JDK has big-endian words, and for decrypting it puts the last key first.
    #[inline(always)]
    fn of(_: Instructions, cipher: Object) -> Option<Self> {
        let words = cipher.elements::<u32>(&aes_crypt::KEYS)?.cast::<__m128i>();
        let rounds = words.len().checked_sub(1).filter(|rounds| (10..=14).contains(rounds))?;
        let mut keys = [vector(0); 15];
        for (round, key) in keys[..=rounds].iter_mut().enumerate() {
            let index = if DIRECTION == ENCRYPT {
                round
            } else if round == rounds {
                0
            } else {
                round + 1
            };
            let swap = vector(0x0c0d0e0f_08090a0b_04050607_00010203);
            // SAFETY: the processor has the instruction.
            *key = unsafe { _mm_shuffle_epi8(words.get(index), swap) };
        }
        Some(Aes { keys, rounds })
    }

    /// Declines a mode of operation that is over another cipher.
    #[inline(always)]
    fn of_mode(instructions: Instructions, mode: Object) -> Option<Self> {
        let cipher = mode.reference(&feedback_cipher::CIPHER)??;
        if aes_crypt::CLASS.is(cipher.shape().class()) { Aes::of(instructions, cipher) } else { None }
    }

    /// Several blocks at once hide the latency of a round.
    #[inline(always)]
    fn apply<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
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

#[inline(always)]
fn xor(a: __m128i, b: __m128i) -> __m128i {
    // SAFETY: every x86-64 processor has the instruction.
    unsafe { _mm_xor_si128(a, b) }
}

/// The input and the output of a mode, which are the same bytes or do not overlap.
struct Stream<'a> {
    from: Span<'a, u8>,
    to: Span<'a, u8>,
    done: usize,
}

impl<'a> Stream<'a> {
    #[inline(always)]
    fn new(
        from: Array<'a, u8>,
        start: usize,
        count: usize,
        to: Array<'a, u8>,
        at: usize,
    ) -> Option<Stream<'a>> {
        let (from, to) = (from.span(start, count)?, to.span(at, count)?);
        (from.start() == to.start() || !from.overlaps(to)).then_some(Stream { from, to, done: 0 })
    }

    /// The next input, if that much is left.
    #[inline(always)]
    fn peek<T: Portable>(&self) -> Option<T> {
        Some(self.from.part(self.done, size_of::<T>())?.whole()?.get(0))
    }

    #[inline(always)]
    fn put<T: Portable>(&mut self, output: T) {
        let to = self.to.part(self.done, size_of::<T>()).expect("there is room for as much as was read");
        to.cast().set(0, output);
        self.done += size_of::<T>();
    }
}

/// Runs the body on eight blocks at a time, and then on single ones.
macro_rules! for_blocks {
    ($stream:ident, |$blocks:ident| $body:expr) => {
        while let Some($blocks) = $stream.peek::<[__m128i; 8]>() {
            $stream.put($body);
        }
        while let Some($blocks) = $stream.peek::<[__m128i; 1]>() {
            $stream.put($body);
        }
    };
}

/// A field that is an array of one block.
fn block_of<'a>(field: &Field<Ref>, object: Object<'a>) -> Option<(Span<'a, [u8; BLOCK]>, [u8; BLOCK])> {
    let span = object.elements::<u8>(field)?.whole()?;
    Some((span, span.get(0)))
}

fn one_block<const DIRECTION: bool>(
    cipher: Object,
    from: Array<u8>,
    start: usize,
    to: Array<u8>,
    at: usize,
) -> Option<()> {
    let mut stream = Stream::new(from, start, BLOCK, to, at)?;
    accelerated(
        #[inline(always)]
        |instructions| {
            stream.put(Aes::<DIRECTION>::of(instructions, cipher)?.apply::<1>(stream.peek()?));
            Some(())
        },
    )
}

fn code_book<const DIRECTION: bool>(
    mode: Object,
    from: Array<u8>,
    start: usize,
    count: usize,
    to: Array<u8>,
    at: usize,
) -> Option<usize> {
    let mut stream = Stream::new(from, start, count, to, at)?;
    accelerated(
        #[inline(always)]
        |instructions| {
            let aes = Aes::<DIRECTION>::of_mode(instructions, mode)?;
            for_blocks!(stream, |blocks| aes.apply(blocks));
            Some(count)
        },
    )
}

fn chain<const DIRECTION: bool>(
    mode: Object,
    from: Array<u8>,
    start: usize,
    count: usize,
    to: Array<u8>,
    at: usize,
) -> Option<usize> {
    let mut stream = Stream::new(from, start, count, to, at).filter(|_| count.is_multiple_of(BLOCK))?;
    accelerated(
        #[inline(always)]
        |instructions| {
            let aes = Aes::<DIRECTION>::of_mode(instructions, mode)?;
            let (kept, previous) = block_of(&chaining::PREVIOUS, mode)?;
            let mut previous = vector(Block::from_le_bytes(previous));
            if DIRECTION == ENCRYPT {
                while let Some(block) = stream.peek() {
                    [previous] = aes.apply([xor(block, previous)]);
                    stream.put(previous);
                }
            } else {
                for_blocks!(stream, |blocks| {
                    let mut plain = aes.apply(blocks);
                    for (plain, block) in plain.iter_mut().zip(blocks) {
                        *plain = xor(*plain, std::mem::replace(&mut previous, block));
                    }
                    plain
                });
            }
            kept.set(0, scalar(previous).to_le_bytes());
            Some(count)
        },
    )
}

/// The mode keeps the last block of its key stream, and how much of that is used.
fn count(
    mode: Object,
    from: Array<u8>,
    start: usize,
    count: usize,
    to: Array<u8>,
    at: usize,
) -> Option<usize> {
    let mut stream = Stream::new(from, start, count, to, at)?;
    accelerated(
        #[inline(always)]
        |instructions| {
            let aes = Aes::<ENCRYPT>::of_mode(instructions, mode)?;
            let (kept_counter, counter) = block_of(&counter_mode::COUNTER, mode)?;
            let (kept_pad, mut pad) = block_of(&counter_mode::KEY_STREAM, mode)?;
            let (mut counter, mut used) =
                (Block::from_be_bytes(counter), usize::try_from(mode.int(&counter_mode::USED)?).ok()?);
            let mut next = || {
                counter = counter.wrapping_add(1);
                vector(counter.wrapping_sub(1).swap_bytes())
            };
            loop {
                while let (Some(byte), Some(key)) = (stream.peek::<u8>(), pad.get(used)) {
                    stream.put(byte ^ key);
                    used += 1;
                }
                for_blocks!(stream, |blocks| {
                    let mut counters = blocks;
                    for block in &mut counters {
                        *block = next();
                    }
                    let mut output = aes.apply(counters);
                    output.iter_mut().zip(blocks).for_each(|(key, block)| *key = xor(*key, block));
                    output
                });
                if stream.done == count {
                    break;
                }
                (pad, used) = (scalar(aes.apply([next()])[0]).to_le_bytes(), 0);
            }
            kept_counter.set(0, counter.to_be_bytes());
            kept_pad.set(0, pad);
            mode.set_int(&counter_mode::USED, used as i32).map(|()| count)
        },
    )
}

/// An unreduced product in GF(2¹²⁸), by the halves of its factors: low, crossed and high.
#[derive(Clone, Copy)]
struct Product([__m128i; 3]);

/// Elements are blocks read as big-endian numbers, so their bits are reflected. As RFC 8452 (appendix A) shows,
/// they then multiply by Montgomery's method, if one factor is multiplied by x beforehand.
impl Product {
    const POLYNOMIAL: u128 = 0xc2 << 120 | 1;

    #[inline(always)]
    fn add(self, _: Instructions, a: __m128i, b: __m128i) -> Product {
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
    fn reduce(self, _: Instructions) -> __m128i {
        let [mut folded, crossed, high] = self.0;
        // SAFETY: the processor has the instructions.
        unsafe {
            for above in [crossed, high] {
                let multiple = _mm_clmulepi64_si128::<0x10>(folded, vector(Product::POLYNOMIAL));
                folded = xor(xor(_mm_shuffle_epi32::<0x4e>(folded), multiple), above);
            }
        }
        folded
    }
}

fn ghash(bytes: Array<u8>, start: usize, blocks: usize, state: Array<u64>, key: Array<u64>) -> Option<()> {
    let (blocks, state) = (bytes.span(start, blocks * BLOCK)?.cast::<__m128i>(), state.span(0, 2)?);
    let number = |halves: Span<u64>| u128::from(halves.get(0)) << 64 | u128::from(halves.get(1));
    let key = number(key.span(0, 2)?);
    let key = vector(key << 1 ^ (key >> 127).wrapping_neg() & Product::POLYNOMIAL);
    accelerated(
        #[inline(always)]
        |instructions| {
            let zero = Product([vector(0); 3]);
            // The powers of the key, highest first. Several blocks share one reduction.
            let mut powers = [key; 4];
            for index in (0..3).rev().take(blocks.len().saturating_sub(1)) {
                powers[index] = zero.add(instructions, powers[index + 1], key).reduce(instructions);
            }
            let mut hash = vector(number(state));
            let mut rest = blocks;
            while rest.len() > 0 {
                let group;
                (group, rest) = rest.split_at(rest.len().min(powers.len()));
                let mut sum = zero;
                for (block, &power) in group.iter().zip(&powers[powers.len() - group.len()..]) {
                    // SAFETY: the processor has the instruction.
                    let block =
                        unsafe { _mm_shuffle_epi8(block, vector(0x00010203_04050607_08090a0b_0c0d0e0f)) };
                    let block = xor(block, std::mem::replace(&mut hash, vector(0)));
                    sum = sum.add(instructions, block, power);
                }
                hash = sum.reduce(instructions);
            }
            state.set(0, (scalar(hash) >> 64) as u64);
            state.set(1, scalar(hash) as u64);
            Some(())
        },
    )
}
