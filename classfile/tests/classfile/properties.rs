//! Seeded properties.

use bromo_classfile::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::sample;

/// A sample class with a few bytes changed. Small values are favoured, as they are tags, counts and indices.
fn mutated_class() -> impl Strategy<Value = Vec<u8>> {
    let changes = vec((any::<Index>(), prop_oneof![0..21u8, any::<u8>()]), 1..4);
    (select(vec![sample::class(), sample::module()]), changes).prop_map(|(mut bytes, changes)| {
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_parses_is_written_back(bytes in mutated_class()) {
        match ClassFile::parse(&bytes) {
            Ok(class) => {
                prop_assert_eq!(&class.to_bytes()?, &bytes);
                prop_assert_eq!(Outline::parse(&bytes)?.methods.len(), class.methods.len());
            }
            Err(error) => prop_assert!(error.offset().is_some_and(|offset| offset <= bytes.len())),
        }
    }

    #[test]
    fn what_passes_the_format_check_can_be_followed(bytes in mutated_class()) {
        let Ok(outline) = Outline::parse(&bytes) else { return Ok(()) };
        if let Err(error) = outline.check_format(&bytes) {
            prop_assert!(error.offset().is_some_and(|offset| offset <= bytes.len()));
            return Ok(());
        }
        let pool = outline.pool(&bytes);
        for (index, constant) in pool.iter() {
            if let Constant::Member { .. } = constant {
                pool.member_ref(MemberIndex(index.0))?;
            }
        }
        for method in &outline.methods {
            MethodDescriptor::parse(pool.utf8(method.descriptor)?)?;
            method.attributes(pool).get::<Code>()?;
        }
    }

    #[test]
    fn an_outline_given_other_bytes_fails_cleanly(bytes in mutated_class(), len in any::<Index>()) {
        let other = &bytes[..len.index(bytes.len())];
        let original = sample::module();
        let outline = Outline::parse(&original)?;
        prop_assert!(outline.attributes(other).count() <= other.len());
        prop_assert!(outline.check_format(other).is_err() || other.len() == original.len());
    }

    #[test]
    fn decoded_instructions_encode_to_their_equals(
        opcode in any::<u8>(),
        operands in vec(prop_oneof![8 => Just(0), 1 => 0..4u8, 1 => any::<u8>()], 0..40),
        pc in 0..4usize,
    ) {
        let code = [vec![0; pc], vec![opcode], operands].concat();
        let Ok((instruction, next)) = Instruction::decode(&code, pc as u32) else { return Ok(()) };
        let mut again = vec![0; pc];
        instruction.encode(&mut again)?;
        prop_assert!(again.len() <= next as usize);
        again.resize(code.len(), 0);
        // As text, so that a switch's padding does not count.
        prop_assert_eq!(format!("{:?}", Instruction::decode(&again, pc as u32)?.0), format!("{instruction:?}"));
    }

    #[test]
    fn any_java_string_survives(units in vec(prop_oneof![0..0x100u16, any::<u16>()], 0..12)) {
        let text = Mutf8Buf::from_utf16(units.iter().copied());
        prop_assert!(text.as_mutf8().is_valid());
        prop_assert_eq!(text.to_string(), String::from_utf16_lossy(&units));
        prop_assert_eq!(text.as_mutf8().utf16().collect::<Vec<_>>(), units);
    }

    #[test]
    fn comparing_with_str_is_comparing_text(a in "[a\\x00é\u{1f600}]{0,3}", b in "[a\\x00é\u{1f600}]{0,3}") {
        prop_assert_eq!(Mutf8Buf::from(&a).as_mutf8() == b.as_str(), a == b);
    }
}
