//! The slow parts of the barriers, as `bromo_runtime::heap::Barrier` has them in Rust.
//!
//! They keep registers just below `rsp`, where no signal handler writes. So `rsp` stays at the return address, which is
//! all that a sample needs.

use std::mem::offset_of;

use bromo_runtime::Width;
use bromo_runtime::heap::Tables;
use bromo_runtime::heap::tables::{
    BLOCK_SHIFT, CARD_SHIFT, Control, REGION_SHIFT, card, filter, mode, region,
};
use bromo_runtime::memory::Address;
use bromo_runtime::object::RawRef;
use bromo_runtime::object::raw::REF_SIZE;
use bromo_runtime::stack::Slot;
use bromo_runtime::thread::offsets::{CARDS_LEFT, POLL};

use crate::arch::x64::asm::listing::{Alu, Item, Label, Sink, put};
use crate::arch::x64::asm::operands::{Cond, Mem, RAX, RCX, RDX, RSP, Register, Size, ZERO};
use crate::arch::x64::masm::{MacroAssembler, STORED_VALUE, filter_byte, table_byte};

/// Where the caller's [`STORED_VALUE`] is, once the return address has been pushed.
const VALUE: Slot = Slot(STORED_VALUE + Slot::SIZE);
const KEPT: [(Register, Slot); 2] =
    [(RCX, Slot(VALUE.0 - Slot::SIZE)), (RDX, Slot(VALUE.0 - 2 * Slot::SIZE))];
/// From a reference to its address.
const OBJECT_SHIFT: u32 = 3;

fn keep_registers(asm: &mut MacroAssembler) {
    for (register, slot) in KEPT {
        asm.store_slot(slot, register);
    }
}

fn restore_and_return(asm: &mut MacroAssembler) {
    for (register, slot) in KEPT {
        asm.load_slot(register, slot);
    }
    asm.leave_frame(0);
}

fn shift_right(asm: &mut MacroAssembler, register: Register, count: u32) {
    put!(asm, Size::Wide, Shr_rm64_imm8, register, count as i32);
}

/// Sets the carry flag to the bit `rcx` of a bitmap. It changes `rdx`.
fn test_bit(asm: &mut MacroAssembler, bitmap: Address) {
    asm.copy(RDX, RCX);
    shift_right(asm, RDX, u8::BITS.ilog2());
    asm.alu(Alu::And, Size::Wide, RDX, -(size_of::<u64>() as i32));
    let base = asm.pooled(bitmap.0 as i64);
    asm.alu(Alu::Add, Size::Wide, RDX, base);
    // With memory for its operand, `bt` is microcoded.
    asm.mov(Size::Wide, RDX, Mem::at(RDX, 0));
    put!(asm, Size::Wide, Bt_rm64_r64, RDX, RCX);
}

/// Compares the reference in `rcx`.
fn compare_with(asm: &mut MacroAssembler, RawRef(bound): RawRef) {
    asm.alu(Alu::Cmp, Size::Word, RCX, bound as i32);
}

/// As `Barrier::remember_slowly`, for the card with the number `rax`.
pub fn remember(asm: &mut MacroAssembler, tables: Tables) {
    let [young, quiet, rescan, dirty, stays, done] = [(); 6].map(|()| asm.label());
    let jump_unless_mode = |asm: &mut MacroAssembler, bits: u8, label: Label| {
        let byte = table_byte(tables.control + offset_of!(Control, mode), ZERO);
        put!(asm, Size::Byte, Test_rm8_imm8, byte, i32::from(bits as i8));
        asm.jump_if(Cond::Equal, label);
    };
    let want = |asm: &mut MacroAssembler, bits: u8| {
        asm.load_constant(RCX, bits.into());
        asm.jump(dirty);
    };

    keep_registers(asm);
    jump_unless_mode(asm, u8::MAX, quiet);
    asm.mov(Size::Word, RCX, Mem::at(RSP, VALUE.0));
    compare_with(asm, tables.first_tenured);
    asm.jump_if(Cond::Below, young);
    jump_unless_mode(asm, mode::CANDIDATES, stays);
    asm.copy(RDX, RCX);
    shift_right(asm, RDX, REGION_SHIFT - OBJECT_SHIFT);
    put!(asm, Size::Byte, Cmp_rm8_imm8, table_byte(tables.regions, RDX), i32::from(region::STAYS));
    asm.jump_if(Cond::NotEqual, rescan);
    asm.bind(stays);
    jump_unless_mode(asm, mode::MARKING, done);
    test_bit(asm, tables.marks.0);
    asm.jump_if(Cond::AboveOrEqual, rescan);
    restore_and_return(asm);

    asm.bind(rescan);
    want(asm, card::RESCAN);
    asm.bind(quiet);
    want(asm, card::YOUNG | card::QUIET);
    asm.bind(young);
    asm.jump_if_zero(Size::Word, RCX, done);
    jump_unless_mode(asm, mode::WATCHING, quiet);
    asm.load_constant(RCX, card::YOUNG.into());

    asm.bind(dirty);
    let card = table_byte(tables.cards, RAX);
    put!(asm, Size::Word, Movzx_r32_rm8, RDX, card);
    asm.alu(Alu::And, Size::Word, RDX, RCX);
    asm.alu(Alu::Cmp, Size::Word, RDX, RCX);
    asm.jump_if(Cond::Equal, done);
    asm.items.push(Item::Lock);
    put!(asm, Size::Byte, Or_rm8_r8, card, RCX);
    shift_right(asm, RAX, BLOCK_SHIFT - CARD_SHIFT);
    asm.store(Width::Byte, table_byte(tables.summary, RAX), 1.into());
    asm.alu(Alu::Sub, Size::Word, Mem::thread(CARDS_LEFT), 1);
    asm.jump_if(Cond::GreaterOrEqual, done);
    asm.mov(Size::Wide, Mem::thread(POLL), -1);
    asm.bind(done);
    restore_and_return(asm);
}

/// As `Barrier::load_weak` of the slot `rax`, while there is a filter.
pub fn load_filtered(asm: &mut MacroAssembler, tables: Tables) {
    let [cleared, done] = [(); 2].map(|()| asm.label());
    keep_registers(asm);
    asm.mov(Size::Word, RCX, Mem::at(RAX, 0));
    asm.store_slot(VALUE, RCX);
    compare_with(asm, tables.first_tenured);
    asm.jump_if(Cond::Below, done);
    test_bit(asm, tables.marks.0);
    asm.jump_if(Cond::Below, done);
    put!(asm, Size::Byte, Cmp_rm8_imm8, filter_byte(tables), i32::from(filter::ALL));
    asm.jump_if(Cond::Equal, cleared);
    asm.copy(RCX, RAX);
    shift_right(asm, RCX, OBJECT_SHIFT);
    compare_with(asm, tables.first_tenured);
    asm.jump_if(Cond::Below, done);
    asm.copy(RCX, RAX);
    shift_right(asm, RCX, REF_SIZE.ilog2());
    test_bit(asm, tables.discovered.0);
    asm.jump_if(Cond::AboveOrEqual, done);
    asm.bind(cleared);
    asm.store_constant(VALUE, 0);
    asm.bind(done);
    asm.load_slot(RAX, VALUE);
    restore_and_return(asm);
}
