//! The assembler: instructions and their encoding.

pub mod encode;
pub mod encoder;
pub mod listing;
pub mod opcodes;
pub mod operands;
#[cfg(test)]
mod tests;
