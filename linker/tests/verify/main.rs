//! Verification: each rule, real classes, and a comparison with `java`.

#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod hotspot;
mod mutate;
mod random;
mod rules;
mod subroutines;
mod tools;
