//! Typed operands over the assembler library, which then gets the shortest displacement that fits.

use bromo_runtime::Width;
use bromo_runtime::memory::Address;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, DynasmLabelApi, VecAssembler};

use crate::code::blob::{Assembly, CodeOffset};

pub use dynasmrt::DynamicLabel as Label;

macro_rules! x64 {
    ($asm:expr $(; $($line:tt)*)?) => {{
        #[allow(unused_imports)]
        use dynasmrt::{DynasmApi as _, DynasmLabelApi as _};
        let ops = &mut $asm.ops;
        dynasmrt::dynasm!(ops; .arch x64 $(; $($line)*)?)
    }};
}
pub(crate) use x64;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Gpr(pub u8);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RSI: Gpr = Gpr(6);
pub const THREAD: Gpr = Gpr(15);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Xmm(pub u8);

// The assembler takes a register as anything that gives its number.
impl From<Gpr> for u8 {
    fn from(register: Gpr) -> u8 {
        register.0
    }
}

impl From<Xmm> for u8 {
    fn from(register: Xmm) -> u8 {
        register.0
    }
}

/// The size of an integer or floating-point operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    S32,
    S64,
}

#[derive(Clone, Copy)]
pub enum Mem {
    Base(Gpr, i32),
    /// An offset in the object that a register refers to.
    Field(Gpr, i32),
    /// Element `rax` of the array at the address `rcx`, with the logarithm of its size.
    Element(u8),
}

impl Mem {
    pub fn thread(offset: usize) -> Mem {
        Mem::Base(THREAD, offset as i32)
    }

    pub fn field(object: Gpr, offset: usize) -> Mem {
        Mem::Field(object, offset as i32)
    }

    pub fn at(base: Gpr, offset: usize) -> Mem {
        Mem::Base(base, offset as i32)
    }
}

/// An instruction with one memory operand, given as the tokens before and after it.
macro_rules! with_mem {
    ($asm:expr, $mem:expr, [$($before:tt)*], [$($after:tt)*]) => {{
        const DATA: i8 = ELEMENTS_OFFSET as i8;
        match $mem {
            Mem::Base(base, offset) => match i8::try_from(offset) {
                Ok(short) => x64!($asm; $($before)* [BYTE Rq(base) + short] $($after)*),
                Err(_) => x64!($asm; $($before)* [Rq(base) + offset] $($after)*),
            },
            Mem::Field(object, offset) => match i8::try_from(offset) {
                Ok(short) => x64!($asm; $($before)* [BYTE r14 + Rq(object) * 8 + short] $($after)*),
                Err(_) => x64!($asm; $($before)* [r14 + Rq(object) * 8 + offset] $($after)*),
            },
            Mem::Element(0) => x64!($asm; $($before)* [BYTE rcx + rax + DATA] $($after)*),
            Mem::Element(1) => x64!($asm; $($before)* [BYTE rcx + rax * 2 + DATA] $($after)*),
            Mem::Element(2) => x64!($asm; $($before)* [BYTE rcx + rax * 4 + DATA] $($after)*),
            Mem::Element(_) => x64!($asm; $($before)* [BYTE rcx + rax * 8 + DATA] $($after)*),
        }
    }};
}

/// An instruction on two registers of either size.
macro_rules! sized {
    ($asm:expr, $size:expr, $op:ident, $to:expr, $from:expr) => {
        match $size {
            Size::S32 => x64!($asm; $op Rd($to), Rd($from)),
            Size::S64 => x64!($asm; $op Rq($to), Rq($from)),
        }
    };
}
pub(crate) use sized;

