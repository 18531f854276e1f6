//! One block of each message digest.

use bromo_runtime::object::Primitive;

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use crate::bind::known::{Field, Ref, known};

known! {
    digest_base = "sun/security/provider/DigestBase" {
        fields {
            BLOCK_SIZE: i32 = "blockSize",
        }
    }
    md5_digest = "sun/security/provider/MD5" {
        fields {
            STATE: Ref = "state",
        }
    }
    sha1_digest = "sun/security/provider/SHA" {
        fields {
            STATE: Ref = "state",
        }
    }
    sha256_digest = "sun/security/provider/SHA2" {
        fields {
            STATE: Ref = "state",
        }
    }
    sha512_digest = "sun/security/provider/SHA5" {
        fields {
            STATE: Ref = "state",
        }
    }
    sha3_digest = "sun/security/provider/SHA3" {
        fields {
            STATE: Ref = "state",
        }
    }
}

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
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
    ($($name:ident = $compress:path, $state:path;)*) => {$(
        fn $name(digest: Object, bytes: Array<u8>, start: usize) -> Option<()> {
            compress($compress, &$state, digest, bytes, start)
        }
    )*};
}

digests! {
    md5 = md5::block_api::compress, md5_digest::STATE;
    sha1 = sha1::block_api::compress, sha1_digest::STATE;
    sha256 = sha2::block_api::compress256, sha256_digest::STATE;
    sha512 = sha2::block_api::compress512, sha512_digest::STATE;
}

#[inline(always)]
fn compress<Word: Primitive, const WORDS: usize, const BLOCK: usize>(
    function: fn(&mut [Word; WORDS], &[[u8; BLOCK]]),
    state: &Field<Ref>,
    digest: Object,
    bytes: Array<u8>,
    start: usize,
) -> Option<()> {
    let block = bytes.span(start, BLOCK)?.whole()?.get(0);
    let kept = digest.elements::<Word>(state)?.whole()?;
    let mut state = kept.get(0);
    function(&mut state, &[block]);
    kept.set(0, state);
    Some(())
}

fn sha3(digest: Object, bytes: Array<u8>, start: usize) -> Option<()> {
    let block = bytes.span(start, digest.int(&digest_base::BLOCK_SIZE)?.try_into().ok()?)?.cast::<u64>();
    // Older releases keep the lanes as little-endian bytes.
    let kept = digest
        .elements::<u64>(&sha3_digest::STATE)
        .or_else(|| Some(digest.elements::<u8>(&sha3_digest::STATE)?.cast()))?
        .whole()?;
    let mut lanes: [u64; 25] = kept.get(0);
    for (lane, word) in lanes.iter_mut().zip(block.iter()) {
        *lane ^= word;
    }
    keccak::Keccak::new().with_f1600(|permute| permute(&mut lanes));
    kept.set(0, lanes);
    Some(())
}
