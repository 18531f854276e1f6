//! AES and its modes of operation, on processors that have instructions for it.
//!
//! Crates for these derive their own round keys, and here the JDK's have to be used.

use bromo_runtime::Thread;
use bromo_runtime::shared::Portable;

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::pieces::{self, Run};
use crate::arch::kernels::aes::{Aes, DECRYPT, ENCRYPT};
use crate::arch::kernels::block::{Block, Instructions, accelerated, to_block, to_number, xor};
use crate::bind::known::{Field, Ref, known};
use crate::span::Span;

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
        "implECBEncrypt" "([BII[BI)I" => ecb::<ENCRYPT>, writes Arrays;
        "implECBDecrypt" "([BII[BI)I" => ecb::<DECRYPT>, writes Arrays;
    }
    class "com/sun/crypto/provider/CipherBlockChaining" {
        "implEncrypt" "([BII[BI)I" => cbc::<ENCRYPT>, writes Arrays;
        "implDecrypt" "([BII[BI)I" => cbc::<DECRYPT>, writes Arrays;
    }
    class "com/sun/crypto/provider/CounterMode" {
        "implCrypt" "([BII[BI)I" => ctr, writes Any;
    }
};

const BLOCK: usize = 16;

/// The round keys of an `AESCrypt`. It has big-endian words, and for decrypting it puts the last key first.
#[inline(always)]
fn keys_of<const DIRECTION: bool>(instructions: Instructions, cipher: Object) -> Option<Aes<DIRECTION>> {
    let keys = cipher.elements::<u32>(&aes_crypt::KEYS)?.cast::<Block>();
    let rounds = keys.len().checked_sub(1)?;
    Aes::new(
        instructions,
        rounds,
        #[inline(always)]
        |round| {
            let index = if DIRECTION == ENCRYPT {
                round
            } else if round == rounds {
                0
            } else {
                round + 1
            };
            keys.get(index)
        },
    )
}

/// Declines a mode of operation that is over another cipher than AES.
#[inline(always)]
fn keys_of_mode<const DIRECTION: bool>(instructions: Instructions, mode: Object) -> Option<Aes<DIRECTION>> {
    let cipher = mode.reference(&feedback_cipher::CIPHER)??;
    if aes_crypt::CLASS.is(cipher.shape().class()) { keys_of(instructions, cipher) } else { None }
}

/// The input and the output of a mode, which are the same bytes or do not overlap.
struct Stream<'a> {
    from: Span<'a, u8>,
    to: Span<'a, u8>,
    done: usize,
}

/// Declines an input and an output that make no [`Stream`].
#[inline(always)]
fn ends<'a>(
    from: Array<'a, u8>,
    start: usize,
    count: usize,
    to: Array<'a, u8>,
    at: usize,
) -> Option<(Run<'a, u8>, Run<'a, u8>)> {
    let (from, to) = (from.run().part(start, count)?, to.run().part(at, count)?);
    (from.span.start() == to.span.start() || !from.span.overlaps(to.span)).then_some((from, to))
}

/// Runs a mode on each piece, as if Java code had passed them one by one. All but the last are whole blocks.
#[inline(always)]
fn in_pieces(
    t: &Thread,
    mode: Object,
    ends: (Run<u8>, Run<u8>),
    run: impl Fn(Object, Stream) -> Option<()>,
) -> Option<usize> {
    let count = ends.0.span.len();
    pieces::each(t, (Some(mode), ends), move |(mode, (from, to))| run(mode?, Stream { from, to, done: 0 }))?;
    Some(count)
}

impl Stream<'_> {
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
        while let Some($blocks) = $stream.peek::<[Block; 8]>() {
            $stream.put($body);
        }
        while let Some($blocks) = $stream.peek::<[Block; 1]>() {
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
    let (from, to) = ends(from, start, BLOCK, to, at)?;
    let mut stream = Stream { from: from.span, to: to.span, done: 0 };
    accelerated(
        #[inline(always)]
        |instructions| {
            stream.put(keys_of::<DIRECTION>(instructions, cipher)?.apply::<1>(stream.peek()?));
            Some(())
        },
    )
}

/// Electronic codebook: each block by itself.
fn ecb<const DIRECTION: bool>(
    t: &Thread,
    mode: Object,
    from: Array<u8>,
    start: usize,
    count: usize,
    to: Array<u8>,
    at: usize,
) -> Option<usize> {
    in_pieces(t, mode, ends(from, start, count, to, at)?, ecb_piece::<DIRECTION>)
}

fn ecb_piece<const DIRECTION: bool>(mode: Object, mut stream: Stream) -> Option<()> {
    accelerated(
        #[inline(always)]
        |instructions| {
            let aes = keys_of_mode::<DIRECTION>(instructions, mode)?;
            for_blocks!(stream, |blocks| aes.apply(blocks));
            Some(())
        },
    )
}

/// Cipher block chaining. Encrypting a block needs the result of the one before, so only decrypting takes several at once.
fn cbc<const DIRECTION: bool>(
    t: &Thread,
    mode: Object,
    from: Array<u8>,
    start: usize,
    count: usize,
    to: Array<u8>,
    at: usize,
) -> Option<usize> {
    if !count.is_multiple_of(BLOCK) {
        return None;
    }
    in_pieces(t, mode, ends(from, start, count, to, at)?, cbc_piece::<DIRECTION>)
}

fn cbc_piece<const DIRECTION: bool>(mode: Object, mut stream: Stream) -> Option<()> {
    accelerated(
        #[inline(always)]
        |instructions| {
            let aes = keys_of_mode::<DIRECTION>(instructions, mode)?;
            let (kept, previous) = block_of(&chaining::PREVIOUS, mode)?;
            let mut previous = to_block(u128::from_le_bytes(previous));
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
            kept.set(0, to_number(previous).to_le_bytes());
            Some(())
        },
    )
}

/// Counter mode: the input is XORed with a key stream of encrypted counters. The mode keeps the last block of that
/// stream, and how much of it is used. So the rest of that block comes first, then whole blocks, and then a part of a new one.
fn ctr(
    t: &Thread,
    mode: Object,
    from: Array<u8>,
    start: usize,
    count: usize,
    to: Array<u8>,
    at: usize,
) -> Option<usize> {
    in_pieces(t, mode, ends(from, start, count, to, at)?, ctr_piece)
}

fn ctr_piece(mode: Object, mut stream: Stream) -> Option<()> {
    accelerated(
        #[inline(always)]
        |instructions| {
            let aes = keys_of_mode::<ENCRYPT>(instructions, mode)?;
            let (kept_counter, counter) = block_of(&counter_mode::COUNTER, mode)?;
            let (kept_pad, mut pad) = block_of(&counter_mode::KEY_STREAM, mode)?;
            let mut counter = u128::from_be_bytes(counter);
            let mut used = usize::try_from(mode.int(&counter_mode::USED)?).ok()?;
            let mut next = || {
                counter = counter.wrapping_add(1);
                to_block(counter.wrapping_sub(1).swap_bytes())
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
                    for (key, block) in output.iter_mut().zip(blocks) {
                        *key = xor(*key, block);
                    }
                    output
                });
                if stream.done == stream.from.len() {
                    break;
                }
                pad = to_number(aes.apply([next()])[0]).to_le_bytes();
                used = 0;
            }
            kept_counter.set(0, counter.to_be_bytes());
            kept_pad.set(0, pad);
            mode.set_int(&counter_mode::USED, used as i32)
        },
    )
}
