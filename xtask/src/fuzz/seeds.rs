//! First inputs for the fuzzers, made with the installed JDK.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::Result;
use bromo_classfile::{ClassBuilder, Instruction, Kind, MethodFlags, Opcode};
use bromo_tests::{Jdk, Outcome, files_under, root};
use tempfile::TempDir;

use super::Target;

/// Larger classes would make every run slower.
const MAX_CLASS_SIZE: usize = 3000;

pub fn of(target: Target, jdk: &Jdk) -> Result<Vec<Vec<u8>>> {
    Ok(match target {
        Target::Parser | Target::Linker | Target::Decoder => classes(jdk)?,
        Target::Archives => [jars(jdk)?, vec![image([-1, -2]), image([-2, -1]), image([1, 2])]].concat(),
        Target::Heap | Target::Tiers => (1..=30).map(|number| noise(number * 60)).collect(),
    })
}

fn classes(jdk: &Jdk) -> Result<Vec<Vec<u8>>> {
    let folder = TempDir::new()?;
    let wanted = "regex:/java.base/java/(util|lang)/.*,regex:.*/module-info.class";
    let mut extract = jdk.tool("jimage");
    extract.args(["extract", "--include", wanted]).arg(jdk.home().join("lib/modules"));
    Outcome::of_success(extract.current_dir(&folder))?;
    let mut javac = jdk.tool("javac");
    javac.args(["-g", "-parameters", "-d", "."]).arg(root().join("fuzz/seeds/Rich.java"));
    Outcome::of_success(javac.current_dir(&folder))?;

    let mut classes = vec![subroutines()?];
    for path in files_under(folder.path(), "class")? {
        let mut class = fs::read(path)?;
        if class.len() <= MAX_CLASS_SIZE {
            classes.push(class.clone());
            // As version 49, which is verified by inference.
            class[7] = 49;
            classes.push(class);
        }
    }
    Ok(classes)
}

/// Nested `finally` blocks, as old compilers wrote them.
fn subroutines() -> Result<Vec<u8>> {
    let mut class = ClassBuilder::new(49, "Old");
    class.method(MethodFlags::STATIC, "run", "(JLjava/lang/Object;I)J", |code| {
        let (start, outer, inner, done) = (code.here(), code.label(), code.label(), code.label());
        code.jump(Opcode::JSR, outer).load(Kind::Long, 0).op(Opcode::LRETURN);
        let handler = code.here();
        code.handler(start, handler, handler, None).store(Kind::Reference, 4);
        code.jump(Opcode::JSR, outer).load(Kind::Reference, 4).op(Opcode::ATHROW);
        code.bind(outer).store(Kind::Reference, 5).load(Kind::Int, 3).jump(Opcode::IFEQ, done);
        code.jump(Opcode::JSR, inner).bind(done).emit(Instruction::Ret(5));
        code.bind(inner).store(Kind::Reference, 6).long(1).store(Kind::Long, 0).emit(Instruction::Ret(6));
    });
    Ok(class.build()?)
}

/// A multi-release jar, compressed and not.
fn jars(jdk: &Jdk) -> Result<Vec<Vec<u8>>> {
    let folder = TempDir::new()?;
    let files = folder.path().join("files");
    for place in ["p", "META-INF/versions/11/p"] {
        fs::create_dir_all(files.join(place))?;
        fs::write(files.join(place).join("A.class"), ClassBuilder::new(52, "p/A").build()?)?;
    }
    fs::write(files.join("META-INF/MANIFEST.MF"), "Multi-Release: true\r\nMain-Class: p\r\n .A\r\n\r\n")?;
    let jar = |flags| {
        Outcome::of_success(jdk.tool("jar").args([flags, "../a.jar", "."]).current_dir(&files))?;
        Ok(fs::read(folder.path().join("a.jar"))?)
    };
    ["cMf", "cM0f"].into_iter().map(jar).collect()
}

/// An image that holds `/m/p/A.class` and `/packages/p`. The smallest that jlink makes has megabytes.
fn image(redirects: [i32; 2]) -> Vec<u8> {
    let strings = b"\0m\0p\0A\0class\0packages\0";
    // Pairs of kind and value: module, parent, base, extension, offset and size.
    let class = [(1, 1), (2, 3), (3, 5), (4, 7), (5, 8), (7, 4)];
    let package = [(1, 13), (3, 3), (7, 8)];
    let encode = |pairs: &[(u8, u8)]| -> Vec<u8> {
        pairs.iter().flat_map(|&(kind, value)| [kind << 3, value]).chain([0]).collect()
    };
    let (class, package) = (encode(&class), encode(&package));
    let words = |words: &[u32]| -> Vec<u8> { words.iter().flat_map(|word| word.to_ne_bytes()).collect() };
    [
        words(&[0xCAFE_DADA, 1 << 16, 0, 2, 2, (class.len() + package.len()) as u32, strings.len() as u32]),
        words(&redirects.map(i32::cast_unsigned)),
        words(&[0, class.len() as u32]),
        class,
        package,
        strings.to_vec(),
        words(&[0, 1, 0xCAFE_BABE]),
    ]
    .concat()
}

fn noise(length: usize) -> Vec<u8> {
    let hasher = BuildHasherDefault::<DefaultHasher>::new();
    (0..length).map(|at| hasher.hash_one((length, at)) as u8).collect()
}
