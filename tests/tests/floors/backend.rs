use crate::imports::Crate;

/// The optimiser and the processor's code meet only in the back end's plain data.
#[test]
fn the_stages_import_only_the_back_end() {
    let jit = Crate::read("jit/src");
    let modules = jit.within("");
    // With one module below all others, each of its imports runs upward.
    let imports = |from: &str, to: &str| {
        let mut others = modules.children();
        others.retain(|&name| name != from);
        let mut found = modules.upward_imports(&[&[from], &others]);
        found.retain(|import| import.starts_with(&format!("{from} imports {to} at")));
        found
    };
    for stage in ["opt", "arch"] {
        assert!(!imports(stage, "backend").is_empty());
    }
    for (from, to) in [("opt", "arch"), ("arch", "opt"), ("backend", "opt"), ("backend", "arch")] {
        assert_eq!(imports(from, to), Vec::<String>::new());
    }
}

#[test]
fn the_checker_shares_nothing_with_the_allocator() {
    let jit = Crate::read("jit/src");
    let data: [&[&str]; 2] = [&["lir", "target"], &["allocation"]];
    for stages in [["allocate", "block_order", "check"], ["check", "block_order", "allocate"]] {
        jit.within("backend").assert_floors(&Vec::from_iter(data.into_iter().chain(stages.chunks(1))));
    }
}
