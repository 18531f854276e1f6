//! Encoding the plain instructions from the library's opcodes, which `build.rs` has written down.
//!
//! The library's encoder builds its tables at first use, which would cost the smallest programs 3% of their time. So
//! it encodes only what is not plain, and nothing of the baseline compiler or the stubs is such. It is also asked
//! about any operands that do not suit, so that it can refuse them. A debug build compares every instruction with it.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, Encoder};

use super::operands::{Base, Mem, Operand, RCX, RSP, Size, instruction};

/// The length of a call of a stub.
pub const CALL_SIZE: usize = branch_length(Code::Call_rel32_64) as usize;
/// How much capacity appending an instruction needs.
pub const ROOM: usize = 24;

// The bits of the REX prefix.
const REX: u8 = 0x40;
const REX_W: u8 = REX | 8;
const REX_R: u8 = REX | 4;
const REX_X: u8 = REX | 2;
const REX_B: u8 = REX | 1;
const ESCAPE: u8 = 0x0f;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    Byte,
    Half,
    Word,
    Wide,
    Xmm,
}

/// Where an operand goes, and what it may be.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Absent,
    /// The `reg` field of the ModRM byte.
    Reg(Class),
    /// Its other fields.
    RegOrMemory(Class),
    Memory,
    /// The low bits of the opcode.
    InOpcode(Class),
    /// Nowhere, but it must be `cl`.
    Cl,
    /// The end, with so many bytes.
    Immediate(u8),
    /// The same for a branch.
    Distance(u8),
}

/// An instruction with a legacy encoding: `[prefix] [REX] [0F] byte [ModRM [SIB] [displacement]] [immediate]`.
pub struct Opcode {
    /// Zero if there is none.
    prefix: u8,
    is_wide: bool,
    is_escaped: bool,
    byte: u8,
    /// What is in the `reg` field, if no operand is.
    extension: u8,
    pub roles: [Role; 3],
}

/// By the number of the code.
pub static OPCODES: &[Option<Opcode>] = include!(concat!(env!("OUT_DIR"), "/opcodes.rs"));

/// Some bytes, lowest first, and their number.
type Part = (u64, u8);
const NOTHING: Part = (0, 0);

/// Writes each part whole, over the excess of the one before, which needs no branch.
#[inline(always)]
fn append_parts<const N: usize>(bytes: &mut Vec<u8>, parts: [Part; N]) {
    let start = bytes.len();
    bytes.extend_from_slice(&[0; ROOM]);
    let room = bytes.last_chunk_mut::<ROOM>().expect("it has just been added");
    let mut length = 0;
    for (bits, count) in parts {
        room[length..][..8].copy_from_slice(&bits.to_le_bytes());
        // No instruction has 16 bytes. Saying so spares the bounds checks.
        length = (length + usize::from(count)) % 16;
    }
    bytes.truncate(start + length);
}

/// The ModRM byte without its `reg` field, the SIB byte and the displacement, and the bits of REX that they need
/// (Intel's manual, volume 2, section 2.2.1).
#[inline(always)]
fn address(Mem { base, index, offset }: Mem) -> Option<(Part, u8)> {
    // Two numbers are taken. As `rm`, 4 calls for a SIB byte, and as its index it means none.
    // As a base with no displacement, 5 means the instruction pointer.
    const SIB: u8 = 4;
    const RELATIVE: u8 = 5;
    let displacement = u64::from(offset as u32);
    let base = match (base, index) {
        (Base::Register(base), _) if !base.is_xmm() => base.0,
        (Base::Pool, None) => return Some(((RELATIVE.into(), 5), 0)),
        _ => return None,
    };
    let (mode, count) = match offset {
        0 if base % 8 != RELATIVE => (0, 0),
        -128..=127 => (0x40, 1),
        _ => (0x80, 4),
    };
    let rex = if base >= 8 { REX_B } else { 0 };
    let (index, shift) = match index {
        Some((index, _)) if index == RSP || index.is_xmm() => return None,
        Some((index, shift)) => (index.0, shift),
        None if base % 8 == SIB => (SIB, 0),
        None => return Some(((u64::from(mode | (base % 8)) | displacement << 8, 1 + count), rex)),
    };
    let sib = shift << 6 | (index % 8) << 3 | (base % 8);
    let bits = u64::from(mode | SIB) | u64::from(sib) << 8 | displacement << 16;
    Some(((bits, 2 + count), rex | if index >= 8 { REX_X } else { 0 }))
}

/// A register's three bits, and the bits of REX that it needs, where `fourth` stands for its fourth bit.
#[inline(always)]
fn number(operand: Operand, size: Size, class: Class, fourth: u8) -> Option<(u8, u8)> {
    let (register, size) = match operand {
        Operand::Register(register) => (register, size),
        Operand::Part(register, size) => (register, size),
        _ => return None,
    };
    let found = match size {
        Size::Vector => return None,
        _ if register.is_xmm() => Class::Xmm,
        Size::Byte => Class::Byte,
        Size::Half => Class::Half,
        Size::Word => Class::Word,
        Size::Wide => Class::Wide,
    };
    if found != class {
        return None;
    }
    let rex = match register.0 % 16 {
        8.. => fourth,
        // Without REX these would be the second bytes of the first four.
        4.. if class == Class::Byte => REX,
        _ => 0,
    };
    Some((register.0 % 8, rex))
}

