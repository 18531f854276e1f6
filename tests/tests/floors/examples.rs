//! The checker itself, on small crates.

use std::fs;

use crate::imports::Crate;
use crate::order::Modules;

const ROOT: &str = "
    mod low;
    mod high { use crate::low; pub struct Top; pub mod inner { pub fn go() {} } pub use crate::side::Wall; }
    mod side { pub struct Wall; pub struct Door; }
    pub use high::Top as Roof;
    pub use side::*;
    struct Own;
";

fn with_low(source: &str) -> Modules {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("lib.rs"), ROOT).unwrap();
    fs::write(folder.path().join("low.rs"), source).unwrap();
    Crate::read(folder.path().to_str().unwrap()).within("")
}

fn upward(source: &str) -> Vec<String> {
    with_low(source).upward_imports(&[&["low", "side"], &["high"]])
}

#[test]
fn every_form_of_import_is_seen() {
    for source in [
        "use crate::high;",
        "use super::high::Top;",
        "use crate::{side, high::{inner::{self as deep}}};",
        "use crate::high::*;",
        "use super::*;",
        "use crate::Roof;",
        "use crate::high::Wall;",
        "use crate as top; fn f() { top::high::inner::go() }",
        "fn f(top: &'static crate::high::Top) {}",
        "fn f() { assert!(super::high::inner::go::<u8>()) }",
        "mod nested { fn f() { use super::super::high::Top; } }",
        "macro_rules! m { () => { $crate::high::Top } }",
        "macro_rules! m { () => { use $crate::high::{Top}; } }",
        "#[cfg(test)] fn f() {} mod after { use crate::high; }",
    ] {
        let found = upward(source);
        assert!(found.iter().any(|line| line.starts_with("low imports high at ")), "{source}: {found:?}");
    }
    assert!(upward("\nuse crate::Own;")[0].ends_with("low.rs:2: crate::Own"));
}

#[test]
fn what_is_no_upward_import_passes() {
    for source in [
        "use crate::side::Wall;",
        "use crate::Door;",
        "use other::high::Top; fn f() { high::go() }",
        "/// [`crate::high`]\nconst TEXT: &str = \"crate::high\"; // crate::high",
        "pub(in crate::high) fn f() {}",
        "#[cfg(test)] mod tests { use crate::high; }",
        "#[cfg(test)] pub(crate) mod absent;",
        "macro_rules! m { () => {} } pub(crate) use m;",
    ] {
        assert_eq!(upward(source), [""; 0], "{source}");
    }
}

#[test]
fn a_nested_module_can_have_its_own_floor() {
    let floors: &[&[&str]] = &[&["high::inner"], &["low", "side"], &["high"]];
    assert_eq!(with_low("use crate::high::inner::go;").upward_imports(floors), [""; 0]);
    assert_eq!(with_low("use crate::high::Top;").upward_imports(floors).len(), 1);
}

#[test]
fn every_module_needs_a_floor() {
    assert_eq!(with_low("").upward_imports(&[&["low"], &["high"]]), ["side is on no floor"]);
}

#[test]
fn a_cycle_is_found_with_its_edges_only() {
    let all = ["low", "high", "side"];
    assert_eq!(with_low("use crate::side;").cyclic_imports(&all), [""; 0]);
    assert_eq!(with_low("use crate::{side, Roof};").cyclic_imports(&all).len(), 2);
}
