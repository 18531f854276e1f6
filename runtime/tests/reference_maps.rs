//! The reference maps of real code: `java.base`, or the JDK images and jars that `SOURCES` lists like a `PATH`.
//!
//! Decoding needs no other class, and verification passes over those that are missing. So each class gets a loader
//! of its own, with empty supertypes.

use std::env;
use std::path::{Path, PathBuf};

use bromo_classfile::{ClassBuilder, ClassFile, ClassFlags};
use bromo_linker::ClassBytes;
use bromo_linker::source::{self, JImage};
use bromo_runtime::memory::MB;
use bromo_runtime::stack::FramePointer;
use bromo_runtime::{Config, Executor, JResult, MethodRef, Thread, testing};

/// What the stand-in library's linker accepts. Later versions have the same instructions.
const NEWEST_VERSION: u16 = 61;
const NEWEST_RELEASE: u16 = 25;

struct NoExecutor;

impl Executor for NoExecutor {
    unsafe fn run(&self, _: &Thread, _: MethodRef, _: FramePointer) -> JResult<u64> {
        unreachable!("nothing is run")
    }

    unsafe fn resume(&self, _: &Thread) -> JResult<u64> {
        unreachable!("nothing is run")
    }
}

#[derive(Default)]
struct Counts {
    classes: usize,
    methods: usize,
    instructions: usize,
    /// The methods that do not verify without the other classes.
    unverified: Vec<String>,
}

fn java_home() -> PathBuf {
    env::var_os("JAVA_HOME").map(PathBuf::from).unwrap_or_else(|| {
        let path = env::var_os("PATH").unwrap();
        let java = env::split_paths(&path).find_map(|folder| folder.join("java").canonicalize().ok());
        java.expect("a JDK is installed").ancestors().nth(2).unwrap().to_owned()
    })
}

/// With a module, only the classes of that one.
fn for_each_class(path: &Path, module: Option<&str>, mut visit: impl FnMut(ClassBytes)) {
    let source = match path.extension() {
        Some(_) => source::open(path, NEWEST_RELEASE).unwrap(),
        None => Box::new(JImage::open(path).unwrap()),
    };
    for name in source.class_names().unwrap() {
        let Some(found) = source.find(&name).unwrap() else { continue };
        if module.is_none_or(|module| found.origin == bromo_linker::Origin::Image(module.into())) {
            visit(found.bytes);
        }
    }
}

fn check(t: &Thread, bytes: &[u8], counts: &mut Counts) {
    let mut file = ClassFile::parse(bytes).unwrap();
    // Only the boot loader's `Object` may have no superclass.
    let Some(parent) = file.super_class else { return };
    (file.version.major, file.version.minor) = (file.version.major.min(NEWEST_VERSION), 0);
    let interface = ClassFlags::PUBLIC | ClassFlags::INTERFACE | ClassFlags::ABSTRACT;
    let supertypes =
        file.interfaces.iter().map(|index| (index, interface)).chain([(parent, ClassFlags::PUBLIC)]);
    let mut files = Vec::new();
    for (index, flags) in supertypes {
        let name = file.pool.class_name(index).unwrap();
        if name != "java/lang/Object" {
            files.push(ClassBuilder::new(NEWEST_VERSION, name.to_buf()).flags(flags).build().unwrap());
        }
    }
    files.push(file.to_bytes().unwrap());
    let class = *testing::define(t, &files).last().unwrap();
    counts.classes += 1;
    for method in
        class.methods().filter(|method| !method.flags().is_abstract() && !method.flags().is_native())
    {
        let code = class.method_at(method.index()).decode().unwrap();
        match code.check_references().unwrap() {
            0 => counts.unverified.push(code.method().to_string()),
            instructions => {
                counts.methods += 1;
                counts.instructions += instructions;
            }
        }
    }
}

#[test]
fn reference_maps_agree_with_the_verifier() {
    let (sources, module, fewest) = match env::var_os("SOURCES") {
        // A jar may hold only sources, so the caller judges the count.
        Some(list) => (env::split_paths(&list).collect(), None, 0),
        None => (vec![java_home().join("lib/modules")], Some("java.base"), 45_000),
    };
    let t = &*testing::attach(testing::runtime_with(&NoExecutor, &Config::with_heap(64 * MB)));
    let mut counts = Counts::default();
    for path in &sources {
        for_each_class(path, module, |bytes| t.scope(|t| check(t, &bytes, &mut counts)));
    }
    let Counts { classes, methods, instructions, unverified } = counts;
    println!("\nchecked {methods} methods of {classes} classes, at {instructions} instructions");
    assert!(unverified.is_empty(), "{} methods were left out: {unverified:#?}", unverified.len());
    assert!(methods >= fewest);
}
