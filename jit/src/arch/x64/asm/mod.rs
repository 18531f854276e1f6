//! The assembler: instructions and their encoding.

pub mod encode;
pub mod listing;
pub mod operands;
