//! One block of each message digest.

use bromo_runtime::object::Primitive;

use super::declare::{ClassLeaves, leaves};
use super::heap::{Array, Field, Object};

pub static LEAVES: &[ClassLeaves] = leaves! {
    class "sun/security/provider/MD5" {
        "implCompress0" "([BI)V" => md5, writes Arrays;
    }
    class "sun/security/provider/SHA" {
        "implCompress0" "([BI)V" => sha1, writes Arrays;
    }
    class "sun/security/provider/SHA2" {
        "implCompress0" "([BI)V" => sha256, writes Arrays;
    }
    class "sun/security/provider/SHA5" {
        "implCompress0" "([BI)V" => sha512, writes Arrays;
    }
    class "sun/security/provider/SHA3" {
        "implCompress0" "([BI)V" => sha3, writes Arrays;
    }
};

macro_rules! digests {
    ($($name:ident = $compress:path;)*) => {$(
        fn $name(digest: Object, bytes: Array<u8>, start: usize) -> Option<()> {
            static STATE: Field = Field::new("state", "[");
            compress($compress, &STATE, digest, bytes, start)
        }
    )*};
}

digests! {
    md5 = md5::block_api::compress;
    sha1 = sha1::block_api::compress;
    sha256 = sha2::block_api::compress256;
    sha512 = sha2::block_api::compress512;
}

#[inline(always)]
fn compress<Word: Primitive, const WORDS: usize, const BLOCK: usize>(
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
    state: &Field,
    digest: Object,
    bytes: Array<u8>,
    start: usize,
) -> Option<()> {
    let block = bytes.span(start, BLOCK)?.whole()?.get(0);
    let kept = state.array::<Word>(digest)?.whole()?;
    let mut state = kept.get(0);
    function(&mut state, &[block]);
    kept.set(0, state);
    Some(())
}

fn sha3(digest: Object, bytes: Array<u8>, start: usize) -> Option<()> {
    static STATE: Field = Field::new("state", "[");
    static BLOCK_SIZE: Field = Field::new("blockSize", "I");
    let block = bytes.span(start, BLOCK_SIZE.int(digest)?.try_into().ok()?)?.cast::<u64>();
    // Older releases keep the lanes as little-endian bytes.
    let kept = STATE.array::<u64>(digest).or_else(|| Some(STATE.array::<u8>(digest)?.cast()))?.whole()?;
    let mut lanes: [u64; 25] = kept.get(0);
    lanes.iter_mut().zip(block.iter()).for_each(|(lane, word)| *lane ^= word);
    keccak::Keccak::new().with_f1600(|permute| permute(&mut lanes));
    kept.set(0, lanes);
    Some(())
}
