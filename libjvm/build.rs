//! Gives the library the name and the symbol version that programs linked against a JDK ask for.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=versions.map");
    // Its threads outlive `DestroyJavaVM`, so `dlclose` must leave it in place.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjvm.so,-z,nodelete");
    // Only lld, the default here, takes a second script. Without it such programs start with a warning.
    if env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        println!(
            "cargo::rustc-link-arg-cdylib=-Wl,--version-script={}/versions.map",
            env!("CARGO_MANIFEST_DIR")
        );
    }
}
