//! Folders, jars and damaged images.

use std::fs;
use std::io::{Cursor, Write};

use bromo_linker::ClassSource;
use bromo_linker::source::{self, Folder, JImage, Jar, Memory};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        writer.start_file(name, SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn text(source: &impl ClassSource, name: &str) -> Option<String> {
    source.find(name).unwrap().map(|found| String::from_utf8(found.bytes.to_vec()).unwrap())
}

#[test]
fn a_folder_finds_only_what_is_below_it() {
    let root = tempfile::tempdir().unwrap();
    let classes = root.path().join("classes");
    fs::create_dir_all(classes.join("p")).unwrap();
    for file in ["Outside.class", "classes/p/类.class", "classes/module-info.class", "classes/p/notes.txt"] {
        fs::write(root.path().join(file), file).unwrap();
    }
    for file in ["p/module-info.class", "p/._类.class"] {
        fs::write(classes.join(file), file).unwrap();
    }
    std::os::unix::fs::symlink(&classes, classes.join("p/cycle")).unwrap();
    let folder = Folder::new(&classes);
    assert_eq!(folder.class_names().unwrap(), ["p/类"]);
    assert_eq!(text(&folder, "p/类").unwrap(), "classes/p/类.class");
    for name in
        ["../Outside", root.path().join("Outside").to_str().unwrap(), "p/notes.txt/A", &"x".repeat(300)]
    {
        assert_eq!(text(&folder, name), None, "{name}");
    }
}

#[test]
fn a_multi_release_jar_gives_the_newest_version_that_applies() {
    let open = |manifest, release| {
        let entries = [
            ("META-INF/MANIFEST.MF", manifest),
            ("A.class", "plain"),
            ("META-INF/versions/9/A.class", "9"),
            ("META-INF/versions/11/A.class", "11"),
            ("META-INF/versions/21/A.class", "21"),
            ("META-INF/versions/21/B.class", "21"),
        ];
        Jar::from_bytes("test.jar", zip(&entries).into(), release).unwrap()
    };
    for manifest in
        ["Multi-Release: true\n", "A: b\r\nmulti-release: TR\r\n UE\r\n\r\n", "A: b\rMulti-Release: true\r"]
    {
        let found = [8, 10, 17, 21].map(|release| text(&open(manifest, release), "A").unwrap());
        assert_eq!(found, ["plain", "9", "11", "21"]);
        assert_eq!(open(manifest, 17).class_names().unwrap(), ["A"]);
        assert_eq!(open(manifest, 21).class_names().unwrap(), ["A", "B"]);
    }
    assert_eq!(text(&open("A: b\n\nName: A.class\nMulti-Release: true\n", 17), "A").unwrap(), "plain");
}

#[test]
fn a_jar_may_start_with_a_launch_script() {
    let bytes = [b"#!/bin/sh\nexec java -jar $0\n".to_vec(), zip(&[("A.class", "a")])].concat();
    assert_eq!(text(&Jar::from_bytes("app", bytes.into(), 17).unwrap(), "A").unwrap(), "a");
}

#[test]
fn the_first_source_of_a_path_wins() {
    let path =
        vec![Memory::from_iter([("B", &b"1"[..])]), Memory::from_iter([("B", &b"2"[..]), ("A", b"2")])];
    assert_eq!([text(&path, "A").unwrap(), text(&path, "B").unwrap()], ["2", "1"]);
    assert_eq!(path.class_names().unwrap(), ["A", "B"]);
}

#[test]
fn errors_name_the_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "neither a jar nor an image").unwrap();
    for error in [source::open(&file, 17).err().unwrap(), JImage::open(&file).unwrap_err()] {
        assert!(error.to_string().starts_with(file.path().to_str().unwrap()), "{error}");
    }
}

/// An image whose one resource is `/m/A.class`.
fn image(compressed_size: u8) -> Vec<u8> {
    let location = [1 << 3, 1, 3 << 3, 3, 4 << 3, 5, 6 << 3, compressed_size, 7 << 3, 2, 0];
    let strings = b"\0m\0A\0class\0";
    let words = [0xCAFE_DADA, 1 << 16, 0, 1, 1, location.len() as u32, strings.len() as u32, u32::MAX, 0];
    [words.map(u32::to_ne_bytes).as_flattened(), &location, strings, b"hi"].concat()
}

#[test]
fn a_resource_that_is_not_compressed_as_it_says_is_refused() {
    let read = |bytes: Vec<u8>| JImage::from_bytes("modules", bytes.into()).unwrap().resource("m", "A.class");
    assert_eq!(&*read(image(0)).unwrap().unwrap(), b"hi");
    assert!(read(image(1)).unwrap_err().to_string().contains("a compressed resource is damaged"));
}

#[test]
fn a_damaged_image_gives_errors() {
    let read = |bytes: Vec<u8>| {
        let image = JImage::from_bytes("modules", bytes.into())?;
        image.class_names()?;
        image.resource("m", "A.class")
    };
    let original = image(0);
    assert!((0..original.len()).all(|len| read(original[..len].to_vec()).is_err()));
    let changed = |at: usize, value| read([&original[..at], &[value], &original[at + 1..]].concat());
    let errors =
        (0..original.len()).flat_map(|at| (0..=255).filter_map(move |value| changed(at, value).err()));
    assert!(errors.count() > 1000);
}

#[test]
fn a_damaged_entry_is_an_error_and_spoils_no_other() {
    let content = "the same words again, ".repeat(20);
    let good = zip(&[("A.class", &content), ("B.class", "whole")]);
    let find = |magic: &[u8]| good.windows(magic.len()).position(|bytes| bytes == magic).unwrap();
    let (data, checksum) = (find(b"A.class") + "A.class".len(), find(b"PK\x01\x02") + 16);
    for position in (data..data + 20).chain([checksum]) {
        let mut bytes = good.clone();
        bytes[position] ^= 0x55;
        let jar = Jar::from_bytes("x.jar", bytes.into(), 17).unwrap();
        assert!(jar.find("A").unwrap_err().to_string().starts_with("x.jar!/A.class: "), "{position}");
        assert_eq!(text(&jar, "B").as_deref(), Some("whole"));
    }
}
