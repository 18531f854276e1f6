//! The polynomials of cyclic redundancy checks, and their remainders.
//!
//! All are reflected, as the messages are: the lowest bit is the highest power.

pub const IEEE: u32 = 0xedb8_8320;
pub const CASTAGNOLI: u32 = 0x82f6_3b78;

/// `remainder` times x to the power of `exponent`, modulo `polynomial`.
pub const fn times_power_of_x(polynomial: u32, mut remainder: u32, mut exponent: usize) -> u32 {
    while exponent > 0 {
        remainder = if remainder & 1 == 0 { remainder >> 1 } else { remainder >> 1 ^ polynomial };
        exponent -= 1;
    }
    remainder
}

/// For [`IEEE`]: what each byte of a word leaves, by its place.
pub static REMAINDERS: [[u32; 256]; 8] = {
    let (mut tables, mut index) = ([[0; 256]; 8], 0);
    while index < 8 * 256 {
        let (place, byte) = (index / 256, index % 256);
        tables[place][byte] = times_power_of_x(IEEE, byte as u32, 64 - 8 * place);
        index += 1;
    }
    tables
};

/// For [`IEEE`]: the remainder after one more byte.
#[inline]
pub fn update_with_byte(remainder: u32, byte: u8) -> u32 {
    remainder >> 8 ^ REMAINDERS[7][usize::from(remainder as u8 ^ byte)]
}
