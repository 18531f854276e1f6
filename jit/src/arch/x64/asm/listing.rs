//! The assembler, which writes instructions to a [`Sink`].
//!
//! The optimiser's sink keeps them as items, since the frame's size and the order of the blocks come last.
//! That of the baseline compiler and the stubs is the encoder itself.

use std::mem::take;

use bromo_runtime::Width;
use bromo_runtime::memory::Address;
use iced_x86::Code;
use smallvec::SmallVec;

use super::operands::{Base, Cond, Mem, Operand, RAX, Register, Size};
use crate::code::places::Mark;

/// The first ones are those of the blocks.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(pub u32);

#[derive(Clone, Debug)]
pub enum Item {
    Instruction(Code, Size, SmallVec<[Operand; 3]>),
    /// The next instruction is atomic.
    Lock,
    Bind(Label),
    Jump(Option<Cond>, Label),
    /// Jumps if the register is null. If the next instruction uses the object, its fault does that instead.
    NullCheck(Register, Label),
    Call(Address),
    JumpTo(Address),
    /// The call just made returns to the site with this index.
    Site(u32),
    /// A hot loop begins.
    Align,
    /// What samples are to know of the code that follows.
    Mark(Mark),
}

#[derive(Clone, Copy)]
pub enum Pooled {
    Word(u32),
    /// The distance from the start of the pool.
    Case(Label),
}

pub trait Sink {
    fn push(&mut self, item: Item);

    /// The same as pushing an [`Item::Instruction`].
    fn instruction(&mut self, code: Code, size: Size, operands: &[Operand]);
}

impl Sink for Vec<Item> {
    fn push(&mut self, item: Item) {
        Vec::push(self, item);
    }

    fn instruction(&mut self, code: Code, size: Size, operands: &[Operand]) {
        self.push(Item::Instruction(code, size, SmallVec::from_slice(operands)));
    }
}

#[derive(Default)]
pub struct Assembler<S> {
    pub items: S,
    /// The out-of-line code, which is put behind all else.
    pub aside: Vec<Item>,
    pub pool: Vec<Pooled>,
    pub labels: u32,
}

/// Instructions that are not encoded yet.
pub type Listing = Assembler<Vec<Item>>;

/// Adds an instruction. Of two codes, the second is for 64 bits.
macro_rules! put {
    ($out:expr, $size:expr, $narrow:ident | $wide:ident $(, $operand:expr)*) => {{
        let size = $size;
        let code = if size == $crate::arch::x64::asm::operands::Size::Wide { iced_x86::Code::$wide } else { iced_x86::Code::$narrow };
        put!($out, size, (code) $(, $operand)*)
    }};
    ($out:expr, $size:expr, $code:ident $(, $operand:expr)*) => {
        put!($out, $size, (iced_x86::Code::$code) $(, $operand)*)
    };
    ($out:expr, $size:expr, ($code:expr) $(, $operand:expr)*) => {{
        let operands = [$($crate::arch::x64::asm::operands::Operand::from($operand)),*];
        let (code, size) = ($code, $size);
        $crate::arch::x64::asm::listing::Sink::instruction(&mut $out.items, code, size, &operands)
    }};
}
pub(crate) use put;

