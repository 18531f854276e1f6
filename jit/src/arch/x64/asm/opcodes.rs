//! Encoding the plain instructions from the library's opcodes, which `build.rs` has written down.
//!
//! The library's encoder builds its tables at first use, which would cost the smallest programs 3% of their time. So
//! it encodes only what is not plain, and nothing of the baseline compiler or the stubs is such. It is also asked
//! about any operands that do not suit, so that it can refuse them. A debug build compares every instruction with it.

use bromo_runtime::memory::Address;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, Encoder};

use super::operands::{Base, Mem, Operand, RCX, RSP, Register, Size, instruction};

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

/// The ModRM byte without its `reg` field, the SIB byte and the displacement. It adds the bits of REX that they need
/// (Intel's manual, volume 2, section 2.2.1).
#[inline(always)]
fn address(Mem { base, index, offset }: Mem, rex: &mut u8) -> Option<Part> {
    // Two numbers are taken. As `rm`, 4 calls for a SIB byte, and as its index it means none.
    // As a base with no displacement, 5 means the instruction pointer.
    const SIB: u8 = 4;
    const RELATIVE: u8 = 5;
    let displacement = u64::from(offset as u32);
    let base = match (base, index) {
        (Base::Register(base), _) if !base.is_xmm() => base.0,
        (Base::Pool, None) => return Some((RELATIVE.into(), 5)),
        _ => return None,
    };
    let (mode, count) = match offset {
        0 if base % 8 != RELATIVE => (0, 0),
        -128..=127 => (0x40, 1),
        _ => (0x80, 4),
    };
    if base >= 8 {
        *rex |= REX_B;
    }
    let (index, shift) = match index {
        Some((index, _)) if index == RSP || index.is_xmm() => return None,
        Some((index, shift)) => (index.0, shift),
        None if base % 8 == SIB => (SIB, 0),
        None => return Some((u64::from(mode | (base % 8)) | displacement << 8, 1 + count)),
    };
    if index >= 8 {
        *rex |= REX_X;
    }
    let sib = shift << 6 | (index % 8) << 3 | (base % 8);
    let bits = u64::from(mode | SIB) | u64::from(sib) << 8 | displacement << 16;
    Some((bits, 2 + count))
}

/// The parts of an instruction that depend on its operands.
struct Fields {
    rex: u8,
    byte: u8,
    reg: u8,
    modrm: Part,
    immediate: Part,
}

impl Fields {
    /// `None` if the operand does not suit the role.
    #[inline(always)]
    fn place(&mut self, role: Role, operand: Option<&Operand>, size: Size, floor: Slot) -> Option<()> {
        match (operand, role) {
            (None, Role::Absent) | (Some(Operand::Part(RCX, Size::Byte)), Role::Cl) => {}
            (Some(Operand::Memory(mem)), Role::RegOrMemory(_) | Role::Memory) => {
                self.modrm = address(mem.resolved(floor), &mut self.rex)?;
            }
            (Some(&Operand::Immediate(value)), Role::Immediate(count))
                if matches!(value >> (8 * count - 1), 0 | -1) =>
            {
                self.immediate = (value as u64, count);
            }
            (Some(&Operand::Register(register)), _) => self.place_register(role, register, size)?,
            (Some(&Operand::Part(register, size)), _) => self.place_register(role, register, size)?,
            _ => return None,
        }
        Some(())
    }

    #[inline(always)]
    fn place_register(&mut self, role: Role, register: Register, size: Size) -> Option<()> {
        let class = match size {
            Size::Vector => return None,
            _ if register.is_xmm() => Class::Xmm,
            Size::Byte => Class::Byte,
            Size::Half => Class::Half,
            Size::Word => Class::Word,
            Size::Wide => Class::Wide,
        };
        let low = register.0 % 8;
        let fourth_bit = if role == Role::Reg(class) {
            self.reg = low;
            REX_R
        } else if role == Role::RegOrMemory(class) {
            self.modrm = ((0xc0 | low).into(), 1);
            REX_B
        } else if role == Role::InOpcode(class) {
            self.byte |= low;
            REX_B
        } else {
            return None;
        };
        if register.0 & 8 != 0 {
            self.rex |= fourth_bit;
        }
        // Without REX these would be the second bytes of the first four.
        if class == Class::Byte && low >= 4 {
            self.rex |= REX;
        }
        Some(())
    }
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
    let opcode = OPCODES[code as usize].as_ref().filter(|opcode| operands.len() <= opcode.roles.len())?;
    let rex = if opcode.is_wide { REX_W } else { 0 };
    let mut fields =
        Fields { rex, byte: opcode.byte, reg: opcode.extension, modrm: NOTHING, immediate: NOTHING };
    let [first, second, third] = opcode.roles;
    fields.place(first, operands.first(), size, floor)?;
    fields.place(second, operands.get(1), size, floor)?;
    fields.place(third, operands.get(2), size, floor)?;
    let Fields { rex, byte, reg, modrm, immediate } = fields;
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
///
/// The kinds of the operands are mostly known where this is called, and each common pair has a copy of its own.
#[inline(always)]
pub fn append(bytes: &mut Vec<u8>, code: Code, size: Size, operands: &[Operand], floor: Slot) {
    use Operand::{Immediate, Memory, Register};
    match *operands {
        [Register(a), Register(b)] => append_pair(bytes, code, size, a, b, floor),
        [Register(a), Memory(b)] => append_pair(bytes, code, size, a, b, floor),
        [Memory(a), Register(b)] => append_pair(bytes, code, size, a, b, floor),
        [Register(a), Immediate(b)] => append_pair(bytes, code, size, a, Number(b), floor),
        _ => append_any(bytes, code, size, operands, floor),
    }
}

/// An immediate of any size.
struct Number(i64);

impl From<Number> for Operand {
    fn from(Number(value): Number) -> Operand {
        Operand::Immediate(value)
    }
}

#[inline(never)]
fn append_pair(
    bytes: &mut Vec<u8>,
    code: Code,
    size: Size,
    a: impl Into<Operand>,
    b: impl Into<Operand>,
    floor: Slot,
) {
    let (a, b) = (a.into(), b.into());
    // A debug build takes the way that checks.
    if cfg!(debug_assertions) || append_plain(bytes, code, size, &[a, b], floor).is_none() {
        append_any(bytes, code, size, &[a, b], floor);
    }
}

#[inline(never)]
fn append_any(bytes: &mut Vec<u8>, code: Code, size: Size, operands: &[Operand], floor: Slot) {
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
