//! Decoding and encoding instructions.

use bromo_classfile::Instruction::*;
use bromo_classfile::*;

#[test]
fn instructions_have_their_shortest_encodings() {
    let cases: [(&[u8], Instruction); _] = [
        (&[0x02], IConst(-1)),
        (&[0x10, 0x80], IConst(-128)),
        (&[0x11, 0x00, 0x80], IConst(128)),
        (&[0x12, 0xff], Ldc(ConstantIndex(255))),
        (&[0x13, 1, 0], Ldc(ConstantIndex(256))),
        (&[0x14, 0, 1], Ldc2(ConstantIndex(1))),
        (&[0x2d], Load { kind: Kind::Reference, index: 3 }),
        (&[0x16, 4], Load { kind: Kind::Long, index: 4 }),
        (&[0xc4, 0x39, 1, 0], Store { kind: Kind::Double, index: 256 }),
        (&[0x84, 1, 0xff], Iinc { index: 1, delta: -1 }),
        (&[0xc4, 0x84, 0, 1, 0, 0x80], Iinc { index: 1, delta: 128 }),
        (&[0xc4, 0xa9, 1, 1], Ret(257)),
        (&[0x7d], Arithmetic { op: ArithmeticOp::Ushr, kind: Kind::Long }),
        (&[0x8f], Convert { from: Kind::Double, to: Kind::Long }),
        (&[0xa4, 0, 0], Branch { condition: Condition::Ints(Relation::Le), target: 0 }),
        (&[0xb9, 0, 7, 2, 0], Invoke { kind: InvokeKind::Interface, index: MemberIndex(7), count: 2 }),
        (&[0xbc, 4], NewArray(ArrayKind::Boolean)),
        (&[0xc5, 0, 2, 3], MultiANewArray { class: ClassIndex(2), dimensions: 3 }),
    ];
    for (bytes, instruction) in cases {
        assert_eq!(Instruction::decode(bytes, 0), Ok((instruction, bytes.len() as u32)));
        let mut encoded = Vec::new();
        instruction.encode(&mut encoded).unwrap();
        assert_eq!(encoded, bytes, "{instruction:?}");
    }
}

#[test]
fn some_instructions_have_no_encoding() {
    for instruction in [IConst(40_000), LConst(2), FConst(-0.0), DConst(-0.0), Neg(Kind::Reference)] {
        let mut code = Vec::new();
        assert!(instruction.encode(&mut code).is_err() && code.is_empty(), "{instruction:?}");
    }
}

#[test]
fn switches_are_aligned_and_their_targets_absolute() {
    let words = |words: &[i32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let code = [vec![0, 0xaa, 0, 1], words(&[-1, i32::MAX - 1, i32::MAX, 0, 2])].concat();
    let Ok((TableSwitch(switch), 24)) = Instruction::decode(&code, 1) else { panic!("not a tableswitch") };
    assert_eq!(switch.cases().collect::<Vec<_>>(), [(i32::MAX - 1, 1), (i32::MAX, 3)]);
    assert_eq!((switch.default(), switch.has_zero_padding()), (0, false));

    let huge = [vec![0xaa, 0, 0, 0], words(&[0, i32::MIN, i32::MAX])].concat();
    assert_eq!(Instruction::decode(&huge, 0).unwrap_err().kind(), &ErrorKind::Truncated);
}

#[test]
fn decoding_stops_at_a_bad_instruction() {
    let cases: [(&[u8], &str); _] = [
        (&[0, 0xca, 0], "illegal opcode 0xca"),
        (&[0, 0xc4, 0x60, 0, 0], "illegal opcode iadd"),
        (&[0, 0xa7, 0xff, 0xfe], "branch target outside the code"),
        (&[0, 0xa7, 0, 3], "branch target outside the code"),
        (&[0, 0xbc, 12], "unknown element type in newarray"),
        (&[0, 0xba, 0, 1, 0, 1], "the last two bytes of invokedynamic must be zero"),
    ];
    for (code, message) in cases {
        let decoded: Vec<_> =
            Instructions::new(code).map(|item| item.map_err(|error| error.to_string())).collect();
        assert_eq!(decoded, [Ok((0, Nop)), Err(format!("{message} (reading an instruction at byte 1)"))]);
    }
}

#[test]
fn hot_types_stay_small() {
    assert_eq!(size_of::<Error>(), size_of::<usize>());
    assert!(size_of::<Instruction>() <= 32 && size_of::<AttributeInfo>() <= 88);
}
