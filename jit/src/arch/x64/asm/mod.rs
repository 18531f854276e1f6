//! The assembler: instructions and their encoding.

pub mod encode;
pub mod encoder;
pub mod listing;
pub mod operands;
pub mod templates;
#[cfg(test)]
mod tests;
