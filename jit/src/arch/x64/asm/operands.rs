//! Registers, addresses and conditions, and their form for the encoder.

use bromo_runtime::Width;
use bromo_runtime::stack::Slot;
use iced_x86::{Code, Instruction, OpKind, Register as Named};

/// The general registers, and then those for floating point and vectors.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Register(pub u8);

/// Scratch within a node, as [`SCRATCH_XMM`] is.
pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const ZERO: Register = Register(14);
pub const THREAD: Register = Register(15);
pub const XMM0: Register = Register(16);
pub const XMM1: Register = Register(17);
pub const SCRATCH_XMM: Register = Register(31);

/// The bytes below its return address in which the stub that calls the runtime keeps the registers.
pub const SAVE_AREA: usize = 32 * Slot::SIZE as usize;

/// A set of registers, with a bit for each.
pub type Mask = u32;
pub const GENERAL: Mask = 0x3fee;
pub const FLOATING: Mask = 0x7fff_0000;

impl Register {
    pub fn among(mut mask: Mask) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let first = (mask != 0).then(|| Register(mask.trailing_zeros() as u8))?;
            mask &= mask - 1;
            Some(first)
        })
    }

    pub fn allocatable() -> impl Iterator<Item = Register> {
        Register::among(GENERAL | FLOATING)
    }

    pub fn bit(self) -> Mask {
        1 << self.0
    }

    fn number(self) -> u8 {
        self.0 % 16
    }

    pub fn is_xmm(self) -> bool {
        self.0 >= 16
    }

    /// Its place in the save area, counted from the return address.
    pub fn saved_at(self) -> i32 {
        -Slot::SIZE * (i32::from(self.0) + 1)
    }

    /// For an operand whose size is not the instruction's.
    pub fn part(self, size: Size) -> Operand {
        Operand::Part(self, size)
    }

    fn named(self, size: Size) -> Named {
        let first = match (self.is_xmm(), size) {
            (true, Size::Vector) => Named::YMM0,
            (true, _) => Named::XMM0,
            // The high bytes of the first four come between.
            (_, Size::Byte) if self.0 >= 4 => Named::AH,
            (_, Size::Byte) => Named::AL,
            (_, Size::Half) => Named::AX,
            (_, Size::Word) => Named::EAX,
            _ => Named::RAX,
        };
        first + u32::from(self.number())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Size {
    Byte,
    Half,
    Word,
    Wide,
    Vector,
}

impl Size {
    /// Of a register that holds such a value.
    pub fn holding(width: Width) -> Size {
        if width == Width::Wide { Size::Wide } else { Size::Word }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Base {
    Register(Register),
    /// The frame pointer, whose distance from `rsp` is known last.
    Frame,
    /// The constants and tables behind the code. No immediate may follow in the instruction.
    Pool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Mem {
    pub base: Base,
    /// With the logarithm of its factor.
    pub index: Option<(Register, u8)>,
    pub offset: i32,
}

impl Mem {
    pub fn at(base: Register, offset: i32) -> Mem {
        Mem { base: Base::Register(base), index: None, offset }
    }

    pub fn indexed(base: Register, index: Register, shift: u8, offset: i32) -> Mem {
        Mem { index: Some((index, shift)), ..Mem::at(base, offset) }
    }

    pub fn field(object: Register, offset: i32) -> Mem {
        Mem::indexed(ZERO, object, 3, offset)
    }

    /// An address below 2 GB.
    pub fn absolute(address: i32) -> Mem {
        Mem::at(ZERO, address)
    }

    pub fn thread(offset: usize) -> Mem {
        Mem::at(THREAD, offset as i32)
    }

    pub fn slot(slot: Slot) -> Mem {
        Mem { base: Base::Frame, index: None, offset: slot.0 }
    }

    /// The same address, counted from `rsp` if it is in the frame. `floor` is the slot that `rsp` points to.
    #[inline(always)]
    pub fn resolved(self, floor: Slot) -> Mem {
        match self.base {
            Base::Frame => Mem { base: Base::Register(RSP), offset: self.offset - floor.0, ..self },
            _ => self,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Register(Register),
    Part(Register, Size),
    Memory(Mem),
    Immediate(i64),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<Mem> for Operand {
    fn from(mem: Mem) -> Operand {
        Operand::Memory(mem)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Operand {
        Operand::Immediate(value.into())
    }
}

impl Operand {
    /// The low part of a register, or the same address.
    pub fn part(self, size: Size) -> Operand {
        if let Operand::Register(register) = self { register.part(size) } else { self }
    }
}

/// `floor` is the slot that `rsp` points to.
pub fn instruction(code: Code, size: Size, operands: &[Operand], floor: Slot) -> Instruction {
    // These constructors know which kind of immediate the instruction has.
    let made = match *operands {
        [Operand::Immediate(value)] => Instruction::with1(code, value as i32),
        [_, Operand::Immediate(value)] => Instruction::with2(code, Named::None, value),
        [_, _, Operand::Immediate(value)] => Instruction::with3(code, Named::None, Named::None, value as i32),
        [_, _, _, Operand::Immediate(value)] => {
            Instruction::with4(code, Named::None, Named::None, Named::None, value as i32)
        }
        _ => Ok(Instruction::default()),
    };
    let mut made = made.unwrap_or_else(|error| panic!("{size:?} {operands:?}: {error}"));
    made.set_code(code);
    for (place, &operand) in (0..).zip(operands) {
        match operand {
            Operand::Register(register) => made.set_op_register(place, register.named(size)),
            Operand::Part(register, size) => made.set_op_register(place, register.named(size)),
            Operand::Immediate(_) => {}
            Operand::Memory(Mem { base, index, offset }) => {
                let (base, offset) = match base {
                    Base::Register(base) => (base.named(Size::Wide), offset),
                    Base::Frame => (Named::RSP, offset - floor.0),
                    Base::Pool => (Named::RIP, 0),
                };
                made.set_op_kind(place, OpKind::Memory);
                made.set_memory_base(base);
                made.set_memory_displacement64(i64::from(offset) as u64);
                // The encoder widens a displacement that does not fit.
                made.set_memory_displ_size((offset != 0).into());
                if let Some((index, shift)) = index {
                    made.set_memory_index(index.named(Size::Wide));
                    made.set_memory_index_scale(1 << shift);
                }
            }
        }
    }
    made
}

macro_rules! conditions {
    ($($name:ident = $number:literal $jump:ident $set:ident $move:ident $move_wide:ident / $inverse:ident,)*) => {
        /// Numbered as the processor does.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Cond {
            $($name = $number,)*
        }

        impl std::ops::Not for Cond {
            type Output = Cond;

            fn not(self) -> Cond {
                match self {
                    $(Cond::$name => Cond::$inverse,)*
                }
            }
        }

        impl Cond {
            pub fn short_jump(self) -> Code {
                match self {
                    $(Cond::$name => Code::$jump,)*
                }
            }

            pub fn set(self) -> Code {
                match self {
                    $(Cond::$name => Code::$set,)*
                }
            }

            pub fn choose(self, size: Size) -> Code {
                match self {
                    $(Cond::$name => if size == Size::Wide { Code::$move_wide } else { Code::$move },)*
                }
            }
        }
    };
}

conditions! {
    Overflow = 0 Jo_rel8_64 Seto_rm8 Cmovo_r32_rm32 Cmovo_r64_rm64 / NoOverflow,
    NoOverflow = 1 Jno_rel8_64 Setno_rm8 Cmovno_r32_rm32 Cmovno_r64_rm64 / Overflow,
    Below = 2 Jb_rel8_64 Setb_rm8 Cmovb_r32_rm32 Cmovb_r64_rm64 / AboveOrEqual,
    AboveOrEqual = 3 Jae_rel8_64 Setae_rm8 Cmovae_r32_rm32 Cmovae_r64_rm64 / Below,
    Equal = 4 Je_rel8_64 Sete_rm8 Cmove_r32_rm32 Cmove_r64_rm64 / NotEqual,
    NotEqual = 5 Jne_rel8_64 Setne_rm8 Cmovne_r32_rm32 Cmovne_r64_rm64 / Equal,
    BelowOrEqual = 6 Jbe_rel8_64 Setbe_rm8 Cmovbe_r32_rm32 Cmovbe_r64_rm64 / Above,
    Above = 7 Ja_rel8_64 Seta_rm8 Cmova_r32_rm32 Cmova_r64_rm64 / BelowOrEqual,
    Parity = 10 Jp_rel8_64 Setp_rm8 Cmovp_r32_rm32 Cmovp_r64_rm64 / NoParity,
    NoParity = 11 Jnp_rel8_64 Setnp_rm8 Cmovnp_r32_rm32 Cmovnp_r64_rm64 / Parity,
    Less = 12 Jl_rel8_64 Setl_rm8 Cmovl_r32_rm32 Cmovl_r64_rm64 / GreaterOrEqual,
    GreaterOrEqual = 13 Jge_rel8_64 Setge_rm8 Cmovge_r32_rm32 Cmovge_r64_rm64 / Less,
    LessOrEqual = 14 Jle_rel8_64 Setle_rm8 Cmovle_r32_rm32 Cmovle_r64_rm64 / Greater,
    Greater = 15 Jg_rel8_64 Setg_rm8 Cmovg_r32_rm32 Cmovg_r64_rm64 / LessOrEqual,
}
