//! Tests that the VM has all that each installed JDK expects of it.

use std::collections::BTreeSet;
use std::fs;

use bromo_classfile::ClassFile;
use bromo_linker::source::JImage;
use bromo_tests::Jdk;

use super::libjvm::UNREACHED;
use super::names;
use crate::boot::all_natives::ALL;

/// The symbols that begin with `prefix` in the string tables of the JDK's libraries.
fn symbols(jdk: &Jdk, prefix: &str) -> BTreeSet<String> {
    let files = fs::read_dir(jdk.home().join("lib")).unwrap().map(|entry| entry.unwrap().path());
    let mut symbols = BTreeSet::new();
    for library in files.filter(|path| path.extension().is_some_and(|extension| extension == "so")) {
        let bytes = fs::read(library).unwrap();
        let is_name = |word: &&[u8]| word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let words = bytes.split(|&byte| byte == 0).filter(|word| word.starts_with(prefix.as_bytes()));
        symbols.extend(words.filter(is_name).map(|word| String::from_utf8_lossy(word).into_owned()));
    }
    symbols
}

#[test]
fn every_import_has_a_body_or_is_never_called() {
    let exports = ALL.tables().into_iter().flat_map(|table| table.own_exports());
    let exports: BTreeSet<_> = exports.map(|export| export.name.to_owned()).collect();
    let unreached: BTreeSet<_> = UNREACHED.iter().map(|export| export.name.to_owned()).collect();
    // `libjsig` defines these for a VM to call.
    let offered =
        ["begin_signal_setting", "end_signal_setting", "get_signal_action"].map(|name| format!("JVM_{name}"));
    let known = &(&exports | &unreached) | &offered.into();
    for jdk in Jdk::all().unwrap() {
        assert_eq!(&symbols(&jdk, "JVM_") - &known, BTreeSet::new(), "on JDK {}", jdk.release());
    }
}

/// The beginnings of the names of native methods that need no body here, by the reason.
const EXCUSED: &[&str] = &[
    // Signature polymorphic: each call is linked by itself.
    "java/lang/invoke/MethodHandle.",
    "java/lang/invoke/VarHandle.",
    // From JDK 25, `libnio` registers these.
    "java/nio/MappedMemoryUtils.",
    // Interfaces to HotSpot's own insides.
    "jdk/vm/ci/",
    "sun/jvm/hotspot/",
    // What comes before them is refused: `Perf.attach`, and the `registerNatives` of the foreign linker.
    "jdk/internal/perf/Perf.detach",
    "jdk/internal/foreign/abi/",
    "jdk/internal/invoke/NativeEntryPoint.",
    // Only for a VM that resolves the arguments of bootstrap methods lazily.
    "java/lang/invoke/MethodHandleNatives.copyOutBootstrapArguments",
    // For other systems, or left over with no caller.
    "java/lang/invoke/MethodHandleNatives.getMembers",
    "com/sun/security/auth/module/NTSystem.",
    "sun/font/FileFontStrike.",
    "sun/java2d/loops/TransformBlit.",
    "sun/java2d/xr/",
    "sun/nio/ch/Net.discardOOB",
    "sun/security/krb5/",
];

#[test]
fn every_native_method_of_the_jdk_has_a_body() {
    let unbound: Vec<_> = Jdk::all().unwrap().iter().flat_map(unbound_methods).collect();
    assert!(unbound.is_empty(), "{}", unbound.join("\n"));
}

fn unbound_methods(jdk: &Jdk) -> Vec<String> {
    let image = JImage::open(jdk.home().join("lib/modules")).unwrap();
    let in_libraries = symbols(jdk, "Java_");
    let classes = ALL.tables().into_iter().flat_map(|table| table.classes);
    let rows =
        classes.flat_map(|class| class.methods.iter().map(|row| (class.name, row.name, row.descriptor)));
    let own: BTreeSet<_> =
        rows.map(|(class, name, descriptor)| format!("{class}.{name}{descriptor}")).collect();
    let mut unbound = Vec::new();
    for entry in image.entries().map(Result::unwrap) {
        let Some(class) = entry.path.strip_suffix(".class") else { continue };
        let bytes = image.resource(entry.module, &entry.path).unwrap().unwrap();
        let file = ClassFile::parse(&bytes).unwrap();
        for method in file.methods.iter().filter(|method| method.flags.is_native()) {
            let [name, descriptor] =
                [method.name, method.descriptor].map(|index| file.pool.utf8(index).unwrap());
            let symbols = names::symbols(bromo_classfile::Mutf8::new(class.as_bytes()), name, descriptor);
            let method = format!("{class}.{name}{descriptor}");
            if !own.contains(&method)
                && !symbols.iter().any(|symbol| in_libraries.contains(symbol))
                && !EXCUSED.iter().any(|start| method.starts_with(start))
            {
                unbound.push(format!("{} {} {method}", jdk.release(), entry.module));
            }
        }
    }
    unbound.sort();
    unbound
}
