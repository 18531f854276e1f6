//! The loops of `java.util.Base64`.

use bromo_runtime::Thread;
use bromo_runtime::shared::Shared;

use super::declare::{ClassIntrinsics, intrinsics};
use super::heap::{Array, Object};
use super::pieces;

pub static INTRINSICS: &[ClassIntrinsics] = intrinsics! {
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

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn encode_base64(
    t: &Thread,
    _: Object,
    from: Array<u8>,
    start: usize,
    end: usize,
    to: Array<u8>,
    at: usize,
    url: bool,
) -> Option<()> {
    let from = from.run().range(start, end).filter(|from| from.span.len().is_multiple_of(3))?;
    let to = to.run().part(at, from.span.len() / 3 * 4).filter(|to| !from.span.overlaps(to.span))?;
    let digits = DIGITS[usize::from(url)];
    pieces::each(
        t,
        (from.cast::<[u8; 3]>(), to.cast::<[u8; 4]>()),
        #[inline(always)]
        move |(from, to)| {
            for index in 0..from.len() {
                // SAFETY: both groups are in their spans, and at least a header lies before the three bytes.
                unsafe {
                    let bits = u32::load(from.start() - 1, 3 * index).swap_bytes() as usize;
                    for place in 0..4 {
                        digits[bits >> (18 - 6 * place) & 63].store(to.start() + place, 4 * index);
                    }
                }
            }
            Some(())
        },
    )
}

/// Decodes whole groups up to the first one with anything but digits, and counts the bytes.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn decode_base64(
    t: &Thread,
    _: Object,
    from: Array<u8>,
    start: usize,
    end: usize,
    to: Array<u8>,
    at: usize,
    url: bool,
    _mime: bool,
) -> Option<usize> {
    let from = from.run().range(start, end)?;
    let to = to.run().range(at, to.len()).filter(|to| !from.span.overlaps(to.span))?;
    let values = &VALUES[usize::from(url)];
    let count = (from.span.len() / 4).min(to.span.len() / 3);
    // Where the room runs out, the next group may be the padded one, which is not for this method.
    let next = from.span.part(4 * count, 4);
    let has_room = next.is_none_or(|group| group.iter().any(|digit| values[usize::from(digit)] < 0));
    let stop = pieces::find(
        t,
        (from.cast::<[u8; 4]>(), to.cast::<[u8; 3]>()),
        #[inline(always)]
        move |(from, to), at| {
            for (index, group) in from.iter().enumerate() {
                let bits =
                    group.iter().fold(0, |bits, &digit| bits << 6 | i32::from(values[usize::from(digit)]));
                if bits < 0 {
                    return Some(at + index);
                }
                // SAFETY: the spans have equally many groups.
                unsafe {
                    ((bits >> 16) as u8).store(to.start(), 3 * index);
                    (bits as u16).swap_bytes().store(to.start() + 1, 3 * index);
                }
            }
            None
        },
    );
    stop.or(has_room.then_some(count)).map(|groups| 3 * groups)
}