macro_rules! conditions {
    ($($name:ident $jump:ident $set:ident / $inverse:ident $inverse_jump:ident $inverse_set:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Cond {
            $($name, $inverse,)*
        }

        impl std::ops::Not for Cond {
            type Output = Cond;

            fn not(self) -> Cond {
                match self {
                    $(Cond::$name => Cond::$inverse, Cond::$inverse => Cond::$name,)*
                }
            }
        }

        impl Asm {
            pub fn jump_if(&mut self, cond: Cond, label: Label) {
                match cond {
                    $(Cond::$name => x64!(self; $jump =>label), Cond::$inverse => x64!(self; $inverse_jump =>label),)*
                }
            }

            /// The label must be within 127 bytes.
            pub fn jump_near_if(&mut self, cond: Cond, label: Label) {
                match cond {
                    $(
                        Cond::$name => x64!(self; $jump BYTE =>label),
                        Cond::$inverse => x64!(self; $inverse_jump BYTE =>label),
                    )*
                }
            }

            /// `to` = 1 if the condition holds, and otherwise 0. It changes `rax`.
            pub fn set_if(&mut self, cond: Cond, to: Gpr) {
                match cond {
                    $(Cond::$name => x64!(self; $set al), Cond::$inverse => x64!(self; $inverse_set al),)*
                }
                x64!(self; movzx Rd(to), al);
            }
        }
    };
}

conditions! {
    Equal je sete / NotEqual jne setne,
    Less jl setl / GreaterOrEqual jge setge,
    Greater jg setg / LessOrEqual jle setle,
    Below jb setb / AboveOrEqual jae setae,
    Above ja seta / BelowOrEqual jbe setbe,
    Overflow jo seto / NoOverflow jno setno,
    Parity jp setp / NoParity jnp setnp,
}

macro_rules! operations {
    ($($name:ident $op:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Alu {
            $($name,)*
        }

        impl Asm {
            pub fn alu(&mut self, op: Alu, size: Size, to: Gpr, from: Gpr) {
                match op {
                    $(Alu::$name => sized!(self, size, $op, to, from),)*
                }
            }

            pub fn alu_imm(&mut self, op: Alu, size: Size, to: Gpr, value: i32) {
                match (op, size, i8::try_from(value)) {
                    $(
                        (Alu::$name, Size::S32, Ok(_)) => x64!(self; $op Rd(to), BYTE value as _),
                        (Alu::$name, Size::S32, _) => x64!(self; $op Rd(to), DWORD value),
                        (Alu::$name, Size::S64, Ok(_)) => x64!(self; $op Rq(to), BYTE value as _),
                        (Alu::$name, Size::S64, _) => x64!(self; $op Rq(to), DWORD value),
                    )*
                }
            }
        }
    };
}

operations! {
    Add add,
    Sub sub,
    And and,
    Or or,
    Xor xor,
    Cmp cmp,
}

pub struct Asm {
    pub ops: VecAssembler<X64Relocation>,
    stubs: Vec<(CodeOffset, Address)>,
}

impl Asm {
    pub fn new() -> Asm {
        Asm { ops: VecAssembler::new_with_capacity(0, 1024, 0, 0, 0, 64, 64), stubs: Vec::new() }
    }

    pub fn finish(self) -> Assembly {
        Assembly { bytes: self.ops.finalize().expect("every label is bound"), stubs: self.stubs }
    }

    pub fn offset(&self) -> CodeOffset {
        CodeOffset(self.ops.offset().0 as u32)
    }

    pub fn label(&mut self) -> Label {
        self.ops.new_dynamic_label()
    }

    pub fn bind(&mut self, label: Label) {
        self.ops.dynamic_label(label);
    }

    pub fn jump(&mut self, label: Label) {
        x64!(self; jmp =>label);
    }

    pub fn call(&mut self, stub: Address) {
        self.relative(0xe8, stub);
    }

    pub fn jump_to(&mut self, stub: Address) {
        self.relative(0xe9, stub);
    }

    fn relative(&mut self, opcode: u8, target: Address) {
        self.ops.push(opcode);
        self.ops.push_i32(0);
        self.stubs.push((self.offset(), target));
    }

    /// Leaves the flags alone.
    pub fn constant(&mut self, to: Gpr, bits: u64) {
        match (u32::try_from(bits), i32::try_from(bits as i64)) {
            (Ok(low), _) => x64!(self; mov Rd(to), low as i32),
            (_, Ok(negative)) => x64!(self; mov Rq(to), negative),
            _ => x64!(self; mov Rq(to), QWORD bits as i64),
        }
    }

    pub fn mov(&mut self, size: Size, to: Gpr, from: Gpr) {
        sized!(self, size, mov, to, from);
    }

    pub fn test(&mut self, size: Size, register: Gpr) {
        sized!(self, size, test, register, register);
    }

    pub fn lea(&mut self, to: Gpr, mem: Mem) {
        with_mem!(self, mem, [lea Rq(to),], []);
    }

    pub fn load(&mut self, width: Width, to: Gpr, mem: Mem) {
        match width {
            Width::Byte => with_mem!(self, mem, [movsx Rd(to), BYTE], []),
            Width::Char => with_mem!(self, mem, [movzx Rd(to), WORD], []),
            Width::Short => with_mem!(self, mem, [movsx Rd(to), WORD], []),
            Width::Word | Width::Reference => with_mem!(self, mem, [mov Rd(to),], []),
            Width::Wide => with_mem!(self, mem, [mov Rq(to),], []),
        }
    }

    pub fn store(&mut self, width: Width, mem: Mem, from: Gpr) {
        match width {
            Width::Byte => with_mem!(self, mem, [mov], [, Rb(from)]),
            Width::Char | Width::Short => with_mem!(self, mem, [mov], [, Rw(from)]),
            Width::Word | Width::Reference => with_mem!(self, mem, [mov], [, Rd(from)]),
            Width::Wide => with_mem!(self, mem, [mov], [, Rq(from)]),
        }
    }

    /// Writes any 64 bits, changing no register and no flag.
    pub fn store_constant(&mut self, mem: Mem, bits: u64) {
        match (i32::try_from(bits as i64), mem) {
            (Ok(value), _) => with_mem!(self, mem, [mov QWORD], [, value]),
            // Two halves would keep the processor from forwarding the store to the next load.
            (_, Mem::Base(RSP, offset)) => {
                x64!(self; push rax; mov rax, QWORD bits as i64; mov [rsp + offset + 8], rax; pop rax)
            }
            _ => unreachable!("large constants are only written to slots"),
        }
    }

    pub fn load_xmm(&mut self, to: Xmm, mem: Mem) {
        with_mem!(self, mem, [movsd Rx(to), QWORD], []);
    }

    pub fn store_xmm(&mut self, mem: Mem, from: Xmm) {
        with_mem!(self, mem, [movsd QWORD], [, Rx(from)]);
    }

    pub fn compare_mem(&mut self, size: Size, left: Gpr, right: Mem) {
        match size {
            Size::S32 => with_mem!(self, right, [cmp Rd(left),], []),
            Size::S64 => with_mem!(self, right, [cmp Rq(left),], []),
        }
    }

    pub fn compare_word(&mut self, left: Mem, right: u32) {
        with_mem!(self, left, [cmp DWORD], [, right as i32]);
    }

    /// Orders earlier stores before later loads.
    pub fn fence(&mut self) {
        x64!(self; lock add DWORD [rsp - 64], 0);
    }
}
