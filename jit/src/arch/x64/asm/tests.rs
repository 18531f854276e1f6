//! The templates against the library, and the lengths of jumps.

use bromo_runtime::stack::Slot;
use iced_x86::Code;

use super::encoder::Encoder;
use super::listing::{Assembler, Label, Sink};
use super::operands::{Cond, Mem, Operand, RAX, RCX, RSP, Register, SCRATCH_XMM, Size, XMM0, instruction};
use super::templates::Templates;

const FLOOR: Slot = Slot(-64);
const EDGES: [i32; 9] = [0, 1, -1, 127, 128, -128, -129, i32::MAX, i32::MIN];

/// Encodes twice, so that the second time is from a template if there is one.
fn check(templates: &mut Templates, code: Code, size: Size, operands: &[Operand]) {
    let mut library = iced_x86::Encoder::new(64);
    library.encode(&instruction(code, size, operands, FLOOR), 0).unwrap();
    let mut bytes = Vec::new();
    for _ in 0..2 {
        templates.encode(&mut bytes, code, size, operands, FLOOR);
    }
    assert_eq!(bytes, library.take_buffer().repeat(2), "{code:?} {operands:?}");
}

#[test]
fn a_template_gives_what_the_library_does_for_every_address() {
    let mut templates = Templates::new();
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
    // These are more forms than are kept.
    assert!(addresses.len() > 8000);
    for (number, &address) in addresses.iter().enumerate() {
        let (address, immediate) = (address.into(), EDGES[number % EDGES.len()].into());
        let register = Register((number % 16) as u8).into();
        check(&mut templates, Code::Mov_rm8_r8, Size::Byte, &[address, register]);
        check(&mut templates, Code::Cmp_rm64_imm32, Size::Wide, &[address, immediate]);
        // This one has a register behind the displacement.
        let blend = [XMM0.into(), XMM0.into(), address, SCRATCH_XMM.into()];
        check(&mut templates, Code::VEX_Vblendvps_ymm_ymm_ymmm256_ymm, Size::Vector, &blend);
    }
}

#[test]
#[should_panic(expected = "Immediate(128)")]
fn a_known_form_still_refuses_an_immediate_that_does_not_fit() {
    let mut templates = Templates::new();
    for immediate in [127, 128] {
        templates.encode(
            &mut Vec::new(),
            Code::Add_rm32_imm8,
            Size::Word,
            &[RCX.into(), immediate.into()],
            FLOOR,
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
