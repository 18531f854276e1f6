//! The checksums of `java.util.zip`.

use std::arch::x86_64::*;
use std::mem::transmute;

use bromo_runtime::memory::Address;
use bromo_runtime::shared::Shared;

use super::crc;
use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::Array;
use super::span::Span;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/util/zip/CRC32" {
        native "update" "(II)I" => |sum: u32, byte| Some(!crc::update_with_byte(!sum, byte)), writes None;
        native "updateBytes0" "(I[BII)I" => of_array::<Crc32>, writes None;
        native "updateByteBuffer0" "(IJII)I" => of_buffer::<Crc32>, writes None;
    }
    class "java/util/zip/Adler32" {
        native "updateBytes" "(I[BII)I" => of_array::<Adler32>, writes None;
        native "updateByteBuffer" "(IJII)I" => of_buffer::<Adler32>, writes None;
    }
    class "java/util/zip/CRC32C" {
        "updateBytes" "(I[BII)I" => crc32c_of_array, writes None;
        "updateDirectByteBuffer" "(IJII)I" => crc32c_of_buffer, writes None;
    }
};

/// The crates for these take slices, which racing writers rule out.
trait Checksum {
    /// `None` if the processor lacks the instructions.
    fn update(sum: u32, bytes: Span<u8>) -> Option<u32>;
}

enum Crc32 {}
enum Crc32c {}
enum Adler32 {}

impl Checksum for Crc32 {
    fn update(sum: u32, bytes: Span<u8>) -> Option<u32> {
        Some(!crc::update::<{ crc::IEEE }>(!sum, bytes)?)
    }
}

impl Checksum for Crc32c {
    /// The JDK keeps the complement of this one, which is the bare remainder.
    fn update(sum: u32, bytes: Span<u8>) -> Option<u32> {
        crc::update::<{ crc::CASTAGNOLI }>(sum, bytes)
    }
}

impl Checksum for Adler32 {
    fn update(sum: u32, bytes: Span<u8>) -> Option<u32> {
        // SAFETY: the processor has AVX2.
        is_x86_feature_detected!("avx2").then(|| unsafe { adler(sum, bytes) })
    }
}

/// RFC 1950: the low half sums the bytes, and the high half sums what the low half was after each.
#[target_feature(enable = "avx2")]
fn adler(sum: u32, bytes: Span<u8>) -> u32 {
    const MODULUS: u64 = 65_521;
    /// No lane overflows in so many rows: the largest takes 8 * 255 for each pair of them.
    const RUN: usize = 1024;
    // SAFETY: both are any 32 bytes.
    let weights: __m256i = unsafe { transmute(std::array::from_fn::<u8, 32, _>(|index| 32 - index as u8)) };
    // SAFETY: both are any 32 bytes.
    let total =
        |lanes| unsafe { transmute::<__m256i, [u32; 8]>(lanes) }.into_iter().map(u64::from).sum::<u64>();
    let (mut low, mut high, zero) = (u64::from(sum & 0xffff), u64::from(sum >> 16), _mm256_setzero_si256());
    let (mut rows, rest) = bytes.chunks::<__m256i>();
    while rows.len() > 0 {
        let run;
        (run, rows) = rows.split_at(rows.len().min(RUN));
        let (mut plain, mut earlier, mut weighted) = (zero, zero, zero);
        for index in 0..run.len() {
            // SAFETY: the row is in the span.
            let row = unsafe { __m256i::load(run.start(), 32 * index) };
            earlier = _mm256_add_epi32(earlier, plain);
            plain = _mm256_add_epi32(plain, _mm256_sad_epu8(row, zero));
            let pairs = _mm256_maddubs_epi16(row, weights);
            weighted = _mm256_add_epi32(weighted, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        }
        high = (high + low * run.size() as u64 + 32 * total(earlier) + total(weighted)) % MODULUS;
        low = (low + total(plain)) % MODULUS;
    }
    for byte in rest.iter() {
        low += u64::from(byte);
        high += low;
    }
    (((high % MODULUS) << 16) | (low % MODULUS)) as u32
}

fn of_array<C: Checksum>(sum: u32, bytes: Array<u8>, start: usize, count: usize) -> Option<u32> {
    C::update(sum, bytes.span(start, count)?)
}

fn of_buffer<C: Checksum>(sum: u32, address: i64, start: usize, count: usize) -> Option<u32> {
    // SAFETY: Java code vouches for the range, and keeps its buffer alive. No checksum reads before its bytes.
    (address != 0).then(|| C::update(sum, unsafe { Span::at(Address(address as usize) + start, count) }))?
}

fn crc32c_of_array(sum: u32, bytes: Array<u8>, start: usize, end: usize) -> Option<u32> {
    of_array::<Crc32c>(sum, bytes, start, end.checked_sub(start)?)
}

fn crc32c_of_buffer(sum: u32, address: i64, start: usize, end: usize) -> Option<u32> {
    of_buffer::<Crc32c>(sum, address, start, end.checked_sub(start)?)
}
