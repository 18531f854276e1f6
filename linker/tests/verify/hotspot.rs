//! The verifier against `java`, on seeded mutations of the JDK's methods and on generated ones.
//!
//! `MUTANTS` sets their number and `SEED` the seed. `KEEP` names a folder for those that differ.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use bromo_classfile::{Attribute, Attributes, ClassFile, Code, Opcode, Table};
use bromo_linker::source::Memory;
use bromo_linker::{ClassSource, Definition, Linker, LoaderId, SourceLoader};

use crate::common::java_home;
use crate::corpus::{image, linker};
use crate::mutate::mutate;
use crate::random::Random;
use crate::subroutines;

/// A class's name in internal form, and its file.
type Named = (String, Vec<u8>);

const PACKAGES: [&str; 4] = ["java/util/", "java/math/", "java/text/", "java/net/"];

/// The classes of [`PACKAGES`], moved from `java` to `copy` so that any loader may define them.
fn originals() -> Vec<Named> {
    let image = image();
    let names = image.class_names().unwrap().into_iter();
    let copy = |name: String| {
        let mut bytes = image.find(&name).unwrap().unwrap().bytes.to_vec();
        for start in 0..bytes.len() {
            if bytes[start] == b'j' && PACKAGES.iter().any(|it| bytes[start..].starts_with(it.as_bytes())) {
                bytes[start..start + 4].copy_from_slice(b"copy");
            }
        }
        (name.replacen("java", "copy", 1), bytes)
    };
    names.filter(|name| PACKAGES.iter().any(|package| name.starts_with(package))).map(copy).collect()
}

/// The class with bodies that load nothing when they are verified.
fn hollow((name, bytes): &Named) -> Named {
    const THROW: &[u8] = &[Opcode::ACONST_NULL.0, Opcode::ATHROW.0];
    let mut class = ClassFile::parse(bytes).unwrap();
    for attribute in class.methods.iter_mut().flat_map(|method| &mut method.attributes.0) {
        if let Attribute::Code(code) = &mut attribute.value {
            *code = Code::new(1, code.max_locals, THROW, Table::default(), Attributes::default());
        }
    }
    (name.clone(), class.to_bytes().unwrap())
}

fn case(
    originals: &[Named],
    linker: &Linker,
    env: &mut SourceLoader,
    library: LoaderId,
    random: &mut Random,
) -> Option<Named> {
    let major = random.pick(&[61, 61, 61, 50, 49, 49, 48]);
    if random.one_in(4) {
        let mut bytes = subroutines::generate(major, random);
        if major > 50 {
            bytes = linker.add_stack_maps(env, library, &bytes).ok()?;
        }
        return Some((subroutines::NAME.into(), mutate(&bytes, major, random.pick(&[0, 0, 1]), random)?));
    }
    let (name, bytes) = &originals[random.below(originals.len())];
    let is_interface = ClassFile::parse(bytes).unwrap().flags.is_interface();
    let major = if is_interface { 61 } else { major };
    Some((name.clone(), mutate(bytes, major, random.pick(&[1, 1, 1, 2]), random)?))
}

