//! The loops of `java.util.Base64`.

use super::declare::{ClassLeaves, leaves};
use super::heap::{Array, Object};

pub static LEAVES: &[ClassLeaves] = leaves! {
    class "java/util/Base64$Encoder" {
        "encodeBlock" "([BII[BIZ)V" => encode_base64, writes Arrays;
    }
    class "java/util/Base64$Decoder" {
        "decodeBlock" "([BII[BIZZ)I" => decode_base64, writes Arrays;
    }
};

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
    let groups = to.cast::<[u8; 4]>();
    for (index, [a, b, c]) in from.cast::<[u8; 3]>().iter().take(groups.len()).enumerate() {
        let bits = u32::from_be_bytes([0, a, b, c]) as usize;
        groups.set(index, [18, 12, 6, 0].map(|shift| digits[bits >> shift & 63]));
    }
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
    let (groups, triples) = (from.cast::<[u8; 4]>(), to.cast::<[u8; 3]>());
    for (index, group) in groups.iter().enumerate() {
        let bits = group.iter().fold(0, |bits, &digit| bits << 6 | i32::from(values[usize::from(digit)]));
        let [0, bytes @ ..] = bits.to_be_bytes() else { return Some(3 * index) };
        if index >= triples.len() {
            return None;
        }
        triples.set(index, bytes);
    }
    Some(3 * groups.len())
}
