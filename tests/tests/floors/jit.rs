use crate::imports::Crate;

#[test]
fn the_compilers_import_downward() {
    let jit = Crate::read("jit/src");
    let modules = jit.within("");
    let below: [&[&str]; 4] = [&["lock", "commands"], &["options"], &["code"], &["backend"]];
    let above: [&[&str]; 2] = [&["tiering"], &["slow_path", "interfaces"]];
    // Each order forbids the imports that the other allows, so `opt` and the machine's code do not know each other.
    let orders: [[&[&str]; 3]; 2] =
        [[&["arch"], &["baseline"], &["opt"]], [&["opt"], &["arch"], &["baseline"]]];
    for middle in orders {
        modules.assert_floors(&[&below[..], &middle, &above].concat());
    }
}
