//! All code of this crate that is particular to a processor or to its C calling convention.
//!
//! A port supplies these modules, with the same items:
//!
//! | module | serves |
//! |---|---|
//! | `call` | JNI natives and downcalls: calling a C function with any arguments |
//! | `variadic` | the JNI and `jio_snprintf`: C functions with an ellipsis |
//! | `storage` | the foreign linker: what the JDK's numbers for registers mean |
//! | `upcall` | the foreign linker: thunks, and the entry that saves C's arguments |
//! | `signal` | fault handlers and crash reports: the registers of an interrupted thread |
//! | `platform` | names and properties of the processor, and single instructions |
//! | `kernels` | library intrinsics: their inner loops |
//!
//! `crc_tables` is portable. It lies here because the kernels build on it.

#![expect(unsafe_code)]

pub(crate) mod crc_tables;
mod x64;

pub(crate) use x64::{call, kernels, platform, signal, storage, upcall, variadic};
