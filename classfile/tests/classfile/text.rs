//! Modified UTF-8 and descriptors.

use bromo_classfile::{FieldType, MethodDescriptor, Mutf8, Mutf8Buf};

fn text(ascii: &str) -> Mutf8<'_> {
    Mutf8::new(ascii.as_bytes())
}

#[test]
fn nul_and_supplementary_characters_are_encoded_specially() {
    let encoded = Mutf8Buf::from("a\0é中\u{1f600}");
    assert_eq!(encoded.as_bytes(), b"a\xc0\x80\xc3\xa9\xe4\xb8\xad\xed\xa0\xbd\xed\xb8\x80");
    assert_eq!(encoded.to_string(), "a\0é中\u{1f600}");
    assert_ne!(text("\0"), "\0");
}

#[test]
fn lone_surrogates_are_kept_but_do_not_print() {
    let lone = Mutf8Buf::from_utf16([0xd800, 0x41]);
    assert!(lone.as_mutf8().is_valid());
    assert_eq!(lone.as_mutf8().utf16().collect::<Vec<_>>(), [0xd800, 0x41]);
    assert_eq!(lone.to_string(), "\u{fffd}A");
}

#[test]
fn malformed_bytes_are_invalid() {
    for bytes in [&b"\0"[..], b"\x80", b"\xc3", b"\xe4\xb8", b"\xf0\x9f\x98\x80"] {
        assert!(!Mutf8::new(bytes).is_decodable(), "{bytes:x?}");
    }
    let overlong = Mutf8::new(b"\xc1\x81");
    assert!(overlong.is_decodable() && !overlong.is_valid());
}

#[test]
fn a_bad_byte_is_found_at_any_place_in_a_string_of_any_length() {
    for len in 0..50 {
        let plain: Vec<u8> = [0x01, 0x7f].into_iter().cycle().take(len).collect();
        assert!(Mutf8::new(&plain).is_valid());
        for (at, byte) in (0..len).flat_map(|at| [(at, 0), (at, 0x80), (at, 0xff)]) {
            let mut bytes = plain.clone();
            bytes[at] = byte;
            assert!(!Mutf8::new(&bytes).is_valid() && !Mutf8::new(&bytes).is_decodable(), "{bytes:x?}");
        }
    }
}

#[test]
fn method_descriptors_give_types_and_slots() {
    let parsed = MethodDescriptor::parse(text("(JLa/b);[[DZ)D")).unwrap();
    let expected =
        [FieldType::Long, FieldType::Object(text("a/b)")), FieldType::Array(text("[[D")), FieldType::Boolean];
    assert_eq!(parsed.parameters(), expected);
    assert_eq!((parsed.parameter_slots(), parsed.return_slots()), (5, 2));
    assert_eq!(parsed.to_string(), "(JLa/b);[[DZ)D");
}

#[test]
fn a_class_name_of_any_length_ends_at_its_semicolon() {
    for length in 1..40 {
        // A colon differs from a semicolon in its lowest bit only.
        let name = ":".repeat(length);
        let descriptor = format!("(L{name};L{name};)V");
        let parsed = MethodDescriptor::parse(text(&descriptor)).unwrap();
        assert_eq!(parsed.parameters(), [FieldType::Object(text(&name)); 2]);
        assert!(FieldType::parse(text(&format!("L{name}"))).is_err());
    }
}

#[test]
fn arrays_come_apart() {
    let array = FieldType::parse(text("[[La;")).unwrap();
    assert_eq!(array.dimensions(), 2);
    assert_eq!(array.component(), Some(FieldType::Array(text("[La;"))));
    assert_eq!(array.element(), FieldType::Object(text("a")));
}

#[test]
fn malformed_descriptors_are_refused() {
    for bad in ["", "V", "[", "[V", "L;", "La", "II", &format!("{}I", "[".repeat(256))] {
        assert!(FieldType::parse(text(bad)).is_err(), "{bad}");
    }
    assert!(FieldType::parse(text(&format!("{}I", "[".repeat(255)))).is_ok());
    for bad in ["", "()", "(V)V", "(I", "I)V", "()VV", "()II"] {
        assert!(MethodDescriptor::parse(text(bad)).is_err(), "{bad}");
    }
}
