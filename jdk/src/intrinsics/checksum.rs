//! The checksums of `java.util.zip`.

use bromo_runtime::Thread;
use bromo_runtime::memory::Address;

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::Array;
use super::pieces::{self, Direction, Run};
use crate::arch::crc_tables::{CASTAGNOLI, IEEE, update_with_byte};
use crate::arch::kernels::{adler32, crc};
use crate::span::Span;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
    class "java/util/zip/CRC32" {
        native "update" "(II)I" => |sum: u32, byte| Some(!update_with_byte(!sum, byte)), writes None;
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
        Some(!crc::update::<IEEE>(!sum, bytes)?)
    }
}

impl Checksum for Crc32c {
    /// The JDK keeps the complement of this one, which is the bare remainder.
    fn update(sum: u32, bytes: Span<u8>) -> Option<u32> {
        crc::update::<CASTAGNOLI>(sum, bytes)
    }
}

impl Checksum for Adler32 {
    /// RFC 1950: the low half sums the bytes, and the high half sums what the low half was after each.
    /// The bytes are taken in vectors, then in words, and then singly.
    #[inline]
    fn update(sum: u32, bytes: Span<u8>) -> Option<u32> {
        const MODULUS: u64 = 65_521;
        const EVEN_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
        // The top 16 bits of a product sum four lanes, each times its weight. No sum exceeds its lane.
        let weigh = |lanes: u64, weights: u64| lanes.wrapping_mul(weights) >> 48;
        let (mut low, mut high) = (u64::from(sum & 0xffff), u64::from(sum >> 16));
        let (rows, rest) = bytes.chunks::<adler32::Row>();
        if rows.len() > 0 {
            (low, high) = adler32::add_rows::<MODULUS>(low, high, rows)?;
        }
        let (words, rest) = rest.chunks::<u64>();
        for word in words.iter().map(u64::from_le) {
            let (even, odd) = (word & EVEN_BYTES, word >> 8 & EVEN_BYTES);
            high += 8 * low + weigh(even, 0x0008_0006_0004_0002) + weigh(odd, 0x0007_0005_0003_0001);
            low += weigh(even + odd, 0x0001_0001_0001_0001);
        }
        for byte in rest.iter() {
            low += u64::from(byte);
            high += low;
        }
        // Less than a row has been added to sums of 16 bits, so both fit in 32 bits, which divide sooner.
        let reduce = |sum: u64| sum as u32 % MODULUS as u32;
        Some(reduce(high) << 16 | reduce(low))
    }
}

fn of_array<C: Checksum>(t: &Thread, sum: u32, bytes: Array<u8>, start: usize, count: usize) -> Option<u32> {
    pieces::fold(t, bytes.run().part(start, count)?, Direction::Forward, sum, C::update)
}

fn of_buffer<C: Checksum>(t: &Thread, sum: u32, address: i64, start: usize, count: usize) -> Option<u32> {
    if address == 0 {
        return None;
    }
    // SAFETY: Java code vouches for the range, and keeps its buffer alive. No checksum reads before its bytes.
    let bytes = unsafe { Run::new(None, Span::at(Address(address as usize) + start, count)) };
    pieces::fold(t, bytes, Direction::Forward, sum, C::update)
}

fn crc32c_of_array(t: &Thread, sum: u32, bytes: Array<u8>, start: usize, end: usize) -> Option<u32> {
    of_array::<Crc32c>(t, sum, bytes, start, end.checked_sub(start)?)
}

fn crc32c_of_buffer(t: &Thread, sum: u32, address: i64, start: usize, end: usize) -> Option<u32> {
    of_buffer::<Crc32c>(t, sum, address, start, end.checked_sub(start)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adler32_follows_its_definition_at_every_length() {
        let mixed: Vec<u8> = (0..100u32).map(|index| (index * index * 37 + 11) as u8).collect();
        let mut compared = 0;
        for (start, bytes) in [(1, &mixed[..]), (0xfff0_fff0, &[0xff; 100])] {
            let (mut low, mut high) = (start & 0xffff, start >> 16);
            for (len, &next) in bytes.iter().enumerate() {
                // SAFETY: the bytes outlive the span, and are only read.
                let span = unsafe { Span::at(Address::of(bytes.as_ptr()), len) };
                if let Some(sum) = Adler32::update(start, span) {
                    assert_eq!(sum, high << 16 | low, "{len} bytes");
                    compared += 1;
                }
                low = (low + u32::from(next)) % 65_521;
                high = (high + low) % 65_521;
            }
        }
        // Less than a row needs no feature of the processor.
        assert!(compared >= 2 * size_of::<adler32::Row>());
    }
}
