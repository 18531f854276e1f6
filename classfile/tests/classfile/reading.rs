//! The outline, the full model and the writer.

use bromo_classfile::attribute::*;
use bromo_classfile::*;

use crate::sample::{self, with_body};

/// `class A` with no members and no superclass, spelled out so that it does not depend on the writer.
const TINY: &[u8] = b"\xca\xfe\xba\xbe\0\x03\0\x2d\0\x05\x01\0\x01A\x05\0\0\0\x01\0\0\0\x02\x07\0\x01\
    \0\x21\0\x04\0\0\0\0\0\0\0\0\0\0";

#[test]
fn a_long_takes_two_indices() {
    let outline = Outline::parse(TINY).unwrap();
    let pool = outline.pool(TINY);
    assert_eq!((outline.version, outline.super_class), (Version::new(45, 3), None));
    assert_eq!(pool.class_name(outline.this_class).unwrap(), "A");
    assert_eq!(pool.get(ConstantIndex(2)), Ok(Constant::Long(1 << 32 | 2)));
    for unusable in [0, 3, 5] {
        assert!(pool.get(ConstantIndex(unusable)).is_err());
    }
    assert_eq!(pool.utf8(Utf8Index(4)).unwrap_err().to_string(), "constant pool index 4 is not a Utf8");
}

#[test]
fn errors_say_what_and_where() {
    let changed = |at: usize, byte| [&TINY[..at], &[byte], &TINY[at + 1..]].concat();
    for (bytes, message) in [
        (changed(0, 0), "not a class file: the magic number is 0x00febabe (at byte 0)"),
        (changed(14, 2), "unknown tag 2 (reading the constant pool at byte 14)"),
        (changed(9, 3), "illegal constant pool size 3 (reading the constant pool at byte 8)"),
        (changed(9, 0), "illegal constant pool size 0 (reading the constant pool at byte 8)"),
        (TINY[..29].to_vec(), "truncated class file (reading the class's header at byte 28)"),
    ] {
        assert_eq!(Outline::parse(&bytes).unwrap_err().to_string(), message);
        assert_eq!(ClassFile::parse(&bytes).unwrap_err().to_string(), message);
    }
}

#[test]
fn every_truncation_is_reported_as_one() {
    let bytes = sample::class();
    for len in 0..bytes.len() {
        for error in
            [Outline::parse(&bytes[..len]).unwrap_err(), ClassFile::parse(&bytes[..len]).unwrap_err()]
        {
            assert_eq!(error.kind(), &ErrorKind::Truncated);
            assert!(error.offset().is_some_and(|offset| offset <= len) && error.context().is_some());
        }
    }
}

#[test]
fn samples_are_well_formed_and_round_trip() {
    for bytes in [sample::class(), sample::module()] {
        let class = ClassFile::parse(&bytes).unwrap();
        assert_eq!(class.check_format(), Ok(()));
        assert_eq!(class.to_bytes().unwrap(), bytes);
    }
}

#[test]
fn the_outline_and_the_model_agree() {
    let bytes = sample::class();
    let (outline, class) = (Outline::parse(&bytes).unwrap(), ClassFile::parse(&bytes).unwrap());
    let (pool, attributes) = (outline.pool(&bytes), outline.attributes(&bytes));
    assert_eq!(attributes.get::<InnerClasses>().unwrap().unwrap(), *class.attributes.get().unwrap());
    assert_eq!(attributes.get::<NestHost>(), Ok(None));
    let vendor = attributes.by_name("Vendor").unwrap();
    assert_eq!(bytes[vendor.offset()..][..3], [1, 2, 3]);
    let Record(components) = attributes.get::<RawRecord>().unwrap().unwrap();
    let Signature(signature) = components[0].attributes.get().unwrap().unwrap();
    assert_eq!(pool.utf8(signature).unwrap(), "I");

    let lazy: Code = outline.methods[1].attributes(pool).get().unwrap().unwrap();
    let eager = class.methods[1].code().unwrap();
    assert_eq!((lazy.code, &lazy.handlers), (eager.code, &eager.handlers));
    assert_eq!(lazy.attributes.get::<LineNumberTable>().unwrap().unwrap().line_at(5), Some(7));
}

#[test]
fn every_frame_encoding_is_decoded_and_kept() {
    use {FrameKind::*, VerificationType::*};
    let frames = [
        0, 7, 1, 66, 1, 247, 0, 0, 8, 0, 9, 249, 0, 1, 251, 0, 0, 253, 1, 0, 4, 0, 255, 0, 0, 0, 1, 6, 0, 1,
        5,
    ];
    let bytes = with_body(61, |code| _ = code.raw_attribute("StackMapTable", &frames)).build().unwrap();
    let class = ClassFile::parse(&bytes).unwrap();
    let table: &StackMapTable = class.methods[0].code().unwrap().attributes.get().unwrap();
    let expected = [
        (1, Same),
        (4, SameLocalsOneItem(Integer)),
        (5, SameLocalsOneItem(Uninitialized(9))),
        (7, Chop(2)),
        (8, Same),
        (265, Append(vec![Long, Top])),
        (266, Full { locals: vec![UninitializedThis], stack: vec![Null] }),
    ];
    assert_eq!(table.frames().map(|(pc, kind)| (pc, kind.clone())).collect::<Vec<_>>(), expected);
    assert_eq!(class.to_bytes().unwrap(), bytes);
}

#[test]
fn a_standard_name_out_of_its_place_or_time_is_unknown() {
    let is_unknown = |major, name| {
        let bytes = ClassBuilder::new(major, "A").raw_attribute(name, &[9]).build()?;
        Ok::<_, Error>(matches!(ClassFile::parse(&bytes)?.attributes.0[0].value, Attribute::Unknown(_)))
    };
    assert_eq!(is_unknown(61, "Code"), Ok(true));
    assert_eq!(is_unknown(52, "Record"), Ok(true));
    assert_eq!(is_unknown(61, "Record").unwrap_err().context(), Some("Record"));
}

#[test]
fn nesting_is_limited() {
    let parse = |depth: usize| {
        let value = [b"[\0\x01".repeat(depth - 1), b"s\0\x01".to_vec()].concat();
        let bytes = with_body(61, |_| ()).raw_member_attribute("AnnotationDefault", &value).build()?;
        ClassFile::parse(&bytes).map(drop)
    };
    assert_eq!(parse(MAX_NESTING), Ok(()));
    assert_eq!(parse(MAX_NESTING + 1).unwrap_err().kind(), &ErrorKind::TooDeep);
    assert_eq!(parse(1_000_000).unwrap_err().kind(), &ErrorKind::TooDeep);
}

#[test]
fn a_parsed_pool_can_be_changed() {
    let mut class = ClassFile::parse(TINY).unwrap();
    assert_eq!(class.pool.add_class("A"), class.this_class);
    class.pool.replace(Utf8Index(1), Constant::Utf8(Mutf8::new(b"Renamed"))).unwrap();
    assert!(class.pool.replace(Utf8Index(1), Constant::Long(0)).is_err());
    assert_eq!(class.pool.add_utf8("A"), Utf8Index(5));
    assert_eq!(ClassFile::parse(&class.to_bytes().unwrap()).unwrap().name().unwrap(), "Renamed");
}
