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
    let block = bytes.span(start, BLOCK)?.read().as_chunks().0;
    state.array(digest)?.write(|state| state.try_into().ok().map(|state| function(state, block)))
}

fn sha3(digest: Object, bytes: Array<u8>, start: usize) -> Option<()> {
    static STATE: Field = Field::new("state", "[");
    static BLOCK_SIZE: Field = Field::new("blockSize", "I");
    let block = bytes.span(start, BLOCK_SIZE.int(digest)?.try_into().ok()?)?.read().as_chunks().0;
    // Older releases keep the lanes as little-endian bytes.
    let lanes = STATE.array::<u64>(digest).or_else(|| Some(STATE.array::<u8>(digest)?.cast()))?;
    lanes.write(|lanes| {
        let lanes: &mut [u64; 25] = lanes.try_into().ok()?;
        lanes.iter_mut().zip(block).for_each(|(lane, &word)| *lane ^= u64::from_le_bytes(word));
        keccak::Keccak::new().with_f1600(|permute| permute(lanes));
        Some(())
    })
}
