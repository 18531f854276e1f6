//! The checksums of `java.util.zip`, and Base64.

use super::arrays::direct_bytes;
use super::declare::{ClassLeaves, leaves};
use super::heap::{Array, Object};

pub static LEAVES: &[ClassLeaves] = leaves! {
    class "java/util/zip/CRC32" {
        native "update" "(II)I" => |sum, byte: u8| Some(Crc32::update(sum, &[byte])), writes None;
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
    class "java/util/Base64$Encoder" {
        "encodeBlock" "([BII[BIZ)V" => encode_base64, writes Arrays;
    }
    class "java/util/Base64$Decoder" {
        "decodeBlock" "([BII[BIZZ)I" => decode_base64, writes Arrays;
    }
};

trait Checksum {
    fn update(sum: u32, bytes: &[u8]) -> u32;
}

enum Crc32 {}
enum Crc32c {}
enum Adler32 {}

impl Checksum for Crc32 {
    fn update(sum: u32, bytes: &[u8]) -> u32 {
        let mut hasher = crc32fast::Hasher::new_with_initial(sum);
        hasher.update(bytes);
        hasher.finalize()
    }
}

impl Checksum for Crc32c {
    /// The JDK keeps the complement of this one.
    fn update(sum: u32, bytes: &[u8]) -> u32 {
        !crc32c::crc32c_append(!sum, bytes)
    }
}

impl Checksum for Adler32 {
    fn update(sum: u32, bytes: &[u8]) -> u32 {
        let mut hasher = simd_adler32::Adler32::from_checksum(sum);
        hasher.write(bytes);
        hasher.finish()
    }
}

fn of_array<C: Checksum>(sum: u32, bytes: Array<u8>, start: usize, count: usize) -> Option<u32> {
    Some(C::update(sum, bytes.span(start, count)?.read()))
}

fn of_buffer<C: Checksum>(sum: u32, address: i64, start: usize, count: usize) -> Option<u32> {
    // SAFETY: Java code vouches for the range, and keeps its buffer alive.
    Some(C::update(sum, unsafe { direct_bytes(address, start, count) }?))
}

fn crc32c_of_array(sum: u32, bytes: Array<u8>, start: usize, end: usize) -> Option<u32> {
    of_array::<Crc32c>(sum, bytes, start, end.checked_sub(start)?)
}

fn crc32c_of_buffer(sum: u32, address: i64, start: usize, end: usize) -> Option<u32> {
    of_buffer::<Crc32c>(sum, address, start, end.checked_sub(start)?)
}

/// The alphabets of RFC 4648: the basic one, and the one for URLs.
const DIGITS: [&[u8; 64]; 2] = [
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
];

/// Negative for what is no digit.
static VALUES: [[i8; 256]; 2] = {
    let mut values = [[-1; 256]; 2];
    let mut index = 0;
    while index < 2 * 64 {
        values[index / 64][DIGITS[index / 64][index % 64] as usize] = (index % 64) as i8;
        index += 1;
    }
    values
};

fn encode_base64(
    _: Object,
    from: Array<u8>,
    start: usize,
    end: usize,
    to: Array<u8>,
    at: usize,
    url: bool,
) -> Option<()> {
    let from = from.range(start, end).filter(|from| from.len().is_multiple_of(3))?;
    let to = to.span(at, from.len() / 3 * 4).filter(|&to| !from.overlaps(to))?;
    let digits = DIGITS[usize::from(url)];
    to.write(|to| {
        for (&[a, b, c], group) in from.read().as_chunks().0.iter().zip(to.as_chunks_mut().0) {
            let bits = u32::from_be_bytes([0, a, b, c]) as usize;
            *group = [digits[bits >> 18], digits[bits >> 12 & 63], digits[bits >> 6 & 63], digits[bits & 63]];
        }
    });
    Some(())
}

/// Decodes whole groups up to the first one with anything but digits, and counts the bytes.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn decode_base64(
    _: Object,
    from: Array<u8>,
    start: usize,
    end: usize,
    to: Array<u8>,
    at: usize,
    url: bool,
    _mime: bool,
) -> Option<usize> {
    let from = from.range(start, end)?;
    let to = to.range(at, to.len()).filter(|&to| !from.overlaps(to))?;
    let values = &VALUES[usize::from(url)];
    to.write(|to| {
        let (groups, triples) = (from.read().as_chunks::<4>().0, to.as_chunks_mut::<3>().0);
        for (index, group) in groups.iter().enumerate() {
            let bits = group.iter().fold(0, |bits, &digit| bits << 6 | i32::from(values[usize::from(digit)]));
            let [0, bytes @ ..] = bits.to_be_bytes() else { return Some(3 * index) };
            *triples.get_mut(index)? = bytes;
        }
        Some(3 * groups.len())
    })
}
