//! The natives of `java.lang` and its helpers, apart from reflection.

pub mod loader;
