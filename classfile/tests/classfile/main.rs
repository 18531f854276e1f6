//! Tests of the public interface.

mod builder;
mod format;
mod instructions;
mod properties;
mod reading;
mod sample;
mod text;