macro_rules! operations {
    ($($name:ident $($code:ident)*,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Alu {
            $($name,)*
        }

        impl Alu {
            /// Into a register, into memory, with a byte and with a word; each for 32 bits and for 64.
            fn codes(self) -> [Code; 8] {
                match self {
                    $(Alu::$name => [$(Code::$code),*],)*
                }
            }
        }
    };
}

operations! {
    Add Add_r32_rm32 Add_r64_rm64 Add_rm32_r32 Add_rm64_r64 Add_rm32_imm8 Add_rm64_imm8 Add_rm32_imm32 Add_rm64_imm32,
    Sub Sub_r32_rm32 Sub_r64_rm64 Sub_rm32_r32 Sub_rm64_r64 Sub_rm32_imm8 Sub_rm64_imm8 Sub_rm32_imm32 Sub_rm64_imm32,
    And And_r32_rm32 And_r64_rm64 And_rm32_r32 And_rm64_r64 And_rm32_imm8 And_rm64_imm8 And_rm32_imm32 And_rm64_imm32,
    Or Or_r32_rm32 Or_r64_rm64 Or_rm32_r32 Or_rm64_r64 Or_rm32_imm8 Or_rm64_imm8 Or_rm32_imm32 Or_rm64_imm32,
    Xor Xor_r32_rm32 Xor_r64_rm64 Xor_rm32_r32 Xor_rm64_r64 Xor_rm32_imm8 Xor_rm64_imm8 Xor_rm32_imm32 Xor_rm64_imm32,
    Cmp Cmp_r32_rm32 Cmp_r64_rm64 Cmp_rm32_r32 Cmp_rm64_r64 Cmp_rm32_imm8 Cmp_rm64_imm8 Cmp_rm32_imm32 Cmp_rm64_imm32,
}

impl Listing {
    pub fn pool_at(index: usize) -> Mem {
        Mem { base: Base::Pool, index: None, offset: (index * size_of::<u32>()) as i32 }
    }
}

impl<S: Sink> Assembler<S> {
    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.items.push(Item::Bind(label));
    }

    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn jump(&mut self, label: Label) {
        self.items.push(Item::Jump(None, label));
    }

    pub fn jump_if(&mut self, cond: Cond, label: Label) {
        self.items.push(Item::Jump(Some(cond), label));
    }

    pub fn mark(&mut self, mark: Mark) {
        self.items.push(Item::Mark(mark));
    }

    /// Marks what has been written out of line since there were `start` such items.
    pub fn mark_aside(&mut self, start: usize, mark: Mark) {
        if self.aside.len() > start {
            self.aside.insert(start, Item::Mark(mark));
        }
    }

    /// Calls a stub.
    pub fn call(&mut self, stub: Address) {
        self.items.push(Item::Call(stub));
    }

    /// Writes code out of line, and gives its start.
    pub fn aside(&mut self, write: impl FnOnce(&mut Listing)) -> Label {
        let mut out = Listing {
            items: take(&mut self.aside),
            aside: Vec::new(),
            pool: take(&mut self.pool),
            labels: self.labels,
        };
        let start = out.here();
        write(&mut out);
        out.items.append(&mut out.aside);
        (self.aside, self.pool, self.labels) = (out.items, out.pool, out.labels);
        start
    }

    pub fn pooled(&mut self, bits: i64) -> Mem {
        let halves = [bits as u32, (bits >> 32) as u32];
        let is_it = |pair: &[Pooled]| matches!(*pair, [Pooled::Word(low), Pooled::Word(high)] if [low, high] == halves);
        Listing::pool_at(self.pool.windows(2).position(is_it).unwrap_or_else(|| {
            self.pool.extend(halves.map(Pooled::Word));
            self.pool.len() - 2
        }))
    }

    pub fn alu(&mut self, op: Alu, size: Size, to: impl Into<Operand>, from: impl Into<Operand>) {
        let (to, from) = (to.into(), from.into());
        let form = match (to, from) {
            (_, Operand::Immediate(-128..=127)) => 2,
            (_, Operand::Immediate(_)) => 3,
            (Operand::Memory(_), _) => 1,
            _ => 0,
        };
        put!(self, size, (op.codes()[2 * form + usize::from(size == Size::Wide)]), to, from);
    }

    pub fn test(&mut self, size: Size, register: Register) {
        put!(self, size, Test_rm32_r32 | Test_rm64_r64, register, register);
    }

    pub fn lea(&mut self, size: Size, to: Register, address: Mem) {
        put!(self, size, Lea_r32_m | Lea_r64_m, to, address);
    }

    /// Leaves the flags alone, and clears the upper half of a general register for a `Word`. It changes `rax` for
    /// what no one instruction can move.
    pub fn mov(&mut self, size: Size, to: impl Into<Operand>, from: impl Into<Operand>) {
        use Operand::{Immediate, Memory, Register as Reg};
        match (to.into(), from.into()) {
            (to, from) if to == from => {}
            (Reg(to), Reg(from)) if to.is_xmm() && from.is_xmm() => {
                let code = match size {
                    Size::Vector => Code::VEX_Vmovaps_ymm_ymmm256,
                    _ => Code::VEX_Vmovaps_xmm_xmmm128,
                };
                put!(self, size, (code), to, from);
            }
            (Reg(to), Immediate(0)) if to.is_xmm() => {
                put!(self, Size::Word, VEX_Vxorps_xmm_xmm_xmmm128, to, to, to)
            }
            (Reg(to), Immediate(bits)) if to.is_xmm() => {
                let pooled = self.pooled(bits);
                self.mov(size, to, pooled);
            }
            (Reg(to), from) if size == Size::Vector => put!(self, size, VEX_Vmovups_ymm_ymmm256, to, from),
            (to, Reg(from)) if size == Size::Vector => put!(self, size, VEX_Vmovups_ymmm256_ymm, to, from),
            (Reg(to), from) if to.is_xmm() => {
                put!(self, size, VEX_Vmovd_xmm_rm32 | VEX_Vmovq_xmm_rm64, to, from)
            }
            (to, Reg(from)) if from.is_xmm() => {
                put!(self, size, VEX_Vmovd_rm32_xmm | VEX_Vmovq_rm64_xmm, to, from)
            }
            (Reg(to), Immediate(bits)) if size == Size::Word || u32::try_from(bits).is_ok() => {
                put!(self, Size::Word, Mov_r32_imm32, to, bits as i32)
            }
            (to, Immediate(bits)) if size == Size::Word || i32::try_from(bits).is_ok() => {
                put!(self, size, Mov_rm32_imm32 | Mov_rm64_imm32, to, bits as i32)
            }
            (Reg(to), from @ Immediate(_)) => put!(self, size, Mov_r64_imm64, to, from),
            (Reg(to), from) => put!(self, size, Mov_r32_rm32 | Mov_r64_rm64, to, from),
            (to, Reg(from)) => put!(self, size, Mov_rm32_r32 | Mov_rm64_r64, to, from),
            (Memory(to), Memory(from)) if size == Size::Vector => {
                let part = |mem: Mem, by| Mem { offset: mem.offset + by, ..mem };
                for by in [0, 8, 16, 24] {
                    self.mov(Size::Wide, part(to, by), part(from, by));
                }
            }
            (to, from) => {
                self.mov(size, RAX, from);
                self.mov(size, to, RAX);
            }
        }
    }

    /// As [`Self::mov`], to a register or a slot. A slot is written whole, so that any load of it is quick.
    pub fn transfer(&mut self, size: Size, to: Operand, from: Operand) {
        match (to, from) {
            _ if to == from => {}
            (Operand::Memory(_), Operand::Memory(_)) if size == Size::Word => {
                self.mov(size, RAX, from);
                self.mov(Size::Wide, to, RAX);
            }
            (Operand::Memory(_), _) if size == Size::Word => self.mov(Size::Wide, to, from),
            _ => self.mov(size, to, from),
        }
    }

    /// Extends what is narrow as Java does.
    pub fn load(&mut self, width: Width, to: Register, from: impl Into<Operand>) {
        let from = from.into();
        match width {
            Width::Byte => put!(self, Size::Word, Movsx_r32_rm8, to, from.part(Size::Byte)),
            Width::Char => put!(self, Size::Word, Movzx_r32_rm16, to, from.part(Size::Half)),
            Width::Short => put!(self, Size::Word, Movsx_r32_rm16, to, from.part(Size::Half)),
            Width::Word | Width::Reference => self.mov(Size::Word, to, from),
            Width::Wide => self.mov(Size::Wide, to, from),
        }
    }

    pub fn store(&mut self, width: Width, to: Mem, from: Operand) {
        match (width.shift(), from) {
            (0, Operand::Immediate(bits)) => put!(self, Size::Byte, Mov_rm8_imm8, to, i32::from(bits as i8)),
            (0, _) => put!(self, Size::Byte, Mov_rm8_r8, to, from),
            (1, Operand::Immediate(bits)) => {
                put!(self, Size::Half, Mov_rm16_imm16, to, i32::from(bits as i16))
            }
            (1, _) => put!(self, Size::Half, Mov_rm16_r16, to, from),
            (2, _) => self.mov(Size::Word, to, from),
            _ => self.mov(Size::Wide, to, from),
        }
    }
}
