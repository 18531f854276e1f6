//! The two ways in which `jlink --compress` packs a resource: zlib, and sharing a class's strings with the image.
//!
//! Each puts a header before its output, and one may be applied on top of the other.

use std::io::{self, ErrorKind};

use flate2::bufread::ZlibDecoder;

use super::u32_at;
use crate::source::ClassBytes;
use crate::source::bytes::LARGEST;

const MAGIC: u32 = 0xCAFE_FAFA;
const HEADER_SIZE: usize = 29;
const UNPACKED_SIZE: usize = 12;
const METHOD_NAME: usize = 20;
const MOST_LAYERS: usize = 4;

/// A string of the image, by its offset.
pub type Strings<'a> = &'a dyn Fn(u32) -> Option<&'a [u8]>;

pub fn unpack(mut bytes: ClassBytes, strings: Strings<'_>) -> io::Result<ClassBytes> {
    let damaged = || io::Error::new(ErrorKind::InvalidData, "a compressed resource is damaged");
    for _ in 0..MOST_LAYERS {
        if u32_at(&bytes, 0) != Some(MAGIC) {
            return Ok(bytes);
        }
        let (header, packed) = bytes.split_at_checked(HEADER_SIZE).ok_or_else(damaged)?;
        let size = u64::from_ne_bytes(*header[UNPACKED_SIZE..].first_chunk().ok_or_else(damaged)?);
        bytes = match u32_at(header, METHOD_NAME).and_then(strings).ok_or_else(damaged)? {
            b"zip" => ClassBytes::read_at_most(LARGEST, size, ZlibDecoder::new(packed))?,
            b"compact-cp" => restore_strings(Input(packed), strings).ok_or_else(damaged)?.into(),
            other => {
                let text = format!("the compression `{}` is not supported", other.escape_ascii());
                return Err(io::Error::new(ErrorKind::Unsupported, text));
            }
        };
    }
    Err(damaged())
}

struct Input<'a>(&'a [u8]);

impl<'a> Input<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn u16(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(*self.take(2)?.first_chunk()?))
    }

    /// Four bytes, high one first. If the top bit is set, the next two give a shorter length instead.
    fn number(&mut self) -> Option<u32> {
        let &first = self.0.split_off_first()?;
        let (length, high) = if first & 0x80 == 0 { (4, first) } else { (first >> 5 & 3, first & 0x1f) };
        let rest = self.take(usize::from(length).checked_sub(1)?)?;
        Some(rest.iter().fold(high.into(), |number: u32, &byte| number << 8 | u32::from(byte)))
    }
}

/// Gives the class file, in whose constant pool two more tags stand for `CONSTANT_Utf8` entries.
fn restore_strings(mut input: Input<'_>, strings: Strings<'_>) -> Option<Vec<u8>> {
    const UTF8: u8 = 1;
    const SHARED: u8 = 23;
    const SHARED_DESCRIPTOR: u8 = 25;
    let mut class = input.take(8)?.to_vec();
    let count = input.u16()?;
    class.extend(count.to_be_bytes());
    let mut index = 1;
    while index < usize::from(count) && class.len() as u64 <= LARGEST {
        let &tag = input.0.split_off_first()?;
        index += 1;
        let text = match tag {
            UTF8 => input.u16().and_then(|length| input.take(length.into()))?.to_vec(),
            SHARED => strings(input.number()?)?.to_vec(),
            SHARED_DESCRIPTOR => descriptor(&mut input, strings)?,
            // The sizes of JVMS 4.4.
            _ => {
                let size = match tag {
                    7 | 8 | 16 | 19 | 20 => 2,
                    15 => 3,
                    3 | 4 | 9..=12 | 17 | 18 => 4,
                    5 | 6 => 8,
                    _ => return None,
                };
                // A long or a double takes two entries.
                if size == 8 {
                    index += 1;
                }
                class.push(tag);
                class.extend(input.take(size)?);
                continue;
            }
        };
        class.push(UTF8);
        class.extend(u16::try_from(text.len()).ok()?.to_be_bytes());
        class.extend(text);
    }
    class.extend(input.0);
    (class.len() as u64 <= LARGEST).then_some(class)
}

/// It is stored without its class names. A list has a package and a simple name for each `L`.
fn descriptor(input: &mut Input<'_>, strings: Strings<'_>) -> Option<Vec<u8>> {
    let outline = strings(input.number()?)?;
    let length = input.number()?;
    let (mut names, mut text) = (Input(input.take(length as usize)?), Vec::new());
    for &byte in outline {
        text.push(byte);
        if byte == b'L' {
            let package = strings(names.number()?)?;
            text.extend(package);
            if !package.is_empty() {
                text.push(b'/');
            }
            text.extend(strings(names.number()?)?);
            u16::try_from(text.len()).ok()?;
        }
    }
    Some(text)
}
