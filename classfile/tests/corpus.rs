//! Checks folders of real classes, such as `jimage extract` and `unzip` make:
//! `CLASSES=DIR cargo test -p bromo-classfile --test corpus -- --ignored --nocapture`.

use std::fs;
use std::path::{Path, PathBuf};

use bromo_classfile::{ClassFile, Instruction, Outline, Result};

fn find_classes(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find_classes(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "class") {
            found.push(path);
        }
    }
}

fn check(bytes: &[u8], path: &Path) -> Result<()> {
    Outline::parse(bytes)?.check_format(bytes)?;
    let class = ClassFile::parse(bytes)?;
    assert!(class.to_bytes()? == bytes, "{} is written differently", path.display());
    for code in class.methods.iter().filter_map(|method| method.code()) {
        for decoded in code.instructions() {
            let instruction: Instruction = decoded?.1;
            let (popped, pushed) = instruction.stack_effect(class.pool.view())?;
            assert!(popped.max(pushed) <= code.max_stack, "{}: {instruction:?}", path.display());
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a folder of classes in CLASSES"]
fn real_classes_decode_pass_the_format_check_and_round_trip() {
    let mut paths = Vec::new();
    find_classes(Path::new(&std::env::var_os("CLASSES").expect("CLASSES names a folder")), &mut paths);
    assert!(!paths.is_empty(), "no class was found");
    let failure = |path: &PathBuf| {
        Some(format!("{}: {}", path.display(), check(&fs::read(path).unwrap(), path).err()?))
    };
    let failures: Vec<_> = paths.iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{} of {} failed:\n{}", failures.len(), paths.len(), failures.join("\n"));
    println!("{} classes", paths.len());
}
