//! Writing a shared library that has no code, only symbols at absolute addresses (System V ABI, chapter 5).

use std::collections::BTreeMap;

use crate::arch::platform::ELF_MACHINE;

const HEADER_SIZE: u16 = 64;
const PROGRAM_HEADER_SIZE: u16 = 56;
const SYMBOL_SIZE: u64 = 24;

const ET_DYN: u16 = 3;
const GLOBAL_FUNCTION: u8 = 0x12;
const SHN_ABS: u16 = 0xfff1;
const VER_FLG_BASE: u16 = 1;

const DT_NULL: u64 = 0;
const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_STRSZ: u64 = 10;
const DT_SYMENT: u64 = 11;
const DT_SONAME: u64 = 14;
const DT_VERSYM: u64 = 0x6fff_fff0;
const DT_VERDEF: u64 = 0x6fff_fffc;
const DT_VERDEFNUM: u64 = 0x6fff_fffd;

macro_rules! put {
    ($bytes:expr, $($number:expr),*) => {{ $($bytes.extend_from_slice(&$number.to_ne_bytes());)* }};
}

/// Pads to where the next table starts, and gives that offset, which is also its address.
fn start_table(bytes: &mut Vec<u8>) -> u64 {
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes.len() as u64
}

fn hash(name: &str) -> u32 {
    name.bytes().fold(0, |hash: u32, byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    })
}

/// Every symbol gets `version`.
pub(super) fn library(soname: &str, version: &str, symbols: &BTreeMap<&str, u64>) -> Vec<u8> {
    let mut strings = vec![0];
    let mut string = |text: &str| {
        let offset = strings.len() as u32;
        strings.extend(text.bytes().chain([0]));
        offset
    };
    let headers = usize::from(HEADER_SIZE + 3 * PROGRAM_HEADER_SIZE);
    let mut bytes = vec![0; headers];

    let symbol_table = start_table(&mut bytes);
    bytes.extend([0; SYMBOL_SIZE as usize]);
    for (name, address) in symbols {
        put!(bytes, string(name), GLOBAL_FUNCTION, 0u8, SHN_ABS, address, 0u64);
    }

    let hash_table = start_table(&mut bytes);
    let count = symbols.len() + 1;
    let (mut buckets, mut chains) = (vec![0u32; count], vec![0u32; count]);
    for (index, name) in (1..).zip(symbols.keys()) {
        chains[index as usize] = std::mem::replace(&mut buckets[hash(name) as usize % count], index);
    }
    put!(bytes, count as u32, count as u32);
    for index in buckets.iter().chain(&chains) {
        put!(bytes, index);
    }

    // Version 1 is the library itself.
    let symbol_versions = start_table(&mut bytes);
    put!(bytes, 0u16);
    for _ in symbols {
        put!(bytes, 2u16);
    }
    let versions = start_table(&mut bytes);
    let soname_offset = string(soname);
    put!(bytes, 1u16, VER_FLG_BASE, 1u16, 1u16, hash(soname), 20u32, 28u32, soname_offset, 0u32);
    put!(bytes, 1u16, 0u16, 2u16, 1u16, hash(version), 20u32, 0u32, string(version), 0u32);

    let string_table = start_table(&mut bytes);
    bytes.extend(&strings);

    let dynamic = start_table(&mut bytes);
    for (tag, value) in [
        (DT_SONAME, soname_offset.into()),
        (DT_HASH, hash_table),
        (DT_STRTAB, string_table),
        (DT_STRSZ, strings.len() as u64),
        (DT_SYMTAB, symbol_table),
        (DT_SYMENT, SYMBOL_SIZE),
        (DT_VERSYM, symbol_versions),
        (DT_VERDEF, versions),
        (DT_VERDEFNUM, 2),
        (DT_NULL, 0),
    ] {
        put!(bytes, tag, value);
    }

    let size = bytes.len() as u64;
    // 64 bits, little-endian, version 1.
    let mut header = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    put!(header, ET_DYN, ELF_MACHINE, 1u32, 0u64, u64::from(HEADER_SIZE), 0u64, 0u32);
    put!(header, HEADER_SIZE, PROGRAM_HEADER_SIZE, 3u16, 0u16, 0u16, 0u16);
    // Without the third, the loader would make every stack executable.
    for (kind, start, size, alignment) in [
        (libc::PT_LOAD, 0, size, 4096u64),
        (libc::PT_DYNAMIC, dynamic, size - dynamic, 8),
        (libc::PT_GNU_STACK, 0, 0, 16),
    ] {
        put!(header, kind, libc::PF_R | libc::PF_W, start, start, start, size, size, alignment);
    }
    bytes[..headers].copy_from_slice(&header);
    bytes
}
