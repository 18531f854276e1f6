//! The inner loops of library intrinsics, in vector instructions or assembly.
//!
//! A kernel works on spans and numbers, and knows nothing of the JDK's classes. It detects the features that it needs,
//! and without them gives `None` or does less of the work.

pub mod adler32;
pub mod aes;
pub mod arithmetic;
pub mod block;
pub mod chars;
pub mod crc;
pub mod ghash;
pub mod hash;
pub mod scan;
