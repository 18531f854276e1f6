//! The plain instructions against the library, and the lengths of jumps.

use bromo_runtime::stack::Slot;
use iced_x86::{Code, Instruction};

use super::encoder::Encoder;
use super::listing::{Assembler, Label, Sink};
use super::opcodes::{self, Class, OPCODES, Role};
use super::operands::{Cond, Mem, Operand, RAX, RCX, RSP, Register, Size, XMM0};

const FLOOR: Slot = Slot(-64);
const EDGES: [i32; 9] = [0, 1, -1, 127, 128, -128, -129, i32::MAX, i32::MIN];

fn check(code: Code, operands: &[Operand]) {
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    opcodes::append_plain(&mut found, code, Size::Wide, operands, FLOOR).expect("it is plain");
    opcodes::append_by_library(&mut expected, code, Size::Wide, operands, FLOOR);
    assert_eq!(found, expected, "{code:?} {operands:?}");
}

#[test]
fn every_address_is_encoded_as_by_the_library() {
    let general = || (0..16).map(Register);
    let mut addresses = Vec::new();
    for offset in EDGES {
        addresses.push(Mem::slot(Slot(FLOOR.0 + offset / 2)));
        for base in general() {
            addresses.push(Mem::at(base, offset));
            for index in general().filter(|&index| index != RSP) {
                addresses.extend((0..4).map(|shift| Mem::indexed(base, index, shift, offset)));
            }
        }
    }
    assert!(addresses.len() > 8000);
    for (number, &address) in addresses.iter().enumerate() {
        check(Code::Mov_rm8_r8, &[address.into(), Register((number % 16) as u8).part(Size::Byte)]);
        check(Code::Cmp_rm64_imm32, &[address.into(), EDGES[number % EDGES.len()].into()]);
    }
}

/// An operand for a role, which varies with `number`.
fn sample(role: Role, number: u8) -> Option<Operand> {
    let register = |class| match class {
        Class::Byte => Register(number % 16).part(Size::Byte),
        Class::Half => Register(number % 16).part(Size::Half),
        Class::Word => Register(number % 16).part(Size::Word),
        Class::Wide => Register(number % 16).into(),
        Class::Xmm => Register(XMM0.0 + number % 16).into(),
    };
    Some(match role {
        Role::Absent | Role::Distance(_) => return None,
        Role::RegOrMemory(class) if number < 16 => register(class),
        Role::RegOrMemory(_) | Role::Memory => Mem::field(Register(5 + number % 11), number.into()).into(),
        Role::Reg(class) | Role::InOpcode(class) => register(class),
        Role::Cl => RCX.part(Size::Byte),
        Role::Immediate(count) => {
            let extreme = if number.is_multiple_of(2) { i64::MIN } else { i64::MAX };
            Operand::Immediate(extreme >> (64 - 8 * count))
        }
    })
}

#[test]
fn every_plain_opcode_is_encoded_as_by_the_library() {
    let mut counts = [0, 0];
    for (code, opcode) in Code::values().zip(OPCODES) {
        let Some(opcode) = opcode else { continue };
        match opcode.roles[0] {
            Role::Distance(_)
                if code.is_jcc_short_or_near() || code.is_jmp_short_or_near() || code.is_call_near() =>
            {
                let mut found = Vec::new();
                opcodes::append_branch(&mut found, code, -100);
                let mut library = iced_x86::Encoder::new(64);
                let target = 900 + u64::from(opcodes::branch_length(code));
                library.encode(&Instruction::with_branch(code, target).unwrap(), 1000).unwrap();
                assert_eq!(found, library.take_buffer(), "{code:?}");
                counts[0] += 1;
            }
            Role::Distance(_) => {}
            _ => {
                for number in 0..32u8 {
                    let samples = (0..)
                        .zip(opcode.roles)
                        .filter_map(|(place, role)| sample(role, (number + 5 * place) % 32));
                    check(code, &samples.collect::<Vec<_>>());
                }
                counts[1] += 1;
            }
        }
    }
    assert!(counts[0] >= 35 && counts[1] > 700, "{counts:?}");
}

#[test]
fn operands_that_do_not_suit_are_left_to_the_library() {
    let stack_as_index = Mem::indexed(RAX, RSP, 0, 0);
    let cases: [(Code, &[Operand]); 7] = [
        (Code::Add_rm32_imm8, &[RCX.into(), 128.into()]),
        (Code::Add_rm32_imm8, &[RCX.into()]),
        (Code::Neg_rm32, &[RCX.into(), RCX.into()]),
        (Code::Neg_rm32, &[XMM0.into()]),
        (Code::Neg_rm64, &[RCX.into()]),
        (Code::Neg_rm32, &[stack_as_index.into()]),
        (Code::Lea_r32_m, &[RCX.into(), RCX.into()]),
    ];
    for (code, operands) in cases {
        assert_eq!(
            opcodes::append_plain(&mut Vec::new(), code, Size::Word, operands, FLOOR),
            None,
            "{code:?}"
        );
    }
}

fn assemble(write: impl FnOnce(&mut Assembler<Encoder>, Label)) -> Vec<u8> {
    let mut asm = Assembler::new(FLOOR);
    let label = asm.label();
    write(&mut asm, label);
    asm.lay_out().finish().bytes
}

fn fill(asm: &mut Assembler<Encoder>, bytes: usize) {
    for _ in 0..bytes {
        asm.items.instruction(Code::Push_r64, Size::Wide, &[RAX.into()]);
    }
}

#[test]
fn a_jump_is_short_if_it_reaches() {
    let forward = |distance| {
        assemble(|asm, label| {
            asm.jump_if(Cond::Equal, label);
            fill(asm, distance);
            asm.bind(label);
        })
    };
    assert!(forward(127).starts_with(&[0x74, 127]));
    assert!(forward(128).starts_with(&[0x0f, 0x84, 128, 0, 0, 0]));
    let backward = |distance| {
        assemble(|asm, label| {
            asm.bind(label);
            fill(asm, distance);
            asm.jump(label);
        })
    };
    assert!(backward(126).ends_with(&[0xeb, 0x80]));
    assert!(backward(127).ends_with(&[0xe9, 0x7c, 0xff, 0xff, 0xff]));
}

#[test]
fn a_jump_grows_when_one_that_it_passes_does() {
    let bytes = assemble(|asm, near| {
        let far = asm.label();
        asm.jump(near);
        asm.jump(far);
        fill(asm, 125);
        asm.bind(near);
        fill(asm, 3);
        asm.bind(far);
    });
    assert!(bytes.starts_with(&[0xe9, 130, 0, 0, 0, 0xe9, 128, 0, 0, 0]));
}

#[test]
#[should_panic(expected = "every label is bound")]
fn a_jump_to_nowhere_is_refused() {
    assemble(|asm, label| {
        asm.here();
        asm.jump(label);
    });
}
