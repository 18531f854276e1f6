//! Following a barrier along one path. Its instructions must come one after another, and any other begins anew.

use bromo_runtime::Width;
use bromo_runtime::heap::StoreFacts;
use bromo_runtime::heap::tables::CARD_SHIFT;
use iced_x86::Code;

use super::Checker;
use crate::arch::x64::asm::listing::Item;
use crate::arch::x64::asm::operands::{Cond, Mem, Operand, RAX, RSP, ZERO};
use crate::arch::x64::emit::operand;
use crate::arch::x64::masm::{STORED_VALUE, filter_byte, table_byte};
use crate::backend::lir::Op;

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Progress {
    #[default]
    Nothing,
    /// `rax` is the address of the step's slot.
    Slot,
    /// `rax` is the number of its card.
    Card,
    /// The same, and the flags say whether that is quiet.
    CardTested,
    /// The same, and the value is where the stub takes it from.
    ValuePassed,
    /// The flags say whether weak loads are filtered.
    FilterTested,
    Done,
}

/// What a step needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Needed {
    /// The write barrier, for the input with this number.
    Write(usize),
    Filter,
}

impl Needed {
    pub fn by(op: Op) -> Option<Needed> {
        match op {
            Op::StoreReference(StoreFacts { value_is_null: false, object_is_new: false }, _) => {
                Some(Needed::Write(1))
            }
            Op::CompareAndExchange(Width::Reference, _) => Some(Needed::Write(2)),
            Op::LoadWeak(_) => Some(Needed::Filter),
            _ => None,
        }
    }
}

impl Checker<'_> {
    /// How far the barrier has come if `item` jumps, and if control goes on behind it.
    pub(super) fn progress_after(&self, item: &Item) -> (Progress, Progress) {
        use Progress::*;
        let before = self.state.barrier;
        let Some((instruction, placed)) = self.instruction() else { return (before, before) };
        let Some(needed) = Needed::by(instruction.op) else { return (before, before) };
        let stubs = self.source.stubs;
        let input = |number: usize| operand(placed.inputs[number]);
        let is = |code: Code, operands: [Operand; 2]| matches!(item, Item::Instruction(found, _, given) if *found == code && **given == operands);
        let tests = |byte: Mem| is(Code::Cmp_rm8_r8, [byte.into(), ZERO.into()]);
        let passes = |value: Operand| {
            let operands = [Mem::at(RSP, STORED_VALUE).into(), value];
            match value {
                Operand::Immediate(bits) => is(Code::Mov_rm32_imm32, [operands[0], (bits as i32).into()]),
                _ => value != RAX.into() && is(Code::Mov_rm32_r32, operands),
            }
        };
        let after = match (before, needed, item) {
            (Done, ..) | (.., Item::Bind(_) | Item::Jump(None, _) | Item::Mark(_)) => before,
            (CardTested, _, Item::Jump(Some(Cond::GreaterOrEqual), _)) => return (Card, Done),
            (FilterTested, _, Item::Jump(Some(Cond::NotEqual), _)) => return (Nothing, Done),
            (ValuePassed, _, &Item::Call(stub)) if stub == stubs.remember => Done,
            (Slot, Needed::Filter, &Item::Call(stub)) if stub == stubs.load_filtered => Done,
            _ if is(Code::Lea_r64_m, [RAX.into(), input(0)]) => Slot,
            (Slot, Needed::Write(_), _)
                if is(Code::Shr_rm64_imm8, [RAX.into(), (CARD_SHIFT as i32).into()]) =>
            {
                Card
            }
            (Card, ..) if tests(table_byte(stubs.tables.cards, RAX)) => CardTested,
            (Card, Needed::Write(value), _) if passes(input(value)) => ValuePassed,
            (_, Needed::Filter, _) if tests(filter_byte(stubs.tables)) => FilterTested,
            _ => Nothing,
        };
        (after, after)
    }
}