/// Appends the instruction if it is plain and the operands suit it.
#[inline(always)]
pub fn append_plain(
    bytes: &mut Vec<u8>,
    code: Code,
    size: Size,
    operands: &[Operand],
    floor: Slot,
) -> Option<()> {
    let opcode = OPCODES[code as usize].as_ref()?;
    if operands.len() > opcode.roles.len()
        || opcode.roles.get(operands.len()).is_some_and(|&role| role != Role::Absent)
    {
        return None;
    }
    let (mut byte, mut reg) = (opcode.byte, opcode.extension);
    let (mut modrm, mut immediate) = (NOTHING, NOTHING);
    let mut rex = if opcode.is_wide { REX_W } else { 0 };
    for (&role, &operand) in opcode.roles.iter().zip(operands) {
        rex |= match (role, operand) {
            (Role::RegOrMemory(_) | Role::Memory, Operand::Memory(mem)) => {
                let (part, rex) = address(mem.resolved(floor))?;
                modrm = part;
                rex
            }
            (Role::RegOrMemory(class), _) => {
                let (bits, rex) = number(operand, size, class, REX_B)?;
                modrm = ((0xc0 | bits).into(), 1);
                rex
            }
            (Role::Reg(class), _) => {
                let (bits, rex) = number(operand, size, class, REX_R)?;
                reg = bits;
                rex
            }
            (Role::InOpcode(class), _) => {
                let (bits, rex) = number(operand, size, class, REX_B)?;
                byte |= bits;
                rex
            }
            (Role::Cl, Operand::Part(RCX, Size::Byte)) => 0,
            (Role::Immediate(count), Operand::Immediate(value))
                if matches!(value >> (8 * count - 1), 0 | -1) =>
            {
                immediate = (value as u64, count);
                0
            }
            _ => return None,
        };
    }
    let optional = |byte: u8| (byte.into(), u8::from(byte != 0));
    let escape = (ESCAPE.into(), opcode.is_escaped.into());
    let modrm = (modrm.0 | u64::from(reg) << 3, modrm.1);
    append_parts(bytes, [optional(opcode.prefix), optional(rex), escape, (byte.into(), 1), modrm, immediate]);
    Some(())
}

#[inline(never)]
pub fn append_by_library(bytes: &mut Vec<u8>, code: Code, size: Size, operands: &[Operand], floor: Slot) {
    let mut library = Encoder::new(64);
    library.set_buffer(std::mem::take(bytes));
    if let Err(error) = library.encode(&instruction(code, size, operands, floor), 0) {
        panic!("{code:?} {size:?} {operands:?}: {error}");
    }
    *bytes = library.take_buffer();
}

/// `floor` is the slot that `rsp` points to. The distance to an address in the pool is left to be filled in.
#[inline(never)]
pub fn append(bytes: &mut Vec<u8>, code: Code, size: Size, operands: &[Operand], floor: Slot) {
    let start = bytes.len();
    if append_plain(bytes, code, size, operands, floor).is_none() {
        append_by_library(bytes, code, size, operands, floor);
    } else if cfg!(debug_assertions)
        && !matches!(operands.last(), Some(Operand::Memory(Mem { base: Base::Pool, .. })))
    {
        let mut expected = Vec::new();
        append_by_library(&mut expected, code, size, operands, floor);
        assert_eq!(bytes[start..], expected, "{code:?} {size:?} {operands:?}");
    }
}

/// The opcode of a branch, and the number of bytes in its distance.
const fn branch(code: Code) -> (&'static Opcode, u8) {
    match &OPCODES[code as usize] {
        Some(opcode @ Opcode { prefix: 0, roles: [Role::Distance(count), ..], .. }) => (opcode, *count),
        _ => panic!("it is no plain branch"),
    }
}

pub const fn branch_length(code: Code) -> u8 {
    let (opcode, count) = branch(code);
    opcode.is_escaped as u8 + 1 + count
}

/// `distance` counts from the end of the branch, and must fit in it.
#[inline]
pub fn append_branch(bytes: &mut Vec<u8>, code: Code, distance: i32) {
    let (opcode, count) = branch(code);
    append_parts(
        bytes,
        [(ESCAPE.into(), opcode.is_escaped.into()), (opcode.byte.into(), 1), (distance as u64, count)],
    );
}

/// A call of `target`, to be put at `at`.
pub fn call_instruction(at: Address, target: Address) -> Vec<u8> {
    let mut bytes = Vec::new();
    append_branch(&mut bytes, Code::Call_rel32_64, target.0.wrapping_sub(at.0 + CALL_SIZE) as i32);
    bytes
}
