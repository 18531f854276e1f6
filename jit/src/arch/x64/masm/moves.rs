//! Moving the 64 bits of a slot, and the addresses of elements. Like all of the baseline's code, this needs only SSE2.
//!
//! The moves leave the flags alone, and change no register but their target unless they say so.

use std::mem::offset_of;

use bromo_runtime::Width;
use bromo_runtime::object::Shape;
use bromo_runtime::object::raw::ELEMENTS_OFFSET;
use bromo_runtime::stack::Slot;
use iced_x86::Code;

use crate::arch::x64::asm::listing::{Alu, Assembler, Sink, put};
use crate::arch::x64::asm::operands::{Mem, Operand, RAX, RCX, RDX, Register, Size};

impl<S: Sink> Assembler<S> {
    /// `to` may be `rax`. For a floating-point register it changes `rax`.
    pub fn load_constant(&mut self, to: Register, bits: u64) {
        if to.is_xmm() {
            self.load_constant(RAX, bits);
            self.copy(to, RAX);
        } else {
            self.mov(Size::Wide, to, Operand::Immediate(bits as i64));
        }
    }

    /// Either register may be of either kind, and may be `rax`.
    pub fn copy(&mut self, to: Register, from: Register) {
        match (to.is_xmm(), from.is_xmm()) {
            (false, false) => put!(self, Size::Wide, Mov_r64_rm64, to, from),
            (false, true) => put!(self, Size::Wide, Movq_rm64_xmm, to, from),
            (true, false) => put!(self, Size::Wide, Movq_xmm_rm64, to, from),
            (true, true) => put!(self, Size::Wide, Movaps_xmm_xmmm128, to, from),
        }
    }

    /// `to` may be of either kind, and may be `rax`.
    pub fn load_slot(&mut self, to: Register, slot: Slot) {
        let code = if to.is_xmm() { Code::Movsd_xmm_xmmm64 } else { Code::Mov_r64_rm64 };
        put!(self, Size::Wide, (code), to, Mem::slot(slot));
    }

    /// `from` may be of either kind, and may be `rax`.
    pub fn store_slot(&mut self, slot: Slot, from: Register) {
        let code = if from.is_xmm() { Code::Movsd_xmmm64_xmm } else { Code::Mov_rm64_r64 };
        put!(self, Size::Wide, (code), Mem::slot(slot), from);
    }

    pub fn store_constant(&mut self, slot: Slot, bits: u64) {
        if let Ok(short) = i32::try_from(bits as i64) {
            put!(self, Size::Wide, Mov_rm64_imm32, Mem::slot(slot), short);
            return;
        }
        // Two halves would keep the processor from forwarding the store to the next load.
        self.keeping(&[RAX], |asm| {
            asm.load_constant(RAX, bits);
            asm.store_slot(Slot(slot.0 + Slot::SIZE), RAX);
        });
    }

    /// The address of an element, with no check. Only the low half of `index` counts. The address is in `rcx` and `rdx`.
    pub fn element_address(&mut self, array: Register, index: Register, width: Width) -> Mem {
        self.mov(Size::Word, RDX, index);
        self.lea(Size::Wide, RCX, Mem::field(array, 0));
        Mem::indexed(RCX, RDX, width.shift(), ELEMENTS_OFFSET as i32)
    }

    /// The address that `Unsafe` means. With a null object that is the offset. The address is in `to`.
    pub fn unsafe_address(&mut self, to: Register, object: Register, offset: Register) -> Mem {
        self.lea(Size::Wide, to, Mem::indexed(offset, object, 3, 0));
        Mem::at(to, 0)
    }

    /// Leaves in `rax` what `bastore` stores in `array`: a `boolean[]` takes only the lowest bit of `value`.
    pub fn mask_byte(&mut self, array: Register, value: Register) {
        self.mov(Size::Word, RAX, Mem::shape_of(array));
        put!(self, Size::Word, Movzx_r32_rm8, RAX, Mem::in_shape(RAX, offset_of!(Shape, byte_mask)));
        self.alu(Alu::And, Size::Word, RAX, value);
    }
}