fn hotspot(library: &[Named], cases: &[Named]) -> Vec<String> {
    let mut input = Vec::new();
    for classes in [library, cases] {
        input.extend((classes.len() as u32).to_be_bytes());
        for (name, bytes) in classes {
            input.extend((name.len() as u16).to_be_bytes().into_iter().chain(name.replace('/', ".").bytes()));
            input.extend((bytes.len() as u32).to_be_bytes().iter().chain(bytes));
        }
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("input"), input).unwrap();
    let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verify/Verify.java");
    let mut java = Command::new(java_home().join("bin/java"));
    let output =
        java.args(["-XX:TieredStopAtLevel=1", program, "input"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()
}

/// What `Verify.java` would print, and whether the method's instructions can be decoded.
fn ours(linker: &Linker, env: &mut SourceLoader, library: &Arc<Memory>, bytes: &[u8]) -> (String, bool) {
    let loader = env.add(linker, "case", LoaderId::BOOT, library.clone());
    let mut is_decodable = true;
    let outcome = linker.define(env, Definition::new(loader, bytes.to_vec())).and_then(|class| {
        let code = class.methods().next().unwrap().code()?.unwrap();
        is_decodable = code.instructions().all(|decoded| decoded.is_ok());
        linker.link_with_supertypes(env, &class)?;
        let loaded =
            linker.initiated_classes(loader).into_iter().filter(|it| it.loader() == loader && *it != class);
        let mut names: Vec<_> = loaded.map(|class| class.to_string()).collect();
        names.sort();
        Ok(format!("ok {}", names.join(" ")))
    });
    linker.unload(loader);
    (outcome.unwrap_or_else(|error| error.to_string().lines().next().unwrap().into()), is_decodable)
}

fn maps_name_just_past_the_pool(bytes: &[u8]) -> bool {
    const OBJECT_ITEM: u8 = 7;
    let outline = bromo_classfile::Outline::parse(bytes).unwrap();
    let pool = outline.pool(bytes);
    let code = outline.methods[0].attributes(pool).get::<bromo_classfile::Code>().unwrap().unwrap();
    let added = pool.count()..pool.count() + 16;
    let maps = code.attributes.by_name("StackMapTable").unwrap().bytes;
    maps.windows(3)
        .any(|item| item[0] == OBJECT_ITEM && added.contains(&u16::from_be_bytes([item[1], item[2]])))
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a number"))
}

#[test]
fn mutated_methods_have_hotspots_outcome() {
    let (count, random) = (setting("MUTANTS", 600) as usize, &mut Random::new(setting("SEED", 1)));
    let originals = originals();
    let library: Vec<_> = originals.iter().map(hollow).collect();
    let source: Arc<Memory> = Arc::new(library.iter().cloned().collect());
    let (linker, env) = (linker(), &mut SourceLoader::new(image()));
    let loader = env.add(&linker, "library", LoaderId::BOOT, source.clone());
    let cases: Vec<_> = std::iter::repeat_with(|| case(&originals, &linker, env, loader, random))
        .flatten()
        .take(count)
        .collect();

    let theirs = hotspot(&library, &cases);
    assert_eq!(theirs.len(), count);
    let (mut outcomes, mut differences) = (BTreeMap::<_, usize>::new(), Vec::new());
    for (number, ((_, bytes), theirs)) in cases.iter().zip(&theirs).enumerate() {
        let (ours, is_decodable) = ours(&linker, env, &source, bytes);
        let kind = |outcome: &str| outcome.split([':', ' ']).next().unwrap().to_owned();
        *outcomes.entry(kind(theirs)).or_default() += 1;
        let agrees = match kind(theirs).as_str() {
            // A copied class extends one that its module does not export. There are no modules on this side.
            "java.lang.IllegalAccessError" => true,
            // It has passed verification, and has then failed to rewrite an unreachable `jsr`.
            "java.lang.LinkageError" if theirs.contains("Illegal class file encountered") => {
                kind(&ours) == "ok"
            }
            // Its boot loader has only some of the JDK's modules.
            "java.lang.NoClassDefFoundError" if !theirs.contains("absent/") && !theirs.contains("copy/") => {
                true
            }
            // Early updates of JDK 17 have this rule, which is not in the specification, and stop there.
            _ if theirs.contains("Bad <init> method call from after the start of a try block") => true,
            // It adds constants of its own past the end of some pools, and an instruction can name them.
            _ if ours.contains("Illegal constant pool index") => true,
            // So can a stack map, which then fails later or not at all.
            _ if ours != *theirs && ours.contains("bad class index") => maps_name_just_past_the_pool(bytes),
            // HotSpot may come to another violation before the instruction that cannot be decoded.
            "ok" if !is_decodable => false,
            _ if !is_decodable => ours.starts_with("java.lang.VerifyError"),
            // The format check has words of its own.
            "java.lang.ClassFormatError" if theirs.contains("class file") || theirs.contains("modifiers") => {
                kind(&ours) == kind(theirs)
            }
            _ => ours == *theirs,
        };
        if !agrees {
            differences.push(format!("case {number}\n  ours:    {ours}\n  HotSpot: {theirs}"));
            if let Some(folder) = std::env::var_os("KEEP") {
                std::fs::write(std::path::Path::new(&folder).join(format!("{number}.class")), bytes).unwrap();
            }
        }
    }
    println!("{outcomes:?}");
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    for kind in ["ok", "java.lang.VerifyError"] {
        assert!(outcomes[kind] >= count / 10, "too few cases are {kind}: {outcomes:?}");
    }
}
