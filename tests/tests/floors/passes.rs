use crate::imports::Crate;

/// Whatever is not named here is a pass.
#[test]
fn neither_the_copier_nor_a_pass_imports_a_pass() {
    let jit = Crate::read("jit/src");
    let modules = jit.within("opt::passes");
    let shared: [&[&str]; 3] = [&["analysis"], &["copier", "pass"], &["main_loop", "predicates"]];
    let mut passes = modules.children();
    passes.retain(|name| !shared.iter().any(|floor| floor.contains(name)));
    assert!(passes.len() >= 5, "{passes:?}");
    // Each order forbids the imports that the other allows.
    for _ in 0..2 {
        let floors: Vec<&[&str]> = shared.into_iter().chain(passes.chunks(1)).collect();
        modules.assert_floors(&floors);
        passes.reverse();
    }
}
