//! A damaged jar or image gives an error that names the file.

#![no_main]

use std::io;

use bromo_linker::ClassSource;
use bromo_linker::source::{JImage, Jar};

const PATH: &str = "the-input";

fn named<T>(result: io::Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(error.to_string().starts_with(PATH), "{error}")).ok()
}

fn read_classes(source: &impl ClassSource) {
    named(source.find("no/such/Class"));
    for name in named(source.class_names()).unwrap_or_default() {
        named(source.find(&name));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(image) = named(JImage::from_bytes(PATH, bytes.into())) {
        read_classes(&image);
        for entry in image.entries().filter_map(named) {
            named(image.resource(entry.module, &entry.path));
        }
    } else if let Some(jar) = named(Jar::from_bytes(PATH, bytes.into(), 17)) {
        read_classes(&jar);
        jar.manifest_attribute("Main-Class");
        for name in jar.entry_names() {
            named(jar.resource(&name));
        }
    }
});
